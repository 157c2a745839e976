package tree

import "sync"

const (
	slabLength = 256
	keptSlabs  = 32 // an arena's own; what a large message needs beyond them is borrowed
)

// Spare slabs, by their type. Large messages in a row thus make no garbage, and
// the collector takes the slabs back when they stop coming.
var spareElements, spareExtras, spareCursors sync.Pool

// A pool hands out zeroed values from slabs, and takes them all back at once.
//
// It has no free list, for it cannot know when the last reference to a deleted
// element is gone. An arena that churns gets its values one by one instead, and
// the collector reuses each exactly when nothing refers to it. So memory follows
// what is alive, and no stale reference ever sees another element.
type pool[T any] struct {
	slabs []*[slabLength]T
	begun int // slabs used since the last reset
	free  []T
}

// churns reports whether most of what slabs held would be deleted or shelved.
func (a *Arena) churns() bool {
	return a.Lasting || a.recent != nil || a.elements.begun >= keptSlabs && a.destroyed > a.elements.begun*slabLength/2
}

func (p *pool[T]) take(a *Arena, spare *sync.Pool) *T {
	if len(p.free) == 0 {
		if a.churns() {
			return new(T)
		}
		p.grow(spare)
	}
	v := &p.free[0]
	p.free = p.free[1:]
	return v
}

func (p *pool[T]) grow(spare *sync.Pool) {
	if p.begun == len(p.slabs) {
		slab, _ := spare.Get().(*[slabLength]T)
		if slab == nil {
			slab = new([slabLength]T)
		}
		p.slabs = append(p.slabs, slab)
	}
	p.free = p.slabs[p.begun][:]
	p.begun++
}

func (p *pool[T]) reset(spare *sync.Pool) {
	for i, slab := range p.slabs[:p.begun] {
		if i == p.begun-1 {
			clear(slab[:slabLength-len(p.free)])
		} else {
			clear(slab[:])
		}
		if i >= keptSlabs {
			spare.Put(slab)
			p.slabs[i] = nil
		}
	}
	p.slabs, p.begun, p.free = p.slabs[:min(len(p.slabs), keptSlabs)], 0, nil
}
