package xml

import (
	"slices"
	"strconv"
	"strings"
)

// An entity is a general or a parameter entity that the DTD declares.
type entity struct {
	name     string
	text     string // what a reference is replaced with
	external bool
}

// An expansion is an entity that is being read, and where to go on after it.
type expansion struct {
	entity *entity
	text   string
	at     int
}

// expansionCost is counted for each reference and default besides its text, so that empty ones are not free.
const expansionCost = 8

func predefined(name string) string {
	switch name {
	case "lt":
		return "<"
	case "gt":
		return ">"
	case "amp":
		return "&"
	case "quot":
		return `"`
	case "apos":
		return "'"
	}
	return ""
}

// reference reads a reference, and returns either its character or its entity.
func (p *parser) reference() (string, *entity) {
	start := p.at
	if p.sees("&#") {
		return p.characterReference(), nil
	}
	name := p.referenceName()
	if text := predefined(name); text != "" {
		return text, nil
	}
	var e *entity
	if p.dtd != nil {
		e = p.dtd.entities[name]
	}
	p.checkReference(e, start)
	return "", e
}

// referenceName reads &name; or %name;.
func (p *parser) referenceName() string {
	start := p.at
	p.at++
	p.at += plainNameLength(p.text[p.at:])
	if p.at == start+1 || !p.accept(";") {
		if p.text[start] == '%' {
			p.failAt(start, "'%%' must start a reference that ends in ';'")
		}
		p.failAt(start, "'&' must start a reference that ends in ';'; write &amp;")
	}
	return p.text[start+1 : p.at-1]
}

func (p *parser) checkReference(e *entity, start int) {
	switch reference := p.text[start:p.at]; {
	case e == nil && p.dtd != nil && p.dtd.external:
		p.failAt(start, "the entity %s is not defined in the document, and an external DTD is never loaded", reference)
	case e == nil:
		p.failAt(start, "the entity %s is not defined", reference)
	case e.external:
		p.failAt(start, "the entity %s is external, and is never loaded; put its text in the document", reference)
	}
}

func (p *parser) characterReference() string {
	start, base := p.at, 10
	if p.at += len("&#"); p.accept("x") {
		base = 16
	}
	digits := p.at
	p.skip(namePart)
	n, err := strconv.ParseUint(p.text[digits:p.at], base, 31)
	switch {
	case !p.accept(";"):
		p.failAt(start, "'&' must start a reference that ends in ';'; write &amp;")
	case err != nil || !isChar(rune(n)):
		p.failAt(start, "the reference is not to a character that XML allows")
	}
	return string(rune(n))
}

// enter goes on in the text of an entity, until leave.
func (p *parser) enter(e *entity) {
	if slices.ContainsFunc(p.open, func(x expansion) bool { return x.entity == e }) {
		p.fail("the entity %s refers to itself", e.name)
	}
	if len(p.open) == MaxEntityDepth {
		p.fail("entities are nested deeper than the limit of %d", MaxEntityDepth)
	}
	p.expand(len(e.text))
	p.open = append(p.open, expansion{e, p.text, p.at})
	p.text, p.at = e.text, 0
}

func (p *parser) leave() {
	x := p.open[len(p.open)-1]
	p.text, p.at, p.open = x.text, x.at, p.open[:len(p.open)-1]
}

func (p *parser) expand(bytes int) {
	limit := MaxExpansion + len(p.whole)
	if p.expanded += bytes + expansionCost; p.expanded > limit {
		p.fail("entities and default attributes add more than the limit of %d bytes to the document", limit)
	}
}

// entityValue reads the quoted value in a declaration. It returns it as
// written, and with its character references replaced.
func (p *parser) entityValue() (written, text string) {
	quote := p.openQuote()
	first := p.at
	for p.peek() != quote {
		switch start := p.at; {
		case p.sees("%"):
			p.fail("a parameter entity cannot be used within a declaration of the internal DTD; write &#37; for '%%'")
		case p.sees("&#"):
			p.run.add(p.characterReference())
		case p.sees("&"):
			p.referenceName()
			p.run.add(p.text[start:p.at])
		default:
			p.run.add(p.char("the closing quote"))
		}
	}
	if written = p.withLineFeeds(p.text[first:p.at]); len(p.open) > 0 {
		written = strings.ReplaceAll(written, "\r", "&#xD;")
	}
	p.at++
	return written, p.run.take()
}
