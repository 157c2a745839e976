package qmgr

import (
	"sync"
	"sync/atomic"
	"time"
)

// chores runs the queue manager's timed work. Nothing polls: with no chore
// waiting, it costs nothing. The zero value is ready.
type chores struct {
	stopping atomic.Bool // long chores look at it as they go
	running  sync.WaitGroup

	mu      sync.Mutex // no other lock is taken under it
	waiting map[*chore]struct{}
}

type chore struct{ timer *time.Timer }

// after runs work on a goroutine of its own, unless it is cancelled or the queue manager stops first.
func (c *chores) after(delay time.Duration, work func()) *chore {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopping.Load() {
		return nil
	}
	if c.waiting == nil {
		c.waiting = map[*chore]struct{}{}
	}
	planned := new(chore)
	c.waiting[planned] = struct{}{}
	planned.timer = time.AfterFunc(delay, func() {
		if c.start(planned) {
			defer c.running.Done()
			work()
		}
	})
	return planned
}

func (c *chores) start(planned *chore) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, wanted := c.waiting[planned]
	if delete(c.waiting, planned); wanted {
		c.running.Add(1)
	}
	return wanted
}

// cancel does nothing to a chore that has started, or is nil.
func (c *chores) cancel(planned *chore) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, waiting := c.waiting[planned]; waiting {
		planned.timer.Stop()
		delete(c.waiting, planned)
	}
}

// stop cancels the chores that are waiting, and waits for those that are running.
func (c *chores) stop() {
	c.mu.Lock()
	c.stopping.Store(true)
	for planned := range c.waiting {
		planned.timer.Stop()
	}
	c.waiting = nil
	c.mu.Unlock()
	c.running.Wait()
}
