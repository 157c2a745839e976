package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
	"github.com/sluicemq/sluice/mq"
)

// A queueRig is a queue manager on the real disk, in this process. Its connection is
// pipelined, as a flow's is, so that what is measured is work and not the disk's syncs.
type queueRig struct {
	*testing.B
	manager *qmgr.Manager
	conn    mq.LocalConn
}

func newQueueRig(b *testing.B, folder string) queueRig {
	manager := must(qmgr.Open(qmgr.Config{Store: store.Options{FS: must(vfs.OpenDir(folder))}}))
	closeAtEnd(b, manager)
	return queueRig{b, manager, must(manager.Connect(mq.ConnectOptions{Pipelined: true}))}
}

// filled returns a new queue that holds messages 0 to depth-1.
func (r queueRig) filled(name string, depth int) mq.Object {
	must(0, r.manager.DefineQueue(name, mq.Attributes{mq.AttrMaxDepth: {Int: 999_999_999}}, false))
	q := must(r.conn.Open(r.Context(), name, mq.OpenInput|mq.OpenOutput))
	for n := range depth {
		must(0, q.Put(r.Context(), numbered(n, 256), mq.PutOptions{}))
	}
	must(0, r.conn.Flush(r.Context()))
	return q
}

// BenchmarkPutAndGet is the plain path: a 1 KiB message in and out of an empty queue.
func BenchmarkPutAndGet(b *testing.B) {
	for name, persistence := range map[string]mq.Persistence{"persistent": mq.Persistent, "not-persistent": mq.NotPersistent} {
		b.Run(name, func(b *testing.B) {
			q, message := newQueueRig(b, b.TempDir()).filled("Q", 0), numbered(0, 1<<10)
			message.Persistence = persistence
			b.ReportAllocs()
			start := cpuTime()
			for b.Loop() {
				must(0, q.Put(b.Context(), message, mq.PutOptions{NewMessageID: true}))
				must(q.Get(b.Context(), mq.GetOptions{}))
			}
			b.ReportMetric(float64(cpuTime()-start)/float64(b.N), "cpu-ns/op")
		})
	}
}

// BenchmarkGetByCorrelationID gets random persistent messages from a queue of 1,000 and
// from one of 1,000,000, in turns, and puts them back. An application's get waits for
// its sync. A pipelined one does not, so it shows the look-up and the read alone.
//
// Target: deep/shallow at most 2 for an application.
func BenchmarkGetByCorrelationID(b *testing.B) {
	const round = 250
	r, names, depths := newQueueRig(b, b.TempDir()), [2]string{"SHALLOW", "DEEP"}, [2]int{1000, 1_000_000}
	queues := [2]mq.Object{r.filled(names[0], depths[0]), r.filled(names[1], depths[1])}
	timeRound := func(reader mq.Conn, i int) time.Duration {
		wanted := map[mq.ID]*mq.Message{}
		for len(wanted) < round {
			message := numbered(rand.N(depths[i]), 256)
			wanted[message.CorrelationID] = message
		}
		in := must(reader.Open(b.Context(), names[i], mq.OpenInput))
		defer in.Close()
		start := cpuTime()
		for id := range wanted {
			must(in.Get(b.Context(), mq.GetOptions{CorrelationID: id}))
		}
		spent := cpuTime() - start
		for _, message := range wanted {
			must(0, queues[i].Put(b.Context(), message, mq.PutOptions{}))
		}
		must(0, r.conn.Flush(b.Context()))
		return spent
	}
	timeRound(r.conn, 0) // the first get builds the index
	timeRound(r.conn, 1)
	for name, reader := range map[string]mq.Conn{"application": must(r.manager.Connect(mq.ConnectOptions{})), "pipelined": r.conn} {
		b.Run(name, func(b *testing.B) {
			var spent [2]time.Duration
			for b.Loop() {
				spent[0] += timeRound(reader, 0)
				spent[1] += timeRound(reader, 1)
			}
			b.ReportMetric(float64(spent[1])/float64(b.N*round), "cpu-ns/deep-get")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "deep/shallow")
		})
	}
}

// BenchmarkSelectiveReader sends messages to a waiting reader with a selector, behind
// no others and behind 100,000 that it does not want.
//
// Target: deep/shallow about 1.
func BenchmarkSelectiveReader(b *testing.B) {
	r := newQueueRig(b, b.TempDir())
	sender := func(name string, depth int) func() time.Duration {
		out, got := r.filled(name, depth), make(chan struct{})
		in := must(r.conn.OpenObject(b.Context(), mq.ObjectDescriptor{Name: name, Selector: "wanted"}, mq.OpenInput))
		go func() {
			for {
				if _, err := in.Get(b.Context(), mq.GetOptions{Wait: mq.WaitUnlimited, Properties: mq.PropertiesApart}); err != nil {
					return
				}
				got <- struct{}{}
			}
		}()
		message := numbered(0, 256)
		message.Properties.Set("wanted", true)
		return func() time.Duration {
			start := cpuTime()
			for range 2000 {
				must(0, out.Put(b.Context(), message, mq.PutOptions{}))
				<-got
			}
			return cpuTime() - start
		}
	}
	shallow, deep := sender("SHALLOW", 0), sender("DEEP", 100_000)
	deep() // the reader judges the backlog once
	var spent [2]time.Duration
	for b.Loop() {
		spent[0] += shallow()
		spent[1] += deep()
	}
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "deep/shallow")
}

// BenchmarkIdleQueues gives a queue manager 10,000 queues, each with a
// message that expires tomorrow, and leaves it alone.
//
// Targets: MiB-resident under 100, and %-cpu about 0.
func BenchmarkIdleQueues(b *testing.B) {
	const queues, idle = 10_000, 5 * time.Second
	for b.Loop() {
		folder := b.TempDir()
		r := newQueueRig(b, folder)
		for n := range queues {
			name, message := fmt.Sprint("IDLE.", n), numbered(n, 256)
			message.Expiry = 24 * 36000
			must(0, r.manager.DefineQueue(name, nil, false))
			must(0, r.conn.Put1(b.Context(), mq.ObjectDescriptor{Name: name}, message, mq.PutOptions{}))
		}
		time.Sleep(time.Second)
		debug.FreeOSMemory()
		start := cpuTime()
		time.Sleep(idle)
		b.ReportMetric(100*float64(cpuTime()-start)/float64(idle), "%-cpu")
		b.ReportMetric(procNumber(os.Getpid(), "status", "VmRSS")*1024/mebibyte, "MiB-resident")
	}
}
