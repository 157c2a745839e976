package xml

// A Dialect is the shape of the tree that stands for a document.
type Dialect uint8

// The dialects.
const (
	// Compact is XMLNSC's: an element holds its own text, and the DTD is dropped.
	Compact Dialect = iota
	// Namespaced is XMLNS's: text is in children, and everything is kept.
	Namespaced
	// Plain is the XML domain's: as Namespaced, but a prefix is just part of a name.
	Plain
)

// Settings say how bytes and a tree correspond.
type Settings struct {
	Dialect         Dialect
	CCSID, Encoding int32
	// Unlabelled says that the transport states no code page, so CCSID is only a default.
	Unlabelled bool
	// Fragment is for one element, without what surrounds it in a document.
	Fragment bool
	// Options matter only to parsing in the Compact dialect.
	Options Options
}

// Options are those of the XMLNSC parser. The zero value has IBM's defaults.
type Options struct {
	RetainMixedContent           bool
	RetainComments               bool
	RetainProcessingInstructions bool
	// Opaque names the elements that stay text. It may be nil.
	Opaque *Opaque
}

// Opaque is a set of element names.
type Opaque struct{ names map[[2]string]bool }

// Add adds a name to the set.
func (o *Opaque) Add(namespace, name string) {
	if o.names == nil {
		o.names = map[[2]string]bool{}
	}
	o.names[[2]string{namespace, name}] = true
}

func (o *Opaque) has(t *tag) bool { return o != nil && o.names[[2]string{t.namespace, t.name}] }
