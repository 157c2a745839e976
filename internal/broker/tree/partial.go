package tree

// Partial parsing.
//
// A large body must not become elements all at once: they take several times
// its size. A source can therefore leave work for later in two ways.
//
//   - With SetRest it gives only the first children of a folder. The next ones
//     are built when something steps past the last, so a program that deletes
//     behind itself holds one batch at a time. A copy takes the children so far
//     and the same rest, and from there reads on without its origin.
//   - With Defer it gives a child without what is below it.
//
// A walk that deletes nothing would still end up holding every record. So once
// an arena is large, the children of a deferred element that was read a while
// ago, and never changed, are shelved: the element is pending again, and refers
// to them only weakly. Any pointer to one of them leads, by parent and previous,
// to the first, and so keeps them all alive; then the next use takes the same
// elements back. Otherwise the collector frees them, and the source is read
// again. Either way nobody can tell. Counting references instead would have
// needed every holder of an element to say when it lets go.

import (
	"iter"
	"weak"
)

const (
	workingSet   = 64 << 20 // what an arena holds before it shelves, or half its limit if that is less
	recentLength = 32       // deferred elements that stay filled
	// maxShelvings ends the rebuilding of an element that is read again and again, as in a join.
	maxShelvings = 4
)

var notShelved weak.Pointer[Element]

// SetRest says that the folder that a Source is filling has more children after
// its last, and that rest gives them. The text must be known to be sound.
func (e *Element) SetRest(rest Source) { e.more().rest = rest }

// Defer is SetSource for an element that a Source has just built. The tree may
// forget the children, and ask s again, so its text must be known to be sound.
// If any child is text, mixed must be true.
func (e *Element) Defer(s Source, mixed bool) {
	x := e.more()
	x.source, x.pending, x.shelvings = s, true, maxShelvings
	e.epoch, e.mixed = 0, mixed
}

// extend builds the next batch of children, if there is one.
func (e *Element) extend() {
	if e == nil || e.extra == nil || e.extra.rest == nil {
		return
	}
	batch := e.read(e.extra.rest)
	e.extra.rest = nil
	e.adopt(batch)
}

// finish builds all the children of e.
func (e *Element) finish() {
	if e.extra != nil {
		for e.load(); e.extra.rest != nil; {
			e.extend()
		}
	}
}

// NextBuilt is NextSibling, but returns nil rather than build more.
func (e *Element) NextBuilt() *Element { return e.next }

// IsPartial reports whether more children follow those of e that are built.
func (e *Element) IsPartial() bool { return e.extra != nil && e.extra.rest != nil }

// Unbuilt gives those children in batches, each by its first. A batch is outside
// the tree, and lasts for one turn of the loop, so a writer can pass any number.
func (e *Element) Unbuilt() iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		for batch := range e.batches(e.more().rest) {
			if batch.first != nil && !yield(batch.first) {
				return
			}
		}
	}
}

// batches gives stand-ins for e that hold, between them, all that a source gives.
func (e *Element) batches(source Source) iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		visit := func(batch *Element) bool {
			defer batch.destroy()
			if source = nil; batch.extra != nil {
				source, batch.extra.rest = batch.extra.rest, nil
			}
			return yield(batch)
		}
		for source != nil {
			if !visit(e.read(source)) {
				return
			}
		}
	}
}

// noteFilled remembers a deferred element, and shelves the oldest that it remembers.
func (a *Arena) noteFilled(e *Element) {
	if a.used < min(workingSet, a.Limit/2) && a.recent == nil {
		return
	}
	if a.recent == nil {
		a.recent = new([recentLength]*Element)
	}
	oldest := &a.recent[a.filled%recentLength]
	a.filled++
	if *oldest != nil && *oldest != e {
		(*oldest).shelve()
	}
	*oldest = e
}

func (e *Element) shelve() {
	x := e.extra
	if x == nil || x.shelvings == 0 || x.pending || x.rest != nil || e.first == nil {
		return
	}
	bytes, whole := e.bytesBelow()
	if !whole {
		return
	}
	e.arena.used -= bytes
	x.shelvings--
	x.shelved, x.pending, x.cursors, x.index = weak.Make(e.first), true, nil, nil
	e.first, e.last = nil, nil
}

// bytesBelow adds up the charges below e, if all is built there.
func (e *Element) bytesBelow() (bytes int, whole bool) {
	for c := e.first; c != nil; c = c.next {
		below, whole := c.bytesBelow()
		if !whole || c.extra != nil && c.extra.source != nil {
			return 0, false
		}
		bytes += c.bytes() + below
	}
	return bytes, true
}

// unshelve takes back the children of e if they still exist, and reports whether it did.
func (e *Element) unshelve() bool {
	x := e.extra
	first := x.shelved.Value()
	x.shelved = notShelved
	if first == nil {
		return false
	}
	x.pending, e.first, e.last = false, first, first
	for e.last.next != nil {
		e.last = e.last.next
	}
	bytes, _ := e.bytesBelow()
	e.arena.used += bytes
	return true
}

// keep ends the shelving of e, before it changes, moves or goes.
func (e *Element) keep() {
	if e.extra == nil {
		return
	}
	if e.extra.shelvings = 0; e.extra.shelved != notShelved {
		e.unshelve()
	}
}
