package qmgr_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

var (
	retaining       = mq.PutOptions{Publish: mq.PublishOptions{Retain: true}}
	retainingInUnit = mq.PutOptions{Publish: mq.PublishOptions{Retain: true}, Syncpoint: true}
)

func (a *application) tryPublish(topic, body string, options mq.PutOptions, edits ...edit) error {
	message := mq.NewMessage([]byte(body))
	for _, edit := range edits {
		edit(message)
	}
	return a.conn.Put1(a.Context(), mq.ObjectDescriptor{Type: mq.ObjectTopic, TopicString: topic}, message, options)
}

func (a *application) publish(topic, body string, options mq.PutOptions, edits ...edit) {
	a.Helper()
	a.fails(a.tryPublish(topic, body, options, edits...), nil)
}

// subscribe makes a managed subscription, which is durable, and may be resumed, if it has a name.
func (a *application) subscribe(topic, name string) mq.Subscription {
	sd := mq.NewSubscription(topic)
	if sd.Name = name; name != "" {
		sd.Options |= mq.SubscribeDurable | mq.SubscribeResume | mq.SubscribeAnyUser
	}
	return must(a.conn.Subscribe(a.Context(), sd))
}

// drain gets all that a queue holds, and returns the bodies.
func (a *application) drain(queue mq.Object) (bodies []string) {
	for {
		message, err := queue.Get(a.Context(), mq.GetOptions{Properties: mq.PropertiesApart})
		if err != nil {
			if !errors.Is(err, mq.ErrNoMessageAvailable) {
				a.Error(err)
			}
			return bodies
		}
		bodies = append(bodies, string(message.Body))
	}
}

func (a *application) receives(s mq.Subscription, want string) {
	a.Helper()
	a.equal(strings.Join(a.drain(s.Queue()), " "), want)
}

func managedQueues(m *qmgr.Manager) []string {
	return slices.DeleteFunc(m.QueueNames(), func(name string) bool { return !strings.HasPrefix(name, "SYSTEM.MANAGED.") })
}

func (r *rig) retainedDepth() int {
	return int(must(r.manager.Queue("SYSTEM.RETAINED.PUB.QUEUE"))[mq.AttrCurrentDepth].Int)
}

func TestDurableSubscriptionsAndRetainedPublicationsSurvivePowerLoss(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.subscribe("price/#", "keeps")
		r.subscribe("price/#", "")
		r.publish("price/eur", "old", retaining)
		r.publish("price/eur", "new", retaining)
		r.publish("price/gbp", "fleeting", retaining, notPersistent)
		r.publish("price/usd", "uncommitted", retainingInUnit)
		r.losePower()

		r.equal(len(r.manager.Subscriptions()), 1)
		r.equal(len(managedQueues(r.manager)), 1)
		r.equal(r.retainedDepth(), 1)
		r.publish("price/chf", "later", mq.PutOptions{})
		r.receives(r.subscribe("price/#", "keeps"), "old new later")
		r.receives(r.subscribe("price/#", ""), "new")
	})
}

func TestRemovedSubscriptionLeavesNoQueueAfterPowerLoss(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		s := r.subscribe("a", "goes")
		r.publish("a", "unread", mq.PutOptions{})
		r.fails(s.Remove(r.Context()), nil)
		r.equal(len(managedQueues(r.manager)), 1) // its handle is still open
		r.losePower()
		r.equal(len(managedQueues(r.manager))+len(r.manager.Subscriptions()), 0)
	})
}

func TestLateSubscriberIsNotServedAgainAtRestart(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.publish("a", "value", retainingInUnit)
		r.subscribe("a", "during")
		r.fails(r.conn.Commit(r.Context()), nil)
		r.subscribe("a", "after")
		r.losePower()
		r.restart()
		r.receives(r.subscribe("a", "during"), "value")
		r.receives(r.subscribe("a", "after"), "value")
	})
}

func TestLateSubscriberEndsWithTheNewestValue(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.publish("a", "older", retainingInUnit)
		s := r.subscribe("a", "")
		r.publish("a", "newer", retainingInUnit)
		r.fails(r.conn.Commit(r.Context()), nil)
		r.receives(s, "newer")
	})
}

// haltAtNextSync stops the machine when the log has been written but not synced,
// so that a power loss can cut it off at any record.
func (r *rig) haltAtNextSync() {
	disk := r.disk
	disk.SetHook(func(op crashfs.Op, name string) error {
		if op == crashfs.OpSync && strings.HasPrefix(name, "log-") {
			disk.Halt()
		}
		return nil
	})
}

func TestPowerLossBetweenACommitAndItsLateDelivery(t *testing.T) {
	old, value := strings.Repeat("o", 1500), strings.Repeat("v", 1500)
	outcomes := map[bool]int{}
	for seed := range uint64(40) {
		scenario(t, nil, func(r *rig) {
			r.publish("a", old, retaining)
			r.publish("a", value, retainingInUnit)
			r.subscribe("a", "late")
			r.haltAtNextSync()
			r.fails(r.conn.Commit(r.Context()), mq.ErrConnectionBroken)
			r.disk = r.disk.AfterPowerLoss(rand.New(rand.NewPCG(seed, 0)))
			r.restart()
			retained := r.drain(r.subscribe("a", "").Queue())[0]
			outcomes[retained == value]++
			r.receives(r.subscribe("a", "late"), strings.Join(slices.Compact([]string{old, retained}), " "))
			r.equal(r.retainedDepth(), 1)
		})
	}
	if len(outcomes) < 2 {
		t.Fatalf("the commit always had the same fate: %v", outcomes)
	}
}

func TestPreparedRetainedPublicationReachesThoseWhoSubscribeMeanwhile(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		xid := mq.XID{Format: 1, Global: "g"}
		r.publish("a", "old", retaining)
		r.subscribe("a", "before")
		r.fails(r.conn.XA().Start(r.Context(), xid, mq.XANoFlags), nil)
		r.publish("a", "new", retainingInUnit)
		r.fails(r.conn.XA().End(r.Context(), xid, mq.XASuccess), nil)
		must(r.conn.XA().Prepare(r.Context(), xid))
		r.losePower()

		before, meanwhile := r.subscribe("a", "before"), r.subscribe("a", "")
		r.fails(r.conn.XA().Commit(r.Context(), xid, false), nil)
		r.receives(before, "old new")
		r.receives(meanwhile, "old new")
		r.equal(r.retainedDepth(), 1)
	})
}

// Whenever a subscriber joins, it must see an unbroken run of values up to the last.
func TestNewSubscribersNeitherMissNorDoubleARetainedPublication(t *testing.T) {
	const last, subscribers = 300, 150
	manager := qmgrtest.New(t)
	connect := func() *application { return &application{T: t, conn: must(manager.Connect(mq.ConnectOptions{}))} }
	connect().publish("n", "0", retaining)
	var running sync.WaitGroup
	published := make(chan struct{}, last)
	running.Go(func() {
		defer close(published)
		for a, i := connect(), 1; i <= last; i++ {
			must(0, a.tryPublish("n", strconv.Itoa(i), []mq.PutOptions{retaining, retainingInUnit}[i%2]))
			published <- struct{}{}
			must(0, a.conn.Commit(t.Context()))
		}
	})
	subscriptions := make([]mq.Subscription, subscribers)
	for i := range subscriptions {
		<-published
		running.Go(func() { subscriptions[i] = connect().subscribe("#", "") })
	}
	running.Wait()
	for _, s := range subscriptions {
		values := connect().drain(s.Queue())
		for i, value := range values {
			if value != strconv.Itoa(last+1-len(values)+i) {
				t.Fatalf("a subscriber saw %v", values)
			}
		}
		if len(values) == 0 {
			t.Fatal("a subscriber saw nothing")
		}
	}
}

// pubsubModel is what durable subscribers must come to hold, and what is retained.
type pubsubModel struct {
	retained map[string]string
	held     map[string][]string // by the subscription's name, which is its topic and a digit
	pending  []pendingPublication
}

type pendingPublication struct {
	topic, body string
	retain      bool
	told        []string // the subscriptions that it was matched against
}

func (m *pubsubModel) commit() {
	for _, p := range m.pending {
		if p.retain {
			m.retained[p.topic] = p.body
		}
		for name := range m.held {
			if slices.Contains(p.told, name) {
				m.held[name] = append(m.held[name], p.body)
			}
		}
	}
	for _, p := range m.pending {
		for name := range m.held {
			if m.retained[p.topic] == p.body && name[:1] == p.topic && !slices.Contains(p.told, name) {
				m.held[name] = append(m.held[name], p.body)
			}
		}
	}
	m.pending = nil
}

func TestPublishSubscribeAgreesWithAModelThroughPowerLosses(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			scenario(t, nil, func(r *rig) {
				random := rand.New(rand.NewPCG(seed, 0))
				model := &pubsubModel{retained: map[string]string{}, held: map[string][]string{}}
				for step := range 150 {
					r.stepPubSub(model, random, strconv.Itoa(step))
				}
			})
		})
	}
}

func (r *rig) stepPubSub(model *pubsubModel, random *rand.Rand, body string) {
	topic := []string{"a", "b"}[random.IntN(2)]
	name := topic + strconv.Itoa(random.IntN(3))
	switch choice := random.IntN(20); {
	case choice < 7:
		p := pendingPublication{topic: topic, body: body, retain: random.IntN(3) > 0}
		for name := range model.held {
			if name[:1] == topic {
				p.told = append(p.told, name)
			}
		}
		r.publish(topic, body, mq.PutOptions{Syncpoint: true, Publish: mq.PublishOptions{Retain: p.retain}})
		model.pending = append(model.pending, p)
	case choice < 10:
		r.fails(r.conn.Commit(r.Context()), nil)
		model.commit()
	case choice < 16:
		if _, exists := model.held[name]; !exists {
			model.held[name] = strings.Fields(model.retained[topic])
		}
		s := r.subscribe(topic, name)
		if choice > 11 {
			r.receives(s, strings.Join(model.held[name], " "))
			model.held[name] = nil
		}
		if choice > 13 {
			r.fails(s.Remove(r.Context()), nil)
			delete(model.held, name)
			for i := range model.pending {
				model.pending[i].told = slices.DeleteFunc(model.pending[i].told, func(told string) bool { return told == name })
			}
		}
		r.fails(errors.Join(s.Close(), s.Queue().Close()), nil)
	case choice == 16:
		r.equal(r.manager.ClearRetained(topic) == nil, model.retained[topic] != "")
		delete(model.retained, topic)
	case choice == 17:
		r.fails(r.conn.Backout(r.Context()), nil)
		model.pending = nil
	default:
		r.disk = r.disk.AfterPowerLoss(random)
		r.restart()
		model.pending = nil
		r.equal(len(managedQueues(r.manager)), len(model.held))
		r.equal(r.retainedDepth(), len(model.retained))
	}
}

func TestAReplacedPublicationDoesNotComeBackAfterPowerLoss(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.publish("price", "stale", retaining)
		r.publish("price", "fleeting", retaining, notPersistent)
		r.losePower()
		r.receives(r.subscribe("price", ""), "")
	})
}

// The race detector is what fails this test: their removal runs beside the rest of the start.
func TestSubscriptionsThatExpiredWhileStoppedAreRemovedByAStart(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		for i := range 20 {
			sd := mq.NewSubscription("a")
			sd.Name, sd.Options, sd.Expiry = fmt.Sprint(i), sd.Options|mq.SubscribeDurable, 10
			must(r.conn.Subscribe(r.Context(), sd))
		}
		r.fails(r.manager.Close(), nil)
		time.Sleep(time.Minute)
		r.manager = qmgrtest.Open(r.T, r.disk)
		synctest.Wait()
		r.equal(len(managedQueues(r.manager)), 0)
	})
}

func TestAPublicationWaitsForTheRemovalOfASubscriptionThatItSkips(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		hasty := r.connect(mq.ConnectOptions{Pipelined: true})
		s := hasty.subscribe("a", "goes")
		r.fails(hasty.conn.Flush(r.Context()), nil)
		r.fails(s.Remove(r.Context()), nil)
		r.publish("a", "payment", mq.PutOptions{})
		r.losePower()
		r.equal(len(r.manager.Subscriptions()), 0) // or it would be back, without the payment
	})
}

func TestNonPersistentCopiesOfOneBodyOutliveACleanRestart(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrNonPersistentClass: {Int: mq.NonPersistentHigh}}, func(r *rig) {
		for _, name := range []string{"ONE", "TWO"} {
			must(0, r.manager.DefineSubscription(name, mq.Attributes{mq.AttrTopicString: {Text: "a"}, mq.AttrSubDestination: {Text: "Q"}}, false))
		}
		r.publish("a", "shared", mq.PutOptions{}, notPersistent)
		r.restart()
		r.restart()
		r.holds("shared", "shared")
	})
}

func TestARegistrationThatChangesItsTopicMissesNothingThatBothMatch(t *testing.T) {
	scenario(t, mq.Attributes{mq.AttrMaxDepth: {Int: 1 << 20}}, func(r *rig) {
		defer r.manager.StartQueuedPubSub()()
		qmgrtest.Define(r.T, r.manager, "REPLIES", nil)
		register := func(n int) {
			r.sendCommand(controlQueue, "RegSub MQPSQName Q MQPSSubName S MQPSTopic "+[]string{"a*", "*b"}[n%2], mq.ID{})
		}
		register(0)
		must(0, r.manager.AlterQueue(controlQueue, mq.Attributes{mq.AttrInhibitGet: {Int: 1}}))
		for n := range 300 {
			register(n + 1)
		}
		must(0, r.manager.AlterQueue(controlQueue, mq.Attributes{mq.AttrInhibitGet: {}}))
		time.Sleep(time.Second) // the reader now starts again
		const publications = 5000
		for range publications {
			r.publish("ab", "", mq.PutOptions{}, notPersistent)
		}
		r.equal(r.depth(), publications)
	})
}
