package bench

import (
	"strconv"
	"testing"
	"time"

	"github.com/sluicemq/sluice/mq"
)

// BenchmarkTwoPhaseCommit moves a 1 KiB message in a unit of work and in an XA branch,
// in turns. A branch needs two syncs where a unit needs one.
func BenchmarkTwoPhaseCommit(b *testing.B) {
	rig, ctx := newQueueRig(b, b.TempDir()), b.Context()
	q, message, xa := rig.filled("Q", 1), numbered(0, 1<<10), rig.conn.XA()
	move := func() {
		must(q.Get(ctx, mq.GetOptions{Syncpoint: true}))
		must(0, q.Put(ctx, message, mq.PutOptions{Syncpoint: true}))
	}
	var local, global time.Duration
	for n := 0; b.Loop(); n++ {
		start := time.Now()
		move()
		must(0, rig.conn.Commit(ctx))
		must(0, rig.conn.Flush(ctx))
		local += time.Since(start)

		start, xid := time.Now(), mq.XID{Global: strconv.Itoa(n)}
		must(0, xa.Start(ctx, xid, mq.XANoFlags))
		move()
		must(0, xa.End(ctx, xid, mq.XASuccess))
		must(xa.Prepare(ctx, xid))
		must(0, xa.Commit(ctx, xid, false))
		global += time.Since(start)
	}
	b.ReportMetric(float64(global)/float64(local), "xa/local")
}
