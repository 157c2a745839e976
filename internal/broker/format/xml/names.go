// Package xml parses and writes XML 1.0 with namespaces, in the tree shape of
// IBM's XMLNSC domain. Text is UTF-8 on both sides.
package xml

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// The namespaces that XML itself gives a meaning.
const (
	XMLNamespace   = "http://www.w3.org/XML/1998/namespace"
	XMLNSNamespace = "http://www.w3.org/2000/xmlns/"
	xsiNamespace   = "http://www.w3.org/2001/XMLSchema-instance"
)

// The limits of a document.
const (
	MaxDepth      = 1000   // of nested elements
	MaxAttributes = 10_000 // of one element
)

// Classes of ASCII characters. Other bytes have none, which sends them to a slower path.
const (
	nameStart = 1 << iota
	namePart
	space
	plainText      // stands for itself in content
	plainAttribute // stands for itself in an attribute value
)

var classes = func() (table [256]uint8) {
	for c := byte(' '); c < utf8.RuneSelf; c++ {
		switch {
		case c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z':
			table[c] = nameStart | namePart
		case c == '-' || c == '.' || c >= '0' && c <= '9':
			table[c] = namePart
		}
		table[c] |= plainText | plainAttribute
	}
	table[' '] |= space
	table['\t'], table['\n'], table['\r'] = space|plainText, space|plainText, space
	table['<'], table['>'], table['&'], table['"'], table['\''] = 0, 0, 0, 0, 0
	return table
}()

var wideNameStarts = [][2]rune{
	{0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x2FF}, {0x370, 0x37D}, {0x37F, 0x1FFF}, {0x200C, 0x200D},
	{0x2070, 0x218F}, {0x2C00, 0x2FEF}, {0x3001, 0xD7FF}, {0xF900, 0xFDCF}, {0xFDF0, 0xFFFD}, {0x10000, 0xEFFFF},
}

// nameLength returns the length of the name without a colon that s starts with.
func nameLength(s string) int {
	i := 0
	if len(s) > 0 && classes[s[0]]&nameStart != 0 {
		for i = 1; i < len(s) && classes[s[i]]&namePart != 0; {
			i++
		}
	}
	if i < len(s) && s[i] >= utf8.RuneSelf {
		return wideNameLength(s)
	}
	return i
}

func wideNameLength(s string) int {
	for i, r := range s {
		starts := r < utf8.RuneSelf && classes[r]&nameStart != 0 ||
			slices.ContainsFunc(wideNameStarts, func(span [2]rune) bool { return r >= span[0] && r <= span[1] })
		continues := r < utf8.RuneSelf && classes[r]&namePart != 0 ||
			r == 0xB7 || r >= 0x300 && r <= 0x36F || r == 0x203F || r == 0x2040
		if !starts && (i == 0 || !continues) {
			return i
		}
	}
	return len(s)
}

func isChar(r rune) bool {
	return r >= ' ' && r < 0xD800 || r == '\t' || r == '\n' || r == '\r' ||
		r >= 0xE000 && r <= 0xFFFD || r >= 0x10000 && r <= unicode.MaxRune
}

// bindingFault says why a prefix, or "" for the default, cannot be bound to a namespace.
func bindingFault(prefix, uri string) string {
	switch {
	case prefix == "xmlns" || uri == XMLNSNamespace || (prefix == "xml") != (uri == XMLNamespace):
		return "the prefixes xml and xmlns and their namespaces are reserved"
	case prefix != "" && uri == "":
		return "the prefix " + prefix + " is bound to an empty namespace"
	}
	return ""
}

// A scope holds the namespace bindings of the open elements. Maps keep look-ups
// constant in time, however many bindings a document declares.
type scope struct {
	bindings []binding
	byPrefix map[string]int // to the binding in force, counting from 1
	byURI    map[string]int // to the latest binding, likewise
}

type binding struct {
	prefix, uri             string
	hidesPrefix, earlierURI int
}

func (s *scope) bind(prefix, uri string) {
	if s.byPrefix == nil {
		s.byPrefix, s.byURI = map[string]int{}, map[string]int{}
	}
	s.bindings = append(s.bindings, binding{prefix, uri, s.byPrefix[prefix], s.byURI[uri]})
	s.byPrefix[prefix], s.byURI[uri] = len(s.bindings), len(s.bindings)
}

// unbind drops all but the first n bindings.
func (s *scope) unbind(n int) {
	for len(s.bindings) > n {
		b := s.bindings[len(s.bindings)-1]
		s.byPrefix[b.prefix], s.byURI[b.uri] = b.hidesPrefix, b.earlierURI
		s.bindings = s.bindings[:len(s.bindings)-1]
	}
}

func (s *scope) uri(prefix string) string {
	if len(s.bindings) > 0 {
		if n := s.byPrefix[prefix]; n > 0 {
			return s.bindings[n-1].uri
		}
	}
	if prefix == "xml" {
		return XMLNamespace
	}
	return ""
}

// prefix finds a prefix, other than the default, that stands for uri.
func (s *scope) prefix(uri string) (string, bool) {
	for n := s.byURI[uri]; n > 0; n = s.bindings[n-1].earlierURI {
		if prefix := s.bindings[n-1].prefix; prefix != "" && s.byPrefix[prefix] == n {
			return prefix, true
		}
	}
	return "xml", uri == XMLNamespace
}

// repeatedAttribute returns an attribute or declaration that the element has twice, or nil.
func repeatedAttribute(element *tree.Element, count int) *tree.Element {
	const fewEnoughToCompare = 12
	var seen map[[2]string]bool
	if count > fewEnoughToCompare {
		seen = make(map[[2]string]bool, count)
	}
	for a := element.FirstChild(); count > 0; a = a.NextSibling() {
		if !isAttribute(a) {
			continue
		}
		count--
		key := [2]string{a.Namespace(), a.Name()}
		if seen[key] {
			return a
		}
		if seen != nil {
			seen[key] = true
			continue
		}
		for b, left := a.NextSibling(), count; left > 0; b = b.NextSibling() {
			if isAttribute(b) {
				if left--; b.Name() == key[1] && b.Namespace() == key[0] {
					return b
				}
			}
		}
	}
	return nil
}

// isAttribute is true of namespace declarations too.
func isAttribute(e *tree.Element) bool { return e.Type()&^3 == Attribute }
