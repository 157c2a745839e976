package compile

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/esql/resolve"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// database calls the host's, and sets SQLCODE and SQLSTATE. It reports whether the call did its work.
func (m *machine) database(call func(host.Database) error) bool {
	h := &m.node.host
	var err error
	m.waiting(func() { err = call(h.Database) })
	m.check()
	if m.registers = nil; err == nil {
		return true
	}
	reported, ok := errors.AsType[*host.DatabaseError](err)
	if ok {
		m.registers = registersOf(reported, "")
		if reported.Warning && !h.WarningsAreErrors || h.IgnoreDatabaseErrors {
			return reported.Warning
		}
	}
	tree.Throw(bip.New(bip.DatabaseFailed, "the database refused the statement").Because(err))
	return false
}

func (m *machine) execute(write fragment) (rows host.Rows) {
	s := m.statement(write)
	if !m.database(func(db host.Database) (err error) {
		rows, err = db.Execute(m.ctx, s)
		return err
	}) {
		return host.Rows{}
	}
	return rows
}

// record returns a temporary field with a child for each column.
func (m *machine) record(names []string, values []tree.Value) *tree.Element {
	m.step(1)
	row := m.temporary()
	for i, name := range names {
		row.AppendField(name, values[i])
	}
	return row
}

func (m *machine) records(rows host.Rows, yield func(item) bool) {
	for _, values := range rows.Values {
		if !yield(item{field: m.record(rows.Columns, values)}) {
			return
		}
	}
}

// tables compiles the part of a join that the database does. The columns that the
// ESQL names come first, so that they can be told apart by position and keep the
// ESQL's spelling.
func (c *compiler) tables(plan *resolve.Plan) join {
	t := translator{c, plan, true}
	var columns []resolve.Column
	for _, column := range plan.Columns {
		name, isFixed := c.fold(column.Name)
		if !isFixed || !slices.ContainsFunc(columns, func(other resolve.Column) bool {
			otherName, _ := c.fold(other.Name)
			return other.Table == column.Table && otherName == name
		}) {
			columns = append(columns, column)
		}
	}
	wanted := each(columns, func(column resolve.Column) fragment { return t.column(column.Table, column.Name) })
	for _, table := range plan.All {
		wanted = append(wanted, sql(t.alias(table)+".*"))
	}
	if len(wanted) == 0 {
		wanted = append(wanted, sql("1"))
	}
	query := sql("SELECT %%", joined(wanted, ", "), t.from())
	names := each(columns, func(column resolve.Column) expression { return c.converted(column.Name, tree.KindCharacter) })
	owners := each(columns, func(column resolve.Column) int { return c.Slot(column.Table) })
	tables, rest := each(plan.Tables, func(s *syntax.Source) int { return c.Slot(s.Variable) }), c.Slot(plan.Rest)

	return func(m *machine, visit func() bool) bool {
		rows, n := m.execute(query), len(names)
		spelt := each(names, func(name expression) string { return name(m).Text() })
		for _, values := range rows.Values {
			for _, table := range tables {
				m.frame[table].reference = m.refer(m.temporary())
			}
			for i, owner := range owners {
				m.frame[owner].field.AppendField(spelt[i], values[i])
			}
			if m.frame[rest].reference = m.refer(m.record(rows.Columns[n:], values[n:])); !visit() {
				return false
			}
		}
		return true
	}
}

func (c *compiler) remoteAggregate(s *syntax.Select, plan *resolve.Plan) expression {
	t, operand := translator{c, plan, true}, sql("*")
	if s.Item != nil {
		operand = t.value(s.Item)
	}
	query := sql("SELECT "+s.Aggregate+"(%)%", operand, t.from())
	return func(m *machine) tree.Value {
		if rows := m.execute(query); len(rows.Values) > 0 {
			return rows.Values[0][0]
		}
		return null
	}
}

func executing(write fragment) statement {
	return func(m *machine) outcome {
		m.execute(write)
		return onward
	}
}

func (c *compiler) insert(s *syntax.Insert) statement {
	t, columns := translator{c, &resolve.Plan{}, false}, sql("")
	if len(s.Columns) > 0 {
		columns = sql(" (%)", joined(each(s.Columns, c.sqlName), ", "))
	}
	return executing(sql("INSERT INTO %% VALUES (%)", c.table(s.Table), columns, joined(each(s.Values, t.value), ", ")))
}

func (c *compiler) update(s *syntax.Update) statement {
	t, table := translator{c, c.Plans[&s.Query], false}, c.table(s.From[0].Rows.(*syntax.Path))
	if s.Columns == nil {
		return executing(sql("DELETE FROM %%", table, t.where()))
	}
	changes := make([]fragment, len(s.Columns))
	for i, name := range s.Columns {
		changes[i] = sql("% = %", c.sqlName(name), t.value(s.Values[i]))
	}
	return executing(sql("UPDATE % SET %%", table, joined(changes, ", "), t.where()))
}

func (c *compiler) passthruSQL(s *syntax.Passthru) fragment {
	text, values := c.converted(s.SQL, tree.KindCharacter), c.concatenated(s.Values)
	var source []expression
	if s.To != nil {
		source = c.stepNames(s.To)
	}
	return func(m *machine, w *sqlWriter) {
		w.WriteString(required(text(m), "the SQL of PASSTHRU").Text())
		for _, name := range source {
			w.DataSource = required(name(m), "the data source").Text()
		}
		w.Parameters = each(m.collect(values), item.scalar)
	}
}

func (c *compiler) passthru(s *syntax.Passthru) listExpression {
	write := c.passthruSQL(s)
	return func(m *machine, yield func(item) bool) { m.records(m.execute(write), yield) }
}

func (c *compiler) endTransaction(s *syntax.EndTransaction) statement {
	return func(m *machine) outcome {
		m.database(func(db host.Database) error { return db.End(m.ctx, s.Commit) })
		return onward
	}
}

// procedureName compiles the name of a stored procedure, whose schema the CALL may replace.
func (c *compiler) procedureName(s *syntax.CallStmt, declared string) func(*machine, *host.Procedure) {
	var where []expression // the schema, or the data source and the schema
	if s.In != nil {
		where = c.stepNames(s.In)
	} else if s.Schema != nil {
		where = []expression{c.converted(s.Schema, tree.KindCharacter)}
	}
	return func(m *machine, p *host.Procedure) {
		names := each(strings.Split(declared, "."), tree.Character)
		if len(where) == 2 {
			p.DataSource = required(where[0](m), "the data source").Text()
		}
		if len(where) > 0 {
			names = append([]tree.Value{where[len(where)-1](m)}, names[min(1, len(names)-1):]...)
		}
		p.Name = strings.Join(each(names, identifier), ".")
	}
}

func (c *compiler) callProcedure(s *syntax.CallStmt) expression {
	declared, arguments := c.Callees[s.Call], s.Call.Arguments
	name, n := c.procedureName(s, declared.External), len(declared.Parameters)
	values, stores := each(arguments[:n], c.expression), make([]func(*machine, tree.Value), n)
	for i, parameter := range declared.Parameters {
		if target, ok := arguments[i].(*syntax.Path); ok && parameter.Direction != syntax.In && !parameter.Type.HasFields() {
			stores[i] = c.store(target)
		}
	}
	resultSets := each(arguments[n:], func(e syntax.Expr) func(*machine, []item) { return c.storeList(e.(*syntax.Path)) })

	return func(m *machine) tree.Value {
		p := &host.Procedure{Arguments: make([]host.Argument, n)}
		name(m, p)
		for i, parameter := range declared.Parameters {
			a := &p.Arguments[i]
			if a.In, a.Out, a.Kind = parameter.Direction != syntax.Out, stores[i] != nil, parameter.Type.Kind; a.In {
				a.Value = m.convert(values[i](m), &parameter.Type.Target)
			}
		}
		if declared.Returns != nil {
			p.Result = &host.Argument{Out: true, Kind: declared.Returns.Kind}
		}
		var results []host.Rows
		if !m.database(func(db host.Database) (err error) {
			results, err = db.Call(m.ctx, p)
			return err
		}) {
			return null
		}
		for i, store := range stores {
			if store != nil {
				store(m, m.convert(p.Arguments[i].Value, &declared.Parameters[i].Type.Target))
			}
		}
		for i, store := range resultSets[:min(len(resultSets), len(results))] {
			store(m, m.collect(func(m *machine, yield func(item) bool) { m.records(results[i], yield) }))
		}
		if p.Result == nil {
			return null
		}
		return m.convert(p.Result.Value, &declared.Returns.Target)
	}
}
