package tree

// copyAcross is CopyBy for a src of another arena. Nothing is shared with it,
// and it is not changed, not even by being filled.
func (e *Element) copyAcross(rule func(from, to string) Conversion, src *Element) {
	imported := e.standIn()
	defer imported.destroy()
	imported.more().parser = src.Parser()
	imported.SetValue(src.value)
	imported.importChildren(src)
	e.CopyBy(rule, imported)
}

// importChildren appends the children of src to the new element e.
func (e *Element) importChildren(src *Element) {
	for c := src.first; c != nil; c = c.next {
		twin := e.insert(e.last, c.typ, c.namespace, c.name, c.value)
		if parser := c.ownParser(); parser != "" {
			twin.more().parser = parser
		}
		twin.importChildren(c)
	}
	switch x := src.extra; {
	case x == nil:
	case x.origin != nil && x.conversion != 0:
		origin := e.standIn()
		defer origin.destroy()
		origin.importChildren(x.origin)
		e.expand(origin, x.conversion)
	case x.origin != nil:
		e.importChildren(x.origin)
	case x.pending:
		e.importFrom(x.source)
	default:
		e.importFrom(x.rest)
	}
}

// importFrom appends all that a source gives. To keep the source instead would keep its whole body.
func (e *Element) importFrom(source Source) {
	for batch := range e.batches(source) {
		e.importChildren(batch)
	}
}
