package conformance

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

const (
	controlQueue  = "SYSTEM.BROKER.CONTROL.QUEUE"
	defaultStream = "SYSTEM.BROKER.DEFAULT.STREAM"
)

// commandMessage writes a command as a psc folder's content, or as an MQRFH's pairs, before the data "data".
func (a *application) commandMessage(text string) *mq.Message {
	a.Helper()
	link, err := mqheader.RFH2{Folders: []string{"<psc>" + text + "</psc>"}}.Link(mq.EncodingNative, mq.CCSIDUTF8)
	a.must(err)
	if !strings.HasPrefix(text, "<") {
		pairs, err := mqheader.ParsePairs("MQPSCommand " + text)
		a.must(err)
		link, err = mqheader.RFH{Pairs: pairs}.Link(mq.EncodingNative, mq.CCSIDUTF8)
		a.must(err)
	}
	message := mq.NewMessage(nil)
	a.must(mqheader.Chain{Links: []mqheader.Link{link}, Content: mqheader.Native(mq.FormatString), Body: []byte("data")}.StoreIn(message))
	return message
}

// send puts a command, and lets it be carried out.
func (a *application) send(queue string, message *mq.Message) {
	a.Helper()
	a.must(a.conn.Put1(a.Context(), named(queue), message, plainly))
	a.server.Settle()
}

// request sends a command that asks for a response on R, and returns that.
func (a *application) request(queue string, message *mq.Message, edits ...edit) *mq.Message {
	a.Helper()
	message.Type, message.ReplyToQueue = mq.Request, "R"
	for _, edit := range edits {
		edit(message)
	}
	a.send(queue, message)
	responses := a.open("R", mq.OpenInput)
	defer responses.Close()
	return responses.next(mq.GetOptions{CorrelationID: message.MessageID, Properties: mq.PropertiesApart})
}

// headerOf returns the first header's folders or pairs.
func (a *application) headerOf(message *mq.Message) string {
	a.Helper()
	chain, err := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)
	a.must(err)
	if message.Format == mq.FormatRFH2 {
		header, err := chain.Links[0].RFH2()
		a.must(err)
		return strings.Join(header.Folders, "")
	}
	header, err := chain.Links[0].RFH()
	a.must(err)
	return mqheader.FormatPairs(header.Pairs)
}

// command sends a command to the queue that it belongs on, and checks the reason in its response.
func (a *application) command(text string, want mq.Reason, edits ...edit) string {
	a.Helper()
	queue := controlQueue
	if strings.Contains(text, "Publish") || strings.Contains(text, "DeletePub") {
		queue = defaultStream
	}
	said := a.headerOf(a.request(queue, a.commandMessage(text), edits...))
	if !strings.Contains(said, fmt.Sprintf("MQPSReason %d ", want)) && !strings.Contains(said, fmt.Sprintf("<Reason>%d<", want)) &&
		(want != 0 || said != "<pscr><Completion>ok</Completion></pscr>") {
		a.Fatalf("%s was answered with %s, want reason %d", text, said, want)
	}
	return said
}

// delivered checks the headers of all that Q holds, and empties it.
func (a *application) delivered(headers ...string) {
	a.Helper()
	for _, want := range headers {
		message := a.q.next(withProperty)
		a.equal(a.headerOf(message), want)
		a.equal(strings.HasSuffix(string(message.Body), "data"), true)
	}
	a.q.holds()
}

// unsubscribed checks that no subscription matches the topics.
func (a *application) unsubscribed(topics ...string) {
	a.Helper()
	for _, text := range topics {
		a.equal(a.topic(text).putWith(publishing(mq.PublishOptions{WarnIfUnmatched: true}), "").Warning, mq.ErrNoSubscriptionsMatched)
	}
}

func (a *application) deadLetterReason() mq.Reason {
	a.Helper()
	header, _ := a.deadLetter()
	return header.Reason
}

func (a *application) pcfOf(message *mq.Message) pcf.Message {
	a.Helper()
	read, err := pcf.ReadMessage(message)
	a.must(err)
	return read
}

var queuedCases = []testCase{
	{"queued commands in MQRFH2 form", replyQueue, func(a *application) {
		const subscriber = "<Topic>price/#</Topic><QName>Q</QName>"
		a.command("<Command>Publish</Command><Topic>price/a&amp;b</Topic><PubOpt>RetainPub</PubOpt>", 0)
		a.command("<Command>RegSub</Command>"+subscriber+"<RegOpt>InformIfRet</RegOpt>", 0)
		const retained = "<psc><Command>Publish</Command><Topic>price/a&amp;b</Topic><PubOpt>IsRetainedPub</PubOpt></psc>"
		a.delivered(retained)

		modern := a.subscribe("price/eur")
		a.command("<Command>Publish</Command><Topic>price/eur</Topic><SeqNum>7</SeqNum>", 0)
		modern.holds("data")
		a.topic("price/gbp").put("data")
		a.delivered("<psc><Command>Publish</Command><Topic>price/eur</Topic><SeqNum>7</SeqNum></psc>",
			"<psc><Command>Publish</Command><Topic>price/gbp</Topic></psc>")

		a.command("<Command>ReqUpdate</Command>"+subscriber, 0)
		a.delivered(retained)
		a.command("<Command>DeletePub</Command><Topic>price/+</Topic>", 0)
		a.command("<Command>ReqUpdate</Command>"+subscriber, mq.ErrCommandNoRetainedMessage)
		a.command("<Command>DeregSub</Command>"+subscriber, 0)
		a.equal(a.command("<Command>DeregSub</Command>"+subscriber, mq.ErrNotRegistered),
			"<pscr><Completion>error</Completion><Response><Reason>3073</Reason></Response></pscr><psc><Command>DeregSub</Command>"+subscriber+"</psc>")
		a.topic("price/gbp").put("data")
		a.delivered()
	}},
	{"queued commands in MQRFH form", replyQueue, func(a *application) {
		a.equal(a.command("RegPub MQPSTopic sport/golf", 0), "MQPSCompCode 0 MQPSReason 0 MQPSReasonText MQRC_NONE")
		a.command("RegSub MQPSTopic sport/* MQPSTopic sp?rt/g* MQPSQName Q MQPSRegOpts CorrelAsId MQPSRegOpts NonPers", 0, correlation("me"))
		a.command("Publish MQPSTopic sport/g%*lf MQPSStringData par Mine 1", 0)
		copied := a.q.next(browseFirst)
		a.equal(copied.CorrelationID, id("me"))
		a.equal(copied.Persistence, mq.NotPersistent)
		a.delivered("MQPSCommand Publish MQPSTopic sport/g%*lf MQPSStringData par Mine 1")

		a.command("Publish MQPSTopic sport/golf MQPSQName Q MQPSPubOpts OtherSubsOnly MQPSPubOpts CorrelAsId", 0, correlation("me"))
		a.command("Publish MQPSTopic sport/*", mq.ErrTopic)
		a.command("DeregSub MQPSRegOpts DeregAll MQPSQName Q", mq.ErrNotRegistered)
		a.command("DeregSub MQPSRegOpts DeregAll MQPSQName Q MQPSRegOpts CorrelAsId", 0, correlation("me"))
		a.command("DeregPub MQPSRegOpts DeregAll", 0)
		a.unsubscribed("sport/golf", "spurt/g")
		a.delivered()
	}},
	{"queued commands in PCF form", replyQueue, func(a *application) {
		const publish, register, topic, publicationOptions, registrationOptions = 63, 65, 3031, 1082, 1081
		reason := func(queue string, command int32, parameters ...pcf.Parameter) mq.Reason {
			message, err := pcf.Message{Type: pcf.TypeCommand, Command: command, Parameters: parameters}.NewMessage(pcf.FormatUser)
			a.must(err)
			response := a.pcfOf(a.request(queue, message))
			a.equal(response.Command, command)
			return response.Reason
		}
		a.equal(reason(defaultStream, publish, pcf.Text(topic, "a"), pcf.Int(publicationOptions, 2), pcf.Int(42, 7)), mq.Reason(0))
		a.equal(reason(controlQueue, register, pcf.Text(topic, "?"), pcf.Text(mq.AttrQueueName, "Q"), pcf.Int(registrationOptions, 256)), mq.Reason(0))
		a.equal(reason(controlQueue, publish, pcf.Text(topic, "a")), mq.ErrIncorrectQueue)
		parameters := a.pcfOf(a.q.next(withProperty)).Parameters
		a.equal(parameters[1].Int(), int32(2|16))
		a.equal(parameters[2].Int(), int32(7))
	}},
	{"streams and subscription points", replyQueue, func(a *application) {
		const onStream = "RegSub MQPSTopic * MQPSQName Q MQPSStreamName RATES MQPSRegOpts InclStreamName"
		const atPoint = "<Command>RegSub</Command><Topic>#</Topic><SubPoint>USD</SubPoint><QName>Q</QName>"
		a.command(onStream, mq.ErrUnknownStream)
		a.command(atPoint, mq.ErrSubscriptionPoint)
		a.mqsc(`DEFINE QLOCAL(RATES)
			DEFINE TOPIC(DOLLARS) TOPICSTR('USD')
			ALTER NAMELIST(SYSTEM.QPUBSUB.QUEUE.NAMELIST) NAMES(SYSTEM.BROKER.DEFAULT.STREAM, RATES)
			ALTER NAMELIST(SYSTEM.QPUBSUB.SUBPOINT.NAMELIST) NAMES(DOLLARS)`)
		a.command(onStream, 0)
		a.command(atPoint, 0)

		modern := []subscriber{a.subscribe("RATES/a"), a.subscribe("USD/a")}
		a.command("Publish MQPSTopic a", 0)
		a.command("Publish MQPSTopic a MQPSStreamName RATES", mq.ErrIncorrectStream)
		a.send("RATES", a.commandMessage("Publish MQPSTopic a"))
		a.command("<Command>Publish</Command><Topic>a</Topic><SubPoint>USD</SubPoint>", 0)
		a.delivered("MQPSCommand Publish MQPSTopic a MQPSStreamName RATES", "<psc><Command>Publish</Command><Topic>a</Topic><SubPoint>USD</SubPoint></psc>")
		modern[0].holds("data")
		modern[1].holds("data")
	}},
	{"named registrations and their identities", replyQueue, func(a *application) {
		const register, leave = "RegSub MQPSTopic a MQPSQName Q MQPSSubName S MQPSSubIdentity ", "DeregSub MQPSSubName S MQPSSubIdentity "
		a.command("RegSub MQPSTopic a MQPSQName Q", 0)
		a.command(register+"one MQPSRegOpts JoinShared", mq.ErrDuplicateSubscription)
		a.command(register+"one MQPSRegOpts JoinShared MQPSRegOpts AddName MQPSRegOpts Locked", 0)
		a.command(register+"one MQPSRegOpts JoinShared", mq.ErrCommandAlreadyJoined)
		a.command(register+"two MQPSRegOpts JoinShared", mq.ErrSubscriptionLocked)
		a.command(register+"two MQPSRegOpts JoinExcl MQPSRegOpts NoAlter", mq.ErrCommandSubscriptionInUse)
		said := a.command(register+"two MQPSRegOpts JoinShared MQPSRegOpts NoAlter MQPSRegOpts FullResp", 0)
		a.equal(strings.HasSuffix(said, "MQPSSubIdentity one MQPSSubIdentity two"), true)
		a.command(leave+"three", mq.ErrSubscriptionIdentity)
		a.command(leave+"one", 0)

		a.command("RegSub MQPSTopic b MQPSQName Q MQPSSubName S", 0)
		a.command("Publish MQPSTopic a MQPSTopic b", 0)
		a.delivered("MQPSCommand Publish MQPSTopic b MQPSSubName S")

		a.another().command(leave+"two", mq.ErrDuplicateIdentity)
		a.command(leave+"two", 0)
		a.unsubscribed("a", "b")
	}},
	{"a registration ends with its expiry or its temporary queue", replyQueue, func(a *application) {
		temporary := a.open("SYSTEM.DEFAULT.MODEL.QUEUE", mq.OpenInput)
		a.command("RegSub MQPSTopic b MQPSQName "+temporary.Names().Name, 0)
		a.command("RegSub MQPSTopic a MQPSQName Q", 0, expiry(50))
		temporary.close()
		a.unsubscribed("b")
		a.topic("a").put("data")
		a.delivered("MQPSCommand Publish MQPSTopic a")
		time.Sleep(6 * time.Second)
		a.unsubscribed("a")
	}},
	{"a queued command that fails changes nothing and is not lost", replyQueue, func(a *application) {
		a.send(controlQueue, mq.NewMessage([]byte("no header")))
		a.equal(a.deadLetterReason(), mq.ErrCommandFormat)
		a.send(controlQueue, a.commandMessage("RegSub MQPSQName Q MQPSTopic a MQPSTopic z%"))
		a.equal(a.deadLetterReason(), mq.ErrTopic)
		a.command("RegSub MQPSQName NOWHERE MQPSTopic a", mq.ErrCommandQueueName)
		a.command("<Command>RegSub</Command><Topic>a</Topic><Filter>Body.a &gt;</Filter>", mq.ErrFilter)
		a.unsubscribed("a")

		unanswerable := a.commandMessage("ReqUpdate MQPSTopic a")
		unanswerable.Type, unanswerable.ReplyToQueue = mq.Request, "NOWHERE"
		a.send(controlQueue, unanswerable)
		a.equal(a.deadLetterReason(), mq.ErrUnknownObjectName) // the response
		a.equal(a.deadLetterReason(), mq.ErrNotRegistered)

		// With no dead-letter queue, the command holds up its queue until there is one.
		a.mqsc("ALTER QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) PUT(DISABLED)")
		a.send(controlQueue, mq.NewMessage(nil))
		time.Sleep(time.Minute)
		a.mqsc("ALTER QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) PUT(ENABLED)")
		time.Sleep(2 * time.Second)
		a.equal(a.deadLetterReason(), mq.ErrCommandFormat)
	}},
	{"a queued publication is tried again while a subscriber is full", replyQueue, func(a *application) {
		a.mqsc("DEFINE TOPIC(T) TOPICSTR('a') USEDLQ(NO)")
		a.command("RegSub MQPSTopic a MQPSQName Q", 0)
		a.mqsc("ALTER QLOCAL(Q) MAXDEPTH(0)")
		a.send(defaultStream, a.commandMessage("Publish MQPSTopic a MQPSSeqNum 1"))
		time.Sleep(time.Minute)
		a.equal(a.deadLetterReason(), mq.ErrPublicationFailure)
		a.send(defaultStream, a.commandMessage("Publish MQPSTopic a MQPSSeqNum 2"))
		a.mqsc("ALTER QLOCAL(Q) MAXDEPTH(10)")
		time.Sleep(2 * time.Second)
		a.delivered("MQPSCommand Publish MQPSTopic a MQPSSeqNum 2")
	}},
	{"PSMODE turns off the queued interface, or all publishing", replyQueue, func(a *application) {
		mode := func(mode string) {
			a.mqsc("ALTER QMGR PSMODE(" + mode + ")")
			a.server.Settle()
		}
		mode("COMPAT")
		s := a.subscribe("a")
		a.send(defaultStream, a.commandMessage("Publish MQPSTopic a"))
		a.topic("a").put("direct")
		s.get(first, "direct")
		s.none(first)
		mode("DISABLED")
		a.openFails(topicNamed("a"), mq.OpenOutput, mq.ErrPubSubInhibited)
		a.subscribeFails("a", mq.ErrPubSubInhibited)
		mode("ENABLED")
		s.holds("data")
	}},
}
