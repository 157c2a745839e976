package compile

import (
	"slices"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A join binds correlation names to each combination of their rows and calls visit,
// until that returns false. It reports whether it got to the end.
type join func(m *machine, visit func() bool) bool

// join compiles the FROM of a query, and returns the conditions that are left to apply.
func (c *compiler) join(q *syntax.Query) (join, []syntax.Expr) {
	plan, conditions := c.Plans[q], []syntax.Expr{q.Where}
	inner := func(_ *machine, visit func() bool) bool { return visit() }
	if plan != nil {
		inner, conditions = c.tables(plan), plan.Local
	} else if q.Where == nil {
		conditions = nil
	}
	for _, source := range slices.Backward(q.From) {
		if plan == nil || plan.Table(source.Variable) < 0 {
			inner = c.around(source, inner)
		}
	}
	c.deepest = max(c.deepest, c.depth+len(q.From))
	return inner, conditions
}

func (c *compiler) around(source *syntax.Source, inner join) join {
	rows, index := c.list(source.Rows), c.Slot(source.Variable)
	return func(m *machine, visit func() bool) bool {
		more := true
		rows(m, func(row item) bool {
			m.step(1)
			m.frame[index].reference = m.refer(m.asField(row))
			more = inner(m, visit)
			return more
		})
		return more
	}
}

// matches compiles a query into a join of the rows that pass its condition.
func (c *compiler) matches(q *syntax.Query) join {
	all, conditions := c.join(q)
	tests := each(conditions, c.expression)
	return func(m *machine, visit func() bool) bool {
		return all(m, func() bool {
			for _, test := range tests {
				if !m.test(test).Bool() {
					return true
				}
			}
			return visit()
		})
	}
}

// test evaluates a condition, and frees what that needed.
func (m *machine) test(condition expression) tree.Value {
	before := m.mark()
	result := functions.Truth(condition(m))
	m.release(before)
	return result
}

func (c *compiler) selection(s *syntax.Select) listExpression {
	rows := c.matches(&s.Query)
	var result itemExpression
	if s.Columns != nil {
		result = c.row(s.Columns, 1)
	} else {
		result = c.item(s.Item)
	}
	return func(m *machine, yield func(item) bool) {
		rows(m, func() bool { return yield(result(m)) })
	}
}

func (c *compiler) aggregate(s *syntax.Select) expression {
	if plan := c.Plans[&s.Query]; plan != nil && plan.Aggregated {
		return c.remoteAggregate(s, plan)
	}
	rows, operand := c.matches(&s.Query), c.item(s.Item)
	if s.Aggregate == "COUNT" {
		return func(m *machine) tree.Value {
			count := int64(0)
			rows(m, func() bool {
				it := operand(m)
				if empty := it.field != nil && it.field.Content().IsNull() && it.field.FirstChild() == nil; s.Item == nil || !it.isNull() && !empty {
					count++
				}
				return true
			})
			return tree.Integer(count)
		}
	}
	return func(m *machine) (total tree.Value) {
		rows(m, func() bool {
			switch v := operand(m).scalar(); {
			case v.IsNull():
			case s.Aggregate == "SUM" && total.IsNull():
				total = functions.Add(tree.Integer(0), v) // even a single value must be a number
			case s.Aggregate == "SUM":
				total = functions.Add(total, v)
			case total.IsNull() || (functions.Compare(v, total) > 0) == (s.Aggregate == "MAX"):
				total = v
			}
			return true
		})
		return total
	}
}

// quantified is the AND, or the OR, of the condition over all rows.
func (c *compiler) quantified(e *syntax.Quantified) expression {
	rows, conditions := c.join(&e.Query)
	condition, decisive := c.expression(conditions[0]), tree.Boolean(!e.All)
	return func(m *machine) tree.Value {
		result := tree.Boolean(e.All)
		rows(m, func() bool {
			result = logic(result, m.test(condition), decisive)
			return result != decisive
		})
		return result
	}
}
