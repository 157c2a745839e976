package conformance

import (
	"bytes"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

var basicCases = []testCase{
	{"ids from one get make the next find nothing", "", func(a *application) {
		a.q.put("one")
		a.q.put("two")
		got := a.q.get(first, "one")
		a.q.none(mq.GetOptions{MessageID: got.MessageID, CorrelationID: got.CorrelationID})
		a.q.get(first, "two")
	}},
	{"a long message stays unless truncation is accepted", "", func(a *application) {
		a.q.put(strings.Repeat("0123456789", 10))
		for buffer, want := range map[int]string{10: "0123456789", mq.NoBuffer: ""} {
			start, err := a.q.Get(a.Context(), mq.GetOptions{BufferLength: buffer, Syncpoint: true})
			a.fails(err, mq.ErrTruncatedFailed)
			a.equal([]any{string(start.Body), start.Length}, []any{want, 100})
		}
		a.backout()
		got := a.q.get(mq.GetOptions{BufferLength: 10, AcceptTruncated: true}, "0123456789")
		a.equal([]any{got.Warning, got.Length, got.BackoutCount}, []any{mq.ErrTruncatedAccepted, 100, int32(0)})
		a.q.holds()
		a.q.put("fits")
		a.equal(a.q.get(mq.GetOptions{BufferLength: 4}, "fits").Warning, mq.Reason(0))
	}},
	{"backouts are counted and kept, and move nothing", "DEFINE QLOCAL(BACK)\nALTER QLOCAL(Q) BOTHRESH(3) BOQNAME(BACK)", func(a *application) {
		a.q.put("poison")
		for range 5 {
			a.q.get(firstInUnit, "poison")
			a.backout()
		}
		a.crash()
		a.holds("BACK")
		a.equal(a.q.get(first, "poison").BackoutCount, int32(5))
	}},
	{"a unit of work is all or nothing", "", func(a *application) {
		a.q.put("old")
		a.q.get(firstInUnit, "old")
		a.q.putWith(inUnit, "new")
		a.another().q.holds()
		a.crash()
		a.q.get(firstInUnit, "old")
		a.q.putWith(inUnit, "new")
		a.commit()
		a.crash()
		a.q.holds("new")
	}},
	{"begin refuses a unit that has begun", "", func(a *application) {
		a.must(a.conn.BeginWork(a.Context()))
		a.fails(a.conn.BeginWork(a.Context()), mq.ErrUnitInProgress)
		a.commit()
		a.q.putWith(inUnit, "work")
		a.fails(a.conn.BeginWork(a.Context()), mq.ErrUnitInProgress)
		a.commit()
		a.q.holds("work")
	}},
	{"only a persistent message joins the unit if so asked", "", func(a *application) {
		a.q.put("kept")
		a.q.put("lost", notPersistent)
		a.q.get(mq.GetOptions{SyncpointIfPersistent: true}, "kept", "lost")
		a.backout()
		a.q.holds("kept")
	}},
	{"order is by priority unless the queue is FIFO", "DEFINE QLOCAL(FIFO) MSGDLVSQ(FIFO)", func(a *application) {
		for _, q := range []queue{a.q, a.open("FIFO", mq.OpenOutput)} {
			q.put("low", priority(1))
			a.equal(q.put("high", priority(12)).Warning, mq.ErrPriorityExceedsMaximum)
		}
		a.q.holds("high", "low")
		a.holds("FIFO", "low", "high")
	}},
	{"an exclusive reader is the only one", "DEFINE QLOCAL(ONE) NOSHARE\nDEFINE QLOCAL(EXCL) DEFSOPT(EXCL)", func(a *application) {
		a.openFails(named("Q"), mq.OpenInputExclusive, mq.ErrObjectInUse)
		for name, options := range map[string]mq.OpenOptions{"ONE": mq.OpenInputShared, "EXCL": mq.OpenInput} {
			reader := a.open(name, options)
			a.openFails(named(name), mq.OpenInputShared, mq.ErrObjectInUse)
			a.holds(name)
			reader.close()
			a.open(name, mq.OpenInputShared)
		}
	}},
	{"put1 needs no handle", "DEFINE QMODEL(MODEL)", func(a *application) {
		message := newMessage("once")
		a.must(a.conn.Put1(a.Context(), named("Q"), message, inUnit))
		a.equal(message.Resolved, mq.Destination{Queue: "Q", QueueManager: "QM1"})
		a.equal(a.q.inquire(mq.AttrOpenOutputCount).Int, int32(1))
		a.q.holds()
		a.commit()
		a.equal(a.q.get(first, "once").MessageID, message.MessageID)
		a.fails(a.conn.Put1(a.Context(), named("NONE"), message, inUnit), mq.ErrUnknownObjectName)
		a.fails(a.conn.Put1(a.Context(), named("MODEL"), message, inUnit), mq.ErrQueueType)
	}},
	{"asynchronous puts report through status", "ALTER QLOCAL(Q) MAXDEPTH(2)", func(a *application) {
		async := mq.PutOptions{Async: true}
		a.q.putWith(async, "fine")
		a.q.putWith(async, "warned", priority(10))
		a.q.putWith(async, "too many")
		status, err := a.conn.Status(a.Context())
		a.must(err)
		a.equal([]any{status.Succeeded, status.Warned, status.Failed, status.Object.Name}, []any{1, 1, 1, "Q"})
		a.fails(status.Err, mq.ErrQueueFull)
		status, err = a.conn.Status(a.Context())
		a.must(err)
		a.equal(status, mq.AsyncStatus{})
	}},
	{"a failed asynchronous put backs out its unit", "ALTER QLOCAL(Q) MAXDEPTH(1)", func(a *application) {
		async := mq.PutOptions{Async: true, Syncpoint: true}
		a.q.putWith(async, "debit")
		a.q.putWith(async, "credit")
		a.fails(a.conn.Commit(a.Context()), mq.ErrBackedOut)
		a.q.holds()
		a.q.putWith(async, "again")
		a.commit()
		a.q.holds("again")
	}},
	{"the queue manager's limits can be altered", "ALTER QMGR MAXUMSGS(2) MAXHANDS(2) MAXMSGL(32768)", func(a *application) {
		a.q.putWith(inUnit, "one")
		a.q.putWith(inUnit, "two")
		a.q.putFails(inUnit, mq.ErrSyncpointLimitReached)
		a.commit()
		a.q.putFails(inUnit, mq.ErrMessageTooBigForQueueManager, func(m *mq.Message) { m.Body = make([]byte, 32769) })
		a.open("Q", mq.OpenOutput)
		a.openFails(named("Q"), mq.OpenOutput, mq.ErrHandleNotAvailable)
		a.equal(a.q.inquire(mq.AttrOpenOutputCount).Int, int32(2))
	}},
	{"a message may have 100 MB", "ALTER QLOCAL(Q) MAXMSGL(104857600)", func(a *application) {
		message := mq.NewMessage(bytes.Repeat([]byte("0123456789abcdef"), mq.MaxMessageLength/16))
		message.Properties.Set("size", "large")
		a.must(a.q.Put(a.Context(), message, mq.PutOptions{}))
		got := a.openObject(mq.ObjectDescriptor{Name: "Q", Selector: "size = 'large'"}, mq.OpenInput).next(withProperty)
		a.equal(bytes.Equal(got.Body, message.Body), true)
	}},
	{"options that conflict are refused", "", func(a *application) {
		for _, options := range []mq.OpenOptions{
			mq.OpenFailIfQuiescing, mq.OpenOutput | mq.OpenSaveContext, mq.OpenInput | mq.OpenSetAllContext,
			mq.OpenInput | mq.OpenCooperative, mq.OpenOutput | mq.OpenBindOnOpen | mq.OpenBindNotFixed,
		} {
			a.openFails(named("Q"), options, mq.ErrOptions)
		}
		for _, options := range []mq.GetOptions{
			{Lock: true}, {Unmarked: true}, {Browse: mq.BrowseFirst, Syncpoint: true}, {Syncpoint: true, SyncpointIfPersistent: true},
			{Browse: mq.BrowseFirst, Mark: mq.MarkCooperative}, {Browse: mq.BrowseFirst, Mark: mq.MarkHandle, Lock: true},
		} {
			a.q.getFails(options, mq.ErrOptions)
		}
	}},
	{"a stream queue gets a copy", "DEFINE QLOCAL(COPY) MAXDEPTH(1)\nALTER QLOCAL(Q) STREAMQ(COPY)\nDEFINE QLOCAL(R)", func(a *application) {
		sent := a.q.put("one", expiry(50), asking(mq.ReportArrival))
		a.q.put("best effort")
		a.mqsc("ALTER QLOCAL(Q) STRMQOS(MUSTDUP)")
		a.q.putFails(inUnit, mq.ErrQueueFull)
		a.commit()
		a.q.holds("one", "best effort")
		duplicate := a.open("COPY", mq.OpenInput).get(first, "one")
		a.equal([]any{duplicate.MessageID, duplicate.Expiry, a.depth("R")}, []any{sent.MessageID, int32(mq.ExpiryUnlimited), 1})
	}},
	{"a stream queue can be an alias of a topic", `DEFINE TOPIC(T) TOPICSTR('copies')
		DEFINE QALIAS(COPY) TARGTYPE(TOPIC) TARGET(T)
		ALTER QLOCAL(Q) STREAMQ(COPY)
		ALTER QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) STREAMQ(COPY)`, func(a *application) {
		audit := a.subscribe("copies")
		a.q.put("one")
		audit.get(first, "one")

		// Neither a subscriber's copy nor its dead letter is streamed again.
		a.mqsc("DEFINE SUB(BACK) TOPICOBJ(T) DEST(Q)\nDEFINE SUB(LOST) TOPICOBJ(T) DEST(NOWHERE)")
		a.q.put("two")
		audit.holds("two")
		a.q.holds("one", "two", "two")
		a.equal(a.depth("SYSTEM.DEAD.LETTER.QUEUE"), 1)
	}},
}
