package compile

import (
	"slices"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

type hop = func(*tree.Element) *tree.Element

// hops gives, for each relation, the first field to try and the way on from there.
var hops = [...]struct{ first, next hop }{
	syntax.Itself:          {first: func(e *tree.Element) *tree.Element { return e }},
	syntax.Parent:          {first: (*tree.Element).Parent},
	syntax.FirstChild:      {(*tree.Element).FirstChild, (*tree.Element).NextSibling},
	syntax.LastChild:       {(*tree.Element).LastChild, (*tree.Element).PreviousSibling},
	syntax.PreviousSibling: {(*tree.Element).PreviousSibling, (*tree.Element).PreviousSibling},
	syntax.NextSibling:     {(*tree.Element).NextSibling, (*tree.Element).NextSibling},
}

func seek(e *tree.Element, match *tree.Match, next hop) *tree.Element {
	for e != nil && !match.Fits(e) {
		e = next(e)
	}
	return e
}

// move compiles MOVE. A reference that has nowhere to go stays, and LASTMOVE is false.
func (c *compiler) move(s *syntax.Move) statement {
	cursor := c.path(s.Reference)
	if s.To != nil {
		target := c.referent(s.To)
		return func(m *machine) outcome {
			if r := target(m); r.moved {
				cursor.variable(m).reference = r
			} else {
				cursor.variable(m).moved = false
			}
			return onward
		}
	}
	wanted, way := c.pattern(&s.Identity), hops[s.Where]
	wanted.fixed.AnyName, wanted.fixed.AnyNamespace = s.Name == nil, s.Namespace == nil
	return func(m *machine) outcome {
		var scratch tree.Match
		match, from := wanted.match(m, &scratch), cursor.start(m).field
		if (s.RepeatName || s.RepeatType) && from != nil {
			scratch = tree.Match{Namespace: from.Namespace(), Name: from.Name(), AnyNamespace: !s.RepeatName, AnyName: !s.RepeatName}
			if match = &scratch; s.RepeatType {
				scratch.Type, scratch.TypeMask = from.Type(), format.TypeMask(from.Type())
			}
		}
		to, r := seek(way.first(from), match, way.next), cursor.variable(m)
		if r.moved = to != nil; r.moved {
			m.point(&r.reference, to)
		}
		return onward
	}
}

func (c *compiler) delete(s *syntax.Delete) statement {
	target, relative := c.path(s.Target), hops[s.Where].first
	return func(m *machine) outcome {
		field := relative(target.find(m))
		if field == nil {
			return onward
		}
		if field.Parent() == nil {
			field.Clear()
		} else {
			field.Delete()
		}
		return onward
	}
}

func (c *compiler) detach(s *syntax.Detach) statement {
	target := c.path(s.Target)
	return func(m *machine) outcome {
		if field := target.find(m); field != nil {
			field.Detach()
		}
		return onward
	}
}

var places = map[syntax.Relation]tree.Place{
	syntax.FirstChild: tree.FirstChild, syntax.LastChild: tree.LastChild,
	syntax.PreviousSibling: tree.PreviousSibling, syntax.NextSibling: tree.NextSibling,
}

func (c *compiler) attach(s *syntax.Attach) statement {
	source, target, place := c.path(s.Reference), c.path(s.Target), places[s.Where]
	return func(m *machine) outcome {
		field := source.find(m)
		if field == nil {
			fail(bip.BadField, "the field to ATTACH does not exist")
		}
		if m.isRoot(field) {
			fail(bip.BadField, "the root of a tree cannot be attached to another; copy it with SET")
		}
		target.make(m).Attach(field, place)
		return onward
	}
}

// isRoot reports whether a field is the root of one of the message's trees, or of a shared variable.
func (m *machine) isRoot(field *tree.Element) bool {
	return slices.Contains([]*tree.Element{
		m.in.Message, m.in.LocalEnvironment, m.in.Environment, m.in.ExceptionList,
		m.out.Message, m.out.LocalEnvironment, m.out.ExceptionList,
	}, field) || m.sharing && slices.ContainsFunc(m.node.cells, func(c *host.Cell) bool { return c != nil && c.Row == field })
}
