package broker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/broker/project"
	"github.com/sluicemq/sluice/mq"
)

// putGrouped puts messages named as "a2", the second of the group a, or "a3!" for its last.
// A name with no number is in no group.
func (s *server) putGrouped(names ...string) {
	for _, name := range names {
		message := mq.NewMessage([]byte(name))
		message.Persistence = mq.Persistent
		if _, err := fmt.Sscanf(name[1:], "%d", &message.SequenceNumber); err == nil {
			message.GroupID, message.Flags = mq.ID{name[0]}, mq.FlagInGroup
		}
		if strings.HasSuffix(name, "!") {
			message.Flags = mq.FlagLastInGroup
		}
		s.putMessage("IN", message)
	}
}

func withInput(script, properties string) string {
	return strings.Replace(script, `queueName="IN"`, `queueName="IN" `+properties, 1)
}

func (s *server) expectNoGroups() {
	s.Helper()
	if keys, err := s.conn.StateKeys(s.Context(), "broker/group/"); len(keys) > 0 || err != nil {
		s.Errorf("the groups %q are left: %v", keys, err)
	}
}

func TestOrderOfGroups(t *testing.T) {
	for properties, want := range map[string]string{
		``:                        "x b1 b2! a1 a2 a3! y c1",
		`transactionMode="no"`:    "x b1 b2! a1 a2 a3! y c1",
		`logicalOrder="false"`:    "a3! x b1 a1 y c1 a2 b2!",
		`allMsgsAvailable="true"`: "x b1 b2! a1 a2 a3! y",
		`allMsgsAvailable="true" logicalOrder="false"`: "x b1 b2! a1 a2 a3! y",
	} {
		scenario(t, func(s *server) {
			s.putGrouped(strings.Fields("a3! x b1 a1 y c1 a2 b2!")...)
			s.run(withInput(passThrough, properties))
			s.expect("OUT", strings.Fields(want)...)
			if s.putGrouped("c2!"); strings.HasSuffix(want, "y") {
				s.expect("OUT", "c1", "c2!")
			} else {
				s.expect("OUT", "c2!")
			}
			s.expectNoGroups()
		})
	}
}

func TestEachGroupKeepsItsOrderAmongInstances(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(withInput(passThrough, `componentLevel="node" additionalInstances="3"`))
		for _, number := range []string{"4!", "2", "1", "3"} {
			for _, group := range "abcdefgh" {
				s.putGrouped(string(group) + number)
			}
		}
		got := map[mq.ID][]int32{}
		for range 32 {
			message := s.get("OUT")
			got[message.GroupID] = append(got[message.GroupID], message.SequenceNumber)
		}
		for id, numbers := range got {
			if !slices.Equal(numbers, []int32{1, 2, 3, 4}) {
				s.Errorf("the group %s came as %v", id, numbers)
			}
		}
	})
}

func TestGroupGoesOnAfterARestartOrADeployment(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(passThrough)
		s.putGrouped("a1", "x", "a3")
		synctest.Wait()
		s.putGrouped("a5!") // its sync covers the flow's work
		s.restart()
		s.putGrouped("a2")
		s.start(project.Bundle{})
		synctest.Wait()
		_, err := s.Deploy(s.Context(), app("App", withInput(passThrough, `allMsgsAvailable="true"`)))
		check(s, err)
		s.expect("OUT", "a1", "a2", "a3", "x")
		s.putGrouped("a4")
		s.expect("OUT", "a4", "a5!")
		s.expectNoGroups()
	})
}

func TestUnfinishedGroupStopsTheQueueForAMinute(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(passThrough)
		s.putGrouped("a1", "x")
		s.get("OUT")
		if early := s.next("OUT", 59*time.Second); early != nil {
			s.Errorf("%s came within the group", early.Body)
		}
		s.expect("OUT", "x")
		s.logged(1, "other messages go ahead of it")
		time.Sleep(25 * time.Hour)
		s.logged(1, "a group is given up")
		s.expectNoGroups()
	})
}

func TestGroupWithAFailingMessage(t *testing.T) {
	scenario(t, func(s *server) {
		s.alter("IN", mq.AttrBackoutThreshold, 2)
		s.alter("IN", mq.AttrBackoutQueue, "BACKOUT")
		s.run(transform("BLOB", "SET OutputRoot = InputRoot; IF InputRoot.MQMD.MsgSeqNumber = 2 THEN THROW USER EXCEPTION; END IF;"))
		s.putGrouped("a3!", "a2", "a1", "x")
		s.expect("OUT", "a1", "a3!", "x")
		s.expect("BACKOUT", "a2")

		// While it has nowhere to go, only its own group waits.
		s.alter("BACKOUT", mq.AttrMaxDepth, 0)
		s.alter(deadLetters, mq.AttrMaxDepth, 0)
		s.putGrouped("b1", "b2", "b3!", "y")
		s.expect("OUT", "b1", "y")
		s.alter("BACKOUT", mq.AttrMaxDepth, 1)
		s.expect("OUT", "b3!")
		s.expect("BACKOUT", "b2")
		s.expectNoGroups()
	})
}
