package store

import "bytes"

// A Message is what a transaction puts. Its payload is Prefix, then Body,
// then Shared, and all are copied.
type Message struct {
	Prefix, Body []byte
	Shared       *SharedBody // or nil
	Priority     int
	Persistent   bool
	// Hashes of the ids that a Query can match; zero for none.
	MessageHash, CorrelationHash uint32
}

// A Txn gathers changes that take effect together. It is for one goroutine at a
// time, and is empty again after Commit or Abort.
type Txn struct {
	store   *Store
	changes []change
	inline  []byte // the payloads that will go in the commit record
	drains  bool   // it removes a persistent message
	reached Depths
}

// Begin returns an empty transaction.
func (s *Store) Begin() *Txn { return &Txn{store: s} }

// Len returns the number of changes so far.
func (t *Txn) Len() int { return len(t.changes) }

// Put adds message to queue, unless that would make it deeper than maxDepth.
// The message takes its place in the queue at commit.
func (t *Txn) Put(queue *Queue, message Message, maxDepth int) error {
	s, token := t.store, newToken(message.Priority)
	s.mu.Lock()
	full := queue.depth() >= maxDepth
	if !full {
		queue.expect(token, 1)
		t.reached = queue.depths
	}
	s.mu.Unlock()
	if full {
		return ErrQueueFull
	}

	put := change{target: queue, logged: message.Persistent, op: op{kind: opPut, queue: queue.id, entry: entry{
		token:  token,
		hashes: [2]uint32{message.MessageHash, message.CorrelationHash},
	}}}
	before := t.Savepoint()
	if err := t.keepPayload(&put, message); err != nil {
		s.mu.Lock()
		queue.expect(token, -1)
		s.mu.Unlock()
		return err
	}
	t.changes = append(t.changes, put)
	if message.Shared == nil {
		return nil
	}
	err := t.share(&t.changes[len(t.changes)-1], message.Shared)
	if err != nil {
		t.RollBack(before)
	}
	return err
}

// Reached returns the depths that the last Put brought its queue to. Of puts that
// race, only one sees each depth.
func (t *Txn) Reached() Depths { return t.reached }

// keepPayload copies a message's own bytes to where they wait for the commit.
func (t *Txn) keepPayload(put *change, message Message) (err error) {
	switch start, size := len(t.inline), len(message.Prefix)+len(message.Body); {
	case !message.Persistent:
		put.entry.body, err = t.store.keepVolatile(message.Prefix, message.Body)
	case start+size > t.store.tuning.InlineLimit:
		put.kind = opPutStaged
		put.staged, err = t.stage(message.Prefix, message.Body)
	default:
		t.inline = append(append(grow(t.inline, size), message.Prefix...), message.Body...)
		put.payload = t.inline[start:]
	}
	return err
}

func (s *Store) keepVolatile(prefix, payload []byte) (span, error) {
	at, err := s.state.volatile.store(prefix, payload)
	if at.segment != inMemory && at.offset == 0 {
		signal(s.maintenanceNeeded) // a new spill file may mean that old ones are sparse
	}
	return at, err
}

// Remove takes a held message off its queue.
func (t *Txn) Remove(held Ref) {
	remove := op{kind: opRemove, queue: held.queue.id, entry: entry{token: held.Token}}
	t.changes = append(t.changes, change{op: remove, target: held.queue, logged: held.logged})
	t.drains = t.drains || held.logged
}

// Purge removes all of queue's messages. Commit fails with ErrQueueBusy if any
// is held or uncommitted.
func (t *Txn) Purge(queue *Queue) {
	t.changes = append(t.changes, change{op: op{kind: opPurge, queue: queue.id}, target: queue, logged: true})
}

// Set stores a copy of value under key, which must not start with "prepared/".
func (t *Txn) Set(key string, value []byte) {
	t.changes = append(t.changes, change{op: op{kind: opSet, key: key, payload: bytes.Clone(value)}, logged: true})
}

// Delete removes key, if it is there.
func (t *Txn) Delete(key string) {
	t.changes = append(t.changes, change{op: op{kind: opDelete, key: key}, logged: true})
}

// Commit orders the changes and makes them visible, and returns the position to
// Wait for. Non-persistent messages depend on that position too, which is at
// least after. On an error, Commit is Abort.
func (t *Txn) Commit(after Position) (Position, error) {
	position, err := t.store.commitAs(t.demand(), t.changes, after)
	if err != nil {
		t.Abort()
	}
	t.reset()
	return position, err
}

// Abort discards the changes and releases the messages that were to be removed.
func (t *Txn) Abort() {
	// If this fails, the next start gives up the staged bodies instead.
	_, _ = t.undo(false)
}

// Backout is Abort, but raises the backout count of each message it releases.
// It returns the position to Wait for. It releases them even if it fails.
func (t *Txn) Backout() (Position, error) { return t.undo(true) }

func (t *Txn) undo(countBackouts bool) (position Position, err error) {
	defer t.reset()
	return t.store.discard(t.changes, countBackouts)
}

// A Savepoint is a moment in a transaction.
type Savepoint struct{ changes, inline int }

// Savepoint returns the present moment, for RollBack.
func (t *Txn) Savepoint() Savepoint { return Savepoint{len(t.changes), len(t.inline)} }

// RollBack is Abort for only the changes since a savepoint.
func (t *Txn) RollBack(to Savepoint) {
	dropped := t.changes[to.changes:]
	_, _ = t.store.discard(dropped, false) // as in Abort
	forget(dropped)
	t.changes, t.inline = t.changes[:to.changes], t.inline[:to.inline]
}

// discard gives up changes that will not be committed.
func (s *Store) discard(changes []change, countBackouts bool) (position Position, err error) {
	if records := undoRecords(changes, countBackouts); len(records) > 0 {
		position, err = s.commit(records...)
	}
	s.letGo(changes)
	return position, err
}

// undoRecords returns what the state must be told when changes are given up.
func undoRecords(changes []change, countBackouts bool) (records []change) {
	for _, c := range changes {
		if c.introduces != nil {
			records = append(records, change{op: op{kind: opUnstage, staged: c.shared}, logged: c.logged})
		}
		switch {
		case c.staged != 0:
			records = append(records, change{op: op{kind: opUnstage, staged: c.staged}, logged: true})
		case c.kind == opRemove && countBackouts:
			c.kind = opBackout
			records = append(records, c)
		}
	}
	return records
}

// letGo frees the places that changes took on their queues, and the messages they held.
func (s *Store) letGo(changes []change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range changes {
		switch c := &changes[i]; {
		case c.puts():
			c.target.expect(c.entry.token, -1)
			if !c.logged {
				s.state.volatile.release(c.entry.body)
			}
		case c.kind == opRemove:
			c.target.release(c.entry.token)
		}
	}
}

// demand is the most that the transaction's records need of the reserve.
func (t *Txn) demand() demand {
	if t.drains {
		return moves
	}
	return grows
}

// reset keeps small buffers for the next use.
func (t *Txn) reset() {
	const keepChanges, keepBytes = 64, 16 << 10
	forget(t.changes)
	t.changes, t.inline, t.drains = t.changes[:0], t.inline[:0], false
	if cap(t.changes) > keepChanges || cap(t.inline) > keepBytes {
		t.changes, t.inline = nil, nil
	}
}

// stage writes a body ahead of its commit, and returns its number.
func (t *Txn) stage(prefix, payload []byte) (uint64, error) {
	staging := []change{{op: op{kind: opStage, prefix: prefix, payload: payload}, logged: true}}
	_, err := t.store.commitAs(t.demand(), staging, 0)
	return staging[0].staged, err
}

// Preserve moves queue's non-persistent messages to the log, in their places, so
// that the next start finds them. Nothing else may be using the queue.
func (s *Store) Preserve(queue *Queue) error {
	s.mu.Lock()
	frozen := queue.entries.Snapshot()
	s.mu.Unlock()
	for message := range frozen.All() {
		if message.body.logged() || message.held { // a prepared transaction has it
			continue
		}
		s.mu.Lock()
		// Compaction may have moved it since the snapshot.
		payload, err := s.readMessageAndUnlock(*s.state.message(queue.id, message.token))
		if err != nil {
			return err
		}
		_, err = s.commit(
			change{op: op{kind: opRemove, queue: queue.id, entry: message}, target: queue},
			change{op: op{kind: opPut, queue: queue.id, entry: message, payload: payload}, logged: true},
		)
		if err != nil {
			return err
		}
	}
	return nil
}
