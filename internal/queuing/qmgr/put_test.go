package qmgr_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicemq/sluice/mq"
)

func TestEveryDescriptorFieldSurvivesAPowerLoss(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		want := mq.Descriptor{
			Report: mq.ReportPassMessageID | mq.ReportException, Type: 70000, Expiry: 600, Feedback: 65537, Encoding: 785,
			CCSID: 500, Format: "MQSTR", Priority: 12, Persistence: mq.Persistent,
			MessageID: id("\x00message\x00id"), CorrelationID: id(strings.Repeat("c", 24)),
			ReplyToQueue: strings.Repeat("R", 48), ReplyToQueueManager: "QM2",
			UserID: "payments", AccountingToken: [32]byte{1, 0, 31: 6}, ApplIdentity: "identity",
			PutApplType: -1, PutApplName: "ledger", PutTime: time.Date(1999, 12, 31, 23, 59, 59, 99e7, time.UTC), ApplOrigin: "orig",
			GroupID: id("group"), SequenceNumber: 7, Offset: 4096, Flags: mq.FlagInGroup | mq.FlagSegment, OriginalLength: 7,
		}
		const ebcdic = "\xc8\x85\x93\x93\x96\x00\xff"
		must(r.tryPut(ebcdic, mq.PutOptions{Context: mq.SetAllContext}, func(m *mq.Message) {
			m.Descriptor = want
			m.Format, m.BackoutCount = "MQSTR   ", 3
		}))
		r.losePower()
		r.equal(r.get(mq.GetOptions{}, ebcdic).Descriptor, want)
	})
}

func TestAPutFillsInIDsContextAndDefaults(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrDefaultPriority: {Int: 4}}, func(r *rig) {
		forged := func(m *mq.Message) { m.UserID, m.PutApplName, m.ReplyToQueue = "root", "other", "REPLIES" }
		sent := r.put("", forged)
		want := sent.Descriptor
		want.Priority, want.Persistence, want.CCSID, want.ReplyToQueueManager = 4, mq.Persistent, 1208, "QM1"
		r.equal(r.get(mq.GetOptions{}, "").Descriptor, want)
		r.equal(string(sent.MessageID[:16]), "AMQ QM1         ")
		r.equal(sent.Priority, int32(mq.PriorityAsQueueDefault))
		r.equal(sent.PutTime, time.Now().UTC())

		for context, want := range map[mq.Context]string{
			mq.DefaultContext: "app tester", mq.SetIdentityContext: "root tester", mq.SetAllContext: "root other", mq.NoContext: " ",
		} {
			must(r.tryPut("", mq.PutOptions{Context: context}, forged))
			got := r.get(mq.GetOptions{}, "")
			r.equal(got.UserID+" "+got.PutApplName, want)
		}

		first := sent.MessageID
		must(0, r.queue.Put(r.Context(), sent, mq.PutOptions{}))
		r.equal(sent.MessageID, first)
		must(0, r.queue.Put(r.Context(), sent, mq.PutOptions{NewMessageID: true, NewCorrelationID: true}))
		r.equal(sent.MessageID == first || sent.CorrelationID.IsZero(), false)
	})
}

func TestBadPutsAreRefusedWithIBMsReasonAndChangeNothing(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrMaxMessageLength: {Int: 10}}, func(r *rig) {
		for want, spoil := range map[mq.Reason]edit{
			2013: func(m *mq.Message) { m.Expiry = 0 },
			2014: func(m *mq.Message) { m.Feedback = -1 },
			2026: func(m *mq.Message) { m.Format = "NINE.LONG" },
			2027: func(m *mq.Message) { m.Type = mq.Request },
			2029: func(m *mq.Message) { m.Descriptor = mq.Descriptor{} },
			2030: func(m *mq.Message) { m.Body = make([]byte, 11) },
			2031: func(m *mq.Message) { m.Body = make([]byte, mq.MaxMessageLength+1) },
			2047: func(m *mq.Message) { m.Persistence = 3 },
			2050: priority(-2),
			2061: func(m *mq.Message) { m.Report, m.ReplyToQueue = 0x00040000, "R" },
		} {
			message, err := r.tryPut("", mq.PutOptions{}, spoil)
			r.equal(mq.ReasonOf(err), want)
			r.equal(strings.Contains(err.Error(), "queue Q"), true)
			r.equal(message.MessageID.IsZero(), true)
		}
		_, err := r.tryPut("", mq.PutOptions{}, func(m *mq.Message) { m.CCSID = -7 })
		r.fails(err, mq.ErrDescriptor)
		r.put("just fits!")
		r.alter(mq.AttrInhibitPut, 1)
		_, err = r.tryPut("", mq.PutOptions{})
		r.fails(err, mq.ErrPutInhibited)
		r.holds("just fits!")
	})
}

func TestOnlyTheCeilingMakesRoomForADeadLetterHeader(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrMaxMessageLength: {Int: 10}}, func(r *rig) {
		body := make([]byte, mq.MaxDeadLetterLength+1)
		for length, want := range map[int]mq.Reason{11: 2030, mq.MaxDeadLetterLength: 2030, mq.MaxDeadLetterLength + 1: 2031} {
			_, err := r.tryPut("", mq.PutOptions{}, func(m *mq.Message) { m.Format, m.Body = mq.FormatDeadLetter, body[:length] })
			r.fails(err, want)
		}
	})
}

func TestMaxDepthCountsUncommittedPuts(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrMaxDepth: {Int: 2}}, func(r *rig) {
		r.put("one")
		must(r.tryPut("two", mq.PutOptions{Syncpoint: true}))
		r.equal(r.depth(), 2)
		_, err := r.another().tryPut("three", mq.PutOptions{})
		r.fails(err, mq.ErrQueueFull)
		must(0, r.conn.Backout(r.Context()))
		r.put("four")
		r.holds("one", "four")
	})
}

func TestOrderIsByPriorityThenArrivalWhateverThePersistence(t *testing.T) {
	for sequence, want := range map[int32][]string{
		mq.DeliveryByPriority: {"12", "9", "5a", "5b", "5c", "0"},
		mq.DeliveryFIFO:       {"5a", "0", "12", "5b", "9", "5c"},
	} {
		scenario(t, mq.Attributes{mq.AttrDeliverySequence: {Int: sequence}}, func(r *rig) {
			r.put("5a", priority(5))
			r.put("0")
			r.put("12", priority(12))
			r.put("5b", priority(5), notPersistent)
			r.put("9", priority(9))
			r.put("5c", priority(5))
			r.holds(want...)
			for _, body := range want {
				r.get(mq.GetOptions{}, body)
			}
		})
	}
}

func TestNonPersistentMessagesSurviveOnlyACleanRestartWithClassHigh(t *testing.T) {
	for _, c := range []struct {
		class   int32
		restart func(*rig)
		want    []string
	}{
		{mq.NonPersistentNormal, (*rig).restart, []string{"b"}},
		{mq.NonPersistentHigh, (*rig).losePower, []string{"b"}},
		{mq.NonPersistentHigh, (*rig).restart, []string{"a", "b", "c"}},
	} {
		scenario(t, mq.Attributes{mq.AttrNonPersistentClass: {Int: c.class}}, func(r *rig) {
			r.put("a", notPersistent)
			r.put("b")
			r.put("c", notPersistent)
			c.restart(r)
			r.holds(c.want...)
			r.equal(r.get(mq.GetOptions{}, c.want[0]).Persistence == mq.Persistent, c.want[0] == "b")
			r.losePower()
			r.holds(c.want[1:]...)
		})
	}
}

func TestAMessageLargerThanASegmentSurvivesAPowerLoss(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		large := strings.Repeat("0123456789abcdef", 4<<20/16)
		r.put(large)
		r.losePower()
		r.holds(large)
	})
}

func TestAFullDiskRefusesPutsWhileGetsAndAdministrationGoOn(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.disk.SetCapacity(r.disk.Used() + 1<<20)
		body := func(n int) string { return fmt.Sprintf("%2000d", n) }
		accepted := 0
		for ; ; accepted++ {
			if _, err := r.tryPut(body(accepted), mq.PutOptions{}); err != nil {
				r.fails(err, mq.ErrQueueSpaceNotAvailable)
				break
			}
		}
		// A unit that gets as well as puts goes on a little longer.
		first, err := 0, error(nil)
		for ; ; first++ {
			r.get(getInUnit, body(first))
			must(r.tryPut(strings.Repeat("x", 50_000), putInUnit))
			if err = r.conn.Commit(r.Context()); err != nil {
				break
			}
		}
		r.fails(err, mq.ErrQueueSpaceNotAvailable)
		r.equal(mq.ReasonOf(err), mq.ErrBackedOut)

		r.alter(mq.AttrMaxDepth, 9999)
		r.losePower()
		for n := first; n < accepted; n++ {
			r.equal(r.get(mq.GetOptions{}, body(n)).BackoutCount, int32(0))
		}
		for range first {
			r.get(mq.GetOptions{}, strings.Repeat("x", 50_000))
		}
		r.put(body(0))
		r.holds(body(0))
	})
}
