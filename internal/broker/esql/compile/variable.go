package compile

import (
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/resolve"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A slot holds a variable: a value, a reference, or a ROW and a reference to it.
type slot struct {
	value tree.Value
	reference
	row   *tree.Element
	state uint8 // of a global
}

type reference struct {
	field  *tree.Element
	moved  bool // LASTMOVE
	shared bool // the field is in a SHARED ROW, and may be touched only under its lock
}

// refer returns a reference that does not keep its field from being discarded.
func (m *machine) refer(field *tree.Element) reference {
	return reference{field, field != nil, field != nil && field.Arena() != m.arena}
}

// point makes a successful move.
func (m *machine) point(r *reference, field *tree.Element) {
	field.Pin()
	*r = m.refer(field)
}

func (m *machine) assign(s *slot, v tree.Value) {
	if change := len(v.Text()) - len(s.value.Text()); change != 0 {
		m.charge(change)
	}
	s.value = v
}

// newRow gives a slot an empty ROW.
func (m *machine) newRow(s *slot) *tree.Element {
	s.dropRow()
	s.row = m.arena.NewDetached()
	s.reference = m.refer(s.row)
	return s.row
}

func (s *slot) dropRow() {
	if s.row != nil && !s.row.Deleted() && s.row.Parent() == nil { // ATTACH may have taken it
		s.row.Delete()
	}
	s.row = nil
}

// A global is a variable of a schema or a module, or one that is SHARED or EXTERNAL.
type global struct {
	*resolve.Unit
	index, nesting int
	initialise     func(*machine, *slot)
}

// The states of a global. One that is needed before its turn is initialised then.
const (
	unset = iota
	initialising
	ready
)

func (m *machine) global(g *global) *slot {
	s := &m.globals[g.index]
	if s.state != ready {
		m.initialise(g, s)
	}
	return s
}

func (m *machine) initialise(g *global, s *slot) {
	if s.state == initialising {
		fail(bip.UnknownName, "the initial value of %s depends on itself", g.Variable.Name)
	}
	s.state = initialising
	defer func() {
		if s.state != ready { // a handler may try again
			s.state = unset
		}
	}()
	m.call(func(m *machine) outcome {
		m.at = g.Variable.Pos()
		g.initialise(m, s)
		return onward
	}, m.push(g.FrameSize, g.nesting))
	m.pop()
	s.state = ready
}

// slot compiles the finding of a variable that is not SHARED.
func (c *compiler) slot(v *syntax.Variable) func(*machine) *slot {
	if g := c.globals[v]; g != nil {
		return func(m *machine) *slot { return m.global(g) }
	}
	index := c.Slot(v)
	return func(m *machine) *slot { return &m.frame[index] }
}

// read compiles the use of a scalar variable.
func (c *compiler) read(v *syntax.Variable) expression {
	switch g := c.globals[v]; {
	case v.Shared:
		return func(m *machine) tree.Value { return m.cell(g).Value }
	case g != nil:
		return func(m *machine) tree.Value { return m.global(g).value }
	}
	index := c.Slot(v)
	return func(m *machine) tree.Value { return m.frame[index].value }
}

// write compiles the assignment of a scalar variable.
func (c *compiler) write(v *syntax.Variable) func(*machine, tree.Value) {
	to := &v.Type.Target
	if g := c.globals[v]; v.Shared {
		return func(m *machine, value tree.Value) { m.cell(g).Value = lasting(m.convert(value, to)) }
	}
	slot := c.slot(v)
	return func(m *machine, value tree.Value) { m.assign(slot(m), m.convert(value, to)) }
}

func (c *compiler) initialiser(v *syntax.Variable) func(*machine, *slot) {
	switch v.Type.Role {
	case syntax.Reference:
		target := c.referent(v.Initial)
		return func(m *machine, s *slot) { s.reference = target(m) }
	case syntax.Row:
		return c.rowInitialiser(v.Initial)
	}
	value, to := c.expression(v.Initial), &v.Type.Target
	return func(m *machine, s *slot) {
		if v.External {
			if text, isSet := m.node.host.External[v.Name]; isSet {
				m.assign(s, external(text, to))
				return
			}
		}
		m.assign(s, m.convert(value(m), to))
	}
}

func (c *compiler) rowInitialiser(initial syntax.Expr) func(*machine, *slot) {
	content := c.item(initial)
	return func(m *machine, s *slot) {
		if row, it := m.newRow(s), content(m); !it.isNull() {
			m.fill(row, it, &syntax.Identity{})
		}
	}
}

func (c *compiler) declare(s *syntax.Declare) statement {
	first := s.Variables[0]
	if !c.IsLocal(first) {
		return func(*machine) outcome { return onward }
	}
	initialise, index := c.initialiser(first), c.Slot(first)
	others := each(s.Variables[1:], c.Slot)
	return func(m *machine) outcome {
		initial := &m.frame[index]
		initialise(m, initial)
		for _, i := range others {
			other := &m.frame[i]
			m.assign(other, initial.value)
			if other.reference = initial.reference; first.Type.Role == syntax.Row {
				m.newRow(other).CopyFrom(initial.row)
			}
		}
		return onward
	}
}

// fits reports whether a value can be given to a variable of the type as it is.
func fits(v tree.Value, to *functions.Target) bool {
	return v.Kind() == to.Kind && to.Precision == 0 && to.Qualifier == tree.Qualifier{} || to.Kind == tree.KindNull
}

// convert casts by the run's clock, from which a DATE takes its time of day.
func (m *machine) convert(v tree.Value, to *functions.Target) tree.Value {
	if fits(v, to) || v.IsNull() {
		return v
	}
	return functions.Assign(&m.functions, v, *to)
}

func (c *compiler) converted(e syntax.Expr, kind tree.Kind) expression {
	value := c.expression(e)
	return func(m *machine) tree.Value {
		v := value(m)
		if v.Kind() != kind {
			return m.made(m.convert(v, &functions.Target{Kind: kind}))
		}
		return v
	}
}
