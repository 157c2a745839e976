package mxml

import (
	"fmt"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// List returns a line for each field that has a value, a special type or no
// children, with the paths that Compare uses. It may throw.
func List(assembly tree.Assembly) (lines []string) {
	for _, part := range partsOf(&assembly) {
		lines = appendLines(lines, []step{{name: part.name}}, *part.root)
	}
	return lines
}

// ListBelow is List for the fields below one element, with paths that start there.
func ListBelow(parent *tree.Element) []string { return appendLines(nil, nil, parent) }

func appendLines(lines []string, at []step, parent *tree.Element) []string {
	children, _ := childrenOf(parent, nil)
	for _, c := range children {
		path, field := append(at, c.step), c.field //nolint:gocritic // the path is used up before the next
		var details string
		if field.Type() != field.Type().Generic() {
			details = fmt.Sprintf(" (%#08x)", uint32(field.Type()))
		}
		if !field.Value().IsNull() || field.FirstChild() == nil {
			details += " = " + literal(field.Value())
		}
		if details != "" {
			lines = append(lines, join(path)+details)
		}
		lines = appendLines(lines, path, field)
	}
	return lines
}

// literal gives a value so that its type is plain.
func literal(v tree.Value) string {
	switch kind := v.Kind(); {
	case kind == tree.KindCharacter:
		return "'" + strings.ReplaceAll(v.Text(), "'", "''") + "'"
	case kind.IsNumeric():
		return kind.String() + " " + v.String()
	}
	return v.String()
}
