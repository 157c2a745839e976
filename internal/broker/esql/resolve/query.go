package resolve

import (
	"slices"

	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/finding"
)

// A Plan divides a query between the database and the broker. The query's lists
// are the outer loops; for each combination of their rows, one SQL statement joins
// all its tables and applies as much of the condition as SQL can express.
type Plan struct {
	Tables  []*syntax.Source
	Remote  []syntax.Expr // the conditions that the database applies
	Local   []syntax.Expr // and those applied to the rows that it returns
	Columns []Column      // that the broker reads

	// All holds the tables of which every column is wanted. Those columns come
	// together, as the children of the hidden variable Rest.
	All  []*syntax.Variable
	Rest *syntax.Variable

	// Aggregated is set if the database can work out a SELECT's aggregate.
	Aggregated bool

	mentions map[syntax.Expr]bool
	uses     int
}

// A Column is a column of one of a plan's tables.
type Column struct {
	Table *syntax.Variable
	Name  syntax.Expr
}

// Mentions reports whether e depends on the plan's tables. If not, it is a parameter of the SQL.
func (p *Plan) Mentions(e syntax.Expr) bool { return p.mentions[e] }

// Table returns which of the plan's tables v stands for, or -1.
func (p *Plan) Table(v *syntax.Variable) int {
	return slices.IndexFunc(p.Tables, func(s *syntax.Source) bool { return s.Variable == v })
}

type query struct {
	*syntax.Query
	plan *Plan // nil without tables
}

// A purpose is what a query is for.
type purpose uint8

const (
	selected purpose = iota
	tested           // the condition's result is wanted for every row
	changed          // the database must apply all of the condition
)

func (r *resolver) query(q *syntax.Query, why purpose, resolveResult func()) {
	r.within(func() {
		open := &query{Query: q}
		for _, source := range q.From {
			r.source(open, source)
		}
		r.queries = append(r.queries, open)
		for _, condition := range conjuncts(q.Where, why != tested) {
			r.condition(open.plan, condition, why)
		}
		resolveResult()
		r.queries = r.queries[:len(r.queries)-1]
	})
}

func (r *resolver) source(q *query, source *syntax.Source) {
	if p, ok := source.Rows.(*syntax.Path); ok && isDatabase(p) && r.variable("", p.Head) == nil {
		if r.databasePath(p, 1, 3); q.plan == nil {
			rest := &syntax.Variable{Type: source.Variable.Type}
			q.plan = &Plan{Rest: rest, mentions: map[syntax.Expr]bool{}}
			r.Plans[q.Query] = q.plan
			r.declareLocal(rest)
		}
		q.plan.Tables = append(q.plan.Tables, source)
	} else {
		r.expression(source.Rows)
	}
	r.declareLocal(source.Variable)
}

func conjuncts(e syntax.Expr, split bool) []syntax.Expr {
	if o, ok := e.(*syntax.Operation); ok && split && o.Operator == "AND" {
		return append(conjuncts(o.Operands[0], true), conjuncts(o.Operands[1], true)...)
	} else if e == nil {
		return nil
	}
	return []syntax.Expr{e}
}

func (r *resolver) condition(plan *Plan, e syntax.Expr, why purpose) {
	switch {
	case plan == nil:
		r.scalar(e)
	case why != tested && r.remote(plan, e):
		plan.Remote = append(plan.Remote, e)
	case why == changed:
		r.notSQL(e)
	default:
		if why == tested {
			r.scalar(e)
		}
		plan.Local = append(plan.Local, e)
	}
}

// remote resolves e, and reports whether SQL can express it. If so, the broker need not fetch its columns.
func (r *resolver) remote(plan *Plan, e syntax.Expr) bool {
	fetched := len(plan.Columns)
	if r.scalar(e); !r.isSQL(plan, e) {
		return false
	}
	plan.Columns = plan.Columns[:fetched]
	return true
}

func (r *resolver) notSQL(e syntax.Expr) {
	const feature = "ESQL functions of a column in UPDATE or DELETE"
	r.unsupported(e.Pos(), feature, "the database cannot work this out from its columns; use PASSTHRU")
}

var (
	sqlOperators = []string{
		"AND", "OR", "NOT", "=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "||", "NEGATE", "LIKE", "BETWEEN", "IN", "IS NULL",
	}
	sqlFunctions = []string{"UPPER", "LOWER", "LTRIM", "RTRIM", "COALESCE", "NULLIF", "ABS", "REPLACE"}
)

func (r *resolver) isSQL(plan *Plan, expressions ...syntax.Expr) bool {
	return !slices.ContainsFunc(expressions, func(expr syntax.Expr) bool {
		if !plan.Mentions(expr) {
			return false
		}
		switch e := expr.(type) {
		case *syntax.Path:
			head := r.Paths[e]
			return plan.Table(head.Variable) < 0 || len(head.Steps) != 1 || plan.Mentions(head.Steps[0].Name)
		case *syntax.Operation:
			return !slices.Contains(sqlOperators, e.Operator) || !r.isSQL(plan, e.Operands...)
		case *syntax.Call:
			f := r.Functions[e]
			return f == nil || !slices.Contains(sqlFunctions, f.Name) || !r.isSQL(plan, e.Arguments...)
		case *syntax.CaseExpr:
			return !r.isSQL(plan, slices.Concat(e.When, e.Then, []syntax.Expr{e.Subject, e.Else})...)
		}
		return true
	})
}

// noteColumns returns a function that records which open plans e has turned out to mention.
func (r *resolver) noteColumns(e syntax.Expr) func() {
	before := map[*Plan]int(nil)
	for _, q := range r.queries {
		if q.plan != nil {
			if before == nil {
				before = map[*Plan]int{}
			}
			before[q.plan] = q.plan.uses
		}
	}
	return func() {
		for plan, uses := range before {
			if plan.uses > uses {
				plan.mentions[e] = true
			}
		}
	}
}

// column notes that a path reads a table, if it does, and returns where it then starts.
func (r *resolver) column(p *syntax.Path, head Head) Head {
	for _, q := range r.queries {
		plan := q.plan
		if plan == nil || plan.Table(head.Variable) < 0 {
			continue
		}
		plan.uses++
		if len(head.Steps) > 0 && head.Steps[0].Name != nil {
			plan.Columns = append(plan.Columns, Column{head.Variable, head.Steps[0].Name})
			continue
		}
		if plan.mentions[p] = true; !slices.Contains(plan.All, head.Variable) {
			plan.All = append(plan.All, head.Variable)
		}
		head.Variable = plan.Rest
	}
	return head
}

// soleSource returns the correlation name that an unqualified column belongs to, or nil.
func (r *resolver) soleSource(column *syntax.Path) *syntax.Variable {
	if len(r.queries) == 0 || len(r.queries[len(r.queries)-1].From) != 1 {
		return nil
	}
	q := r.queries[len(r.queries)-1]
	v := q.From[0].Variable
	if named := v.At != *q.From[0].Rows.Pos(); named && q.plan == nil {
		r.warn(column.Pos(), "%s is not declared, so it is taken for %s.%s", column.Head, v.Name, column.Head)
	}
	return v
}

func (r *resolver) selection(s *syntax.Select) {
	r.query(&s.Query, selected, func() {
		plan := r.Plans[&s.Query]
		switch {
		case s.Aggregate != "" && plan != nil && len(plan.Tables) == len(s.From) && len(plan.Local) == 0:
			plan.Aggregated = r.remote(plan, s.Item)
		case s.Aggregate != "":
			r.single(s.Item)
		default:
			r.expression(s.Item)
		}
		var spread []*syntax.Variable
		for _, column := range s.Columns {
			r.expression(column.Value)
			r.steps(column.As)
			rows, isSpread := r.spread(column, s.From, plan)
			if isSpread { // the columns of all tables come at once
				r.Spreads[column] = slices.DeleteFunc(rows, func(v *syntax.Variable) bool { return slices.Contains(spread, v) })
				spread = append(spread, rows...)
			}
		}
	})
}

// spread returns the rows that *, T.* or a bare correlation name T stands for.
func (r *resolver) spread(column *syntax.Column, from []*syntax.Source, plan *Plan) (rows []*syntax.Variable, ok bool) {
	for _, source := range from {
		if v := source.Variable; plan == nil || plan.Table(v) < 0 {
			rows = append(rows, v)
		} else if column.Value == nil && !slices.Contains(plan.All, v) {
			plan.All = append(plan.All, v)
		}
	}
	if plan != nil {
		rows = append(rows, plan.Rest)
	}
	if column.Value == nil {
		return rows, true
	}
	p, _ := column.Value.(*syntax.Path)
	head := r.Paths[p]
	whole := len(head.Steps) == 0 || len(head.Steps) == 1 && head.Steps[0].IsStar()
	return []*syntax.Variable{head.Variable}, whole && column.As == nil && slices.Contains(rows, head.Variable)
}

func (r *resolver) needDatabase(at *finding.Position) {
	if r.unit.Database == nil {
		r.unit.Database = at
	}
}

// isDatabase also takes DataSource, which IBM's manual does not give but real projects use.
func isDatabase(p *syntax.Path) bool {
	return p.Head == "Database" || p.Head == "DataSource" && len(p.Steps) > 0
}

// databasePath resolves Database and between least and most further names.
func (r *resolver) databasePath(p *syntax.Path, least, most int) {
	r.needDatabase(p.Pos())
	r.steps(p.Steps)
	if !isDatabase(p) {
		r.unresolved(p.Pos(), "%s is not a database; start the name with Database", p.Head)
	} else if len(p.Steps) < least || len(p.Steps) > most {
		r.invalid(p.Pos(), "a name in a database has the form Database.source.schema.table, of which the first parts may be left out")
	}
	for _, step := range p.Steps {
		if step.Name == nil {
			r.invalid(step.Pos(), "expected a name in the database")
		}
	}
}

func (r *resolver) passthru(s *syntax.Passthru) {
	r.needDatabase(s.Pos())
	r.scalar(s.SQL)
	r.expressions(s.Values)
	if s.To != nil {
		r.databasePath(s.To, 0, 1)
	}
}

func (r *resolver) columnNames(names []syntax.Expr) {
	for _, name := range names {
		r.identity(&syntax.Identity{Name: name})
	}
}

func (r *resolver) update(s *syntax.Update) {
	r.columnNames(s.Columns)
	r.query(&s.Query, changed, func() {
		plan := r.Plans[&s.Query]
		if plan == nil {
			r.unresolved(s.From[0].Rows.Pos(), "this is not a table; start its name with Database")
			return
		}
		for _, value := range s.Values {
			if !r.remote(plan, value) {
				r.notSQL(value)
			}
		}
	})
}
