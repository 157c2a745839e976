package qmgr_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/mq"
)

const (
	controlQueue  = "SYSTEM.BROKER.CONTROL.QUEUE"
	defaultStream = "SYSTEM.BROKER.DEFAULT.STREAM"
	registration  = "RegSub MQPSTopic a MQPSQName Q MQPSRegOpts CorrelAsId"
)

// sendCommand sends a request, given as an MQRFH's pairs, whose response goes to REPLIES.
func (r *rig) sendCommand(queue, text string, correlationID mq.ID) {
	link := must(mqheader.RFH{Pairs: must(mqheader.ParsePairs("MQPSCommand " + text))}.Link(mq.EncodingNative, mq.CCSIDUTF8))
	message := mq.NewMessage(nil)
	must(0, mqheader.Chain{Links: []mqheader.Link{link}, Content: mqheader.Native(mq.FormatString), Body: []byte("data")}.StoreIn(message))
	message.Type, message.ReplyToQueue, message.CorrelationID = mq.Request, "REPLIES", correlationID
	must(0, r.conn.Put1(r.Context(), mq.ObjectDescriptor{Name: queue}, message, mq.PutOptions{}))
	synctest.Wait()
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
				r.sendCommand(controlQueue, registration, id(fmt.Sprint(sent)))
				r.sendCommand(defaultStream, "Publish MQPSTopic n", id(fmt.Sprint(sent)))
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
	scenario(t, nil, func(r *rig) {
		defer r.manager.StartQueuedPubSub()()
		qmgrtest.Define(r.T, r.manager, "REPLIES", nil)
		const subscribers, size = 50, 512 << 10
		for i := range subscribers {
			r.subscribe("a", fmt.Sprint("reader ", i))
			r.sendCommand(controlQueue, registration, id(fmt.Sprint(i)))
		}
		body, before := strings.Repeat("x", size), r.disk.Used()
		r.publish("a", body, retaining)
		if grown := r.disk.Used() - before; grown > 10*size {
			r.Fatalf("the disk grew by %d bodies", grown/size)
		}
		r.losePower()
		r.equal(r.depth(), subscribers)
		r.equal(strings.HasSuffix(r.drain(r.queue)[0], body), true)
		r.equal(r.drain(r.subscribe("a", "reader 7").Queue())[0] == body, true)
	})
}
