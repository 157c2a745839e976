package xml

// Options are those of the XMLNSC parser. The zero value has IBM's defaults.
type Options struct {
	RetainMixedContent           bool
	RetainComments               bool
	RetainProcessingInstructions bool
	// Opaque names the elements whose content stays text. It may be nil.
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
