package qmgr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/selector"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/internal/queuing/topic"
	"github.com/sluicemq/sluice/mq"
)

const (
	subscriptionPrefix = "subscription/" // the terms of a durable subscription, by its id
	maxSubscriptions   = 1_000_000

	// lastingOptions are those that describe a subscription, rather than one call.
	lastingOptions = mq.SubscribeDurable | mq.SubscribeManaged | mq.SubscribeGroup | mq.SubscribeAnyUser |
		mq.SubscribeOnRequest | mq.SubscribeNewOnly | mq.SubscribeCharacterWildcards | mq.SubscribeLocalScope
)

type subscription struct {
	current                atomic.Pointer[terms]
	selector               *selector.Selector
	received, lastReceived atomic.Int64 // the latter in Unix milliseconds

	pattern topic.Pattern
	entry   *topic.Entry[*subscription]
	owner   atomic.Pointer[mq.ID] // the connection that made it or last resumed it
	ended   atomic.Bool

	managed *queue
	// queueUsers counts the subscription and the handles given out on its managed queue, which goes with the last.
	queueUsers atomic.Int32

	// Guarded by pubsub.changing.
	handles int
	resumed time.Time
	expiry  *chore
}

func (s *subscription) terms() *terms { return s.current.Load() }

// isOver is true from the moment that a subscription should end, which may be before it has been removed.
func (s *subscription) isOver() bool { return s.ended.Load() || s.hasLapsed() }

// hasLapsed reports whether it has expired, or lost its temporary queue.
func (s *subscription) hasLapsed() bool {
	t := s.terms()
	return !t.Expires.IsZero() && !time.Now().Before(t.Expires) || t.temporary != nil && t.temporary.deleted.Load()
}

// change commits what edit adds to a new batch, and returns the position to wait for.
func (ps *pubsub) change(edit func(*batch) error) (store.Position, error) {
	ps.changing.Lock()
	defer ps.changing.Unlock()
	if err := ps.settle(); err != nil {
		return 0, err
	}
	return ps.manager.apply(ps.retained.position, edit)
}

func (ps *pubsub) changeDurably(edit func(*batch) error) error {
	position, err := ps.change(edit)
	if err != nil {
		return err
	}
	return storeError(ps.manager.store.Wait(position), "sync the log of", ps.manager.name)
}

// The methods below are for a caller that holds changing until b has ended.

func (ps *pubsub) newSubscription(t *terms) (s *subscription, err error) {
	s = new(subscription)
	if s.pattern, err = topic.Parse(t.Topic, t.scheme()); err != nil {
		return nil, mq.Errorf(mq.ErrTopicString, "cannot subscribe to %.80q: %w", t.Topic, err)
	}
	if s.selector, err = selector.Compile(t.Selector); err != nil {
		return nil, err
	}
	s.entry = ps.tree.NewEntry(s.pattern, s)
	s.current.Store(t)
	s.owner.Store(new(mq.ID))
	s.queueUsers.Store(1)
	return s, nil
}

// create has b make a subscription, and give it the retained publications.
func (ps *pubsub) create(b *batch, t *terms) (*subscription, error) {
	s, err := ps.newSubscription(t)
	if err != nil {
		return nil, err
	}
	rules := ps.rulesAt(s.pattern.Root())
	switch err := ps.checkAllowed(s); {
	case err != nil:
		return nil, err
	case t.has(mq.SubscribeDurable) && rules.value(mq.AttrDurableSubscriptions) == mq.TopicDurableInhibited:
		return nil, mq.Errorf(mq.ErrDurabilityNotAllowed,
			"cannot subscribe durably to %.200s: its topic object, or one above it, has DURSUB(NO); change that with ALTER TOPIC", t.Topic)
	case len(ps.byID) >= maxSubscriptions:
		return nil, mq.Errorf(mq.ErrResourceProblem, "cannot make %s: the limit of %d subscriptions is reached; delete some", t, maxSubscriptions)
	}
	if rules.value(mq.AttrSubscriptionScope) == mq.TopicScopeManager {
		t.Options |= mq.SubscribeLocalScope
	}
	if t.has(mq.SubscribeManaged) {
		if err := ps.makeManagedQueue(b, s, rules); err != nil {
			return nil, err
		}
	}
	t.Serial, t.Created = ps.serial+1, time.Now()
	b.atEnd(func(committed bool) {
		if committed {
			ps.insert(s)
		}
	})
	if err := ps.revise(b, s, t); err != nil {
		return nil, err
	}
	if !t.has(mq.SubscribeNewOnly | mq.SubscribeOnRequest) {
		_, err = ps.sendRetained(b, s, t, nil)
	}
	return s, err
}

func (ps *pubsub) checkAllowed(s *subscription) error {
	if ps.rulesAt(s.pattern.Root()).value(mq.AttrInhibitSubscribe) == mq.TopicInhibited {
		return mq.Errorf(mq.ErrSubscribeInhibited,
			"cannot subscribe to %.200s: its topic object, or one above it, has SUB(DISABLED); change that with ALTER TOPIC", s.terms().Topic)
	}
	return ps.manager.checkPubSubEnabled()
}

// revise has b give a subscription new terms, with the same topic and selector.
func (ps *pubsub) revise(b *batch, s *subscription, t *terms) error {
	// A registration may have the place of one that the same batch ends.
	other := ps.groups[t.group()][t.interest()]
	if t.has(mq.SubscribeGroup) && other != nil && other != s && !other.isOver() && (t.Registration == nil || other.terms().Registration == nil) {
		return mq.Errorf(mq.ErrDuplicateGroupSubscription, "%s already has the same topic, selector, queue and correlation id", other.terms())
	}
	t.Altered, t.Settled = time.Now(), ps.retained.settledPersistent
	ps.write(b, s, t)
	return nil
}

func (ps *pubsub) write(b *batch, s *subscription, t *terms) {
	t.storeIn(b)
	b.atEnd(func(committed bool) {
		if committed {
			ps.noteChange(t)
			ps.unindex(s)
			s.current.Store(t)
			ps.index(s)
		}
	})
}

// end has b remove a subscription.
func (ps *pubsub) end(b *batch, s *subscription) {
	last := *s.terms()
	if last.Ended = true; last.has(mq.SubscribeManaged) {
		last.storeIn(b)
	} else if last.has(mq.SubscribeDurable) {
		b.txn.Delete(last.key())
	}
	b.atEnd(func(committed bool) {
		if committed {
			ps.noteChange(&last)
			ps.forget(s)
		}
	})
}

// noteChange comes after the commit of a change to a subscription, and before publishers see it.
func (ps *pubsub) noteChange(t *terms) {
	if t.has(mq.SubscribeDurable) {
		ps.changed.Store(uint64(ps.manager.store.Last()))
	}
}

func (ps *pubsub) insert(s *subscription) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.serial = max(ps.serial, s.terms().Serial)
	ps.tree.Insert(s.entry)
}

// forget takes a subscription out of memory. That is all there is to ending one that is not durable.
func (ps *pubsub) forget(s *subscription) {
	if s.ended.Swap(true) {
		return
	}
	ps.unindex(s)
	ps.mu.Lock()
	ps.tree.Remove(s.entry)
	ps.mu.Unlock()
	ps.releaseQueue(s)
}

func (ps *pubsub) index(s *subscription) {
	t := s.terms()
	if ps.byID[t.ID] = s; t.Name != "" {
		ps.byName[t.Name] = s
	}
	if t.has(mq.SubscribeGroup) {
		if ps.groups[t.group()] == nil {
			ps.groups[t.group()] = map[interest]*subscription{}
		}
		ps.groups[t.group()][t.interest()] = s
	}
	if t.temporary != nil {
		if ps.byTemporary[t.temporary] == nil {
			ps.byTemporary[t.temporary] = map[*subscription]struct{}{}
		}
		ps.byTemporary[t.temporary][s] = struct{}{}
	}
	if !t.Expires.IsZero() {
		s.expiry = ps.manager.chores.after(time.Until(t.Expires), func() { ps.reap(s) })
	}
}

// unindex leaves alone what a successor of s has already taken over.
func (ps *pubsub) unindex(s *subscription) {
	t := s.terms()
	if delete(ps.byID, t.ID); ps.byName[t.Name] == s {
		delete(ps.byName, t.Name)
	}
	if members := ps.groups[t.group()]; members[t.interest()] == s {
		if delete(members, t.interest()); len(members) == 0 {
			delete(ps.groups, t.group())
		}
	}
	if delete(ps.byTemporary[t.temporary], s); len(ps.byTemporary[t.temporary]) == 0 {
		delete(ps.byTemporary, t.temporary)
	}
	ps.manager.chores.cancel(s.expiry)
}

// named returns the subscription that has a name, or nil.
func (ps *pubsub) named(name string) *subscription {
	if s := ps.byName[name]; s != nil && !s.isOver() {
		return s
	}
	return nil
}

// passSerial makes later subscriptions newer than serial. The caller holds no lock.
func (ps *pubsub) passSerial(serial uint64) {
	ps.changing.Lock()
	defer ps.changing.Unlock()
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.serial = max(ps.serial, serial)
}

// reap removes a subscription if it is over. The caller holds no lock.
func (ps *pubsub) reap(s *subscription) {
	_, err := ps.change(func(b *batch) error {
		switch t := s.terms(); {
		case s.ended.Load():
		case s.isOver():
			ps.end(b, s)
		case !t.Expires.IsZero(): // the clock has been set back
			ps.write(b, s, t)
		}
		return nil
	})
	if err != nil {
		ps.manager.chores.after(purgeRetry, func() { ps.reap(s) })
	}
}

// checkDestination refuses a queue that can never take a subscription's publications.
// One that does not exist may yet be defined.
func (m *Manager) checkDestination(t *terms) error {
	if object.CheckName(t.Queue) != nil {
		return mq.Errorf(mq.ErrInvalidDestination, "%s has no queue; name one in DEST, or give DESTCLAS(MANAGED)", t)
	}
	r, err := m.resolve(t.destination())
	switch t.temporary = nil; {
	case err != nil:
	case r.queue == nil || r.queue.kind() == mq.QueueModel:
		return mq.Errorf(mq.ErrInvalidDestination, "%s cannot use %s, which is a model queue or an alias of a topic", t, t.Queue)
	case r.queue.temporary && t.has(mq.SubscribeDurable):
		return mq.Errorf(mq.ErrInvalidDestination, "%s is durable, so it cannot use the temporary queue %s", t, t.Queue)
	case r.queue.temporary:
		t.temporary = r.queue
	}
	return nil
}

func (ps *pubsub) loadSubscriptions() error {
	m := ps.manager
	owned := map[string]bool{}
	keys, _ := m.store.Keys(subscriptionPrefix)
	for _, key := range keys {
		t := new(terms)
		data, _, _, err := m.store.Value(key)
		if err = cmp.Or(err, json.Unmarshal(data, t)); err != nil {
			return fmt.Errorf("%s cannot be read: %w", key, err)
		}
		s, err := ps.newSubscription(t)
		if err != nil {
			return fmt.Errorf("%s cannot be restored: %w", t, err)
		}
		if t.has(mq.SubscribeManaged) {
			s.managed, owned[t.Queue] = m.findQueue(t.Queue), true
		}
		if t.Ended {
			ps.releaseQueue(s)
		} else {
			ps.insert(s)
			ps.index(s)
		}
	}
	for _, name := range m.QueueNames() {
		// A crash came between the making of the queue and that of its subscription.
		if q := m.findQueue(name); strings.HasPrefix(name, durableQueuePrefix) && !owned[name] &&
			q.attribute(mq.AttrDefinitionType) == mq.PermanentDynamic && m.store.Empty(q.messages) {
			ps.deleteManagedQueue(q)
		}
	}
	return nil
}
