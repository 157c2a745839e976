package qmgr

import (
	"context"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

func (h *handle) Get(ctx context.Context, options mq.GetOptions) (*mq.Message, error) {
	h.calls.RLock()
	defer h.calls.RUnlock()
	u, err := h.conn.unitFor(options.Syncpoint, options.Unit)
	if err != nil {
		return nil, err
	}
	if options.Browse != mq.NoBrowse {
		return h.browse(ctx, options, u)
	}
	message, held, err := h.take(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := h.conn.remove(u, h.queue, held); err != nil {
		return nil, err
	}
	return message, nil
}

// remove takes a held message off its queue, in u or at once. If it fails, the message is released.
func (c *conn) remove(u *unit, q *queue, held store.Ref) error {
	added := false
	err := c.within(u, func(b *batch) error {
		b.txn.Remove(held)
		b.departed(q)
		added = true
		return nil
	})
	if !added {
		c.manager.store.Release(held)
	}
	return err
}

// take holds the first message that matches, for the caller to remove or release.
func (h *handle) take(ctx context.Context, options mq.GetOptions) (*mq.Message, store.Ref, error) {
	if err := h.check(ctx, anyInput, mq.ErrNotOpenForInput, "input"); err != nil {
		return nil, store.Ref{}, err
	}
	return h.awaitMatch(ctx, options, store.Query{Hold: true})
}

func (h *handle) browse(ctx context.Context, options mq.GetOptions, u *unit) (*mq.Message, error) {
	if err := h.check(ctx, mq.OpenBrowse, mq.ErrNotOpenForBrowse, "browsing"); err != nil {
		return nil, err
	}
	if u != nil || options.Browse != mq.BrowseFirst && options.Browse != mq.BrowseNext {
		return nil, mq.Errorf(mq.ErrOptions, "browse queue %s with BrowseFirst or BrowseNext, outside any unit of work", h.queue.name)
	}
	if options.Browse == mq.BrowseFirst {
		h.cursor.Store(0)
	}
	message, at, err := h.awaitMatch(ctx, options, store.Query{After: store.Token(h.cursor.Load())})
	if at.Token != 0 { // also past a damaged message, so that the rest can be seen
		h.cursor.Store(uint64(at.Token))
	}
	return message, err
}

// awaitMatch is match, tried again at each arrival for as long as the options say.
func (h *handle) awaitMatch(ctx context.Context, options mq.GetOptions, query store.Query) (*mq.Message, store.Ref, error) {
	q, messages := h.queue, h.conn.manager.store
	if options.Wait < 0 && options.Wait != mq.WaitUnlimited {
		return nil, store.Ref{}, mq.Errorf(mq.ErrWaitInterval, "the wait of %v for queue %s is negative", options.Wait, q.name)
	}
	query.MessageHash, query.CorrelationHash = hashID(options.MessageID), hashID(options.CorrelationID)
	message, at, err := h.match(&options, &query, nil)
	if message != nil || err != nil {
		return message, at, err
	}
	if options.Wait == 0 {
		return nil, at, q.errNoMessage(options)
	}

	var timeout <-chan time.Time
	if options.Wait != mq.WaitUnlimited {
		timeout = time.After(options.Wait)
	}
	watcher := store.NewWatcher()
	defer messages.Unwatch(q.messages, watcher)
	for {
		if message, at, err = h.match(&options, &query, watcher); message != nil || err != nil {
			return message, at, err
		}
		// An ALTER that came before the watcher was in line did not wake it.
		if err := q.checkGetAllowed(); err != nil {
			return nil, at, err
		}
		select {
		case <-watcher.Woken():
		case <-messages.Failed(): // the next match reports it
		case <-timeout:
			return nil, at, q.errNoMessage(options)
		case <-h.closed:
			return nil, at, h.errClosed()
		case <-ctx.Done():
			return nil, at, ctx.Err()
		}
	}
}

// match returns the first live message with the ids asked for, once what it
// depends on is durable, or nil. It discards the expired ones it meets.
func (h *handle) match(options *mq.GetOptions, query *store.Query, watcher *store.Watcher) (*mq.Message, store.Ref, error) {
	q, messages := h.queue, h.conn.manager.store
	for {
		if err := q.checkGetAllowed(); err != nil {
			return nil, store.Ref{}, err
		}
		found, ok, err := messages.Find(q.messages, *query, watcher)
		if !ok {
			return nil, found.Ref, storeError(err, "get from queue", q.name)
		}
		decoded, err := decodeMessage(found.Payload)
		var message *mq.Message
		if err == nil {
			message = &decoded.Message
		}
		switch {
		case err != nil:
		case message.Expiry == expired:
			if err := h.discard(found.Ref, query.Hold); err != nil {
				return nil, store.Ref{}, storeError(err, "discard an expired message from queue", q.name)
			}
			continue
		case !matchesID(options.MessageID, message.MessageID) || !matchesID(options.CorrelationID, message.CorrelationID):
			query.Except = append(query.Except, found.Token)
		default:
			if err = h.conn.await(found.Position); err == nil {
				message.BackoutCount, message.Token = int32(found.Backouts), uint64(found.Token)
				return message, found.Ref, nil
			}
		}
		if query.Hold {
			messages.Release(found.Ref)
		}
		if err != nil {
			return nil, store.Ref{}, storeError(err, "get from queue", q.name)
		}
	}
}

// discard removes an expired message. Nobody need wait for that to be durable,
// since after a crash the message is still expired.
func (h *handle) discard(message store.Ref, held bool) error {
	messages := h.conn.manager.store
	if !held && !messages.Hold(message) {
		return nil // another reader has met it
	}
	txn := messages.Begin()
	txn.Remove(message)
	_, err := txn.Commit(0)
	return err
}

func matchesID(wanted, id mq.ID) bool { return wanted.IsZero() || wanted == id }

func (q *queue) checkGetAllowed() error {
	if q.attribute(mq.AttrInhibitGet) == 0 {
		return nil
	}
	return mq.Errorf(mq.ErrGetInhibited, "gets from queue %s are disabled; allow them with ALTER QLOCAL('%[1]s') GET(ENABLED)", q.name)
}

func (q *queue) errNoMessage(options mq.GetOptions) error {
	if options.MessageID.IsZero() && options.CorrelationID.IsZero() {
		return mq.Errorf(mq.ErrNoMessageAvailable, "no message is available on queue %s", q.name)
	}
	return mq.Errorf(mq.ErrNoMessageAvailable, "no message with that id is available on queue %s", q.name)
}
