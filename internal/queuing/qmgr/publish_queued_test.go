package qmgr_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/mq"
)

const (
	controlQueue  = "SYSTEM.BROKER.CONTROL.QUEUE"
	defaultStream = "SYSTEM.BROKER.DEFAULT.STREAM"
	deadLetters   = "SYSTEM.DEAD.LETTER.QUEUE"
)

// A queuedRig sends commands whose responses go to REPLIES.
type queuedRig struct{ *rig }

func queuedScenario(t *testing.T, test func(queuedRig)) {
	t.Helper()
	scenario(t, nil, func(r *rig) {
		qmgrtest.Define(r.T, r.manager, "REPLIES", nil)
		defer r.manager.StartQueuedPubSub()()
		test(queuedRig{r})
	})
}

// commandMessage writes a command as a psc folder's content, or as an MQRFH's pairs, before the data "data".
func commandMessage(text string) *mq.Message {
	var link mqheader.Link
	if strings.HasPrefix(text, "<") {
		link = must(mqheader.RFH2{Folders: []string{"<psc>" + text + "</psc>"}}.Link(mq.EncodingNative, mq.CCSIDUTF8))
	} else {
		link = must(mqheader.RFH{Pairs: must(mqheader.ParsePairs("MQPSCommand " + text))}.Link(mq.EncodingNative, mq.CCSIDUTF8))
	}
	message := mq.NewMessage(nil)
	chain := mqheader.Chain{Links: []mqheader.Link{link}, Content: mqheader.Native(mq.FormatString), Body: []byte("data")}
	return must(message, chain.StoreIn(message))
}

func (r queuedRig) send(queue string, message *mq.Message) {
	must(0, r.conn.Put1(r.Context(), mq.ObjectDescriptor{Name: queue}, message, mq.PutOptions{}))
	synctest.Wait()
}

func (r queuedRig) take(name string) *mq.Message {
	r.Helper()
	queue := must(r.conn.Open(r.Context(), name, mq.OpenInputShared))
	defer queue.Close()
	message, err := queue.Get(r.Context(), mq.GetOptions{Properties: mq.PropertiesApart})
	r.fails(err, nil)
	return message
}

// request sends a command that asks for a response, and returns that.
func (r queuedRig) request(queue string, message *mq.Message, edits ...edit) *mq.Message {
	r.Helper()
	message.Type, message.ReplyToQueue = mq.Request, "REPLIES"
	for _, edit := range edits {
		edit(message)
	}
	r.send(queue, message)
	response := r.take("REPLIES")
	r.equal(response.CorrelationID, message.MessageID)
	return response
}

// headerOf returns the first header's folders or pairs.
func headerOf(message *mq.Message) string {
	link := must(mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)).Links[0]
	if message.Format == mq.FormatRFH2 {
		return strings.Join(must(link.RFH2()).Folders, "")
	}
	return mqheader.FormatPairs(must(link.RFH()).Pairs)
}

// command sends a command to the queue that it belongs on, and checks the reason in its response.
func (r queuedRig) command(text string, want mq.Reason, edits ...edit) string {
	r.Helper()
	queue := controlQueue
	if strings.Contains(text, "Publish") || strings.Contains(text, "DeletePub") {
		queue = defaultStream
	}
	said := headerOf(r.request(queue, commandMessage(text), edits...))
	if !strings.Contains(said, fmt.Sprintf("MQPSReason %d ", want)) && !strings.Contains(said, fmt.Sprintf("<Reason>%d<", want)) &&
		(want != 0 || said != "<pscr><Completion>ok</Completion></pscr>") {
		r.Fatalf("%s was answered with %s, want reason %d", text, said, want)
	}
	return said
}

// delivered checks the headers of all that Q holds, and empties it.
func (r queuedRig) delivered(headers ...string) {
	r.Helper()
	for _, want := range headers {
		message := r.take("Q")
		r.equal(headerOf(message), want)
		r.equal(strings.HasSuffix(string(message.Body), "data"), true)
	}
	r.holds()
}

func TestQueuedCommandsInRFH2(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		const subscriber = "<Topic>price/#</Topic><QName>Q</QName>"
		r.command("<Command>Publish</Command><Topic>price/a&amp;b</Topic><PubOpt>RetainPub</PubOpt>", 0)
		r.command("<Command>RegSub</Command>"+subscriber+"<RegOpt>InformIfRet</RegOpt>", 0)
		const retained = "<psc><Command>Publish</Command><Topic>price/a&amp;b</Topic><PubOpt>IsRetainedPub</PubOpt></psc>"
		r.delivered(retained)

		modern := r.subscribe("price/eur", "")
		r.command("<Command>Publish</Command><Topic>price/eur</Topic><SeqNum>7</SeqNum>", 0)
		r.receives(modern, "data")
		r.publish("price/gbp", "data", mq.PutOptions{})
		r.delivered("<psc><Command>Publish</Command><Topic>price/eur</Topic><SeqNum>7</SeqNum></psc>",
			"<psc><Command>Publish</Command><Topic>price/gbp</Topic></psc>")

		r.command("<Command>ReqUpdate</Command>"+subscriber, 0)
		r.delivered(retained)
		r.command("<Command>DeletePub</Command><Topic>price/+</Topic>", 0)
		r.command("<Command>ReqUpdate</Command>"+subscriber, mq.ErrCommandNoRetainedMessage)
		r.command("<Command>DeregSub</Command>"+subscriber, 0)
		r.equal(r.command("<Command>DeregSub</Command>"+subscriber, mq.ErrNotRegistered),
			"<pscr><Completion>error</Completion><Response><Reason>3073</Reason></Response></pscr><psc><Command>DeregSub</Command>"+subscriber+"</psc>")
		r.publish("price/gbp", "data", mq.PutOptions{})
		r.delivered()
	})
}

func TestQueuedCommandsInRFH(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		r.equal(r.command("RegPub MQPSTopic sport/golf", 0), "MQPSCompCode 0 MQPSReason 0 MQPSReasonText MQRC_NONE")
		r.command("RegSub MQPSTopic sport/* MQPSTopic sp?rt/g* MQPSQName Q MQPSRegOpts CorrelAsId MQPSRegOpts NonPers", 0, correlation(id("me")))
		r.command("Publish MQPSTopic sport/g%*lf MQPSStringData par Mine 1", 0)
		copied := must(r.queue.Get(r.Context(), mq.GetOptions{Browse: mq.BrowseFirst}))
		r.equal(copied.CorrelationID, id("me"))
		r.equal(copied.Persistence, mq.NotPersistent)
		r.delivered("MQPSCommand Publish MQPSTopic sport/g%*lf MQPSStringData par Mine 1")

		r.command("Publish MQPSTopic sport/golf MQPSQName Q MQPSPubOpts OtherSubsOnly MQPSPubOpts CorrelAsId", 0, correlation(id("me")))
		r.command("Publish MQPSTopic sport/*", mq.ErrTopic)
		r.command("DeregSub MQPSRegOpts DeregAll MQPSQName Q", mq.ErrNotRegistered)
		r.command("DeregSub MQPSRegOpts DeregAll MQPSQName Q MQPSRegOpts CorrelAsId", 0, correlation(id("me")))
		r.command("DeregPub MQPSRegOpts DeregAll", 0)
		r.equal(len(r.manager.Subscriptions()), 0)
		r.delivered()
	})
}

func TestQueuedCommandsInPCF(t *testing.T) {
	const publish, register, topic, publicationOptions, registrationOptions = 63, 65, 3031, 1082, 1081
	queuedScenario(t, func(r queuedRig) {
		reason := func(queue string, command int32, parameters ...pcf.Parameter) mq.Reason {
			message := must(pcf.Message{Type: pcf.TypeCommand, Command: command, Parameters: parameters}.NewMessage(pcf.FormatUser))
			response := must(pcf.ReadMessage(r.request(queue, message)))
			r.equal(response.Command, command)
			return response.Reason
		}
		r.equal(reason(defaultStream, publish, pcf.Text(topic, "a"), pcf.Int(publicationOptions, 2), pcf.Int(42, 7)), mq.Reason(0))
		r.equal(reason(controlQueue, register, pcf.Text(topic, "?"), pcf.Text(mq.AttrQueueName, "Q"), pcf.Int(registrationOptions, 256)), mq.Reason(0))
		r.equal(reason(controlQueue, publish, pcf.Text(topic, "a")), mq.ErrIncorrectQueue)
		parameters := must(pcf.ReadMessage(r.take("Q"))).Parameters
		r.equal(parameters[1].Int(), int32(2|16))
		r.equal(parameters[2].Int(), int32(7))
	})
}

func TestStreamsAndSubscriptionPoints(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		list := func(namelist, name string) {
			must(0, r.manager.DefineObject(object.Namelist, namelist, mq.Attributes{mq.AttrNames: mq.ListValue(defaultStream, name)}))
		}
		const onStream = "RegSub MQPSTopic * MQPSQName Q MQPSStreamName RATES MQPSRegOpts InclStreamName"
		const atPoint = "<Command>RegSub</Command><Topic>#</Topic><SubPoint>USD</SubPoint><QName>Q</QName>"
		r.command(onStream, mq.ErrUnknownStream)
		r.command(atPoint, mq.ErrSubscriptionPoint)
		qmgrtest.Define(r.T, r.manager, "RATES", nil)
		must(0, r.manager.DefineObject(object.Topic, "DOLLARS", mq.Attributes{mq.AttrTopicString: {Text: "USD"}}))
		list("SYSTEM.QPUBSUB.QUEUE.NAMELIST", "RATES")
		list("SYSTEM.QPUBSUB.SUBPOINT.NAMELIST", "DOLLARS")
		r.command(onStream, 0)
		r.command(atPoint, 0)

		modern := []mq.Subscription{r.subscribe("RATES/a", ""), r.subscribe("USD/a", "")}
		r.command("Publish MQPSTopic a", 0)
		r.command("Publish MQPSTopic a MQPSStreamName RATES", mq.ErrIncorrectStream)
		r.send("RATES", commandMessage("Publish MQPSTopic a"))
		r.command("<Command>Publish</Command><Topic>a</Topic><SubPoint>USD</SubPoint>", 0)
		r.delivered("MQPSCommand Publish MQPSTopic a MQPSStreamName RATES", "<psc><Command>Publish</Command><Topic>a</Topic><SubPoint>USD</SubPoint></psc>")
		r.receives(modern[0], "data")
		r.receives(modern[1], "data")
	})
}

func TestNamedRegistrationsAndTheirIdentities(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		const register, leave = "RegSub MQPSTopic a MQPSQName Q MQPSSubName S MQPSSubIdentity ", "DeregSub MQPSSubName S MQPSSubIdentity "
		r.command("RegSub MQPSTopic a MQPSQName Q", 0)
		r.command(register+"one MQPSRegOpts JoinShared", mq.ErrDuplicateSubscription)
		r.command(register+"one MQPSRegOpts JoinShared MQPSRegOpts AddName MQPSRegOpts Locked", 0)
		r.command(register+"one MQPSRegOpts JoinShared", mq.ErrCommandAlreadyJoined)
		r.command(register+"two MQPSRegOpts JoinShared", mq.ErrSubscriptionLocked)
		r.command(register+"two MQPSRegOpts JoinExcl MQPSRegOpts NoAlter", mq.ErrCommandSubscriptionInUse)
		said := r.command(register+"two MQPSRegOpts JoinShared MQPSRegOpts NoAlter MQPSRegOpts FullResp", 0)
		r.equal(strings.HasSuffix(said, "MQPSSubIdentity one MQPSSubIdentity two"), true)
		r.command(leave+"three", mq.ErrSubscriptionIdentity)
		r.command(leave+"one", 0)

		r.command("RegSub MQPSTopic b MQPSQName Q MQPSSubName S", 0)
		r.command("Publish MQPSTopic a MQPSTopic b", 0)
		r.delivered("MQPSCommand Publish MQPSTopic b MQPSSubName S")

		stranger := queuedRig{&rig{application: r.connect(mq.ConnectOptions{UserID: "other"})}}
		stranger.command(leave+"two", mq.ErrDuplicateIdentity)
		r.command(leave+"two", 0)
		r.equal(len(r.manager.Subscriptions()), 0)
	})
}

func TestRegistrationEndsWithItsExpiryOrItsTemporaryQueue(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		temporary := must(r.conn.Open(r.Context(), "SYSTEM.DEFAULT.MODEL.QUEUE", mq.OpenInput))
		r.command("RegSub MQPSTopic a MQPSQName "+temporary.Names().Name, 0)
		r.command("RegSub MQPSTopic a MQPSQName Q", 0, func(m *mq.Message) { m.Expiry = 50 })
		r.fails(temporary.Close(), nil)
		r.equal(r.manager.PubSubStatus().Subscriptions, 1)
		time.Sleep(6 * time.Second)
		r.equal(r.manager.PubSubStatus().Subscriptions, 0)
	})
}

func TestFailedCommandChangesNothingAndIsNotLost(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		deadLetter := func() mq.Reason {
			header, _, err := mqheader.UnwrapDeadLetter(r.take(deadLetters))
			return must(header, err).Reason
		}
		r.send(controlQueue, mq.NewMessage([]byte("no header")))
		r.equal(deadLetter(), mq.ErrCommandFormat)
		r.send(controlQueue, commandMessage("RegSub MQPSQName Q MQPSTopic a MQPSTopic z%"))
		r.equal(deadLetter(), mq.ErrTopic)
		r.command("RegSub MQPSQName NOWHERE MQPSTopic a", mq.ErrCommandQueueName)
		r.command("<Command>RegSub</Command><Topic>a</Topic><Filter>Body.a &gt;</Filter>", mq.ErrFilter)
		r.equal(len(r.manager.Subscriptions()), 0)

		unanswerable := commandMessage("ReqUpdate MQPSTopic a")
		unanswerable.Type, unanswerable.ReplyToQueue = mq.Request, "NOWHERE"
		r.send(controlQueue, unanswerable)
		r.equal(deadLetter(), mq.ErrUnknownObjectName) // the response
		r.equal(deadLetter(), mq.ErrNotRegistered)

		// With no dead-letter queue, the command holds up its queue until there is one.
		must(0, r.manager.AlterQueue(deadLetters, mq.Attributes{mq.AttrInhibitPut: {Int: 1}}))
		r.send(controlQueue, mq.NewMessage(nil))
		time.Sleep(time.Minute)
		must(0, r.manager.AlterQueue(deadLetters, mq.Attributes{mq.AttrInhibitPut: {Int: 0}}))
		time.Sleep(2 * time.Second)
		r.equal(deadLetter(), mq.ErrCommandFormat)
	})
}

func TestQueuedPublicationIsRetriedWhileASubscriberIsFull(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		must(0, r.manager.DefineObject(object.Topic, "T", mq.Attributes{mq.AttrTopicString: {Text: "a"}, mq.AttrUseDeadLetterQueue: {Int: mq.UseDeadLetterNo}}))
		r.command("RegSub MQPSTopic a MQPSQName Q", 0)
		r.alter(mq.AttrMaxDepth, 0)
		r.send(defaultStream, commandMessage("Publish MQPSTopic a MQPSSeqNum 1"))
		time.Sleep(time.Minute)
		r.equal(r.take(deadLetters).Format, mq.FormatDeadLetter)
		r.send(defaultStream, commandMessage("Publish MQPSTopic a MQPSSeqNum 2"))
		r.alter(mq.AttrMaxDepth, 10)
		time.Sleep(2 * time.Second)
		r.delivered("MQPSCommand Publish MQPSTopic a MQPSSeqNum 2")
	})
}

func TestPubSubMode(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		mode := func(mode int32) {
			must(0, r.manager.AlterManager(mq.Attributes{mq.AttrPubSubMode: {Int: mode}}))
			synctest.Wait()
		}
		mode(mq.PubSubCompat)
		s := r.subscribe("a", "")
		r.send(defaultStream, commandMessage("Publish MQPSTopic a"))
		r.publish("a", "direct", mq.PutOptions{})
		r.receives(s, "direct")
		mode(mq.PubSubDisabled)
		r.fails(r.tryPublish("a", "refused", mq.PutOptions{}), mq.ErrPubSubInhibited)
		_, err := r.conn.Subscribe(r.Context(), mq.NewSubscription("a"))
		r.fails(err, mq.ErrPubSubInhibited)
		mode(mq.PubSubEnabled)
		r.receives(s, "data")
	})
}

func TestQueuedCommandsTakeEffectOnceThroughPowerLosses(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		qmgrtest.Define(r.T, r.manager, "REPLIES", nil)
		numbers := r.subscribe("n", "numbers").Queue().Names().Name
		r.publish("a", "retained", retaining)
		depth := func(name string) int { return int(must(r.manager.Queue(name))[mq.AttrCurrentDepth].Int) }
		random, sent := rand.New(rand.NewPCG(1, 2)), 0
		// Go on until several losses have cut the log in the middle of the commands.
		for cutOff := 0; cutOff < 5; {
			for ; depth(controlQueue) < 10; sent++ {
				for queue, text := range map[string]string{controlQueue: "RegSub MQPSTopic a MQPSQName Q MQPSRegOpts CorrelAsId", defaultStream: "Publish MQPSTopic n"} {
					message := commandMessage(text)
					message.Type, message.ReplyToQueue, message.CorrelationID = mq.Request, "REPLIES", id(fmt.Sprint(sent))
					queuedRig{r}.send(queue, message)
				}
			}
			before := depth("REPLIES")
			r.haltAtNextSync()
			stop := r.manager.StartQueuedPubSub()
			time.Sleep(time.Second)
			stop()
			r.disk = r.disk.AfterPowerLoss(random)
			r.restart()

			registered, published := sent-depth(controlQueue), sent-depth(defaultStream)
			r.equal(depth("REPLIES"), registered+published)
			r.equal(r.manager.PubSubStatus().Subscriptions, registered+1)
			r.equal(depth("Q"), registered)
			r.equal(depth(numbers), published)
			if done := registered + published; done > before && done < 2*sent {
				cutOff++
			}
		}
	})
}

func TestSubscribersOfEachFormShareOneBody(t *testing.T) {
	queuedScenario(t, func(r queuedRig) {
		const subscribers, size = 50, 512 << 10
		for i := range subscribers {
			r.subscribe("a", fmt.Sprint("reader ", i))
			r.command("RegSub MQPSTopic a MQPSQName Q MQPSRegOpts CorrelAsId", 0, correlation(id(fmt.Sprint(i))))
		}
		body, before := strings.Repeat("x", size), r.disk.Used()
		r.publish("a", body, retaining)
		if grown := r.disk.Used() - before; grown > 10*size {
			r.Fatalf("the disk grew by %d bodies", grown/size)
		}
		r.losePower()
		r.equal(r.depth(), subscribers)
		r.equal(strings.HasSuffix(string(r.take("Q").Body), body), true)
		r.equal(r.drain(r.subscribe("a", "reader 7").Queue())[0] == body, true)
	})
}
