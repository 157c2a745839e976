package compile

import (
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// share takes the lock on the flow's shared variables, which the start of the next
// statement gives back. So SET n = n + 1 loses no update, even outside ATOMIC.
func (m *machine) share() {
	if !m.sharing {
		m.node.host.Shared.Lock()
		m.sharing = true
	}
}

func (m *machine) unshare() {
	if m.sharing {
		m.sharing = false
		m.node.host.Shared.Unlock()
	}
}

// waiting calls wait without the lock. Other runs may meanwhile delete shared
// fields that the statement has found, just as a function that it calls may.
func (m *machine) waiting(wait func()) {
	wasSharing := m.sharing
	m.unshare()
	wait()
	if wasSharing {
		m.share()
	}
}

func (m *machine) enter(gate *host.Gate) (leave func()) {
	m.waiting(func() {
		var err error
		if leave, err = gate.Enter(m.ctx, m.arena); err != nil {
			m.doom(err)
		}
	})
	return leave
}

// cell returns a SHARED variable, with the lock held.
func (m *machine) cell(g *global) *host.Cell {
	cell := m.node.cells[g.index]
	if m.share(); !cell.Ready {
		m.initialiseCell(g, cell)
	}
	return cell
}

func (m *machine) initialiseCell(g *global, cell *host.Cell) {
	defer m.enter(cell.Initialising)()
	if cell.Ready {
		return
	}
	initial := m.global(g)
	if cell.Value = lasting(initial.value); initial.row != nil {
		cell.Row = m.node.host.Shared.Arena.NewDetached()
		cell.Row.CopyFrom(initial.row)
	}
	cell.Ready = true
}

// lasting copies a string, which may be a small part of a large message.
func lasting(v tree.Value) tree.Value {
	switch v.Kind() {
	case tree.KindCharacter:
		return tree.Character(strings.Clone(v.Text()))
	case tree.KindBlob:
		return tree.BlobOf(strings.Clone(v.Text()))
	}
	return v
}

func (c *compiler) atomic(s *syntax.Block, body statement) statement {
	schema := c.Schemas[s]
	return func(m *machine) outcome {
		defer m.enter(m.node.host.Shared.Gate(schema, s.Label))()
		return body(m)
	}
}
