package conformance

import (
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

func topicNamed(text string) mq.ObjectDescriptor {
	return mq.ObjectDescriptor{Type: mq.ObjectTopic, TopicString: text}
}

func (a *application) topic(text string) queue {
	a.Helper()
	return a.openObject(topicNamed(text), mq.OpenOutput)
}

// announce publishes on each topic a message whose body is the topic.
func (a *application) announce(options mq.PutOptions, topics ...string) {
	a.Helper()
	for _, text := range topics {
		a.must(a.conn.Put1(a.Context(), topicNamed(text), newMessage(text), options))
	}
}

func publishing(options mq.PublishOptions) mq.PutOptions { return mq.PutOptions{Publish: options} }

var (
	plainly   = mq.PutOptions{}
	retaining = publishing(mq.PublishOptions{Retain: true})
)

func propertyOf(message *mq.Message, name string) any {
	value, _ := message.Properties.Get(name)
	return value
}

var publishCases = []testCase{
	{"each subscriber gets a copy of its own", "", func(a *application) {
		a.topic("news").put("too early")
		one, two := a.subscribe("news"), a.another().subscribe("news")
		sent := a.topic("news").put("story", priority(6), property("desk", "city"), correlation("mine"), func(m *mq.Message) {
			m.Properties = append(m.Properties, mq.Property{Name: "private", Value: true, Copy: mq.CopyNone})
		})
		got, other := one.get(withProperty, "story"), two.get(withProperty, "story")
		a.equal(got.Properties, mq.Properties{{Name: mq.PropertyTopic, Value: "news"}, {Name: "desk", Value: "city"}})
		a.equal([]any{got.Priority, got.Persistence, got.PutApplName}, []any{int32(6), mq.Persistent, "QM1"})
		a.equal([]string{got.UserID, other.UserID}, []string{"app", "other"})
		a.equal(got.CorrelationID, one.subscription.Descriptor().CorrelationID)
		a.equal(len(map[mq.ID]bool{sent.MessageID: true, got.MessageID: true, other.MessageID: true}), 3)
		one.none(first)
	}},
	{"both schemes of wildcards", "", func(a *application) {
		levels, one := a.subscribe("a/#"), a.subscribe("+/b")
		characters := a.subscribe("a?b*", with(mq.SubscribeCharacterWildcards))
		a.announce(plainly, "a", "a/b", "a/b/c", "a-bc", "c/b", "a/#")
		levels.holds("a", "a/b", "a/b/c", "a/#")
		one.holds("a/b", "c/b")
		characters.holds("a/b", "a/b/c", "a-bc")
		a.subscribeFails("50%", mq.ErrTopicString, with(mq.SubscribeCharacterWildcards))
	}},
	{"WILDCARD(BLOCK) stops wildcards from above", "DEFINE TOPIC(T) TOPICSTR('sport/golf') WILDCARD(BLOCK)", func(a *application) {
		above, within, exact := a.subscribe("sport/#"), a.subscribe("sport/golf/#"), a.subscribe("sport/golf/open")
		a.announce(retaining, "sport/golf", "sport/golf/open", "sport/tennis")
		above.holds("sport/tennis")
		within.holds("sport/golf", "sport/golf/open")
		exact.holds("sport/golf/open")
		a.subscribe("#").holds("sport/tennis")
	}},
	{"a topic is an object, a string or both", "DEFINE TOPIC(FX) TOPICSTR('prices/fx')\nDEFINE QALIAS(OLD) TARGET(FX) TARGTYPE(TOPIC) DEFPRTY(7)", func(a *application) {
		s := a.subscribe("#", func(sd *mq.SubscriptionDescriptor) { sd.TopicObject = "FX" })
		a.equal(s.subscription.Descriptor().TopicString, "prices/fx/#")
		both := a.openObject(mq.ObjectDescriptor{Type: mq.ObjectTopic, Name: "FX", TopicString: "eur"}, mq.OpenOutput)
		a.equal(both.Names().TopicString, "prices/fx/eur")
		both.put("both")
		alias := a.open("OLD", mq.OpenOutput)
		alias.put("alias")
		got := s.get(withProperty, "alias")
		a.equal([]any{propertyOf(got, "MQTopicString"), got.Priority}, []any{"prices/fx", int32(7)})
		s.holds("both")

		a.mqsc("ALTER QALIAS(OLD) PUT(DISABLED)")
		alias.putFails(plainly, mq.ErrPutInhibited)
		a.openFails(mq.ObjectDescriptor{Type: mq.ObjectTopic, Name: "NONE"}, mq.OpenOutput, mq.ErrUnknownObjectName)
		a.openFails(topicNamed(strings.Repeat("x", 10_241)), mq.OpenOutput, mq.ErrTopicString)
	}},
	{"attributes come from the nearest topic object", `
		DEFINE TOPIC(A) TOPICSTR('a') DEFPRTY(3) DEFPSIST(NO) DURSUB(NO)
		DEFINE TOPIC(C) TOPICSTR('a/b/c') DEFPRTY(5) SUB(DISABLED)
		DEFINE TOPIC(D) TOPICSTR('a/b/c/d') SUB(ENABLED) DURSUB(YES)`, func(a *application) {
		s, deep := a.subscribe("#"), a.topic("a/b/c/d/e")
		defaults := func(topic queue) []any {
			topic.put("x")
			got := s.get(first, "x")
			return []any{got.Priority, got.Persistence}
		}
		a.equal(defaults(a.topic("ab")), []any{int32(0), mq.Persistent})
		a.equal(defaults(a.topic("a/b")), []any{int32(3), mq.NotPersistent})
		a.equal(defaults(deep), []any{int32(5), mq.NotPersistent})
		a.subscribeFails("a/b/#", mq.ErrDurabilityNotAllowed, durable("S"))
		a.subscribeFails("a/b/c/+", mq.ErrSubscribeInhibited)
		a.subscribe("a/b/c/d", durable("S"))

		a.mqsc("DELETE TOPIC(C)")
		a.equal(defaults(deep), []any{int32(3), mq.NotPersistent})
		a.mqsc("ALTER TOPIC(A) CAPEXPRY(50)")
		deep.put("capped")
		a.equal(s.get(first, "capped").Expiry, int32(50))
		a.mqsc("ALTER TOPIC(SYSTEM.BASE.TOPIC) PUB(DISABLED)")
		deep.putFails(plainly, mq.ErrPutInhibited)
	}},
	{"a publication is part of its unit of work", "", func(a *application) {
		one, two, topic := a.subscribe("t"), a.subscribe("t"), a.topic("t")
		topic.putWith(inUnit, "undone")
		a.backout()
		topic.putWith(inUnit, "done")
		one.none(first)
		leaver := a.subscribe("t")
		topic.putWith(inUnit, "last")
		leaver.end()
		a.commit()
		one.holds("done", "last")
		two.holds("done", "last")
	}},
	{"a copy that its queue refuses", "DEFINE QLOCAL(FULL) MAXDEPTH(0)\nDEFINE TOPIC(T) TOPICSTR('t')", func(a *application) {
		full := a.open("FULL", mq.OpenOutput)
		healthy, topic := a.subscribe("t"), a.topic("t")
		a.subscribe("t", into(full))
		topic.put("dead letter")
		header, _, err := mqheader.UnwrapDeadLetter(a.open("SYSTEM.DEAD.LETTER.QUEUE", mq.OpenInput).next(withProperty))
		a.must(err)
		a.equal([]any{header.Reason, header.Queue}, []any{mq.ErrQueueFull, "FULL"})

		a.mqsc("ALTER TOPIC(T) USEDLQ(NO)")
		topic.put("not durable")
		a.subscribe("t", into(full), durable("S"))
		topic.putWith(inUnit, "not persistent", notPersistent)
		topic.putFails(inUnit, mq.ErrPublicationFailure)
		topic.putFails(retaining, mq.ErrPublicationFailure)
		a.commit()
		a.mqsc("ALTER TOPIC(T) PMSGDLV(ALLAVAIL) NPMSGDLV(ALL)")
		topic.put("available")
		topic.putFails(plainly, mq.ErrPublicationFailure, notPersistent)
		healthy.holds("dead letter", "not durable", "not persistent", "available")
		a.subscribe("t").holds()
	}},
	{"a publisher's options", "", func(a *application) {
		own, other, topic := a.subscribe("t"), a.another().subscribe("t"), a.topic("t")
		replyTo := func(m *mq.Message) { m.ReplyToQueue = "Q" }
		topic.putWith(publishing(mq.PublishOptions{NotOwn: true, LocalScope: true}), "not own", replyTo)
		a.equal(other.get(first, "not own").ReplyToQueue, "Q")
		topic.putWith(publishing(mq.PublishOptions{SuppressReplyTo: true}), "no reply", replyTo)
		a.equal(own.get(first, "no reply").ReplyToQueue, "")

		warning := publishing(mq.PublishOptions{WarnIfUnmatched: true})
		a.equal(topic.putWith(warning, "heard").Warning, mq.Reason(0))
		a.equal(a.topic("void").putWith(warning, "unheard").Warning, mq.ErrNoSubscriptionsMatched)
		topic.putFails(plainly, mq.ErrMessageNotAllowedInGroup, flags(mq.FlagInGroup))
	}},
	{"a delayed publication", "", func(a *application) {
		one, two := a.subscribe("t"), a.subscribe("t", durable("S"))
		a.topic("t").putWith(mq.PutOptions{Delay: time.Minute}, "later")
		one.none(first)
		time.Sleep(2 * time.Minute)
		one.holds("later")
		two.holds("later")
	}},
	{"an interceptor sees a publication first", "", func(a *application) {
		atLevel := func(level int32) subscribing { return func(sd *mq.SubscriptionDescriptor) { sd.Level = level } }
		interceptor, ordinary, leftovers := a.subscribe("t", atLevel(5)), a.subscribe("t"), a.subscribe("#", atLevel(0))
		a.announce(retaining, "t")
		a.announce(plainly, "unwanted")
		ordinary.holds()
		a.subscribe("t").holds()

		got := interceptor.get(withProperty, "t")
		a.equal([]any{propertyOf(got, "MQPubOptions"), propertyOf(got, "MQPubLevel")}, []any{int32(0x200000), int32(4)})
		a.must(a.topic("t").Put(a.Context(), got, publishing(mq.PublishOptions{Retain: true, Level: new(int32(4))})))
		a.equal(propertyOf(ordinary.get(withProperty, "t"), "MQPubLevel"), nil)
		interceptor.holds()
		leftovers.holds("unwanted")
		a.subscribe("t").holds("t")
	}},
	{"the last retained publication greets a subscriber", "", func(a *application) {
		early, topic := a.subscribe("t/#"), a.topic("t/a")
		topic.putWith(retaining, "old")
		topic.putWith(retaining, "new", priority(4), property("n", 1))
		topic.put("not retained")
		a.topic("t/b").putWith(retaining, "brief", expiry(50))
		a.equal(propertyOf(early.get(withProperty, "new"), "MQIsRetained"), nil)

		time.Sleep(2 * time.Second)
		late := a.subscribe("t/#")
		got := late.get(withProperty, "new")
		a.equal([]any{propertyOf(got, "MQIsRetained"), got.Priority, len(got.Properties)}, []any{true, int32(4), 3})
		a.equal(late.get(first, "brief").Expiry, int32(30))
		a.subscribe("t/#", with(mq.SubscribeNewOnly)).holds()
		a.subscribe("t/#", where("n IS NULL")).holds("brief")

		time.Sleep(4 * time.Second)
		a.subscribe("t/#").holds("new")
		a.mqsc("CLEAR TOPICSTR('t/a') CLRTYPE(RETAINED)")
		a.crash()
		a.subscribe("t/#").holds()
	}},
	{"a retained publication takes effect at its commit", "", func(a *application) {
		topic, uncommitted := a.topic("t"), mq.PutOptions{Syncpoint: true, Publish: retaining.Publish}
		topic.putWith(retaining, "old")
		topic.putWith(uncommitted, "undone")
		a.backout()
		before := a.subscribe("t")
		topic.putWith(uncommitted, "new")
		during := a.another().subscribe("t")
		during.holds("old")
		a.commit()
		before.holds("old", "new")
		during.holds("old", "new")
		a.crash()
		a.subscribe("t").holds("new")
	}},
	{"what cannot be retained is not published", "ALTER QLOCAL(SYSTEM.RETAINED.PUB.QUEUE) MAXDEPTH(0)", func(a *application) {
		s := a.subscribe("t")
		a.topic("t").putFails(retaining, mq.ErrPutNotRetained)
		s.holds()
	}},
	{"a publication that would expire before its delay is refused", "", func(a *application) {
		a.subscribe("t")
		a.topic("t").putFails(mq.PutOptions{Delay: time.Minute}, mq.ErrExpiry, expiry(10))
		a.holds("SYSTEM.DEAD.LETTER.QUEUE")
	}},
	{"both scopes deliver on this queue manager", "DEFINE TOPIC(T) TOPICSTR('local') PUBSCOPE(QMGR) SUBSCOPE(QMGR)", func(a *application) {
		global, asked, inherited := a.subscribe("#"), a.subscribe("#", with(mq.SubscribeLocalScope)), a.subscribe("local/#")
		for s, want := range map[subscriber]bool{global: false, asked: true, inherited: true} {
			a.equal(s.subscription.Descriptor().Options&mq.SubscribeLocalScope != 0, want)
		}
		a.announce(plainly, "local/a", "global")
		global.holds("local/a", "global")
		asked.holds("local/a", "global")
		inherited.holds("local/a")
	}},
}
