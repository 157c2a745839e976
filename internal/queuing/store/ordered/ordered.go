// Package ordered is a sorted set of small values, kept in pages.
//
// It is what a queue's index needs and a general B-tree does not give: items
// lie side by side with no pointers, appending leaves pages full and not half
// full, and a snapshot costs one slice header per page.
package ordered

import (
	"iter"
	"slices"
)

const (
	pageSize = 256
	// A page this small joins a neighbour, if the two then still have room.
	mergeBelow = pageSize / 4
	mergeUpTo  = pageSize * 3 / 4
)

// A Key orders items by group, then by sequence within the group.
type Key struct {
	Group    uint32
	Sequence uint64
}

// Less reports whether k comes before other.
func (k Key) Less(other Key) bool {
	return k.Group < other.Group || k.Group == other.Group && k.Sequence < other.Sequence
}

// An Item knows its own key.
type Item interface{ Key() Key }

// A Set holds items with distinct keys. The zero Set is empty.
type Set[T Item] struct {
	pages []page[T]
	count int
}

type page[T Item] struct {
	items  []T  // never empty
	limit  Key  // no item here is above it, and every item in later pages is
	shared bool // a snapshot holds items, so copy before changing them
}

func (p *page[T]) own() {
	if p.shared {
		p.items, p.shared = slices.Clone(p.items), false
	}
}

// Len returns the number of items.
func (s *Set[T]) Len() int { return s.count }

// seek returns the page where key belongs, and the position in it of the first
// item not below key. The set must not be empty.
func (s *Set[T]) seek(key Key) (pageIndex, position int, found bool) {
	for high := len(s.pages) - 1; pageIndex < high; {
		if middle := (pageIndex + high) / 2; s.pages[middle].limit.Less(key) {
			pageIndex = middle + 1
		} else {
			high = middle
		}
	}
	items := s.pages[pageIndex].items
	switch { // a queue is mostly used at its ends
	case s.pages[pageIndex].limit.Less(key):
		return pageIndex, len(items), false
	case items[0].Key().Less(key):
		high := len(items)
		if pageIndex > 0 {
			position, high = bracket(items, key, s.pages[pageIndex-1].limit, s.pages[pageIndex].limit)
		}
		for position < high {
			if middle := (position + high) / 2; items[middle].Key().Less(key) {
				position = middle + 1
			} else {
				high = middle
			}
		}
	}
	return pageIndex, position, position < len(items) && items[position].Key() == key
}

// bracket narrows the search of a page that lies between two limits. In a deep set each
// probe misses the cache, and keys are spread evenly enough that a guess lands near.
func bracket[T Item](items []T, key, below, limit Key) (low, high int) {
	share := float64(key.Group-below.Group) / float64(max(1, limit.Group-below.Group))
	if below.Group == limit.Group {
		share = float64(key.Sequence-below.Sequence) / float64(limit.Sequence-below.Sequence)
	}
	low, high = 0, len(items)
	for probe, step := int(share*float64(high-1)), 1; low <= probe && probe < high; step *= 2 {
		if items[probe].Key().Less(key) {
			low, probe = probe+1, probe+step
		} else {
			high, probe = probe, probe-step
		}
	}
	return low, high
}

// Get returns the item with key.
func (s *Set[T]) Get(key Key) (item T, found bool) {
	if s.count > 0 {
		if p, i, found := s.seek(key); found {
			return s.pages[p].items[i], true
		}
	}
	return item, false
}

// Edit returns the item with key, or nil. The pointer is good until the next
// call on the set, and must not be used to change the key.
func (s *Set[T]) Edit(key Key) *T {
	if s.count > 0 {
		if p, i, found := s.seek(key); found {
			s.pages[p].own()
			return &s.pages[p].items[i]
		}
	}
	return nil
}

// Add inserts item, unless its key is taken, and reports whether it did.
func (s *Set[T]) Add(item T) bool {
	key := item.Key()
	if s.count == 0 {
		s.pages, s.count = append(s.pages, page[T]{items: []T{item}, limit: key}), 1
		return true
	}
	p, i, found := s.seek(key)
	if found {
		return false
	}
	// Between two pages, stay with the group: its next item will come here too.
	if i == 0 && p > 0 && s.pages[p-1].limit.Group == key.Group && len(s.pages[p-1].items) < pageSize {
		p, i = p-1, len(s.pages[p-1].items)
	}
	if len(s.pages[p].items) == pageSize {
		p, i = s.split(p, i, key)
	}
	target := &s.pages[p]
	target.own()
	if size := len(target.items); size == cap(target.items) {
		target.items = append(make([]T, 0, min(2*size, pageSize)), target.items...)
	}
	target.items = slices.Insert(target.items, i, item)
	if target.limit.Less(key) {
		target.limit = key
	}
	s.count++
	return true
}

// split makes room for key at position i of the full page p, and returns where
// it now belongs. Where a group is being appended to, the cut is made there, so
// that the pages it leaves behind are full.
func (s *Set[T]) split(p, i int, key Key) (pageIndex, position int) {
	full := &s.pages[p]
	full.own()
	cut := pageSize / 2
	if i == pageSize || full.items[i].Key().Group != key.Group && (i == 0 || full.items[i-1].Key().Group == key.Group) {
		cut = i
	}
	if cut == 0 {
		s.pages = slices.Insert(s.pages, p, page[T]{items: make([]T, 0, pageSize), limit: key})
		return p, 0
	}
	upper := page[T]{items: append(make([]T, 0, pageSize), full.items[cut:]...), limit: full.limit}
	full.items, full.limit = full.items[:cut], full.items[cut-1].Key()
	s.pages = slices.Insert(s.pages, p+1, upper)
	if i <= cut && cut < pageSize {
		return p, i
	}
	return p + 1, i - cut
}

// Delete removes and returns the item with key.
func (s *Set[T]) Delete(key Key) (item T, found bool) {
	if s.count == 0 {
		return item, false
	}
	p, i, found := s.seek(key)
	if !found {
		return item, false
	}
	s.count--
	target := &s.pages[p]
	item = target.items[i]
	switch {
	case len(target.items) == 1:
		s.dropPage(p)
		return item, true
	case i == 0:
		target.items = target.items[1:]
	case i < len(target.items)/2: // move the fewer items
		target.own()
		copy(target.items[1:], target.items[:i])
		target.items = target.items[1:]
	default:
		target.own()
		target.items = slices.Delete(target.items, i, i+1)
	}
	if len(target.items) < mergeBelow && !s.merge(p-1) {
		s.merge(p)
	}
	return item, true
}

// merge joins page p and the next, if both exist and they are small enough.
func (s *Set[T]) merge(p int) bool {
	if p < 0 || p+1 >= len(s.pages) {
		return false
	}
	lower, upper := s.pages[p], s.pages[p+1]
	if len(lower.items)+len(upper.items) > mergeUpTo {
		return false
	}
	s.pages[p+1] = page[T]{items: slices.Concat(lower.items, upper.items), limit: upper.limit}
	s.dropPage(p)
	return true
}

func (s *Set[T]) dropPage(p int) {
	if p == 0 && len(s.pages) > 1 {
		s.pages[0] = page[T]{}
		s.pages = s.pages[1:]
		return
	}
	s.pages = slices.Delete(s.pages, p, p+1)
}

// From yields the items not below key, in order. The set must not change meanwhile.
func (s *Set[T]) From(key Key) iter.Seq[T] {
	return func(yield func(T) bool) {
		if s.count == 0 {
			return
		}
		for p, i, _ := s.seek(key); p < len(s.pages); p, i = p+1, 0 {
			for _, item := range s.pages[p].items[i:] {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// All yields every item, in order.
func (s *Set[T]) All() iter.Seq[T] { return s.From(Key{}) }

// Snapshot returns a copy that another goroutine may use while s changes.
func (s *Set[T]) Snapshot() *Set[T] {
	for i := range s.pages {
		s.pages[i].shared = true
	}
	return &Set[T]{pages: slices.Clone(s.pages), count: s.count}
}
