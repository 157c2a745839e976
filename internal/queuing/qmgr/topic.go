package qmgr

// Publish/subscribe. A publication is one put for each subscription that matches,
// all in the publisher's batch, so it shares the batch's fate and its body is
// stored once (publish.go). A durable subscription is a key in the store, and a
// retained publication is a message on a system queue (retained.go).
//
// Publishers hold pubsub.mu only while they match. Whatever changes the
// subscriptions or the retained publications holds pubsub.changing from its first
// look at them until its batch is ordered, and changes memory only when that has
// happened. In the lock order, changing comes after unit.mu, and mu is last.

import (
	"sync"
	"sync/atomic"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/topic"
	"github.com/sluicemq/sluice/mq"
)

type pubsub struct {
	manager *Manager

	changing    sync.Mutex
	byID        map[mq.ID]*subscription
	byName      map[string]*subscription
	groups      map[group]map[interest]*subscription
	byTemporary map[*queue]map[*subscription]struct{} // by terms.temporary
	retained    retainedSet

	// Writing these takes both changing and mu, and reading them takes either.
	mu      sync.RWMutex
	tree    topic.Tree[*subscription]
	serial  uint64 // that of the newest subscription
	base    *topicObject
	objects topic.Map[*topicObject]
	strings map[string]string // of the topic objects, by name
	edition int               // counts the changes to topic objects

	// changed is the position of the last change to a durable subscription.
	changed atomic.Uint64

	reconfigured chan struct{} // tells the queued interface to look at its settings again
}

type topicObject struct {
	name       string
	attributes mq.Attributes
	rules      atomic.Pointer[topicRules]
}

// topicRules are a topic object's attributes, with each ASPARENT resolved.
type topicRules struct {
	edition    int
	attributes mq.Attributes // must not be changed
}

func (r *topicRules) value(selector mq.Selector) int32 { return r.attributes[selector].Int }

// asParent has, for each attribute that is inherited, the value that says so.
var asParent = mq.Attributes{
	mq.AttrInhibitPublish:        {Int: mq.TopicAsParent},
	mq.AttrInhibitSubscribe:      {Int: mq.TopicAsParent},
	mq.AttrDurableSubscriptions:  {Int: mq.TopicAsParent},
	mq.AttrPersistentDelivery:    {Int: mq.TopicAsParent},
	mq.AttrNonPersistentDelivery: {Int: mq.TopicAsParent},
	mq.AttrUseDeadLetterQueue:    {Int: mq.TopicAsParent},
	mq.AttrDefaultPutResponse:    {Int: mq.TopicAsParent},
	mq.AttrTopicPersistence:      {Int: mq.TopicPersistenceAsParent},
	mq.AttrDefaultPriority:       {Int: mq.TopicPriorityAsParent},
	mq.AttrPublicationScope:      {Int: mq.TopicScopeAsParent},
	mq.AttrSubscriptionScope:     {Int: mq.TopicScopeAsParent},
	mq.AttrCapExpiry:             {Int: mq.CapExpiryAsParent},
	mq.AttrDurableModel:          {},
	mq.AttrNonDurableModel:       {},
}

// loadPubSub comes after the catalog and the queues.
func (m *Manager) loadPubSub() error {
	ps := &m.pubsub
	ps.manager, ps.reconfigured = m, make(chan struct{}, 1)
	ps.byID, ps.byName = map[mq.ID]*subscription{}, map[string]*subscription{}
	ps.groups, ps.strings = map[group]map[interest]*subscription{}, map[string]string{}
	ps.byTemporary = map[*queue]map[*subscription]struct{}{}
	for name, attributes := range m.catalog.all(object.Topic) {
		ps.topicChanged(name, attributes)
	}
	m.catalog.watch(object.Topic, ps.topicChanged)
	m.catalog.watch(object.Manager, ps.settingsChanged)
	m.catalog.watch(object.Namelist, ps.settingsChanged)

	ps.changing.Lock()
	defer ps.changing.Unlock()
	if err := ps.loadSubscriptions(); err != nil {
		return err
	}
	return ps.loadRetained()
}

func (ps *pubsub) topicChanged(name string, attributes mq.Attributes) {
	ps.changing.Lock()
	defer ps.changing.Unlock()
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.edition++
	was, now := ps.strings[name], attributes[mq.AttrTopicString].Text
	if was != "" && was != now {
		ps.objects.Delete(was)
		ps.tree.SetBlocked(was, false)
		delete(ps.strings, name)
	}
	switch defined := (&topicObject{name: name, attributes: attributes}); {
	case name == object.BaseTopic:
		ps.base = defined
	case topic.Check(now) == nil: // SYSTEM.DEFAULT.TOPIC and its like have no place in the tree
		ps.strings[name] = now
		ps.objects.Set(now, defined)
		ps.tree.SetBlocked(now, attributes[mq.AttrWildcardOperation].Int == mq.TopicWildcardBlock)
	}
}

// rulesAt returns the rules of the nearest topic object at or above a topic. The
// caller holds mu or changing.
func (ps *pubsub) rulesAt(topicString string) *topicRules {
	nearest := ps.base
	for _, above := range ps.objects.Above(topicString) {
		nearest = above
	}
	if rules := nearest.rules.Load(); rules != nil && rules.edition == ps.edition {
		return rules
	}
	rules := &topicRules{edition: ps.edition, attributes: mq.Attributes{}}
	inherit := func(from *topicObject) {
		for selector, deferring := range asParent {
			if value := from.attributes[selector]; value != deferring || from == ps.base {
				rules.attributes[selector] = value
			}
		}
	}
	inherit(ps.base)
	for _, above := range ps.objects.Above(topicString) {
		inherit(above)
	}
	nearest.rules.Store(rules)
	return rules
}

// resolveTopic joins the string of a topic object, which may be blank, and an application's own.
func (m *Manager) resolveTopic(name, own string) (string, error) {
	var attributes mq.Attributes
	if name != "" {
		var found bool
		if attributes, found = m.catalog.get(object.Topic, name); !found {
			return "", mq.Errorf(mq.ErrUnknownObjectName,
				"topic object %.80s does not exist on %s; create it with DEFINE TOPIC, or give a topic string instead", name, m.name)
		}
	}
	whole := topic.Join(attributes[mq.AttrTopicString].Text, own)
	if name == "" && own == "" {
		return "", mq.Errorf(mq.ErrUnknownObjectName, "no topic was named; give a topic string, a topic object, or both")
	}
	if err := topic.Check(whole); err != nil {
		return "", mq.Errorf(mq.ErrTopicString, "%.80q cannot be a topic: %w", whole, err)
	}
	return whole, nil
}

func (m *Manager) checkPubSubEnabled() error {
	if m.limit(mq.AttrPubSubMode) == mq.PubSubDisabled {
		return mq.Errorf(mq.ErrPubSubInhibited, "publish/subscribe is disabled on %s; allow it with ALTER QMGR PSMODE(ENABLED)", m.name)
	}
	return nil
}
