package qmgr

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// A markSet holds the marks of one handle, or of a queue's cooperating handles.
type markSet struct {
	marks map[store.Token]mark
	swept int // how many were left by the last sweep for messages that have gone
}

type mark struct {
	backouts int // a message that has been got and backed out is no longer marked
	made     time.Time
}

func (s *markSet) has(message part) bool {
	m, found := s.marks[message.Found.Token]
	return found && m.backouts == message.Backouts
}

func (s *markSet) add(messages *store.Store, q *queue, message part) {
	if s.marks == nil {
		s.marks = map[store.Token]mark{}
	}
	if len(s.marks) > 2*s.swept+1024 {
		maps.DeleteFunc(s.marks, func(token store.Token, _ mark) bool { return messages.Presence(q.messages, token) == store.Gone })
		s.swept = len(s.marks)
	}
	s.marks[message.Found.Token] = mark{message.Backouts, time.Now()}
}

// cooperation is what the handles opened with OpenCooperative share.
type cooperation struct {
	mu      sync.Mutex
	handles int
	markSet
	timeout *chore
}

// count adds a cooperating handle, or takes one out. The marks go with the last.
func (c *cooperation) count(m *Manager, change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handles += change; c.handles == 0 {
		m.chores.cancel(c.timeout)
		c.markSet, c.timeout = markSet{}, nil
	}
}

func (g *get) isMarked(message part) bool {
	if g.marks.has(message) {
		return true
	}
	if g.handle.options&mq.OpenCooperative == 0 {
		return false
	}
	c := &g.queue.cooperation
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.has(message)
}

// mark marks a browsed message as the options say, and reports whether a cooperating handle had done so already.
func (g *get) mark(message part) (wasMarked bool) {
	m, q := g.conn.manager, g.queue
	if g.options.Mark == mq.MarkHandle {
		g.marks.add(m.store, q, message)
	}
	if g.options.Mark != mq.MarkCooperative {
		return false
	}
	c := &q.cooperation
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.has(message) {
		return true
	}
	if c.add(m.store, q, message); c.timeout == nil {
		m.planTimeout(q, 0)
	}
	return false
}

// planTimeout plans for the oldest cooperative mark, which has a given age. The caller holds cooperation.mu.
func (m *Manager) planTimeout(q *queue, age time.Duration) {
	c, interval := &q.cooperation, time.Duration(m.limit(mq.AttrMarkInterval))*time.Millisecond
	if c.timeout = nil; interval < 0 || len(c.marks) == 0 {
		return
	}
	// Waiting a tenth of the interval at least keeps down the passes over the marks.
	c.timeout = m.chores.after(max(interval-age, interval/10), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		var oldest time.Duration
		for token, made := range c.marks {
			if age := time.Since(made.made); age < interval {
				oldest = max(oldest, age)
			} else {
				delete(c.marks, token)
				m.store.Offer(q.messages, token)
			}
		}
		m.chores.cancel(c.timeout)
		m.planTimeout(q, oldest)
	})
}

func (h *handle) Unmark(ctx context.Context, token uint64, which mq.Mark) error {
	h.calls.RLock()
	defer h.calls.RUnlock()
	if err := h.check(ctx, mq.OpenBrowse, mq.ErrNotOpenForBrowse, "browsing"); err != nil {
		return err
	}
	q, messages := h.queue, h.conn.manager.store
	lock, set := &h.reading, &h.marks
	if which == mq.MarkCooperative && h.options&mq.OpenCooperative != 0 {
		lock, set = &q.cooperation.mu, &q.cooperation.markSet
	} else if which != mq.MarkHandle {
		return mq.Errorf(mq.ErrOptions, "unmark a message on %s with MarkHandle, or with MarkCooperative if the handle cooperates", h)
	}
	if messages.Presence(q.messages, store.Token(token)) == store.Gone {
		return mq.Errorf(mq.ErrNoMessageAvailable, "no message on %s has that token", h)
	}
	lock.Lock()
	defer lock.Unlock()
	delete(set.marks, store.Token(token))
	messages.Offer(q.messages, store.Token(token))
	return nil
}
