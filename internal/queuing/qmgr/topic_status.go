package qmgr

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/topic"
	"github.com/sluicemq/sluice/mq"
)

// SubscriptionStatus is a subscription, and what has happened to it since the queue manager started.
type SubscriptionStatus struct {
	Attributes       mq.Attributes // by the selectors of object.Subscription, with TOPICSTR as it was given
	TopicString      string        // the whole string
	ActiveConnection mq.ID         // zero unless an application has it open
	Messages         int64
	LastMessage      time.Time
	Resumed          time.Time
}

// PublisherStatus is a handle that is open on a topic.
type PublisherStatus struct {
	Connection   mq.ID
	Publications int64
	Last         time.Time
}

// TopicStatus is a node of the topic tree.
type TopicStatus struct {
	String     string
	Attributes mq.Attributes // those that are inherited, and the counts of subscribers and publishers
	AdminTopic string        // the topic object at exactly this node, if there is one
	Retained   bool
	Publishers []PublisherStatus
}

// PubSubStatus counts the nodes of the topic tree, and the subscriptions.
type PubSubStatus struct{ Topics, Subscriptions int }

// A sighting is a subscription at one moment. It is cheap to take under the lock.
type sighting struct {
	subscription *subscription
	active       bool
	resumed      time.Time
}

func (s *subscription) sight() sighting { return sighting{s, s.handles > 0, s.resumed} }

func (seen sighting) status() SubscriptionStatus {
	s, t := seen.subscription, seen.subscription.terms()
	status := SubscriptionStatus{
		Attributes: t.attributes(), TopicString: t.Topic, Resumed: seen.resumed,
		Messages: s.received.Load(), LastMessage: moment(s.lastReceived.Load()),
	}
	if seen.active {
		status.ActiveConnection = *s.owner.Load()
	}
	return status
}

// statuses returns those of the subscriptions that have not ended, by name and then by age.
func statuses(seen []sighting) (all []SubscriptionStatus) {
	slices.SortFunc(seen, func(a, b sighting) int {
		first, second := a.subscription.terms(), b.subscription.terms()
		return cmp.Or(cmp.Compare(first.Name, second.Name), cmp.Compare(first.Serial, second.Serial))
	})
	for _, one := range seen {
		if !one.subscription.isOver() {
			all = append(all, one.status())
		}
	}
	return all
}

// Subscriptions returns every subscription, in order of name.
func (m *Manager) Subscriptions() []SubscriptionStatus {
	ps := &m.pubsub
	ps.changing.Lock()
	seen := make([]sighting, 0, len(ps.byID))
	for _, s := range ps.byID {
		seen = append(seen, s.sight())
	}
	ps.changing.Unlock()
	_ = m.store.Sync() // a failure stops the server
	return statuses(seen)
}

// Subscription returns the subscription with a name.
func (m *Manager) Subscription(name string) (SubscriptionStatus, error) {
	return m.subscriptionStatus(subscriptionRef{name: name})
}

// SubscriptionByID returns the subscription with an id.
func (m *Manager) SubscriptionByID(id mq.ID) (SubscriptionStatus, error) {
	return m.subscriptionStatus(subscriptionRef{id: id})
}

func (m *Manager) subscriptionStatus(ref subscriptionRef) (status SubscriptionStatus, err error) {
	m.pubsub.changing.Lock()
	s, err := m.pubsub.find(ref)
	if err == nil {
		status = s.sight().status()
	}
	m.pubsub.changing.Unlock()
	return status, cmp.Or(err, storeError(m.store.Sync(), "sync the log of", m.name))
}

// publishers returns the handles that are open for output, by topic.
func (m *Manager) publishers() map[string][]PublisherStatus {
	byTopic := map[string][]PublisherStatus{}
	for _, c := range m.openConns() {
		c.mu.Lock()
		for h := range c.handles {
			if p := h.topic; p != nil {
				byTopic[h.names.TopicString] = append(byTopic[h.names.TopicString], PublisherStatus{c.id, p.count.Load(), moment(p.last.Load())})
			}
		}
		c.mu.Unlock()
	}
	return byTopic
}

// nodes returns the topics that are in use, and those above them. The caller holds changing.
func (ps *pubsub) nodes(publishers map[string][]PublisherStatus) map[string]bool {
	nodes := map[string]bool{"": true}
	add := func(at string) {
		for ; !nodes[at]; at = topic.Parent(at) {
			nodes[at] = true
		}
	}
	for at := range publishers {
		add(at)
	}
	for _, at := range ps.strings {
		add(at)
	}
	for _, s := range ps.byID {
		add(s.pattern.Root())
	}
	for at, entry := range ps.retained.byTopic.Below("") {
		if !entry.expired() {
			add(at)
		}
	}
	return nodes
}

// TopicStatus returns the nodes that match a pattern with topic wildcards, in
// order. The root is "", which only itself and "#" match.
func (m *Manager) TopicStatus(text string) ([]TopicStatus, error) {
	matches := func(at string) bool { return at == "" }
	if text != "" {
		pattern, err := topic.Parse(text, topic.Levels)
		if err != nil {
			return nil, mq.Errorf(mq.ErrTopicString, "%.80q cannot be a topic: %w", text, err)
		}
		matcher := pattern.Matcher()
		matches = func(at string) bool { return text == "#" || at != "" && matcher(at) }
	}
	ps, publishers := &m.pubsub, m.publishers()
	var found []TopicStatus
	var matched []*subscription
	ps.changing.Lock()
	for at := range ps.nodes(publishers) {
		if matches(at) {
			node := ps.nodeStatus(at)
			matched = ps.tree.Match(matched[:0], at)
			node.Publishers = publishers[at]
			node.Attributes[mq.AttrSubscriberCount] = mq.Value{Int: int32(len(matched))}
			node.Attributes[mq.AttrPublisherCount] = mq.Value{Int: int32(len(node.Publishers))}
			found = append(found, node)
		}
	}
	ps.changing.Unlock()

	slices.SortFunc(found, func(a, b TopicStatus) int { return cmp.Compare(a.String, b.String) })
	return found, storeError(m.store.Sync(), "sync the log of", m.name)
}

func (ps *pubsub) nodeStatus(at string) TopicStatus {
	status := TopicStatus{String: at, Attributes: maps.Clone(ps.rulesAt(at).attributes)}
	if defined, found := ps.objects.Get(at); found {
		status.AdminTopic = defined.name
	} else if at == "" {
		status.AdminTopic = ps.base.name
	}
	entry, found := ps.retained.byTopic.Get(at)
	status.Retained = found && !entry.expired()
	return status
}

// SubscriptionsAt returns those that match a node that TopicStatus has returned.
func (m *Manager) SubscriptionsAt(node TopicStatus) []SubscriptionStatus {
	var seen []sighting
	m.pubsub.changing.Lock()
	for _, s := range m.pubsub.tree.Match(nil, node.String) {
		seen = append(seen, s.sight())
	}
	m.pubsub.changing.Unlock()
	return statuses(seen)
}

// PubSubStatus returns the size of the topic tree.
func (m *Manager) PubSubStatus() PubSubStatus {
	ps, publishers := &m.pubsub, m.publishers()
	ps.changing.Lock()
	defer ps.changing.Unlock()
	return PubSubStatus{Topics: len(ps.nodes(publishers)), Subscriptions: len(ps.byID)}
}
