package qmgr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// purgeRetry is how often a discarded queue is tried again while units of work use it.
const purgeRetry = time.Second

// DeleteQueue deletes a queue that nobody has open. Without purge it must be empty.
func (m *Manager) DeleteQueue(name string, purge bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	q, err := m.lookUpClosed(name)
	if err != nil {
		return err
	}
	return m.deleteQueue(q, purge)
}

// deleteQueue deletes a queue that no unit of work uses. The caller holds m.mu.
func (m *Manager) deleteQueue(q *queue, purge bool) error {
	q.gate.Lock()
	defer q.gate.Unlock()
	if q.deleted.Load() {
		return q.errDeleted()
	}
	if !purge && !m.store.Empty(q.messages) {
		return mq.Errorf(mq.ErrQueueNotEmpty, "queue %s holds messages or uncommitted work; empty it first, or add PURGE", q.name)
	}
	txn := m.store.Begin()
	txn.Purge(q.messages)
	txn.Delete(queuePrefix + q.name)
	if err := m.commitDurably(txn); err != nil {
		return storeError(err, "delete queue", q.name)
	}
	m.unlist(q)
	m.store.Forget(q.messages)
	return nil
}

// unlist frees a queue's name, and fails its handles. The caller holds m.mu and q.gate.
func (m *Manager) unlist(q *queue) {
	q.deleted.Store(true)
	m.listing.Lock()
	delete(m.queues, q.name)
	m.listServed(q)
	m.listing.Unlock()
	m.cancelSweep(q)
	m.store.WakeAll(q.messages)
}

func (q *queue) errDeleted() error {
	return mq.Errorf(mq.ErrQueueDeleted, "queue %s has been deleted; close this handle", q.name)
}

// discardQueue deletes a dynamic queue, whoever is using it. Its name is free at
// once, and its messages go when the units of work that hold some have ended.
func (m *Manager) discardQueue(q *queue) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	q.gate.Lock()
	defer q.gate.Unlock()
	if q.deleted.Load() {
		return nil
	}
	if !q.temporary {
		txn := m.store.Begin()
		txn.Delete(queuePrefix + q.name)
		txn.Set(doomedKey(q), nil)
		if err := m.commitDurably(txn); err != nil {
			return storeError(err, "delete queue", q.name)
		}
	}
	m.unlist(q)
	m.purgeDoomed(q)
	return nil
}

func doomedKey(q *queue) string { return fmt.Sprint(doomedPrefix, q.id) }

// purgeDoomed removes a discarded queue's messages, now or later. The caller holds m.mu.
func (m *Manager) purgeDoomed(q *queue) {
	if !q.temporary || !m.store.Empty(q.messages) {
		txn := m.store.Begin()
		txn.Purge(q.messages)
		txn.Delete(doomedKey(q))
		if _, err := txn.Commit(0); errors.Is(err, store.ErrFailed) || errors.Is(err, store.ErrClosed) {
			return
		} else if err != nil {
			m.chores.after(purgeRetry, func() {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.purgeDoomed(q)
			})
			return
		}
	}
	m.store.Forget(q.messages)
	if q.temporary {
		m.freeQueueIDs = append(m.freeQueueIDs, q.id)
	}
}

func (m *Manager) loadDoomed() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	keys, _ := m.store.Keys(doomedPrefix)
	for _, key := range keys {
		id, err := strconv.ParseUint(strings.TrimPrefix(key, doomedPrefix), 10, 32)
		if err != nil {
			return fmt.Errorf("the key %q names no queue: %w", key, err)
		}
		m.lastQueueID = max(m.lastQueueID, store.QueueID(id))
		m.purgeDoomed(m.newQueue("", store.QueueID(id)))
	}
	return nil
}

// ClearQueue removes every message from a queue that nobody has open.
func (m *Manager) ClearQueue(name string) error {
	m.mu.Lock()
	q, err := m.lookUpClosed(name)
	if err == nil {
		txn := m.store.Begin()
		txn.Purge(q.messages)
		err = storeError(m.commitDurably(txn), "clear queue", name)
	}
	m.mu.Unlock()
	if err == nil {
		m.queueCleared(q)
	}
	return err
}

func (m *Manager) lookUpClosed(name string) (*queue, error) {
	q, err := m.lookUp(name)
	if err == nil && q.handles.Load() > 0 {
		return nil, mq.Errorf(mq.ErrObjectInUse, "queue %s is open (handles: %d); stop the applications and flows that use it", name, q.handles.Load())
	}
	return q, err
}
