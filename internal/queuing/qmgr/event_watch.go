package qmgr

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluicemq/sluice/mq"
)

// Triggers and events watch what happens to each queue through the calls in this
// file. On a queue that has neither, a put or a get pays for a few counters.

// watchSettings are the attributes of triggers and events that each put or get reads.
type watchSettings struct {
	trigger         trigger
	high, low, full bool // which depth events are on
	service         int32
}

func watchSettingsOf(attributes mq.Attributes) watchSettings {
	return watchSettings{
		trigger: triggerOf(attributes),
		high:    attributes[mq.AttrDepthHighEvent].Int != 0,
		low:     attributes[mq.AttrDepthLowEvent].Int != 0,
		full:    attributes[mq.AttrDepthMaxEvent].Int != 0,
		service: attributes[mq.AttrServiceIntervalEvent].Int,
	}
}

// queueWatch is what triggers and events keep for each queue.
type queueWatch struct {
	lastTrigger atomic.Int64 // its Manager.uptime, or 0
	listedUnder string       // in Manager.served; under Manager.listing
	unsaved     atomic.Bool  // switchOver has changed attributes that are not stored yet

	puts, gets, highDepth atomic.Int64 // since the statistics were reset

	mu      sync.Mutex // no other lock is taken under it
	reset   time.Time
	service time.Time // when the service timer started; zero while it is off
}

// arrived follows each put to a local queue, from any source, before it commits.
func (b *batch) arrived(q *queue, priority int) {
	s, reached := q.settings.Load(), b.txn.Reached()
	depth := reached.From(0)
	q.watch.puts.Add(1)
	for high := q.watch.highDepth.Load(); int64(depth) > high && !q.watch.highDepth.CompareAndSwap(high, int64(depth)); {
		high = q.watch.highDepth.Load()
	}
	b.triggerOnPut(q, s, priority, reached)
	if s.watch.high && reaches(depth, s, mq.AttrDepthHighLimit) >= 0 {
		b.manager.depthEvent(q, mq.EventQueueDepthHigh)
	}
	if s.watch.service != mq.ServiceIntervalNone {
		b.manager.serviceEvent(q, s, false, depth)
	}
}

// refusedFull follows a put that MAXDEPTH refused.
func (b *batch) refusedFull(q *queue) {
	if q.settings.Load().watch.full {
		b.manager.depthEvent(q, mq.ErrQueueFull)
	}
}

// departed follows each get that removes a message, before it commits.
func (b *batch) departed(q *queue) {
	q.watch.gets.Add(1)
	b.manager.queueFell(q, true)
}

// expired follows each removal of a message whose time is up, which is no service.
func (b *batch) expired(q *queue) { b.manager.queueFell(q, false) }

func (m *Manager) queueCleared(q *queue) { m.queueFell(q, true) }

func (m *Manager) queueFell(q *queue, served bool) {
	s := q.settings.Load()
	if !s.watch.low && s.watch.service == mq.ServiceIntervalNone {
		return
	}
	depth := m.store.Depth(q.messages)
	if s.watch.low && reaches(depth, s, mq.AttrDepthLowLimit) <= 0 {
		m.depthEvent(q, mq.EventQueueDepthLow)
	}
	if s.watch.service != mq.ServiceIntervalNone && served {
		m.serviceEvent(q, s, true, depth)
	}
}

// inputOpened follows the open by a queue's first reader.
func (m *Manager) inputOpened(q *queue) { m.triggerServedBy(q) }

// inputClosed follows the close by any reader.
func (m *Manager) inputClosed(q *queue) {
	if q.settings.Load().watch.trigger.kind != mq.TriggerEvery {
		m.triggerOnWaiting(q)
	}
}

// readersEnded is inputClosed for the handles of a connection that has ended. It
// follows the release of its work, so that the messages that it held count.
func (m *Manager) readersEnded(handles []*handle) {
	closed := map[*queue]bool{}
	for _, h := range handles {
		if h.options&anyInput != 0 && !closed[h.queue] {
			closed[h.queue] = true
			m.inputClosed(h.queue)
		}
	}
}

// queueChanged follows a definition or an alteration. For a new queue, before is nil.
func (m *Manager) queueChanged(q *queue, before, after mq.Attributes) {
	if before[mq.AttrServiceIntervalEvent].Int == mq.ServiceIntervalNone {
		m.startServiceTimer(q)
	}
	m.triggerOnChange(q, before, after)
}

// switchOver makes changes to a queue's attributes if one of them has the value
// given, and reports whether it did. Of calls that race, only one does. It waits for
// no lock and no disk, since a put is under way; the change is stored soon after.
func (m *Manager) switchOver(q *queue, selector mq.Selector, from int32, changes mq.Attributes) bool {
	for {
		old := q.settings.Load()
		if old.attributes[selector].Int != from {
			return false
		}
		switched := *old
		switched.attributes = maps.Clone(old.attributes)
		maps.Copy(switched.attributes, changes)
		switched.watch = watchSettingsOf(switched.attributes)
		if q.settings.CompareAndSwap(old, &switched) {
			break
		}
	}
	if !q.watch.unsaved.Swap(true) {
		m.chores.after(0, func() { m.saveSwitched(q) })
	}
	return true
}

func (m *Manager) saveSwitched(q *queue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !q.watch.unsaved.Swap(false) || q.deleted.Load() {
		return
	}
	if err := m.storeDefinition(q, q.attributes()); err != nil && m.store.Err() == nil {
		m.logger.Warn("a restart will undo the switching of a trigger or an event", "error", err)
	}
}
