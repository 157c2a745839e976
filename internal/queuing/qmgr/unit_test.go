package qmgr_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

var (
	putInUnit = mq.PutOptions{Syncpoint: true}
	getInUnit = mq.GetOptions{Syncpoint: true}
)

func TestAUnitOfWorkIsAllOrNothing(t *testing.T) {
	large := strings.Repeat("x", 300<<10) // written ahead of the commit
	for name, c := range map[string]struct {
		end      func(*rig)
		want     []string
		backouts int32
	}{
		"commit":     {func(r *rig) { must(0, r.conn.Commit(r.Context())) }, []string{"second", "small", large}, 0},
		"backout":    {func(r *rig) { must(0, r.conn.Backout(r.Context())) }, []string{"first", "second"}, 1},
		"close":      {func(r *rig) { must(0, r.conn.Close()) }, []string{"first", "second"}, 1},
		"shutdown":   {(*rig).restart, []string{"first", "second"}, 0},
		"power loss": {(*rig).losePower, []string{"first", "second"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, nil, func(r *rig) {
				r.put("first")
				r.put("second")
				r.get(getInUnit, "first")
				must(r.tryPut("small", putInUnit))
				must(r.tryPut(large, putInUnit))
				r.another().holds("second")
				c.end(r)
				r.another().holds(c.want...)
				r.losePower()
				r.holds(c.want...)
				r.equal(r.depth(), len(c.want))
				r.equal(r.get(mq.GetOptions{}, c.want[0]).BackoutCount, c.backouts)
			})
		})
	}
}

func TestTheQueueManagerCountsBackoutsButNeverMovesAMessage(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrBackoutThreshold: {Int: 3}}, func(r *rig) {
		r.put("poison")
		r.put("fleeting", notPersistent)
		var token uint64
		for count := range int32(5) {
			message := r.get(getInUnit, "poison")
			r.equal(message.BackoutCount, count)
			r.equal(r.get(getInUnit, "fleeting").BackoutCount, count)
			must(0, r.conn.Backout(r.Context()))
			token = message.Token
		}
		r.restart()
		message := r.get(mq.GetOptions{}, "poison")
		r.equal(message.BackoutCount, int32(5))
		r.equal(message.Token, token)
	})
}

func TestACommitAfterTheConnectionEndedIsNoSuccess(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		must(r.tryPut("lost", putInUnit))
		must(0, r.manager.Close())
		r.fails(r.conn.Commit(r.Context()), mq.ErrQueueManagerStopping)
	})
}

func TestAUnitOfWorkIsBounded(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrMaxDepth: {Int: 20_000}}, func(r *rig) {
		for range 10_000 {
			must(r.tryPut("", putInUnit))
		}
		_, err := r.tryPut("", putInUnit)
		r.fails(err, mq.ErrSyncpointLimitReached)
		must(0, r.conn.Commit(r.Context()))
		for range 10_000 {
			r.get(getInUnit, "")
		}
		r.another().put("one more")
		r.getFails(getInUnit, mq.ErrSyncpointLimitReached)
		r.holds("one more")
		r.fails(r.conn.Begin().SetState(strings.Repeat("k", 1025), nil), mq.ErrDataLength)
	})
}

func TestUnitsOnOneConnectionAreIndependentAndCarryState(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		state := func() string {
			var pairs []string
			for _, key := range must(r.conn.StateKeys(r.Context(), "file/")) {
				value, found, err := r.conn.State(r.Context(), key)
				pairs = append(pairs, fmt.Sprintf("%s=%s %v %v", key, value, found, err))
			}
			return strings.Join(pairs, "; ")
		}
		units := []mq.Unit{r.conn.Begin(), r.conn.Begin(), r.conn.Begin()}
		for n, unit := range units {
			must(r.tryPut(fmt.Sprint("record ", n), mq.PutOptions{Unit: unit}))
			must(0, unit.SetState("file/offset", fmt.Append(nil, n)))
		}
		r.equal(state(), "")
		must(0, units[1].Commit(r.Context()))
		must(0, units[0].Backout(r.Context()))
		_, err := r.another().tryPut("", mq.PutOptions{Unit: units[2]})
		r.fails(err, mq.ErrOptions)

		r.losePower()
		r.holds("record 1")
		r.equal(state(), "file/offset=1 true <nil>")
		unit := r.conn.Begin()
		must(0, unit.DeleteState("file/offset"))
		must(0, unit.Commit(r.Context()))
		r.losePower()
		r.equal(state(), "")
		r.equal(len(must(r.conn.StateKeys(r.Context(), ""))), 0) // definitions are out of reach
	})
}

func TestLeasesAreSettledOneByOneInAnyOrder(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		leases := map[string]mq.Lease{}
		for _, body := range []string{"released", "failed", "accepted", "in unit", "abandoned"} {
			r.put(body)
			message, lease, err := r.conn.Lease(r.Context(), r.queue, mq.GetOptions{})
			r.equal(string(must(message, err).Body), body)
			leases[body] = lease
		}
		r.holds()
		unit := r.conn.Begin()
		must(0, leases["in unit"].AcceptIn(unit))
		must(0, leases["accepted"].Accept(r.Context()))
		must(0, leases["failed"].Backout(r.Context()))
		leases["released"].Release()
		leases["in unit"].Release()
		r.fails(leases["released"].Accept(r.Context()), mq.ErrOptions)
		r.holds("released", "failed")
		must(0, unit.Commit(r.Context()))
		must(0, r.conn.Close())
		r.fails(leases["abandoned"].Accept(r.Context()), mq.ErrConnectionClosed)
		r.another().holds("released", "failed", "abandoned")

		r.losePower()
		for n, body := range []string{"released", "failed", "abandoned"} {
			r.equal(r.get(mq.GetOptions{}, body).BackoutCount, int32(n%2))
		}
	})
}

func TestOnlyAPipelinedConnectionSeesWhatIsNotOnDisk(t *testing.T) {
	for _, output := range []mq.Persistence{mq.Persistent, mq.NotPersistent} {
		scenario(t, nil, func(r *rig) {
			r.put("input")
			time.Sleep(time.Second)
			synced := make(chan struct{})
			r.disk.SetHook(func(op crashfs.Op, _ string) error {
				if op == crashfs.OpSync {
					<-synced
				}
				return nil
			})
			first, second := r.connect(mq.ConnectOptions{Pipelined: true}), r.connect(mq.ConnectOptions{Pipelined: true})
			// Each step depends on the one before, though only the first is sure to be logged.
			move := func(flow *application, from, to string) {
				flow.get(getInUnit, from)
				must(flow.tryPut(to, putInUnit, func(m *mq.Message) { m.Persistence = output }))
				must(0, flow.conn.Commit(r.Context()))
			}
			move(first, "input", "middle")
			move(second, "middle", "output")

			browsed := r.another().startGet(mq.GetOptions{Browse: mq.BrowseFirst})
			got := r.startGet(getInUnit)
			flushed := make(chan error, 1)
			go func() { flushed <- second.conn.Flush(r.Context()) }()
			time.Sleep(time.Hour)
			synctest.Wait()
			r.equal(len(browsed)+len(got)+len(flushed), 0)
			close(synced)
			r.equal(<-browsed, "output")
			r.equal(<-got, "output")
			r.equal(<-flushed, nil)
		})
	}
}

func TestCloseRefusesCallsBeforeItBacksOut(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.put("payment")
		r.get(mq.GetOptions{Syncpoint: true}, "payment")
		// A call admitted now could be a Commit, which would find the unit empty and succeed.
		var during error
		r.disk.SetHook(func(op crashfs.Op, _ string) error {
			if op == crashfs.OpSync {
				_, during = r.conn.Status(r.Context())
			}
			return nil
		})
		r.fails(r.conn.Close(), nil)
		r.disk.SetHook(nil)
		r.fails(during, mq.ErrConnectionClosed)
		r.equal(r.another().get(mq.GetOptions{}, "payment").BackoutCount, int32(1))
	})
}

func TestACommitThatRacesWithCloseTellsTheTruth(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		for range 2000 {
			a := r.another()
			must(a.tryPut("payment", putInUnit, notPersistent))
			var closing sync.WaitGroup
			closing.Go(func() { _ = a.conn.Close() })
			runtime.Gosched()
			committed := a.conn.Commit(r.Context()) == nil
			closing.Wait()
			r.equal(len(r.drain(r.queue)) == 1, committed)
		}
	})
}
