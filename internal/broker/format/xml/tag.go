package xml

import (
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A tag is a start tag that has been read. Its attributes are in the parser.
type tag struct {
	start           int    // just after its '<'
	written         string // the name with its prefix
	namespace, name string
	bindings        int // in scope before it
	empty           bool
}

// startTag reads a start tag whose '<' has been read, and binds its prefixes.
func (p *parser) startTag(t *tag) {
	t.start, t.bindings = p.at, len(p.scope.bindings)
	p.attributes = p.attributes[:0]
	var prefix string
	prefix, t.name = p.qualifiedName()
	t.written = p.text[t.start:p.at]
	if p.peek() != '>' {
		p.readAttributes()
		t.empty = p.accept("/")
	}
	p.expect('>')
	if p.dtd != nil {
		p.completeAttributes(t)
	}
	if len(p.attributes) > 0 {
		p.resolveAttributes(t)
	}
	if prefix != "" || len(p.scope.bindings) > 0 || p.outer != nil {
		t.namespace = p.namespace(prefix, t.start)
	}
}

func (p *parser) endTag(t *tag) {
	start := p.at
	if p.accept(t.written) {
		if p.peek() == '>' || p.skip(space) && p.peek() == '>' {
			p.at++
			return
		}
	}
	p.failAt(start, "expected the end tag </%s>", t.written)
}

func (p *parser) namespace(prefix string, at int) string {
	uri, bound := p.scope.uri(prefix)
	for s := p.outer; s != nil && !bound; s = s.outer {
		uri, bound = s.scope.uri(prefix)
	}
	if !bound && prefix != "" {
		p.failAt(at, "the prefix %s is not declared", prefix)
	}
	return uri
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
		p.addAttribute(&a)
	}
}

func (p *parser) addAttribute(a *attribute) {
	if len(p.attributes) == MaxAttributes {
		p.fail("the element has more than the limit of %d attributes", MaxAttributes)
	}
	p.attributes = append(p.attributes, *a)
}

func (p *parser) attributeValue() string {
	quote := p.openQuote()
	start := p.at
	if p.skip(inAttribute); p.peek() == quote {
		p.at++
		return p.text[start : p.at-1]
	}
	p.at = start
	p.attributeText(quote)
	p.expect(quote)
	return p.run.take()
}

// attributeText gathers a value up to its quote or, if that is 0, to the end of an entity.
func (p *parser) attributeText(quote byte) {
	for p.at < len(p.text) {
		switch start, c := p.at, p.peek(); {
		case c == quote && c != 0:
			return
		case p.skip(inAttribute):
			p.run.add(p.text[start:p.at])
		case c == '<':
			p.fail("'<' is not allowed in an attribute; write &lt;")
		case c == '&':
			text, entity := p.reference()
			if p.run.add(text); entity != nil {
				p.enter(entity)
				p.attributeText(0)
				p.leave()
			}
		case classes[c]&space != 0:
			p.char("")
			p.run.add(" ")
		default:
			p.run.add(p.char(""))
		}
	}
}

// resolveAttributes binds the prefixes that a tag declares, and gives its attributes their namespaces.
func (p *parser) resolveAttributes(t *tag) {
	if p.dialect != Plain {
		for i := range p.attributes {
			a := &p.attributes[i]
			if prefix, declares := a.declares(); declares {
				if fault := bindingFault(prefix, a.value); fault != "" {
					p.failAt(a.at, "%s", fault)
				}
				p.scope.bind(prefix, a.value)
			}
		}
		for i := range p.attributes {
			if a := &p.attributes[i]; a.prefix == "xmlns" {
				a.namespace = XMLNSNamespace
			} else if a.prefix != "" {
				a.namespace = p.namespace(a.prefix, a.at)
			}
		}
	}
	if i := repeated(p.attributes); i > 0 {
		p.failAt(t.start, "the attribute %s appears twice", p.attributes[i].name)
	}
}

func (p *parser) isNil() bool {
	for i := range p.attributes {
		if a := &p.attributes[i]; a.name == "nil" && a.namespace == xsiNamespace {
			value := strings.TrimSpace(a.value)
			return value == "true" || value == "1"
		}
	}
	return false
}

func (p *parser) appendAttributes(e *tree.Element) {
	for i := range p.attributes {
		a := &p.attributes[i]
		t := p.dialect.either(Attribute, GenericAttribute)
		if _, declares := a.declares(); declares && p.dialect != Plain {
			t = p.dialect.either(NamespaceDecl, GenericNamespaceDecl)
		}
		if a.single && p.dialect == Compact {
			t ^= Attribute ^ SingleAttribute
		}
		e.Append(t, a.namespace, a.name, tree.Character(a.value))
	}
}
