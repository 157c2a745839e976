package xml

import "slices"

// The namespaces that XML itself gives a meaning.
const (
	XMLNamespace   = "http://www.w3.org/XML/1998/namespace"
	XMLNSNamespace = "http://www.w3.org/2000/xmlns/"
	xsiNamespace   = "http://www.w3.org/2001/XMLSchema-instance"
)

// fewEnoughToCompare is how many names are searched faster one by one than with a map.
const fewEnoughToCompare = 12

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

// A scope holds the namespace bindings of the open elements. Past a few, maps
// keep look-ups constant in time, however many a document declares.
type scope struct {
	bindings  []binding
	byDefault int            // the binding in force for no prefix, counting from 1
	byPrefix  map[string]int // to the binding in force, counting from 1
	byURI     map[string]int // to the latest binding, likewise
}

type binding struct {
	prefix, uri             string
	hidesPrefix, earlierURI int // what the maps held before
	hidesDefault            int
	literal                 bool // see writer.declare
}

func (s *scope) bind(prefix, uri string) {
	s.bindings = append(s.bindings, binding{prefix: prefix, uri: uri, hidesDefault: s.byDefault})
	if prefix == "" {
		s.byDefault = len(s.bindings)
	}
	from := len(s.bindings) - 1
	if s.byPrefix == nil {
		if len(s.bindings) <= fewEnoughToCompare {
			return
		}
		s.byPrefix, s.byURI, from = map[string]int{}, map[string]int{}, 0
	}
	for i := from; i < len(s.bindings); i++ {
		b := &s.bindings[i]
		b.hidesPrefix, b.earlierURI = s.byPrefix[b.prefix], s.byURI[b.uri]
		s.byPrefix[b.prefix], s.byURI[b.uri] = i+1, i+1
	}
}

// unbind drops all but the first n bindings.
func (s *scope) unbind(n int) {
	if len(s.bindings) > n {
		s.dropFrom(n)
	}
}

func (s *scope) dropFrom(n int) {
	if s.byPrefix != nil {
		for _, b := range slices.Backward(s.bindings[n:]) {
			s.byPrefix[b.prefix], s.byURI[b.uri] = b.hidesPrefix, b.earlierURI
		}
	}
	s.byDefault, s.bindings = s.bindings[n].hidesDefault, s.bindings[:n]
}

// find returns the number of the binding in force for a prefix, or 0.
func (s *scope) find(prefix string) int {
	if prefix == "" {
		return s.byDefault
	}
	if s.byPrefix != nil {
		return s.byPrefix[prefix]
	}
	n := len(s.bindings)
	for n > 0 && s.bindings[n-1].prefix != prefix {
		n--
	}
	return n
}

func (s *scope) uri(prefix string) (uri string, bound bool) {
	if n := s.find(prefix); n > 0 {
		return s.bindings[n-1].uri, true
	}
	if prefix == "xml" {
		return XMLNamespace, true
	}
	return "", false
}

// prefix finds a prefix, other than the default, that stands for uri.
func (s *scope) prefix(uri string) (string, bool) {
	n := len(s.bindings)
	if s.byURI != nil {
		n = s.byURI[uri]
	}
	for n > 0 {
		b := &s.bindings[n-1]
		if b.uri == uri && b.prefix != "" && s.find(b.prefix) == n {
			return b.prefix, true
		}
		if n--; s.byURI != nil {
			n = b.earlierURI
		}
	}
	return "xml", uri == XMLNamespace
}

// An attribute, or a namespace declaration, of the tag that is being read or written.
type attribute struct {
	prefix, name, namespace string
	value                   string
	at                      int  // in the text
	single                  bool // quoted with '
}

// declares returns the prefix that a binds, if it is a declaration.
func (a *attribute) declares() (prefix string, ok bool) {
	if a.prefix == "xmlns" {
		return a.name, true
	}
	return "", a.prefix == "" && a.name == "xmlns"
}

// repeated returns the index of an attribute that has the name of an earlier one, or 0.
func repeated(attributes []attribute) int {
	if len(attributes) > fewEnoughToCompare {
		seen := make(map[[2]string]bool, len(attributes))
		for i, a := range attributes {
			key := [2]string{a.namespace, a.name}
			if seen[key] {
				return i
			}
			seen[key] = true
		}
		return 0
	}
	for i := 1; i < len(attributes); i++ {
		for j := range i {
			if attributes[i].name == attributes[j].name && attributes[i].namespace == attributes[j].namespace {
				return i
			}
		}
	}
	return 0
}
