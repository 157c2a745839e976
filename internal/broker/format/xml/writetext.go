package xml

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// valueOf is the value of e or, if it was copied from an element whose text is in children, theirs.
func valueOf(e *tree.Element) tree.Value {
	if v := e.Value(); !v.IsNull() {
		return v
	}
	return e.Content()
}

// checkLeaf refuses children that the value of e does not stand for.
func (w *writer) checkLeaf(e *tree.Element) {
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		if c.Type().Generic() != tree.TypeValue || !e.Value().IsNull() {
			w.fail(e, "a field of its type cannot have children; to copy only a value, use FIELDVALUE")
		}
	}
}

func textOf(e *tree.Element) string {
	if v := valueOf(e); v.Kind() == tree.KindCharacter {
		return v.Text()
	}
	return string(valueOf(e).AppendText(nil))
}

func (w *writer) isBase64(e *tree.Element) bool {
	if e.Type()&Base64Binary == 0 || w.Dialect != Compact || valueOf(e).IsNull() {
		return false
	}
	if kind := valueOf(e).Kind(); kind != tree.KindBlob {
		w.fail(e, "XMLNSC.base64Binary takes a BLOB, not a %s", kind)
	}
	return true
}

func (w *writer) value(e *tree.Element, plain uint8) {
	switch v := valueOf(e); {
	case w.isBase64(e):
		w.out = base64.StdEncoding.AppendEncode(w.out, v.Bytes())
	case v.Kind() == tree.KindCharacter:
		w.escaped(e, v.Text(), plain)
	case v.Kind() == tree.KindInterval:
		w.escaped(e, textOf(e), plain)
	default:
		w.out = v.AppendText(w.out)
	}
}

var escapes = [utf8.RuneSelf]string{
	'<': "&lt;", '>': "&gt;", '&': "&amp;", '"': "&quot;", '\'': "&apos;", '\t': "&#x9;", '\n': "&#xA;", '\r': "&#xD;",
}

func (w *writer) escaped(e *tree.Element, s string, plain uint8) {
	start := 0
	for i := 0; i < len(s); {
		if classes[s[i]]&plain != 0 {
			i++
			continue
		}
		size := w.checkChar(e, s[i:])
		if size == 1 {
			w.out = append(append(w.out, s[start:i]...), escapes[s[i]]...)
			w.checkLength(e)
			start = i + 1
		} else if r, _ := utf8.DecodeRuneInString(s[i:]); w.lacks(r) {
			w.out = fmt.Appendf(append(w.out, s[start:i]...), "&#x%X;", r)
			w.checkLength(e)
			start = i + size
		}
		i += size
	}
	w.put(s[start:])
}

// lacks reports whether a character must be written as a reference.
func (w *writer) lacks(r rune) bool { return r >= utf8.RuneSelf && !w.page.IsUTF8() && !w.page.Has(r) }

// checkChar returns the length of the character that s starts with.
func (w *writer) checkChar(e *tree.Element, s string) int {
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		w.fail(e, "its text is not valid UTF-8")
	}
	if !isChar(r) {
		w.fail(e, "XML does not allow the character %q", r)
	}
	return size
}

// verbatim returns the value of e for a place where nothing can be escaped.
func (w *writer) verbatim(e *tree.Element, forbidden string) string {
	text := textOf(e)
	for i := 0; i < len(text); {
		i += w.checkChar(e, text[i:])
	}
	if forbidden != "" && strings.Contains(text, forbidden) {
		w.fail(e, "it cannot hold '%s'", forbidden)
	}
	return text
}

// A section cannot hold its own end, nor keep a carriage return, nor hold a reference.
var cdataBreaks = strings.NewReplacer("]]>", "]]]]><![CDATA[>", "\r", "]]>&#xD;<![CDATA[")

func (w *writer) cdata(e *tree.Element) {
	w.put("<![CDATA[")
	if w.isBase64(e) {
		w.value(e, asText)
	} else if text := cdataBreaks.Replace(w.verbatim(e, "")); w.page.IsUTF8() {
		w.put(text)
	} else {
		for _, r := range text {
			if w.lacks(r) {
				w.out = fmt.Appendf(w.out, "]]>&#x%X;<![CDATA[", r)
				w.checkLength(e)
			} else {
				w.out = utf8.AppendRune(w.out, r)
			}
		}
	}
	w.put("]]>")
}

// raw writes markup that the program has made. A BLOB is in the document's code page.
func (w *writer) raw(e *tree.Element) {
	if valueOf(e).Kind() != tree.KindBlob || e.Type() != BitStream && e.Type() != GenericBitStream {
		w.put(textOf(e))
		return
	}
	text, err := w.page.DecodeDocument(valueOf(e).Bytes())
	if err != nil {
		tree.Throw(bip.New(bip.XMLWriteFailed, "the bit stream %s is not in the code page of the message", e.Path()).Because(bip.FromCodePage(err)))
	}
	w.put(text)
}

func (w *writer) comment(e *tree.Element) {
	text := w.verbatim(e, "--")
	if strings.HasSuffix(text, "-") {
		w.fail(e, "a comment cannot end in '-'")
	}
	w.put("<!--" + text + "-->")
}

func (w *writer) instruction(e *tree.Element) {
	if w.checkName(e, e.Name()); strings.EqualFold(e.Name(), "xml") {
		w.fail(e, "use the type XMLNSC.XmlDeclaration or XML.XmlDecl")
	}
	w.put("<?" + e.Name())
	if text := w.verbatim(e, "?>"); text != "" {
		w.put(" " + text)
	}
	w.put("?>")
}

func (w *writer) entity(name string) *entity {
	if w.dtd == nil {
		return nil
	}
	return w.dtd.entities[name]
}

// reference writes a reference to the entity, or the character, that e names.
func (w *writer) reference(e *tree.Element) {
	name := cmp.Or(textOf(e), e.Name())
	reference := "&" + name + ";"
	switch declaredElsewhere := w.Fragment || w.dtd != nil && w.dtd.external; {
	case strings.HasPrefix(name, "#"):
		w.checkBy(e, reference, func(p *parser) { p.characterReference() })
	case predefined(name) == "" && w.entity(name) == nil && !declaredElsewhere:
		w.fail(e, "the entity %s is not defined in the document's DOCTYPE", reference)
	default:
		w.checkName(e, name)
	}
	w.put(reference)
}

// referenceOrExpansion deals with the start of a reference, and returns the last
// sibling that it has written. The fields up to the end may have been changed, or
// copied away from their DTD, so only if they are just the entity's text, or
// there are none, does the reference stand for them.
func (w *writer) referenceOrExpansion(start *tree.Element) *tree.Element {
	end := start.NextSibling()
	if entity := w.entity(textOf(start)); entity != nil && end != nil && end.Type() == GenericContent &&
		textOf(end) == entity.text && !strings.ContainsAny(entity.text, "<&") {
		end = end.NextSibling()
	}
	if end == nil || end.Type() != GenericEntityReferenceEnd || textOf(end) != textOf(start) {
		return start
	}
	w.reference(start)
	return end
}

// checkBy has the parser read all of some text that was made of e.
func (w *writer) checkBy(e *tree.Element, text string, read func(*parser)) {
	p := &parser{document: document{dialect: w.Dialect, whole: text}, text: text}
	err := func() (err error) {
		defer tree.Catch(&err)
		if read(p); p.at < len(text) {
			p.expected("no more")
		}
		return nil
	}()
	if err != nil {
		tree.Throw(bip.New(bip.XMLWriteFailed, "%s cannot be written as XML", e.Path()).Because(err))
	}
}
