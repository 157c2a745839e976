package store

import (
	"iter"
	"slices"
)

// A message joins its queue behind all others of its priority. So a reader can
// remember all that it has seen as one token for each priority, and need never look
// at a message twice, however deep the queue and however often it is woken.

// A Cursor holds, for each priority, the first token that is still to be seen.
type Cursor [MaxPriority + 1]Token

func (t Token) group() int { return int(t >> numberBits) }

// Before reports whether a message arrived before another, whatever their priorities.
func (t Token) Before(other Token) bool { return t.number() < other.number() }

// first returns the first entry that seek finds at or after from, and is still to be seen.
func (c *Cursor) first(from Token, seek func(from Token) (entry, bool)) (entry, bool) {
	for from.group() < len(c) {
		found, ok := seek(max(from, c[from.group()]))
		if !ok || found.token >= c[found.token.group()] {
			return found, ok
		}
		from = found.token
	}
	return entry{}, false
}

// Arrivals yields the messages, held or not, that have arrived since cursor was last
// used, and moves it past them. It takes the lock for a few at a time.
func (s *Store) Arrivals(queue *Queue, cursor *Cursor) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		s.mu.Lock()
		last := s.state.lastNumber // or a busy queue might keep it going
		s.mu.Unlock()
		tokens := make([]Token, 0, 64)
		for group := 0; group < len(cursor); {
			s.mu.Lock()
			for message := range queue.entries.From(max(cursor[group], Token(group)<<numberBits).key()) {
				if message.token.group() != group || message.token.number() > last || len(tokens) == cap(tokens) {
					break
				}
				tokens = append(tokens, message.token)
			}
			s.mu.Unlock()
			for _, token := range tokens {
				if cursor[group] = token + 1; !yield(token) {
					return
				}
			}
			if len(tokens) < cap(tokens) {
				group++
			}
			tokens = tokens[:0]
		}
	}
}

// A Sieve remembers which messages a reader has rejected, so that a Query passes over
// them. A message that is released or offered again is no longer rejected. It serves
// one goroutine at a time, on one queue, with queries that differ only by a rising After.
// The zero value has rejected nothing.
type Sieve struct {
	cursor   Cursor  // each message before it is rejected, held or in returned
	returned []Token // in order
	returns  uint64  // how many of the queue's returns it has been told of
}

// Reject marks the message that Find last returned for this sieve.
func (v *Sieve) Reject(token Token) {
	if len(v.returned) > 0 && v.returned[0] == token {
		v.returned = v.returned[1:]
	} else {
		v.cursor[token.group()] = token + 1
	}
}

// returnLog keeps the last messages that came back to a queue. A sieve that has missed
// some starts again, so the queue need not know its sieves.
type returnLog struct {
	tokens [256]Token
	count  uint64
}

func (l *returnLog) add(token Token) {
	if l != nil {
		l.tokens[l.count%uint64(len(l.tokens))] = token
		l.count++
	}
}

func (v *Sieve) catchUp(log *returnLog) {
	if log.count-v.returns > uint64(len(log.tokens)) || len(v.returned) > len(log.tokens) {
		*v = Sieve{returns: log.count}
	}
	for ; v.returns < log.count; v.returns++ {
		token := log.tokens[v.returns%uint64(len(log.tokens))]
		if at, listed := slices.BinarySearch(v.returned, token); !listed && token < v.cursor[token.group()] {
			v.returned = slices.Insert(v.returned, at, token)
		}
	}
}

func (v *Sieve) find(q *Queue, query Query) (entry, bool) {
	if q.returns == nil {
		q.returns = new(returnLog)
	}
	v.catchUp(q.returns)
	next, ok := v.cursor.first(query.After+1, func(from Token) (entry, bool) { return q.seek(query, from) })
	if ok {
		v.cursor[next.token.group()] = next.token
	}
	for len(v.returned) > 0 && (!ok || v.returned[0] < next.token) {
		if back, found := q.entries.Get(v.returned[0].key()); found && !back.held && query.matches(back) {
			return back, true
		}
		v.returned = v.returned[1:]
	}
	return next, ok
}

// Offer tells readers that a message which they may have rejected is worth another look.
func (s *Store) Offer(queue *Queue, token Token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if message, found := queue.entries.Get(token.key()); found && !message.held {
		queue.returns.add(token)
		queue.wakeFor(message)
	}
}
