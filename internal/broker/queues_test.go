package broker_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/mq"
)

func (s *server) defineAlias(name, target string) {
	qmgrtest.Define(s, s.manager, name, mq.Attributes{mq.AttrQueueType: {Int: mq.QueueAlias}, mq.AttrTarget: {Text: target}})
}

func TestAliasTakesTheBackoutRouteOfItsTarget(t *testing.T) {
	scenario(t, func(s *server) {
		s.defineAlias("ALIAS", "IN")
		s.alter("IN", mq.AttrBackoutThreshold, 3)
		s.alter("IN", mq.AttrBackoutQueue, "BACKOUT")
		s.run(strings.Replace(picky, `"IN"`, `"ALIAS"`, 1))
		s.put("IN", "bad", "good")
		s.expect("OUT", "good")
		if s.expect("BACKOUT", "bad"); s.failures() != 3 {
			s.Errorf("%d tries", s.failures())
		}

		s.alter("IN", mq.AttrBackoutQueue, "IN")
		s.put("IN", "bad")
		s.get(deadLetters)
	})
}

func TestATopicTakesNoFailedMessage(t *testing.T) {
	scenario(t, func(s *server) {
		qmgrtest.Define(s, s.manager, "NEWS", mq.Attributes{
			mq.AttrQueueType: {Int: mq.QueueAlias}, mq.AttrTargetType: {Int: mq.TargetTopic}, mq.AttrTarget: {Text: "SYSTEM.ADMIN.TOPIC"},
		})
		s.alter("IN", mq.AttrBackoutQueue, "NEWS")
		s.run(picky)
		s.put("IN", "bad")
		if header, _, err := mqheader.UnwrapDeadLetter(s.get(deadLetters)); err != nil || header.Reason != mq.ErrAliasBaseQueueType {
			s.Errorf("got %+v, %v", header, err)
		}
	})
}

func TestAliasIsFollowedWhenItChanges(t *testing.T) {
	scenario(t, func(s *server) {
		s.defineAlias("ALIAS", "OUT")
		s.run(strings.Replace(passThrough, `"OUT"`, `"ALIAS"`, 1))
		s.put("IN", "a")
		s.get("OUT")
		s.alter("ALIAS", mq.AttrTarget, "OTHER")
		s.put("IN", "b")
		if s.expect("OTHER", "b"); s.failures() != 0 {
			s.Errorf("%d messages failed", s.failures())
		}
	})
}

func TestRemoteDestinations(t *testing.T) {
	for _, destination := range []string{`queueName="REMOTE"`, `queueName="PAY" queueManagerName="QM2"`, `destinationMode="reply"`} {
		scenario(t, func(s *server) {
			qmgrtest.Define(s, s.manager, "QM2", mq.Attributes{mq.AttrUsage: {Int: mq.UsageTransmission}})
			qmgrtest.Define(s, s.manager, "REMOTE", mq.Attributes{
				mq.AttrQueueType: {Int: mq.QueueRemote}, mq.AttrRemoteQueue: {Text: "PAY"}, mq.AttrRemoteQueueManager: {Text: "QM2"},
			})
			s.run(strings.Replace(passThrough, `queueName="OUT"`, destination, 1))
			in := mq.NewMessage([]byte("a"))
			in.Type, in.ReplyToQueue, in.ReplyToQueueManager = mq.Request, "PAY", "QM2"
			s.putMessage("IN", in)
			to, sent, err := mqheader.UnwrapTransmission(s.get("QM2"))
			if check(s, err); to.Queue != "PAY" || to.QueueManager != "QM2" || string(sent.Body) != "a" {
				s.Errorf("%s gave %+v %+v", destination, to, sent)
			}
		})
	}
}

func TestTransmissionQueueIsReadWithItsHeaders(t *testing.T) {
	scenario(t, func(s *server) {
		s.alter("IN", mq.AttrUsage, mq.UsageTransmission)
		s.alter("OUT", mq.AttrUsage, mq.UsageTransmission)
		s.run(passThrough)
		in := mq.NewMessage([]byte("a"))
		in.Properties.Set("n", int32(1))
		check(s, s.conn.Put1(s.Context(), mq.ObjectDescriptor{Name: "PAY", QueueManager: "IN"}, in, mq.PutOptions{}))
		to, sent, err := mqheader.UnwrapTransmission(s.getAsPut("OUT"))
		check(s, err)
		check(s, mqheader.ExtractProperties(sent))
		if n, _ := sent.Properties.Get("n"); to.Queue != "PAY" || sent.MessageID != in.MessageID || string(sent.Body) != "a" || n != int32(1) {
			s.Errorf("got %+v %+v", to, sent)
		}
	})
}

func TestModelQueueIsRefused(t *testing.T) {
	scenario(t, func(s *server) {
		qmgrtest.Define(s, s.manager, "MODEL", mq.Attributes{mq.AttrQueueType: {Int: mq.QueueModel}})
		s.alter("IN", mq.AttrBackoutQueue, "BACKOUT")
		s.run(strings.Replace(passThrough, `"OUT"`, `"MODEL"`, 1))
		s.put("IN", "a")
		s.expect("BACKOUT", "a")
		s.logged(1, "MODEL is a model queue")
	})
}

func TestGroupsPassAndSegmentsAreJoined(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(transform("JSON", "SET OutputRoot.MQMD = InputRoot.MQMD; SET OutputRoot.JSON.Data.n = InputRoot.JSON.Data.Item;"))
		for _, part := range []struct {
			body                    string
			sequence, offset, flags int32
		}{
			{"[1", 1, 0, mq.FlagInGroup | mq.FlagSegment},
			{"0]", 1, 2, mq.FlagInGroup | mq.FlagLastSegment},
			{"[20]", 2, 0, mq.FlagLastInGroup},
		} {
			in := mq.NewMessage([]byte(part.body))
			in.GroupID, in.SequenceNumber, in.Offset, in.Flags = mq.ID{7}, part.sequence, part.offset, part.flags
			s.putMessage("IN", in)
			time.Sleep(time.Second)
		}
		for i, want := range []string{`{"n":10}`, `{"n":20}`} {
			got := s.get("OUT")
			if string(got.Body) != want || got.GroupID != (mq.ID{7}) || got.SequenceNumber != int32(i+1) ||
				got.Offset != 0 || (got.Flags&mq.FlagLastInGroup != 0) != (i == 1) {
				s.Errorf("got %+v", got)
			}
		}
	})
}

func TestDeliveryIsReportedOnlyWhenTheFlowCommits(t *testing.T) {
	scenario(t, func(s *server) {
		s.alter("IN", mq.AttrBackoutThreshold, 3)
		s.run(transform("BLOB", "IF InputRoot.MQMD.BackoutCount < 2 THEN THROW USER EXCEPTION; END IF; SET OutputRoot.BLOB = InputRoot.BLOB;"))
		in := mq.NewMessage([]byte("a"))
		in.Report, in.ReplyToQueue, in.Priority = mq.ReportDelivery, "OTHER", 12 // a put of that priority warns
		s.putMessage("IN", in)
		s.expect("OUT", "a")
		s.expect("OTHER", "")
	})
}
