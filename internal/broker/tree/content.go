package tree

// isText reports whether an element of type t is a run of its parent's text.
// The low byte is left to the parser, to say how the text was written.
func (t Type) isText() bool { return t&^0xff == TypeValue }

// Content is the value of e as a program sees it: its own, joined with those of
// its text children. XMLNS keeps all text in such children, and XMLNSC its
// mixed content.
func (e *Element) Content() Value {
	if e == nil || !e.mixed {
		return e.Value()
	}
	return e.joinText()
}

func (e *Element) joinText() Value {
	first := e.value
	var joined []byte
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		switch {
		case !c.typ.isText() || c.value.IsNull():
		case first.IsNull():
			first = c.value
		case joined == nil:
			joined = c.value.AppendText(first.AppendText([]byte{}))
		default:
			joined = c.value.AppendText(joined)
		}
	}
	if joined != nil {
		return Character(string(joined))
	}
	return first
}

// SetContent makes v the Content of e. The first text child takes it, if there
// is one, and the other children that have only a value go.
func (e *Element) SetContent(v Value) {
	if e.mixed {
		e.willChange()
		for c := e.FirstChild(); c != nil; {
			next := c.NextSibling()
			if c.typ.isText() && !v.IsNull() {
				c.SetValue(v)
				v = Value{}
			} else if c.typ.Generic() == TypeValue {
				c.Discard()
			}
			c = next
		}
	}
	e.SetValue(v)
}

// A Conversion is what a copy loses between unlike parsers. The zero value
// loses nothing, and a copy of a copy loses the union.
type Conversion uint8

// The losses.
const (
	ToGenericTypes Conversion = 1 << iota
	ToNames                   // no NameValue either
)

// ConversionBetween is the rule for parsers that have nothing in common but the generic types.
func ConversionBetween(from, to string) Conversion {
	if from == to {
		return 0
	}
	return ToGenericTypes
}

// apply returns what becomes of type t, and false if such an element is left out.
func (c Conversion) apply(t Type) (Type, bool) {
	kept := t.Generic() != TypeValue && t&TypeSpecial == 0
	if c&ToNames != 0 {
		return TypeName, kept
	}
	return t.Generic(), kept
}
