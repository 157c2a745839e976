package conformance

import (
	"time"

	"github.com/sluicemq/sluice/mq"
)

var (
	underCursor = mq.GetOptions{UnderCursor: true}
	lockFirst   = mq.GetOptions{Browse: mq.BrowseFirst, Lock: true}
	dispatch    = mq.GetOptions{Browse: mq.BrowseFirst, Unmarked: true, Mark: mq.MarkCooperative}
)

func (q queue) putAll(bodies ...string) {
	q.a.Helper()
	for _, body := range bodies {
		q.put(body)
	}
}

var browseCases = []testCase{
	{"the message under the cursor can be seen again and got", "", func(a *application) {
		a.q.getFails(underCursor, mq.ErrNoMessageUnderCursor)
		a.q.putAll("1", "2", "3", "4")
		a.q.get(browseNext, "1", "2")
		a.q.get(mq.GetOptions{Browse: mq.BrowseUnderCursor}, "2")
		a.q.get(underCursor, "2")
		a.q.getFails(underCursor, mq.ErrNoMessageUnderCursor)
		a.q.get(browseNext, "3")
		a.another().q.get(first, "1", "3")
		a.q.getFails(underCursor, mq.ErrNoMessageUnderCursor)
		a.q.get(browseNext, "4")
	}},
	{"a buffer that is too short leaves the cursor", "", func(a *application) {
		a.q.putAll("1", "long")
		short := mq.GetOptions{Browse: mq.BrowseNext, BufferLength: 1, Lock: true}
		a.q.get(short, "1")
		a.q.getFails(short, mq.ErrTruncatedFailed)
		a.another().q.holds("1", "long")
		a.q.get(browseNext, "long")
	}},
	{"a token names one message among twins", "", func(a *application) {
		twin := func(m *mq.Message) { m.MessageID = id("same") }
		a.q.put("1", twin)
		a.q.put("2", twin)
		byToken := mq.GetOptions{Token: a.q.get(browseNext, "1", "2").Token}
		a.crash()
		a.q.none(mq.GetOptions{Token: byToken.Token, CorrelationID: id("other")})
		a.q.get(byToken, "2")
		a.q.none(byToken)
		a.q.none(mq.GetOptions{Token: ^uint64(0)})
	}},
	{"a lock hides a message from others", "", func(a *application) {
		other := a.another()
		a.fails(a.q.Unlock(a.Context()), mq.ErrNoMessageLocked)
		a.q.putAll("1", "2", "3")
		a.q.get(lockFirst, "1")
		other.q.holds("2", "3")
		a.equal(a.depth("Q"), 3)
		a.q.get(mq.GetOptions{Browse: mq.BrowseNext, Lock: true}, "2")
		other.q.holds("1", "3")
		a.q.getFails(mq.GetOptions{UnderCursor: true, BufferLength: mq.NoBuffer}, mq.ErrTruncatedFailed)
		other.q.holds("1", "3")
		a.q.get(mq.GetOptions{UnderCursor: true, Syncpoint: true}, "2")
		a.equal(a.depth("Q"), 2)
		a.backout()

		a.q.get(mq.GetOptions{MessageID: a.q.get(lockFirst, "1").MessageID}, "1")
		a.q.get(lockFirst, "2")
		a.must(a.q.Unlock(a.Context()))
		other.q.get(first, "2")
		a.q.get(lockFirst, "3")
		waiting := other.q.startGet(first)
		a.q.close()
		a.equal([]any{waiting(), a.depth("Q")}, []any{"3", 0})
	}},
	{"a handle's marks are its own", "", func(a *application) {
		marking := mq.GetOptions{Browse: mq.BrowseFirst, Unmarked: true, Mark: mq.MarkHandle}
		a.q.putAll("1", "2")
		token := a.q.get(marking, "1").Token
		a.q.put("urgent", priority(9))
		a.q.get(marking, "urgent", "2")
		time.Sleep(time.Minute)
		a.q.none(marking)
		a.another().q.get(marking, "urgent")
		a.must(a.q.Unmark(a.Context(), token, mq.MarkHandle))
		a.q.get(marking, "1")
		a.q.get(firstInUnit, "urgent")
		a.backout()
		a.q.get(marking, "urgent")
	}},
	{"cooperating browsers share their marks for MARKINT", "", func(a *application) {
		const cooperating = mq.OpenBrowse | mq.OpenCooperative
		one, two := a.open("Q", cooperating), a.another().open("Q", cooperating)
		a.q.putAll("1", "2", "3")
		done := one.get(dispatch, "1")
		time.Sleep(time.Second)
		two.get(dispatch, "2")
		given := one.get(dispatch, "3")
		a.q.get(mq.GetOptions{Browse: mq.BrowseFirst, Unmarked: true}, "1")
		a.equal(two.get(mq.GetOptions{Browse: mq.BrowseFirst, Mark: mq.MarkCooperative}, "1").Warning, mq.ErrMessageMarkedCooperatively)
		a.q.get(mq.GetOptions{Token: done.Token}, "1")
		a.must(one.Unmark(a.Context(), given.Token, mq.MarkCooperative))
		time.Sleep(time.Second)
		two.get(dispatch, "3")

		waiting := one.startGet(dispatch)
		time.Sleep(3900 * time.Millisecond)
		a.equal(waiting(), "waiting")
		time.Sleep(200 * time.Millisecond)
		a.equal(waiting(), "2")
		one.close()
		two.close()
		a.open("Q", cooperating).get(dispatch, "2", "3")
	}},
}
