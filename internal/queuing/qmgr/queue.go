package qmgr

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

type queue struct {
	name     string
	id       store.QueueID
	messages *store.Queue
	// An ALTER swaps in a new map, so puts and gets read it without a lock.
	attributes atomic.Pointer[mq.Attributes]

	// Open handles, guarded by Manager.mu.
	handles, readers, writers int
	exclusive                 bool
}

// A definition is a queue as the store holds it, in JSON.
type definition struct {
	ID         store.QueueID `json:"id"`
	Attributes mq.Attributes `json:"attributes"`
}

func (q *queue) attribute(selector mq.Selector) int32 { return (*q.attributes.Load())[selector].Int }

func checkName(kind, name string) error {
	if err := object.CheckName(name); err != nil {
		return mq.Errorf(mq.ErrObjectName, "%.80q cannot name a %s: %w", name, kind, err)
	}
	return nil
}

func (m *Manager) loadQueues() error {
	m.lastQueueID = m.store.LastQueueID() // after a salvage, a queue may lack its definition
	keys, _ := m.store.Keys(queuePrefix)
	for _, key := range keys {
		data, _, _, err := m.store.Value(key)
		if err != nil {
			return err
		}
		// Defaults fill in the attributes that a later release has added.
		stored := definition{Attributes: object.LocalQueue.Defaults()}
		if err := json.Unmarshal(data, &stored); err != nil {
			return fmt.Errorf("the definition of %s cannot be read: %w", key, err)
		}
		q := &queue{name: strings.TrimPrefix(key, queuePrefix), id: stored.ID, messages: m.store.Queue(stored.ID)}
		q.attributes.Store(&stored.Attributes)
		m.queues[q.name], m.lastQueueID = q, max(m.lastQueueID, q.id)
	}
	return m.defineSystemQueues()
}

// lookUp finds a queue. The caller holds m.mu.
func (m *Manager) lookUp(name string) (*queue, error) {
	if m.stopped {
		return nil, m.errStopped()
	}
	if q := m.queues[name]; q != nil {
		return q, nil
	}
	if err := object.CheckName(name); err != nil {
		return nil, mq.Errorf(mq.ErrUnknownObjectName, "queue %.80q cannot exist: %w", name, err)
	}
	advice := fmt.Sprintf("create it with DEFINE QLOCAL('%s')", name)
	if upper := strings.ToUpper(name); m.queues[upper] != nil {
		advice = "names are case-sensitive, and there is a queue " + upper
	}
	return nil, mq.Errorf(mq.ErrUnknownObjectName, "queue %s does not exist on %s; %s", name, m.name, advice)
}

// DefineQueue creates a local queue, with defaults for the attributes not
// given. With replace it may redefine one, which keeps its messages.
func (m *Manager) DefineQueue(name string, attributes mq.Attributes, replace bool) error {
	if err := checkName("queue", name); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	defined := object.LocalQueue.Defaults()
	maps.Copy(defined, attributes)
	q := m.queues[name]
	switch {
	case q == nil:
		m.lastQueueID++
		q = &queue{name: name, id: m.lastQueueID, messages: m.store.Queue(m.lastQueueID)}
		stamp(defined, mq.AttrCreationDate, mq.AttrCreationTime)
	case replace:
		old := *q.attributes.Load()
		defined[mq.AttrCreationDate], defined[mq.AttrCreationTime] = old[mq.AttrCreationDate], old[mq.AttrCreationTime]
	default:
		return mq.Errorf(mq.ErrObjectAlreadyExists, "queue %s already exists; add REPLACE to redefine it", name)
	}
	return m.save(q, defined)
}

// AlterQueue changes some of a queue's attributes.
func (m *Manager) AlterQueue(name string, changes mq.Attributes) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	q, err := m.lookUp(name)
	if err != nil {
		return err
	}
	altered := maps.Clone(*q.attributes.Load())
	maps.Copy(altered, changes)
	return m.save(q, altered)
}

func stamp(attributes mq.Attributes, date, clock mq.Selector) {
	now := time.Now()
	attributes[date], attributes[clock] = mq.Value{Text: now.Format(time.DateOnly)}, mq.Value{Text: now.Format("15.04.05")}
}

// save stores a definition, and only then lets it take effect.
func (m *Manager) save(q *queue, attributes mq.Attributes) error {
	stamp(attributes, mq.AttrAlterationDate, mq.AttrAlterationTime)
	data, err := json.Marshal(definition{q.id, attributes})
	if err != nil {
		return err
	}
	txn := m.store.Begin()
	txn.Set(queuePrefix+q.name, data)
	if err := m.commitDurably(txn); err != nil {
		return storeError(err, "define queue", q.name)
	}
	q.attributes.Store(&attributes)
	m.queues[q.name] = q
	m.store.WakeAll(q.messages) // gets may now be inhibited
	return nil
}

// DeleteQueue deletes a queue that nobody has open. Without purge it must be empty.
func (m *Manager) DeleteQueue(name string, purge bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	q, err := m.lookUpClosed(name)
	if err != nil {
		return err
	}
	if !purge && !m.store.Empty(q.messages) {
		return mq.Errorf(mq.ErrQueueNotEmpty, "queue %s holds messages or uncommitted work; empty it first, or add PURGE", name)
	}
	txn := m.store.Begin()
	txn.Purge(q.messages)
	txn.Delete(queuePrefix + name)
	if err := m.commitDurably(txn); err != nil {
		return storeError(err, "delete queue", name)
	}
	delete(m.queues, name)
	m.store.Forget(q.messages)
	return nil
}

// ClearQueue removes every message from a queue that nobody has open.
func (m *Manager) ClearQueue(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	q, err := m.lookUpClosed(name)
	if err != nil {
		return err
	}
	txn := m.store.Begin()
	txn.Purge(q.messages)
	return storeError(m.commitDurably(txn), "clear queue", name)
}

func (m *Manager) lookUpClosed(name string) (*queue, error) {
	q, err := m.lookUp(name)
	if err == nil && q.handles > 0 {
		return nil, mq.Errorf(mq.ErrObjectInUse, "queue %s is open (handles: %d); stop the applications and flows that use it", name, q.handles)
	}
	return q, err
}

// Queue returns a queue's attributes, with its name and its current counts.
func (m *Manager) Queue(name string) (mq.Attributes, error) {
	m.mu.Lock()
	q, err := m.lookUp(name)
	if err != nil {
		m.mu.Unlock()
		return nil, err
	}
	attributes := maps.Clone(*q.attributes.Load())
	attributes[mq.AttrQueueName] = mq.Value{Text: name}
	attributes[mq.AttrOpenInputCount] = mq.Value{Int: int32(q.readers)}
	attributes[mq.AttrOpenOutputCount] = mq.Value{Int: int32(q.writers)}
	attributes[mq.AttrCurrentDepth] = mq.Value{Int: int32(m.store.Depth(q.messages))}
	m.mu.Unlock()
	// The depth counts commits that may not be on disk yet.
	return attributes, storeError(m.store.Sync(), "inquire on queue", name)
}

// QueueNames returns the name of every queue, in order.
func (m *Manager) QueueNames() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.queues))
}
