package compile

import (
	"cmp"
	"math"
	"time"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// function compiles the call of a built-in function that gives a scalar.
func (c *compiler) function(f *functions.Function, arguments []syntax.Expr) expression {
	switch read := registerReaders[f]; {
	case f.Scalar != nil:
		return c.scalarFunction(f, arguments)
	case f.List != nil:
		return c.listFunction(f, arguments[0])
	case f.Field != nil:
		find := c.field(arguments[0])
		return func(m *machine) tree.Value {
			if field := find(m); field != nil {
				return f.Field(field)
			}
			return null
		}
	case read != nil:
		return func(m *machine) tree.Value { return read(cmp.Or(m.registers, noError)) }
	case f == functions.LastMove:
		return c.lastMove(arguments[0])
	case f == functions.SameField:
		a, b := c.field(arguments[0]), c.field(arguments[1])
		return func(m *machine) tree.Value {
			field := a(m)
			return tree.Boolean(field != nil && field == b(m))
		}
	case f == functions.Bitstream:
		return c.bitstream(&syntax.Bitstream{Operand: arguments[0]})
	case f == functions.Sleep:
		return sleep(c.converted(arguments[0], tree.KindInteger))
	case f == functions.ChangeIdentifierTimeout:
		return changeTimeout(c.converted(arguments[0], tree.KindBlob), c.converted(arguments[1], tree.KindInteger))
	}
	return coalesce(each(arguments, c.expression))
}

func coalesce(candidates []expression) expression {
	return func(m *machine) tree.Value {
		for _, candidate := range candidates {
			if v := candidate(m); !v.IsNull() {
				return v
			}
		}
		return null
	}
}

func (c *compiler) scalarFunction(f *functions.Function, list []syntax.Expr) expression {
	arguments := each(list, c.expression)
	return func(m *machine) tree.Value {
		base, anyNull := len(m.arguments), false
		for _, argument := range arguments {
			v := argument(m)
			m.arguments = append(m.arguments, v)
			if anyNull = anyNull || v.IsNull(); !f.Metered {
				m.worked(len(v.Text()) / readsPerWrite)
			}
		}
		var result tree.Value
		if !anyNull || f.TakesNull {
			result = f.Scalar(&m.functions, m.arguments[base:])
		}
		clear(m.arguments[base:])
		if m.arguments = m.arguments[:base]; f.Metered {
			return result
		}
		return m.made(result)
	}
}

func (c *compiler) listFunction(f *functions.Function, argument syntax.Expr) expression {
	if p, ok := argument.(*syntax.Path); ok && p.IsList() && len(c.Paths[p].Steps) > 0 {
		list := c.path(p)
		return func(m *machine) tree.Value {
			parent, match := list.list(m)
			if f.Enough > 0 && parent.field.Find(&match, f.Enough) != nil { // without parsing the rest
				return f.List(f.Enough)
			}
			return f.List(parent.field.Count(&match))
		}
	}
	list := c.list(argument)
	return func(m *machine) tree.Value {
		count, before := 0, m.mark()
		list(m, func(item) bool {
			count++
			return count != f.Enough
		})
		m.release(before)
		return f.List(count)
	}
}

func (c *compiler) lastMove(argument syntax.Expr) expression {
	if !c.isWholeField(argument) {
		find := c.field(argument)
		return func(m *machine) tree.Value { return tree.Boolean(find(m) != nil) }
	}
	p := c.path(argument.(*syntax.Path))
	return func(m *machine) tree.Value {
		start := p.start(m)
		return tree.Boolean(start.moved && start.field != nil)
	}
}

func duration(v tree.Value, unit time.Duration) time.Duration {
	longest := int64(math.MaxInt64 / unit)
	return time.Duration(max(-longest, min(v.Int(), longest))) * unit
}

func sleep(milliseconds expression) expression {
	return func(m *machine) tree.Value {
		v := milliseconds(m)
		if v.IsNull() {
			return null
		}
		m.waiting(func() {
			select {
			case <-time.After(duration(v, time.Millisecond)):
			case <-m.ctx.Done():
			}
		})
		m.check()
		return tree.Boolean(true)
	}
}

func changeTimeout(identifier, seconds expression) expression {
	return func(m *machine) tree.Value {
		id, by, change := identifier(m), seconds(m), m.node.host.ChangeTimeout
		if id.IsNull() || by.IsNull() {
			return null
		}
		return tree.Boolean(change != nil && change(id.Bytes(), duration(by, time.Second)))
	}
}
