package command

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/mq"
)

func pubSubForms() []*Form {
	sub, byID := object.Subscription, object.SubscriptionID
	return []*Form{
		{Verb: Define, Type: sub, Code: 177, copying: copying{181, 3163, 3164}, Parameters: []*object.Attribute{object.Replace, object.IgnoreState},
			Done: info(8094, "IBM MQ subscription created."), run: (*call).define},
		{Verb: Alter, Type: sub, Code: 178, Naming: MaybeNamed, Parameters: []*object.Attribute{byID},
			Done: info(8098, "IBM MQ subscription changed."), run: (*call).alter},
		{Verb: Delete, Type: sub, Code: 179, Naming: MaybeNamed, Parameters: []*object.Attribute{byID, object.IgnoreState},
			Done: info(8095, "IBM MQ subscription deleted."), run: (*call).delete},
		{Verb: Display, Type: sub, Code: 176, Naming: MaybeNamed, showList: 1287, always: "SUBID", Parameters: append(sub.Pick("DISTYPE DURABLE SUBTYPE"), byID),
			Groups: []Group{{"SUMMARY", 1309, "TOPICSTR TOPICOBJ DEST DESTQMGR SELECTOR DURABLE SUBTYPE SUBUSER"}},
			Done:   info(8096, "IBM MQ subscription inquired."), list: (*call).listSubscriptions},
		{Verb: Display, Type: object.SubscriptionStatus, Code: 182, Naming: MaybeNamed, showList: 1294, always: "SUBID",
			Parameters: append(sub.Pick("DURABLE SUBTYPE"), byID),
			Done:       info(8099, "IBM MQ subscription status inquired."), list: (*call).listSubscriptions},
		{Verb: Display, Type: object.TopicStatus, Usual: object.TopicState, Code: 183, showList: 1301, always: "SUBID", brief: "ACTCONN",
			Done: info(8754, "Display topic status details."), list: (*call).listTopicStatus},
		{Verb: Display, Type: object.PubSubStatus, Code: 185, Naming: Unnamed, showList: 1318, always: "TYPE", Parameters: object.PubSubStatus.Pick("TYPE"),
			Done: info(8723, "Display pub/sub status details."), list: (*call).listPubSubStatus},
		{Verb: Clear, Type: object.TopicString, Code: 184, Parameters: []*object.Attribute{object.ClearType, object.ClearScope},
			Done: info(8755, "IBM MQ topicstr cleared successfully."), run: (*call).clearRetained},
	}
}

// subscriptions is the shelf of subscriptions, by name. The default one subscribes
// to nothing, so it is in the catalog.
type subscriptions struct {
	catalog
	user string // who owns a new one
}

func (s subscriptions) get(name string) (object.Definition, error) {
	if name == object.Subscription.Default {
		return s.catalog.get(name)
	}
	found, err := s.manager.Subscription(name)
	if errors.Is(err, mq.ErrNoSubscription) {
		return object.Definition{}, nil
	}
	return object.Definition{Type: object.Subscription, Attributes: found.Attributes}, err
}

func idOf(value mq.Value) (id mq.ID) {
	copy(id[:], value.Bytes())
	return id
}

func (s subscriptions) write(d, old object.Definition) error {
	switch {
	case d.Name() == object.Subscription.Default:
		return s.catalog.write(d, old)
	case old.Type != nil:
		return s.manager.AlterSubscriptionByID(idOf(old.Attributes[mq.AttrSubID]), changes(d, old))
	case d.Attributes[mq.AttrSubUser].Text == "":
		d.Attributes[mq.AttrSubUser] = mq.Value{Text: s.user}
	}
	return s.manager.DefineSubscription(d.Name(), d.Attributes, false)
}

func (s subscriptions) remove(d object.Definition, c Command) error {
	if d.Name() == object.Subscription.Default {
		return s.catalog.remove(d, c)
	}
	return s.manager.DeleteSubscriptionByID(idOf(d.Attributes[mq.AttrSubID]))
}

// chosenFor returns the attributes that the queue manager chose for a subscription.
func chosenFor(d object.Definition) []mq.Selector {
	chosen := []mq.Selector{mq.AttrSubUser}
	if d.Attributes[mq.AttrSubCorrelationID] == d.Attributes[mq.AttrSubID] {
		chosen = append(chosen, mq.AttrSubCorrelationID)
	}
	if d.Attributes[mq.AttrSubDestinationClass].Int == mq.DestinationManaged {
		chosen = append(chosen, mq.AttrSubDestination, mq.AttrSubDestinationManager)
	}
	if strings.Trim(d.Attributes[mq.AttrSubAccountingToken].Text, "0") == "" {
		chosen = append(chosen, mq.AttrSubAccountingToken)
	}
	return chosen
}

const destinationUnused = "a subscription with DESTCLAS(MANAGED) gets a queue of its own, so DEST is not used"

// noteDestination says if publications will not reach the DEST of a subscription that is being written.
func (c *call) noteDestination(d, old object.Definition) {
	name, manager := d.Attributes[mq.AttrSubDestination], d.Attributes[mq.AttrSubDestinationManager].Text
	switch {
	case name.Text == "" || name == old.Attributes[mq.AttrSubDestination] || d.Name() == d.Type.Default:
	case d.Attributes[mq.AttrSubDestinationClass].Int == mq.DestinationManaged:
		c.note = destinationUnused
	case manager == "" || manager == c.manager.Name():
		if _, err := c.manager.Queue(name.Text); err != nil {
			c.note = "queue " + name.Text + " does not exist; until it is defined, publications for it are undeliverable"
		}
	}
}

// nameSubscription turns a SUBID into the name.
func (c *call) nameSubscription() error {
	id, given := c.Parameters[object.SubscriptionID.Selector]
	switch {
	case !given && c.Name == "":
		return failure(nameError, mq.ErrParameterConflict, "%s %s needs a name or a SUBID", c.Verb, c.Type.Keyword)
	case !given:
		return nil
	}
	found, err := c.manager.SubscriptionByID(idOf(id))
	if errors.Is(err, mq.ErrNoSubscription) {
		return absent(c.Type, id.Text).mootIf(c.Verb == Delete)
	}
	name := found.Attributes[mq.AttrSubName].Text
	if err == nil && c.Name != "" && c.Name != name {
		return failure(nameError, mq.ErrParameterConflict, "that SUBID belongs to subscription %s, not to %s; give only one of them", object.Quote(name), object.Quote(c.Name))
	}
	if c.Name = name; c.Name == "" && err == nil {
		return failure(objectInUse, mq.ErrCommandSubscriptionInUse, "subscription %s has no name, and lasts as long as its application keeps it open", id.Text)
	}
	return err
}

// namedSubscriptions returns those that a display names.
func (c *call) namedSubscriptions() ([]qmgr.SubscriptionStatus, error) {
	var one qmgr.SubscriptionStatus
	var err error
	switch id, given := c.Parameters[object.SubscriptionID.Selector]; {
	case given:
		one, err = c.manager.SubscriptionByID(idOf(id))
	case c.Name != "" && !strings.HasSuffix(c.Name, "*"):
		one, err = c.manager.Subscription(c.Name)
	default:
		return slices.DeleteFunc(c.manager.Subscriptions(), func(s qmgr.SubscriptionStatus) bool { return !Matches(c.Name, s.Attributes[mq.AttrSubName].Text) }), nil
	}
	if errors.Is(err, mq.ErrNoSubscription) {
		return nil, nil
	}
	return []qmgr.SubscriptionStatus{one}, err
}

func (c *call) listSubscriptions() iter.Seq2[object.Definition, error] {
	return func(yield func(object.Definition, error) bool) {
		named, err := c.namedSubscriptions()
		if err != nil {
			yield(object.Definition{}, err)
			return
		}
		view := c.Parameter(object.SubscriptionView)
		_, byID := c.Parameters[object.SubscriptionID.Selector]
		if d, found := c.manager.Object(object.Subscription, object.Subscription.Default); found && !byID && c.Type == d.Type && Matches(c.Name, d.Name()) {
			named = slices.Insert(named, 0, qmgr.SubscriptionStatus{Attributes: d.Attributes, TopicString: d.Attributes[mq.AttrTopicString].Text})
		}
		for _, s := range named {
			r := statusOf(c.Type, s.Attributes[mq.AttrSubName].Text, s.Attributes)
			if r.Attributes[object.SubscriptionView.Selector] = view; view.Int != object.ViewDefined {
				r.text("TOPICSTR", s.TopicString)
			}
			if c.Type == object.SubscriptionStatus {
				r.subscriber(s)
			}
			if !yield(r.done(), nil) {
				return
			}
		}
	}
}

func (r record) subscriber(s qmgr.SubscriptionStatus) record {
	return r.moment("RESMDATE", "RESMTIME", s.Resumed).moment("LMSGDATE", "LMSGTIME", s.LastMessage).
		id("ACTCONN", s.ActiveConnection).number("NUMMSGS", int(s.Messages))
}

func (c *call) listTopicStatus() iter.Seq2[object.Definition, error] {
	return func(yield func(object.Definition, error) bool) {
		nodes, err := c.manager.TopicStatus(c.Name)
		if err != nil {
			yield(object.Definition{}, err)
			return
		}
		for _, node := range nodes {
			records := []record{statusOf(object.TopicState, node.String, node.Attributes).text("ADMIN", node.AdminTopic).flag("RETAINED", node.Retained)}
			if c.Type == object.TopicSubscriber || c.Type == object.TopicStatus { // with wildcards there may be millions
				for _, s := range c.manager.SubscriptionsAt(node) {
					records = append(records, statusOf(object.TopicSubscriber, node.String, s.Attributes).subscriber(s))
				}
			}
			for _, p := range node.Publishers {
				records = append(records, statusOf(object.TopicPublisher, node.String, nil).
					moment("LPUBDATE", "LPUBTIME", p.Last).id("ACTCONN", p.Connection).number("NUMPUBS", int(p.Publications)))
			}
			for _, r := range records {
				if !yield(r.done(), nil) {
					return
				}
			}
		}
	}
}

func (c *call) listPubSubStatus() iter.Seq2[object.Definition, error] {
	counts := c.manager.PubSubStatus()
	state := []string{mq.PubSubDisabled: "INACTIVE", mq.PubSubCompat: "COMPAT", mq.PubSubEnabled: "ACTIVE"}[c.manager.ManagerAttributes()[mq.AttrPubSubMode].Int]
	return listed([]object.Definition{statusOf(object.PubSubStatus, c.manager.Name(), nil).word("TYPE", "LOCAL").word("STATUS", state).
		number("SUBCOUNT", counts.Subscriptions).number("TPCOUNT", counts.Topics).done()})
}

// clearRetained removes the retained publication of each topic that matches.
func (c *call) clearRetained() error {
	nodes, err := c.manager.TopicStatus(c.Name)
	if err != nil {
		return err
	}
	nodes = slices.DeleteFunc(nodes, func(node qmgr.TopicStatus) bool { return !node.Retained })
	if len(nodes) == 0 {
		return failure(topicNotFound, mq.ErrCommandNoRetainedMessage, "no topic that matches %s has a retained publication", object.Quote(c.Name)).moot()
	}
	for _, node := range nodes {
		if err := c.manager.ClearRetained(node.String); err != nil && !errors.Is(err, mq.ErrNoRetainedMessage) {
			return err
		}
	}
	return nil
}
