package qmgr

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluicemq/sluice/internal/queuing/selector"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// A reader is what a handle keeps from one get to the next.
type reader struct {
	selector *selector.Selector
	getPlace atomic.Pointer[place]
	saved    atomic.Pointer[savedContext]
	hasLock  atomic.Bool

	// reading is held through each attempt of a search, but not between them.
	reading     sync.Mutex
	sieves      []keptSieve // the last used is last
	cursor      store.Token // BrowseNext goes on after it; in logical order, it stays on a group's first message
	under       store.Token // the message last browsed
	browsePlace atomic.Pointer[place]
	sweeps      int
	inOrder     bool        // this sweep is in logical order
	locked      []store.Ref // a message, or its segments
	marks       markSet
}

// startBrowse does what a browse does whether or not it finds a message.
func (g *get) startBrowse() error {
	switch o := &g.options; {
	case o.Browse == mq.BrowseFirst:
		g.cursor, g.under = 0, 0
		g.sweeps++
		g.browsePlace.Store(nil)
	case o.Browse != mq.BrowseNext:
		return nil
	case g.cursor != 0 && g.inOrder != o.LogicalOrder:
		return mq.Errorf(mq.ErrInconsistentBrowse, "a browse of queue %s cannot change to or from logical order; start again with BrowseFirst", g.queue.name)
	}
	g.inOrder = g.options.LogicalOrder
	g.unlock()
	return nil
}

func (g *get) chooseUnderCursor() (parts []part, err error) {
	var head part
	if g.under != 0 {
		head, err = g.peek(store.Query{Token: g.under, EvenHeld: g.hasLocked(g.under)}, nil)
	}
	if head.storedMessage != nil && err == nil {
		d, current := &head.Descriptor, g.getPlace.Load()
		follows := current == nil && positionOf(d) == firstPosition || current != nil && d.GroupID == current.group && positionOf(d) == current.next
		if g.joins(d) && d.Offset != 0 || g.options.LogicalOrder && !g.browses() && !follows {
			return nil, mq.Errorf(mq.ErrInvalidMessageUnderCursor,
				"the message under the cursor on queue %s is not the first segment, or not the next in logical order", g.queue.name)
		}
		parts, err = g.fetch(head)
	}
	if parts == nil && err == nil {
		err = mq.Errorf(mq.ErrNoMessageUnderCursor, "no message is under the cursor on queue %s: none has been browsed, or it has gone", g.queue.name)
	}
	return parts, err
}

// browse returns the message that parts make, and moves the cursor to it. It returns
// nothing if a cooperating browser has just marked it.
func (g *get) browse(parts []part) (*mq.Message, error) {
	o, first, last := &g.options, parts[0], parts[len(parts)-1]
	current := g.browsePlace.Load()
	next := placeAfter(&last.Descriptor, last.Found.Token, last.Length, o.LogicalOrder, false)
	message, err := g.open(parts)
	if err != nil {
		g.release(parts)
		return message, err
	}
	if wasMarked := g.mark(first); wasMarked && o.Unmarked && o.Browse != mq.BrowseUnderCursor {
		return nil, nil
	} else if wasMarked {
		message.Warning = cmp.Or(message.Warning, mq.ErrMessageMarkedCooperatively)
	}
	if o.Browse != mq.BrowseUnderCursor {
		if !o.LogicalOrder || current == nil {
			g.cursor = first.Found.Token
		}
		g.under = first.Found.Token
		g.browsePlace.Store(next)
	}
	if g.saved.Store(nil); !o.Lock {
		g.unlock()
	}
	for _, p := range parts {
		if p.held {
			g.setLocked(append(g.locked, p.Ref), len(g.locked))
		}
	}
	return message, nil
}

func (h *handle) hasLocked(token store.Token) bool {
	return slices.ContainsFunc(h.locked, func(ref store.Ref) bool { return ref.Token == token })
}

// setLocked notes which messages the handle has locked. They are held, but still count towards the depth.
func (h *handle) setLocked(locked []store.Ref, before int) {
	h.queue.locked.Add(int32(len(locked) - before))
	h.locked = locked
	h.hasLock.Store(len(locked) > 0)
}

// handOverLocks lets a get that removes a locked message have its hold.
func (g *get) handOverLocks(parts []part) {
	if before := len(g.locked); before > 0 {
		g.setLocked(slices.DeleteFunc(g.locked, func(ref store.Ref) bool {
			return slices.ContainsFunc(parts, func(p part) bool { return p.Ref == ref })
		}), before)
	}
}

// unlock reports whether a message was locked. The caller holds h.reading.
func (h *handle) unlock() bool {
	locked := h.locked
	if len(locked) == 0 {
		return false
	}
	h.setLocked(nil, len(locked))
	for _, ref := range locked {
		h.conn.manager.store.Release(ref)
	}
	return true
}

func (h *handle) Unlock(ctx context.Context) error {
	h.calls.RLock()
	defer h.calls.RUnlock()
	if err := h.check(ctx, mq.OpenBrowse, mq.ErrNotOpenForBrowse, "browsing"); err != nil {
		return err
	}
	h.reading.Lock()
	defer h.reading.Unlock()
	if !h.unlock() {
		return mq.Errorf(mq.ErrNoMessageLocked, "this handle has no message locked on %s", h)
	}
	return nil
}

// stopReading lets go of what a closing handle has kept. No call is under way.
func (h *handle) stopReading() {
	h.unlock()
	h.sieves, h.marks = nil, markSet{}
	if q := h.queue; q.groups.Load() != nil && h.conn.manager.store.Empty(q.messages) {
		q.groups.Store(nil)
	}
}
