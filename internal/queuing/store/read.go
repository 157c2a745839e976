package store

import (
	"runtime"
	"slices"
	"sort"
	"strings"
)

// A Query asks for the first message of a queue that is not held.
type Query struct {
	// A hash that is not zero must equal the message's. The caller confirms the
	// id itself from the payload.
	MessageHash, CorrelationHash uint32
	// After skips the messages up to and including this one.
	After Token
	// Except skips messages whose hashes matched but whose ids did not.
	Except []Token
	// Hold hides the message from other queries until it is removed or released.
	Hold bool
}

func (q Query) hashes() [2]uint32 { return [2]uint32{q.MessageHash, q.CorrelationHash} }

// idKind returns the id to look the message up by, if the query names any.
func (q Query) idKind() (idKind, bool) {
	if q.MessageHash != 0 {
		return byMessageID, true
	}
	return byCorrelationID, q.CorrelationHash != 0
}

func (q Query) matches(message entry) bool {
	for kind, hash := range q.hashes() {
		if hash != 0 && hash != message.hashes[kind] {
			return false
		}
	}
	return message.token > q.After && !slices.Contains(q.Except, message.token)
}

// A Ref names a message on a queue.
type Ref struct {
	queue  *Queue
	logged bool
	Token  Token
}

// A Found is a message that Find returned.
type Found struct {
	Ref
	Payload  []byte // the caller's to keep
	Backouts int
	// Position must be durable before anything about the message leaves the process.
	Position Position
}

// Find reads the first message that matches. If there is none, watcher, unless
// it is nil, is woken when there may be one.
func (s *Store) Find(queue *Queue, query Query, watcher *Watcher) (found Found, ok bool, err error) {
	s.mu.Lock()
	for kind, byID := query.idKind(); byID && !queue.buildIndex(kind); {
		s.mu.Unlock()
		runtime.Gosched()
		s.mu.Lock()
	}
	if err := s.usable(); err != nil {
		s.mu.Unlock()
		return found, false, err
	}
	message, ok := queue.find(query)
	if !ok {
		if watcher != nil {
			queue.watch(watcher, query)
		}
		s.mu.Unlock()
		return found, false, nil
	}
	if query.Hold {
		queue.hold(message.token)
	}
	found.Ref = Ref{queue, message.body.logged(), message.token}
	found.Backouts, found.Position = int(message.backouts), s.dependencyOf(message.token)
	if message.backouts > 0 {
		found.Position = max(found.Position, queue.lastBackout)
	}
	if found.Payload, err = s.readMessageAndUnlock(message); err != nil && query.Hold {
		s.Release(found.Ref)
	}
	return found, err == nil, err
}

// Hold holds a message that was found without it, unless it has gone or is held.
func (s *Store) Hold(message Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	current, found := message.queue.entries.Get(message.Token.key())
	if found && !current.held {
		message.queue.hold(message.Token)
	}
	return found && !current.held
}

// Release ends the hold on a message, and leaves it as it was.
func (s *Store) Release(held Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held.queue.release(held.Token)
}

// Value returns the value under key, and the position that the answer depends on.
func (s *Store) Value(key string) (value []byte, found bool, position Position, err error) {
	s.mu.Lock()
	at, found := s.state.values[key]
	position = s.log.last
	if err := s.usable(); err != nil || !found {
		s.mu.Unlock()
		return nil, false, position, err
	}
	value, err = s.readAndUnlock(at)
	return value, err == nil, position, err
}

// Keys returns the keys that start with prefix, in order, and the position that
// the answer depends on.
func (s *Store) Keys(prefix string) (keys []string, position Position) {
	s.mu.Lock()
	for key := range s.state.values {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	position = s.log.last
	s.mu.Unlock()
	slices.Sort(keys)
	return keys, position
}

// A dependency says that the messages numbered first to last may be seen once
// position is durable. Only those still waiting are kept, so an entry need not
// carry a position for all its life.
type dependency struct {
	first, last uint64
	position    Position
}

func (s *Store) addDependency(added dependency) {
	for len(s.unsynced) > 0 && s.unsynced[0].position <= s.log.durable {
		s.unsynced = s.unsynced[1:]
	}
	if added.first <= added.last && added.position > s.log.durable {
		s.unsynced = append(s.unsynced, added)
	}
}

func (s *Store) dependencyOf(token Token) Position {
	number := token.number()
	i := sort.Search(len(s.unsynced), func(i int) bool { return s.unsynced[i].last >= number })
	if i < len(s.unsynced) && s.unsynced[i].first <= number {
		return s.unsynced[i].position
	}
	return 0
}
