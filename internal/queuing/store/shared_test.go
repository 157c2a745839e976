package store

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
)

func subscribers(count int) (queues []QueueID) {
	for id := range QueueID(count) {
		queues = append(queues, 10+id)
	}
	return queues
}

// drainSubscribers requires that each has one message, and that nothing is left of it afterwards.
func drainSubscribers(t *testing.T, s *Store, text string, queues []QueueID) {
	t.Helper()
	for _, id := range queues {
		if got, err := get(s, id); got != fmt.Sprint(id, ":", text) || err != nil {
			t.Fatalf("queue %d gave %.20q, %v", id, got, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if st := &s.state; st.shared.Len()+st.sharers.Len()+len(st.staged) > 0 || st.checkpointBytes != 0 {
		t.Errorf("left: %d bodies, %d links, %d staged, %d bytes of checkpoint", st.shared.Len(), st.sharers.Len(), len(st.staged), st.checkpointBytes)
	}
}

func TestASharedBodyHasOneCopyThroughCompactionAndRestarts(t *testing.T) {
	disk, text, queues := crashfs.New(), body(0, 1000), subscribers(100)
	s := open(t, disk, small)
	txn := s.Begin()
	must(0, publish(txn, true, text, queues...))
	must(0, commit(txn))
	if copies := copiesOf(disk, text); copies != 1 {
		t.Errorf("the log has %d copies", copies)
	}
	for n := range 100 {
		must(0, put(s, 1, body(n+1, 500)))
		must(get(s, 1))
	}
	s.reclaim()
	if copies := copiesOf(disk, text); copies != 1 || len(filesOf(disk, keptFile)) == 0 {
		t.Errorf("there are %d copies in %v", copies, must(disk.List()))
	}
	drainSubscribers(t, open(t, disk.AfterKill(), small), text, queues)
}

func TestNonPersistentMessagesShareABodyInMemoryAndInSpillFiles(t *testing.T) {
	for size, spilt := range map[int]int{500: 0, 3000: 1} {
		synctest.Test(t, func(t *testing.T) {
			disk, text, queues := crashfs.New(), body(0, size), subscribers(20)
			s := open(t, disk, small)
			txn := s.Begin()
			must(0, publish(txn, false, text, queues...))
			txn.Abort()
			must(0, publish(txn, false, text, queues...))
			must(0, commit(txn))
			if copies := copiesOf(disk, text); copies != spilt {
				t.Errorf("a body of %d bytes has %d copies on disk", size, copies)
			}
			drainSubscribers(t, s, text, queues)
			if left := filesOf(disk, spillFile); len(left) > 0 || s.log.last != 0 || s.state.volatile.budget != small.VolatileBudget {
				t.Errorf("left: files %v, %d commits, budget %d", left, s.log.last, s.state.volatile.budget)
			}
		})
	}
}

func TestOldSharedBodiesPinNoSpillFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := crashfs.New()
		s := open(t, disk, small)
		var old []string
		for n := range 2000 {
			queue, txn := QueueID(min(n%20, 1)), s.Begin()
			must(0, publish(txn, false, body(n, 200), queue))
			must(0, commit(txn))
			if queue == 0 {
				old = append(old, "0:"+body(n, 200))
			} else {
				must(get(s, 1))
			}
			synctest.Wait()
		}
		if files, most := len(filesOf(disk, spillFile)), 2*len(old)*200/int(small.SegmentSize/2)+5; files > most {
			t.Errorf("%d messages hold %d files, want at most %d", len(old), files, most)
		}
		expectQueue(t, s, 0, old...)
	})
}
