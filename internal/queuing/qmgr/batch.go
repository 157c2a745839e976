package qmgr

import (
	"slices"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// A batch is what one commit will do: a unit of work, or a single call outside
// one. All that follows from a put or a get, such as a report, joins its batch,
// and so happens with it or not at all. It is for one goroutine at a time.
type batch struct {
	manager *Manager
	txn     *store.Txn
	retains bool           // it may add a retained publication
	after   store.Position // what it depends on, besides what its connection has seen
	endings []func(committed bool)
	// failure is an asynchronous put's, which forbids the commit.
	failure error
	// ofTrigger marks the batch of a trigger message.
	ofTrigger bool
	// streaming is set while a copy for a STREAMQ is put. Nothing that follows from that is copied again.
	streaming bool

	// These save each put an allocation.
	draft *mq.Message // nil while a put is using it
	head  []byte
}

func (m *Manager) newBatch() *batch { return &batch{manager: m, txn: m.store.Begin()} }

// atEnd has ending called when the batch has been committed, though perhaps not
// synced, or when the change that asked has been given up. It may run under unit.mu.
func (b *batch) atEnd(ending func(committed bool)) { b.endings = append(b.endings, ending) }

// ended must follow each commit, backout or abort of the transaction.
func (b *batch) ended(committed bool) {
	b.failure, b.retains, b.after = nil, false, 0
	b.endFrom(0, committed)
}

func (b *batch) endFrom(first int, committed bool) {
	endings := b.endings[first:]
	if !committed {
		slices.Reverse(endings) // so that each undoes its own change
	}
	for _, ending := range endings {
		ending(committed)
	}
	clear(endings)
	b.endings = b.endings[:first]
}

// attempt keeps what change adds to the batch only if it succeeds.
func (b *batch) attempt(change func(*batch) error) error {
	savepoint, endings := b.txn.Savepoint(), len(b.endings)
	err := change(b)
	if err != nil {
		b.txn.RollBack(savepoint)
		b.endFrom(endings, false)
	}
	return err
}

// commit returns the position to wait for, which is at least after.
func (b *batch) commit(after store.Position) (store.Position, error) {
	if failure := b.failure; failure != nil {
		b.abort()
		return 0, failure
	}
	return b.conclude(func() (store.Position, error) {
		position, err := b.txn.Commit(max(after, b.after))
		b.ended(err == nil)
		return position, storeError(err, "commit on", b.manager.name)
	})
}

// conclude runs what commits the batch's transaction.
func (b *batch) conclude(commit func() (store.Position, error)) (store.Position, error) {
	if b.retains {
		return b.manager.pubsub.commitRetaining(commit)
	}
	return commit()
}

func (b *batch) abort() {
	b.txn.Abort()
	b.ended(false)
}

// apply commits what change adds to a new batch, and returns without waiting for
// the disk. Readers wait for it, so that is enough for the queue manager's own work.
func (m *Manager) apply(after store.Position, change func(*batch) error) (store.Position, error) {
	b, _ := m.batches.Get().(*batch)
	if b == nil {
		b = m.newBatch()
	}
	defer m.batches.Put(b)
	if err := change(b); err != nil {
		b.abort()
		return 0, err
	}
	return b.commit(after)
}

// within makes a change for an application: in u, or if that is nil, at once and durably.
func (c *conn) within(u *unit, change func(*batch) error) error {
	if u != nil {
		return u.add(change)
	}
	position, err := c.manager.apply(store.Position(c.seen.Load()), change)
	if err != nil {
		return err
	}
	return storeError(c.await(position), "commit on", c.manager.name)
}
