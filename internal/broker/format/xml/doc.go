// Package xml parses and writes XML 1.0 for the domains XMLNSC, XMLNS and XML.
//
// One parser and one writer serve all three; a [Dialect] chooses the shape of
// the tree. The parser checks that a document is well-formed, and reads its
// internal DTD, but does not validate. It opens nothing: the package has no way
// to load an external entity.
package xml

// The limits of a document.
const (
	MaxDepth       = 1000   // of nested elements
	MaxAttributes  = 10_000 // of one element
	MaxEntityDepth = 32     // of references within entities
	// MaxExpansion is what entities and default attributes may add to a
	// document, in bytes, besides as much again as its own length.
	MaxExpansion = 1 << 20
)
