package qmgr_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

var stormSeeds = flag.Int("storms", 3, "how many seeds TestPaymentsSurviveAStorm runs")

// A storm sends numbered payments to IN by every way there is, and moves them to OUT
// by every way there is. Meanwhile other programs and an administrator disturb them,
// the disk fills, and the queue manager stops or loses power. Whatever the
// interleaving, what was acknowledged arrives once, and what was refused never does.
type storm struct {
	*testing.T
	disk    *crashfs.FS
	manager *qmgr.Manager
	serial  atomic.Int64

	mu       sync.Mutex
	outcomes map[string]error // of each payment's put
	cutOff   atomic.Bool      // the power has failed, so an error says nothing
}

var errInDoubt = errors.New("in doubt")

func TestPaymentsSurviveAStorm(t *testing.T) {
	for seed := range uint64(*stormSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, random := &storm{T: t, disk: crashfs.New(), outcomes: map[string]error{}}, rand.New(rand.NewPCG(seed, 0))
				s.manager = qmgrtest.Open(t, s.disk)
				s.define()
				for range 4 {
					s.blow(random)
				}
				s.audit()
			})
		})
	}
}

func number(n int32) mq.Value { return mq.Value{Int: n} }

func text(s string) mq.Value { return mq.Value{Text: s} }

func (s *storm) define() {
	deep := number(1 << 20)
	for name, attributes := range map[string]mq.Attributes{
		"IN": {
			mq.AttrMaxDepth: deep, mq.AttrMaxMessageLength: number(2048), mq.AttrTriggerControl: number(1),
			mq.AttrInitiationQueue: text(initiationQueue), mq.AttrProcessName: text("P"), mq.AttrDepthHighEvent: number(1),
		},
		"OUT":   {mq.AttrMaxDepth: deep, mq.AttrStreamQueue: text("COPY"), mq.AttrStreamQuality: number(mq.StreamMustDuplicate)},
		"COPY":  {mq.AttrMaxDepth: deep},
		"COD":   {mq.AttrMaxDepth: deep},
		"SIDE":  {mq.AttrMaxDepth: number(20), mq.AttrNonPersistentClass: number(mq.NonPersistentHigh)},
		"ALIAS": {mq.AttrQueueType: number(mq.QueueAlias), mq.AttrTarget: text("IN")},
		"MODEL": {mq.AttrQueueType: number(mq.QueueModel), mq.AttrDefinitionType: number(mq.PermanentDynamic)},
	} {
		qmgrtest.Define(s.T, s.manager, name, attributes)
	}
	// With no dead letters, a payment has nowhere else to go.
	must(0, s.manager.AlterManager(mq.Attributes{mq.AttrDeadLetterQueue: {}, mq.AttrPerformanceEvent: number(1), mq.AttrInhibitEvent: number(1)}))
	must(0, s.manager.DefineObject(object.Process, "P", nil))
	must(0, s.manager.DefineSubscription("PAY", mq.Attributes{mq.AttrTopicString: text("pay/#"), mq.AttrSubDestination: text("IN")}, false))
}

// A program has one connection, and ends at its first failure.
type program struct {
	*storm
	ctx    context.Context
	random *rand.Rand
	conn   mq.LocalConn
}

// blow runs the programs until one of the disk's syncs, and then restarts the queue manager.
func (s *storm) blow(random *rand.Rand) {
	ctx, stop := context.WithCancel(s.Context())
	var syncs atomic.Int64
	last, powerLoss, disk, over := 100+random.Int64N(300), random.IntN(3) > 0, s.disk, make(chan struct{})
	disk.SetHook(func(op crashfs.Op, _ string) error {
		if op == crashfs.OpSync && syncs.Add(1) == last {
			if s.cutOff.Store(powerLoss); powerLoss {
				disk.Halt()
			}
			close(over)
		}
		return nil
	})
	var running sync.WaitGroup
	for _, run := range []func(program) error{
		program.pay, program.pay, program.pay, program.move, program.move, program.move,
		program.subscribe, program.useDynamicQueue, program.browse, program.administer,
	} {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		running.Go(func() {
			for ctx.Err() == nil {
				conn, err := s.manager.Connect(mq.ConnectOptions{})
				if err != nil {
					return
				}
				for p := (program{s, ctx, random, conn}); random.IntN(8) > 0 && run(p) == nil; {
					time.Sleep(time.Duration(random.IntN(3)) * 20 * time.Millisecond)
				}
				_ = conn.Close()
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	<-over
	_ = s.manager.Close() // it fails if the power has
	stop()
	running.Wait()
	if disk.SetHook(nil); powerLoss {
		s.disk = disk.AfterPowerLoss(random)
	}
	s.disk.SetCapacity(1 << 40)
	s.cutOff.Store(false)
	s.manager = qmgrtest.Open(s.T, s.disk)
}

func (p program) with(od mq.ObjectDescriptor, options mq.OpenOptions, use func(mq.Object) error) error {
	opened, err := p.conn.OpenObject(p.ctx, od, options)
	if err != nil {
		return err
	}
	defer opened.Close()
	return use(opened)
}

func queueNamed(name string) mq.ObjectDescriptor { return mq.ObjectDescriptor{Name: name} }

func (p program) pay() (err error) {
	name := fmt.Sprintf("%08d", p.serial.Add(1))
	message, options := mq.NewMessage([]byte(strings.Repeat(name, 1+p.random.IntN(200)))), mq.PutOptions{Syncpoint: p.random.IntN(2) == 0}
	message.Report, message.ReplyToQueue, message.Priority = mq.ReportDeliveryWithData, "COD", p.random.Int32N(2)
	if p.random.IntN(4) == 0 {
		options.Delay = time.Duration(p.random.IntN(200)) * time.Millisecond
	}
	switch p.random.IntN(4) {
	case 0:
		err = p.conn.Put1(p.ctx, queueNamed("ALIAS"), message, options)
	case 1:
		message.Body, message.Flags = []byte(strings.Repeat(name, 700)), mq.FlagSegmentationAllowed
		err = p.conn.Put1(p.ctx, queueNamed("IN"), message, options)
	case 2:
		options.Publish.Retain = options.Delay == 0
		err = p.conn.Put1(p.ctx, mq.ObjectDescriptor{Type: mq.ObjectTopic, TopicString: "pay/" + name[7:]}, message, options)
	default:
		err = p.putToList(message, options)
	}
	if err == nil && options.Syncpoint {
		err = p.conn.Commit(p.ctx)
	}
	outcome := err
	if err != nil && p.cutOff.Load() {
		outcome = errInDoubt
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outcomes[name] = outcome
	return err
}

func (p program) putToList(message *mq.Message, options mq.PutOptions) error {
	list, err := p.conn.OpenList(p.ctx, []mq.Destination{{Queue: "IN"}, {Queue: "DYNAMIC"}}, mq.OpenOutput)
	if err != nil {
		return err
	}
	defer list.Close()
	records, err := list.Put(p.ctx, message, options)
	if records == nil {
		return err
	}
	return records[0].Err
}

func (p program) move() error {
	od := queueNamed("IN")
	if p.random.IntN(3) == 0 {
		od.Selector = "JMSPriority >= 0"
	}
	return p.with(od, mq.OpenInputShared, func(in mq.Object) error {
		options := mq.GetOptions{CompleteMessage: true, Wait: 50 * time.Millisecond, Properties: mq.PropertiesNone}
		switch p.random.IntN(3) {
		case 0:
			return p.moveLeased(in, options)
		case 1:
			return p.moveInBranch(in, options)
		}
		if err := p.getAndPut(in, options); err != nil {
			return err
		}
		if p.random.IntN(4) == 0 {
			return p.conn.Backout(p.ctx)
		}
		return p.conn.Commit(p.ctx)
	})
}

func (p program) getAndPut(in mq.Object, options mq.GetOptions) error {
	options.Syncpoint = true
	message, err := in.Get(p.ctx, options)
	if err != nil {
		return err
	}
	return p.conn.Put1(p.ctx, queueNamed("OUT"), mq.NewMessage(message.Body), putInUnit)
}

func (p program) moveLeased(in mq.Object, options mq.GetOptions) error {
	message, lease, err := p.conn.Lease(p.ctx, in, options)
	if err != nil {
		return err
	}
	unit := p.conn.Begin()
	if err := p.conn.Put1(p.ctx, queueNamed("OUT"), mq.NewMessage(message.Body), mq.PutOptions{Unit: unit}); err != nil {
		return err
	}
	if err := lease.AcceptIn(unit); err != nil {
		return err
	}
	return unit.Commit(p.ctx)
}

// moveInBranch leaves the branch prepared, for the administrator.
func (p program) moveInBranch(in mq.Object, options mq.GetOptions) error {
	xa, xid := p.conn.XA(), mq.XID{Global: fmt.Sprint(p.serial.Add(1))}
	err := xa.Start(p.ctx, xid, mq.XANoFlags)
	if err == nil {
		err = p.getAndPut(in, options)
	}
	if err == nil {
		err = xa.End(p.ctx, xid, mq.XASuccess)
	}
	if err == nil {
		_, err = xa.Prepare(p.ctx, xid)
	}
	return err
}

func (p program) subscribe() error {
	sd := mq.NewSubscription("pay/+")
	if sd.Expiry = 1 + p.random.Int32N(5); p.random.IntN(2) == 0 {
		sd.Name, sd.Options = "reader", sd.Options|mq.SubscribeDurable|mq.SubscribeResume
	}
	subscription, err := p.conn.Subscribe(p.ctx, sd)
	if err != nil {
		return err
	}
	defer subscription.Queue().Close()
	time.Sleep(20 * time.Millisecond)
	if p.random.IntN(2) == 0 {
		return subscription.Remove(p.ctx)
	}
	return subscription.Close()
}

func (p program) useDynamicQueue() error {
	od := mq.ObjectDescriptor{Name: []string{"MODEL", "SYSTEM.DEFAULT.MODEL.QUEUE"}[p.random.IntN(2)], DynamicName: "DYNAMIC"}
	_ = p.manager.DeleteQueue("DYNAMIC", true) // there may be none
	return p.with(od, mq.OpenInput|mq.OpenOutput, func(dynamic mq.Object) error {
		message := mq.NewMessage([]byte("fleeting"))
		message.Persistence, message.Expiry, message.Report, message.ReplyToQueue = mq.NotPersistent, 1, mq.ReportArrival|mq.ReportExpiration, "SIDE"
		if err := dynamic.Put(p.ctx, message, mq.PutOptions{Syncpoint: p.random.IntN(2) == 0}); err != nil {
			return err
		}
		time.Sleep(time.Duration(p.random.IntN(8)) * 20 * time.Millisecond)
		_, err := dynamic.CloseWith(p.ctx, mq.CloseDeletePurge)
		return err
	})
}

func (p program) browse() error {
	name := []string{"IN", "SIDE", initiationQueue}[p.random.IntN(3)]
	return p.with(queueNamed(name), mq.OpenBrowse|mq.OpenCooperative|mq.OpenInputShared, func(q mq.Object) error {
		options := mq.GetOptions{Browse: mq.BrowseFirst, Lock: true, CompleteMessage: true}
		if p.random.IntN(2) == 0 {
			options = mq.GetOptions{Browse: mq.BrowseFirst, Mark: mq.MarkCooperative, Unmarked: true}
		}
		ctx, cancel := context.WithTimeout(p.ctx, 40*time.Millisecond)
		defer cancel()
		return p.conn.Consume(ctx, mq.Consumer{Object: q, Options: options, Handler: func(*mq.Message, error) error { return nil }})
	})
}

func (p program) administer() error {
	m, sometimes := p.manager, number(p.random.Int32N(4)/3)
	switch p.random.IntN(7) {
	case 0:
		return m.AlterQueue("ALIAS", mq.Attributes{mq.AttrUsage: sometimes, mq.AttrInhibitPut: sometimes})
	case 1:
		return m.AlterQueue("IN", mq.Attributes{mq.AttrInhibitGet: sometimes, mq.AttrMaxDepth: number(1 << 20 >> (17 * sometimes.Int))})
	case 2:
		conns := m.Connections()
		if len(conns) == 0 {
			return nil
		}
		return m.StopConnection(conns[p.random.IntN(len(conns))].ID)
	case 3:
		p.disk.SetCapacity(p.disk.Used() + 1<<40*int64(1-sometimes.Int))
		return m.ClearQueue("SIDE")
	case 4:
		return m.ClearRetained(fmt.Sprint("pay/", p.random.IntN(10)))
	}
	xids, err := p.conn.XA().Recover(p.ctx)
	for _, xid := range xids {
		if p.random.IntN(4) == 0 {
			err = p.conn.XA().Rollback(p.ctx, xid)
		} else {
			err = p.conn.XA().Commit(p.ctx, xid, false)
		}
	}
	return err
}

// audit lets the storm die down, and counts each payment.
func (s *storm) audit() {
	must(0, s.manager.AlterQueue("IN", mq.Attributes{mq.AttrInhibitGet: {}, mq.AttrMaxDepth: number(1 << 20)}))
	a := &application{T: s.T, conn: must(s.manager.Connect(mq.ConnectOptions{}))}
	for _, xid := range must(a.conn.XA().Recover(s.Context())) {
		must(0, a.conn.XA().Commit(s.Context(), xid, false))
	}
	time.Sleep(time.Minute)
	synctest.Wait()
	count := func(name string) map[string]int {
		q, counts := must(a.conn.Open(s.Context(), name, mq.OpenBrowse)), map[string]int{}
		for {
			message, err := q.Get(s.Context(), mq.GetOptions{Browse: mq.BrowseNext, CompleteMessage: true, Properties: mq.PropertiesNone})
			if err != nil {
				a.fails(err, mq.ErrNoMessageAvailable)
				return counts
			}
			body := string(message.Body)
			if counts[body[:8]] += max(0, 1-int(message.Offset)); name != "COD" && body != strings.Repeat(body[:8], len(body)/8) {
				s.Errorf("payment %s on %s is mixed with another", body[:8], name)
			}
		}
	}
	waiting, moved, copied, reported := count("IN"), count("OUT"), count("COPY"), count("COD")
	for name, outcome := range s.outcomes {
		arrived := waiting[name] + moved[name]
		if arrived > 1 || outcome == nil && arrived == 0 || outcome != nil && !errors.Is(outcome, errInDoubt) && arrived == 1 {
			s.Errorf("the put of payment %s gave %v, and it arrived %d times", name, outcome, arrived)
		}
		if copied[name] != moved[name] || reported[name] != moved[name] {
			s.Errorf("payment %s was moved %d times, streamed %d times and reported %d times", name, moved[name], copied[name], reported[name])
		}
	}
	if len(moved) == 0 {
		s.Error("no payment was moved")
	}
	for _, name := range s.manager.QueueNames() {
		if status, err := s.manager.QueueStatus(name); err == nil && status.Uncommitted > 0 || strings.HasPrefix(name, "SYSTEM.MANAGED.") {
			s.Errorf("queue %s is left, with %+v", name, status)
		}
	}
}
