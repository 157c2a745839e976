package conformance

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/mq"
)

const (
	managerEvents       = "SYSTEM.ADMIN.QMGR.EVENT"
	performanceEvents   = "SYSTEM.ADMIN.PERFM.EVENT"
	configurationEvents = "SYSTEM.ADMIN.CONFIG.EVENT"
	commandEvents       = "SYSTEM.ADMIN.COMMAND.EVENT"
)

type event struct {
	pcf.Message
	descriptor mq.Descriptor
}

// events drains an event queue.
func (a *application) events(name string) (all []event) {
	a.Helper()
	q := a.open(name, mq.OpenInputShared)
	defer q.Close()
	for {
		message, err := q.Get(a.Context(), first)
		if errors.Is(err, mq.ErrNoMessageAvailable) {
			return all
		}
		a.must(err)
		body, err := pcf.ReadMessage(message)
		a.must(err)
		a.equal([]any{message.Format, body.Type}, []any{"MQEVENT", pcf.TypeEvent})
		all = append(all, event{body, message.Descriptor})
	}
}

// reports checks the events on a queue, each as its reason and its parameters.
func (a *application) reports(name string, want ...string) {
	a.Helper()
	var got []string
	for _, e := range a.events(name) {
		got = append(got, fmt.Sprint(int32(e.Reason), " ", parameterText(e.Parameters)))
	}
	a.equal(got, want)
}

func parameterText(parameters pcf.Parameters) string {
	var words []string
	for _, p := range parameters {
		switch p.Type {
		case pcf.TypeGroup:
			words = append(words, fmt.Sprintf("%d=(%s)", p.ID, parameterText(p.Members)))
		case pcf.TypeInt:
			words = append(words, fmt.Sprint(p.ID, "=", p.Int()))
		default:
			words = append(words, fmt.Sprint(p.ID, "=", p.Text()))
		}
	}
	return strings.Join(words, " ")
}

func (e event) parameter(id mq.Selector) pcf.Parameter {
	p, _ := e.Parameters.Find(id)
	return p
}

func (q queue) depthSwitches(high, low, full int32) {
	q.a.Helper()
	q.a.equal([]int32{q.inquire(mq.AttrDepthHighEvent).Int, q.inquire(mq.AttrDepthLowEvent).Int, q.inquire(mq.AttrDepthMaxEvent).Int}, []int32{high, low, full})
}

func (q queue) fill(count int) {
	q.a.Helper()
	for range count {
		q.put("message")
	}
}

func (q queue) drop(count int) {
	q.a.Helper()
	for range count {
		q.next(first)
	}
}

const watchDepth = "ALTER QMGR PERFMEV(ENABLED)\nALTER QLOCAL(Q) MAXDEPTH(10) QDEPTHHI(80) QDEPTHLO(20) QDPHIEV(ENABLED) QDPMAXEV(DISABLED)\n"

// The ids in these are IBM's: 35 to 38 are the seconds, the high depth, the puts and the gets since the last event.
var eventCases = []testCase{
	{"depth events switch each other, and carry statistics", watchDepth, func(a *application) {
		a.q.fill(7)
		a.q.drop(6)
		a.reports(performanceEvents)
		time.Sleep(time.Minute)
		a.q.fill(9)
		a.reports(performanceEvents, "2224 2015=QM1 2002=Q 35=60 36=8 37=14 38=6")
		a.q.depthSwitches(0, 1, 1)

		time.Sleep(time.Second)
		a.q.putFails(inUnit, mq.ErrQueueFull)
		a.q.putFails(inUnit, mq.ErrQueueFull)
		a.reports(performanceEvents, "2053 2015=QM1 2002=Q 35=1 36=10 37=2 38=0")
		a.q.depthSwitches(0, 1, 0)

		a.q.drop(10)
		a.reports(performanceEvents, "2225 2015=QM1 2002=Q 35=0 36=10 37=0 38=8")
		time.Sleep(time.Second) // for the switch to be stored
		a.crash()
		a.q.depthSwitches(1, 0, 1)
	}},
	{"an event comes from the queue manager, outside the unit of work", watchDepth, func(a *application) {
		a.q.fill(7)
		a.q.putWith(inUnit, "eighth")
		a.backout()
		e := a.events(performanceEvents)[0]
		d := e.descriptor
		a.equal([]any{e.Command, e.CompletionCode, d.Type, d.PutApplType, d.PutApplName, d.ReplyToQueueManager, d.Persistence},
			[]any{int32(45), int32(pcf.Warning), mq.Datagram, int32(mq.ApplTypeManager), "QM1", "QM1", mq.NotPersistent})
	}},
	{"without PERFMEV nothing is reported or switched", watchDepth + "ALTER QMGR PERFMEV(DISABLED)", func(a *application) {
		a.q.fill(10)
		a.reports(performanceEvents)
		a.q.depthSwitches(1, 0, 0)
	}},
	{"an event that its queue refuses is lost, and the put goes on", watchDepth + "ALTER QLOCAL(" + performanceEvents + ") MAXDEPTH(0)", func(a *application) {
		a.q.fill(10)
		a.q.depthSwitches(0, 1, 1)
		a.holds("SYSTEM.DEAD.LETTER.QUEUE")
	}},
	{"an event queue can be an alias of a topic", watchDepth + `
		DEFINE TOPIC(EVENTS) TOPICSTR('events')
		DELETE QLOCAL(` + performanceEvents + `)
		DEFINE QALIAS(` + performanceEvents + `) TARGTYPE(TOPIC) TARGET(EVENTS)
		DEFINE QLOCAL(WATCHER)
		DEFINE SUB(S) TOPICOBJ(EVENTS) DEST(WATCHER) PSPROP(NONE)`, func(a *application) {
		a.crash() // the alias must not be replaced at a start
		a.q.fill(8)
		a.reports("WATCHER", "2224 2015=QM1 2002=Q 35=0 36=8 37=8 38=0")
	}},
	{"CLEAR and expiry bring the depth low", "ALTER QMGR PERFMEV(ENABLED)\nDEFINE QLOCAL(L) MAXDEPTH(10) QDPLOEV(ENABLED)", func(a *application) {
		low := a.open("L", mq.OpenOutput)
		low.put("expires", expiry(10))
		time.Sleep(3 * time.Second)
		a.equal(len(a.events(performanceEvents)), 1)
		low.fill(5)
		low.close()
		a.mqsc("ALTER QLOCAL(L) QDPLOEV(ENABLED)\nCLEAR QLOCAL(L)")
		a.equal(a.events(performanceEvents)[0].Reason, mq.EventQueueDepthLow)
	}},
	{"service interval events take turns", "ALTER QMGR PERFMEV(ENABLED)\nALTER QLOCAL(Q) QSVCIEV(HIGH) QSVCINT(10000)", func(a *application) {
		time.Sleep(time.Hour) // the timer is off while the queue is empty
		a.q.put("1")
		time.Sleep(10 * time.Second)
		a.q.put("2")
		a.reports(performanceEvents)
		time.Sleep(time.Second)
		a.q.put("3")
		a.reports(performanceEvents, "2226 2015=QM1 2002=Q 35=3611 36=3 37=3 38=0")
		a.equal(a.q.inquire(mq.AttrServiceIntervalEvent).Int, int32(mq.ServiceIntervalOK))

		a.q.get(first, "1") // late, but it starts the timer again
		a.q.put("4")
		a.reports(performanceEvents)
		time.Sleep(5 * time.Second)
		a.q.get(first, "2")
		a.reports(performanceEvents, "2227 2015=QM1 2002=Q 35=5 36=3 37=1 38=2")
		time.Sleep(time.Second) // for the switch to be stored

		a.crash()
		time.Sleep(11 * time.Second)
		a.q.get(first, "3")
		a.reports(performanceEvents, "2226 2015=QM1 2002=Q 35=11 36=2 37=0 38=1")
	}},
	{"a start is reported", "", func(a *application) {
		a.crash()
		all := a.events(managerEvents)
		a.equal([]any{len(all), all[0].Command, all[0].Reason, all[0].parameter(mq.AttrQueueManagerName).Text()},
			[]any{1, int32(44), mq.EventQueueManagerActive, "QM1"})
		a.mqsc("ALTER QMGR STRSTPEV(DISABLED)")
		a.crash()
		a.reports(managerEvents)
	}},
	{"inhibited calls are reported by the name that was opened", "DEFINE QALIAS(A) TARGET(Q)\nALTER QLOCAL(Q) PUT(DISABLED) GET(DISABLED)", func(a *application) {
		a.events(managerEvents)
		a.q.putFails(inUnit, mq.ErrPutInhibited)
		a.mqsc("ALTER QMGR INHIBTEV(ENABLED)")
		a.open("A", mq.OpenOutput).putFails(inUnit, mq.ErrPutInhibited)
		a.q.getFails(first, mq.ErrGetInhibited)
		a.openFails(named("MISSING"), mq.OpenOutput, mq.ErrUnknownObjectName)
		a.reports(managerEvents, "2051 2015=QM1 2016=A 1=6 3024=conformance", "2016 2015=QM1 2016=Q 1=6 3024=conformance")
	}},
	{"names that lead nowhere are reported", `
		ALTER QMGR LOCALEV(ENABLED) REMOTEEV(ENABLED)
		DEFINE QALIAS(LOST) TARGET(MISSING)
		DEFINE QALIAS(TWICE) TARGET(LOST)
		DEFINE QREMOTE(FAR) RNAME(X) RQMNAME(QM2) XMITQ(Q)`, func(a *application) {
		a.events(managerEvents)
		a.fails(a.conn.Put1(a.Context(), named("MISSING"), newMessage(""), inUnit), mq.ErrUnknownObjectName)
		a.openFails(mq.ObjectDescriptor{Type: mq.ObjectProcess, Name: "MISSING"}, mq.OpenInquire, mq.ErrUnknownObjectName)
		a.openFails(named("LOST"), mq.OpenOutput, mq.ErrUnknownAliasBaseQueue)
		a.openFails(named("TWICE"), mq.OpenOutput, mq.ErrAliasBaseQueueType)
		a.openFails(named("FAR"), mq.OpenOutput, mq.ErrTransmissionQueueUsage)
		a.openFails(mq.ObjectDescriptor{Name: "X", QueueManager: "QM3"}, mq.OpenOutput, mq.ErrUnknownRemoteQueueManager)
		a.reports(managerEvents,
			"2085 2015=QM1 2016=MISSING 1=6 3024=conformance",
			"2085 2015=QM1 2012=MISSING 1=6 3024=conformance",
			"2082 2015=QM1 2016=LOST 2002=MISSING 193=1 1=6 3024=conformance",
			"2001 2015=QM1 2016=TWICE 2002=LOST 20=3 1=6 3024=conformance",
			"2092 2015=QM1 2016=FAR 2024=Q 1=6 3024=conformance",
			"2087 2015=QM1 2016=X 1=6 3024=conformance 3023=QM3")
	}},
	{"a change by Set is reported before and after", "ALTER QMGR CONFIGEV(ENABLED)", func(a *application) {
		a.events(configurationEvents)
		a.must(a.q.Set(a.Context(), mq.Attributes{mq.AttrInhibitPut: {Int: 1}}))
		all := a.events(configurationEvents)
		a.equal(len(all), 2)
		for i, e := range all {
			a.equal([]any{e.Reason, e.SequenceNumber, e.NotLast, e.parameter(mq.AttrInhibitPut).Int(), parameterText(e.Parameters[:5])},
				[]any{mq.EventChangeObject, int32(i + 1), i == 0, int32(i), "3045=app 1011=4 3047=QM1 1016=1 2016=Q"})
			a.equal(e.descriptor.CorrelationID == all[0].descriptor.CorrelationID && !e.descriptor.CorrelationID.IsZero(), true)
		}
	}},
	{"commands that create, change and delete are reported, without passwords", "ALTER QMGR CONFIGEV(ENABLED)", func(a *application) {
		a.events(configurationEvents)
		a.mqsc("DEFINE CHANNEL(C) CHLTYPE(SDR) CONNAME('host') XMITQ(X) PASSWORD('secret')\nDELETE CHANNEL(C)\nALTER QMGR CONFIGEV(DISABLED)\nDEFINE QLOCAL(UNSEEN)")
		var reasons []mq.Reason
		for _, e := range a.events(configurationEvents) {
			reasons = append(reasons, e.Reason)
			a.equal(strings.Contains(parameterText(e.Parameters), "secret"), false)
		}
		a.equal(reasons, []mq.Reason{mq.EventCreateObject, mq.EventDeleteObject, mq.EventChangeObject, mq.EventChangeObject})
	}},
	{"a command event has no password", "ALTER QMGR CMDEV(ENABLED)", func(a *application) {
		a.events(commandEvents)
		a.mqsc("DEFINE CHANNEL(C) CHLTYPE(SDR) CONNAME('host') XMITQ(X) PASSWORD('secret')")
		text := parameterText(a.events(commandEvents)[0].Parameters)
		a.equal([]bool{strings.Contains(text, "3045=admin"), strings.Contains(text, "PASSWORD"), strings.Contains(text, "secret")}, []bool{true, true, false})
	}},
	{"commands are reported, and inquiries unless NODISPLAY", "ALTER QMGR CMDEV(ENABLED)", func(a *application) {
		a.events(commandEvents)
		a.mqsc("DISPLAY QLOCAL(Q)\nALTER QMGR CMDEV(NODISPLAY)\nDISPLAY QLOCAL(Q)\nALTER QMGR CMDEV(DISABLED)\nDEFINE QLOCAL(UNSEEN)")
		var commands []string
		for _, e := range a.events(commandEvents) {
			a.equal([]any{e.Command, e.Reason}, []any{int32(99), mq.EventCommandMQSC})
			code, _ := e.parameter(8001).Members.Find(1021)
			commands = append(commands, fmt.Sprint(code.Int(), " ", e.parameter(8002).Members[0].Text()))
		}
		a.equal(commands, []string{"13 DISPLAY QLOCAL(Q)", "1 ALTER QMGR CMDEV(NODISPLAY)", "1 ALTER QMGR CMDEV(DISABLED)"})
	}},
}
