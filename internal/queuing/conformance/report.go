package conformance

import (
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

const replyQueue = "DEFINE QLOCAL(R)\n"

// asking asks for reports on the queue R.
func asking(reports mq.Report) edit {
	return func(m *mq.Message) { m.Report, m.ReplyToQueue = reports, "R" }
}

func (a *application) deadLetter() (mqheader.DeadLetter, *mq.Message) {
	a.Helper()
	q := a.open("SYSTEM.DEAD.LETTER.QUEUE", mq.OpenInput)
	defer q.Close()
	header, original, err := mqheader.UnwrapDeadLetter(q.next(withProperty))
	a.must(err)
	return header, original
}

var reportCases = []testCase{
	{"arrival and delivery are reported with the unit of work", replyQueue, func(a *application) {
		reports, both := a.open("R", everyUse), asking(mq.ReportArrival|mq.ReportDelivery)
		a.q.putWith(inUnit, "lost", both)
		a.backout()
		sent := a.q.putWith(inUnit, "payment", both, priority(6))
		reports.holds()
		a.commit()
		got := reports.get(first, "")
		a.equal([]any{got.Type, got.Feedback, got.CorrelationID, got.Priority, got.Persistence, got.OriginalLength, got.Report, got.ReplyToQueue},
			[]any{mq.ReportMessage, int32(mq.FeedbackArrival), sent.MessageID, int32(6), mq.Persistent, int32(7), mq.Report(0), ""})
		a.equal([]any{got.UserID, got.PutApplType, got.PutApplName, got.MessageID == sent.MessageID}, []any{"app", int32(mq.ApplTypeManager), "QM1", false})

		a.q.holds("payment")
		a.q.get(firstInUnit, "payment")
		a.backout()
		reports.holds()
		a.q.get(first, "payment")
		a.crash()
		a.equal(a.open("R", mq.OpenInput).get(first, "").Feedback, int32(mq.FeedbackDelivery))
	}},
	{"a report has the data that was asked for", replyQueue, func(a *application) {
		reports, text := a.open("R", everyUse), strings.Repeat("x", 150)
		sent := a.q.put(text, a.rfh2("<usr><a>1</a></usr>"), asking(mq.ReportArrivalWithData|mq.ReportDeliveryWithFullData))
		reports.get(first, string(sent.Body[:len(sent.Body)-50]))
		a.q.get(mq.GetOptions{Properties: mq.PropertiesNone, BufferLength: 1, AcceptTruncated: true}, "x")
		a.equal(reports.get(first, string(sent.Body)).Format, mq.FormatRFH2)
		a.q.put("short", asking(mq.ReportArrivalWithData), property("trace", "t1"))
		a.equal(names(reports.get(withProperty, "short").Properties), "trace")
	}},
	{"a report has the ids and the expiry that were asked for", replyQueue, func(a *application) {
		const passAll = mq.ReportPassMessageID | mq.ReportPassCorrelationID | mq.ReportPassDiscardAndExpiry | mq.ReportDiscardMessage
		sent := a.q.put("", asking(mq.ReportArrival|passAll), correlation("c"), expiry(900))
		got := a.open("R", mq.OpenInput).next(first)
		a.equal([]any{got.MessageID, got.CorrelationID, got.Expiry, got.Report}, []any{sent.MessageID, id("c"), int32(900), mq.ReportDiscardMessage})
		a.q.putFails(inUnit, mq.ErrMissingReplyToQueue, func(m *mq.Message) { m.Report = mq.ReportDelivery })
	}},
	{"a report goes to another queue manager", network, func(a *application) {
		a.q.put("", asking(mq.ReportArrival), func(m *mq.Message) { m.ReplyToQueueManager = "QM2" })
		to, report := a.transmitted("QM2")
		a.equal([]any{to, report.Feedback}, []any{mq.Destination{Queue: "R", QueueManager: "QM2"}, int32(mq.FeedbackArrival)})
	}},
	{"a report that cannot be delivered holds nothing up", "", func(a *application) {
		a.q.put("one", asking(mq.ReportArrival))
		header, report := a.deadLetter()
		a.equal([]any{header.Reason, header.Queue, report.Feedback}, []any{mq.ErrUnknownObjectName, "R", int32(mq.FeedbackArrival)})
		a.mqsc("ALTER QMGR DEADQ(' ')")
		a.q.put("two", asking(mq.ReportArrival|mq.ReportDelivery))
		a.q.get(first, "one", "two")
	}},
	{"expiry is reported once, with no reader", replyQueue + network, func(a *application) {
		local := a.q.put("local", expiry(10), asking(mq.ReportExpirationWithData))
		remote := a.open("FAR", mq.OpenOutput).put("remote", expiry(50), asking(mq.ReportExpirationWithData))
		time.Sleep(10 * time.Second)
		a.crash()
		time.Sleep(10 * time.Second)
		reports := a.open("R", everyUse)
		for _, sent := range []*mq.Message{remote, local} { // FAR has the higher DEFPRTY
			got := reports.get(first, string(sent.Body))
			a.equal([]any{got.Feedback, got.CorrelationID}, []any{int32(mq.FeedbackExpiration), sent.MessageID})
		}
		reports.holds()
	}},
	{"a delayed message that finds its queue full is an exception", replyQueue + "ALTER QLOCAL(Q) MAXDEPTH(0)", func(a *application) {
		delayed := mq.PutOptions{Delay: time.Second}
		a.q.putWith(delayed, "kept", asking(mq.ReportExceptionWithData))
		a.q.putWith(delayed, "discarded", asking(mq.ReportExceptionWithFullData|mq.ReportDiscardMessage))
		time.Sleep(2 * time.Second)
		a.equal(a.open("R", mq.OpenInput).get(first, "kept", "discarded").Feedback, int32(mq.ErrQueueFull))
		header, original := a.deadLetter()
		a.equal([]any{header.Reason, header.Queue, string(original.Body)}, []any{mq.ErrQueueFull, "Q", "kept"})
		a.holds("SYSTEM.DEAD.LETTER.QUEUE")
	}},
	{"a report goes through an alias of a topic", "DEFINE TOPIC(T) TOPICSTR('reports')\nDEFINE QALIAS(R) TARGTYPE(TOPIC) TARGET(T)", func(a *application) {
		reports := a.subscribe("reports")
		a.q.put("payment", asking(mq.ReportArrivalWithData))
		a.equal(reports.get(first, "payment").Feedback, int32(mq.FeedbackArrival))
	}},
}
