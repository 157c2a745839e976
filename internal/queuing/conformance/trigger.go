package conformance

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// triggered defines the queue APP, with these attributes, and its initiation queue INIT.
func triggered(attributes string) string {
	return "DEFINE QLOCAL(INIT) DEFPRTY(3)\n" +
		"DEFINE PROCESS(P) APPLICID('/bin/serve') ENVRDATA('env') USERDATA('user')\n" +
		"DEFINE QLOCAL(APP) TRIGGER INITQ(INIT) PROCESS(P) " + attributes + "\n"
}

// monitor opens INIT, and APP for output.
func (a *application) monitor() (initiation, app queue) {
	a.Helper()
	return a.open("INIT", mq.OpenInputShared), a.open("APP", mq.OpenOutput|mq.OpenInquire|mq.OpenSet)
}

// triggers drains an initiation queue, and checks which queues were triggered.
func (q queue) triggers(want ...string) (last mqheader.Trigger) {
	q.a.Helper()
	var got []string
	for {
		message, err := q.Get(q.a.Context(), first)
		if errors.Is(err, mq.ErrNoMessageAvailable) {
			q.a.equal(got, want)
			return last
		}
		q.a.must(err)
		last, err = mqheader.ReadTrigger(message)
		q.a.must(err)
		got = append(got, last.Queue)
	}
}

var triggerCases = []testCase{
	{"a trigger message is an MQTM from the queue manager", triggered("TRIGDATA('data')"), func(a *application) {
		initiation, app := a.monitor()
		app.put("message")
		m := initiation.next(first)
		body, err := mqheader.ReadTrigger(m)
		a.must(err)
		a.equal(body, mqheader.Trigger{
			Queue: "APP", Process: "P", TriggerData: "data", ApplType: mq.ApplTypeUnix, ApplID: "/bin/serve", EnvironmentData: "env", UserData: "user",
		})
		a.equal([]any{m.Format, len(m.Body), m.Persistence, m.Priority, m.PutApplType, m.PutApplName, m.ReplyToQueueManager},
			[]any{"MQTRIG", 684, mq.NotPersistent, int32(3), int32(mq.ApplTypeManager), "QM1", "QM1"})
	}},
	{"FIRST fires when messages of the trigger priority go from 0 to 1", triggered("TRIGMPRI(4)"), func(a *application) {
		initiation, app := a.monitor()
		app.put("low", priority(3))
		initiation.triggers()
		app.put("high", priority(4))
		initiation.triggers("APP")
		app.put("higher", priority(9))
		initiation.triggers()
		reader := a.open("APP", mq.OpenInput)
		reader.get(first, "higher", "high")
		reader.close()
		initiation.triggers()
		app.put("high again", priority(5))
		initiation.triggers("APP")
	}},
	{"on a FIFO queue each message has the default priority", triggered("MSGDLVSQ(FIFO) DEFPRTY(2) TRIGMPRI(3)"), func(a *application) {
		initiation, app := a.monitor()
		app.put("high", priority(9))
		initiation.triggers()
		a.mqsc("ALTER QLOCAL(APP) DEFPRTY(3)")
		app.put("low", priority(0))
		initiation.triggers("APP")
	}},
	{"a reader stops FIRST, and the last to close a queue with messages fires it", triggered(""), func(a *application) {
		initiation, app := a.monitor()
		one, other, browser := a.open("APP", mq.OpenInputShared), a.another(), a.open("APP", mq.OpenBrowse)
		other.open("APP", mq.OpenInputShared)
		app.put("message")
		one.close()
		initiation.triggers()
		a.must(other.conn.Close())
		initiation.triggers("APP")
		browser.close()
		initiation.triggers()
	}},
	{"a backout before the close fires again, and one after it does not", triggered(""), func(a *application) {
		initiation, app := a.monitor()
		app.put("poison")
		initiation.triggers("APP")
		failing := a.another()
		failing.open("APP", mq.OpenInput).get(firstInUnit, "poison")
		a.must(failing.conn.Close())
		initiation.triggers("APP")

		reader := a.open("APP", mq.OpenInput)
		reader.get(firstInUnit, "poison")
		reader.close()
		a.backout()
		initiation.triggers()
	}},
	{"a put fires FIRST again once TRIGINT has passed", triggered("") + "ALTER QMGR TRIGINT(60000)", func(a *application) {
		initiation, app := a.monitor()
		app.put("1")
		time.Sleep(59 * time.Second)
		app.put("2")
		time.Sleep(time.Second)
		initiation.triggers("APP")
		app.put("3")
		app.put("4")
		initiation.triggers("APP")
	}},
	{"EVERY fires for each put, whoever reads", triggered("TRIGTYPE(EVERY)"), func(a *application) {
		initiation, app := a.monitor()
		reader := a.open("APP", mq.OpenInput)
		app.put("1")
		app.put("2")
		reader.close()
		initiation.triggers("APP", "APP")
	}},
	{"DEPTH fires, and then sets NOTRIGGER", triggered("TRIGTYPE(DEPTH) TRIGDPTH(3) TRIGMPRI(1)"), func(a *application) {
		initiation, app := a.monitor()
		for _, p := range []int32{1, 0, 1} {
			app.put("message", priority(p))
		}
		initiation.triggers()
		app.put("third", priority(1))
		app.put("fourth", priority(1))
		initiation.triggers("APP")
		a.equal(app.inquire(mq.AttrTriggerControl).Int, int32(0))

		time.Sleep(time.Second) // for the switch to be stored
		a.crash()
		initiation, app = a.monitor()
		initiation.triggers()
		a.must(app.Set(a.Context(), mq.Attributes{mq.AttrTriggerControl: {Int: 1}}))
		initiation.triggers("APP")
		a.equal(app.inquire(mq.AttrTriggerControl).Int, int32(0))
	}},
	{"a trigger message waits for the unit of work, and FIRST outlives a backout", triggered(""), func(a *application) {
		initiation, app := a.monitor()
		app.putWith(inUnit, "backed out")
		a.another().open("APP", mq.OpenOutput).put("relies on that trigger")
		initiation.triggers()
		a.backout()
		initiation.triggers("APP")
	}},
	{"EVERY comes with a commit and goes with a backout", triggered("TRIGTYPE(EVERY)"), func(a *application) {
		initiation, app := a.monitor()
		app.putWith(inUnit, "backed out")
		a.backout()
		app.putWith(inUnit, "committed")
		initiation.triggers()
		a.commit()
		initiation.triggers("APP")

		a.workIn(branch, func() { app.putWith(inUnit, "prepared") })
		a.prepare(branch)
		initiation.triggers()
		a.must(a.conn.XA().Commit(a.Context(), branch, false))
		initiation.triggers("APP")
	}},
	{"a branch that ends after a crash fires the queues that gain messages", triggered("") + "DEFINE QLOCAL(EVERY) LIKE(APP) TRIGTYPE(EVERY)", func(a *application) {
		a.open("APP", mq.OpenOutput).put("got")
		a.workIn(branch, func() { a.open("APP", mq.OpenInput).get(firstInUnit, "got") })
		a.workIn(otherBranch, func() { a.open("EVERY", mq.OpenOutput).putWith(inUnit, "put") })
		a.prepare(branch)
		a.prepare(otherBranch)
		a.crash()
		initiation, _ := a.monitor()
		initiation.triggers("EVERY") // too early
		a.must(a.conn.XA().Rollback(a.Context(), branch))
		a.must(a.conn.XA().Commit(a.Context(), otherBranch, false))
		initiation.triggers("APP", "EVERY")
	}},
	{"the first monitor to open fires each queue that has messages, also after a crash", triggered("") + `
		DEFINE QLOCAL(EMPTY) LIKE(APP)
		DEFINE QLOCAL(EVERY) LIKE(APP) TRIGTYPE(EVERY)
		DEFINE QLOCAL(MOVED) LIKE(APP)
		ALTER QLOCAL(MOVED) INITQ(Q)`, func(a *application) {
		for _, name := range []string{"APP", "EVERY", "EVERY", "MOVED"} {
			a.open(name, mq.OpenOutput).put("message")
		}
		a.equal(a.depth("INIT"), 0)
		initiation, _ := a.monitor()
		a.monitor()
		initiation.triggers("APP", "EVERY")
		a.crash()
		initiation, _ = a.monitor()
		initiation.triggers("APP", "EVERY")
	}},
	{"a change that meets the conditions fires", triggered(""), func(a *application) {
		initiation, app := a.monitor()
		app.put("message", priority(5))
		initiation.triggers("APP")
		for _, changes := range [][2]string{
			{"QLOCAL(APP) NOTRIGGER", "QLOCAL(APP) TRIGGER"},
			{"QLOCAL(APP) TRIGTYPE(NONE)", "QLOCAL(APP) TRIGTYPE(FIRST)"},
			{"QLOCAL(APP) TRIGMPRI(6)", "QLOCAL(APP) TRIGMPRI(5)"},
			{"QLOCAL(APP) GET(DISABLED)", "QLOCAL(APP) GET(ENABLED)"},
			{"QLOCAL(INIT) PUT(DISABLED)", "QLOCAL(INIT) PUT(ENABLED)"},
			{"QLOCAL(APP) DESCR('new') TRIGDPTH(2)", "QLOCAL(APP) TRIGTYPE(EVERY)"},
			{"QLOCAL(APP) TRIGTYPE(DEPTH)", "QLOCAL(APP) TRIGDPTH(1)"},
		} {
			a.mqsc("ALTER " + changes[0])
			initiation.triggers()
			a.mqsc("ALTER " + changes[1])
			initiation.triggers("APP")
		}
	}},
	{"nothing fires while a condition is not met", triggered("TRIGTYPE(EVERY)"), func(a *application) {
		initiation, app := a.monitor()
		a.mqsc("DEFINE QALIAS(ALIAS) TARGET(INIT)")
		for _, changes := range [][2]string{
			{"QLOCAL(APP) PROCESS(MISSING)", "QLOCAL(APP) PROCESS(P)"},
			{"QLOCAL(APP) PROCESS('')", "QLOCAL(APP) PROCESS(P)"},
			{"QLOCAL(APP) INITQ(MISSING)", "QLOCAL(APP) INITQ(INIT)"},
			{"QLOCAL(APP) INITQ(ALIAS)", "QLOCAL(APP) INITQ(INIT)"},
			{"QLOCAL(INIT) GET(DISABLED)", "QLOCAL(INIT) GET(ENABLED)"},
		} {
			a.mqsc("ALTER " + changes[0])
			app.put("message")
			a.mqsc("ALTER " + changes[1])
			initiation.triggers()
		}
		app.put("message")
		initiation.triggers("APP")
	}},
	{"a transmission queue needs no process", triggered("") + `
		DEFINE QLOCAL(QM2) USAGE(XMITQ) TRIGGER INITQ(INIT) TRIGDATA(QM1.QM2)
		DEFINE QREMOTE(FAR) RNAME(X) RQMNAME(QM2)`, func(a *application) {
		initiation, _ := a.monitor()
		a.open("FAR", mq.OpenOutput).put("message")
		a.equal(initiation.triggers("QM2"), mqheader.Trigger{Queue: "QM2", TriggerData: "QM1.QM2", ApplType: -1})
	}},
	{"a publication, a dynamic queue and a delayed message fire", triggered("TRIGTYPE(EVERY)") + `
		DEFINE SUB(S) TOPICSTR('news') DEST(APP)
		DEFINE QMODEL(M) TRIGGER INITQ(INIT) PROCESS(P)`, func(a *application) {
		initiation, app := a.monitor()
		app.putWith(mq.PutOptions{Delay: time.Minute}, "delayed")
		a.topic("news").put("published")
		a.openObject(mq.ObjectDescriptor{Name: "M", DynamicName: "DYNAMIC"}, mq.OpenOutput).put("message")
		initiation.triggers("APP", "DYNAMIC")
		time.Sleep(2 * time.Minute)
		initiation.triggers("APP")
	}},
	{"a full initiation queue makes a dead letter, and a circle ends", triggered("TRIGTYPE(EVERY)") + `
		ALTER QLOCAL(INIT) MAXDEPTH(1) TRIGGER TRIGTYPE(EVERY) INITQ(INIT) PROCESS(P)
		ALTER QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) TRIGGER TRIGTYPE(EVERY) INITQ(INIT) PROCESS(P)`, func(a *application) {
		initiation, app := a.monitor()
		app.put("1")
		app.put("2")
		initiation.triggers("APP")
		a.equal(a.depth("SYSTEM.DEAD.LETTER.QUEUE"), 1)
		header, original, err := mqheader.UnwrapDeadLetter(a.open("SYSTEM.DEAD.LETTER.QUEUE", mq.OpenInput).next(first))
		a.must(err)
		a.equal([]any{header.Reason, header.Queue, original.Format}, []any{mq.ErrQueueFull, "INIT", "MQTRIG"})
	}},
	{"no message is stranded when puts race with a program that ends", triggered(""), func(a *application) {
		const putters, each = 4, 150
		initiation, _ := a.monitor()
		var putting sync.WaitGroup
		defer putting.Wait()
		for range putters {
			other := a.another()
			app := other.open("APP", mq.OpenOutput)
			putting.Go(func() {
				for n := range each {
					if err := app.Put(a.Context(), newMessage(fmt.Sprint(n), notPersistent), mq.PutOptions{}); err != nil {
						a.Error(err)
					}
					time.Sleep(time.Duration(n%2) * time.Millisecond)
				}
			})
		}
		for got := 0; got < putters*each; {
			initiation.next(mq.GetOptions{Wait: time.Minute})
			program := a.open("APP", mq.OpenInput)
			for _, err := program.Get(a.Context(), first); err == nil; _, err = program.Get(a.Context(), first) {
				got++
			}
			program.close()
		}
	}},
	{"a trigger message that is refused causes no other", triggered("") + `DEFINE QLOCAL(FULL) MAXDEPTH(0)
		ALTER QLOCAL(INIT) TRIGGER INITQ(INIT) PROCESS(P) STREAMQ(FULL) STRMQOS(MUSTDUP)
		ALTER QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) TRIGGER TRIGTYPE(FIRST) INITQ(INIT) PROCESS(P) STREAMQ(FULL) STRMQOS(MUSTDUP)`, func(a *application) {
		initiation, app := a.monitor()
		app.put("message")
		initiation.triggers()
	}},
	{"a temporary queue that has gone is not triggered", triggered("") + "DEFINE QMODEL(M) TRIGGER INITQ(INIT) PROCESS(P)", func(a *application) {
		initiation, _ := a.monitor()
		owner := a.another()
		temporary := owner.open("M", mq.OpenInput|mq.OpenOutput)
		temporary.putWith(inUnit, "uncommitted")
		temporary.put("waiting")
		a.must(owner.conn.Close())
		initiation.triggers()
	}},
	{"a message that a browser has locked counts", triggered(""), func(a *application) {
		initiation, app := a.monitor()
		program := a.open("APP", mq.OpenInput)
		app.put("locked")
		a.open("APP", mq.OpenBrowse).get(mq.GetOptions{Browse: mq.BrowseFirst, Lock: true}, "locked")
		program.close()
		initiation.triggers("APP")
		app.put("second")
		initiation.triggers()
	}},
}
