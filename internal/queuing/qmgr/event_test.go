package qmgr_test

import (
	"errors"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/mq"
)

func TestAStopIsReportedAndStoresWhatHasBeenSwitched(t *testing.T) {
	const events = "SYSTEM.ADMIN.QMGR.EVENT"
	scenario(t, mq.Attributes{mq.AttrMaxDepth: {Int: 1}, mq.AttrDepthHighEvent: {Int: 1}}, func(r *rig) {
		must(0, errors.Join(
			r.manager.AlterQueue(events, mq.Attributes{mq.AttrDefaultPersistence: {Int: 1}}),
			r.manager.AlterManager(mq.Attributes{mq.AttrPerformanceEvent: {Int: 1}})))
		r.put("high", notPersistent)
		r.restart()
		r.equal(must(r.manager.Queue("Q"))[mq.AttrDepthHighEvent].Int, int32(0))
		queue := must(r.conn.Open(r.Context(), events, mq.OpenInput))
		for _, want := range []mq.Reason{mq.EventQueueManagerNotActive, mq.EventQueueManagerActive} {
			r.equal(must(pcf.ReadMessage(must(queue.Get(r.Context(), mq.GetOptions{})))).Reason, want)
		}
	})
}
