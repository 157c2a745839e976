package conformance

import (
	"strings"

	"github.com/sluicemq/sluice/mq"
)

var (
	inOrder = mq.PutOptions{LogicalOrder: true}
	logical = mq.GetOptions{LogicalOrder: true}
	whole   = mq.GetOptions{CompleteMessage: true}
)

const (
	member     = mq.FlagInGroup
	lastMember = mq.FlagInGroup | mq.FlagLastInGroup
	piece      = mq.FlagSegment
	lastPiece  = mq.FlagSegment | mq.FlagLastSegment
)

func at(group string, sequence, offset, set int32) edit {
	return func(m *mq.Message) { m.GroupID, m.SequenceNumber, m.Offset, m.Flags = id(group), sequence, offset, set }
}

// putTangle puts two groups out of order, with a plain message before and after.
func (a *application) putTangle() {
	a.q.put("A")
	a.q.put("Y3b", at("Y", 3, 3, lastMember|lastPiece))
	a.q.put("Z2", at("Z", 2, 0, lastMember))
	a.q.put("Y1", at("Y", 1, 0, member))
	a.q.put("Z1", at("Z", 1, 0, member))
	a.q.put("Y3a", at("Y", 3, 0, lastMember|piece))
	a.q.put("Y2", at("Y", 2, 0, member))
	a.q.put("B")
}

var groupCases = []testCase{
	{"a put in logical order is numbered", "", func(a *application) {
		var group mq.ID
		for i, want := range [][3]int32{{member, 1, 0}, {member | piece, 2, 0}, {member | lastPiece, 2, 4}, {mq.FlagLastInGroup, 3, 0}} {
			sent := a.q.putWith(inOrder, "four", at("ignored", 9, 9, want[0]))
			if i == 0 {
				group = sent.GroupID
			}
			got := a.q.next(first)
			a.equal([]any{got.GroupID, got.SequenceNumber, got.Offset}, []any{group, want[1], want[2]})
		}
		next := a.q.putWith(inOrder, "", flags(lastMember)).GroupID
		a.equal(group.IsZero() || group == id("ignored") || next == group, false)
		a.equal(a.q.putWith(inOrder, "").GroupID, mq.ID{})
	}},
	{"a group must be finished as it began", "", func(a *application) {
		a.q.putWith(inOrder, "1", flags(member))
		a.q.putFails(inOrder, mq.ErrIncompleteGroup)
		a.q.putFails(inOrder, mq.ErrInconsistentPersistence, flags(member), notPersistent)
		a.q.putFails(mq.PutOptions{LogicalOrder: true, Syncpoint: true}, mq.ErrInconsistentUnit, flags(member))
		a.q.putWith(inOrder, "2a", flags(member|piece))
		a.q.putFails(inOrder, mq.ErrIncompleteMessage, flags(member))
		warning, err := a.q.CloseWith(a.Context(), 0)
		a.must(err)
		a.equal(warning, mq.ErrIncompleteGroup)

		q := a.open("Q", mq.OpenOutput)
		q.putFails(inUnit, mq.ErrSequenceNumber, at("G", 0, 0, member))
		q.putFails(inUnit, mq.ErrOffset, at("G", 1, -1, piece))
		q.putFails(inUnit, mq.ErrMessageFlags, flags(0x40))
		q.putFails(inUnit, mq.ErrSegmentLengthZero, flags(piece), func(m *mq.Message) { m.Body = nil })
		q.putWith(inOrder, "1", flags(member))
		a.equal(q.put("stray").Warning, mq.ErrIncompleteGroup)
	}},
	{"a backout takes a handle back in its group", "", func(a *application) {
		put, get := mq.PutOptions{LogicalOrder: true, Syncpoint: true}, mq.GetOptions{LogicalOrder: true, Syncpoint: true}
		a.q.putWith(put, "1", flags(member))
		a.commit()
		a.q.putWith(put, "lost", flags(member))
		a.q.putWith(put, "lost", flags(lastMember))
		a.backout()
		a.equal(a.q.putWith(put, "2", flags(member)).SequenceNumber, int32(2))
		a.q.putWith(put, "3", flags(lastMember))
		a.commit()
		a.q.get(get, "1")
		a.commit()
		a.q.getFails(logical, mq.ErrInconsistentUnit)
		a.q.get(get, "2", "3")
		a.backout()
		a.q.get(get, "2", "3")
	}},
	{"logical order untangles groups", "", func(a *application) {
		a.putTangle()
		a.crash()
		want := []string{"A", "Y1", "Y2", "Y3a", "Y3b", "Z1", "Z2", "B"}
		a.q.get(mq.GetOptions{Browse: mq.BrowseNext, LogicalOrder: true}, want...)
		a.q.getFails(browseNext, mq.ErrInconsistentBrowse)
		a.q.get(mq.GetOptions{Browse: mq.BrowseFirst, LogicalOrder: true}, "A")
		a.q.get(mq.GetOptions{Browse: mq.BrowseNext, LogicalOrder: true, CompleteMessage: true}, "Y1", "Y2", "Y3aY3b", "Z1")
		a.q.get(logical, want...)
	}},
	{"a reader can match a place, and go on from it", "", func(a *application) {
		a.putTangle()
		a.q.get(mq.GetOptions{GroupID: id("Y"), SequenceNumber: 2}, "Y2")
		a.q.getFails(mq.GetOptions{LogicalOrder: true, GroupID: id("Z")}, mq.ErrMatchOptions)
		a.q.get(logical, "Y3a")
		a.q.getFails(mq.GetOptions{LogicalOrder: true, CompleteMessage: true}, mq.ErrIncompleteMessage)
		a.equal(a.q.get(first, "A").Warning, mq.ErrIncompleteGroup)
		a.q.get(mq.GetOptions{Offset: 3, MatchOffset: true}, "Y3b")
		a.q.get(mq.GetOptions{GroupID: id("Z")}, "Z2", "Z1")
	}},
	{"a reader within a group waits for its next message", "", func(a *application) {
		a.q.put("1", at("G", 1, 0, member))
		a.q.get(logical, "1")
		waiting := a.q.startGet(logical)
		a.q.put("plain")
		a.q.put("3", at("G", 3, 0, lastMember))
		a.equal(waiting(), "waiting")
		a.q.put("2", at("G", 2, 0, member))
		a.equal(waiting(), "2")
		a.q.get(logical, "3", "plain")
	}},
	{"a group can be held back until it is all there", "", func(a *application) {
		all := mq.GetOptions{LogicalOrder: true, AllMessages: true}
		a.q.put("1", at("G", 1, 0, member), correlation("c"))
		a.q.put("3", at("G", 3, 0, lastMember))
		a.q.put("plain")
		a.q.get(all, "plain")
		all.CorrelationID = id("c")
		waiting := a.q.startGet(all)
		other := a.another()
		other.q.putWith(inUnit, "2", at("G", 2, 0, member))
		a.equal(waiting(), "waiting")
		other.commit()
		a.equal(waiting(), "1")
		a.q.get(mq.GetOptions{LogicalOrder: true, AllMessages: true}, "2", "3")
	}},
	{"segments are joined when all are there", "", func(a *application) {
		a.q.put("cd", at("S", 1, 2, piece))
		a.q.put("ab", at("S", 1, 0, piece))
		a.q.none(whole)
		a.q.none(mq.GetOptions{AllSegments: true})
		waiting := a.q.startGet(mq.GetOptions{CompleteMessage: true, Syncpoint: true})
		a.q.put("e", at("S", 1, 4, lastPiece))
		a.equal(waiting(), "abcde")
		a.backout()
		a.q.getFails(mq.GetOptions{CompleteMessage: true, BufferLength: 4}, mq.ErrTruncatedFailed)
		a.q.get(mq.GetOptions{Browse: mq.BrowseFirst, AllSegments: true}, "cd")
		a.q.getFails(mq.GetOptions{CompleteMessage: true, UnderCursor: true}, mq.ErrInvalidMessageUnderCursor)
		a.q.get(mq.GetOptions{Browse: mq.BrowseFirst, CompleteMessage: true, Lock: true}, "abcde")
		a.another().q.holds()
		got := a.q.get(mq.GetOptions{CompleteMessage: true, UnderCursor: true}, "abcde")
		a.equal([]int32{got.Flags, got.Offset, got.OriginalLength, got.BackoutCount}, []int32{lastPiece, 0, 5, 1})
		a.crash()
		a.q.holds()
	}},
	{"a stray segment is no part of a complete group", "", func(a *application) {
		a.q.put("stray", at("G", 5, 0, member|piece))
		a.q.put("only", at("G", 1, 0, lastMember))
		a.q.get(mq.GetOptions{AllMessages: true, CompleteMessage: true}, "only")
	}},
	{"segments in different code pages are not joined", "", func(a *application) {
		a.q.put("ab", at("S", 1, 0, piece))
		a.q.put("cd", at("S", 1, 2, lastPiece), func(m *mq.Message) { m.CCSID = 819 })
		a.equal(a.q.get(whole, "ab").Warning, mq.ErrInconsistentCCSIDs)
		a.q.get(logical, "cd")
	}},
	{"the queue manager splits a message if it may", "ALTER QLOCAL(Q) MAXMSGL(100) MAXDEPTH(5)", func(a *application) {
		text := strings.Repeat("0123456789", 20)
		long := func(m *mq.Message) { m.Body = []byte(text) }
		a.q.putFails(inUnit, mq.ErrMessageTooBigForQueue, long)
		a.q.put(text, flags(mq.FlagSegmentationAllowed))
		a.q.holds(text[:96], text[96:192], text[192:])
		a.q.putFails(inUnit, mq.ErrQueueFull, long, flags(mq.FlagSegmentationAllowed))
		a.commit()
		a.q.get(whole, text)
		sent := a.q.put(text, a.rfh2("<usr><a>1</a></usr>"), flags(mq.FlagSegmentationAllowed))
		a.equal(a.q.get(whole, string(sent.Body)).Format, mq.FormatRFH2)
		a.q.holds()
	}},
	{"messages that were split under one group id are not mixed", "ALTER QLOCAL(Q) MAXMSGL(16)", func(a *application) {
		one, two := strings.Repeat("1", 40), strings.Repeat("2", 40)
		a.q.put(one, at("G", 1, 0, mq.FlagSegmentationAllowed), correlation("one"))
		a.q.put(two, at("G", 1, 0, mq.FlagSegmentationAllowed), correlation("two"))
		a.q.get(mq.GetOptions{CompleteMessage: true, Browse: mq.BrowseNext}, one, two)
		a.q.get(mq.GetOptions{CompleteMessage: true, CorrelationID: id("two")}, two)
		a.q.get(whole, one)
	}},
	{"a group id that is used again starts a group of its own", "", func(a *application) {
		for _, batch := range []string{"a", "b"} {
			a.q.put(batch+"1", at("G", 1, 0, member), correlation(batch))
			a.q.put(batch+"2", at("G", 2, 0, lastMember), correlation(batch))
		}
		a.q.get(mq.GetOptions{LogicalOrder: true, Browse: mq.BrowseNext}, "a1", "a2", "b1", "b2")
		other := a.another()
		a.q.get(logical, "a1")
		other.q.get(logical, "b1", "b2")
		a.q.get(logical, "a2")
	}},
	{"a token is matched within a group too", "", func(a *application) {
		a.q.put("plain")
		a.q.put("1", at("G", 1, 0, member))
		a.q.put("2", at("G", 2, 0, lastMember))
		plain, last := a.q.get(browseNext, "plain"), a.q.get(browseNext, "1", "2")
		a.q.get(mq.GetOptions{LogicalOrder: true, GroupID: id("G")}, "1")
		a.q.none(mq.GetOptions{LogicalOrder: true, Token: plain.Token})
		a.q.get(mq.GetOptions{LogicalOrder: true, Token: last.Token}, "2")
	}},
	{"a get by group id finds its messages wherever they are", "", func(a *application) {
		a.q.put("before", at("A", 1, 0, lastMember), priority(5))
		ofGroup := mq.GetOptions{GroupID: id("G")}
		waiting := a.q.startGet(ofGroup)
		a.q.put("unsplit", at("G", 1, 0, mq.FlagSegmentationAllowed))
		a.equal(waiting(), "unsplit")
		waiting = a.q.startGet(ofGroup)
		a.q.put("urgent", at("G", 1, 0, member), priority(9))
		a.equal(waiting(), "urgent")

		a.q.put("low", at("G", 2, 0, member))
		a.q.put("after", at("B", 1, 0, lastMember))
		a.q.put("high", at("G", 3, 0, lastMember), priority(7))
		a.q.get(mq.GetOptions{GroupID: id("G"), Syncpoint: true}, "high", "low")
		a.q.none(ofGroup)
		a.backout()
		a.q.get(mq.GetOptions{GroupID: id("G"), Browse: mq.BrowseNext}, "high", "low")
		a.q.get(ofGroup, "high", "low")
		a.q.holds("before", "after")
	}},
}
