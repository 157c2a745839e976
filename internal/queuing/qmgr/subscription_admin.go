package qmgr

import (
	"maps"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// optionAttributes are the attributes that stand for an option, each with its value when that is on and off.
var optionAttributes = map[mq.Selector]struct {
	option  mq.SubscribeOptions
	on, off int32
}{
	mq.AttrSubDestinationClass: {mq.SubscribeManaged, mq.DestinationManaged, mq.DestinationProvided},
	mq.AttrSubDurable:          {mq.SubscribeDurable, mq.SubDurableYes, mq.SubDurableNo},
	mq.AttrSubScope:            {mq.SubscribeLocalScope, mq.SubScopeManager, mq.SubScopeAll},
	mq.AttrSubVariableUser:     {mq.SubscribeAnyUser, mq.SubUserAny, mq.SubUserFixed},
	mq.AttrSubRequestOnly:      {mq.SubscribeOnRequest, mq.SubPublishOnRequest, mq.SubPublishAll},
	mq.AttrSubWildcardSchema:   {mq.SubscribeCharacterWildcards, mq.SubWildcardChar, mq.SubWildcardTopic},
}

func (t *terms) textAttributes() map[mq.Selector]*string {
	return map[mq.Selector]*string{
		mq.AttrTopicName: &t.TopicObject, mq.AttrTopicString: &t.TopicString, mq.AttrSubSelector: &t.Selector,
		mq.AttrSubDestination: &t.Queue, mq.AttrSubDestinationManager: &t.QueueManager,
		mq.AttrSubUser: &t.User, mq.AttrSubUserData: &t.UserData, mq.AttrSubApplicationIdentity: &t.ApplIdentity,
	}
}

func (t *terms) numberAttributes() map[mq.Selector]*int32 {
	return map[mq.Selector]*int32{
		mq.AttrSubLevel: &t.Level, mq.AttrSubPriority: &t.Priority, mq.AttrSubProperties: &t.Properties, mq.AttrSubExpiry: &t.Expiry,
	}
}

func (t *terms) byteAttributes() map[mq.Selector][]byte {
	return map[mq.Selector][]byte{mq.AttrSubCorrelationID: t.CorrelationID[:], mq.AttrSubAccountingToken: t.AccountingToken[:]}
}

// attributes returns the terms by the selectors of object.Subscription.
func (t *terms) attributes() mq.Attributes {
	all := object.Subscription.Defaults()
	for selector, field := range t.textAttributes() {
		all[selector] = mq.Value{Text: *field}
	}
	for selector, field := range t.numberAttributes() {
		all[selector] = mq.Value{Int: *field}
	}
	for selector, field := range t.byteAttributes() {
		all[selector] = mq.BytesValue(field)
	}
	for selector, a := range optionAttributes {
		if all[selector] = (mq.Value{Int: a.off}); t.has(a.option) {
			all[selector] = mq.Value{Int: a.on}
		}
	}
	if all[mq.AttrSubType] = (mq.Value{Int: mq.SubTypeAPI}); t.Administrative {
		all[mq.AttrSubType] = mq.Value{Int: mq.SubTypeAdmin}
	}
	all[mq.AttrSubName], all[mq.AttrSubID] = mq.Value{Text: t.Name}, mq.BytesValue(t.ID[:])
	all[mq.AttrSubSelectorType] = mq.Value{Int: int32(bit(t.Selector != ""))}
	stampAt(all, mq.AttrCreationDate, mq.AttrCreationTime, t.Created)
	stampAt(all, mq.AttrAlterationDate, mq.AttrAlterationTime, t.Altered)
	return all
}

// set changes the terms that are among some attributes.
func (t *terms) set(given mq.Attributes) {
	texts, numbers, bytes := t.textAttributes(), t.numberAttributes(), t.byteAttributes()
	for selector, value := range given {
		switch a, isOption := optionAttributes[selector]; {
		case selector == mq.AttrSubExpiry:
			t.expireIn(value.Int)
		case selector == mq.AttrSubCorrelationID && value.Text == "": // only zeros keep the publisher's
			t.CorrelationID = t.ID
		case texts[selector] != nil:
			*texts[selector] = value.Text
		case numbers[selector] != nil:
			*numbers[selector] = value.Int
		case bytes[selector] != nil:
			clear(bytes[selector])
			copy(bytes[selector], value.Bytes())
		case isOption && value.Int == a.on:
			t.Options |= a.option
		case isOption:
			t.Options &^= a.option
		}
	}
}

// DefineSubscription creates an administrative subscription, with defaults for the
// attributes not given. With replace it may alter one, which keeps its publications.
func (m *Manager) DefineSubscription(name string, attributes mq.Attributes, replace bool) error {
	ps, defined := &m.pubsub, object.Subscription.Defaults()
	maps.Copy(defined, attributes)
	delete(defined, mq.AttrSubDurable)
	if name == "" {
		return mq.Errorf(mq.ErrSubscriptionName, "an administrative subscription needs a name")
	}
	if defined[mq.AttrTopicName].Text+defined[mq.AttrTopicString].Text == "" {
		return mq.Errorf(mq.ErrTopicString, "subscription '%.200s' has no topic; give TOPICSTR, TOPICOBJ, or both", name)
	}
	return ps.changeDurably(func(b *batch) (err error) {
		if s := ps.named(name); s != nil && replace {
			return ps.alter(b, s, defined)
		} else if s != nil {
			return mq.Errorf(mq.ErrSubscriptionAlreadyExists, "%s already exists; add REPLACE to redefine it", s.terms())
		}
		t := &terms{ID: m.newID(), Name: name, Options: mq.SubscribeDurable, Administrative: true}
		t.set(defined)
		if t.Topic, err = m.resolveTopic(t.TopicObject, t.TopicString); err == nil {
			err = m.checkDefinedDestination(t)
		}
		if err == nil {
			_, err = ps.create(b, t)
		}
		return err
	})
}

func (m *Manager) checkDefinedDestination(t *terms) error {
	if m.isLocal(t.QueueManager) {
		t.QueueManager = ""
	}
	if t.has(mq.SubscribeManaged) {
		return nil
	}
	return m.checkDestination(t)
}

func (ps *pubsub) alter(b *batch, s *subscription, changes mq.Attributes) error {
	m, was := ps.manager, s.terms()
	t := *was
	t.set(changes)
	wanted := t.descriptor(nil)
	if t.TopicObject != was.TopicObject || t.TopicString != was.TopicString {
		wanted.TopicObject, wanted.TopicString = t.TopicObject, t.TopicString
	}
	if t.Selector == "" && was.Selector != "" {
		wanted.Selector = "TRUE" // which is what a blank means here, where it is not an omission
	}
	if err := m.checkAlteration(was, &wanted); err != nil {
		return err
	}
	if t.TopicObject, t.TopicString = was.TopicObject, was.TopicString; was.has(mq.SubscribeManaged) {
		t.Queue, t.QueueManager = was.Queue, was.QueueManager
	}
	if err := m.checkDefinedDestination(&t); err != nil {
		return err
	}
	return ps.revise(b, s, &t)
}

// A subscriptionRef names a subscription: by its id, or if that is zero, by its name.
type subscriptionRef struct {
	name string
	id   mq.ID
}

func (ps *pubsub) find(ref subscriptionRef) (*subscription, error) {
	if ref.id.IsZero() {
		if s := ps.named(ref.name); s != nil {
			return s, nil
		}
		return nil, errNoSubscription(ref.name)
	}
	if s := ps.byID[ref.id]; s != nil && !s.isOver() {
		return s, nil
	}
	return nil, mq.Errorf(mq.ErrNoSubscription, "no subscription has the id %s", ref.id)
}

// AlterSubscription changes some of a subscription's attributes.
func (m *Manager) AlterSubscription(name string, changes mq.Attributes) error {
	return m.alterSubscription(subscriptionRef{name: name}, changes)
}

// AlterSubscriptionByID is AlterSubscription for one that may have no name.
func (m *Manager) AlterSubscriptionByID(id mq.ID, changes mq.Attributes) error {
	return m.alterSubscription(subscriptionRef{id: id}, changes)
}

func (m *Manager) alterSubscription(ref subscriptionRef, changes mq.Attributes) error {
	return m.pubsub.changeDurably(func(b *batch) error {
		s, err := m.pubsub.find(ref)
		if err != nil {
			return err
		}
		return m.pubsub.alter(b, s, changes)
	})
}

// DeleteSubscription deletes a subscription that no application has open, and its managed queue.
func (m *Manager) DeleteSubscription(name string) error {
	return m.deleteSubscription(subscriptionRef{name: name})
}

// DeleteSubscriptionByID is DeleteSubscription for one that may have no name.
func (m *Manager) DeleteSubscriptionByID(id mq.ID) error {
	return m.deleteSubscription(subscriptionRef{id: id})
}

func (m *Manager) deleteSubscription(ref subscriptionRef) error {
	return m.pubsub.changeDurably(func(b *batch) error {
		s, err := m.pubsub.find(ref)
		switch {
		case err != nil:
			return err
		case s.handles > 0:
			return errInUse(s.terms())
		}
		m.pubsub.end(b, s)
		return nil
	})
}
