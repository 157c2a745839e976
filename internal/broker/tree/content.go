package tree

import "strings"

// isText reports whether an element of type t is a run of its parent's text.
// The low byte is left to the parser, to say how the text was written.
func (t Type) isText() bool { return t&^0xff == TypeValue }

// Content is the value of e as a program sees it: its own or, if it has none,
// that of its text children, joined. XMLNS keeps all text in such children, and
// XMLNSC its mixed content.
func (e *Element) Content() Value {
	if e == nil || !e.mixed || !e.value.IsNull() {
		return e.Value()
	}
	return e.joinText()
}

func (e *Element) joinText() Value {
	var only Value
	var joined strings.Builder
	runs := 0
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		if !c.typ.isText() || c.value.IsNull() {
			continue
		}
		if runs++; runs == 1 {
			only = c.value
			continue
		}
		if runs == 2 {
			joined.Write(only.AppendText(nil))
		}
		joined.Write(c.value.AppendText(nil))
	}
	if runs > 1 {
		return Character(joined.String())
	}
	return only
}

// SetContent makes v the Content of e. The first text child takes it, if there
// is one, and the other text children go.
func (e *Element) SetContent(v Value) {
	if e.mixed {
		for c := e.FirstChild(); c != nil; {
			next := c.NextSibling()
			if c.typ.isText() && v.IsNull() {
				c.Discard()
			} else if c.typ.isText() {
				c.SetValue(v)
				v = Value{}
			}
			c = next
		}
	}
	e.SetValue(v)
}
