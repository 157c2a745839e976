package qmgr_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/mq"
)

// A modelMessage is a message on the model's queue, which is a list in delivery order.
type modelMessage struct {
	number, colour, correlation int
	priority                    int32
	persistent                  bool
	deadline                    time.Time
	backouts                    int32
	holder                      *modelReader // whose unit of work has got it
	locker                      *modelReader
}

func (m *modelMessage) compare(other *modelMessage) int {
	if m.priority != other.priority {
		return int(other.priority - m.priority)
	}
	return m.number - other.number
}

type modelReader struct {
	conn   mq.Conn
	queue  mq.Object
	wants  func(*modelMessage) bool
	cursor *modelMessage
}

type readerModel struct {
	*rig
	random   *rand.Rand
	messages []*modelMessage
	readers  []*modelReader
	puts     int
}

func (m *readerModel) connectReaders() {
	m.readers = nil
	for _, kind := range []struct {
		selector string
		wants    func(*modelMessage) bool
	}{
		{"", func(*modelMessage) bool { return true }},
		{"colour = 0", func(e *modelMessage) bool { return e.colour == 0 }},
		{"colour <> 1 AND JMSPriority < 2", func(e *modelMessage) bool { return e.colour != 1 && e.priority < 2 }},
		{"Root.MQMD.BackoutCount > 0", func(e *modelMessage) bool { return e.backouts > 0 }},
	} {
		conn := must(m.manager.Connect(mq.ConnectOptions{}))
		queue := must(conn.OpenObject(m.Context(), mq.ObjectDescriptor{Name: "Q", Selector: kind.selector}, everyUse))
		m.readers = append(m.readers, &modelReader{conn: conn, queue: queue, wants: kind.wants})
	}
}

func (m *readerModel) putOne() {
	m.puts++
	added := &modelMessage{number: m.puts, colour: m.random.IntN(3), correlation: m.random.IntN(3), priority: m.random.Int32N(3), persistent: m.random.IntN(4) > 0}
	m.put(fmt.Sprint(added.number), priority(added.priority), correlation(id(fmt.Sprint(added.correlation))), func(message *mq.Message) {
		message.Properties.Set("colour", added.colour)
		if !added.persistent {
			notPersistent(message)
		}
		if added.deadline = time.Now().Add(24 * time.Hour); m.random.IntN(5) == 0 {
			message.Expiry, added.deadline = 25, time.Now().Add(2500*time.Millisecond)
		}
	})
	at, _ := slices.BinarySearchFunc(m.messages, added, (*modelMessage).compare)
	m.messages = slices.Insert(m.messages, at, added)
}

func (m *readerModel) read(r *modelReader) {
	options := mq.GetOptions{Properties: mq.PropertiesApart, Browse: mq.Browse(m.random.IntN(5) % 3)}
	if options.Browse == mq.NoBrowse {
		options.Syncpoint = m.random.IntN(3) > 0
	} else {
		options.Lock = m.random.IntN(4) == 0
		m.each(func(e *modelMessage) {
			if e.locker == r {
				e.locker = nil
			}
		})
	}
	if m.random.IntN(4) == 0 {
		options.CorrelationID = id(fmt.Sprint(m.random.IntN(3)))
	}
	if options.Browse == mq.BrowseFirst {
		r.cursor = nil
	}
	matches := func(e *modelMessage) bool {
		return e.holder == nil && r.wants(e) && time.Now().Before(e.deadline) &&
			(options.CorrelationID.IsZero() || options.CorrelationID == id(fmt.Sprint(e.correlation))) &&
			(options.Browse != mq.BrowseNext || r.cursor == nil || e.compare(r.cursor) > 0)
	}
	at := slices.IndexFunc(m.messages, func(e *modelMessage) bool { return e.locker == r && matches(e) })
	if at < 0 {
		at = slices.IndexFunc(m.messages, func(e *modelMessage) bool { return e.locker == nil && matches(e) })
	}
	got, err := r.queue.Get(m.Context(), options)
	if at < 0 {
		m.fails(err, mq.ErrNoMessageAvailable)
		return
	}
	want := m.messages[at]
	if err != nil || string(got.Body) != fmt.Sprint(want.number) || got.BackoutCount != want.backouts {
		m.Fatalf("with %+v got %+v, %v; want %+v", options, got, err, want)
	}
	switch want.locker = nil; {
	case options.Browse != mq.NoBrowse:
		if r.cursor = want; options.Lock {
			want.locker = r
		}
	case options.Syncpoint:
		want.holder = r
	default:
		m.messages = slices.Delete(m.messages, at, at+1)
	}
}

func (m *readerModel) each(change func(*modelMessage)) {
	for _, e := range m.messages {
		change(e)
	}
}

func (m *readerModel) step() {
	switch r, roll := m.readers[m.random.IntN(len(m.readers))], m.random.IntN(200); {
	case roll < 50:
		m.putOne()
	case roll < 165:
		m.read(r)
	case roll < 175:
		must(0, r.conn.Commit(m.Context()))
		m.messages = slices.DeleteFunc(m.messages, func(e *modelMessage) bool { return e.holder == r })
	case roll < 195:
		must(0, r.conn.Backout(m.Context()))
		m.each(func(e *modelMessage) {
			if e.holder == r {
				e.holder, e.backouts = nil, e.backouts+1
			}
		})
	case roll < 199:
		time.Sleep(time.Second)
	default:
		m.losePower()
		m.messages = slices.DeleteFunc(m.messages, func(e *modelMessage) bool { return !e.persistent })
		m.each(func(e *modelMessage) { e.holder, e.locker = nil, nil })
		m.connectReaders()
	}
}

func TestSelectiveReadersAgreeWithAModel(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			scenario(t, nil, func(r *rig) {
				m := &readerModel{rig: r, random: rand.New(rand.NewPCG(seed, 0))}
				m.connectReaders()
				for range 1500 {
					m.step()
				}
			})
		})
	}
}

func TestASelectiveReaderMissesNothingOfALargeBackout(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		const count = 400 // more than a queue remembers of the messages that came back
		selective := must(r.conn.OpenObject(r.Context(), mq.ObjectDescriptor{Name: "Q", Selector: "JMSPriority = 0"}, mq.OpenInput))
		for n := range count + 1 {
			r.put(fmt.Sprint(n), notPersistent)
		}
		for range count {
			must(r.queue.Get(r.Context(), mq.GetOptions{Syncpoint: true}))
		}
		r.equal(string(must(selective.Get(r.Context(), mq.GetOptions{})).Body), fmt.Sprint(count))
		must(0, r.conn.Backout(r.Context()))
		for n := range count {
			r.equal(string(must(selective.Get(r.Context(), mq.GetOptions{})).Body), fmt.Sprint(n))
		}
	})
}

func TestCompetingReadersEachGetWholeGroupsOnce(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrMaxMessageLength: {Int: 16}}, func(r *rig) {
		const writers, groups, members = 3, 30, 3
		body := func(writer, group, member int) string {
			return strings.Repeat(fmt.Sprintf("%d.%02d.%d;", writer, group, member), 6)
		}
		var work sync.WaitGroup
		var mu sync.Mutex
		var got, want []string
		for reader := range 4 {
			a := r.another()
			work.Go(func() {
				options := mq.GetOptions{LogicalOrder: true, CompleteMessage: true, AllMessages: reader%2 == 0, Syncpoint: true, Wait: time.Minute}
				for group, turn := "", 0; ; {
					message, err := a.queue.Get(a.Context(), options)
					if errors.Is(err, mq.ErrNoMessageAvailable) {
						return
					}
					if group += string(must(message, err).Body); message.Flags&mq.FlagLastInGroup == 0 {
						continue
					}
					if turn++; turn%3 == 0 {
						must(0, a.conn.Backout(a.Context()))
					} else {
						must(0, a.conn.Commit(a.Context()))
						mu.Lock()
						got = append(got, group)
						mu.Unlock()
					}
					group = ""
				}
			})
		}
		for writer := range writers {
			for group := range groups {
				want = append(want, body(writer, group, 0)+body(writer, group, 1)+body(writer, group, 2))
			}
			a := r.another()
			work.Go(func() {
				for n := range groups * members {
					must(a.tryPut(body(writer, n/members, n%members), mq.PutOptions{LogicalOrder: true}, func(m *mq.Message) {
						if m.Flags = mq.FlagSegmentationAllowed | mq.FlagInGroup; n%members == members-1 {
							m.Flags |= mq.FlagLastInGroup
						}
					}))
				}
			})
		}
		work.Wait()
		slices.Sort(got)
		r.equal(strings.Join(got, "\n"), strings.Join(want, "\n"))
	})
}

func TestAFullDiskDoesNotLeaveAnExpiredMessageInTheWay(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrMaxDepth: {Int: 1 << 20}}, func(r *rig) {
		r.put(strings.Repeat("x", 200_000), func(m *mq.Message) {
			m.Expiry, m.Report, m.ReplyToQueue = 10, mq.ReportExpirationWithFullData, "Q"
		})
		r.put("behind it")
		r.restart() // so that the get comes before the first sweep
		r.disk.SetCapacity(r.disk.Used() + 1<<20)
		for err := error(nil); err == nil; {
			_, err = r.tryPut(strings.Repeat("x", 2000), mq.PutOptions{}, correlation(id("filler")))
		}
		for err := error(nil); err == nil; err = r.conn.Commit(r.Context()) { // use up the room for moves too
			must(r.queue.Get(r.Context(), mq.GetOptions{CorrelationID: id("filler"), Syncpoint: true}))
			must(r.tryPut(strings.Repeat("x", 50_000), putInUnit))
		}
		time.Sleep(time.Second)
		r.get(mq.GetOptions{}, "behind it")
	})
}

func TestALeaseReportsDeliveryWhenItIsAccepted(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		must(0, r.manager.DefineQueue("R", nil, false))
		reports := func() int { return must(r.manager.QueueStatus("R")).Depth }
		r.put("payment", func(m *mq.Message) { m.Report, m.ReplyToQueue = mq.ReportDelivery, "R" })
		for _, accept := range []bool{false, true} {
			_, lease, err := r.conn.Lease(r.Context(), r.queue, mq.GetOptions{})
			r.equal(reports(), 0)
			if must(0, err); accept {
				must(0, lease.Accept(r.Context()))
			}
			lease.Release()
		}
		r.equal(reports(), 1)
	})
}

func TestStatusDescribesQueuesAndConnections(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		start := time.Now()
		r.put("oldest")
		time.Sleep(time.Minute)
		r.put("urgent", priority(9))
		r.put("most urgent", priority(9))
		r.get(mq.GetOptions{Syncpoint: true}, "urgent")
		status := must(r.manager.QueueStatus("Q"))
		r.equal(fmt.Sprint(status.Depth, status.Uncommitted, status.Readers, status.OldestAge, status.LastGet.Sub(start)), "2 1 1 1m0s 1m0s")

		conn := r.manager.Connections()[0]
		r.equal(fmt.Sprintf("%s %v %v", conn.UserID, conn.UnitBegan.Sub(start), conn.Handles[0].Queues), "app 1m0s [Q]")
		waiting := r.startGet(mq.GetOptions{CorrelationID: id("none"), Wait: mq.WaitUnlimited})
		must(0, r.manager.StopConnection(conn.ID))
		synctest.Wait()
		r.equal(<-waiting, mq.ErrConnectionBroken)
		r.another().holds("urgent", "most urgent", "oldest")
	})
}

func TestASelectiveReaderDoesNotReadAMessageTwice(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		const backlog = 2000
		selective := must(r.conn.OpenObject(r.Context(), mq.ObjectDescriptor{Name: "Q", Selector: "JMSCorrelationID IS NOT NULL"}, mq.OpenInput))
		for range backlog {
			r.put("unwanted", notPersistent)
		}
		// Reading a message allocates, and the first run, which judges the backlog, is not counted.
		allocations := testing.AllocsPerRun(10, func() {
			r.put("wanted", notPersistent, correlation(id("c")))
			r.equal(string(must(selective.Get(r.Context(), mq.GetOptions{})).Body), "wanted")
		})
		if allocations > backlog/10 {
			r.Errorf("a put and a get behind %d messages allocated %v times", backlog, allocations)
		}
	})
}

func TestAFullDiskDoesNotDropALongReport(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		qmgrtest.Define(r.T, r.manager, "R", nil)
		body := strings.Repeat("x", 1<<20)
		r.put(body, func(m *mq.Message) { m.Report, m.ReplyToQueue = mq.ReportDeliveryWithFullData, "R" })
		r.disk.SetCapacity(r.disk.Used())
		r.getFails(mq.GetOptions{}, mq.ErrQueueSpaceNotAvailable)
		r.getFails(mq.GetOptions{Syncpoint: true}, mq.ErrQueueSpaceNotAvailable)
		_, lease, err := r.conn.Lease(r.Context(), r.queue, mq.GetOptions{})
		r.fails(must(lease, err).AcceptIn(r.conn.Begin()), mq.ErrQueueSpaceNotAvailable)
		lease.Release()

		r.disk.SetCapacity(1 << 40)
		r.get(mq.GetOptions{}, body)
		r.equal(must(r.manager.QueueStatus("R")).Depth, 1)
	})
}
