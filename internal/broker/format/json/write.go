package json

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

type writer struct {
	out   []byte
	limit int
}

// Write appends the document that folder holds to dst, without white space.
func Write(dst []byte, folder *tree.Element) (_ []byte, err error) {
	defer tree.Catch(&err)
	data, padding := partsOf(folder)
	if data == nil {
		fail(folder, "it must have exactly one child named Data, and no other but Padding")
	}
	if data.Type() != Array && data.FirstChild() == nil && !data.Value().IsNull() {
		fail(data, "a JSON message must be an object or an array")
	}
	w := writer{dst, len(dst) + tree.MaxBodyLength}
	switch function := padding.Value(); {
	case function.IsNull() || function.String() == "":
		w.value(data)
	case functionName.MatchString(function.String()):
		w.out = append(w.out, function.String()+"("...)
		w.value(data)
		w.out = append(w.out, ')')
	default:
		fail(padding, "it is not the name of a JavaScript function")
	}
	return w.out, nil
}

// WriteValue appends one element's value or members to dst, without its name.
func WriteValue(dst []byte, e *tree.Element) (_ []byte, err error) {
	defer tree.Catch(&err)
	w := writer{dst, len(dst) + tree.MaxBodyLength}
	w.value(e)
	return w.out, nil
}

// IsDocument reports whether Write takes the children of folder. It may throw.
func IsDocument(folder *tree.Element) bool {
	data, _ := partsOf(folder)
	return data != nil
}

// partsOf finds neither if folder has any other child.
func partsOf(folder *tree.Element) (data, padding *tree.Element) {
	for e := folder.FirstChild(); e != nil; e = e.NextSibling() {
		switch {
		case e.Name() == "Data" && data == nil:
			data = e
		case e.Name() == "Padding" && padding == nil:
			padding = e
		default:
			return nil, nil
		}
	}
	return data, padding
}

func fail(e *tree.Element, reason string) {
	tree.Throw(bip.New(bip.JSONWriteFailed, "%s cannot be written as JSON: %s", e.Path(), reason))
}

func (w *writer) value(e *tree.Element) {
	if m, untouched := e.Source().(*members); untouched && m.container == e.Type() && e.Value().IsNull() {
		w.transcribe(e, m.reader)
	} else {
		w.built(e)
	}
	if len(w.out) > w.limit {
		fail(e, "the body is longer than the limit of "+strconv.Itoa(tree.MaxBodyLength)+" bytes")
	}
}

// transcribe writes the container that r has just entered as built would, but makes no elements.
func (w *writer) transcribe(e *tree.Element, r reader) {
	w.out = append(w.out, r.text[r.at-1])
	for open := 1; open > 0; {
		start := r.at
		token := r.token()
		w.out = append(w.out, strings.Trim(r.text[start:r.at-len(token)], space)...) // a comma, a colon or nothing
		switch token[0] {
		case '{', '[':
			w.out, open = append(w.out, token...), open+1
		case '}', ']':
			w.out, open = append(w.out, token...), open-1
		default:
			w.scalar(e, r.scalar(token))
		}
	}
}

func (w *writer) built(e *tree.Element) {
	switch v, first := e.Value(), e.FirstChild(); {
	case first == nil && e.Type() != Array && (e.Type() != Object || !v.IsNull()):
		w.scalar(e, v)
	case !v.IsNull() && v != tree.Character(""):
		fail(e, "it has both a value and children; use FIELDVALUE to copy only the value")
	case e.Type() == Array:
		w.members(e, '[', ']')
	default:
		w.members(e, '{', '}')
	}
}

func (w *writer) members(e *tree.Element, opening, closing byte) {
	w.out = append(w.out, opening)
	w.siblings(e.FirstChild(), opening == '{')
	if e.IsPartial() {
		w.unbuilt(e, opening == '{')
	}
	w.out = append(w.out, closing)
}

// siblings writes the members from first on that are built.
func (w *writer) siblings(first *tree.Element, named bool) {
	for e := first; e != nil; e = e.NextBuilt() {
		if e != first {
			w.out = append(w.out, ',')
		}
		if named {
			w.quote(e, e.Name())
			w.out = append(w.out, ':')
		}
		w.value(e)
	}
}

func (w *writer) unbuilt(e *tree.Element, named bool) {
	for first := range e.Unbuilt() {
		w.out = append(w.out, ',')
		w.siblings(first, named)
	}
}

func (w *writer) scalar(e *tree.Element, v tree.Value) {
	switch kind := v.Kind(); {
	case kind == tree.KindCharacter:
		w.quote(e, v.Text())
	case kind == tree.KindNull:
		w.out = append(w.out, "null"...)
	case kind.IsNumeric() && !v.IsFinite():
		fail(e, "JSON has no number for "+v.String())
	case kind == tree.KindBoolean || kind.IsNumeric():
		w.out = v.AppendText(w.out)
	default:
		w.out = append(v.AppendText(append(w.out, '"')), '"')
	}
}

func (w *writer) quote(e *tree.Element, s string) {
	start := len(w.out)
	var err error
	if w.out, err = jsontext.AppendQuote(w.out, s); err != nil {
		fail(e, "its text is not valid UTF-8")
	}
	if strings.IndexByte(s, '/') >= 0 { // IBM escapes the solidus too
		w.out = append(w.out[:start], bytes.ReplaceAll(w.out[start:], []byte("/"), []byte(`\/`))...)
	}
}
