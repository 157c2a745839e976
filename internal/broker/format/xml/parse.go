package xml

import (
	"fmt"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// The parser makes one pass, and names and values are slices of its input
// unless they hold references or line ends to normalise. As by XMLNSC's
// defaults, comments, processing instructions and the text between child
// elements are checked and then dropped.

type parser struct {
	text       string
	at         int
	scope      scope
	attributes []attribute // of the current start tag
	buffer     []byte      // for a value that is not a slice of text
}

type attribute struct {
	at                  int
	prefix, name, value string
	single              bool // quoted with '
}

// Parse appends a document, which must be valid UTF-8, to folder.
func Parse(folder *tree.Element, text string) (err error) {
	defer tree.Catch(&err)
	p := parser{text: text}
	p.declaration(folder)
	p.miscellany()
	if p.accept("<!DOCTYPE") {
		p.doctype()
		p.miscellany()
	}
	if !p.accept("<") {
		p.expected("the root element")
	}
	p.element(folder, 1)
	if p.miscellany(); p.at < len(text) {
		p.fail("there is more after the root element")
	}
	return nil
}

func (p *parser) fail(format string, args ...any) {
	cause := bip.New(bip.XMLNotWellFormed, format, args...).At(finding.PositionAfter(p.text[:p.at]))
	tree.Throw(bip.New(bip.XMLParseFailed, "the XML cannot be parsed").Because(cause))
}

func (p *parser) expected(what string) {
	found := "the end of the document"
	for _, r := range p.text[p.at:] {
		found = fmt.Sprintf("%q", r)
		break
	}
	p.fail("expected %s, found %s", what, found)
}

func (p *parser) accept(s string) bool {
	if strings.HasPrefix(p.text[p.at:], s) {
		p.at += len(s)
		return true
	}
	return false
}

// peek returns 0, which no document holds, at the end.
func (p *parser) peek() byte {
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *parser) expect(c byte) {
	if p.peek() != c {
		p.expected("'" + string(c) + "'")
	}
	p.at++
}

// skip passes the characters of a class, and reports whether there were any.
func (p *parser) skip(class uint8) bool {
	text, start := p.text, p.at
	i := start
	for uint(i) < uint(len(text)) && classes[text[i]]&class != 0 {
		i++
	}
	p.at = i
	return i > start
}

func (p *parser) name() string {
	start := p.at
	if p.at += nameLength(p.text[start:]); p.at == start {
		p.expected("a name")
	}
	return p.text[start:p.at]
}

func (p *parser) qualifiedName() (prefix, name string) {
	if name = p.name(); p.peek() == ':' {
		p.at++
		return name, p.name()
	}
	return "", name
}

func (p *parser) namespace(prefix string, at int) string {
	uri := p.scope.uri(prefix)
	if uri == "" && prefix != "" {
		p.at = at
		p.fail("the prefix %s is not declared", prefix)
	}
	return uri
}

// element parses an element whose '<' has been read.
func (p *parser) element(parent *tree.Element, depth int) {
	if depth > MaxDepth {
		p.fail("elements are nested deeper than the limit of %d", MaxDepth)
	}
	start, bindings := p.at, len(p.scope.bindings)
	prefix, name := p.qualifiedName()
	tag := p.text[start:p.at]
	p.attributes = p.attributes[:0]
	if p.peek() != '>' {
		p.readAttributes()
	}
	namespace := ""
	if prefix != "" || len(p.scope.bindings) > 0 {
		namespace = p.namespace(prefix, start)
	}

	empty := p.peek() == '/'
	if empty {
		p.at++
	}
	p.expect('>')
	t, text := Folder, ""
	if !empty {
		t, text = p.content()
	}
	hasChildren := !empty && !p.accept("</")
	var value tree.Value
	switch {
	case hasChildren:
		t = Folder
	case text != "" || !p.isNil():
		value = tree.Character(text)
	}
	e := parent.Append(t, namespace, name, value)
	if len(p.attributes) > 0 {
		p.appendAttributes(e, start)
	}
	for hasChildren {
		p.at++
		p.element(e, depth+1)
		p.skipContent()
		hasChildren = !p.accept("</")
	}
	if !empty {
		p.endTag(tag)
	}
	p.scope.unbind(bindings)
}

func (p *parser) endTag(tag string) {
	start := p.at
	if p.accept(tag) {
		if p.skip(space); p.peek() == '>' {
			p.at++
			return
		}
	}
	p.at = start
	p.fail("expected the end tag </%s>", tag)
}

func (p *parser) readAttributes() {
	for {
		spaced := p.skip(space)
		if c := p.peek(); c == '>' || c == '/' {
			return
		}
		if !spaced {
			p.expected("'>', or a space and an attribute")
		}
		a := attribute{at: p.at}
		a.prefix, a.name = p.qualifiedName()
		p.equals()
		a.single = p.peek() == '\''
		a.value = p.attributeValue()
		if len(p.attributes) == MaxAttributes {
			p.fail("the element has more than the limit of %d attributes", MaxAttributes)
		}
		p.attributes = append(p.attributes, a)
		if prefix, declares := a.declares(); declares {
			if fault := bindingFault(prefix, a.value); fault != "" {
				p.at = a.at
				p.fail("%s", fault)
			}
			p.scope.bind(prefix, a.value)
		}
	}
}

func (p *parser) equals() {
	p.skip(space)
	p.expect('=')
	p.skip(space)
}

func (a *attribute) declares() (prefix string, ok bool) {
	if a.prefix == "xmlns" {
		return a.name, true
	}
	return "", a.prefix == "" && a.name == "xmlns"
}

func (p *parser) isNil() bool {
	for _, a := range p.attributes {
		if a.name == "nil" && a.prefix != "" && p.scope.uri(a.prefix) == xsiNamespace {
			value := strings.TrimSpace(a.value)
			return value == "true" || value == "1"
		}
	}
	return false
}

func (p *parser) appendAttributes(e *tree.Element, tagStart int) {
	for _, a := range p.attributes {
		t, namespace := Attribute, ""
		if _, declares := a.declares(); declares {
			t = NamespaceDecl
		}
		if a.single {
			t ^= 1
		}
		if a.prefix == "xmlns" {
			namespace = XMLNSNamespace
		} else if a.prefix != "" {
			namespace = p.namespace(a.prefix, a.at)
		}
		e.Append(t, namespace, a.name, tree.Character(a.value))
	}
	if a := repeatedAttribute(e, len(p.attributes)); a != nil {
		p.at = tagStart
		p.fail("the attribute %s appears twice", a.Name())
	}
}
