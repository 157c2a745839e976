package tree

// copyAcross is CopyFrom for a src of another arena. Nothing can be shared with
// it but its sources, and it is not changed, not even by being filled.
func (e *Element) copyAcross(src *Element) {
	imported := e.standIn()
	defer imported.destroy()
	imported.more().parser = src.Parser()
	imported.SetValue(src.value)
	imported.importChildren(src)
	e.CopyFrom(imported)
}

// importChildren gives the new element e the children of src.
func (e *Element) importChildren(src *Element) {
	switch x := src.extra; {
	case x == nil || !x.pending:
		for c := src.first; c != nil; c = c.next {
			twin := e.insert(e.last, c.typ, c.namespace, c.name, c.value)
			if parser := c.ownParser(); parser != "" {
				twin.more().parser = parser
			}
			twin.importChildren(c)
		}
	case x.origin == nil:
		e.SetSource(x.source)
		e.mixed = src.mixed
	case x.unlike:
		origin := e.standIn()
		defer origin.destroy()
		origin.importChildren(x.origin)
		e.expand(origin, true)
	default:
		e.importChildren(x.origin)
	}
}
