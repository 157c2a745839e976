package qmgr

import (
	"cmp"
	"sync/atomic"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// A group is logical messages numbered from 1, and a logical message may be
// segments, each of which knows its offset. A handle remembers where its last put,
// get and browse were, so that in logical order it can tell what must come next.

const (
	inGroup   = mq.FlagInGroup | mq.FlagLastInGroup
	isSegment = mq.FlagSegment | mq.FlagLastSegment
)

// A position is that of a physical message in its group.
type position struct{ sequence, offset int32 }

var firstPosition = position{sequence: 1}

// after returns the position that follows a message, and false if it ends its group.
func (p position) after(flags, length int32) (position, bool) {
	switch {
	case flags&isSegment == mq.FlagSegment:
		return position{p.sequence, p.offset + length}, true
	case flags&inGroup == mq.FlagInGroup:
		return position{p.sequence + 1, 0}, true
	}
	return position{}, false
}

// segmentLength is how much of its logical message a segment stands for. A report holds less than that.
func segmentLength(d *mq.Descriptor, dataLength int) int32 {
	if d.Type == mq.ReportMessage && d.OriginalLength != mq.LengthUndefined {
		return d.OriginalLength
	}
	return int32(dataLength)
}

// A place is where a handle is in an unfinished group or logical message. Nil is outside any.
type place struct {
	group mq.ID
	next  position
	flags int32       // of the last message
	token store.Token // likewise, if it was read

	logical     bool // the last call was in logical order
	inUnit      bool
	persistence mq.Persistence
}

// placeAfter returns the place that follows a message.
func placeAfter(d *mq.Descriptor, token store.Token, dataLength int, logical, inUnit bool) *place {
	next, more := position{d.SequenceNumber, d.Offset}.after(d.Flags, segmentLength(d, dataLength))
	if !more {
		return nil
	}
	return &place{d.GroupID, next, d.Flags, token, logical, inUnit, d.Persistence}
}

func (p *place) inMessage() bool { return p != nil && p.flags&isSegment == mq.FlagSegment }

// unfinished returns the warning for leaving a place that was reached in logical order.
func (p *place) unfinished() mq.Reason {
	switch {
	case p == nil || !p.logical:
		return 0
	case p.flags&inGroup != 0:
		return mq.ErrIncompleteGroup
	}
	return mq.ErrIncompleteMessage
}

// advance moves a handle to next, and back again if the batch is given up.
func advance(b *batch, current *atomic.Pointer[place], next *place) {
	if current.Load() == next {
		return
	}
	previous := current.Swap(next)
	b.atEnd(func(committed bool) {
		if !committed {
			current.Store(previous)
		}
	})
}

// number gives a message its place in its group, or checks the place that it was
// given, and returns where the handle will then be.
func (h *handle) number(message *mq.Message, logical, inUnit bool) (*place, error) {
	d, current := &message.Descriptor, h.putPlace.Load()
	if d.Flags&mq.FlagLastInGroup != 0 {
		d.Flags |= mq.FlagInGroup
	}
	if d.Flags&mq.FlagLastSegment != 0 {
		d.Flags |= mq.FlagSegment
	}
	switch reason, problem := current.admits(d, h.persistence(message), inUnit); {
	case logical && reason != 0:
		return nil, mq.Errorf(reason, "cannot put to %s in logical order: %s", h, problem)
	case logical && current != nil:
		d.GroupID, d.SequenceNumber, d.Offset = current.group, current.next.sequence, current.next.offset
	case logical:
		d.GroupID, d.SequenceNumber, d.Offset = mq.ID{}, 1, 0
	case current != nil && current.logical:
		message.Warning = cmp.Or(message.Warning, reason)
	}
	if reason, problem := h.conn.manager.completeGroup(d, len(message.Body)); reason != 0 {
		return nil, mq.Errorf(reason, "cannot put to %s: %s", h, problem)
	}
	next := placeAfter(d, 0, len(message.Body), logical, inUnit)
	if next != nil {
		next.persistence = h.persistence(message)
	}
	return next, nil
}

// admits says why a message cannot come next, if it cannot.
func (p *place) admits(d *mq.Descriptor, persistence mq.Persistence, inUnit bool) (mq.Reason, string) {
	switch {
	case p == nil:
	case p.inMessage() && (d.Flags&isSegment == 0 || d.Flags&mq.FlagInGroup != p.flags&mq.FlagInGroup):
		return mq.ErrIncompleteMessage, "a segmented message is unfinished; put its last segment first"
	case p.flags&inGroup != 0 && d.Flags&inGroup == 0:
		return mq.ErrIncompleteGroup, "a group is unfinished; put its last message first"
	case persistence != p.persistence:
		return mq.ErrInconsistentPersistence, "the messages of a group must all be persistent, or none"
	case inUnit != p.inUnit:
		return mq.ErrInconsistentUnit, "the messages of a group must all be put in units of work, or none"
	}
	return 0, ""
}

// completeGroup makes the group fields agree with the flags, and says what is wrong with them.
func (m *Manager) completeGroup(d *mq.Descriptor, length int) (mq.Reason, string) {
	if d.Flags&(inGroup|isSegment|mq.FlagSegmentationAllowed) == 0 {
		d.GroupID = mq.ID{}
	} else if d.GroupID.IsZero() {
		d.GroupID = m.newID()
	}
	if d.Flags&inGroup == 0 {
		d.SequenceNumber = 1
	}
	if d.Flags&isSegment == 0 {
		d.Offset = 0
	}
	switch report := d.Type == mq.ReportMessage; {
	case d.SequenceNumber < 1 || d.SequenceNumber > maxCode:
		return mq.ErrSequenceNumber, "MsgSeqNumber must be between 1 and 999999999"
	case d.Offset < 0 || d.Offset > maxCode:
		return mq.ErrOffset, "Offset must be between 0 and 999999999"
	case d.Flags&isSegment == 0:
		if !report {
			d.OriginalLength = mq.LengthUndefined
		}
	case report && (d.OriginalLength < int32(length) || d.OriginalLength > maxCode || d.OriginalLength == 0 && d.Flags&mq.FlagLastSegment == 0):
		return mq.ErrOriginalLength, "a report on a segment must give that segment's length in OriginalLength"
	case report:
	case length == 0 && d.Flags&mq.FlagLastSegment == 0:
		return mq.ErrSegmentLengthZero, "only the last segment of a message may be empty"
	default:
		d.OriginalLength = int32(length)
	}
	return 0, ""
}
