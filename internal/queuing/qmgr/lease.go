package qmgr

import (
	"context"
	"sync"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

type lease struct {
	conn  *conn
	queue *queue
	held  store.Ref

	mu      sync.Mutex // taken before the lock of a unit that the message joins
	settled bool
}

func (c *conn) Lease(ctx context.Context, object mq.Object, options mq.GetOptions) (*mq.Message, mq.Lease, error) {
	h, err := c.ownHandle(object)
	if err != nil {
		return nil, nil, err
	}
	if options.Browse != mq.NoBrowse || options.Syncpoint || options.Unit != nil {
		return nil, nil, mq.Errorf(mq.ErrOptions, "a lease on queue %s cannot browse or join a unit of work; use AcceptIn", h.names.Name)
	}
	h.calls.RLock()
	defer h.calls.RUnlock()
	message, held, err := h.take(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	l := &lease{conn: c, queue: h.queue, held: held}
	if err := c.track(l); err != nil {
		c.manager.store.Release(held)
		return nil, nil, err
	}
	return message, l, nil
}

// settle runs how, once. How reports whether it has let go of the message.
func (l *lease) settle(how func() (settled bool, err error)) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.settled {
		if err := l.conn.err(); err != nil {
			return err
		}
		return mq.Errorf(mq.ErrOptions, "this lease on queue %s is already settled", l.queue.name)
	}
	if l.settled, err = how(); l.settled {
		l.conn.untrack(l)
	}
	return err
}

func (l *lease) Accept(context.Context) error {
	return l.settle(func() (bool, error) {
		return true, l.conn.remove(nil, l.queue, l.held)
	})
}

func (l *lease) AcceptIn(given mq.Unit) error {
	return l.settle(func() (bool, error) {
		u, err := l.conn.ownUnit(given)
		if err == nil {
			err = u.add(func(b *batch) error {
				b.txn.Remove(l.held)
				b.departed(l.queue)
				return nil
			})
		}
		return err == nil, err
	})
}

func (l *lease) Backout(context.Context) error {
	return l.settle(func() (bool, error) {
		txn := l.conn.manager.store.Begin()
		txn.Remove(l.held)
		return true, l.conn.backout(txn)
	})
}

func (l *lease) Release() {
	_ = l.settle(func() (bool, error) { // a settled lease has nothing to release
		l.conn.manager.store.Release(l.held)
		return true, nil
	})
}
