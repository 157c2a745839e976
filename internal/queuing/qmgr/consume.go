package qmgr

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// The consumers of a connection share its unit of work, so a message may be got only
// when its handler is about to run: otherwise one handler's commit would take away a
// message that another has not seen. So one goroutine tries each queue in turn, and
// waits for all of them at once.

type consumer struct {
	mq.Consumer
	handle  *handle
	get     *get // the wait for its next message, or nil
	watcher *store.Watcher

	inhibited bool      // it has been told so
	idleAt    time.Time // when it is next told that nothing has come; zero for never
}

func (c *conn) Consume(ctx context.Context, given ...mq.Consumer) error {
	if !c.consuming.CompareAndSwap(false, true) {
		return mq.Errorf(mq.ErrCallbacksActive, "the connection is already consuming; give one call of Consume all the consumers")
	}
	defer c.consuming.Store(false)
	woken := make(chan struct{}, 1)
	c.wakeConsumers.Store(&woken)
	consumers := make([]*consumer, len(given))
	for i, each := range given {
		h, err := c.ownHandle(each.Object)
		if err != nil {
			return err
		}
		if each.Handler == nil {
			return mq.Errorf(mq.ErrCallbackRoutine, "the consumer of %s has no Handler", h)
		}
		consumers[i] = &consumer{Consumer: each, handle: h, watcher: store.NewWatcherOn(woken)}
		consumers[i].restartWait()
	}
	defer c.unwatch(consumers)
	for {
		if err := c.err(); err != nil {
			return err
		}
		if !slices.ContainsFunc(consumers, func(each *consumer) bool { return !each.handle.isClosed() }) {
			return mq.Errorf(mq.ErrNoCallbacksActive, "there is no consumer whose queue is open")
		}
		served, err := c.serveOne(ctx, consumers)
		if err == nil && !served {
			err = c.awaitAny(ctx, consumers, woken)
		}
		if err != nil {
			return err
		}
	}
}

// unwatch passes on to other readers the wake-ups that the consumers will not use now.
func (c *conn) unwatch(consumers []*consumer) {
	for _, each := range consumers {
		if each.get != nil {
			c.manager.store.Unwatch(each.handle.queue.messages, each.watcher)
		}
	}
}

// serveOne calls the handler of the first consumer that has something, and sends it to the back.
func (c *conn) serveOne(ctx context.Context, consumers []*consumer) (served bool, err error) {
	for i, each := range consumers {
		message, event, err := each.poll(ctx)
		if err != nil {
			return false, err
		}
		if message == nil && event == nil {
			continue
		}
		c.unwatch(consumers)
		copy(consumers[i:], consumers[i+1:])
		consumers[len(consumers)-1] = each
		if message != nil {
			if each.get = nil; each.Options.Browse == mq.BrowseFirst && !each.Options.Unmarked {
				each.Options.Browse = mq.BrowseNext
			}
		}
		if err = each.Handler(message, event); err == nil && errors.Is(event, mq.ErrTruncatedFailed) {
			err = event // the same message would come for ever
		}
		each.restartWait()
		return true, err
	}
	return false, nil
}

func (each *consumer) restartWait() {
	if each.Options.Wait > 0 {
		each.idleAt = time.Now().Add(each.Options.Wait)
	}
}

// poll returns a message or an event for the handler, if there is one.
func (each *consumer) poll(ctx context.Context) (message *mq.Message, event, err error) {
	h := each.handle
	h.calls.RLock()
	defer h.calls.RUnlock()
	if h.isClosed() {
		h.conn.unwatch([]*consumer{each})
		each.get, each.idleAt = nil, time.Time{}
		return nil, nil, nil
	}
	if each.get == nil {
		g := &get{handle: h, options: each.Options}
		if err := g.prepare(ctx); err != nil {
			return nil, nil, err
		}
		each.get = g
	}
	if err = ctx.Err(); err == nil {
		message, err = each.get.attempt(ctx, each.watcher)
	}
	told := each.inhibited
	switch each.inhibited = errors.Is(err, mq.ErrGetInhibited); {
	case each.inhibited:
		h.conn.unwatch([]*consumer{each})
		each.get.watchAll(each.watcher) // an ALTER wakes it
		if h.route.checkGet() == nil {
			h.conn.wakeConsumer()
		}
		if !told {
			h.conn.callFailed(h.descriptor, err)
			return nil, err, nil
		}
	case message != nil:
		return message, err, nil
	case err != nil && !h.isClosed():
		return nil, nil, err
	}
	if !each.idleAt.IsZero() && !time.Now().Before(each.idleAt) {
		return nil, each.get.errNoMessage(), nil
	}
	return nil, nil, nil
}

func (c *conn) awaitAny(ctx context.Context, consumers []*consumer, woken <-chan struct{}) error {
	var first time.Time
	for _, each := range consumers {
		if first.IsZero() || !each.idleAt.IsZero() && each.idleAt.Before(first) {
			first = each.idleAt
		}
	}
	var idle <-chan time.Time
	if !first.IsZero() {
		idle = time.After(time.Until(first))
	}
	select {
	case <-woken:
	case <-idle:
	case <-c.manager.store.Failed():
		return storeError(c.manager.store.Err(), "consume on", c.manager.name)
	case <-ctx.Done():
	}
	return ctx.Err()
}

// wakeConsumer has Consume look at its handles again.
func (c *conn) wakeConsumer() {
	if woken := c.wakeConsumers.Load(); woken != nil {
		select {
		case *woken <- struct{}{}:
		default:
		}
	}
}
