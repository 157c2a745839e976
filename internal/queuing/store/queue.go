package store

import (
	"container/list"

	"github.com/sluicemq/sluice/internal/queuing/store/ordered"
)

// A QueueID names a queue in the log. The caller chooses them.
type QueueID uint32

// MaxPriority is the highest priority; zero is the lowest.
const MaxPriority = 9

// A Token names a message, and tokens sort in delivery order: the top byte
// falls as priority rises, and the rest is a number given at commit. No message
// has the zero Token.
type Token uint64

const numberBits = 56

func newToken(priority int) Token { return Token(MaxPriority-priority) << numberBits }

func (t Token) number() uint64 { return uint64(t) & (1<<numberBits - 1) }

func (t Token) priority() int { return MaxPriority - int(t>>numberBits) }

func (t Token) key() ordered.Key {
	return ordered.Key{Group: uint32(t >> numberBits), Sequence: uint64(t)}
}

// An entry is all that memory holds of a message: 40 bytes and no pointer.
type entry struct {
	token    Token
	body     span
	hashes   [2]uint32 // by idKind; zero when the message has no such id
	backouts uint32
	held     bool // by a get that has not committed; never stored
	shares   bool // its payload goes on in a shared body
}

func (e entry) Key() ordered.Key { return e.token.key() }

// A Queue is the index of one queue's messages. The Store's lock guards it.
type Queue struct {
	id      QueueID
	entries ordered.Set[entry]
	ids     [2]*idIndex // by idKind; nil until needed

	depths      Depths
	held        int                 // entries held
	uncommitted int                 // puts in open transactions
	firstFree   Token               // every entry below it is held
	lastBackout Position            // what the backout counts depend on
	returns     *returnLog          // nil until a Sieve needs it
	lines       map[line]*list.List // of watchers
}

// depth is CURDEPTH as IBM counts it: with uncommitted puts, without uncommitted gets.
func (q *Queue) depth() int { return q.entries.Len() - q.held + q.uncommitted }

// Depths divides a queue's depth by priority.
type Depths [MaxPriority + 1]int32

// From counts the messages that have at least the given priority.
func (d Depths) From(priority int) (count int) {
	for _, depth := range d[priority:] {
		count += int(depth)
	}
	return count
}

// expect counts a put that has not committed, or with -1 counts it no longer.
func (q *Queue) expect(put Token, count int) {
	q.uncommitted += count
	q.depths[put.priority()] += int32(count)
}

func (q *Queue) add(added entry) bool {
	if !q.entries.Add(added) {
		return false
	}
	q.depths[added.token.priority()]++
	q.offer(added)
	return true
}

func (q *Queue) remove(token Token) (entry, bool) {
	removed, found := q.entries.Delete(token.key())
	if removed.held {
		q.held--
	} else if found {
		q.depths[token.priority()]--
		q.unlist(removed)
	}
	return removed, found
}

func (q *Queue) clear() {
	q.entries, q.ids, q.depths = ordered.Set[entry]{}, [2]*idIndex{}, Depths{}
}

func (q *Queue) hold(token Token) {
	held := q.entries.Edit(token.key())
	held.held = true
	q.unlist(*held)
	q.held++
	q.depths[token.priority()]--
}

func (q *Queue) release(token Token) {
	released := q.entries.Edit(token.key())
	released.held = false
	q.held--
	q.depths[token.priority()]++
	q.returns.add(token)
	q.offer(*released)
}

// offer makes a message that has arrived or come back known to readers.
func (q *Queue) offer(message entry) {
	q.firstFree = min(q.firstFree, message.token)
	q.list(message)
	q.wakeFor(message)
}

// find returns the first entry that query matches. If the query names an id, its
// index must be complete.
func (q *Queue) find(query Query) (entry, bool) {
	switch {
	case query.Token != 0:
		found, ok := q.entries.Get(query.Token.key())
		return found, ok && query.matches(found) && (!found.held || query.EvenHeld)
	case query.Sieve != nil:
		return query.Sieve.find(q, query)
	}
	return q.seek(query, query.After+1)
}

// seek returns the first entry from a token on that is not held and has the query's ids.
func (q *Queue) seek(query Query, from Token) (entry, bool) {
	if kind, byID := query.idKind(); byID {
		return q.findByID(kind, query, max(from, q.firstFree))
	}
	for candidate := range q.entries.From(max(from, q.firstFree).key()) {
		if !candidate.held {
			if from <= max(q.firstFree, 1) {
				q.firstFree = candidate.token
			}
			return candidate, true
		}
	}
	return entry{}, false
}
