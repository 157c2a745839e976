package compile

import (
	"cmp"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func (c *compiler) propagate(s *syntax.Propagate) statement {
	destination := c.expression(cmp.Or[syntax.Expr](s.Label, s.Terminal, &syntax.Literal{Value: tree.Integer(0)}))
	message, environment := c.sentTree(s.Message, "MESSAGE"), c.sentTree(s.Environment, "ENVIRONMENT")
	exceptions := c.sentTree(s.Exception, "EXCEPTION")
	return func(m *machine) outcome {
		p := address(destination(m), s.Label != nil)
		p.Message, p.LocalEnvironment, p.ExceptionList = message(m), environment(m), exceptions(m)
		if p.Message != nil && !p.Message.IsMessage() {
			fail(bip.BadArgument, "MESSAGE must be InputRoot or OutputRoot")
		}
		m.unshare()
		m.check() // the rest of the flow may be slow
		if p.Terminal != functions.Nowhere {
			var err error
			check(m.arena.Scratch(func() error { // a handler may go on after a failure, so free its trees too
				err = m.propagate(p)
				return nil
			}))
			if err != nil && m.ctx.Err() != nil {
				m.doom(err)
			}
			check(err)
		}
		if !s.DeleteNone {
			m.out.Message.Clear()
			m.out.LocalEnvironment.Clear()
			m.out.ExceptionList.Clear()
		}
		return onward
	}
}

func address(v tree.Value, isLabel bool) Propagation {
	if isLabel {
		if v.Kind() != tree.KindCharacter || v.Text() == "" {
			fail(bip.NoSuchLabel, "%s is not the name of a label", v)
		}
		return Propagation{Label: v.Text()}
	}
	terminal, ok := functions.Terminal(v)
	if !ok {
		e := bip.New(bip.BadArgument, "the node has no terminal %s", v)
		e.State = "SPS001"
		tree.Throw(e)
	}
	return Propagation{Terminal: terminal}
}

// sentTree compiles a clause that names a tree to send in place of the node's own.
func (c *compiler) sentTree(e syntax.Expr, clause string) func(*machine) *tree.Element {
	find := c.field(e)
	return func(m *machine) *tree.Element {
		root := find(m)
		if e != nil && (root == nil || root.Parent() != nil || root.Arena() != m.arena) {
			fail(bip.BadArgument, "%s must name the root of one of the message's trees", clause)
		}
		return root
	}
}
