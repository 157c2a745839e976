package tree

import (
	"slices"
	"strconv"
	"strings"
)

// Path names e for an error message, as in XMLNSC.Order.Id.
func (e *Element) Path() string {
	var names []string
	for ; e.parent != nil; e = e.parent {
		names = append(names, e.name)
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}

// Dump shows e and all below it on one line, for tests and diagnostics:
// {namespace}name(type)=value[children]. Generic types are left out.
func (e *Element) Dump() string {
	var b strings.Builder
	e.dump(&b)
	return b.String()
}

func (e *Element) dump(b *strings.Builder) {
	if e.namespace != "" {
		b.WriteString("{" + e.namespace + "}")
	}
	b.WriteString(e.name)
	if e.typ != e.typ.Generic() {
		b.WriteString("(0x0" + strconv.FormatUint(uint64(e.typ), 16) + ")")
	}
	if e.value.kind == KindCharacter {
		b.WriteString("=" + strconv.Quote(e.value.text))
	} else if !e.value.IsNull() {
		b.WriteString("=" + e.value.String())
	}
	separator := "["
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		b.WriteString(separator)
		c.dump(b)
		separator = " "
	}
	if e.first != nil {
		b.WriteString("]")
	}
}
