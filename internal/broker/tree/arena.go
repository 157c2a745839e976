package tree

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/sluicemq/sluice/internal/broker/bip"
)

// The limits of a tree.
const (
	// DefaultLimit is the memory that the trees of one message may hold.
	DefaultLimit = 1 << 30
	// MaxDepth is how far below its root an element may be.
	MaxDepth = 1024
	// MaxBodyLength is the most that a writer makes of a tree, in UTF-8.
	MaxBodyLength = 256 << 20
)

const (
	elementBytes = int(unsafe.Sizeof(Element{}))
	textChunk    = 8 << 10
)

// An Arena holds the trees of one message. The zero Arena is ready to use.
type Arena struct {
	// Limit replaces DefaultLimit if it is not zero.
	Limit int

	// Lasting is for an arena that outlives messages. It keeps its own copy of
	// each name and value, which would otherwise hold on to a whole body.
	Lasting bool

	destroyed int // elements, since the last Reset
	used      int
	epoch     uint64                  // see copy.go
	trees     []*Element              // in the order they were made
	recent    *[recentLength]*Element // see partial.go; nil until the arena is large
	filled    uint
	elements  pool[Element]
	extras    pool[extra]
	cursors   pool[cursor]
	text      []byte
	long      [4][]byte
}

// Reset ends the life of every element of the arena. Values and names that
// were read from them stay valid.
func (a *Arena) Reset() {
	a.used, a.destroyed, a.recent = 0, 0, nil
	clear(a.trees)
	a.trees = a.trees[:0]
	clear(a.long[:])
	a.elements.reset(&spareElements)
	a.extras.reset(&spareExtras)
	a.cursors.reset(&spareCursors)
}

// NewTree returns the root of an empty tree, such as an Environment.
func (a *Arena) NewTree() *Element {
	e := a.NewDetached()
	a.trees = append(a.trees, e)
	return e
}

// NewDetached is NewTree for a tree that Scratch leaves alone, and that its
// maker deletes.
func (a *Arena) NewDetached() *Element {
	a.epoch = max(a.epoch, 1)
	e := a.newElement(0, elementBytes+len("Root"))
	e.typ, e.name, e.epoch = TypeName, "Root", a.epoch
	return e
}

// Scratch calls f and, if it succeeds, deletes the trees that it made. So a node
// that sends on many messages holds the memory of only one at a time.
func (a *Arena) Scratch(f func() error) error {
	mark := len(a.trees)
	if err := f(); err != nil {
		return err
	}
	for _, root := range slices.Backward(a.trees[mark:]) { // copies before their origins
		if root.parent == nil {
			root.Delete()
		}
	}
	clear(a.trees[mark:])
	a.trees = a.trees[:mark]
	return nil
}

// NewMessage returns the root of an empty message. Each child of such a root
// belongs to the parser that it is named after.
func (a *Arena) NewMessage() *Element {
	e := a.NewTree()
	e.more().isMessage = true
	e.more().parser = "Root"
	return e
}

// Concat joins two strings in a buffer whose bytes are written only once. If x
// was the last long result it grows in place, so s = s || x in a loop is linear.
func (a *Arena) Concat(x, y string) string {
	n := len(x) + len(y)
	switch {
	case x == "" || y == "":
		return x + y
	case n <= textChunk/16:
		if n > cap(a.text)-len(a.text) {
			a.text = make([]byte, 0, textChunk)
		}
		a.text = append(append(a.text, x...), y...)
		return unsafe.String(&a.text[len(a.text)-n], n)
	}
	// A few buffers are kept, most recently used first, since a loop may build several strings.
	i := slices.IndexFunc(a.long[:], func(b []byte) bool { return len(b) == len(x) && &b[0] == unsafe.StringData(x) })
	var buffer []byte
	if i >= 0 {
		buffer = a.long[i]
	} else {
		i, buffer = len(a.long)-1, append(make([]byte, 0, n), x...)
	}
	buffer = append(buffer, y...)
	copy(a.long[1:], a.long[:i])
	a.long[0] = buffer
	return unsafe.String(&buffer[0], n)
}

// Charge counts memory that is held for the message outside its trees, and
// throws if that passes the limit. A negative charge gives memory back.
func (a *Arena) Charge(bytes int) {
	a.used += bytes
	if a.used > a.Limit && bytes > 0 {
		a.checkLimit(bytes)
	}
}

func (a *Arena) checkLimit(bytes int) {
	if a.Limit == 0 {
		a.Limit = DefaultLimit
	}
	if a.used > a.Limit {
		a.used -= bytes
		Throw(bip.New(bip.OutOfMemory,
			"the message needs more than the limit of %d bytes of memory; split it, or free fields with DELETE", a.Limit))
	}
}

func (a *Arena) own(v Value) Value {
	if a.Lasting {
		v.text = strings.Clone(v.text)
	}
	return v
}

func checkDepth(depth int) {
	if depth > MaxDepth {
		Throw(bip.New(bip.OutOfMemory, "the message tree is nested deeper than the limit of %d levels", MaxDepth))
	}
}

func (a *Arena) newElement(depth uint16, bytes int) *Element {
	checkDepth(int(depth))
	a.Charge(bytes)
	e := a.elements.take(a, &spareElements)
	e.arena, e.depth = a, depth
	return e
}

// An Assembly is the four trees that travel together between nodes.
type Assembly struct {
	Message          *Element
	LocalEnvironment *Element
	Environment      *Element
	ExceptionList    *Element
}

// NewAssembly returns four empty trees.
func (a *Arena) NewAssembly() Assembly {
	return Assembly{a.NewMessage(), a.NewTree(), a.NewTree(), a.NewTree()}
}

// NewOutput returns the assembly that a node builds from s: it shares the
// Environment, and its other trees are empty.
func (s *Assembly) NewOutput() Assembly {
	a := s.Message.arena
	return Assembly{a.NewMessage(), a.NewTree(), s.Environment, a.NewTree()}
}
