package host

import (
	"context"
	"sync"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Shared is the SHARED variables and ATOMIC blocks of one flow.
//
// One lock guards all the data, since even reading a tree changes its caches. A
// statement takes it when it first touches that data, and drops it when it ends
// or waits. So the lock is never held for long, and never while a Gate is awaited.
type Shared struct {
	sync.Mutex
	Arena tree.Arena

	cells sync.Map
	gates sync.Map
}

// NewShared returns the state of a flow that has not yet run.
func NewShared() *Shared { return &Shared{Arena: tree.Arena{Lasting: true}} }

// A Cell holds one variable: a value, or the root of a ROW.
type Cell struct {
	Value tree.Value
	Row   *tree.Element
	Ready bool
	// Initialising lets one run work out the initial value while the others wait.
	Initialising *Gate
}

// Cell returns the variable that key stands for.
func (s *Shared) Cell(key any) *Cell {
	cell, _ := s.cells.LoadOrStore(key, &Cell{Initialising: newGate()})
	return cell.(*Cell)
}

// Gate returns the gate of the ATOMIC blocks that have this schema and label.
func (s *Shared) Gate(schema, label string) *Gate {
	key := [2]string{schema, label}
	gate, found := s.gates.Load(key)
	if !found {
		gate, _ = s.gates.LoadOrStore(key, newGate())
	}
	return gate.(*Gate)
}

// A Gate admits one message at a time. That message may enter again, as it does
// when a block propagates to a node that has a block of the same label.
type Gate struct {
	turn chan struct{}

	mu     sync.Mutex
	holder *tree.Arena
}

func newGate() *Gate { return &Gate{turn: make(chan struct{}, 1)} }

// Enter waits for the turn of the message whose arena this is, and returns the way out.
func (g *Gate) Enter(ctx context.Context, message *tree.Arena) (leave func(), err error) {
	g.mu.Lock()
	inside := g.holder == message
	g.mu.Unlock()
	if inside {
		return func() {}, nil
	}
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	g.hold(message)
	return func() {
		g.hold(nil)
		<-g.turn
	}, nil
}

func (g *Gate) hold(message *tree.Arena) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holder = message
}
