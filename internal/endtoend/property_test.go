package endtoend

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

// Random calls go to a queue manager and to a model (model_test.go), and every
// answer must be the same. The power fails at a random disk operation. Each call
// is atomic, and on disk when it returns, so the next start must show what the
// model had either before or after the one call that was under way.

var seeds = flag.Uint64("seeds", 10, "how many seeds to compare with the model")

const expiringQueue = "EXPIRING"

var (
	modelQueues        = []string{"PLAIN", expiringQueue, "SUB.ALL", "SUB.SPORT"}
	modelTopics        = []string{"news/sport", "news/weather", "prices"}
	modelSubscriptions = map[string]string{"SUB.ALL": "news/#", "SUB.SPORT": "news/sport"} // and their queues

	errDiffers = errors.New("the queue manager differs from the model")
)

type comparison struct {
	random *rand.Rand
	disk   *crashfs.FS
	off    atomic.Bool
	fuse   atomic.Int32 // if it is lit, the power goes after so many changes to the log
	model  *model
	before *model // what a restart would have kept before the last call
	serial int
	calls  []string
	counts map[string]int // of each kind of call, and of those that the power loss struck

	manager *qmgr.Manager
	clients []*modelClient

	// A fault can be planted in the disk, or between the test and the queue manager.
	diskFault crashfs.Hook
	connFault func(mq.Conn) mq.Conn
}

func newComparison(seed uint64, counts map[string]int) *comparison {
	return &comparison{random: rand.New(rand.NewPCG(seed, 1)), model: newModel(), counts: counts}
}

func (c *comparison) run(t *testing.T, starts int) (err error) {
	synctest.Test(t, func(*testing.T) {
		c.disk = crashfs.New()
		manager := must(qmgr.Open(qmgr.Config{Store: store.Options{FS: c.disk, Tuning: tuning}}))
		for _, name := range modelQueues {
			must(0, manager.DefineQueue(name, nil, false))
		}
		must(0, manager.Close())
		c.before = c.model.afterRestart()
		for range starts {
			c.schedulePowerLoss()
			if err = c.boot(); err != nil && (errors.Is(err, errDiffers) || !c.off.Load()) {
				err = fmt.Errorf("%w\nafter these calls:\n%s", err, strings.Join(c.calls[max(0, len(c.calls)-60):], "\n"))
				return
			}
			c.disk, err = c.disk.AfterPowerLoss(c.random), nil
		}
	})
	return err
}

func (c *comparison) schedulePowerLoss() {
	target := []string{"log", "log", "log", "log", "checkpoint", "kept", "spare"}[c.random.IntN(7)]
	countdown := c.random.IntN(map[string]int{"log": 200, "checkpoint": 12, "kept": 4, "spare": 30}[target])
	var mu sync.Mutex
	disk := c.disk
	c.off.Store(false)
	c.fuse.Store(0)
	disk.SetHook(func(op crashfs.Op, name string) error {
		mu.Lock()
		defer mu.Unlock()
		if strings.HasPrefix(name, target) {
			countdown--
		}
		if countdown == -1 || strings.HasPrefix(name, "log") && c.fuse.Add(-1) == 0 {
			c.off.Store(true)
			disk.Halt()
		}
		if c.diskFault != nil {
			return c.diskFault(op, name)
		}
		return nil
	})
}

// boot starts the queue manager, checks what it has kept, and makes calls until the power goes.
func (c *comparison) boot() (err error) {
	if c.manager, err = qmgr.Open(qmgr.Config{Store: store.Options{FS: c.disk, Tuning: tuning}}); err != nil {
		return err
	}
	defer c.manager.Close()
	defer c.disk.Halt()
	c.clients = make([]*modelClient, 3)
	for i := range c.clients {
		if c.clients[i], err = c.connect(fmt.Sprint("client", i)); err != nil {
			return err
		}
	}
	if err := c.checkRecovered(); err != nil {
		return err
	}
	c.calls = append(c.calls, "restart")
	for step := 0; step < 300 && err == nil; step++ {
		c.before = c.model.afterRestart()
		err = c.step(c.clients[c.random.IntN(len(c.clients))])
	}
	if err == nil {
		c.before = c.model.afterRestart()
	}
	return err
}

func (c *comparison) checkRecovered() error {
	synctest.Wait() // for the delayed messages that are due
	found, err := c.observe()
	if err != nil || c.manager.Err() != nil {
		return cmp.Or(err, c.manager.Err())
	}
	var differences []string
	for _, candidate := range []*model{c.model.afterRestart(), c.before} {
		candidate.deliverDue()
		text := found.differences(candidate.view())
		if text == "" {
			c.model, c.before = candidate, candidate.afterRestart()
			return nil
		}
		differences = append(differences, text)
	}
	return fmt.Errorf("%w after a restart:\n%sor, without the last call:\n%s", errDiffers, differences[0], differences[1])
}

func (c *comparison) observe() (view, error) {
	ctx, v := context.Background(), view{}
	client, err := c.connect("observer")
	if err != nil {
		return nil, err
	}
	defer client.conn.Close()
	for name, queue := range client.queues {
		err = errors.Join(err, drain(queue, mq.BrowseNext, func(m *mq.Message) { v.add(name, describeMessage(m)) }))
		if name != expiringQueue {
			depth, inquireErr := depthOf(queue)
			v.add("depth of "+name, depth)
			err = errors.Join(err, inquireErr)
		}
	}
	delayQueue, inquireErr := c.manager.Queue("SYSTEM.DDELAY.LOCAL.QUEUE")
	v.add("delayed", delayQueue[mq.AttrCurrentDepth].Int)

	xids, recoverErr := client.conn.XA().Recover(ctx)
	for _, t := range c.manager.Transactions() {
		if slices.Contains(xids, t.XID) {
			v.add("branch "+t.XID.Global, t.State != qmgr.TransactionPrepared)
		}
	}
	for _, status := range c.manager.Subscriptions() {
		v.add("subscription "+status.Attributes[mq.AttrSubName].Text, true)
	}
	all, subscribeErr := client.conn.Subscribe(ctx, mq.NewSubscription("#"))
	if err = errors.Join(err, inquireErr, recoverErr, subscribeErr); err != nil {
		return nil, err
	}
	return v, drain(all.Queue(), mq.NoBrowse, func(m *mq.Message) {
		topic, _ := m.Properties.Get(mq.PropertyTopic)
		v.add(fmt.Sprint("retained on ", topic), describeMessage(m))
	})
}

func drain(queue mq.Object, browse mq.Browse, each func(*mq.Message)) error {
	for {
		message, err := queue.Get(context.Background(), mq.GetOptions{Browse: browse, Properties: mq.PropertiesApart})
		if errors.Is(err, mq.ErrNoMessageAvailable) {
			return nil
		} else if err != nil {
			return err
		}
		each(message)
	}
}

func depthOf(queue mq.Object) (int32, error) {
	attributes, err := queue.Inquire(context.Background(), mq.AttrCurrentDepth)
	return attributes[mq.AttrCurrentDepth].Int, err
}

func describeMessage(m *mq.Message) string {
	colour, _ := m.Properties.Get("colour")
	return describe(m.Body, m.Priority, m.Persistence == mq.Persistent, m.BackoutCount, colour == "red")
}

func TestRandomCallsAndPowerLossesAgreeWithAModel(t *testing.T) {
	t.Parallel()
	counts := map[string]int{}
	for seed := range *seeds {
		if err := newComparison(seed, counts).run(t, 12); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	t.Log(counts)
	for _, call := range []string{"put", "get", "publish", "prepare", "xa commit", "xa rollback"} {
		if counts["struck "+call] == 0 {
			t.Errorf("no power loss struck a %s", call)
		}
	}
	for _, call := range []string{"xa commit after a restart", "xa rollback after a restart", "resolve", "forget", "browse", "disconnect"} {
		if counts[call] == 0 {
			t.Errorf("there was no %s", call)
		}
	}
}

// eagerConn commits a branch when it is asked only to prepare it.
type eagerConn struct{ mq.Conn }

type eagerXA struct{ mq.XA }

func (c eagerConn) XA() mq.XA { return eagerXA{c.Conn.XA()} }

func (xa eagerXA) Prepare(ctx context.Context, xid mq.XID) (bool, error) {
	readOnly, err := xa.XA.Prepare(ctx, xid)
	if err == nil && !readOnly {
		err = xa.Commit(ctx, xid, false)
	}
	return readOnly, err
}

// carelessConn commits when it is asked to back out.
type carelessConn struct{ mq.Conn }

func (c carelessConn) Backout(ctx context.Context) error { return c.Commit(ctx) }

func TestTheModelNoticesPlantedFaults(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*comparison){
		"a prepare that commits": func(c *comparison) { c.connFault = func(conn mq.Conn) mq.Conn { return eagerConn{conn} } },
		"a backout that commits": func(c *comparison) { c.connFault = func(conn mq.Conn) mq.Conn { return carelessConn{conn} } },
		"a log that is not synced": func(c *comparison) {
			c.diskFault = func(op crashfs.Op, name string) error {
				if op == crashfs.OpSync && strings.HasPrefix(name, "log") {
					return crashfs.ErrSkip
				}
				return nil
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(40) {
				c := newComparison(seed, map[string]int{})
				if plant(c); errors.Is(c.run(t, 12), errDiffers) {
					return
				}
			}
			t.Error("no seed found it")
		})
	}
}
