package xml

import (
	"cmp"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// doctype writes a document type declaration. Each value is kept from ending its
// own place early; the parser then checks the grammar, and learns the entities.
func (w *writer) doctype(e *tree.Element) {
	w.put("<!DOCTYPE")
	start := len(w.out)
	w.put(" " + w.dtdName(e))
	subset := e // XMLNSC has the entities directly below
	if w.Dialect != Compact {
		parts := w.parts(e, GenericSystemID, GenericPublicID, GenericIntSubset)
		w.externalID(parts)
		subset = parts[GenericIntSubset]
	}
	if subset.FirstChild() != nil || subset != nil && subset != e {
		w.put(" [")
		for c := subset.FirstChild(); c != nil; c = c.NextSibling() {
			w.markupDeclaration(c)
			w.checkLength(c)
		}
		w.put("]")
	}
	w.put(">")
	w.checkBy(e, string(w.out[start:]), func(p *parser) {
		p.doctype(nil)
		w.dtd = p.dtd
	})
}

func (w *writer) dtdName(e *tree.Element) string {
	if name := e.Name(); name == "" || plainNameLength(name) != len(name) {
		w.fail(e, "%q is not a valid XML name", name)
	}
	return e.Name()
}

// parts returns the children of e, which may be one each of some types.
func (w *writer) parts(e *tree.Element, types ...tree.Type) map[tree.Type]*tree.Element {
	parts := map[tree.Type]*tree.Element{}
	for _, t := range types {
		parts[t] = nil
	}
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		if earlier, allowed := parts[c.Type()]; !allowed || earlier != nil {
			if e.Type() == GenericDocTypeDecl && c.Type()&tree.TypeSpecial == 0 {
				w.fail(c, "it is in the DOCTYPE, which has the root element's name; write (XML.Element)%s in the path", e.Name())
			}
			w.failType(c)
		}
		parts[c.Type()] = c
	}
	return parts
}

func (w *writer) externalID(parts map[tree.Type]*tree.Element) {
	system, public := parts[GenericSystemID], parts[GenericPublicID]
	if public != nil {
		w.put(` PUBLIC "` + w.verbatim(public, `"`) + `"`)
	} else if system != nil {
		w.put(" SYSTEM")
	}
	if system != nil {
		quote := `"`
		if strings.Contains(textOf(system), quote) {
			quote = "'"
		}
		w.put(" " + quote + w.verbatim(system, quote) + quote)
	}
}

func (w *writer) markupDeclaration(e *tree.Element) {
	switch t := e.Type(); {
	case w.Dialect == Compact && t != EntityDefinition && t != SingleEntityDefinition:
		w.fail(e, "an XMLNSC.DocumentType holds only fields of type XMLNSC.EntityDefinition")
	case w.Dialect == Compact:
		w.put("<!ENTITY " + w.dtdName(e))
		w.entityValue(e, t == SingleEntityDefinition)
		w.put(">")
	case t == GenericDocTypeWhiteSpace:
		if strings.Trim(textOf(e), " \t\r\n") != "" {
			w.fail(e, "it is not white space")
		}
		w.put(textOf(e))
	case t == GenericDocTypeComment:
		w.comment(e)
	case t == GenericDocTypePI:
		w.instruction(e)
	default:
		w.genericDeclaration(e)
		w.put(">")
	}
}

var declarationOpenings = map[tree.Type]string{
	GenericElementDef: "<!ELEMENT ", GenericAttributeList: "<!ATTLIST ", GenericNotationDecl: "<!NOTATION ",
	GenericEntityDecl: "<!ENTITY ", GenericExternalEntityDecl: "<!ENTITY ", GenericUnparsedEntityDecl: "<!ENTITY ",
	GenericParameterEntityDecl: "<!ENTITY % ", GenericExternalParameterEntityDecl: "<!ENTITY % ",
}

func (w *writer) genericDeclaration(e *tree.Element) {
	opening, known := declarationOpenings[e.Type()]
	if !known {
		w.failType(e)
	}
	w.put(opening + w.dtdName(e))
	switch e.Type() {
	case GenericElementDef:
		w.put(" " + w.verbatim(e, ">"))
	case GenericAttributeList:
		for c := e.FirstChild(); c != nil; c = c.NextSibling() {
			w.attributeDefinition(c)
		}
	case GenericEntityDecl, GenericParameterEntityDecl:
		value := cmp.Or(w.parts(e, GenericEntityDeclValue)[GenericEntityDeclValue], e)
		w.entityValue(value, strings.Contains(textOf(value), `"`) && !strings.Contains(textOf(value), "'"))
	default:
		parts := w.parts(e, GenericSystemID, GenericPublicID, GenericNotationReference)
		if w.externalID(parts); parts[GenericNotationReference] != nil {
			w.put(" NDATA " + w.verbatim(parts[GenericNotationReference], ">"))
		}
	}
}

// entityValue writes a value that may hold markup and references.
func (w *writer) entityValue(e *tree.Element, single bool) {
	quote, reference := `"`, "&#34;"
	if single {
		quote, reference = "'", "&#39;"
	}
	w.put(" " + quote + strings.NewReplacer(quote, reference, "%", "&#37;").Replace(w.verbatim(e, "")) + quote)
}

func (w *writer) attributeDefinition(e *tree.Element) {
	if e.Type() != GenericAttributeDef {
		w.failType(e)
	}
	parts := w.parts(e, GenericAttributeDefType, GenericAttributeDefDefaultType, GenericAttributeDefValue)
	w.put(" " + w.dtdName(e) + " " + cmp.Or(w.verbatim(parts[GenericAttributeDefType], ">"), "CDATA"))
	presence, value := parts[GenericAttributeDefDefaultType], parts[GenericAttributeDefValue]
	if presence != nil || value == nil {
		w.put(" #" + cmp.Or(strings.TrimPrefix(w.verbatim(presence, ">"), "#"), "IMPLIED"))
	}
	if value != nil {
		w.put(` "`)
		w.value(value, asAttribute)
		w.put(`"`)
	}
}
