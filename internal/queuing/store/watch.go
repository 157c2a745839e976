package store

import (
	"container/list"
	"slices"
)

// A Watcher is a reader's place in a line for a queue's next message. Find puts
// it in the line; it leaves when it is woken, or through Unwatch.
//
// A message wakes every watcher that browses or asks for its ids, but only the
// first that would take any message. That one may end up with another message,
// or give up, so in leaving it wakes the next if any message is left.
type Watcher struct {
	woken chan struct{}
	query Query
	place *list.Element // nil when it is in no line
}

// NewWatcher returns a Watcher for one get.
func NewWatcher() *Watcher { return NewWatcherOn(make(chan struct{}, 1)) }

// NewWatcherOn returns a Watcher that signals on a buffered channel, which others may share.
func NewWatcherOn(woken chan struct{}) *Watcher { return &Watcher{woken: woken} }

// Woken receives when Find is worth trying again.
func (w *Watcher) Woken() <-chan struct{} { return w.woken }

// A line holds the watchers that one kind of message concerns, so that a put
// costs nothing for the thousands who wait for other ids.
type line struct {
	kind idKind
	hash uint32
	take bool
}

var takers, browsers = line{take: true}, line{}

func (w *Watcher) line() line {
	if kind, byID := w.query.idKind(); byID {
		return line{kind: kind, hash: w.query.hashes()[kind]}
	}
	return line{take: w.query.Hold}
}

func (q *Queue) watch(w *Watcher, query Query) {
	q.dismiss(w)
	w.query = query
	if q.lines == nil {
		q.lines = map[line]*list.List{}
	}
	if q.lines[w.line()] == nil {
		q.lines[w.line()] = list.New()
	}
	w.place = q.lines[w.line()].PushBack(w)
}

func (q *Queue) dismiss(w *Watcher) {
	if w.place == nil {
		return
	}
	waiting := q.lines[w.line()]
	waiting.Remove(w.place)
	if w.place = nil; waiting.Len() == 0 {
		delete(q.lines, w.line())
	}
}

func (q *Queue) wake(w *Watcher) {
	q.dismiss(w)
	signal(w.woken)
}

func (q *Queue) waitingIn(l line) (watchers []*Watcher) {
	if waiting := q.lines[l]; waiting != nil {
		for place := waiting.Front(); place != nil; place = place.Next() {
			watchers = append(watchers, place.Value.(*Watcher))
		}
	}
	return watchers
}

func (q *Queue) wakeFor(message entry) {
	if len(q.lines) == 0 {
		return
	}
	concerned := q.waitingIn(browsers)
	for kind, hash := range message.hashes {
		if hash != 0 {
			concerned = slices.Concat(concerned, q.waitingIn(line{kind: idKind(kind), hash: hash}))
		}
	}
	for _, w := range concerned {
		if w.query.matches(message) {
			q.wake(w)
		}
	}
	q.wakeOneTaker()
}

func (q *Queue) wakeOneTaker() {
	if waiting := q.lines[takers]; waiting != nil {
		q.wake(waiting.Front().Value.(*Watcher))
	}
}

// Watch has watcher woken by the next message of any kind.
func (s *Store) Watch(queue *Queue, watcher *Watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue.watch(watcher, Query{})
}

// Unwatch ends the use of a watcher that was given to Find.
func (s *Store) Unwatch(queue *Queue, watcher *Watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue.dismiss(watcher)
	if queue.entries.Len() > queue.held {
		queue.wakeOneTaker()
	}
}

// WakeAll wakes every watcher of queue, for when something else they test has changed.
func (s *Store) WakeAll(queue *Queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l := range queue.lines {
		for _, w := range queue.waitingIn(l) {
			queue.wake(w)
		}
	}
}
