package tree

// Lazy filling and copy-on-write.
//
// A pending element has no children yet. They come on first use, either from
// a Source or, one level at a time, from the origin that it is a copy of. So
// a copy costs the same whatever its size, and the rule to keep is:
//
//	Before the children of e change, every pending copy of e or of an ancestor
//	of e is expanded, from the top down, and their sources are dropped.
//
// Expanding a copy makes pending copies of the origin's children, which is why
// the order matters. To spare each change a walk to the root, an element whose
// epoch equals the arena's is known to be private: neither it nor an ancestor
// is pending, or has a copy or a source. Whatever makes that untrue advances
// the arena's epoch. Children of an element that is not private never are.

// A Source produces the children of a folder when they are first needed.
// It must give the same children each time, since copies share it.
type Source interface {
	// Fill appends the children to folder, which is a stand-in: it has no
	// parent, and must not be kept.
	Fill(folder *Element) error
}

// SetSource replaces the children of e with those that s will give.
func (e *Element) SetSource(s Source) {
	e.dropChildren()
	x := e.more()
	x.source, x.pending, e.epoch = s, true, 0
}

// Source returns what e, or the element it was copied from, was given by
// SetSource. It returns nil once anything below e has changed. A writer uses
// it to send an untouched folder as it came.
func (e *Element) Source() Source {
	if e == nil || e.extra == nil {
		return nil
	}
	return e.extra.source
}

// Load fills e now, and returns the error that its first use would throw.
func (e *Element) Load() (err error) {
	defer Catch(&err)
	e.FirstChild()
	return nil
}

// CopyFrom replaces the value and the children of e with those of src. The
// identity of e stays, and its old children are discarded. A src of another
// arena is copied at once, and is only read.
//
// Between like parsers the copy is exact. Between unlike ones, elements lose
// the type bits of their parser and those that have only a value are left out,
// though text becomes the value of its parent.
// An element below src that has a parser of its own keeps it.
func (e *Element) CopyFrom(src *Element) { e.CopyBy(ConversionBetween, src) }

// CopyBy is CopyFrom with a rule for what is lost between two parsers.
func (e *Element) CopyBy(rule func(from, to string) Conversion, src *Element) {
	if e.arena != src.arena {
		e.copyAcross(rule, src)
		return
	}
	if e == src {
		return
	}
	if e.contains(src) {
		src.Pin()
	}
	value, how := src.value, Conversion(0)
	if src.mayHaveChildren() {
		how = rule(src.Parser(), e.Parser())
	}
	if how != 0 {
		value = src.convertedValue()
	}
	switch {
	case !src.mayHaveChildren():
		e.dropChildren()
	case src.contains(e):
		snapshot := e.standIn()
		snapshot.follow(src, how)
		snapshot.load()
		e.dropChildren()
		e.adopt(snapshot)
		e.mixed = snapshot.mixed
	default:
		e.dropChildren()
		e.follow(src, how)
	}
	e.SetValue(value)
}

// Clone returns a detached copy of e, such as a message to change.
func (e *Element) Clone() *Element {
	c := e.arena.NewTree()
	c.more().isMessage = e.IsMessage()
	c.SetIdentity(e.typ, e.namespace, e.name)
	c.SetParser(e.Parser())
	c.CopyFrom(e)
	return c
}

func (e *Element) mayHaveChildren() bool {
	return e.first != nil || e.extra != nil && (e.extra.pending || e.extra.source != nil || e.extra.rest != nil)
}

func (e *Element) contains(other *Element) bool {
	for other != nil && other.depth > e.depth {
		other = other.parent
	}
	return other == e
}

// follow makes the childless e a pending copy of src.
func (e *Element) follow(src *Element, how Conversion) {
	x, from := e.more(), src.more()
	if e.mixed = src.mixed; how == 0 {
		x.source = from.source
	}
	if from.origin != nil {
		src, how = from.origin, how|from.conversion
		from = src.extra
	}
	x.pending, x.origin, x.conversion, e.epoch = true, src, how, 0
	if x.nextCopy = from.copies; x.nextCopy != nil {
		x.nextCopy.extra.previousCopy = e
	}
	from.copies = e
	if src.epoch == e.arena.epoch {
		e.arena.epoch++
	}
}

func (e *Element) unfollow() {
	x := e.extra
	if x.origin == nil {
		return
	}
	if x.previousCopy == nil {
		x.origin.extra.copies = x.nextCopy
	} else {
		x.previousCopy.extra.nextCopy = x.nextCopy
	}
	if x.nextCopy != nil {
		x.nextCopy.extra.previousCopy = x.previousCopy
	}
	x.origin, x.nextCopy, x.previousCopy, x.conversion = nil, nil, nil, 0
}

// load builds the first children of e, if it has any.
func (e *Element) load() {
	if e.extra.pending {
		e.fill()
	}
	for e.first == nil && e.extra.rest != nil {
		e.extend()
	}
}

// fill builds the children aside, so that a throw leaves e as it was.
func (e *Element) fill() {
	x := e.extra
	if x.shelved == notShelved || !e.unshelve() {
		var built *Element
		if x.origin != nil {
			built = e.standIn()
			built.expand(x.origin, x.conversion)
		} else {
			built = e.read(x.source)
		}
		e.unfollow()
		x.pending = false
		e.adopt(built)
	}
	if x.shelvings > 0 {
		e.arena.noteFilled(e)
	}
}

// read returns a stand-in for e with the children that a source gives.
func (e *Element) read(source Source) *Element {
	built := e.standIn()
	built.epoch = e.arena.epoch
	err := source.Fill(built)
	e.arena.epoch++
	if err != nil {
		built.destroy()
		Throw(err)
	}
	built.FirstChild() // read on after an empty batch
	return built
}

func (e *Element) expand(origin *Element, how Conversion) {
	if how != 0 {
		origin.finish()
	}
	c := origin.FirstChild()
	if how == 0 && origin.extra != nil && origin.extra.rest != nil {
		e.SetRest(origin.extra.rest)
	}
	for ; c != nil; c = c.next {
		t, value, parser, how := c.typ, c.value, c.ownParser(), how
		if parser != "" {
			how = 0
		}
		if how != 0 {
			var kept bool
			if t, kept = how.apply(t); !kept {
				continue
			}
			value = c.convertedValue()
		}
		twin := e.insert(e.last, t, c.namespace, c.name, value)
		if parser != "" {
			twin.more().parser = parser
		}
		if c.mayHaveChildren() {
			twin.follow(c, how)
		}
	}
}

// convertedValue is the value of a copy under an unlike parser. Only a parsed
// folder can be converted, so a malformed one fails now.
func (e *Element) convertedValue() Value {
	if e.extra != nil && e.extra.shelvings == 0 {
		e.load()
	}
	return e.Content()
}

func (e *Element) standIn() *Element {
	s := e.arena.newElement(e.depth, elementBytes)
	if e.IsMessage() {
		s.more().isMessage = true
	}
	return s
}

// adopt moves the children of a loaded stand-in, and its rest, to the end of e. That uses the stand-in up.
func (e *Element) adopt(s *Element) {
	if e.first == nil && !e.uncharged && (e.extra == nil || e.extra.cursors == nil && !e.extra.isMessage) {
		e.first, e.last, e.mixed = s.first, s.last, e.mixed || s.mixed
		for c := e.first; c != nil; c = c.next {
			c.parent = e
		}
	} else {
		for c := s.first; c != nil; {
			next := c.next
			if e.link(e.last, c); e.uncharged {
				c.uncharge()
			}
			c = next
		}
	}
	if s.extra != nil && s.extra.rest != nil {
		e.SetRest(s.extra.rest)
	}
	s.first, s.last = nil, nil
	e.arena.used -= elementBytes
	e.arena.destroyed++
}

// willChange is called before the children of e, or their names or values, change.
func (e *Element) willChange() {
	if e != nil && e.epoch != e.arena.epoch {
		e.makePrivate()
	}
}

func (e *Element) makePrivate() {
	if e.extra != nil {
		e.keep()
		e.load()
	}
	e.parent.willChange()
	if e.extra != nil {
		e.stopSharing()
	}
	// Expanding may have run a source, which advances the epoch. The parent is
	// then no longer known to be private, so e must not be either.
	if e.epoch = e.arena.epoch; e.parent != nil {
		e.epoch = e.parent.epoch
	}
}

// stopSharing cuts the ties of e to its copies, its origin and its source.
func (e *Element) stopSharing() {
	x := e.extra
	if x == nil {
		return
	}
	e.keep()
	for x.copies != nil {
		if c := x.copies; x.pending && c.extra.source != nil {
			c.unfollow() // it has the same source, and can fill itself
		} else {
			c.fill()
		}
	}
	e.unfollow()
	x.source, x.pending = nil, false
}

// forgetPending is willChange for children that are about to go: it does not fill e.
func (e *Element) forgetPending() {
	e.parent.willChange()
	e.stopSharing()
	if e.mixed = false; e.extra != nil {
		e.extra.rest = nil
	}
	e.willChange()
}

func (e *Element) dropChildren() {
	e.forgetPending()
	for e.first != nil {
		e.first.Discard()
	}
}
