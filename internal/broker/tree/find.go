package tree

// Children are a linked list, so finding the nth of a name would take n steps
// and a loop over them n². A parent with more than a few children therefore
// keeps cursors: for each recent Match, how many built children fit and where the
// last searches ended. Changes adjust the cursors, so a loop that also appends
// or deletes stays linear.

const (
	shortScan  = 16 // siblings to try before turning to a cursor
	maxCursors = 16
)

// A Match selects among the children of an element.
type Match struct {
	Namespace, Name       string
	AnyNamespace, AnyName bool
	// A child fits if its type equals Type in the bits of TypeMask.
	Type, TypeMask Type
}

// Fits reports whether m selects e.
func (m *Match) Fits(e *Element) bool {
	return (m.AnyName || e.name == m.Name) &&
		(m.AnyNamespace || e.namespace == m.Namespace) &&
		(e.typ^m.Type)&m.TypeMask == 0
}

type cursor struct {
	match   Match
	count   int
	counted bool
	marks   [2]mark // the most recently used first; two serve x[i] beside x[j]
	next    *cursor
}

// A mark says that at is the nth child to fit. A nil at means no mark.
type mark struct {
	at *Element
	n  int
}

// Find returns the nth child that fits, counting from 1, or nil.
func (e *Element) Find(m *Match, n int) *Element {
	if n <= shortScan {
		c, left := e.FirstChild(), n
		for range shortScan {
			if c == nil {
				return nil
			}
			if m.Fits(c) {
				if left--; left == 0 {
					return c
				}
			}
			c = c.NextSibling()
		}
	}
	if e.FirstChild() == nil {
		return nil
	}
	if found, _, ok := e.lookUp(m, n); ok {
		return found
	}
	c := e.cursor(m)
	for c.count < n && e.extra.rest != nil {
		e.extend()
	}
	return c.seek(e, n)
}

// FindFromEnd returns the nth child that fits, counting back from the last, or nil.
func (e *Element) FindFromEnd(m *Match, n int) *Element {
	if last := e.LastChild(); last == nil || n == 1 && m.Fits(last) {
		return last
	}
	return e.Find(m, e.Count(m)+1-n)
}

// Count returns the number of children that fit.
func (e *Element) Count(m *Match) int {
	c, count := e.FirstChild(), 0
	for range shortScan {
		if c == nil {
			return count
		}
		if m.Fits(c) {
			count++
		}
		c = c.NextSibling()
	}
	e.finish()
	if _, count, ok := e.lookUp(m, 0); ok {
		return count
	}
	return e.cursor(m).count
}

// cursor returns the cursor for m, moved to the front of the list.
func (e *Element) cursor(m *Match) *cursor {
	x := e.more()
	link := &x.cursors
	for n := 1; *link != nil && (*link).match != *m && n < maxCursors; n++ {
		link = &(*link).next
	}
	c := *link
	if c == nil {
		c = e.arena.cursors.take(e.arena, &spareCursors)
	} else {
		*link = c.next
	}
	c.next, x.cursors = x.cursors, c
	if c.counted && c.match != *m && x.index == nil {
		if x.discardedCursors++; x.discardedCursors >= scansBeforeIndex {
			e.makeIndex()
		}
	}
	if !c.counted || c.match != *m {
		*c = cursor{match: *m, next: c.next, counted: true}
		for child := e.first; child != nil; child = child.next {
			if m.Fits(child) {
				c.count++
			}
		}
	}
	return c
}

func (c *cursor) seek(parent *Element, n int) *Element {
	if n < 1 || n > c.count {
		return nil
	}
	distance := func(m mark) int {
		if m.at == nil {
			return c.count + 2
		}
		return max(m.n-n, n-m.n)
	}
	if distance(c.marks[1]) < distance(c.marks[0]) {
		c.marks[0], c.marks[1] = c.marks[1], c.marks[0]
	}
	from := c.marks[0]
	if distance(from) > 1 {
		c.marks[1] = from // a jump: someone may come back for this one
	}
	switch d := distance(from); {
	case n < d && n <= c.count-n+1:
		from = mark{c.forward(parent.first), 1}
	case c.count-n+1 < d:
		from = mark{c.backward(parent.last), c.count}
	}
	for ; from.n < n; from.n++ {
		from.at = c.forward(from.at.next)
	}
	for ; from.n > n; from.n-- {
		from.at = c.backward(from.at.previous)
	}
	c.marks[0] = from
	return from.at
}

func (c *cursor) forward(e *Element) *Element {
	for e != nil && !c.match.Fits(e) {
		e = e.next
	}
	return e
}

func (c *cursor) backward(e *Element) *Element {
	for e != nil && !c.match.Fits(e) {
		e = e.previous
	}
	return e
}

// arrived is called when child has joined e, or has taken a new identity.
func (e *Element) arrived(child *Element) {
	if e == nil || e.extra == nil {
		return
	}
	if e.extra.isMessage && child.ownParser() == "" {
		child.more().parser = child.name
	}
	if e.extra.index != nil {
		e.extra.index.add(child, child.next == nil)
	}
	for c := e.extra.cursors; c != nil; c = c.next {
		if !c.match.Fits(child) {
			continue
		}
		c.count++
		for i := range c.marks {
			switch m := &c.marks[i]; {
			case child.next == nil || child.previous == m.at && m.at != nil:
			case child.previous == nil || child.next == m.at:
				m.n++
			default:
				m.at = nil
			}
		}
	}
}

// leaving is called before child leaves e, or takes a new identity.
func (e *Element) leaving(child *Element) {
	if e == nil || e.extra == nil {
		return
	}
	if e.extra.index != nil {
		e.extra.index.remove(child)
	}
	for c := e.extra.cursors; c != nil; c = c.next {
		if !c.match.Fits(child) {
			continue
		}
		c.count--
		for i := range c.marks {
			switch m := &c.marks[i]; {
			case m.at == child:
				m.at = c.forward(child.next)
			case child.next == nil:
			case child.previous == nil:
				m.n--
			default:
				m.at = nil
			}
		}
	}
}
