package xml

import "github.com/sluicemq/sluice/internal/broker/tree"

// A frame is an element whose content is being read.
type frame struct {
	e     *tree.Element // nil if it is only checked
	depth int
	// batchEnd, if not 0, is where a large element leaves its children for later.
	batchEnd int

	hasElements bool
	textIsChild bool // and not the value of e
	hasText     bool // as a child
}

// element reads an element whose '<' has been read.
func (p *parser) element(parent *tree.Element, depth int) {
	if depth > MaxDepth {
		p.fail("elements are nested deeper than the limit of %d", MaxDepth)
	}
	if p.dtd == nil && p.Opaque == nil && (p.dialect == Compact || parent == nil) && p.simpleField(parent) {
		return
	}
	var t tag
	p.startTag(&t)
	switch {
	case parent == nil:
		p.pass(&t, depth)
	case p.Opaque.has(&t):
		p.pass(&t, depth)
		parent.Append(BitStream, t.namespace, t.name, tree.Character(p.withLineFeeds(p.text[t.start-1:p.at])))
	default:
		p.build(parent, &t, depth)
	}
	p.scope.unbind(t.bindings)
}

// simpleField reads <name>text</name>, which is most of most documents, if that is what comes.
func (p *parser) simpleField(parent *tree.Element) bool {
	rest := p.text[p.at:]
	n := span(rest, namePart)
	if n == len(rest) || rest[n] != '>' || classes[rest[0]]&nameStart == 0 {
		return false
	}
	name, rest := rest[:n], rest[n+1:]
	length := span(rest, inText)
	text, end := rest[:length], rest[length:]
	if length == 0 || len(end) < n+3 || end[:2] != "</" || end[2+n] != '>' || end[2:2+n] != name {
		return false
	}
	if p.at += len(name) + len(text) + len(name) + len("></>"); parent != nil {
		parent.Append(Field, p.namespace("", p.at), name, tree.Character(text))
	}
	return true
}

// pass checks what follows a start tag.
func (p *parser) pass(t *tag, depth int) {
	if t.empty {
		return
	}
	if p.skip(inText); p.accept("</") {
		p.endTag(t)
		return
	}
	f, index := frame{depth: depth}, len(p.extents)
	measured := p.checking && len(p.open) == 0 && depth <= deepestPart
	if measured {
		p.extents = append(p.extents, extent{start: t.start})
	}
	p.content(&f)
	if p.endTag(t); measured {
		p.endExtent(index, f.hasElements && !p.Opaque.has(t))
	}
}

func (p *parser) build(parent *tree.Element, t *tag, depth int) {
	start := p.at
	if !t.empty {
		p.skip(inText)
	}
	text := p.text[start:p.at]
	if t.empty || p.accept("</") {
		p.buildLeaf(parent, t, text)
		return
	}
	f := frame{e: parent.Append(Folder, t.namespace, t.name, tree.Value{}), depth: depth, textIsChild: p.dialect != Compact}
	if f.hasElements = !p.RetainMixedContent && p.atTag(); !f.hasElements {
		p.at = start
	}
	isNil := false
	if len(p.attributes) > 0 {
		isNil = p.dialect == Compact && p.isNil()
		p.appendAttributes(f.e)
	}
	p.content(&f)
	p.endTag(t)
	if f.hasElements || f.hasText {
		return
	}
	how := p.run.how()
	text = p.run.take()
	if text != "" || how != 0 {
		f.e.SetType(Field | how)
	}
	if text != "" || !isNil {
		f.e.SetValue(tree.Character(text))
	}
}

// buildLeaf is the short way for an element that holds at most plain text.
func (p *parser) buildLeaf(parent *tree.Element, t *tag, text string) {
	typ, value := Folder, tree.Character(text)
	switch {
	case p.dialect == Compact && text != "":
		typ = Field
	case text != "" || p.dialect == Compact && p.isNil():
		value = tree.Value{}
	}
	e := parent.Append(typ, t.namespace, t.name, value)
	if len(p.attributes) > 0 {
		p.appendAttributes(e)
	}
	if p.dialect != Compact && text != "" {
		add(e, GenericContent, "", text)
	}
	if !t.empty {
		p.endTag(t)
	}
}

// how returns the bits of a type that say whether a run was CDATA.
func (r *run) how() tree.Type {
	switch {
	case r.cdata && r.plain:
		return HybridValue ^ Value
	case r.cdata:
		return CDataValue ^ Value
	}
	return 0
}

// content reads up to the name in the end tag, or to the end of a batch. Text
// that is to be the element's value is left in the run.
func (p *parser) content(f *frame) {
	if stopped := p.items(f); stopped {
		return
	}
	if !p.accept("</") {
		p.expected("an end tag")
	}
	if f.textIsChild {
		p.flush(f)
	}
}

// items reads up to an end tag or the end of the text, unless a batch stops it first.
func (p *parser) items(f *frame) (stopped bool) {
	for {
		start := p.at
		if f.e == nil || f.hasElements && !p.RetainMixedContent {
			p.skip(inText | space)
		} else if p.skip(inText) {
			p.gather(f, p.text[start:p.at])
		}
		switch atTag := p.atTag(); {
		case atTag && p.text[p.at+1] == '/', p.at == len(p.text):
			return false
		case atTag && f.hasElements && f.batchEnd == 0 && !p.RetainMixedContent:
			p.at++
			p.element(f.e, f.depth+1)
		case !atTag:
			p.rareItem(f)
		case p.child(f):
			return true
		}
	}
}

// atTag reports whether a start tag or an end tag begins here.
func (p *parser) atTag() bool {
	rest := p.text[p.at:]
	return len(rest) > 1 && rest[0] == '<' && rest[1] != '!' && rest[1] != '?'
}

// child reads a child element, or stops before it at the end of a batch.
func (p *parser) child(f *frame) (stopped bool) {
	if f.e != nil && p.RetainMixedContent {
		p.flush(f)
	} else if !f.hasElements {
		p.run.drop()
	}
	f.hasElements = true
	switch {
	case f.batchEnd == 0 || len(p.open) > 0:
		p.at++
		p.element(f.e, f.depth+1)
	case p.at >= f.batchEnd:
		f.e.SetRest(&rest{part{p.outer, p.at}})
		return true
	default:
		p.at++
		p.deferElement(f.e)
	}
	return false
}

func (p *parser) rareItem(f *frame) {
	switch {
	case p.sees("&"):
		text, entity := p.reference()
		if p.gather(f, text); entity != nil && entity.text != "" {
			p.entityContent(f, entity)
		}
	case p.accept("<![CDATA["):
		p.cdata(f, p.until("]]>"))
	case p.sees("<!--") || p.sees("<?"):
		if t, name, text, retained := p.remark(); retained && f.e != nil {
			if p.RetainMixedContent {
				p.flush(f)
			}
			add(f.e, t, name, text)
		}
	case p.accept("<"):
		p.expected("a name, a comment or a CDATA section")
	case p.sees("]]>"):
		p.fail("']]>' is not allowed in text; write ]]&gt;")
	default:
		p.gather(f, p.char(""))
	}
}

func (p *parser) wantsText(f *frame) bool {
	return f.e != nil && (!f.hasElements || p.RetainMixedContent)
}

func (p *parser) gather(f *frame, text string) {
	if text != "" && p.wantsText(f) {
		p.run.add(text)
		p.run.plain = true
	}
}

func (p *parser) cdata(f *frame, text string) {
	if !p.wantsText(f) {
		return
	}
	if p.dialect != Compact {
		p.flush(f)
	}
	p.run.add(text)
	if p.run.cdata = true; p.dialect != Compact {
		p.flush(f)
	}
}

// flush makes a child of the run, and will of all later text of the element.
func (p *parser) flush(f *frame) {
	f.textIsChild = true
	if p.run.plain || p.run.cdata {
		f.hasText = true
		t := Value | p.run.how()
		add(f.e, t, "", p.run.take())
	}
}

func (p *parser) entityContent(f *frame, entity *entity) {
	marked := f.e != nil && p.dialect != Compact
	if marked {
		p.flush(f)
		add(f.e, GenericEntityReferenceStart, "", entity.name)
	}
	p.enter(entity)
	if p.items(f); p.at < len(p.text) {
		p.fail("an end tag must be in the same entity as its start tag")
	}
	p.leave()
	if marked {
		p.flush(f)
		add(f.e, GenericEntityReferenceEnd, "", entity.name)
	}
}
