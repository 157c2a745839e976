package tree

import "slices"

// A cursor costs a scan of all the children, which is too much where the names
// are keys, as in SET cache.{key}. A parent that keeps being asked for new names
// therefore indexes its children by name.

// An index lists the children of each name, in order. A name that has many, or
// whose order would take a scan to learn, is only counted and left to the cursors.
type index map[string]namesakes

type namesakes struct {
	listed []*Element // nil if they are only counted
	count  int
}

// scansBeforeIndex is how many cursors a parent may discard before it makes an index.
const scansBeforeIndex = 16

func (e *Element) makeIndex() {
	e.extra.index = index{}
	for c := e.first; c != nil; c = c.next {
		e.extra.index.add(c, true)
	}
}

func (x index) add(child *Element, isLast bool) {
	n := x[child.name]
	if n.count == 0 || isLast && n.listed != nil && n.count < shortScan {
		n.listed = append(n.listed, child)
	} else {
		n.listed = nil
	}
	n.count++
	x[child.name] = n
}

func (x index) remove(child *Element) {
	n := x[child.name]
	if n.count--; n.count == 0 {
		delete(x, child.name)
		return
	}
	n.listed = slices.DeleteFunc(n.listed, func(e *Element) bool { return e == child })
	x[child.name] = n
}

// lookUp returns the nth child that fits and how many do, if the index can say.
func (e *Element) lookUp(m *Match, n int) (found *Element, count int, ok bool) {
	if e.extra == nil || e.extra.index == nil || e.extra.rest != nil || m.AnyName {
		return nil, 0, false
	}
	candidates := e.extra.index[m.Name]
	for _, c := range candidates.listed {
		if m.Fits(c) {
			if count++; count == n {
				found = c
			}
		}
	}
	return found, count, len(candidates.listed) == candidates.count
}
