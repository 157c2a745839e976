package store

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
)

// A simulation runs random transactions on a store and a model, and crashes the disk.
type simulation struct {
	random   *rand.Rand
	disk     *crashfs.FS
	store    *Store
	model    model
	prepared map[string]*Prepared
	// A restart must find one of these: the last acknowledged state, or a later one.
	possible []model
	serial   int
	struck   map[string]int
	sabotage crashfs.Hook
}

func (sim *simulation) run(crashes int) error {
	sim.disk, sim.model = crashfs.New(), newModel()
	sim.possible = []model{sim.model.durable()}
	for range crashes {
		sim.scheduleCrash()
		tuning := small
		tuning.SegmentSize <<= sim.random.IntN(2)
		var err error
		if sim.store, err = Open(Options{FS: sim.disk, Tuning: tuning}); err == nil {
			err = sim.checkRecovered()
			for step := 0; err == nil && step < 400; step++ {
				err = sim.step()
			}
			if sim.random.IntN(2) == 0 {
				sim.disk.Halt()
			}
			_ = sim.store.Close()
		}
		if err != nil && !errors.Is(err, crashfs.ErrOff) {
			return err
		}
		if sim.random.IntN(4) == 0 {
			sim.disk = sim.disk.AfterKill()
		} else {
			sim.disk = sim.disk.AfterPowerLoss(sim.random)
		}
	}
	return nil
}

// scheduleCrash halts the disk at a random operation, mostly on a chosen kind of
// file, so that rare steps are struck as often as common ones.
func (sim *simulation) scheduleCrash() {
	target := []string{"", "log", "log", "checkpoint", "kept", "spare"}[sim.random.IntN(6)]
	countdown := sim.random.IntN(map[string]int{"": 30, "log": 300, "checkpoint": 20, "kept": 6, "spare": 40}[target])
	var mu sync.Mutex
	disk := sim.disk
	disk.SetHook(func(op crashfs.Op, name string) error {
		mu.Lock()
		defer mu.Unlock()
		if strings.HasPrefix(name, target) {
			if countdown--; countdown == -1 {
				kind, _, _ := strings.Cut(name, "-")
				sim.struck[string(op)+" "+kind]++
				disk.Halt()
			}
		}
		if sim.sabotage != nil {
			return sim.sabotage(op, name)
		}
		return nil
	})
}

var errWrongState = errors.New("the store's contents differ from the model")

func (sim *simulation) checkRecovered() error {
	found, err := readModel(sim.store)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(sim.possible, func(m model) bool { return reflect.DeepEqual(m, found) }) {
		return fmt.Errorf("%w after a restart", errWrongState)
	}
	// What a start has shown, no later crash may take back.
	sim.model, sim.possible = found, []model{found.durable()}
	sim.prepared = map[string]*Prepared{}
	for _, p := range sim.store.Recovered() {
		sim.prepared[p.Name] = p
	}
	return nil
}

func (sim *simulation) step() error {
	var position Position
	var err error
	if name := fmt.Sprint("xid", sim.random.IntN(4)); sim.prepared[name] != nil && sim.random.IntN(8) == 0 {
		position, err = sim.resolve(name)
	} else {
		position, err = sim.transact(name)
	}
	sim.possible = append(sim.possible, sim.model.durable())
	if q := sim.random.IntN(modelQueues); err == nil && sim.store.Depths(sim.store.Queue(QueueID(q))) != sim.model.depths(q) {
		return fmt.Errorf("%w: the depths of queue %d", errWrongState, q)
	}
	if err == nil && position != 0 && sim.random.IntN(3) == 0 {
		if err = sim.store.Wait(position); err == nil {
			sim.possible = sim.possible[len(sim.possible)-1:]
		}
	}
	if sim.random.IntN(40) == 0 {
		sim.store.reclaim()
	}
	return err
}

// transact runs a transaction to its end, or perhaps prepares it under name.
func (sim *simulation) transact(name string) (position Position, err error) {
	txn, work := sim.store.Begin(), modelWork{values: map[string]string{}}
	shared := NewSharedBody([]byte(sim.newBody()))
	if sim.prepared[name] != nil || sim.random.IntN(6) > 0 {
		name = "open"
	}
	for range 1 + sim.random.IntN(4) {
		// Queue 0 is seldom used, so its messages linger and need compacting.
		q := min(sim.random.IntN(30), 1+sim.random.IntN(2))
		switch choice := sim.random.IntN(20); {
		case choice < 4:
			work.puts[q], err = sim.put(txn, q, work.puts[q], nil)
		case choice < 8:
			work.puts[q], err = sim.put(txn, q, work.puts[q], shared)
		case choice < 9:
			before := txn.Savepoint()
			if _, err = sim.put(txn, q, nil, shared); err == nil {
				txn.RollBack(before)
			}
		case choice < 18:
			err = sim.get(txn, q, name)
		default:
			sim.setOrDelete(txn, work.values)
		}
		if err != nil {
			sim.model.release(name, 0)
			return 0, err
		}
	}

	switch choice := sim.random.IntN(10); {
	case name != "open":
		work.note = "note of " + name
		sim.model.prepared[name] = work
		sim.prepared[name], position, err = txn.Prepare(name, []byte(work.note))
		return position, err
	case choice == 0:
		sim.model.release(name, 0)
		txn.Abort()
		return 0, nil
	case choice == 1:
		sim.model.release(name, 1)
		return txn.Backout()
	}
	sim.model.commit(name, work)
	return txn.Commit(0)
}

func (sim *simulation) resolve(name string) (Position, error) {
	end := sim.prepared[name].Commit
	if sim.random.IntN(3) == 0 {
		end = sim.prepared[name].Backout
		sim.model.release(name, 1)
	} else {
		sim.model.commit(name, sim.model.prepared[name])
	}
	if sim.random.IntN(4) == 0 {
		sim.model.prepared[name] = modelWork{note: "decided", values: map[string]string{}}
		return end([]byte("decided"))
	}
	delete(sim.model.prepared, name)
	delete(sim.prepared, name)
	return end(nil)
}

func (sim *simulation) newBody() string {
	sim.serial++
	size := sim.random.IntN(600)
	if sim.random.IntN(40) == 0 {
		size = sim.random.IntN(20 << 10) // written early, and perhaps larger than a segment
	}
	return body(sim.serial, size)
}

func (sim *simulation) put(txn *Txn, q int, puts []modelMessage, shared *SharedBody) ([]modelMessage, error) {
	own := sim.newBody()
	message := modelMessage{body: own, priority: sim.random.IntN(3), persistent: sim.random.IntN(5) > 0}
	if shared != nil {
		message.body += string(shared.data)
	}
	return append(puts, message), txn.Put(sim.store.Queue(QueueID(q)), Message{
		Prefix: []byte(own[:2]), Body: []byte(own[2:]), Shared: shared, Priority: message.priority, Persistent: message.persistent,
	}, math.MaxInt)
}

func (sim *simulation) get(txn *Txn, q int, name string) error {
	found, ok, err := sim.store.Find(sim.store.Queue(QueueID(q)), Query{Hold: true}, nil)
	first := slices.IndexFunc(sim.model.queues[q], func(m modelMessage) bool { return m.heldBy == "" })
	if err != nil || !ok && first < 0 {
		return err
	}
	if !ok || first < 0 || string(found.Payload) != sim.model.queues[q][first].body || found.Backouts != sim.model.queues[q][first].backouts {
		return fmt.Errorf("%w: a get from queue %d gave %.12q", errWrongState, q, found.Payload)
	}
	txn.Remove(found.Ref)
	sim.model.queues[q][first].heldBy = name
	return nil
}

func (sim *simulation) setOrDelete(txn *Txn, values map[string]string) {
	key := fmt.Sprint("key", sim.random.IntN(30))
	if sim.random.IntN(4) == 0 {
		txn.Delete(key)
		values[key] = deleted
		return
	}
	sim.serial++
	values[key] = body(sim.serial, 50)[:sim.random.IntN(2)*50]
	txn.Set(key, []byte(values[key]))
}

func TestEveryCrashLeavesAnAcknowledgedOrLaterState(t *testing.T) {
	t.Parallel()
	struck := map[string]int{}
	for seed := range uint64(100) {
		sim := simulation{random: rand.New(rand.NewPCG(seed, 0)), struck: struck}
		if err := sim.run(20); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	t.Log(struck)
	for _, step := range []string{
		"write log", "sync log", "rename log", "write checkpoint", "sync checkpoint",
		"write kept", "sync kept", "sync spare", "rename spare", "syncdir ",
	} {
		if struck[step] == 0 {
			t.Errorf("no crash struck at %q", step)
		}
	}
}

func TestTheSimulationNoticesEachMissingSync(t *testing.T) {
	for _, missing := range []string{"sync log", "sync checkpoint", "sync kept", "sync spare", "syncdir "} {
		t.Run(missing, func(t *testing.T) {
			for seed := range uint64(100) {
				sim := simulation{random: rand.New(rand.NewPCG(seed, 0)), struck: map[string]int{}}
				sim.sabotage = func(op crashfs.Op, name string) error {
					if strings.HasPrefix(string(op)+" "+name, missing) {
						return crashfs.ErrSkip
					}
					return nil
				}
				if err := sim.run(20); err != nil {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("no simulation failed")
		})
	}
}
