package qmgr_test

import (
	"sync"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

const initiationQueue = "SYSTEM.DEFAULT.INITIATION.QUEUE"

func triggered(kind int32) mq.Attributes {
	return mq.Attributes{
		mq.AttrTriggerControl: {Int: 1}, mq.AttrTriggerType: {Int: kind},
		mq.AttrInitiationQueue: {Text: initiationQueue}, mq.AttrProcessName: {Text: "P"},
	}
}

// monitor defines the process P, and opens the initiation queue on a connection of its own.
func (r *rig) monitor() mq.Object {
	must(0, r.manager.DefineObject(object.Process, "P", nil))
	return must(must(r.manager.Connect(mq.ConnectOptions{})).Open(r.Context(), initiationQueue, mq.OpenInputShared))
}

func TestAConnectionThatEndsTriggersOnceForWhatItHadLeased(t *testing.T) {
	scenario(t, triggered(mq.TriggerFirst), func(r *rig) {
		monitor := r.monitor()
		r.put("leased")
		must(r.conn.Open(r.Context(), "Q", mq.OpenInputShared))
		_, _, err := r.conn.Lease(r.Context(), r.queue, mq.GetOptions{})
		r.fails(err, nil)
		r.fails(r.conn.Close(), nil)
		r.equal(len(r.drain(monitor)), 1)
	})
}

func TestAShutdownDoesNotUseUpADepthTrigger(t *testing.T) {
	scenario(t, triggered(mq.TriggerDepth), func(r *rig) {
		for range 30 { // connections end in any order, so make it all but sure that a monitor is last
			r.monitor()
		}
		r.put("waiting")
		r.fails(r.manager.Close(), nil)
		r.manager = qmgrtest.Open(r.T, r.disk)
		r.equal(len(r.drain(r.monitor())), 1)
	})
}

func TestAnAlterationKeepsWhatATriggerHasSwitchedMeanwhile(t *testing.T) {
	scenario(t, triggered(mq.TriggerDepth), func(r *rig) {
		must(0, r.queue.Close())
		r.queue = must(r.conn.Open(r.Context(), "Q", mq.OpenOutput))
		monitor := r.monitor()
		var once sync.Once
		r.disk.SetHook(func(op crashfs.Op, _ string) error {
			if op == crashfs.OpSync {
				once.Do(func() { r.put("during", notPersistent) })
			}
			return nil
		})
		r.alter(mq.AttrMaxDepth, 99)
		r.put("after")
		r.equal(len(r.drain(monitor)), 1)
	})
}
