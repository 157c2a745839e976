package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/resolve"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var null tree.Value

// expression compiles e. A missing expression gives NULL.
func (c *compiler) expression(expr syntax.Expr) expression {
	defer c.nest()()
	if v, ok := c.fold(expr); ok {
		return func(*machine) tree.Value { return v }
	}
	switch shape := c.Shape(expr); shape {
	case resolve.Scalar:
	case resolve.Field:
		p := c.path(expr.(*syntax.Path))
		return func(m *machine) tree.Value { return p.find(m).Content() }
	default:
		return scalarOf(c.item(expr))
	}
	switch e := expr.(type) {
	case *syntax.Word:
		return c.read(c.Words[e])
	case *syntax.Path:
		switch head := c.Paths[e]; {
		case head.Function != nil:
			return c.function(head.Function, nil)
		case head.Property != nil:
			return func(m *machine) tree.Value { return head.Property(&m.node.host) }
		default:
			return c.read(head.Variable)
		}
	case *syntax.Operation:
		return c.operation(e)
	case *syntax.Call:
		if f := c.Functions[e]; f != nil {
			return c.function(f, e.Arguments)
		}
		return scalarOf(c.callRoutine(e))
	case *syntax.Cast:
		return c.cast(e)
	case *syntax.Difference:
		later, earlier := c.expression(e.Later), c.expression(e.Earlier)
		return func(m *machine) tree.Value { return functions.Difference(later(m), earlier(m), e.Qualifier) }
	case *syntax.CaseExpr:
		choose, results := c.chooser(e.Subject, e.When), append(each(e.Then, c.expression), c.expression(e.Else))
		return func(m *machine) tree.Value { return results[choose(m)](m) }
	case *syntax.Bitstream:
		return c.bitstream(e)
	case *syntax.Select:
		return c.aggregate(e)
	case *syntax.Quantified:
		return c.quantified(e)
	}
	panic(fmt.Sprintf("esql: unexpected %T", expr))
}

// chooser compiles the search for the first WHEN that holds. It gives len(when) if none does.
func (c *compiler) chooser(subject syntax.Expr, when []syntax.Expr) func(*machine) int {
	value, tests := c.expression(subject), each(when, c.expression)
	return func(m *machine) int {
		v, at := value(m), m.at
		for i, test := range tests {
			m.at = when[i].Pos()
			candidate := test(m)
			if subject != nil {
				candidate = functions.Equal(v, candidate)
			}
			if functions.Truth(candidate).Bool() {
				m.at = at
				return i
			}
		}
		m.at = at
		return len(tests)
	}
}

var arithmetic = map[string]func(a, b tree.Value) tree.Value{
	"+": functions.Add, "-": functions.Subtract, "*": functions.Multiply, "/": functions.Divide,
}

// comparisons give the result for less, equal and greater.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "<>": {true, false, true},
}

func (c *compiler) operation(e *syntax.Operation) expression {
	switch {
	case e.Operator == "LIKE":
		return c.scalarFunction(functions.Like, e.Operands)
	case e.Operator == "IN":
		return c.in(e)
	case (e.Operator == "=" || e.Operator == "<>") && slices.ContainsFunc(e.Operands, c.isStructure):
		return c.equalStructures(e)
	case e.Operator == "IS NULL" && c.Shape(e.Operands[0]) > resolve.Field:
		operand := c.item(e.Operands[0])
		return func(m *machine) tree.Value {
			it := operand(m)
			return tree.Boolean(it.cells == nil && it.scalar().IsNull() && it.field.FirstChild() == nil)
		}
	}
	operands := each(e.Operands, c.expression)
	left, right := operands[0], operands[len(operands)-1]
	if apply, ok := arithmetic[e.Operator]; ok {
		return func(m *machine) tree.Value { return apply(left(m), right(m)) }
	}
	if results, ok := comparisons[e.Operator]; ok {
		return func(m *machine) tree.Value { return compare(left(m), right(m), results) }
	}
	switch e.Operator {
	case "||":
		return func(m *machine) tree.Value { return m.concatenate(left(m), right(m)) }
	case "NEGATE":
		return func(m *machine) tree.Value { return functions.Negate(left(m)) }
	case "AND", "OR":
		decisive := tree.Boolean(e.Operator == "OR")
		return func(m *machine) tree.Value {
			if a := functions.Truth(left(m)); a != decisive {
				return logic(a, functions.Truth(right(m)), decisive)
			}
			return decisive
		}
	case "NOT":
		return func(m *machine) tree.Value {
			if v := functions.Truth(left(m)); !v.IsNull() {
				return tree.Boolean(!v.Bool())
			}
			return null
		}
	case "IS NULL":
		return func(m *machine) tree.Value { return tree.Boolean(left(m).IsNull()) }
	case "IS TRUE", "IS FALSE":
		want := tree.Boolean(e.Operator == "IS TRUE")
		return func(m *machine) tree.Value { return tree.Boolean(functions.Truth(left(m)) == want) }
	case "BETWEEN", "BETWEEN SYMMETRIC":
		return between(left, operands[1], right, e.Operator == "BETWEEN SYMMETRIC")
	}
	what := strings.TrimPrefix(e.Operator, "IS ")
	return func(m *machine) tree.Value { return tree.Boolean(functions.Is(left(m), what)) }
}

// isStructure reports whether e is a list or a ROW constructor, which makes = compare more than values.
func (c *compiler) isStructure(e syntax.Expr) bool {
	_, isRow := e.(*syntax.RowExpr)
	return isRow || c.Shape(e) == resolve.List
}

func (c *compiler) equalStructures(e *syntax.Operation) expression {
	left, right := c.concatenated(e.Operands[:1]), c.concatenated(e.Operands[1:])
	return func(m *machine) tree.Value {
		equal := m.equalLists(m.collect(left), m.collect(right))
		if equal.IsNull() {
			return null
		}
		return tree.Boolean(equal.Bool() == (e.Operator == "="))
	}
}

// concatenate charges only for the right operand when the left one grew in place.
func (m *machine) concatenate(a, b tree.Value) tree.Value {
	joined := functions.Concatenate(m.arena, a, b)
	if len(a.Text()) > 0 && len(joined.Text()) > 0 && &joined.Bytes()[0] == &a.Bytes()[0] {
		m.made(b)
		return joined
	}
	return m.made(joined)
}

func compare(a, b tree.Value, results [3]bool) tree.Value {
	if a.IsNull() || b.IsNull() {
		return null
	}
	return tree.Boolean(results[functions.Compare(a, b)+1])
}

// logic is AND if decisive is FALSE, and OR if it is TRUE.
func logic(a, b, decisive tree.Value) tree.Value {
	switch {
	case a == decisive || b == decisive:
		return decisive
	case a.IsNull():
		return null
	}
	return b
}

func (c *compiler) in(e *syntax.Operation) expression {
	value, yes := c.expression(e.Operands[0]), tree.Boolean(true)
	if !slices.ContainsFunc(e.Operands[1:], func(e syntax.Expr) bool { return c.Shape(e) > resolve.Field }) {
		candidates := each(e.Operands[1:], c.expression)
		return func(m *machine) tree.Value {
			v, result := value(m), tree.Boolean(false)
			for i := 0; i < len(candidates) && !result.Bool(); i++ {
				result = logic(result, functions.Equal(v, candidates[i](m)), yes)
			}
			return result
		}
	}
	candidates := c.concatenated(e.Operands[1:])
	return func(m *machine) tree.Value {
		v, result := value(m), tree.Boolean(false)
		candidates(m, func(it item) bool {
			if len(it.cells) == 1 && it.cells[0].one != nil { // SELECT of one column, without ITEM
				it = it.cells[0].item
			}
			result = logic(result, functions.Equal(v, it.scalar()), yes)
			return !result.Bool()
		})
		return result
	}
}

func between(value, low, high expression, symmetric bool) expression {
	atMost := comparisons["<="]
	within := func(v, a, b tree.Value) tree.Value {
		return logic(compare(a, v, atMost), compare(v, b, atMost), tree.Boolean(false))
	}
	return func(m *machine) tree.Value {
		v, a, b := value(m), low(m), high(m)
		if symmetric {
			return logic(within(v, a, b), within(v, b, a), tree.Boolean(true))
		}
		return within(v, a, b)
	}
}
