package xml

import (
	"fmt"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// The writer makes UTF-8, which is converted at the end.
type writer struct {
	Settings
	page  codepage.Page
	out   []byte
	limit int

	dtd        *dtd // that was written
	scope      scope
	attributes []attribute // of the current start tag
	generated  int         // prefixes so far: NS1, NS2 and so on
}

// Write appends the document that e holds to dst or, for a fragment, e itself.
// It fails rather than write what is not well-formed, except that it does not
// look into bit streams and as-is content.
func Write(dst []byte, e *tree.Element, s Settings) (_ []byte, err error) {
	defer tree.Catch(&err)
	page, err := codepage.ForDocuments(s.CCSID, s.Encoding)
	if err != nil {
		return nil, bip.FromCodePage(err)
	}
	w := writer{Settings: s, page: page, out: dst, limit: len(dst) + tree.MaxBodyLength}
	if s.Fragment {
		w.node(e, 1)
	} else {
		w.document(e)
	}
	if page.IsUTF8() {
		return w.out, nil
	}
	dst, err = page.Encode(dst, string(w.out[len(dst):]))
	return dst, bip.FromCodePage(err)
}

func (w *writer) fail(e *tree.Element, format string, args ...any) {
	tree.Throw(bip.New(bip.XMLWriteFailed, "%s cannot be written as XML: "+format, append([]any{e.Path()}, args...)...))
}

func (w *writer) put(s string) { w.out = append(w.out, s...) }

func (w *writer) checkLength(e *tree.Element) {
	if len(w.out) > w.limit {
		w.failLength(e)
	}
}

func (w *writer) failLength(e *tree.Element) {
	w.fail(e, "the body is longer than the limit of %d bytes", tree.MaxBodyLength)
}

// document writes the declaration and the DOCTYPE where they belong, wherever they are in the tree.
func (w *writer) document(folder *tree.Element) {
	if declaration := w.only(folder, roleDeclaration, "declaration"); declaration != nil {
		w.declaration(declaration)
	}
	doctype, root := w.only(folder, roleDoctype, "DOCTYPE"), w.only(folder, roleElement, "root element")
	hasRoot := root != nil
	for e := folder.FirstChild(); e != nil; e = e.NextSibling() {
		r := w.Dialect.role(e)
		if doctype != nil && (r == roleDoctype || r == roleElement || r == roleRaw) {
			w.doctype(doctype)
			doctype = nil
		}
		switch r {
		case roleDeclaration, roleDoctype:
		case roleElement, roleComment, roleInstruction, roleRaw, noRole:
			w.node(e, 1)
			hasRoot = hasRoot || r == roleRaw
		default:
			text := textOf(e)
			if r != roleText || strings.Trim(text, " \t\r\n") != "" {
				w.fail(e, "text and attributes must be inside the root element")
			}
			w.put(text)
			w.checkLength(e)
		}
	}
	if !hasRoot {
		w.fail(folder, "there is no root element")
	}
}

func (w *writer) only(folder *tree.Element, r role, what string) (found *tree.Element) {
	for e := folder.FirstChild(); e != nil; e = e.NextSibling() {
		if w.Dialect.role(e) == r {
			if found != nil && found.Name() == "XmlDeclaration" {
				w.fail(found, "it is a declaration that became an element in a copy to another parser; "+
					"delete it, copy only the root element, or create the folder in between with DOMAIN('XMLNSC')")
			} else if found != nil {
				w.fail(e, "a document has only one %s", what)
			}
			found = e
		}
	}
	return found
}

func (w *writer) declaration(e *tree.Element) {
	values := [len(declarationParts)]string{"1.0"}
next:
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		for i, part := range declarationParts {
			if (c.Type() == part.generic || strings.EqualFold(c.Name(), part.keyword)) && part.valid(textOf(c)) {
				values[i] = textOf(c)
				continue next
			}
		}
		w.fail(c, "it is not a valid Version, Encoding or StandAlone")
	}
	values[encodingPart] = trueEncoding(values[encodingPart], w.CCSID)
	w.put("<?xml")
	for i, value := range values {
		if value != "" {
			w.put(" " + declarationParts[i].keyword + `="` + value + `"`)
		}
	}
	w.put("?>")
}

// node writes e, and returns the last sibling that this has dealt with.
func (w *writer) node(e *tree.Element, depth int) *tree.Element {
	r := w.Dialect.role(e)
	if r != roleElement && r != noRole && r != roleDeclaration && r != roleDoctype {
		w.checkLeaf(e)
	}
	switch r {
	case roleElement:
		w.element(e, depth)
	case roleText:
		w.value(e, asText)
	case roleCData:
		w.cdata(e)
	case roleRaw:
		w.raw(e)
	case roleComment:
		w.comment(e)
	case roleInstruction:
		w.instruction(e)
	case roleReference:
		w.reference(e)
	case roleReferenceStart:
		e = w.referenceOrExpansion(e)
	case roleReferenceEnd:
	case roleDeclaration, roleDoctype:
		if !w.Fragment {
			w.fail(e, "a declaration or a DOCTYPE cannot be inside an element")
		}
	default:
		w.failType(e)
	}
	w.checkLength(e)
	return e
}

func (w *writer) failType(e *tree.Element) {
	prefix := "XML"
	if w.Dialect == Compact {
		prefix = "XMLNSC"
	}
	w.fail(e, "the field type %s has no meaning here; this domain's types start with %s.", fmt.Sprintf("0x%08x", uint32(e.Type())), prefix)
}

func (w *writer) element(e *tree.Element, depth int) {
	if depth > MaxDepth {
		w.fail(e, "elements are nested deeper than the limit of %d", MaxDepth)
	}
	v, outer := e.Value(), len(w.scope.bindings)
	prefix, hasContent := w.startTag(e)
	hasValue := !v.IsNull() && (v.Text() != "" || v.Kind() != tree.KindCharacter || e.Type() == CDataField)
	if !hasValue && !hasContent {
		w.put("/>")
		w.scope.unbind(outer)
		return
	}
	w.out = append(w.out, '>')
	switch {
	case !hasValue:
	case e.Type() == Field && v.Kind() == tree.KindCharacter:
		w.escaped(e, v.Text(), asText)
	case e.Type()&^Base64Binary == CDataField:
		w.cdata(e)
	case e.Type() == AsisElementContent:
		w.raw(e)
	default:
		w.value(e, asText)
	}
	if hasContent {
		w.content(e.FirstChild(), depth+1)
	}
	if e.IsPartial() {
		w.unbuilt(e, depth+1)
	}
	w.out = append(w.out, '<', '/')
	w.name(prefix, e.Name())
	w.out = append(w.out, '>')
	w.scope.unbind(outer)
}

// content writes the children from first on that are built, but not attributes.
func (w *writer) content(first *tree.Element, depth int) {
	for c := first; c != nil; c = c.NextBuilt() {
		if r := w.Dialect.role(c); r == roleElement {
			w.element(c, depth)
			w.checkLength(c)
		} else if !r.inStartTag() {
			c = w.node(c, depth)
		}
	}
}

func (w *writer) unbuilt(e *tree.Element, depth int) {
	for first := range e.Unbuilt() {
		w.content(first, depth)
	}
}
