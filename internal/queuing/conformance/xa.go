package conformance

import (
	"strings"
	"time"

	"github.com/sluicemq/sluice/mq"
)

var (
	branch      = mq.XID{Format: 1, Global: "global\x00\xFF", Branch: "one"}
	otherBranch = mq.XID{Format: 1, Global: branch.Global, Branch: "two"}
)

// workIn does some work in a new branch, and ends it.
func (a *application) workIn(xid mq.XID, work func()) {
	a.Helper()
	a.must(a.conn.XA().Start(a.Context(), xid, mq.XANoFlags))
	work()
	a.must(a.conn.XA().End(a.Context(), xid, mq.XASuccess))
}

// exchange gets "old" and puts "new", in the unit of work.
func (a *application) exchange() {
	a.Helper()
	a.q.get(firstInUnit, "old")
	a.q.putWith(inUnit, "new")
}

func (a *application) prepare(xid mq.XID) {
	a.Helper()
	readOnly, err := a.conn.XA().Prepare(a.Context(), xid)
	a.must(err)
	a.equal(readOnly, false)
}

func (a *application) prepareFails(xid mq.XID, want error) {
	a.Helper()
	_, err := a.conn.XA().Prepare(a.Context(), xid)
	a.fails(err, want)
}

func (a *application) inDoubt(want ...mq.XID) {
	a.Helper()
	xids, err := a.conn.XA().Recover(a.Context())
	a.must(err)
	a.equal(xids, want)
}

var xaCases = []testCase{
	{"a prepared branch holds its gets and hides its puts through a crash", "", func(a *application) {
		a.q.put("old")
		a.workIn(branch, func() {
			a.exchange()
			a.q.putWith(inUnit, "fleeting", notPersistent)
		})
		a.inDoubt()
		a.prepare(branch)
		for range 2 {
			a.crash()
			a.inDoubt(branch)
			a.q.holds()
			a.equal(a.depth("Q"), 1)
		}
		a.must(a.conn.XA().Commit(a.Context(), branch, false))
		a.crash()
		a.inDoubt()
		a.q.holds("new")
		a.fails(a.conn.XA().Commit(a.Context(), branch, false), mq.XAErrUnknownXID)
	}},
	{"a rollback after a crash returns the gets with a backout count", "", func(a *application) {
		a.q.put("old")
		a.q.put("behind")
		a.workIn(branch, a.exchange)
		a.prepare(branch)
		a.crash()
		a.must(a.conn.XA().Rollback(a.Context(), branch))
		a.crash()
		a.q.holds("old", "behind")
		a.equal(a.q.next(first).BackoutCount, int32(1))
	}},
	{"another connection commits a prepared branch, and wakes a reader", "", func(a *application) {
		worker := a.another()
		worker.workIn(branch, func() { worker.q.putWith(inUnit, "new", notPersistent) })
		worker.prepare(branch)
		worker.must(worker.conn.Close())
		outcome := a.q.startGet(first)
		a.equal(outcome(), "waiting")
		a.must(a.conn.XA().Commit(a.Context(), branch, false))
		a.equal(outcome(), "new")
	}},
	{"a branch commits in one phase", "", func(a *application) {
		a.q.put("old")
		a.workIn(branch, a.exchange)
		a.fails(a.conn.XA().Commit(a.Context(), branch, false), mq.XAErrProtocol)
		a.must(a.conn.XA().Commit(a.Context(), branch, true))
		a.crash()
		a.q.holds("new")
	}},
	{"a branch that did nothing is read-only", "", func(a *application) {
		a.workIn(branch, func() {
			a.q.none(firstInUnit)
			a.q.put("outside")
		})
		readOnly, err := a.conn.XA().Prepare(a.Context(), branch)
		a.must(err)
		a.equal(readOnly, true)
		a.fails(a.conn.XA().Rollback(a.Context(), branch), mq.XAErrUnknownXID)
		a.q.holds("outside")
	}},
	{"a branch that is not prepared ends with its connection", "", func(a *application) {
		a.q.put("old")
		worker := a.another()
		worker.workIn(branch, worker.exchange)
		worker.must(worker.conn.XA().Start(a.Context(), otherBranch, mq.XANoFlags))
		worker.q.putWith(inUnit, "active")
		worker.must(worker.conn.Close())
		a.prepareFails(branch, mq.XAErrUnknownXID)
		a.prepareFails(otherBranch, mq.XAErrUnknownXID)
		worker.prepareFails(branch, mq.XAErrUnavailable)
		a.equal(a.depth("Q"), 1)
		a.equal(a.q.get(first, "old").BackoutCount, int32(1))
	}},
	{"a branch is suspended, resumed and joined", "", func(a *application) {
		ctx, xa, other := a.Context(), a.conn.XA(), a.another()
		a.must(xa.Start(ctx, branch, mq.XANoFlags))
		a.q.putWith(inUnit, "1")
		a.must(xa.End(ctx, branch, mq.XASuspend))
		a.q.putWith(inUnit, "local")
		a.fails(xa.Start(ctx, branch, mq.XAResume), mq.XAErrOutside)
		a.commit()
		a.workIn(otherBranch, func() { a.q.putWith(inUnit, "rolled back") })
		a.prepareFails(branch, mq.XAErrProtocol)
		a.must(xa.Start(ctx, branch, mq.XAResume))
		a.q.putWith(inUnit, "2")
		a.fails(other.conn.XA().Start(ctx, branch, mq.XAJoin), mq.XAErrProtocol)
		a.must(xa.End(ctx, branch, mq.XASuccess))

		a.must(other.conn.XA().Start(ctx, branch, mq.XAJoin))
		a.must(a.conn.Close()) // the branch is no longer this one's
		other.q.putWith(inUnit, "3")
		a.must(other.conn.XA().End(ctx, branch, mq.XASuccess))
		a.must(other.conn.XA().Commit(ctx, branch, true))
		other.q.holds("local", "1", "2", "3")
	}},
	{"a branch that failed can only be rolled back", "", func(a *application) {
		ctx, xa := a.Context(), a.conn.XA()
		a.q.put("old")
		a.must(xa.Start(ctx, branch, mq.XANoFlags))
		a.exchange()
		a.must(xa.End(ctx, branch, mq.XAFail))
		a.fails(xa.Start(ctx, branch, mq.XAJoin), mq.XARolledBack)
		a.prepareFails(branch, mq.XARolledBack)
		a.q.holds("old")

		a.mqsc("ALTER QLOCAL(Q) MAXDEPTH(1)")
		a.workIn(branch, func() { a.q.putWith(mq.PutOptions{Syncpoint: true, Async: true}, "too many") })
		a.fails(xa.Commit(ctx, branch, true), mq.XARolledBack)
	}},
	{"XA calls out of order have XA's codes", "", func(a *application) {
		ctx, xa := a.Context(), a.conn.XA()
		for _, bad := range []mq.XID{{}, {Format: -1, Global: "g"}, {Global: "g", Branch: strings.Repeat("b", 65)}} {
			a.fails(xa.Start(ctx, bad, mq.XANoFlags), mq.XAErrInvalid)
		}
		a.fails(xa.Start(ctx, branch, mq.XAFail), mq.XAErrInvalid)
		a.fails(xa.Start(ctx, branch, mq.XAJoin), mq.XAErrUnknownXID)
		a.must(xa.Start(ctx, branch, mq.XANoFlags))
		a.q.putWith(inUnit, "new")
		a.fails(a.conn.Commit(ctx), mq.ErrEnvironment)
		a.fails(a.conn.Backout(ctx), mq.ErrEnvironment)
		a.fails(a.conn.BeginWork(ctx), mq.ErrEnvironment)
		a.fails(xa.Start(ctx, otherBranch, mq.XANoFlags), mq.XAErrProtocol)
		a.fails(a.another().conn.XA().Start(ctx, branch, mq.XANoFlags), mq.XAErrDuplicateXID)
		a.fails(a.another().conn.XA().End(ctx, branch, mq.XASuccess), mq.XAErrProtocol)
		a.fails(xa.End(ctx, branch, mq.XANoFlags), mq.XAErrInvalid)
		a.prepareFails(branch, mq.XAErrProtocol)
		a.fails(xa.Rollback(ctx, branch), mq.XAErrProtocol)
		a.must(xa.End(ctx, branch, mq.XASuccess))
		a.fails(xa.End(ctx, branch, mq.XASuccess), mq.XAErrProtocol)
		a.prepare(branch)
		a.prepareFails(branch, mq.XAErrProtocol)
		a.fails(xa.Start(ctx, branch, mq.XAJoin), mq.XAErrProtocol)
		a.fails(xa.Commit(ctx, branch, true), mq.XAErrProtocol)
		a.fails(xa.Forget(ctx, branch), mq.XAErrProtocol)
		a.must(xa.Commit(ctx, branch, false))
		a.q.holds("new")
	}},
	{"an administrator's decision is told until it is forgotten", "", func(a *application) {
		a.workIn(branch, func() { a.q.putWith(inUnit, "committed") })
		a.workIn(otherBranch, func() { a.q.putWith(inUnit, "backed out") })
		a.prepare(branch)
		a.prepare(otherBranch)
		a.mqsc("RESOLVE TRANSACTION('" + branch.String() + "') ACTION(COMMIT)\nRESOLVE TRANSACTION('" + otherBranch.String() + "') ACTION(BACKOUT)")
		a.crash()
		ctx, xa := a.Context(), a.conn.XA()
		a.q.holds("committed")
		a.inDoubt(branch, otherBranch)
		a.fails(xa.Rollback(ctx, branch), mq.XAHeuristicCommit)
		a.fails(xa.Commit(ctx, otherBranch, false), mq.XAHeuristicRollback)
		a.must(xa.Forget(ctx, branch))
		a.crash()
		a.inDoubt(otherBranch)
	}},
	{"the queues of a prepared branch cannot be cleared or deleted", "DEFINE QLOCAL(OUT)", func(a *application) {
		a.workIn(branch, func() { a.open("OUT", mq.OpenOutput).putWith(inUnit, "new") })
		a.prepare(branch)
		a.crash()
		for _, command := range []string{"CLEAR QLOCAL(OUT)", "DELETE QLOCAL(OUT) PURGE"} {
			a.equal(a.server.MQSC(command) != nil, true)
		}
		a.must(a.conn.XA().Commit(a.Context(), branch, false))
		a.holds("OUT", "new")
	}},
	{"a prepared branch outlives the dynamic queues that it put to", "DEFINE QMODEL(M) DEFTYPE(TEMPDYN)", func(a *application) {
		subscription := a.subscribe("news", durable("S")).subscription
		a.workIn(branch, func() {
			a.open("M", mq.OpenOutput).putWith(inUnit, "temporary")
			a.topic("news").putWith(inUnit, "published")
			a.q.putWith(inUnit, "kept")
		})
		a.prepare(branch)
		a.must(subscription.Remove(a.Context()))
		a.must(subscription.Queue().Close())
		a.crash()
		a.mqsc("DEFINE QLOCAL(NEW1)\nDEFINE QLOCAL(NEW2)")
		a.must(a.conn.XA().Commit(a.Context(), branch, false))
		a.q.holds("kept")
		a.holds("NEW1")
		a.holds("NEW2")
	}},
	{"a subscription made after a crash gets what a prepared branch retains", "", func(a *application) {
		a.subscribe("price")
		retained := mq.PutOptions{Syncpoint: true, Publish: mq.PublishOptions{Retain: true}}
		a.workIn(branch, func() { a.topic("price").putWith(retained, "new") })
		a.prepare(branch)
		a.crash()
		late := a.subscribe("price")
		a.must(a.conn.XA().Commit(a.Context(), branch, false))
		late.get(withProperty, "new")
		late.none(first)
	}},
	{"messages of a recovered branch expire and fall due", "", func(a *application) {
		a.workIn(branch, func() {
			a.q.putWith(inUnit, "expires", expiry(600))
			a.q.putWith(mq.PutOptions{Syncpoint: true, Delay: time.Hour}, "delayed")
		})
		a.prepare(branch)
		a.crash()
		time.Sleep(30 * time.Second)
		a.must(a.conn.XA().Commit(a.Context(), branch, false))
		a.equal(a.depth("Q"), 1)
		time.Sleep(time.Minute)
		a.equal(a.depth("Q"), 0)
		time.Sleep(time.Hour)
		a.q.holds("delayed")
	}},
}
