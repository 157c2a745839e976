package topic

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Tree holds values under patterns. The cost of Match follows the length of the
// topic and the patterns that fit some start of it, not the size of the tree. The
// zero Tree is empty.
type Tree[V any] struct {
	wild  node[[]listing[V]]
	exact map[string][]listing[V] // by topic: most patterns have no wildcard

	// As with IBM, an entry obeys the blocks that stood when it was made. So each
	// change starts an epoch, and a topic lists the epochs in which its block was
	// raised and lifted, in turn.
	epoch  int
	blocks Map[[]int]
}

// An Entry is a value's place in a Tree.
type Entry[V any] struct {
	value   V
	pattern Pattern
	epoch   int
	index   int // among the entries with the same pattern
}

// A listing repeats what Match needs of an entry, which saves it a cache miss.
type listing[V any] struct {
	value V
	entry *Entry[V]
}

// NewEntry returns an entry for value under pattern. Select can use it before it is inserted.
func (t *Tree[V]) NewEntry(pattern Pattern, value V) *Entry[V] {
	return &Entry[V]{value: value, pattern: pattern, epoch: t.epoch}
}

// Insert adds an entry that is not in the tree.
func (t *Tree[V]) Insert(e *Entry[V]) {
	entries := t.entries(e.pattern)
	e.index = len(entries)
	t.setEntries(e.pattern, append(entries, listing[V]{e.value, e}))
}

// Remove takes out an entry that is in the tree.
func (t *Tree[V]) Remove(e *Entry[V]) {
	entries := t.entries(e.pattern)
	last := len(entries) - 1
	entries[e.index] = entries[last]
	entries[e.index].entry.index = e.index
	t.setEntries(e.pattern, slices.Delete(entries, last, last+1))
}

func (t *Tree[V]) entries(p Pattern) []listing[V] {
	if !p.IsWild() {
		return t.exact[p.Root()]
	}
	if n := t.wild.find(p.key); n != nil {
		return n.value
	}
	return nil
}

func (t *Tree[V]) setEntries(p Pattern, entries []listing[V]) {
	switch {
	case p.IsWild() && len(entries) == 0:
		t.wild.remove(p.key)
	case p.IsWild():
		n := t.wild.make(p.key)
		n.value, n.set = entries, true
	case len(entries) == 0:
		delete(t.exact, p.Root())
	case t.exact == nil:
		t.exact = map[string][]listing[V]{p.Root(): entries}
	default:
		t.exact[p.Root()] = entries
	}
}

// SetBlocked raises or lifts WILDCARD(BLOCK) at topic, for entries made from now
// on. A block hides the topic, and all under it, from wildcards that start higher up.
func (t *Tree[V]) SetBlocked(topic string, blocked bool) {
	if changes, _ := t.blocks.Get(topic); (len(changes)%2 == 1) != blocked {
		t.epoch++
		t.blocks.Set(topic, append(changes, t.epoch))
	}
}

// hides reports whether a block keeps topic from an entry that has a wildcard.
func (t *Tree[V]) hides(topic string, e *Entry[V]) bool {
	if e.epoch == 0 {
		return false
	}
	start := len(e.pattern.rootKey())
	for at, changes := range t.blocks.Above(topic) {
		if earlier, _ := slices.BinarySearch(changes, e.epoch+1); earlier%2 == 1 && len(at) >= start {
			return true
		}
	}
	return false
}

// everBlocked reports whether a block has stood at or above topic.
func (t *Tree[V]) everBlocked(topic string) bool {
	for range t.blocks.Above(topic) {
		return true
	}
	return false
}

// Match appends to values, once each, those whose pattern reaches topic.
func (t *Tree[V]) Match(values []V, topic string) []V {
	for _, e := range t.exact[topic] {
		values = append(values, e.value)
	}
	match(&t.wild, topic, func(entries []listing[V]) {
		open := !t.everBlocked(topic)
		for _, e := range entries {
			if open || !t.hides(topic, e.entry) {
				values = append(values, e.value)
			}
		}
	})
	return values
}

// Select is the inverse of Match: it yields the topics of m that an entry of t reaches.
func Select[V, W any](t *Tree[V], e *Entry[V], m *Map[W]) iter.Seq2[string, W] {
	return func(yield func(string, W) bool) {
		root := e.pattern.Root()
		if !e.pattern.IsWild() {
			if value, found := m.Get(root); found {
				yield(root, value)
			}
			return
		}
		matches := e.pattern.Matcher()
		for topic, value := range m.Below(root) {
			if matches(topic) && !t.hides(topic, e) && !yield(topic, value) {
				return
			}
		}
	}
}

// Matcher returns a test of topics against the pattern alone, with no blocks.
func (p Pattern) Matcher() func(topic string) bool {
	var root node[struct{}]
	root.make(p.key).set = true
	return func(topic string) (matches bool) {
		match(&root, topic, func(struct{}) { matches = true })
		return matches
	}
}

// A walk comes to each node at most once for each offset in the key. That bounds
// its time by their product, and finds no value twice. Only # and * can lead from
// several offsets to one, so the walk remembers from where each has been tried.
type walk[V any] struct {
	key   string
	tried map[*node[V]]int
}

func match[V any](root *node[V], topic string, found func(V)) {
	w := walk[V]{key: topic + "/", tried: map[*node[V]]int{}}
	w.from(root, 0, found)
}

// from goes on from n, whose label has matched up to offset.
func (w *walk[V]) from(n *node[V], offset int, found func(V)) {
	rest := w.key[offset:]
	if rest == "" && n.set {
		found(n.value)
	}
	if rest != "" {
		if child := n.child(rest[0]); child != nil {
			w.along(child, child.label[1:], offset+1, found) // most labels have no more, and so are not read
		}
	}
	for i := len(n.initials) - 1; i >= 0 && isWildcard(n.initials[i]); i-- {
		wildcard, child := n.initials[i], n.children[i]
		if !isRun(wildcard) {
			w.along(child, child.label, offset, found)
			continue
		}
		end, seen := w.tried[child]
		if !seen {
			end = len(w.key) + 1
		}
		w.tried[child] = min(offset, end)
		for next := offset; next < end; next += step(wildcard, w.key[next:]) {
			w.along(child, child.label[1:], next, found)
		}
	}
}

// along goes on to n if what is left of its label matches at offset.
func (w *walk[V]) along(n *node[V], label string, offset int, found func(V)) {
	for i := range len(label) {
		switch {
		case offset == len(w.key):
			return
		case isWildcard(label[i]):
			offset += step(label[i], w.key[offset:])
		case label[i] == w.key[offset]:
			offset++
		default:
			return
		}
	}
	w.from(n, offset, found)
}

// step returns the length of the level or character that rest starts with, or 1 at the end.
func step(wildcard byte, rest string) int {
	if wildcard == oneLevel || wildcard == anyLevels {
		return max(strings.IndexByte(rest, '/'), 0) + 1
	}
	_, size := utf8.DecodeRuneInString(rest)
	return max(size, 1)
}
