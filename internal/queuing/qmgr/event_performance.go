package qmgr

import (
	"cmp"
	"math"
	"time"

	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/mq"
)

// The parameters of a performance event.
const (
	idTimeSinceReset mq.Selector = 35
	idHighDepth      mq.Selector = 36
	idPutCount       mq.Selector = 37
	idGetCount       mq.Selector = 38
)

// Statistics are a queue's since its last performance event, or the last reset.
type Statistics struct {
	Elapsed               time.Duration
	HighDepth, Puts, Gets int64
}

// Parameters returns the statistics as PCF gives them.
func (s Statistics) Parameters() pcf.Parameters {
	count := func(id mq.Selector, n int64) pcf.Parameter { return pcf.Int(id, int32(min(n, math.MaxInt32))) }
	return pcf.Parameters{
		count(idTimeSinceReset, int64(s.Elapsed/time.Second)),
		count(idHighDepth, s.HighDepth), count(idPutCount, s.Puts), count(idGetCount, s.Gets),
	}
}

// ResetQueueStatistics returns a local queue's statistics, and starts them again.
func (m *Manager) ResetQueueStatistics(name string) (Statistics, error) {
	q := m.findQueue(name)
	switch {
	case q == nil:
		return Statistics{}, m.errNoQueue(name)
	case q.kind() != mq.QueueLocal:
		return Statistics{}, mq.Errorf(mq.ErrQueueType, "queue %s is a %s, and only a local queue has statistics", name, q.keyword())
	}
	return m.resetStatistics(q), nil
}

func (m *Manager) resetStatistics(q *queue) Statistics {
	w, now, depth := &q.watch, time.Now(), int64(m.store.Depth(q.messages))
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := Statistics{now.Sub(w.reset), max(depth, w.highDepth.Swap(depth)), w.puts.Swap(0), w.gets.Swap(0)}
	w.reset = now
	return taken
}

// startWatching starts the statistics and the service timer of a queue that is new or has been loaded.
func (m *Manager) startWatching(q *queue) {
	m.resetStatistics(q)
	m.startServiceTimer(q)
}

func (m *Manager) startServiceTimer(q *queue) {
	var started time.Time
	if m.store.Depth(q.messages) > 0 {
		started = time.Now()
	}
	q.watch.mu.Lock()
	defer q.watch.mu.Unlock()
	q.watch.service = started
}

// reaches compares a depth with a limit that is a percentage of MAXDEPTH.
func reaches(depth int, s *settings, limit mq.Selector) int {
	return cmp.Compare(100*int64(depth), int64(s.attributes[limit].Int)*int64(s.maxDepth))
}

// Each depth event switches itself off, and those that can follow it on.
var depthSwitches = map[mq.Reason]struct {
	own     mq.Selector
	changes mq.Attributes
}{
	mq.EventQueueDepthHigh: {mq.AttrDepthHighEvent, mq.Attributes{mq.AttrDepthHighEvent: {}, mq.AttrDepthLowEvent: {Int: 1}, mq.AttrDepthMaxEvent: {Int: 1}}},
	mq.EventQueueDepthLow:  {mq.AttrDepthLowEvent, mq.Attributes{mq.AttrDepthLowEvent: {}, mq.AttrDepthHighEvent: {Int: 1}, mq.AttrDepthMaxEvent: {Int: 1}}},
	mq.ErrQueueFull:        {mq.AttrDepthMaxEvent, mq.Attributes{mq.AttrDepthMaxEvent: {}, mq.AttrDepthLowEvent: {Int: 1}}},
}

func (m *Manager) depthEvent(q *queue, reason mq.Reason) {
	m.performanceEvent(q, reason, depthSwitches[reason].own, 1, depthSwitches[reason].changes)
}

// serviceEvent runs the service timer, after a put or a get that left q at depth.
func (m *Manager) serviceEvent(q *queue, s *settings, got bool, depth int) {
	w, now := &q.watch, time.Now()
	w.mu.Lock()
	started := w.service
	switch {
	case depth == 0:
		w.service = time.Time{}
	case got || depth == 1 || started.IsZero():
		w.service = now
	}
	w.mu.Unlock()
	if started.IsZero() || !got && depth == 1 {
		return
	}
	late := now.Sub(started) > time.Duration(s.attributes[mq.AttrServiceInterval].Int)*time.Millisecond
	switch on := s.watch.service; {
	case on == mq.ServiceIntervalHigh && late:
		m.performanceEvent(q, mq.EventServiceIntervalHigh, mq.AttrServiceIntervalEvent, on, mq.Attributes{mq.AttrServiceIntervalEvent: {Int: mq.ServiceIntervalOK}})
	case on == mq.ServiceIntervalOK && got && !late:
		m.performanceEvent(q, mq.EventServiceIntervalOK, mq.AttrServiceIntervalEvent, on, mq.Attributes{mq.AttrServiceIntervalEvent: {Int: mq.ServiceIntervalHigh}})
	}
}

// performanceEvent reports an event if its attribute is still as it was, and makes the changes that follow it.
func (m *Manager) performanceEvent(q *queue, reason mq.Reason, control mq.Selector, was int32, changes mq.Attributes) {
	if !m.reports(mq.AttrPerformanceEvent) || isEventQueue(q.name) || !m.switchOver(q, control, was, changes) {
		return
	}
	subject := pcf.Parameters{nameParameter(mq.AttrQueueManagerName, m.name), nameParameter(mq.AttrTarget, q.name)}
	m.emit(performanceEvents, pcf.Message{Reason: reason, Parameters: append(subject, m.resetStatistics(q).Parameters()...)})
}
