package tree_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A node is the naive model of an element: nothing is lazy, and a copy is deep.
type node struct {
	typ          tree.Type
	name, parser string
	value        tree.Value
	parent       *node
	children     []*node
	pristine     bool // it may still claim a source
	startsBatch  bool // in a source
}

func (n *node) add(at int, c *node) *node {
	c.parent = n
	n.children = slices.Insert(n.children, at, c)
	return c
}

func (n *node) owner() string {
	if n.parser != "" || n.parent == nil {
		return n.parser
	}
	return n.parent.owner()
}

func (n *node) size() int {
	size := 1
	for _, c := range n.children {
		size += c.size()
	}
	return size
}

func (n *node) contains(other *node) bool {
	return other != nil && (other == n || n.contains(other.parent))
}

func (n *node) detach() {
	if p := n.parent; p != nil {
		p.changed()
		p.children = slices.DeleteFunc(p.children, func(c *node) bool { return c == n })
		n.parent = nil
	}
}

// forgetSources allows for a copy between arenas, which keeps none.
func (n *node) forgetSources() {
	n.pristine = false
	for _, c := range n.children {
		c.forgetSources()
	}
}

func (n *node) changed() {
	for ; n != nil; n = n.parent {
		n.pristine = false
	}
}

func (n *node) hasText() bool {
	return slices.ContainsFunc(n.children, func(c *node) bool { return c.typ == tree.TypeValue })
}

func (n *node) content() tree.Value {
	value := n.value
	for _, c := range n.children {
		switch {
		case c.typ != tree.TypeValue || c.value.IsNull():
		case value.IsNull():
			value = c.value
		default:
			value = tree.Character(value.String() + c.value.String())
		}
	}
	return value
}

func (n *node) copyChildren(to *node, unlike, toNames bool) {
	to.pristine = n.pristine && !unlike
	for _, c := range n.children {
		twin := &node{typ: c.typ, name: c.name, parser: c.parser, value: c.value}
		convert := unlike && c.parser == ""
		if convert {
			twin.typ, twin.value = c.typ.Generic(), c.content()
		}
		if convert && toNames {
			twin.typ = tree.TypeName
		}
		if !convert || c.typ != tree.TypeValue {
			c.copyChildren(to.add(len(to.children), twin), convert, toNames)
		}
	}
}

func (n *node) replace(from *node) {
	for _, c := range n.children {
		c.parent = nil
	}
	n.changed()
	n.children, n.pristine = nil, from.pristine
	for _, c := range from.children {
		n.add(len(n.children), c)
	}
}

func (n *node) Fill(folder *tree.Element) error {
	for i, c := range n.children {
		if i > 0 && c.startsBatch {
			folder.SetRest(&node{children: n.children[i:]})
			break
		}
		e := folder.Append(c.typ, "", c.name, c.value)
		if c.pristine {
			e.Defer(c, c.hasText())
		} else if err := c.Fill(e); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) check(t *rapid.T, e *tree.Element) {
	if e == nil || e.Type() != n.typ || e.Name() != n.name || e.Value() != n.value || e.Parser() != n.owner() {
		t.Fatalf("got %+v, want %+v", e, n)
	}
	if (e.Source() != nil) != n.pristine {
		t.Fatalf("%s: the source is %v, want one: %v", e.Path(), e.Source(), n.pristine)
	}
	c := e.FirstChild()
	for _, child := range n.children {
		if child.check(t, c); c.Parent() != e {
			t.Fatalf("%s has the wrong parent", c.Path())
		}
		c = c.NextSibling()
	}
	if c != nil {
		t.Fatalf("%s is extra", c.Path())
	}
}

type pair struct {
	*node
	element *tree.Element
}

// A world is some trees and their models. It looks only at what an operation
// needs, so that the rest stays lazy.
type world struct {
	roots       []pair
	next        int64
	held        pair
	collections int // that are left; they are slow
}

func (w *world) pick(t *rapid.T) pair {
	p := w.roots[rapid.IntRange(0, len(w.roots)-1).Draw(t, "root")]
	if p.contains(w.held.node) && rapid.Bool().Draw(t, "held") {
		p = w.held
	}
	for depth := rapid.IntRange(0, 4).Draw(t, "depth"); depth > 0 && len(p.children) > 0; depth-- {
		i := rapid.IntRange(0, len(p.children)-1).Draw(t, "child")
		p = pair{p.children[i], p.element.Find(&tree.Match{AnyName: true}, i+1)}
	}
	return p
}

func (w *world) fresh(t *rapid.T) *node {
	w.next++
	types := []tree.Type{tree.TypeName, tree.TypeValue, tree.TypeNameValue | 0x100}
	return &node{typ: rapid.SampledFrom(types).Draw(t, "type"), name: fmt.Sprint("n", w.next%3), value: tree.Integer(w.next)}
}

func (w *world) insert(t *rapid.T) {
	p, c := w.pick(t), w.fresh(t)
	if p.parent != nil && rapid.Bool().Draw(t, "sibling") {
		p.parent.add(slices.Index(p.parent.children, p.node), c).parent.changed()
		p.element.InsertBefore(c.typ, "", c.name, c.value)
		return
	}
	p.add(len(p.children), c).parent.changed()
	p.element.Append(c.typ, "", c.name, c.value)
}

func (w *world) change(t *rapid.T) {
	p, c := w.pick(t), w.fresh(t)
	p.parent.changed()
	switch rapid.IntRange(0, 2).Draw(t, "part") {
	case 0:
		p.value = c.value
		p.element.SetValue(c.value)
	case 1:
		p.typ, p.name = c.typ, c.name
		p.element.SetIdentity(c.typ, "", c.name)
	default:
		p.parser = strings.Replace(c.name, "n0", "XMLNS", 1)
		p.element.SetParser(p.parser)
	}
}

func (w *world) copy(t *rapid.T) {
	to, from := w.pick(t), w.pick(t)
	if to.node == from.node || from.size() > 100 {
		t.Skip()
	}
	snapshot := &node{}
	from.copyChildren(snapshot, to.owner() != from.owner(), to.owner() == "XMLNS")
	snapshot.pristine = snapshot.pristine && !from.contains(to.node) // a copy into itself keeps no source
	value := from.value
	if to.owner() != from.owner() {
		value = from.content()
	}
	if to.element.Arena() != from.element.Arena() {
		snapshot.forgetSources()
	}
	to.replace(snapshot)
	to.value = value
	to.element.CopyBy(func(from, to string) tree.Conversion {
		if from != to && to == "XMLNS" {
			return tree.ToGenericTypes | tree.ToNames
		}
		return tree.ConversionBetween(from, to)
	}, from.element)
}

func (w *world) attach(t *rapid.T) {
	to, moved := w.pick(t), w.pick(t)
	place := tree.Place(rapid.IntRange(0, 3).Draw(t, "place"))
	err := func() (err error) {
		defer tree.Catch(&err)
		to.element.Attach(moved.element, place)
		return nil
	}()
	parent := to.node
	if place >= tree.NextSibling {
		parent = to.parent
	}
	refused := parent == nil || moved.contains(to.node) || to.element.Arena() != moved.element.Arena()
	if refused != (err != nil) {
		t.Fatalf("got %v, want a refusal: %v", err, refused)
	}
	if refused {
		return
	}
	moved.detach()
	w.roots = slices.DeleteFunc(w.roots, func(root pair) bool { return root == moved })
	at := slices.Index(parent.children, to.node)
	parent.add([]int{len(parent.children), 0, at + 1, at}[place], moved.node).parent.changed()
}

func (w *world) source(t *rapid.T) {
	p, content, snapshot := w.pick(t), &node{pristine: true}, &node{}
	w.grow(t, content, 2)
	content.copyChildren(snapshot, false, false)
	p.replace(snapshot)
	p.element.SetSource(content)
	if content.hasText() || rapid.Bool().Draw(t, "deferred") {
		p.element.Defer(content, content.hasText())
	}
}

// grow gives a source children, some of them deferred or in later batches.
func (w *world) grow(t *rapid.T, n *node, depth int) {
	for i := range rapid.IntRange(1, 3).Draw(t, "children") {
		c := n.add(i, w.fresh(t))
		c.startsBatch = n.pristine && rapid.Bool().Draw(t, "batch")
		if depth > 0 && rapid.Bool().Draw(t, "folder") {
			c.pristine = rapid.Bool().Draw(t, "deferred")
			w.grow(t, c, depth-1)
		}
	}
}

func (w *world) shelve(t *rapid.T) {
	w.pick(t).element.Shelve()
	if w.collections > 0 {
		w.collections--
		runtime.GC()
	}
}

// hold keeps a pointer into a tree, as a reference variable does.
func (w *world) hold(t *rapid.T) { w.held = w.pick(t) }

func (w *world) setContent(t *rapid.T) {
	p, v := w.pick(t), w.fresh(t).value
	if got, want := p.element.Content(), p.content(); got != want {
		t.Fatalf("the content is %v, want %v", got, want)
	}
	if !p.hasText() {
		t.Skip()
	}
	p.element.SetContent(v)
	p.changed()
	p.value = tree.Value{}
	for _, c := range slices.Clone(p.children) {
		if c.typ == tree.TypeValue && v.IsNull() {
			c.detach()
		} else if c.typ == tree.TypeValue {
			c.value, v = v, tree.Value{}
		}
	}
}

func (w *world) remove(t *rapid.T) {
	p := w.pick(t)
	how := rapid.IntRange(0, 3).Draw(t, "how")
	if how == 0 || p.parent == nil {
		p.replace(&node{})
		p.element.Clear()
		return
	}
	p.detach()
	switch how {
	case 1:
		p.element.Delete()
	case 2:
		p.element.Discard()
	default:
		p.element.Pin()
		p.element.Discard()
		w.roots = append(w.roots, p)
	}
}

func TestLazyCopiesEqualDeepCopies(t *testing.T) {
	var arena tree.Arena
	rapid.Check(t, func(t *rapid.T) {
		for round := range 10 {
			arena.Reset()
			w := &world{collections: round / 9}
			for _, a := range []*tree.Arena{&arena, &arena, {Lasting: true}} {
				w.roots = append(w.roots, pair{&node{typ: tree.TypeName, name: "Root"}, a.NewTree()})
			}
			t.Repeat(map[string]func(*rapid.T){
				"insert": w.insert, "insert more": w.insert, "change": w.change, "copy": w.copy, "copy more": w.copy,
				"source": w.source, "remove": w.remove, "attach": w.attach,
				"shelve": w.shelve, "hold": w.hold, "set content": w.setContent,
			})
			for _, root := range w.roots {
				root.check(t, root.element)
			}
			for _, root := range w.roots {
				root.element.Delete()
			}
			if used := arena.Used(); used != 0 {
				t.Fatalf("%d bytes are in use", used)
			}
		}
	})
}

func TestCursorsAndIndexesAgreeWithScanning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parent := new(tree.Arena).NewTree()
		keys := rapid.SampledFrom([]int{3, 60}).Draw(t, "keys") // many make an index
		name := func() string { return fmt.Sprint(max(0, rapid.IntRange(-keys, keys).Draw(t, "name"))) }
		for range 60 {
			parent.AppendFolder(name())
		}
		for range 400 {
			match := &tree.Match{Name: name(), AnyName: rapid.IntRange(0, 3).Draw(t, "any") == 0}
			var want []*tree.Element
			for e := parent.FirstChild(); e != nil; e = e.NextSibling() {
				if match.Fits(e) {
					want = append(want, e)
				}
			}
			if parent.Count(match) != len(want) || parent.Find(match, len(want)+1) != nil {
				t.Fatalf("counted %d of %d", parent.Count(match), len(want))
			}
			if len(want) == 0 {
				continue
			}
			i := rapid.IntRange(0, len(want)-1).Draw(t, "index")
			if parent.Find(match, i+1) != want[i] || parent.FindFromEnd(match, len(want)-i) != want[i] {
				t.Fatalf("found the wrong element at %d", i+1)
			}
			switch e := want[i]; rapid.IntRange(0, 8).Draw(t, "change") {
			case 0, 1:
				e.Delete()
			case 2:
				e.InsertAfter(tree.TypeName, "", name(), tree.Value{})
			case 3:
				e.InsertBefore(tree.TypeName, "", name(), tree.Value{})
			case 4:
				e.SetIdentity(tree.TypeName, "", name())
			case 5:
				parent.AppendFolder(name())
			case 6:
				parent.Prepend(tree.TypeName, "", name(), tree.Value{})
			}
		}
	})
}

// Unsharing the first copy parses a source, part of the way down a path.
func TestACopyMadeAfterUnsharingStaysApart(t *testing.T) {
	arena := new(tree.Arena)
	original, converted, later := arena.NewTree(), arena.NewTree(), arena.NewTree()
	original.SetParser("other")
	changing := original.AppendFolder("a")
	changing.AppendFolder("lazy").SetSource(&node{})
	converted.CopyFrom(original)
	changing.AppendFolder("first")
	later.SetParser("other")
	later.CopyFrom(original)
	changing.AppendFolder("second")
	if got := later.Dump(); got != "Root[a[lazy first]]" {
		t.Error(got)
	}
}

type brokenSource struct{ fills int }

var errBroken = errors.New("broken")

func (s *brokenSource) Fill(folder *tree.Element) error {
	s.fills++
	folder.AppendFolder("half")
	return errBroken
}

func TestASourceIsReadOnlyOnDemand(t *testing.T) {
	message, source := new(tree.Arena).NewMessage(), &brokenSource{}
	message.AppendFolder("Header").AppendField("a", tree.Integer(1))
	message.AppendFolder("Body").SetSource(source)

	changed := message.Clone()
	changed.Child("Header").Child("a").SetValue(tree.Integer(2))
	message.Clear()
	body := changed.LastChild()
	if source.fills != 0 || body.Source() != source || body.Parser() != "Body" {
		t.Errorf("after %d fills, the source is %v and the parser %q", source.fills, body.Source(), body.Parser())
	}
	for range 2 {
		if err := body.Load(); !errors.Is(err, errBroken) {
			t.Errorf("got %v, want the source's error each time", err)
		}
	}
}
