package conformance

import (
	"github.com/sluicemq/sluice/mq"
)

func (a *application) openList(names ...string) mq.List {
	a.Helper()
	queues := make([]mq.Destination, len(names))
	for i, name := range names {
		queues[i].Queue = name
	}
	list, err := a.conn.OpenList(a.Context(), queues, mq.OpenOutput)
	a.must(err)
	return list
}

var listCases = []testCase{
	{"a distribution list puts to each queue in one unit", network + "DEFINE QLOCAL(B) DEFPSIST(NO) DEFPRTY(2)", func(a *application) {
		list := a.openList("Q", "B", "FAR")
		results, err := list.Put(a.Context(), newMessage("news"), inUnit, mq.PutRecord{CorrelationID: id("for Q")}, mq.PutRecord{}, mq.PutRecord{Feedback: 65536})
		a.must(err)
		a.q.holds()
		a.commit()
		inQ, inB := a.q.get(first, "news"), a.open("B", mq.OpenInput).get(first, "news")
		_, far := a.transmitted("QM2")
		a.equal([]mq.ID{inQ.MessageID, inB.MessageID, far.MessageID}, []mq.ID{results[0].MessageID, results[1].MessageID, results[2].MessageID})
		a.equal([]any{inQ.MessageID == inB.MessageID, inQ.CorrelationID, inB.Priority, inB.Persistence, far.Feedback},
			[]any{false, id("for Q"), int32(2), mq.NotPersistent, int32(65536)})
		a.must(list.Close())
		_, err = list.Put(a.Context(), newMessage("late"), inUnit)
		a.fails(err, mq.ErrObjectHandle)
	}},
	{"a distribution list reports on each queue", "DEFINE QLOCAL(FULL) MAXDEPTH(0)", func(a *application) {
		list := a.openList("FULL", "NONE", "Q")
		a.fails(list.Failures()[1], mq.ErrUnknownObjectName)
		results, err := list.Put(a.Context(), newMessage("news"), mq.PutOptions{})
		a.equal([]mq.Reason{mq.ReasonOf(err), mq.ReasonOf(results[0].Err), mq.ReasonOf(results[1].Err), mq.ReasonOf(results[2].Err)},
			[]mq.Reason{mq.ErrMultipleReasons, mq.ErrQueueFull, mq.ErrOpenFailed, 0})
		a.crash()
		a.q.holds("news")
		_, err = a.openList("FULL", "FULL").Put(a.Context(), newMessage("news"), mq.PutOptions{})
		a.equal(mq.ReasonOf(err), mq.ErrQueueFull)
		_, err = a.conn.OpenList(a.Context(), []mq.Destination{{Queue: "NONE"}}, mq.OpenOutput)
		a.fails(err, mq.ErrUnknownObjectName)
	}},
}
