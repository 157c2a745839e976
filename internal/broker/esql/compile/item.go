package compile

import (
	"fmt"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/resolve"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// An item is a value, a field, or a row that has been worked out but not yet built.
// A row becomes fields only where it is assigned, so that what it takes from a
// message keeps the types of its parser, such as that of an attribute.
type item struct {
	value tree.Value
	field *tree.Element
	cells []cell // not nil in a row
}

type (
	itemExpression func(*machine) item
	// A listExpression yields each member, until yield returns false.
	listExpression func(m *machine, yield func(item) bool)
)

const bytesPerItem = 128 // with its cell, or its place in a list

func (it item) isNull() bool { return it.field == nil && it.cells == nil && it.value.IsNull() }

func (it item) scalar() tree.Value {
	switch {
	case it.field != nil:
		return alive(it.field).Content()
	case it.cells != nil:
		fail(bip.IncompatibleType, "a row cannot stand for one value; for the value of one column, write SELECT ITEM")
	}
	return it.value
}

// genericType is the type of a new field that is to hold the item.
func (it item) genericType() tree.Type {
	if it.cells != nil || it.field != nil && it.field.Type().Generic() == tree.TypeName {
		return tree.TypeName
	}
	return tree.TypeNameValue
}

// item compiles an expression of any shape. Of a list, it gives the first member.
func (c *compiler) item(expr syntax.Expr) itemExpression {
	defer c.nest()()
	switch c.Shape(expr) {
	case resolve.Scalar:
		value := c.expression(expr)
		return func(m *machine) item { return item{value: value(m)} }
	case resolve.Field:
		p := c.path(expr.(*syntax.Path))
		return func(m *machine) item { return item{field: p.find(m)} }
	case resolve.List:
		return first(c.list(expr))
	case resolve.Any:
		return c.evalItem(expr.(*syntax.Call))
	}
	switch e := expr.(type) {
	case *syntax.RowExpr:
		return c.row(e.Columns, 0)
	case *syntax.Call:
		if c.Functions[e] == functions.The {
			return first(c.list(e.Arguments[0]))
		}
		return c.callRoutine(e)
	}
	panic(fmt.Sprintf("esql: unexpected %T", expr))
}

func first(list listExpression) itemExpression {
	return func(m *machine) (found item) {
		list(m, func(it item) bool {
			found = it
			return false
		})
		return found
	}
}

// list compiles an expression of any shape. What is not a list is a list of one, or of none if it is NULL.
func (c *compiler) list(expr syntax.Expr) listExpression {
	defer c.nest()()
	switch shape := c.Shape(expr); {
	case shape == resolve.Any:
		return c.evalList(expr.(*syntax.Call))
	case shape != resolve.List || c.isWholeField(expr):
		only := c.oneOf(expr)
		return func(m *machine, yield func(item) bool) {
			if it := only(m); !it.isNull() {
				yield(it)
			}
		}
	}
	switch e := expr.(type) {
	case *syntax.Path:
		return c.path(e).members
	case *syntax.ListExpr:
		return c.concatenated(e.Items)
	case *syntax.Select:
		return c.selection(e)
	}
	return c.passthru(expr.(*syntax.Passthru))
}

// isWholeField reports whether e is reference[], which lists one field.
func (c *compiler) isWholeField(e syntax.Expr) bool {
	p, ok := e.(*syntax.Path)
	return ok && c.Paths[p].IsField() && len(c.Paths[p].Steps) == 0
}

func (c *compiler) oneOf(e syntax.Expr) itemExpression {
	if c.isWholeField(e) {
		p := c.path(e.(*syntax.Path))
		return func(m *machine) item { return item{field: p.find(m)} }
	}
	return c.item(e)
}

// concatenated compiles the list of some expressions, in which a list stands for its members.
func (c *compiler) concatenated(expressions []syntax.Expr) listExpression {
	parts := each(expressions, func(e syntax.Expr) listExpression {
		if shape := c.Shape(e); shape == resolve.List || shape == resolve.Any {
			return c.list(e)
		}
		only := c.item(e)
		return func(m *machine, yield func(item) bool) { yield(only(m)) }
	})
	return func(m *machine, yield func(item) bool) {
		more := true
		forward := func(it item) bool {
			more = yield(it)
			return more
		}
		for i := 0; more && i < len(parts); i++ {
			parts[i](m, forward)
		}
	}
}

func (m *machine) collect(list listExpression) (items []item) {
	list(m, func(it item) bool {
		m.hold(bytesPerItem)
		items = append(items, it)
		return true
	})
	return items
}

// temporary returns an empty field that lasts until the statement ends.
func (m *machine) temporary() *tree.Element {
	row := m.arena.NewDetached()
	m.temporaryRows = append(m.temporaryRows, row)
	row.SetIdentity(tree.TypeName, "", "")
	return row
}

// asField returns the field that an item is, or else a temporary one that holds it.
func (m *machine) asField(it item) *tree.Element {
	if it.field != nil {
		return alive(it.field)
	}
	row := m.temporary()
	m.fill(row, it, &syntax.Identity{})
	return row
}

// field compiles an expression that should give a field. It gives nil for NULL.
func (c *compiler) field(e syntax.Expr) func(*machine) *tree.Element {
	if p, ok := e.(*syntax.Path); ok && c.Paths[p].IsField() {
		return c.path(p).find
	}
	content := c.item(e)
	return func(m *machine) *tree.Element {
		if it := content(m); !it.isNull() {
			return m.asField(it)
		}
		return nil
	}
}

// referent compiles what a reference is to point at.
func (c *compiler) referent(e syntax.Expr) func(*machine) reference {
	if p, ok := e.(*syntax.Path); ok && c.Paths[p].IsField() {
		return c.path(p).refer
	}
	field := c.field(e)
	return func(m *machine) (r reference) {
		if found := field(m); found != nil {
			m.point(&r, found)
		}
		return r
	}
}

// equalLists is = for two lists, or rows. Rows are equal if they have the same names and values, in order.
func (m *machine) equalLists(a, b []item) tree.Value {
	result := tree.Boolean(len(a) == len(b))
	for i := 0; i < len(a) && result != tree.Boolean(false); i++ {
		if a[i].isNull() || b[i].isNull() {
			result = null
		} else if !m.equalFields(m.asField(a[i]), m.asField(b[i])) {
			result = tree.Boolean(false)
		}
	}
	return result
}

func (m *machine) equalFields(a, b *tree.Element) bool {
	m.step(1)
	if x, y := a.Content(), b.Content(); x.IsNull() != y.IsNull() || !x.IsNull() && functions.Compare(x, y) != 0 {
		return false
	}
	a, b = named(a.FirstChild()), named(b.FirstChild())
	for ; a != nil && b != nil; a, b = named(a.NextSibling()), named(b.NextSibling()) {
		if a.Name() != b.Name() || a.Namespace() != b.Namespace() || !m.equalFields(a, b) {
			return false
		}
	}
	return a == b
}

// named passes over runs of text, which are part of their parent's value.
func named(e *tree.Element) *tree.Element {
	for e != nil && e.Type().Generic() == tree.TypeValue {
		e = e.NextSibling()
	}
	return e
}
