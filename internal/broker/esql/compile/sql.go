package compile

import (
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/esql/resolve"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A fragment writes a part of an SQL statement. Names go in through
// host.Identifier and values as parameters, so neither can become SQL.
type fragment func(*machine, *sqlWriter)

type sqlWriter struct {
	strings.Builder
	host.Statement
	tables int
}

func (m *machine) statement(write fragment) *host.Statement {
	var w sqlWriter
	write(m, &w)
	w.SQL = w.String()
	return &w.Statement
}

func (w *sqlWriter) parameter(v tree.Value) {
	w.WriteByte('?')
	w.Parameters = append(w.Parameters, v)
}

// sql fills each % of a template with the next fragment.
func sql(template string, parts ...fragment) fragment {
	texts := strings.Split(template, "%")
	return func(m *machine, w *sqlWriter) {
		for i, text := range texts {
			if w.WriteString(text); i < len(parts) {
				parts[i](m, w)
			}
		}
	}
}

func joined(parts []fragment, separator string) fragment {
	return sql(strings.TrimSuffix(strings.Repeat("%"+separator, len(parts)), separator), parts...)
}

func identifier(v tree.Value) string {
	name, ok := host.Identifier(required(v, "a name in the database").Text())
	if !ok {
		fail(bip.BadArgument, "%q cannot be a name in a database", v.Text())
	}
	return name
}

func (c *compiler) sqlName(e syntax.Expr) fragment {
	name := c.converted(e, tree.KindCharacter)
	return func(m *machine, w *sqlWriter) { w.WriteString(identifier(name(m))) }
}

func (c *compiler) stepNames(p *syntax.Path) []expression {
	return each(p.Steps, func(s *syntax.Step) expression { return c.converted(s.Name, tree.KindCharacter) })
}

// table compiles Database.source.schema.table.
func (c *compiler) table(p *syntax.Path) fragment {
	names := c.stepNames(p)
	return func(m *machine, w *sqlWriter) {
		source, qualified := "", names
		if len(names) == 3 {
			source, qualified = required(names[0](m), "the data source").Text(), names[1:]
		}
		if source == m.node.host.DataSource {
			source = ""
		}
		if w.tables++; w.tables > 1 && source != w.DataSource {
			fail(bip.BadArgument, "the tables of one SELECT must be in one data source; nest one SELECT in the other")
		}
		w.DataSource = source
		w.WriteString(strings.Join(each(qualified, func(name expression) string { return identifier(name(m)) }), "."))
	}
}

// A translator turns into SQL the expressions that its plan has given to the database.
type translator struct {
	*compiler
	plan    *resolve.Plan
	aliased bool // UPDATE and DELETE take no alias in some databases
}

func (t translator) alias(table *syntax.Variable) string {
	return "T" + strconv.Itoa(t.plan.Table(table)+1)
}

func (t translator) column(table *syntax.Variable, name syntax.Expr) fragment {
	if !t.aliased {
		return t.sqlName(name)
	}
	return sql(t.alias(table)+".%", t.sqlName(name))
}

// from compiles the FROM and the WHERE of a SELECT.
func (t translator) from() fragment {
	tables := each(t.plan.Tables, func(s *syntax.Source) fragment {
		return sql("% "+t.alias(s.Variable), t.table(s.Rows.(*syntax.Path)))
	})
	return sql(" FROM %%", joined(tables, ", "), t.where())
}

func (t translator) where() fragment {
	if len(t.plan.Remote) == 0 {
		return sql("")
	}
	return sql(" WHERE %", joined(each(t.plan.Remote, t.condition), " AND "))
}

func (t translator) condition(e syntax.Expr) fragment {
	if t.plan.Mentions(e) {
		return t.value(e)
	}
	test := t.expression(e)
	return func(m *machine, w *sqlWriter) { // not every database has a BOOLEAN
		w.WriteString(map[tree.Value]string{tree.Boolean(true): "(1 = 1)", tree.Boolean(false): "(1 = 0)", null: "(1 = NULL)"}[functions.Truth(test(m))])
	}
}

func (t translator) value(expr syntax.Expr) fragment {
	defer t.nest()()
	if !t.plan.Mentions(expr) {
		value := t.expression(expr)
		return func(m *machine, w *sqlWriter) { w.parameter(value(m)) }
	}
	switch e := expr.(type) {
	case *syntax.Path:
		return t.column(t.Paths[e].Variable, t.Paths[e].Steps[0].Name)
	case *syntax.Call:
		return sql(t.Functions[e].Name+"(%)", joined(each(e.Arguments, t.value), ", "))
	case *syntax.CaseExpr:
		return t.choice(e)
	}
	return t.operation(expr.(*syntax.Operation))
}

var sqlForms = map[string]string{
	"NOT": "(NOT %)", "NEGATE": "(- %)", "IS NULL": "(% IS NULL)", "BETWEEN": "(% BETWEEN % AND %)",
}

func (t translator) operation(e *syntax.Operation) fragment {
	form, operand := "(% "+e.Operator+" %)", t.value
	switch e.Operator {
	case "AND", "OR", "NOT":
		operand = t.condition
	case "IN":
		return t.in(t.value(e.Operands[0]), e.Operands[1:])
	case "LIKE":
		if len(e.Operands) == 3 {
			form = "(% LIKE % ESCAPE %)"
		}
	}
	if special, ok := sqlForms[e.Operator]; ok {
		form = special
	}
	return sql(form, each(e.Operands, operand)...)
}

// in writes a parameter for each member of a list. SQL has no empty list.
func (t translator) in(operand fragment, candidates []syntax.Expr) fragment {
	var columns, others []syntax.Expr
	for _, e := range candidates {
		if t.plan.Mentions(e) {
			columns = append(columns, e)
		} else {
			others = append(others, e)
		}
	}
	fixed, values := each(columns, t.value), t.concatenated(others)
	return func(m *machine, w *sqlWriter) {
		members := append(each(m.collect(values), func(it item) fragment {
			return func(_ *machine, w *sqlWriter) { w.parameter(it.scalar()) }
		}), fixed...)
		if len(members) == 0 {
			w.WriteString("(1 = 0)")
		} else {
			sql("(% IN (%))", operand, joined(members, ", "))(m, w)
		}
	}
}

func (t translator) choice(e *syntax.CaseExpr) fragment {
	parts, test := []fragment{sql("CASE")}, t.condition
	if e.Subject != nil {
		parts, test = append(parts, t.value(e.Subject)), t.value
	}
	for i := range e.When {
		parts = append(parts, sql("WHEN % THEN %", test(e.When[i]), t.value(e.Then[i])))
	}
	if e.Else != nil {
		parts = append(parts, sql("ELSE %", t.value(e.Else)))
	}
	return sql("(% END)", joined(parts, " "))
}
