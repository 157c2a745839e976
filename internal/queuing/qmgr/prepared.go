package qmgr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// A branch of a global transaction has a batch of its own. While it is active,
// that batch stands in for the one of its connection's unit of work, so puts and
// gets know nothing of XA. Until it is prepared it is open work of the connection
// that last had it, and ends with that connection. From then on it is the store's,
// and only a transaction manager or an administrator can end it.
//
// Lock order: branch.mu, unit.mu, conn.mu, branches.mu.

// maxBranches bounds the branches that are active, in doubt or not yet forgotten.
const maxBranches = 100_000

// A TransactionState says how far a branch of a global transaction has come.
type TransactionState int

// The states from TransactionPrepared on are stored. The last two follow an
// administrator's decision, which XA calls heuristic.
const (
	TransactionActive    TransactionState = 1
	TransactionSuspended TransactionState = 2
	TransactionIdle      TransactionState = 3
	TransactionPrepared  TransactionState = 4
	TransactionCommitted TransactionState = 5
	TransactionBackedOut TransactionState = 6

	transactionOver TransactionState = 0
)

func (s TransactionState) String() string {
	return [...]string{"over", "active", "suspended", "idle", "prepared", "committed by an administrator", "backed out by an administrator"}[s]
}

// A Transaction describes a branch of a global transaction.
type Transaction struct {
	XID   mq.XID
	State TransactionState
	// The connection that last worked in it, which may be gone.
	Connection        mq.ID
	User, Application string
	Started           time.Time
	// How many messages a prepared branch puts to and gets from each queue.
	Puts, Gets map[string]int
}

// A branchNote is what the store keeps with a prepared branch, in JSON.
type branchNote struct {
	Format      int32            `json:"format"`
	Global      []byte           `json:"global"`
	Branch      []byte           `json:"branch"`
	State       TransactionState `json:"state"`
	Connection  []byte           `json:"connection"`
	User        string           `json:"user"`
	Application string           `json:"application"`
	Started     int64            `json:"started"` // Unix milliseconds
	// Serial is that of the newest subscription, which may not be stored. Those made
	// after a restart must be newer, to be given the branch's retained publications.
	Serial uint64 `json:"serial"`
}

type branch struct {
	manager *Manager

	mu sync.Mutex // held through each call on the branch, with its sync
	Transaction
	conn     *conn           // until it is prepared
	batch    *batch          // while it is active, this is the connection's own
	prepared *store.Prepared // once it is
}

type branches struct {
	mu    sync.Mutex
	byXID map[mq.XID]*branch
}

func (br *branch) note(state TransactionState) []byte {
	ps := &br.manager.pubsub
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	data, _ := json.Marshal(branchNote{ // it has no field that can fail
		br.XID.Format, []byte(br.XID.Global), []byte(br.XID.Branch), state,
		br.Connection[:], br.User, br.Application, br.Started.UnixMilli(), ps.serial,
	})
	return data
}

func (m *Manager) loadBranches() error {
	m.branches.byXID = map[mq.XID]*branch{}
	queues := m.queuesByID()
	for _, prepared := range m.store.Recovered() {
		var note branchNote
		if err := json.Unmarshal(prepared.Note, &note); err != nil {
			return fmt.Errorf("prepared transaction %s cannot be read: %w", prepared.Name, err)
		}
		br := &branch{manager: m, batch: m.newBatch(), prepared: prepared, Transaction: Transaction{
			XID:   mq.XID{Format: note.Format, Global: string(note.Global), Branch: string(note.Branch)},
			State: note.State, User: note.User, Application: note.Application, Started: time.UnixMilli(note.Started),
		}}
		copy(br.Connection[:], note.Connection)
		br.batch.retains = true // for all that is known
		m.pubsub.passSerial(note.Serial)
		br.triggerAtEnd(queues)
		m.branches.byXID[br.XID] = br
		if br.State == TransactionPrepared {
			m.logger.Warn("a prepared transaction is in doubt, and keeps its messages until its transaction manager recovers it",
				"xid", br.XID, "application", br.Application)
		}
	}
	return nil
}

// triggerAtEnd stands in for the trigger messages that a recovered branch has lost.
// The monitors' opens cannot, since its messages were out of reach then.
func (br *branch) triggerAtEnd(queues map[store.QueueID]*queue) {
	puts, gets := br.prepared.Counts()
	br.batch.atEnd(func(committed bool) {
		gaining := gets
		if committed {
			gaining = puts
		}
		for _, id := range slices.Sorted(maps.Keys(gaining)) {
			if q := queues[id]; q != nil {
				br.manager.triggerOnWaiting(q)
			}
		}
	})
}

func (m *Manager) queuesByID() map[store.QueueID]*queue {
	m.listing.RLock()
	defer m.listing.RUnlock()
	byID := make(map[store.QueueID]*queue, len(m.queues))
	for _, q := range m.queues {
		byID[q.id] = q
	}
	return byID
}

// lockBranch returns a branch with its lock held, or nil.
func (m *Manager) lockBranch(xid mq.XID) *branch {
	m.branches.mu.Lock()
	br := m.branches.byXID[xid]
	m.branches.mu.Unlock()
	if br == nil {
		return nil
	}
	if br.mu.Lock(); br.State == transactionOver {
		br.mu.Unlock()
		return nil
	}
	return br
}

// eachBranch visits the branches, oldest first, each with its lock held.
func (m *Manager) eachBranch(visit func(*branch)) {
	m.branches.mu.Lock()
	all := slices.Collect(maps.Values(m.branches.byXID))
	m.branches.mu.Unlock()
	slices.SortFunc(all, func(a, b *branch) int { // neither field ever changes
		if order := a.Started.Compare(b.Started); order != 0 {
			return order
		}
		return cmp.Compare(a.XID.String(), b.XID.String())
	})
	for _, br := range all {
		if br.mu.Lock(); br.State != transactionOver {
			visit(br)
		}
		br.mu.Unlock()
	}
}

// disown takes the branch out of its connection's open work.
func (br *branch) disown() {
	if br.conn != nil {
		br.conn.untrack(br)
		br.conn = nil
	}
}

func (br *branch) forget() {
	br.disown()
	br.State = transactionOver
	br.manager.branches.mu.Lock()
	defer br.manager.branches.mu.Unlock()
	delete(br.manager.branches.byXID, br.XID)
}

// prepare leaves the branch prepared and on disk, or else over.
func (br *branch) prepare() error {
	m := br.manager
	prepared, position, err := br.batch.txn.Prepare(br.XID.String(), br.note(TransactionPrepared))
	if err != nil {
		br.batch.ended(false)
		br.forget()
		return storeError(err, "prepare a transaction on", m.name)
	}
	br.disown()
	br.prepared, br.State = prepared, TransactionPrepared
	return storeError(m.store.Wait(position), "prepare a transaction on", m.name)
}

// resolve ends a branch that is in the store, and leaves it in the given state.
// If it fails other than with ErrConnectionBroken, nothing has changed.
func (br *branch) resolve(commit bool, next TransactionState) error {
	m, end := br.manager, br.prepared.Backout
	if commit {
		end = br.prepared.Commit
	}
	var note []byte
	if next != transactionOver {
		note = br.note(next)
	}
	position, err := br.batch.conclude(func() (store.Position, error) {
		position, err := end(note)
		if err == nil {
			br.batch.ended(commit)
		}
		return position, err
	})
	if err == nil {
		// Nobody may learn that it has ended until that is on disk.
		err = m.store.Wait(position)
	}
	if err != nil {
		return storeError(err, "end a prepared transaction on", m.name)
	}
	if br.State = next; next == transactionOver {
		br.forget()
	}
	return nil
}

// backOut ends a branch that is neither active nor prepared.
func (br *branch) backOut() error {
	defer br.forget()
	position, err := br.batch.txn.Backout()
	br.batch.ended(false)
	if err == nil {
		err = br.manager.store.Wait(position)
	}
	return storeError(err, "record the backout on", br.manager.name)
}

// Release is for when the branch's connection ends.
func (br *branch) Release() {
	br.mu.Lock()
	defer br.mu.Unlock()
	// Another connection may have joined or prepared it meanwhile.
	if br.conn != nil && br.conn.err() != nil {
		br.leave(TransactionIdle)
		br.batch.abort()
		br.forget()
	}
}

// backOutBranches does for the connection's branches what Close does for its own unit of work.
func (c *conn) backOutBranches() (err error) {
	c.mu.Lock()
	work := slices.Collect(maps.Keys(c.work))
	c.mu.Unlock()
	for _, open := range work {
		if br, isBranch := open.(*branch); isBranch {
			if br.mu.Lock(); br.conn == c {
				br.leave(TransactionIdle)
				err = errors.Join(err, br.backOut())
			}
			br.mu.Unlock()
		}
	}
	return err
}

// Transactions returns the branches of global transactions, oldest first.
func (m *Manager) Transactions() (all []Transaction) {
	queues := m.queuesByID()
	named := func(counts map[store.QueueID]int) map[string]int {
		byName := map[string]int{}
		for id, count := range counts {
			if q := queues[id]; q != nil { // what it has on a deleted queue will be discarded
				byName[q.name] = count
			}
		}
		return byName
	}
	m.eachBranch(func(br *branch) {
		described := br.Transaction
		if br.State == TransactionPrepared {
			puts, gets := br.prepared.Counts()
			described.Puts, described.Gets = named(puts), named(gets)
		}
		all = append(all, described)
	})
	return all
}

// ResolveTransaction commits or backs out a prepared branch without its transaction
// manager, which is told of the decision when it comes to end the branch itself.
func (m *Manager) ResolveTransaction(xid mq.XID, commit bool) error {
	return m.administerBranch(xid, func(br *branch) error {
		if br.State != TransactionPrepared {
			return mq.Errorf(mq.ErrObjectInUse, "transaction %s is %s, and only a prepared one can be resolved", xid, br.State)
		}
		if commit {
			return br.resolve(true, TransactionCommitted)
		}
		return br.resolve(false, TransactionBackedOut)
	})
}

// ForgetTransaction discards the record of a decision by ResolveTransaction, for
// when the transaction manager will never ask.
func (m *Manager) ForgetTransaction(xid mq.XID) error {
	return m.administerBranch(xid, func(br *branch) error {
		if br.State <= TransactionPrepared {
			return mq.Errorf(mq.ErrObjectInUse, "transaction %s is %s; only one that has been resolved can be forgotten", xid, br.State)
		}
		return br.resolve(false, transactionOver)
	})
}

func (m *Manager) administerBranch(xid mq.XID, act func(*branch) error) error {
	br := m.lockBranch(xid)
	if br == nil {
		return mq.Errorf(mq.ErrUnknownObjectName, "%s knows no transaction %s; it may have ended", m.name, xid)
	}
	defer br.mu.Unlock()
	return act(br)
}
