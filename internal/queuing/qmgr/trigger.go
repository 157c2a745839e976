package qmgr

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// Triggering follows IBM's "Conditions for a trigger event"; docs/triggers.md lists
// them. No lock is held across a test and its trigger message. Instead, each side
// of a race changes its own count before it reads the other's: a put counts its
// message and then looks for readers and monitors, while a close or an open counts
// its handle and then looks for messages. So a race can bring a spare trigger
// message, which IBM's applications must expect, but cannot lose one.

// applTypeUnknown is MQAT_UNKNOWN, for a trigger that has no process.
const applTypeUnknown = -1

// A trigger is a queue's trigger attributes. It is the zero value while they are off.
type trigger struct {
	kind       int32
	priority   int
	depth      int // how many messages it takes
	initiation string
}

func triggerOf(attributes mq.Attributes) trigger {
	t := trigger{
		kind: attributes[mq.AttrTriggerType].Int, depth: 1,
		priority: int(attributes[mq.AttrTriggerPriority].Int), initiation: attributes[mq.AttrInitiationQueue].Text,
	}
	if t.kind == mq.TriggerDepth {
		t.depth = int(attributes[mq.AttrTriggerDepth].Int)
	}
	if attributes[mq.AttrTriggerControl].Int == 0 || t.kind == mq.TriggerNone || attributes[mq.AttrQueueType].Int != mq.QueueLocal {
		return trigger{}
	}
	return t
}

// count returns how many of q's messages count. The store leaves out those that
// browsers have locked, and their priorities are not kept.
func (t trigger) count(q *queue, depths store.Depths) int {
	if t.priority == 0 {
		return depths.From(0) + int(q.locked.Load())
	}
	return depths.From(t.priority)
}

// triggerOnPut decides whether a put causes a trigger message, which then waits for the end of b.
func (b *batch) triggerOnPut(q *queue, s *settings, priority int, reached store.Depths) {
	m, t := b.manager, s.watch.trigger
	if t.kind == mq.TriggerNone || priority < t.priority {
		return
	}
	count := t.count(q, reached)
	again := t.kind == mq.TriggerEvery || t.kind == mq.TriggerFirst && count > 1
	switch {
	case count < t.depth:
		return
	case again && b.ofTrigger:
		return // or a queue that receives its own trigger messages would never stop
	case again && t.kind == mq.TriggerFirst && m.sinceTrigger(q) < time.Duration(m.limit(mq.AttrTriggerInterval))*time.Millisecond:
		return
	}
	if message := m.fire(q, s); message != nil {
		// Puts that came meanwhile have counted this one, so its backout cannot take the trigger back.
		// A trigger message that is refused must not cause another, which would be refused in turn.
		b.atEnd(func(committed bool) {
			if committed || t.kind != mq.TriggerEvery && !b.ofTrigger {
				m.sendTrigger(t.initiation, message)
			}
		})
	}
}

// uptime counts nanoseconds from 1, whatever is done to the clock.
func (m *Manager) uptime() int64 { return 1 + int64(time.Since(m.started)) }

func (m *Manager) sinceTrigger(q *queue) time.Duration {
	last := q.watch.lastTrigger.Load()
	if last == 0 {
		return math.MaxInt64
	}
	return time.Duration(m.uptime() - last)
}

// triggerOnWaiting causes one trigger message if enough messages are waiting on q.
func (m *Manager) triggerOnWaiting(q *queue) {
	s := q.settings.Load()
	t := s.watch.trigger
	if t.kind == mq.TriggerNone || t.count(q, m.store.Depths(q.messages)) < t.depth {
		return
	}
	if message := m.fire(q, s); message != nil {
		m.sendTrigger(t.initiation, message)
	}
}

// triggerServedBy is triggerOnWaiting for each queue that names an initiation queue.
func (m *Manager) triggerServedBy(initiation *queue) {
	m.listing.RLock()
	served := slices.Collect(maps.Keys(m.served[initiation.name]))
	m.listing.RUnlock()
	slices.SortFunc(served, func(a, b *queue) int { return strings.Compare(a.name, b.name) })
	for _, q := range served {
		m.triggerOnWaiting(q)
	}
}

// listServed files q under its initiation queue, so that a monitor's open need not
// look at every queue. The caller holds m.listing, or is still opening m.
func (m *Manager) listServed(q *queue) {
	old := q.watch.listedUnder
	if delete(m.served[old], q); len(m.served[old]) == 0 {
		delete(m.served, old)
	}
	name := q.text(mq.AttrInitiationQueue)
	if q.watch.listedUnder = name; name == "" || q.deleted.Load() {
		return
	}
	if m.served[name] == nil {
		m.served[name] = map[*queue]struct{}{}
	}
	m.served[name][q] = struct{}{}
}

func (m *Manager) triggerOnChange(q *queue, before, after mq.Attributes) {
	allowed := func(inhibit mq.Selector) bool { return before[inhibit].Int != 0 && after[inhibit].Int == 0 }
	was, is := triggerOf(before), triggerOf(after)
	if was.initiation = is.initiation; was != is || allowed(mq.AttrInhibitGet) {
		m.triggerOnWaiting(q)
	}
	if allowed(mq.AttrInhibitPut) {
		m.triggerServedBy(q)
	}
}

// fire returns the trigger message of a queue that has enough messages, or nil if
// another condition is not met.
func (m *Manager) fire(q *queue, s *settings) *mq.Message {
	t := s.watch.trigger
	if q.deleted.Load() || s.getInhibited || t.kind != mq.TriggerEvery && q.readers.Load() > 0 || !m.isMonitored(t.initiation) {
		return nil
	}
	if m.stopped.Load() { // the message would be lost, and DEPTH would stay switched off
		return nil
	}
	body := mqheader.Trigger{
		Queue: q.name, Process: s.attributes[mq.AttrProcessName].Text, TriggerData: s.attributes[mq.AttrTriggerData].Text, ApplType: applTypeUnknown,
	}
	// A transmission queue needs no process: its trigger data names the channel.
	if body.Process != "" || !s.transmission {
		process, found := m.catalog.get(object.Process, body.Process)
		if !found {
			return nil
		}
		body.ApplType, body.ApplID = process[mq.AttrApplicationType].Int, process[mq.AttrApplicationID].Text
		body.EnvironmentData, body.UserData = process[mq.AttrEnvironmentData].Text, process[mq.AttrUserData].Text
	}
	if t.kind == mq.TriggerDepth && !m.switchOver(q, mq.AttrTriggerControl, 1, mq.Attributes{mq.AttrTriggerControl: {}}) {
		return nil
	}
	q.watch.lastTrigger.Store(m.uptime())
	message := mq.NewMessage(body.Bytes())
	mqheader.Native(mqheader.FormatTrigger).SetIn(&message.Descriptor)
	message.Persistence = mq.NotPersistent
	return message
}

// isMonitored reports whether an initiation queue can take trigger messages, and is being read.
func (m *Manager) isMonitored(name string) bool {
	initiation := m.findQueue(name)
	if initiation == nil {
		return false
	}
	s := initiation.settings.Load()
	return s.kind == mq.QueueLocal && !s.transmission && !s.putInhibited && !s.getInhibited && initiation.readers.Load() > 0
}

// sendTrigger puts a trigger message on its initiation queue, or else on the dead-letter queue.
func (m *Manager) sendTrigger(initiation string, message *mq.Message) {
	b := m.newBatch()
	b.ofTrigger = true
	refused := m.notify(b, initiation, message)
	if refused == nil || m.store.Err() != nil {
		return
	}
	err := b.deadLetter(message, mq.Destination{Queue: initiation}, mq.ReasonOf(refused))
	if err == nil {
		_, err = b.commit(m.store.Last())
	}
	if err != nil {
		m.logger.Warn("a trigger message is lost, since neither its initiation queue nor the dead-letter queue can take it",
			"initiation", refused, "dead-letter", err)
	}
}
