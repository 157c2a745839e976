package qmgr_test

import (
	"testing"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

func TestAConnectionThatEndsTriggersOnceForWhatItHadLeased(t *testing.T) {
	const initiation = "SYSTEM.DEFAULT.INITIATION.QUEUE"
	attributes := mq.Attributes{mq.AttrTriggerControl: {Int: 1}, mq.AttrInitiationQueue: {Text: initiation}, mq.AttrProcessName: {Text: "P"}}
	scenario(t, attributes, func(r *rig) {
		must(0, r.manager.DefineObject(object.Process, "P", nil))
		monitor := must(must(r.manager.Connect(mq.ConnectOptions{})).Open(r.Context(), initiation, mq.OpenInput))
		r.put("leased")
		must(r.conn.Open(r.Context(), "Q", mq.OpenInputShared))
		_, _, err := r.conn.Lease(r.Context(), r.queue, mq.GetOptions{})
		r.fails(err, nil)
		r.fails(r.conn.Close(), nil)
		r.equal(len(r.drain(monitor)), 1)
	})
}
