package conformance

import (
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

const network = `
DEFINE QLOCAL(QM2) USAGE(XMITQ)
DEFINE QLOCAL(HUB) USAGE(XMITQ)
DEFINE QREMOTE(FAR) RNAME(PAY) RQMNAME(QM2) DEFPRTY(3)
DEFINE QREMOTE(FARTHER) RNAME(PAY) RQMNAME(QM3) XMITQ(HUB)
DEFINE QALIAS(TO.FAR) TARGET(FAR)
DEFINE QREMOTE(PARIS) RQMNAME(QM2)
DEFINE QREMOTE(QM4) RQMNAME(QM4) XMITQ(HUB)
DEFINE QREMOTE(HOME) RQMNAME(QM1)
`

func on(queueManager, name string) mq.ObjectDescriptor {
	return mq.ObjectDescriptor{Name: name, QueueManager: queueManager}
}

// transmitted gets a message from a transmission queue, as a channel would.
func (a *application) transmitted(name string) (mq.Destination, *mq.Message) {
	a.Helper()
	q := a.open(name, mq.OpenInput)
	defer q.Close()
	header, carried, err := mqheader.UnwrapTransmission(q.next(withProperty))
	a.must(err)
	return mq.Destination{Queue: header.Queue, QueueManager: header.QueueManager}, carried
}

var nameCases = []testCase{
	{"an alias has its own defaults and inhibits", "DEFINE QALIAS(A) TARGET(Q) DEFPRTY(7) DEFPSIST(NO)", func(a *application) {
		alias := a.open("A", everyUse)
		a.equal(alias.Names(), mq.Names{Name: "A", Type: mq.ObjectQueue, Resolved: mq.Destination{Queue: "Q", QueueManager: "QM1"}})
		alias.put("by alias")
		got := alias.get(first, "by alias")
		a.equal([]any{got.Priority, got.Persistence}, []any{int32(7), mq.NotPersistent})

		waiting := alias.startGet(first)
		a.mqsc("ALTER QALIAS(A) PUT(DISABLED) GET(DISABLED)")
		a.equal(waiting(), mq.ErrGetInhibited)
		alias.putFails(inUnit, mq.ErrPutInhibited)
		a.q.put("direct")
		a.mqsc("ALTER QALIAS(A) PUT(ENABLED) GET(ENABLED)\nALTER QLOCAL(Q) PUT(DISABLED) GET(DISABLED)")
		alias.putFails(inUnit, mq.ErrPutInhibited)
		alias.getFails(first, mq.ErrGetInhibited)
	}},
	{"a handle notices that its alias has moved", "DEFINE QALIAS(A) TARGET(Q)\nDEFINE QLOCAL(NEW)", func(a *application) {
		alias := a.open("A", everyUse)
		a.equal(a.server.MQSC("DELETE QALIAS(A)") != nil, true)
		a.mqsc("ALTER QALIAS(A) TARGET(NEW) FORCE")
		alias.putFails(inUnit, mq.ErrObjectChanged)
		alias.getFails(first, mq.ErrObjectChanged)
		a.open("A", mq.OpenOutput).put("moved")
		a.holds("NEW", "moved")
	}},
	{"each way of naming a remote queue reaches its transmission queue", network + "ALTER QMGR DEFXMITQ(HUB)", func(a *application) {
		for od, want := range map[mq.ObjectDescriptor][2]string{
			named("FAR"): {"QM2", "QM2"}, named("TO.FAR"): {"QM2", "QM2"}, named("FARTHER"): {"HUB", "QM3"},
			on("QM2", "PAY"): {"QM2", "QM2"}, on("PARIS", "PAY"): {"QM2", "QM2"}, on("QM4", "PAY"): {"HUB", "QM4"},
			on("ELSEWHERE", "PAY"): {"HUB", "ELSEWHERE"}, on("HOME", "FAR"): {"QM2", "QM2"},
		} {
			q, destination := a.openObject(od, mq.OpenOutput), mq.Destination{Queue: "PAY", QueueManager: want[1]}
			a.equal([]any{q.Names().Resolved, q.put("payment").Resolved}, []any{destination, destination})
			to, carried := a.transmitted(want[0])
			a.equal([]any{to, string(carried.Body)}, []any{destination, "payment"})
		}
		a.equal(a.open("FAR", mq.OpenOutput|mq.OpenResolveLocal).Names().Resolved, mq.Destination{Queue: "QM2", QueueManager: "QM1"})
		a.openObject(on("HOME", "Q"), mq.OpenOutput).put("by alias")
		a.openObject(on("QM1", "Q"), mq.OpenOutput).put("by name")
		a.q.holds("by alias", "by name")
	}},
	{"a message crosses a transmission queue whole", network, func(a *application) {
		sent := a.open("FAR", mq.OpenOutput).put("payment", flags(mq.FlagLastInGroup), property("n", int32(1)), asking(mq.ReportArrival))
		a.crash()
		outer := a.open("QM2", mq.OpenBrowse).next(browseFirst)
		a.equal([]any{outer.Format, outer.CorrelationID, outer.PutApplType, outer.Report}, []any{"MQXMIT", sent.MessageID, int32(mq.ApplTypeManager), mq.Report(0)})
		_, carried := a.transmitted("QM2")
		sent.Priority, sent.Persistence, sent.CCSID, sent.ReplyToQueueManager = 3, mq.Persistent, 1208, "QM1"
		a.equal(carried.Descriptor, sent.Descriptor)
		a.equal(carried.Properties, sent.Properties)
		a.open("QM2", mq.OpenOutput).putFails(inUnit, mq.ErrTransmissionHeader)
	}},
	{"a name that leads nowhere says why", network + `
DEFINE QMODEL(MODEL)
DEFINE QALIAS(LOST) TARGET(NONE)
DEFINE QALIAS(TWICE) TARGET(TO.FAR)
DEFINE QALIAS(PATTERN) TARGET(MODEL)
DEFINE QREMOTE(NO.XMITQ) RNAME(PAY) RQMNAME(QM2) XMITQ(NONE)
DEFINE QREMOTE(ALIAS.XMITQ) RNAME(PAY) RQMNAME(QM2) XMITQ(LOST)
DEFINE QREMOTE(PLAIN.XMITQ) RNAME(PAY) RQMNAME(QM2) XMITQ(Q)
DEFINE QREMOTE(NO.WAY) RNAME(PAY) RQMNAME(QM9)
DEFINE QREMOTE(LOOP) RNAME(LOOP) RQMNAME(HOME)`, func(a *application) {
		for name, want := range map[string]mq.Reason{
			"NONE": 2085, "LOST": 2082, "TWICE": 2001, "PATTERN": 2001, "PARIS": 2184, "NO.XMITQ": 2196, "ALIAS.XMITQ": 2091,
			"PLAIN.XMITQ": 2092, "NO.WAY": 2087, "LOOP": 2087,
		} {
			a.openFails(named(name), mq.OpenOutput, want)
		}
		a.openFails(on("FAR", "PAY"), mq.OpenOutput, mq.ErrUnknownRemoteQueueManager)
		a.openFails(named("FAR"), mq.OpenInput, mq.ErrOptionNotValidForType)
		a.openFails(on("QM2", "PAY"), mq.OpenInquire, mq.ErrOptionNotValidForType)
		for name, want := range map[string]mq.Reason{"NONE": 2197, "LOST": 2198, "Q": 2199} {
			a.mqsc("ALTER QMGR DEFXMITQ(" + name + ")")
			a.openFails(named("NO.WAY"), mq.OpenOutput, want)
		}
	}},
	{"a reply-to alias is resolved by the put", "DEFINE QREMOTE(ANSWERS) RNAME(REPLIES) RQMNAME(QM1.FAST)", func(a *application) {
		for given, want := range map[mq.Destination]mq.Destination{
			{Queue: "ANSWERS"}:                      {Queue: "REPLIES", QueueManager: "QM1.FAST"},
			{Queue: "ANSWERS", QueueManager: "QM7"}: {Queue: "ANSWERS", QueueManager: "QM7"},
			{}:                                      {QueueManager: "QM1"},
			{QueueManager: "QM7"}:                   {QueueManager: "QM7"},
			{Queue: "OTHER"}:                        {Queue: "OTHER", QueueManager: "QM1"},
		} {
			a.q.put("", func(m *mq.Message) { m.ReplyToQueue, m.ReplyToQueueManager = given.Queue, given.QueueManager })
			got := a.q.next(first)
			a.equal(mq.Destination{Queue: got.ReplyToQueue, QueueManager: got.ReplyToQueueManager}, want)
		}
	}},
}

var attributeCases = []testCase{
	{"every kind of object can be inquired on", "DEFINE NAMELIST(NL) NAMES(A,B)\nDEFINE PROCESS(P) APPLICID('/bin/pay')", func(a *application) {
		manager := a.openObject(mq.ObjectDescriptor{Type: mq.ObjectManager}, mq.OpenInquire)
		a.equal(manager.inquire(mq.AttrQueueManagerName).Text, "QM1")
		a.mqsc("ALTER QMGR DEADQ(Q)")
		a.equal(manager.inquire(mq.AttrDeadLetterQueue).Text, "Q")
		namelist := a.openObject(mq.ObjectDescriptor{Type: mq.ObjectNamelist, Name: "NL"}, mq.OpenInquire)
		a.equal([]any{namelist.inquire(mq.AttrNames).List(), namelist.inquire(mq.AttrNameCount).Int}, []any{[]string{"A", "B"}, int32(2)})
		process := mq.ObjectDescriptor{Type: mq.ObjectProcess, Name: "P"}
		a.equal(a.openObject(process, mq.OpenInquire).inquire(mq.AttrApplicationID).Text, "/bin/pay")

		a.openFails(process, mq.OpenOutput, mq.ErrOptionNotValidForType)
		a.openFails(mq.ObjectDescriptor{Type: mq.ObjectProcess, Name: "NL"}, mq.OpenInquire, mq.ErrUnknownObjectName)
		a.openFails(mq.ObjectDescriptor{Type: 99, Name: "Q"}, mq.OpenInquire, mq.ErrObjectType)
		manager.putFails(inUnit, mq.ErrNotOpenForOutput)
		_, err := manager.Inquire(a.Context(), mq.AttrCurrentDepth)
		a.fails(err, mq.ErrSelector)
	}},
	{"an alias answers an inquiry for itself", "DEFINE QALIAS(A) TARGET(NOT.YET)", func(a *application) {
		got, err := a.open("A", mq.OpenInquire).Inquire(a.Context(), mq.AttrQueueType, mq.AttrTarget, mq.AttrCurrentDepth)
		a.fails(err, mq.ErrSelectorNotForType)
		a.equal(got, mq.Attributes{mq.AttrQueueType: {Int: mq.QueueAlias}, mq.AttrTarget: {Text: "NOT.YET"}})
	}},
	{"set changes all or nothing, and lasts", "", func(a *application) {
		for want, bad := range map[mq.Reason]mq.Attributes{
			mq.ErrSelector:     {mq.AttrInhibitPut: {Int: 1}, mq.AttrMaxDepth: {Int: 1}},
			mq.ErrTriggerDepth: {mq.AttrInhibitPut: {Int: 1}, mq.AttrTriggerDepth: {Int: 0}},
			mq.ErrInhibitValue: {mq.AttrInhibitPut: {Int: 2}},
		} {
			a.fails(a.q.Set(a.Context(), bad), want)
		}
		a.q.put("still allowed")
		changes := mq.Attributes{mq.AttrInhibitPut: {Int: 1}, mq.AttrTriggerData: {Text: "data"}}
		a.fails(a.open("Q", mq.OpenInquire).Set(a.Context(), changes), mq.ErrNotOpenForSet)
		a.must(a.q.Set(a.Context(), changes))
		a.crash()
		a.q.putFails(inUnit, mq.ErrPutInhibited)
		a.equal(a.q.inquire(mq.AttrTriggerData).Text, "data")
	}},
	{"MQSC folds a name unless it is quoted", "DEF QL(pay)\nDEF QL('pay')", func(a *application) {
		a.open("PAY", mq.OpenOutput).put("upper")
		a.holds("PAY", "upper")
		a.holds("pay")
	}},
	{"a plus goes on at the next text, and a minus at the next line", "", func(a *application) {
		a.mqsc("ALTER QLOCAL(Q) DESCR('one +\n   two-\n  three')")
		a.equal(a.q.inquire(mq.AttrQueueDescription).Text, "one two  three")
	}},
	{"a new queue is like the default one, or the one named", "ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) MAXDEPTH(7)", func(a *application) {
		a.mqsc("DEFINE QLOCAL(PLAIN) DEFPRTY(4)\nDEFINE QLOCAL(TWIN) LIKE(PLAIN) MAXDEPTH(9)")
		plain, twin := a.open("PLAIN", mq.OpenInquire), a.open("TWIN", mq.OpenInquire)
		a.equal([]int32{plain.inquire(mq.AttrMaxDepth).Int, twin.inquire(mq.AttrMaxDepth).Int, twin.inquire(mq.AttrDefaultPriority).Int}, []int32{7, 9, 4})
	}},
}
