package xml

// A large document is checked whole before any of it is seen, so that a flow
// never acts on the first half of a malformed one. The check builds nothing, and
// notes only where the large elements end. After it, the text is read again in
// parts, on demand: a large element gives its children a batch at a time, and a
// child that has elements of its own is left unread. See tree/partial.go.
//
// A part is an offset and the namespaces around it. It never changes, so copies
// of a tree share it.

import (
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// largeDocument is the length from which a document is read in parts.
const largeDocument = 1 << 20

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

type (
	record part // gives the children of the element whose name is at the offset
	rest   part // gives the children of a large element from the offset on
)

func (p *parser) largeRoot(folder *tree.Element) {
	start := p.at
	p.ends, p.checking = map[int]int{}, true
	p.element(nil, 1)
	p.at, p.expanded, p.checking = start, 0, false
	p.outer = &surroundings{document: new(p.document)}
	p.deferElement(folder)
}

// deferElement is element, but leaves the content for later if that is worth it.
func (p *parser) deferElement(parent *tree.Element) {
	var t tag
	expanded := p.expanded
	p.startTag(&t)
	end, worthIt := p.ends[t.start]
	if worthIt {
		p.at = end
	} else {
		worthIt = p.pass(&t, 1) && p.at-t.start >= p.sizes.record
	}
	p.scope.unbind(t.bindings)
	if worthIt && !p.Opaque.has(&t) {
		parent.Append(Folder, t.namespace, t.name, tree.Value{}).Defer(&record{p.outer, t.start}, p.RetainMixedContent)
		return
	}
	p.at, p.expanded = t.start, expanded
	p.element(parent, 1)
}

func (s part) parser() parser {
	return parser{document: *s.document, text: s.document.whole, at: s.at, outer: s.surroundings}
}

// Fill implements tree.Source.
func (r *record) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	p := part(*r).parser()
	var t tag
	p.startTag(&t)
	p.appendAttributes(folder)
	f := frame{e: folder, hasElements: true, textIsChild: true}
	if _, large := p.ends[t.start]; large {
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
	p := part(*r).parser()
	p.content(&frame{e: folder, batchEnd: p.at + p.sizes.batch, hasElements: true, textIsChild: true})
	return nil
}
