package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
	"github.com/sluicemq/sluice/mq"
)

// topicConn returns a connection, with no limit on its handles, to a new queue manager on a real disk.
func topicConn(b *testing.B) (*qmgr.Manager, mq.Conn) {
	manager := must(qmgr.Open(qmgr.Config{Store: store.Options{FS: must(vfs.OpenDir(b.TempDir()))}}))
	closeAtEnd(b, manager)
	must(0, manager.AlterManager(mq.Attributes{mq.AttrMaxHandles: {Int: 999_999_999}}))
	return manager, must(manager.Connect(mq.ConnectOptions{}))
}

// accounts returns a function that publishes to random ones of so many
// subscriptions, and gets each publication. It returns the CPU time of a put.
func accounts(b *testing.B, count int, pattern string, scheme mq.SubscribeOptions) func() time.Duration {
	const first, publications = 100_000, 2000
	manager, conn := topicConn(b)
	must(0, manager.DefineQueue("Q", nil, false))
	queue := must(conn.Open(b.Context(), "Q", mq.OpenInput))
	for i := range count {
		sd := mq.NewSubscription(fmt.Sprintf(pattern, first+i))
		sd.Options, sd.Queue = mq.SubscribeCreate|scheme, queue
		must(conn.Subscribe(b.Context(), sd))
	}
	return func() time.Duration {
		topics := make([]mq.Object, publications)
		for i := range topics {
			od := mq.ObjectDescriptor{Type: mq.ObjectTopic, TopicString: fmt.Sprintf("pay/%d/eur/sent", first+rand.IntN(count))}
			topics[i] = must(conn.OpenObject(b.Context(), od, mq.OpenOutput))
		}
		message := mq.NewMessage(make([]byte, 1<<10))
		message.Persistence = mq.NotPersistent
		began := cpuTime()
		for _, topic := range topics {
			must(0, topic.Put(b.Context(), message, mq.PutOptions{}))
		}
		took := cpuTime() - began
		if depth := must(manager.Queue("Q"))[mq.AttrCurrentDepth].Int; depth != publications {
			b.Fatalf("%d publications made %d copies", publications, depth)
		}
		for _, topic := range topics {
			must(queue.Get(b.Context(), mq.GetOptions{}))
			must(0, topic.Close())
		}
		return took / publications
	}
}

// BenchmarkOneOfManySubscriptions publishes non-persistent 1 KiB messages, which wait
// for no disk, each to a random one of 100 subscriptions and of 100,000, in turns.
//
// Target: times-as-long at most 2.
func BenchmarkOneOfManySubscriptions(b *testing.B) {
	for _, shape := range []struct {
		name, pattern string
		scheme        mq.SubscribeOptions
	}{
		{"exact", "pay/%d/eur/sent", mq.SubscribeTopicWildcards},
		{"levels", "+/%d/#", mq.SubscribeTopicWildcards},
		{"characters", "*/%d/???/s*", mq.SubscribeCharacterWildcards},
	} {
		b.Run(shape.name, func(b *testing.B) {
			few, many := accounts(b, 100, shape.pattern, shape.scheme), accounts(b, 100_000, shape.pattern, shape.scheme)
			runtime.GC()
			for b.Loop() {
				const turns = 21
				var withFew, withMany [turns]time.Duration
				for i := range turns {
					withFew[i], withMany[i] = few(), many()
				}
				slices.Sort(withFew[:])
				slices.Sort(withMany[:])
				b.ReportMetric(float64(withFew[turns/2]), "ns/put-of-100")
				b.ReportMetric(float64(withMany[turns/2]), "ns/put-of-100000")
				b.ReportMetric(float64(withMany[turns/2])/float64(withFew[turns/2]), "times-as-long")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkHundredSubscribers counts all that the process writes for persistent
// 1 MiB publications to 100 durable subscriptions, as a multiple of their bodies.
//
// Target: times-the-body near 1, not 100.
func BenchmarkHundredSubscribers(b *testing.B) {
	const subscribers, publications, size = 100, 40, mebibyte
	for b.Loop() {
		_, conn := topicConn(b)
		var last mq.Subscription
		for i := range subscribers {
			sd := mq.NewSubscription("news")
			sd.Name, sd.Options = fmt.Sprint("reader ", i), sd.Options|mq.SubscribeDurable
			last = must(conn.Subscribe(b.Context(), sd))
		}
		before := procNumber(os.Getpid(), "io", "wchar")
		for i := range publications {
			must(0, conn.Put1(b.Context(), mq.ObjectDescriptor{Type: mq.ObjectTopic, TopicString: "news"}, numbered(i, size), mq.PutOptions{}))
		}
		after := procNumber(os.Getpid(), "io", "wchar")
		for i := range publications {
			if got := must(last.Queue().Get(b.Context(), mq.GetOptions{})); !bytes.Equal(got.Body, numbered(i, size).Body) {
				b.Fatalf("publication %d is %.16s", i, got.Body)
			}
		}
		b.ReportMetric((after-before)/(publications*size), "times-the-body")
	}
	b.ReportMetric(0, "ns/op")
}
