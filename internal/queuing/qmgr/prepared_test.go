package qmgr_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

var paymentBranch = mq.XID{Format: 1, Global: "payment"}

// inBranch does some work in a new branch, and prepares it.
func (a *application) inBranch(xid mq.XID, work func()) error {
	xa := a.conn.XA()
	must(0, xa.Start(a.Context(), xid, mq.XANoFlags))
	work()
	must(0, xa.End(a.Context(), xid, mq.XASuccess))
	_, err := xa.Prepare(a.Context(), xid)
	return err
}

func TestAStopKeepsNoMessageThatAPreparedBranchHasGot(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrNonPersistentClass: {Int: mq.NonPersistentHigh}}, func(r *rig) {
		r.put("got", notPersistent)
		r.put("kept", notPersistent)
		r.fails(r.inBranch(paymentBranch, func() { r.get(mq.GetOptions{Syncpoint: true}, "got") }), nil)
		r.restart()
		r.fails(r.conn.XA().Commit(r.Context(), paymentBranch, false), nil)
		r.equal(strings.Join(r.drain(r.queue), " "), "kept")
	})
}

func TestAFailedDiskLeavesTheOutcomeOfABranchUnknown(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.fails(r.inBranch(paymentBranch, func() { must(r.tryPut("pay", mq.PutOptions{Syncpoint: true})) }), nil)
		r.disk.Halt()
		for range 2 { // XAER_NOTA would tell the transaction manager that it had committed
			r.fails(r.conn.XA().Commit(r.Context(), paymentBranch, false), mq.XAErrUnavailable)
		}
		_, err := r.conn.XA().Recover(r.Context())
		r.fails(err, mq.XAErrUnavailable)
		r.losePower()
		r.fails(r.conn.XA().Commit(r.Context(), paymentBranch, false), nil)
		r.get(mq.GetOptions{}, "pay")
	})
}

func TestAFullDiskRollsBackAPrepareButLetsPreparedBranchesCommit(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.disk.SetCapacity(r.disk.Used() + 1<<20)
		var prepared []mq.XID
		for {
			xid := mq.XID{Global: fmt.Sprint(len(prepared))}
			if err := r.inBranch(xid, func() { must(r.tryPut(strings.Repeat("x", 20_000), mq.PutOptions{Syncpoint: true})) }); err != nil {
				r.fails(err, mq.XARolledBack)
				r.fails(err, mq.ErrQueueSpaceNotAvailable)
				break
			}
			prepared = append(prepared, xid)
		}
		r.equal(len(r.manager.Transactions()), len(prepared))
		for _, xid := range prepared {
			r.fails(r.conn.XA().Commit(r.Context(), xid, false), nil)
		}
		r.equal(len(r.drain(r.queue)) == len(prepared) && len(prepared) > 10, true)
	})
}

// A connection closes while another prepares its branch, and two race to end it.
func TestRacingCallsEndABranchOnceAndWhole(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		committed, xa := 0, r.conn.XA()
		for n := range 300 {
			worker, xid := r.another(), mq.XID{Global: fmt.Sprint(n)}
			must(0, worker.conn.XA().Start(r.Context(), xid, mq.XANoFlags))
			must(worker.tryPut("debit", mq.PutOptions{Syncpoint: true}))
			must(worker.tryPut("credit", mq.PutOptions{Syncpoint: true}))
			must(0, worker.conn.XA().End(r.Context(), xid, mq.XASuccess))
			var commitErr, rollbackErr error
			var racing sync.WaitGroup
			racing.Go(func() { _ = worker.conn.Close() })
			racing.Go(func() {
				if _, commitErr = xa.Prepare(r.Context(), xid); commitErr == nil {
					racing.Go(func() { rollbackErr = xa.Rollback(r.Context(), xid) })
					commitErr = xa.Commit(r.Context(), xid, false)
				}
			})
			racing.Go(func() { r.manager.Transactions() })
			racing.Wait()
			if commitErr == nil {
				committed++
				r.fails(rollbackErr, mq.XAErrUnknownXID)
			} else {
				r.fails(commitErr, mq.XAErrUnknownXID)
			}
		}
		r.equal(len(r.manager.Transactions()), 0)
		r.equal(strings.Join(r.drain(r.queue), ""), strings.Repeat("debitcredit", committed))
	})
}

func TestSalvageNamesWhatAPreparedBranchHasLost(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.fails(r.inBranch(paymentBranch, func() { must(r.tryPut("pay 100", mq.PutOptions{Syncpoint: true})) }), nil)
		must(0, r.manager.Close())
		for _, c := range [][2]string{
			{"pay 100", "a message on queue Q, in prepared transaction " + paymentBranch.String()},
			{`"application":"tester"`, "prepared transaction " + paymentBranch.String() + ": messages that it put are lost"},
		} {
			r.damage(c[0])
			if losses := must(qmgr.Salvage(r.disk, crashfs.New())).Losses; len(losses) != 1 || !strings.HasPrefix(losses[0], c[1]) {
				t.Errorf("with %q damaged, the losses are %q", c[0], losses)
			}
		}
	})
}
