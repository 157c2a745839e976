package xml

// A large document is checked whole before any of it is seen, so that a flow
// never acts on the first half of a malformed one. The check builds nothing, and
// notes only where the large elements, and their children, end. After it, the text is read again in
// parts, on demand: a large element gives its children a batch at a time, and a
// child that has elements of its own is left unread. See tree/partial.go.
//
// A part is an offset and the namespaces around it. It never changes, so copies
// of a tree share it.

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Past either of these, a whole tree can take 100 MB. Below them, reading the
// text only once is worth more than the memory.
const (
	largeLength = 16 << 20
	largeTags   = 1 << 20
)

func isLarge(text string) bool {
	return len(text) > largeLength || len(text) > largeTags && strings.Count(text, "<") > largeTags
}

// deepestPart keeps the chain of surroundings short. What lies deeper is built with its parent.
const deepestPart = 32

type sizes struct {
	batch  int // the text that one step turns into children; an element of this length is large
	record int // a shorter element is cheaper to build than to defer
}

var usualSizes = sizes{batch: 16 << 10, record: 96}

// surroundings are a document, and the namespaces that are bound at some places in it.
type surroundings struct {
	document *document
	scope    scope
	outer    *surroundings
}

type part struct {
	*surroundings
	at int
}

// A record gives the children of the element whose name is at the offset.
type record struct {
	part
	large bool
}

// A rest gives the children of a large element from the offset on.
type rest struct{ part }

// An extent is where an element lies, from its name to the end of its end tag.
type extent struct{ start, end int }

func (p *parser) largeRoot(folder *tree.Element) {
	start := p.at
	p.checking = true
	p.element(nil, 1)
	p.at, p.expanded, p.checking = start, 0, false
	p.outer = &surroundings{document: new(p.document)}
	p.deferElement(folder)
}

// endExtent keeps the extent of the element that has just ended if it is worth
// deferring, and those within it if it is large.
func (p *parser) endExtent(index int, hasElements bool) {
	x := &p.extents[index]
	switch x.end = p.at; {
	case !hasElements || x.end-x.start < p.sizes.record:
		p.extents = p.extents[:index]
	case x.end-x.start < p.sizes.batch:
		p.extents = p.extents[:index+1]
	}
}

// deferElement is element, but leaves the content for later if that is worth it.
func (p *parser) deferElement(parent *tree.Element) {
	if p.nextExtent >= len(p.extents) || p.extents[p.nextExtent].start < p.at {
		skipped, _ := slices.BinarySearchFunc(p.extents[p.nextExtent:], p.at, func(x extent, at int) int { return x.start - at })
		p.nextExtent += skipped
	}
	if p.nextExtent == len(p.extents) || p.extents[p.nextExtent].start != p.at {
		p.element(parent, 1)
		return
	}
	var t tag
	p.startTag(&t)
	p.scope.unbind(t.bindings)
	p.at = p.extents[p.nextExtent].end
	p.nextExtent++
	content := &record{part{p.outer, t.start}, p.at-t.start >= p.sizes.batch}
	parent.Append(Folder, t.namespace, t.name, tree.Value{}).Defer(content, p.RetainMixedContent)
}

func (s part) parser() *parser {
	p := newParser(s.document)
	p.at, p.outer = s.at, s.surroundings
	return p
}

// Fill implements tree.Source.
func (r *record) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	p := r.parser()
	defer p.release()
	var t tag
	p.startTag(&t)
	p.appendAttributes(folder)
	f := frame{e: folder, hasElements: true, textIsChild: true}
	if r.large {
		if f.batchEnd = p.at + p.sizes.batch; len(p.scope.bindings) > 0 {
			p.outer = &surroundings{r.document, p.scope, p.outer}
			p.scope = scope{}
		}
	}
	p.content(&f)
	return nil
}

// Fill implements tree.Source.
func (r *rest) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	p := r.parser()
	defer p.release()
	p.content(&frame{e: folder, batchEnd: p.at + p.sizes.batch, hasElements: true, textIsChild: true})
	return nil
}
