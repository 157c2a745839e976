package conformance

import (
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// A subscriber is a subscription and its queue.
type subscriber struct {
	queue
	subscription mq.Subscription
}

type subscribing func(*mq.SubscriptionDescriptor)

func with(options mq.SubscribeOptions) subscribing {
	return func(sd *mq.SubscriptionDescriptor) { sd.Options |= options }
}

func durable(name string) subscribing {
	return func(sd *mq.SubscriptionDescriptor) { sd.Name, sd.Options = name, sd.Options|mq.SubscribeDurable }
}

func into(q queue) subscribing {
	return func(sd *mq.SubscriptionDescriptor) { sd.Queue, sd.Options = q.Object, sd.Options&^mq.SubscribeManaged }
}

func where(selector string) subscribing {
	return func(sd *mq.SubscriptionDescriptor) { sd.Selector = selector }
}

func resuming(sd *mq.SubscriptionDescriptor) { sd.Options ^= mq.SubscribeCreate | mq.SubscribeResume }
func altering(sd *mq.SubscriptionDescriptor) { sd.Options ^= mq.SubscribeCreate | mq.SubscribeAlter }

func (a *application) trySubscribe(topic string, edits ...subscribing) (mq.Subscription, error) {
	sd := mq.NewSubscription(topic)
	for _, edit := range edits {
		edit(&sd)
	}
	return a.conn.Subscribe(a.Context(), sd)
}

func (a *application) subscribe(topic string, edits ...subscribing) subscriber {
	a.Helper()
	s, err := a.trySubscribe(topic, edits...)
	a.must(err)
	return subscriber{queue{s.Queue(), a}, s}
}

func (a *application) subscribeFails(topic string, want error, edits ...subscribing) {
	a.Helper()
	_, err := a.trySubscribe(topic, edits...)
	a.fails(err, want)
}

// end closes both handles.
func (s subscriber) end() {
	s.a.Helper()
	s.a.must(s.subscription.Close())
	s.close()
}

func (s subscriber) queueIsGone() {
	s.a.Helper()
	s.a.openFails(named(s.Names().Name), mq.OpenInquire, mq.ErrUnknownObjectName)
}

var subscribeCases = []testCase{
	{"a non-durable subscription leaves nothing behind", "", func(a *application) {
		managed := a.subscribe("t")
		other := a.another()
		other.subscribe("t", into(other.q))
		a.announce(plainly, "t")
		a.must(managed.subscription.Close())
		a.must(other.conn.Close())
		a.topic("t").put("too late")
		managed.holds("t")
		a.q.holds("t")
		managed.close()
		managed.queueIsGone()

		crashed := a.subscribe("t", into(a.q), func(sd *mq.SubscriptionDescriptor) { sd.Name = "S" })
		a.crash()
		a.topic("t").put("after the crash")
		a.holds(crashed.Names().Name, "t")
		a.subscribeFails("", mq.ErrNoSubscription, durable("S"), resuming)
	}},
	{"a durable subscription waits for its reader", "", func(a *application) {
		a.subscribeFails("t", mq.ErrNoSubscription, durable("S"), resuming)
		s := a.subscribe("t", durable("S"), where("n > 1"))
		a.subscribeFails("t", mq.ErrSubscriptionAlreadyExists, durable("S"))
		a.subscribeFails("t", mq.ErrSubscriptionInUse, durable("S"), resuming)
		s.end()
		a.topic("t").put("away", property("n", 2))
		a.crash()
		a.topic("t").put("unwanted", property("n", 1))
		a.another().subscribeFails("", mq.ErrIdentityMismatch, durable("S"), resuming)

		s = a.subscribe("", durable("S"), resuming)
		a.equal(s.subscription.Descriptor().Selector, "n > 1")
		a.must(s.subscription.Remove(a.Context()))
		s.holds("away")
		s.close()
		s.queueIsGone()
		a.crash()
		a.subscribeFails("", mq.ErrNoSubscription, durable("S"), resuming)
	}},
	{"altering a subscription", "DEFINE QLOCAL(NEW)", func(a *application) {
		a.must(a.subscribe("t", durable("S"), into(a.q), with(mq.SubscribeAnyUser)).subscription.Close())
		for want, change := range map[mq.Reason]subscribing{
			mq.ErrTopicNotAlterable:             func(sd *mq.SubscriptionDescriptor) { sd.TopicString = "u" },
			mq.ErrSubscriptionLevelNotAlterable: func(sd *mq.SubscriptionDescriptor) { sd.Level = 2 },
			mq.ErrDurabilityNotAlterable:        func(sd *mq.SubscriptionDescriptor) { sd.Options &^= mq.SubscribeDurable },
			mq.ErrSelectorNotAlterable:          where("a = 1"),
			mq.ErrGroupingNotAlterable:          with(mq.SubscribeGroup | mq.SubscribeSetCorrelationID),
		} {
			a.subscribeFails("t", want, durable("S"), into(a.q), altering, change)
		}
		a.subscribeFails("t", mq.ErrDestinationClassNotAlterable, durable("S"), altering)

		other := a.another()
		other.subscribe("t", durable("S"), into(other.open("NEW", mq.OpenOutput)), altering, func(sd *mq.SubscriptionDescriptor) {
			sd.Options |= mq.SubscribeSetCorrelationID | mq.SubscribeSetIdentity
			sd.UserData, sd.Priority, sd.CorrelationID, sd.ApplIdentity = "mine", 8, id("c"), "desk 4"
		})
		a.crash()
		a.announce(plainly, "t")
		a.q.holds()
		got := a.open("NEW", mq.OpenInput).get(withProperty, "t")
		a.equal([]any{propertyOf(got, "MQSubUserData"), got.Priority, got.CorrelationID, got.ApplIdentity, got.UserID},
			[]any{"mine", int32(8), id("c"), "desk 4", "other"})
	}},
	{"a shared subscription gives each publication to one reader", "", func(a *application) {
		shared := func(sd *mq.SubscriptionDescriptor) {
			sd.Name, sd.Shared, sd.Options = "S", true, sd.Options|mq.SubscribeResume|mq.SubscribeAnyUser
		}
		one, two, topic := a.subscribe("t", shared), a.another().subscribe("t", shared), a.topic("t")
		a.subscribeFails("t", mq.ErrSubscriptionInUse, shared, func(sd *mq.SubscriptionDescriptor) { sd.Shared = false })
		a.fails(one.subscription.Remove(a.Context()), mq.ErrSubscriptionInUse)
		topic.put("1")
		topic.put("2")
		one.get(first, "1")
		one.end()
		topic.put("3")
		two.holds("2", "3")
		two.end()
		two.queueIsGone()
	}},
	{"a group gets one copy", "", func(a *application) {
		member := func(data string) subscribing {
			return func(sd *mq.SubscriptionDescriptor) {
				into(a.q)(sd)
				sd.Options, sd.UserData = sd.Options|mq.SubscribeGroup|mq.SubscribeSetCorrelationID, data
			}
		}
		a.subscribe("#", member("all"))
		a.subscribe("a/b", member("exact"))
		a.subscribe("a/+", member("some"))
		a.subscribeFails("a/+", mq.ErrDuplicateGroupSubscription, member("again"))
		for topic, want := range map[string]string{"a/b": "exact", "a/c": "some", "z": "all"} {
			a.topic(topic).put("x", correlation("the publisher's"))
			got := a.q.get(withProperty, "x")
			a.equal([]any{propertyOf(got, "MQSubUserData"), got.CorrelationID}, []any{want, id("the publisher's")})
			a.q.none(first)
		}
	}},
	{"a selector sees the publication as it was put", "", func(a *application) {
		s := a.subscribe("#", where("qty > 5 AND JMSCorrelationID = 'ID:63' AND MQTopicString LIKE 'a%'"))
		a.topic("a").put("wanted", correlation("c"), a.rfh2("<usr><qty dt='i4'>8</qty></usr>"))
		a.topic("a").put("no qty", correlation("c"))
		a.topic("b").put("elsewhere", correlation("c"), property("qty", 8))
		a.equal(s.next(first).Format, mq.FormatRFH2)
		s.holds()
		a.subscribeFails("t", mq.ErrSelectorSyntax, where("qty = 09"))
	}},
	{"a subscription expires", "", func(a *application) {
		s := a.subscribe("t", durable("S"), func(sd *mq.SubscriptionDescriptor) { sd.Expiry = 100 })
		s.end()
		time.Sleep(6 * time.Second)
		a.crash()
		a.announce(plainly, "t")
		a.holds(s.Names().Name, "t")
		time.Sleep(6 * time.Second)
		a.subscribeFails("", mq.ErrNoSubscription, durable("S"), resuming)
		s.queueIsGone()
	}},
	{"publications on request", "", func(a *application) {
		s := a.subscribe("t/+", with(mq.SubscribeOnRequest))
		_, err := s.subscription.RequestRetained(a.Context())
		a.fails(err, mq.ErrNoRetainedMessage)
		a.announce(retaining, "t/a", "t/b")
		s.holds()
		count, err := s.subscription.RequestRetained(a.Context())
		a.must(err)
		a.equal(count, 2)
		s.holds("t/a", "t/b")
		_, err = a.subscribe("t/+").subscription.RequestRetained(a.Context())
		a.fails(err, mq.ErrInvalidSubscription)
	}},
	{"a managed queue follows its topic's model", "DEFINE QMODEL(SMALL) MAXDEPTH(7)\nDEFINE TOPIC(T) TOPICSTR('t') MDURMDL(SMALL) MNDURMDL(MISSING)", func(a *application) {
		s := a.subscribe("t/#", durable("S"))
		a.equal(strings.HasPrefix(s.Names().Name, "SYSTEM.MANAGED.DURABLE."), true)
		a.equal(s.inquire(mq.AttrMaxDepth).Int, int32(7))
		a.subscribeFails("t/#", mq.ErrUnknownObjectName)
	}},
	{"a subscription that makes no sense", "", func(a *application) {
		temporary := a.open("SYSTEM.DEFAULT.MODEL.QUEUE", mq.OpenInput)
		a.subscribeFails("t", mq.ErrInvalidDestination, durable("S"), into(temporary))
		a.subscribeFails("t", mq.ErrInvalidDestination, into(a.topic("t")))
		a.subscribeFails("t", mq.ErrObjectHandle, into(a.another().q))
		a.subscribeFails("t", mq.ErrSubscriptionName, durable(""))
		a.subscribeFails("t", mq.ErrOptions, with(mq.SubscribeGroup))
		a.subscribeFails("", mq.ErrUnknownObjectName)
		_, err := a.conn.Subscribe(a.Context(), mq.SubscriptionDescriptor{TopicString: "t"})
		a.fails(err, mq.ErrOptions)
	}},
	{"administrative subscriptions", `
		DEFINE QLOCAL(QM2) USAGE(XMITQ)
		DEFINE SUB(BARE) TOPICSTR('t') DEST(Q) PSPROP(NONE) PUBPRTY(9)
		DEFINE SUB(FAR) TOPICSTR('t') DEST(THERE) DESTQMGR(QM2) PSPROP(NONE)
		DEFINE SUB(OWN) TOPICSTR('?') WSCHEMA(CHAR) DESTCLAS(MANAGED) PSPROP(RFH2) USERDATA('mine')`, func(a *application) {
		a.crash()
		a.announce(plainly, "t")
		got := a.q.get(withProperty, "t")
		a.equal([]any{len(got.Properties), got.Priority}, []any{0, int32(9)})
		header, _, err := mqheader.UnwrapTransmission(a.open("QM2", mq.OpenInput).next(first))
		a.must(err)
		a.equal(header.Queue, "THERE")
		own := a.subscribe("", durable("OWN"), resuming)
		a.equal(strings.Contains(string(own.next(first).Body), "<psc><Command>Publish</Command><Topic>t</Topic><SubUserData>mine</SubUserData></psc>"), true)

		a.equal(a.server.MQSC("DELETE SUB(OWN)") == nil, false)
		own.end()
		a.mqsc("DELETE SUB(OWN)\nALTER SUB(BARE) PSPROP(COMPAT)")
		own.queueIsGone()
		a.announce(plainly, "t")
		a.equal(a.q.next(first).Format, mqheader.FormatRFH)
	}},
}
