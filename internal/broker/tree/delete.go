package tree

// Detach takes e out of its tree. It stays usable, and so keeps its memory.
func (e *Element) Detach() {
	p := e.parent
	if p == nil {
		return
	}
	p.willChange()
	p.leaving(e)
	if e.previous == nil {
		p.first = e.next
	} else {
		e.previous.next = e.next
	}
	if e.next == nil {
		p.last = e.previous
	} else {
		e.next.previous = e.previous
	}
	e.parent, e.next, e.previous = nil, nil, nil
}

// Delete detaches e and destroys it with all that is below it, giving their
// memory back. A body that was never parsed is not parsed.
func (e *Element) Delete() {
	if !e.deleted {
		e.Detach()
		e.destroy()
	}
}

// Pin says that e is still wanted even if it is discarded.
func (e *Element) Pin() { e.pinned = true }

// Discard is Delete, unless e or something below it is pinned. Then it is
// Detach, and the collector frees e once its holders let go. The arena will not
// learn of that, so it gives the charge back now.
func (e *Element) Discard() {
	if e.deleted {
		return
	}
	if e.Detach(); e.holdsPin() {
		e.uncharge()
	} else {
		e.destroy()
	}
}

func (e *Element) bytes() int { return elementBytes + len(e.name) + len(e.value.text) }

func (e *Element) uncharge() {
	e.keep()
	for c := e.first; c != nil; c = c.next {
		c.uncharge()
	}
	e.recharge()
	e.arena.used -= e.bytes()
	e.arena.destroyed++
	e.uncharged = true
}

func (e *Element) recharge() {
	if e.uncharged {
		e.arena.used += e.bytes()
		e.uncharged = false
	}
}

func (e *Element) holdsPin() bool {
	e.keep()
	for c := e.first; c != nil && !e.pinned; c = c.next {
		if c.holdsPin() {
			return true
		}
	}
	return e.pinned
}

// Clear deletes the children of e.
func (e *Element) Clear() {
	e.forgetPending()
	for e.first != nil {
		e.first.Delete()
	}
}

func (e *Element) destroy() {
	e.stopSharing()
	for c := e.first; c != nil; {
		next := c.next
		c.destroy()
		c = next
	}
	e.recharge()
	e.arena.used -= e.bytes()
	if e.extra != nil {
		*e.extra = extra{}
	}
	e.arena.destroyed++
	*e = Element{arena: e.arena, deleted: true}
}
