package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
)

func TestAFullDiskRefusesPutsAndRecoversAsItIsDrained(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		disk := crashfs.New()
		disk.SetCapacity(8*small.SegmentSize + random.Int64N(20*small.SegmentSize))
		s := open(t, disk, small)
		largest := []int{10, 300, 3000, 12_000}[seed%4]
		var queued [3][]string
		var stragglers, keys []string
		serial := 0
		for round := range 4 {
			// Interleaved queues mean that draining one frees no whole segment.
			for accepted := 0; ; accepted++ {
				serial++
				q, text := random.IntN(3), body(serial, random.IntN(largest))
				if err := put(s, QueueID(q), text); errors.Is(err, ErrNoSpace) && accepted > 0 {
					break
				} else if err != nil {
					t.Fatalf("seed %d, round %d: put %d gave %v", seed, round, accepted, err)
				}
				if queued[q] = append(queued[q], text); serial%40 == 0 && put(s, 9, body(serial, 1)) == nil {
					stragglers = append(stragglers, body(serial, 1))
				}
			}
			// Keyed values may take what puts have left, but not what gets need.
			for key := 0; seed%3 == 0 && round == 0; key++ {
				txn := s.Begin()
				txn.Set(fmt.Sprint(key), []byte(body(key, 500)))
				if err := commit(txn); err != nil {
					break
				}
				keys = append(keys, fmt.Sprint(key))
			}
			// Something else on the machine takes whatever is left.
			if round == 3 {
				disk.SetCapacity(disk.Used())
			}
			if random.IntN(2) == 0 {
				disk = disk.AfterKill()
				s = open(t, disk, small)
			}
			for q := range queued {
				for _, want := range append(queued[q], "") {
					if got, err := get(s, QueueID(q)); got != want || err != nil {
						t.Fatalf("seed %d, round %d: get gave %.12q, %v; want %.12q", seed, round, got, err, want)
					}
				}
				queued[q] = nil
			}
			for ; len(keys) > 0; keys = keys[1:] {
				txn := s.Begin()
				txn.Delete(keys[0])
				must(0, commit(txn))
			}
		}
		expectQueue(t, s, 9, stragglers...)
	}
}

func TestAFlowCanDrainTheQueueThatFilledTheDisk(t *testing.T) {
	disk := crashfs.New()
	disk.SetCapacity(20 * small.SegmentSize)
	s := open(t, disk, small)
	queued := 0
	for put(s, 0, body(queued, 200)) == nil {
		queued++
	}
	for n := range queued {
		found, _, err := s.Find(s.Queue(0), Query{Hold: true}, nil)
		txn := s.Begin()
		txn.Remove(must(found, err).Ref)
		must(0, txn.Put(s.Queue(1), Message{Body: found.Payload[:150], Persistent: true}, queued))
		if err := commit(txn); err != nil {
			t.Fatalf("move %d of %d: %v", n, queued, err)
		}
	}
	if depth := s.Depth(s.Queue(1)); depth != queued || queued < 100 {
		t.Errorf("%d of %d messages were moved", depth, queued)
	}
}

func TestPreparedTransactionsCanEndOnAFullDisk(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		disk := crashfs.New()
		disk.SetCapacity(12*small.SegmentSize + random.Int64N(20*small.SegmentSize))
		s := open(t, disk, small)
		subscribers := slices.Repeat([]QueueID{0, 1}, 1+random.IntN(10))
		var prepared []*Prepared
		for txn := s.Begin(); ; {
			name := fmt.Sprintf("%04d", len(prepared))
			err := publish(txn, true, body(len(prepared), 300), subscribers...)
			var p *Prepared
			if err == nil {
				p, err = prepare(txn, name)
			}
			if errors.Is(err, ErrNoSpace) && len(prepared) > 3 {
				txn.Abort()
				break
			}
			prepared = append(prepared, must(p, err))
		}
		disk.SetCapacity(disk.Used())
		if seed%2 == 0 {
			s = open(t, disk.AfterKill(), small)
			prepared = s.Recovered()
		}

		var want []string
		for n, p := range prepared {
			end := p.Backout
			if n%5 > 0 {
				end = p.Commit
				want = append(want, slices.Repeat([]string{"1:" + body(n, 300)}, len(subscribers)/2)...)
			}
			if _, err := end(nil); err != nil {
				t.Fatalf("seed %d: ending %d of %d gave %v", seed, n, len(prepared), err)
			}
		}
		expectQueue(t, s, 1, want...)
		for n := range 2 * len(want) {
			if got, err := get(s, QueueID(n%2)); got == "" || err != nil {
				t.Fatalf("seed %d: get %d gave %q, %v", seed, n, got, err)
			}
		}
		if err := put(s, 0, "there is room again"); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestOneOldMessagePinsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := crashfs.New()
		s := open(t, disk, small)
		must(0, put(s, 0, "old"))
		for n := range 5000 {
			must(0, put(s, 1, body(n, 500)))
			must(get(s, 1))
			synctest.Wait()
			if used, most := disk.Used(), 8*small.CheckpointInterval+4*small.SegmentSize; used > most {
				t.Fatalf("after %d messages the folder holds %d bytes, want at most %d", n, used, most)
			}
		}
		expectQueue(t, open(t, disk.AfterKill(), small), 0, "old")
	})
}

func TestAnIdleStoreGivesBackTheSpaceOfADrainedBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := crashfs.New()
		s := open(t, disk, small)
		for n := range 3000 {
			must(0, put(s, 1, body(n, 500)))
		}
		txn := s.Begin()
		txn.Purge(s.Queue(1))
		must(0, commit(txn))
		time.Sleep(5 * idleInterval)
		if used, most := disk.Used(), 9*small.SegmentSize; used > most {
			t.Errorf("the folder holds %d bytes, want at most %d", used, most)
		}
		disk.SetHook(func(op crashfs.Op, name string) error {
			t.Errorf("with nothing left to do: %s %s", op, name)
			return nil
		})
		time.Sleep(5 * idleInterval)
		disk.SetHook(nil)
	})
}

func TestNonPersistentMessagesSpillAndLeaveNothingBehind(t *testing.T) {
	disk := crashfs.New()
	s := open(t, disk, small)
	logged := s.log.last
	var want []string
	for n := range 100 {
		want = append(want, body(n, 300))
		txn := s.Begin()
		must(0, txn.Put(s.Queue(0), Message{Body: []byte(want[n])}, 100))
		must(0, commit(txn))
	}
	if len(filesOf(disk, spillFile)) < 2 {
		t.Errorf("the folder holds %v", must(disk.List()))
	}
	disk.SetCapacity(disk.Used())
	if err := s.Begin().Put(s.Queue(1), Message{Body: []byte(body(0, 300))}, 100); !errors.Is(err, ErrNoSpace) || s.Depth(s.Queue(1)) != 0 {
		t.Errorf("a put with no room to spill gave %v", err)
	}
	for _, text := range want {
		if got := must(get(s, 0)); got != text {
			t.Fatalf("got %.12q, want %.12q", got, text)
		}
	}
	if left := filesOf(disk, spillFile); len(left) > 0 || s.log.last != logged || s.state.volatile.budget != small.VolatileBudget {
		t.Errorf("left: files %v, %d commits, budget %d", left, s.log.last-logged, s.state.volatile.budget)
	}
}

func TestOldNonPersistentMessagesPinNoSpillFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := crashfs.New()
		s := open(t, disk, small)
		var old []string
		for n := range 2000 {
			queue, text := QueueID(min(n%20, 1)), body(n, 200)
			txn := s.Begin()
			must(0, txn.Put(s.Queue(queue), Message{Body: []byte(text)}, 1000))
			must(0, commit(txn))
			if queue == 0 {
				old = append(old, text)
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

func TestReadingADeepBacklogKeepsFewFilesOpen(t *testing.T) {
	disk := crashfs.New()
	s := open(t, disk, small)
	for n := range 300 {
		must(0, put(s, 0, body(n, 5000)))
	}
	must(0, s.Close())
	s = open(t, disk, small)
	must(browse(s, 0))
	s.mu.Lock()
	defer s.mu.Unlock()
	opened := 0
	for _, g := range s.segments {
		if g.file != nil {
			opened++
		}
	}
	if len(s.segments) < 300 || opened > 70 {
		t.Errorf("%d of %d segments are open", opened, len(s.segments))
	}
}
