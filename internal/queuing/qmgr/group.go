package qmgr

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// maxJoined bounds a message that a get joins from segments.
const maxJoined = 256 << 20

// A groupIndex finds a queue's messages by their place in a group. The first get that
// needs it builds it from the descriptors, and each use adds what has arrived since.
// Nothing tells it of removals: it checks a message when it is asked for it.
type groupIndex struct {
	mu      sync.Mutex
	seen    store.Cursor
	members map[slot][]member // several, oldest first, only if a group id was used twice
	ranges  map[mq.ID]tokenRange
	count   int // of the members kept by the last sweep, and those added since
	swept   int // count after the last sweep for messages that have gone
}

// A tokenRange is the part of a queue that a group's messages lie within.
type tokenRange struct{ first, last store.Token }

type slot struct {
	group mq.ID
	position
}

type member struct {
	token         store.Token
	deadline      int64
	flags, length int32
}

// positionOf ignores the numbers of a message whose flags give them no meaning.
func positionOf(d *mq.Descriptor) position {
	at := firstPosition
	if d.Flags&inGroup != 0 {
		at.sequence = d.SequenceNumber
	}
	if d.Flags&isSegment != 0 {
		at.offset = d.Offset
	}
	return at
}

// groups returns the queue's index, up to date and locked.
func (g *get) groups() *groupIndex {
	m, q := g.conn.manager, g.queue
	index := q.groups.Load()
	for ; index == nil; index = q.groups.Load() {
		q.groups.CompareAndSwap(nil, &groupIndex{members: map[slot][]member{}, ranges: map[mq.ID]tokenRange{}})
	}
	index.mu.Lock()
	if index.count > 2*index.swept+1024 {
		index.sweep(func(e member) bool { return m.store.Presence(q.messages, e.token) == store.Gone })
	}
	for token := range m.store.Arrivals(q.messages, &index.seen) {
		// A damaged message is left out, so its group is never complete.
		if head, _, _ := m.peek(q, store.Query{Token: token, EvenHeld: true}, nil, false); head != nil && (head.Flags&(inGroup|isSegment) != 0 || !head.GroupID.IsZero()) {
			at := slot{head.GroupID, positionOf(&head.Descriptor)}
			index.add(at, member{token, head.deadline, head.Flags, segmentLength(&head.Descriptor, head.Length)})
		}
	}
	return index
}

func (x *groupIndex) add(at slot, added member) {
	members := x.members[at]
	i := len(members)
	for i > 0 && added.token.Before(members[i-1].token) { // arrivals come a priority at a time
		i--
	}
	x.members[at] = slices.Insert(members, i, added)
	x.count++
	x.cover(at.group, added.token)
}

func (x *groupIndex) cover(group mq.ID, token store.Token) {
	known := x.ranges[group]
	x.ranges[group] = tokenRange{min(cmp.Or(known.first, token), token), max(known.last, token)}
}

func (x *groupIndex) sweep(gone func(member) bool) {
	clear(x.ranges)
	x.count = 0
	for at, members := range x.members {
		members = slices.DeleteFunc(members, gone)
		for _, e := range members {
			x.cover(at.group, e.token)
		}
		if x.members[at], x.count = members, x.count+len(members); len(members) == 0 {
			delete(x.members, at)
		}
	}
	x.swept = x.count
}

// peekInGroup is peek for the part of the queue where the get's group lies.
func (g *get) peekInGroup(query store.Query, watcher *store.Watcher) (part, error) {
	g.watchAll(watcher) // what arrives may lie outside that part
	index := g.groups()
	within, known := index.ranges[g.options.GroupID]
	index.mu.Unlock()
	if !known {
		return part{}, nil
	}
	query.After = max(query.After, within.first-1)
	head, err := g.peek(query, nil)
	if head.Found.Token > within.last {
		return part{}, nil
	}
	return head, err
}

// available returns a message at a slot that the get could take. A program that puts
// with one descriptor uses a group id again and again, so of several it prefers the
// first that is no older than since: the one that was put with that message.
func (g *get) available(index *groupIndex, at slot, since store.Token) (member, bool) {
	messages, members, now := g.conn.manager.store, index.members[at], time.Now().UnixMilli()
	for len(members) > 1 && messages.Presence(g.queue.messages, members[0].token) == store.Gone {
		members = members[1:]
		index.members[at] = members
	}
	start := sort.Search(len(members), func(i int) bool { return !members[i].token.Before(since) })
	for n := range members {
		e := members[(start+n)%len(members)]
		if (e.deadline == 0 || e.deadline > now) && (g.hasLocked(e.token) || messages.Presence(g.queue.messages, e.token) == store.Available) {
			return e, true
		}
	}
	return member{}, false
}

// An extent is a whole group, or with a sequence number, one segmented message.
type extent struct {
	group    mq.ID
	sequence int32
	since    store.Token // its first message, if that is known
}

// walk visits an extent's messages from a position on. It returns the first position
// that has none available, or true if it reaches the end.
func (g *get) walk(index *groupIndex, e extent, from position, visit func(member)) (position, bool) {
	for at := from; ; {
		next, found := g.available(index, slot{e.group, at}, e.since)
		if !found {
			return at, false
		}
		visit(next)
		after, more := at.after(next.flags, next.length)
		if !more || e.sequence != 0 && after.sequence != e.sequence {
			return at, true
		}
		if after == at { // an empty segment that is not the last, stored before puts were checked
			return at, false
		}
		at = after
	}
}

// joins reports whether the get returns all of the logical message that d is a segment of.
// Reports on segments hold only parts of them, so they come one at a time.
func (g *get) joins(d *mq.Descriptor) bool {
	return g.options.CompleteMessage && d.Flags&isSegment != 0 && d.Type != mq.ReportMessage
}

// isComplete reports whether all that the options want to be there with a message is.
func (g *get) isComplete(head part) bool {
	o, d := &g.options, &head.Descriptor
	if o.AllMessages && d.Flags&inGroup != 0 && !g.isWhole(extent{group: d.GroupID}) {
		return false
	}
	if g.joins(d) {
		return g.isWhole(extent{d.GroupID, positionOf(d).sequence, head.Found.Token})
	}
	needsSegments := d.Flags&isSegment != 0 && (o.AllMessages || o.AllSegments)
	return !needsSegments || g.isWhole(extent{group: d.GroupID, sequence: positionOf(d).sequence})
}

// isWhole reports whether all of an extent is available, and otherwise notes its first gap.
func (g *get) isWhole(e extent) bool {
	if _, passed := g.search.gaps[e]; passed {
		return false
	}
	index := g.groups()
	defer index.mu.Unlock()
	gap, complete := g.walk(index, e, position{sequence: max(e.sequence, 1)}, func(member) {})
	if !complete {
		if g.search.gaps == nil {
			g.search.gaps = map[extent]position{}
		}
		g.search.gaps[e] = gap
	}
	return complete
}

// anyGapFilled reports whether something that was passed over may now be complete. It
// goes on from each gap, so a long group that arrives slowly is not walked again and again.
func (g *get) anyGapFilled() bool {
	index := g.groups()
	defer index.mu.Unlock()
	for e, from := range g.search.gaps {
		gap, complete := g.walk(index, e, from, func(member) {})
		if complete {
			return true
		}
		g.search.gaps[e] = gap
	}
	return false
}

// segments returns the segments of the message that head starts, or nil if some are missing.
func (g *get) segments(head part) (tokens []store.Token, err error) {
	index := g.groups()
	defer index.mu.Unlock()
	from, length := positionOf(&head.Descriptor), 0
	_, complete := g.walk(index, extent{head.GroupID, from.sequence, head.Found.Token}, from, func(e member) {
		tokens, length = append(tokens, e.token), length+int(e.length)
	})
	switch {
	case !complete || tokens[0] != head.Found.Token:
		return nil, nil
	case length > maxJoined:
		return nil, mq.Errorf(mq.ErrDataLength, "a segmented message on queue %s has %d bytes, and a get joins at most %d; get its segments in logical order",
			g.queue.name, length, maxJoined)
	}
	return tokens, nil
}

// joinable reports whether a segment can follow first, and if not leaves first a warning.
// The segments after a header describe the data alone, and so may differ from it.
func joinable(first, next part) bool {
	switch content := headersOf(&first.Message).Content; {
	case next.CCSID != first.CCSID && next.CCSID != content.CCSID:
		first.Warning = mq.ErrInconsistentCCSIDs
	case next.Encoding != first.Encoding && next.Encoding != content.Encoding:
		first.Warning = mq.ErrInconsistentEncodings
	}
	return first.Warning == 0
}

func joined(parts []part) *mq.Message {
	bodies := make([][]byte, len(parts))
	for i, p := range parts {
		bodies[i] = p.Body
	}
	message := parts[0].Message
	message.Body = slices.Concat(bodies...)
	message.Flags |= parts[len(parts)-1].Flags
	message.OriginalLength = int32(len(message.Body))
	return &message
}

// place returns where the handle is, for gets or for browses.
func (g *get) place() *atomic.Pointer[place] {
	if g.browses() {
		return &g.browsePlace
	}
	return &g.getPlace
}

// chooseNext returns the message that continues a group or a logical message.
func (g *get) chooseNext(current *place, watcher *store.Watcher) ([]part, error) {
	o := &g.options
	switch {
	case !matchesPosition(o, current.group, current.next):
		return nil, mq.Errorf(mq.ErrMatchOptions,
			"the next message in logical order on queue %s is not the one that the options match; finish its group first", g.queue.name)
	case o.CompleteMessage && current.inMessage():
		return nil, mq.Errorf(mq.ErrIncompleteMessage, "a segmented message on queue %s has been partly read; read the rest first", g.queue.name)
	}
	g.watchAll(watcher)
	index := g.groups()
	next, found := g.available(index, slot{current.group, current.next}, current.token)
	if found && o.AllSegments && !current.inMessage() {
		_, found = g.walk(index, extent{current.group, current.next.sequence, current.token}, current.next, func(member) {})
	}
	index.mu.Unlock()
	if !found || o.Token != 0 && o.Token != uint64(next.token) {
		return nil, nil
	}
	head, err := g.peek(store.Query{Token: next.token, EvenHeld: g.hasLocked(next.token)}, nil)
	if head.storedMessage == nil || err != nil || !matchesIDs(o, &head.Descriptor) {
		return nil, err
	}
	return g.fetch(head)
}

// checkPlace returns what is wrong with getting a message next: an error in logical
// order, and otherwise a warning.
func (g *get) checkPlace(current *place, d *mq.Descriptor, inUnit bool) (mq.Reason, error) {
	switch {
	case current == nil:
	case d.GroupID != current.group || positionOf(d) != current.next:
		return current.unfinished(), nil
	case inUnit == current.inUnit:
	case g.options.LogicalOrder:
		return 0, mq.Errorf(mq.ErrInconsistentUnit, "the messages of a group on queue %s must all be got in units of work, or none", g.queue.name)
	case current.logical:
		return mq.ErrInconsistentUnit, nil
	}
	return 0, nil
}
