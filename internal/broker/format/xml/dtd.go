package xml

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A dtd is what the internal subset changes about how the document is read.
// Of two declarations of one thing, the first counts.
type dtd struct {
	entities, parameters map[string]*entity
	attributes           map[string]*attributeList // by element, with its prefix
	external             bool                      // there is more, which is not read
}

type attributeList struct {
	isToken  map[[2]string]bool // by prefix and name; false for CDATA
	defaults []attribute
}

// doctype reads a document type declaration whose opening has been read.
func (p *parser) doctype(folder *tree.Element) {
	if p.dialect == Compact {
		folder = nil
	}
	p.dtd = &dtd{entities: map[string]*entity{}, parameters: map[string]*entity{}, attributes: map[string]*attributeList{}}
	p.needSpace()
	e := addFolder(folder, GenericDocTypeDecl, p.plainName())
	if p.skip(space); p.sees("SYSTEM") || p.sees("PUBLIC") {
		p.externalID(false).appendTo(e)
		p.dtd.external = true
		p.skip(space)
	}
	if p.accept("[") {
		p.declarations(addFolder(e, GenericIntSubset, ""))
		if !p.accept("]") {
			p.expected("a declaration or ']'")
		}
		p.skip(space)
	}
	p.expect('>')
}

func (p *parser) declarations(subset *tree.Element) {
	for {
		switch start := p.at; {
		case p.skip(space):
			add(subset, GenericDocTypeWhiteSpace, "", lineEnds.Replace(p.text[start:p.at]))
		case p.accept("<!--"):
			add(subset, GenericDocTypeComment, "", p.comment())
		case p.accept("<?"):
			target, text := p.instruction()
			add(subset, GenericDocTypePI, target, text)
		case p.sees("%"):
			e := p.dtd.parameters[p.referenceName()]
			p.checkReference(e, start)
			p.enter(e)
			if p.declarations(subset); p.at < len(p.text) {
				p.expected("a declaration")
			}
			p.leave()
		case !p.markupDeclaration(subset):
			return
		}
	}
}

func (p *parser) markupDeclaration(subset *tree.Element) bool {
	switch {
	case p.accept("<!ENTITY"):
		p.entityDeclaration(subset)
	case p.accept("<!ATTLIST"):
		p.attributeListDeclaration(subset)
	case p.accept("<!ELEMENT"):
		p.needSpace()
		name := p.plainName()
		p.needSpace()
		start := p.at
		p.contentSpecification()
		add(subset, GenericElementDef, name, lineEnds.Replace(p.text[start:p.at]))
	case p.accept("<!NOTATION"):
		p.needSpace()
		e := addFolder(subset, GenericNotationDecl, p.name())
		p.needSpace()
		p.externalID(true).appendTo(e)
	default:
		return false
	}
	p.skip(space)
	p.expect('>')
	return true
}

// An externalID says where something is. It is only ever text.
type externalID struct{ system, public tree.Value }

func (p *parser) externalID(publicIsEnough bool) (id externalID) {
	if p.accept("PUBLIC") {
		p.needSpace()
		if id.public = tree.Character(p.literal()); strings.ContainsFunc(id.public.Text(), notInPublicID) {
			p.fail("%q is not a valid public identifier", id.public.Text())
		}
		afterPublic := p.at
		if p.skip(space); publicIsEnough && p.sees(">") {
			return id
		}
		p.at = afterPublic
	} else if !p.accept("SYSTEM") {
		p.expected("SYSTEM or PUBLIC")
	}
	p.needSpace()
	id.system = tree.Character(p.literal())
	return id
}

func notInPublicID(r rune) bool {
	return r >= utf8.RuneSelf || classes[r]&namePart == 0 && !strings.ContainsRune(" \r\n'()+,/:=?;!*#@$%", r)
}

func (id externalID) appendTo(e *tree.Element) {
	if !id.system.IsNull() {
		add(e, GenericSystemID, "", id.system.Text())
	}
	if !id.public.IsNull() {
		add(e, GenericPublicID, "", id.public.Text())
	}
}

func (p *parser) entityDeclaration(subset *tree.Element) {
	p.needSpace()
	declared, internal, external := p.dtd.entities, GenericEntityDecl, GenericExternalEntityDecl
	if p.accept("%") {
		p.needSpace()
		declared, internal, external = p.dtd.parameters, GenericParameterEntityDecl, GenericExternalParameterEntityDecl
	}
	e := &entity{name: p.name()}
	p.needSpace()
	if e.external = p.peek() != '"' && p.peek() != '\''; e.external {
		id, notation := p.externalID(false), ""
		if p.skip(space) && external == GenericExternalEntityDecl && p.accept("NDATA") {
			p.needSpace()
			external, notation = GenericUnparsedEntityDecl, p.name()
		}
		declaration := addFolder(subset, external, e.name)
		if id.appendTo(declaration); notation != "" {
			add(declaration, GenericNotationReference, "", notation)
		}
	} else {
		var written string
		written, e.text = p.entityValue()
		add(addFolder(subset, internal, e.name), GenericEntityDeclValue, "", written)
	}
	declared[e.name] = cmp.Or(declared[e.name], e)
}

func (p *parser) contentSpecification() {
	if p.accept("EMPTY") || p.accept("ANY") {
		return
	}
	start := p.at
	p.expect('(')
	if p.skip(space); !p.accept("#PCDATA") {
		p.at = start
		p.particle(1)
		return
	}
	names := 0
	for p.skip(space); p.accept("|"); p.skip(space) {
		p.skip(space)
		p.plainName()
		names++
	}
	if p.expect(')'); !p.accept("*") && names > 0 {
		p.expected("'*'")
	}
}

// particle reads a name or a group in a content model.
func (p *parser) particle(depth int) {
	if depth > MaxDepth {
		p.fail("the content model is nested deeper than the limit of %d", MaxDepth)
	}
	if p.accept("(") {
		for separator := byte(0); ; p.expect(separator) {
			p.skip(space)
			p.particle(depth + 1)
			if p.skip(space); p.accept(")") {
				break
			}
			if separator == 0 && p.sees("|") {
				separator = '|'
			}
			separator = cmp.Or(separator, ',')
		}
	} else {
		p.plainName()
	}
	if c := p.peek(); c == '?' || c == '*' || c == '+' {
		p.at++
	}
}

func (p *parser) attributeListDeclaration(subset *tree.Element) {
	p.needSpace()
	element := p.plainName()
	e := addFolder(subset, GenericAttributeList, element)
	list := p.dtd.attributes[element]
	if list == nil {
		list = &attributeList{isToken: map[[2]string]bool{}}
		p.dtd.attributes[element] = list
	}
	for p.skip(space) && !p.sees(">") {
		p.attributeDefinition(e, list)
	}
}

func (p *parser) attributeDefinition(parent *tree.Element, list *attributeList) {
	var a attribute
	start := p.at
	a.prefix, a.name = p.qualifiedName()
	e := addFolder(parent, GenericAttributeDef, p.text[start:p.at])
	p.needSpace()
	kind := p.attributeType()
	add(e, GenericAttributeDefType, "", kind)
	p.needSpace()

	presence := ""
	if p.accept("#") {
		if presence = p.plainName(); !slices.Contains(presences, presence) {
			p.fail("#%s is none of #REQUIRED, #IMPLIED and #FIXED", presence)
		}
		add(e, GenericAttributeDefDefaultType, "", presence)
	}
	if presence == "FIXED" {
		p.needSpace()
	}
	hasDefault := presence == "" || presence == "FIXED"
	if hasDefault {
		if a.value = p.attributeValue(); kind != "CDATA" {
			a.value = collapseSpaces(a.value)
		}
		add(e, GenericAttributeDefValue, "", a.value)
	}

	key := [2]string{a.prefix, a.name}
	if _, declared := list.isToken[key]; !declared {
		if list.isToken[key] = kind != "CDATA"; hasDefault {
			list.defaults = append(list.defaults, a)
		}
	}
}

var (
	presences      = []string{"REQUIRED", "IMPLIED", "FIXED"}
	attributeTypes = []string{"CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS"}
)

func (p *parser) attributeType() string {
	start, length := p.at, tokenLength
	if !p.sees("(") {
		kind := p.plainName()
		if slices.Contains(attributeTypes, kind) {
			return kind
		}
		if kind != "NOTATION" {
			p.failAt(start, "%s is not a type of attribute", kind)
		}
		p.needSpace()
		length = plainNameLength
	}
	p.expect('(')
	for more := true; more; more = p.accept("|") {
		p.skip(space)
		p.takeName(length(p.text[p.at:]))
		p.skip(space)
	}
	p.expect(')')
	return lineEnds.Replace(p.text[start:p.at])
}

func collapseSpaces(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == ' ' }), " ")
}

// completeAttributes normalises the attributes of a tag by their types, and adds the defaults.
func (p *parser) completeAttributes(t *tag) {
	list := p.dtd.attributes[t.written]
	if list == nil {
		return
	}
	given := map[[2]string]bool{}
	for i := range p.attributes {
		a := &p.attributes[i]
		key := [2]string{a.prefix, a.name}
		if given[key] = true; list.isToken[key] {
			a.value = collapseSpaces(a.value)
		}
	}
	for _, a := range list.defaults {
		if !given[[2]string{a.prefix, a.name}] {
			a.at = t.start
			p.expand(len(a.name) + len(a.value))
			p.addAttribute(&a)
		}
	}
}
