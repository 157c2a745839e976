package compile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

func (c *compiler) block(body []syntax.Stmt) statement {
	defer c.nest()()
	type positioned struct {
		at  *finding.Position
		run statement
	}
	list := make([]positioned, len(body))
	for i, s := range body {
		list[i] = positioned{s.Pos(), c.statement(s)}
	}
	return func(m *machine) outcome {
		for _, s := range list {
			m.begin(s.at)
			if o := s.run(m); o != onward {
				return o
			}
		}
		return onward
	}
}

func (c *compiler) statement(stmt syntax.Stmt) statement {
	switch s := stmt.(type) {
	case *syntax.Block:
		body := c.block(s.Body)
		return func(m *machine) outcome {
			o, _ := m.settle(s, body(m))
			return o
		}
	case *syntax.Declare:
		return c.declare(s)
	case *syntax.Set:
		return c.set(s)
	case *syntax.Choice:
		return c.choice(s)
	case *syntax.Loop:
		return c.loop(s)
	case *syntax.For:
		return c.forEach(s)
	case *syntax.Jump:
		target, o := c.Targets[s], leaving
		if s.Iterate {
			o = iterating
		}
		return func(m *machine) outcome {
			m.target = target
			return o
		}
	case *syntax.CallStmt:
		call, store := c.call(s.Call), func(*machine, tree.Value) {}
		if s.Into != nil {
			store = c.store(s.Into)
		}
		return func(m *machine) outcome {
			store(m, call(m))
			return onward
		}
	case *syntax.Return:
		value := c.converted(s.Value, cmp.Or(c.returns, &syntax.Type{}).Kind)
		return func(m *machine) outcome {
			m.result = value(m)
			return returning
		}
	case *syntax.Create:
		return c.create(s)
	case *syntax.Move:
		return c.move(s)
	case *syntax.Delete:
		return c.delete(s)
	case *syntax.Throw:
		return c.throw(s)
	case *syntax.Propagate:
		return c.propagate(s)
	}
	panic(fmt.Sprintf("esql: unexpected %T", stmt))
}

// settle takes the outcome of the body of s. It says whether s ends, and with what outcome.
func (m *machine) settle(s syntax.Stmt, o outcome) (_ outcome, ends bool) {
	if o == onward || o != returning && m.target == s {
		return onward, o == leaving
	}
	return o, true
}

func (c *compiler) declare(s *syntax.Declare) statement {
	initialise := c.initialiser(s.Variables[0])
	first, count := c.Slots[s.Variables[0]].Index, len(s.Variables)
	return func(m *machine) outcome {
		initial := &m.frame[first]
		initialise(m, initial)
		for i := 1; i < count; i++ {
			m.assign(&m.frame[first+i], initial.value)
			m.frame[first+i].reference = initial.reference
		}
		return onward
	}
}

func (c *compiler) choice(s *syntax.Choice) statement {
	choose := c.chooser(s.Subject, s.When)
	var branches []statement
	for _, body := range s.Then {
		branches = append(branches, c.block(body))
	}
	branches = append(branches, c.block(s.Else))
	return func(m *machine) outcome { return branches[choose(m)](m) }
}

func (c *compiler) loop(s *syntax.Loop) statement {
	while, until, body := c.expression(s.While), c.expression(s.Until), c.block(s.Body)
	return func(m *machine) outcome {
		for {
			m.begin(s.Pos())
			m.step(1)
			if s.While != nil && !functions.Truth(while(m)).Bool() {
				return onward
			}
			if o, ends := m.settle(s, body(m)); ends {
				return o
			}
			if s.Until != nil {
				if m.begin(s.Until.Pos()); functions.Truth(until(m)).Bool() {
					return onward
				}
			}
		}
	}
}

func (c *compiler) forEach(s *syntax.For) statement {
	list, index, body := c.path(s.List), c.Slots[s.Variable].Index, c.block(s.Body)
	return func(m *machine) outcome {
		parent, match := list.list(m)
		for field := parent.field.Find(&match, 1); field != nil; {
			m.begin(s.Pos())
			m.step(1)
			following := seek(field.NextSibling(), &match, (*tree.Element).NextSibling)
			m.frame[index].pointAt(field)
			m.frame[index].readOnly = parent.readOnly
			if o, ends := m.settle(s, body(m)); ends {
				return o
			}
			switch {
			case field.Parent() == parent.field:
				field = seek(field.NextSibling(), &match, (*tree.Element).NextSibling)
			case following == nil || following.Parent() == parent.field: // the body removed the field
				field = following
			default:
				m.begin(s.Pos())
				fail(bip.BadField, "the body of FOR removed both the current field and the next")
			}
		}
		return onward
	}
}

func (c *compiler) throw(s *syntax.Throw) statement {
	severity, number := c.converted(s.Severity, tree.KindInteger), c.converted(s.Message, tree.KindInteger)
	catalog, values := c.converted(s.Catalog, tree.KindCharacter), c.expressions(s.Values)
	return func(m *machine) outcome {
		e := &bip.Exception{
			Kind:     bip.User,
			Severity: int(cmp.Or(severity(m).Int(), 1)),
			Catalog:  cmp.Or(catalog(m).Text(), bip.DefaultCatalog),
			Number:   cmp.Or(bip.Number(number(m).Int()), bip.UserThrown),
			Text:     "User generated exception",
		}
		for _, value := range values {
			e.Inserts = append(e.Inserts, value(m).String())
		}
		if len(values) > 0 {
			e.Text += ": " + strings.Join(e.Inserts, ", ")
		}
		tree.Throw(e)
		return onward
	}
}

func (c *compiler) propagate(s *syntax.Propagate) statement {
	terminal := c.expression(cmp.Or[syntax.Expr](s.Terminal, &syntax.Literal{Value: tree.Integer(0)}))
	return func(m *machine) outcome {
		v := terminal(m)
		name, ok := functions.Terminal(v)
		if !ok {
			fail(bip.BadArgument, "a Compute node has no terminal %s", v)
		}
		m.check() // the rest of the flow may be slow
		if name != functions.Nowhere {
			if err := m.arena.Scratch(func() error { return m.propagate(name) }); err != nil {
				tree.Throw(err)
			}
		}
		if !s.DeleteNone {
			m.out.Message.Clear()
			m.out.LocalEnvironment.Clear()
			m.out.ExceptionList.Clear()
		}
		return onward
	}
}
