package resolve

import (
	"slices"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/format/parsers"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

type label struct {
	name      string
	statement syntax.Stmt
}

// block resolves a scope, and a condition that sees its variables.
func (r *resolver) block(body []syntax.Stmt, until syntax.Expr) {
	r.within(func() {
		for _, s := range body {
			r.statement(s)
		}
		r.scalar(until)
	})
}

func (r *resolver) labelled(name string, s syntax.Stmt, body []syntax.Stmt, until syntax.Expr) {
	r.labels = append(r.labels, label{name, s})
	r.block(body, until)
	r.labels = r.labels[:len(r.labels)-1]
}

func (r *resolver) statement(statement syntax.Stmt) {
	switch s := statement.(type) {
	case *syntax.Block:
		if s.Atomic {
			r.Schemas[s] = r.file.Schema
		}
		r.labelled(s.Label, s, s.Body, nil)
	case *syntax.Declare:
		r.declare(s)
	case *syntax.Handler:
		outer := r.inHandler
		r.inHandler = true
		r.block([]syntax.Stmt{s.Body}, nil)
		r.inHandler = outer
	case *syntax.Choice:
		r.scalar(s.Subject)
		r.scalar(s.When...)
		for _, body := range s.Then {
			r.block(body, nil)
		}
		r.block(s.Else, nil)
	case *syntax.Loop:
		r.scalar(s.While)
		r.labelled(s.Label, s, s.Body, s.Until)
	case *syntax.For:
		r.list(s.Rows)
		r.within(func() {
			r.declareLocal(s.Variable)
			r.labelled(s.Label, s, s.Body, nil)
		})
	case *syntax.Jump:
		r.jump(s)
	case *syntax.CallStmt:
		r.callStatement(s)
	case *syntax.Return:
		r.returns(s)
	case *syntax.Eval:
		r.eval(s.Pos(), s.Text)
	case *syntax.Throw:
		r.report(&s.Report)
	case *syntax.Log:
		r.report(&s.Report)
	case *syntax.Resignal:
		if !r.inHandler {
			r.warn(s.Pos(), "RESIGNAL fails unless a handler is running")
		}
	case *syntax.Propagate:
		r.propagate(s)
	default:
		r.change(s)
	}
}

// change resolves the statements that change trees and databases.
func (r *resolver) change(statement syntax.Stmt) {
	switch s := statement.(type) {
	case *syntax.Set:
		r.set(s)
	case *syntax.Create:
		r.create(s)
	case *syntax.Move:
		r.reference(s.Reference)
		r.referent(s.To)
		r.refuseScalar(s.To)
		r.identity(&s.Identity)
	case *syntax.Delete:
		r.target(s.Target)
	case *syntax.Detach:
		r.target(s.Target)
	case *syntax.Attach:
		r.target(s.Reference)
		r.target(s.Target)
	case *syntax.Insert:
		r.databasePath(s.Table, 1, 3)
		r.columnNames(s.Columns)
		r.scalar(s.Values...)
	case *syntax.Update:
		r.update(s)
	case *syntax.Passthru:
		r.passthru(s)
	case *syntax.EndTransaction:
		r.needDatabase(s.Pos())
	}
}

func (r *resolver) jump(s *syntax.Jump) {
	for _, l := range slices.Backward(r.labels) {
		if l.name == s.Label {
			r.Targets[s] = l.statement
			return
		}
	}
	r.unresolved(s.Pos(), "no enclosing statement has the label %s%s", s.Label, r.hint(s.Label, func() (names []string) {
		for _, l := range r.labels {
			names = append(names, l.name)
		}
		return names
	}))
}

func (r *resolver) callStatement(s *syntax.CallStmt) {
	r.call(s.Call, s.Into != nil)
	if s.Into != nil {
		r.assignable(s.Into)
	}
	if r.scalar(s.Schema); s.In != nil {
		r.databasePath(s.In, 0, 2)
	}
	if callee := r.Callees[s.Call]; (s.In != nil || s.Schema != nil) && callee != nil && callee.Language != syntax.InDatabase {
		r.invalid(s.Pos(), "%s is not a database procedure, and so is in no database schema", callee.Name)
	}
}

func (r *resolver) returns(s *syntax.Return) {
	switch {
	case s.Value == nil:
	case r.routine == nil || r.routine.Returns == nil:
		r.invalid(s.Pos(), "the routine has no RETURNS clause, so RETURN takes no value")
	case r.routine.Returns.HasFields():
		r.single(s.Value)
	default:
		r.scalar(s.Value)
	}
}

func (r *resolver) report(report *syntax.Report) {
	r.scalar(report.Severity, report.Catalog, report.Message)
	r.scalar(report.Values...)
}

func (r *resolver) propagate(s *syntax.Propagate) {
	if r.module != nil && r.module.Kind == syntax.Filter {
		r.invalid(s.Pos(), "a filter module cannot PROPAGATE; RETURN TRUE, FALSE or UNKNOWN")
	}
	r.scalar(s.Terminal, s.Label)
	for _, source := range []syntax.Expr{s.Message, s.Environment, s.Exception} {
		r.referent(source)
	}
	if literal, ok := s.Terminal.(*syntax.Literal); ok {
		if _, ok := functions.Terminal(literal.Value); !ok {
			name := literal.Value.String()
			r.unresolved(literal.Pos(), "the node has no terminal %s%s", name, r.hint(name, functions.Terminals))
		}
	}
}

func (r *resolver) set(s *syntax.Set) {
	if s.Target.IsList() {
		r.listTarget(s.Target)
		if r.expression(s.Source); s.Part != "" {
			r.invalid(s.Pos(), "SET ... %s needs one field, not a list", s.Part)
		}
		return
	}
	r.assignable(s.Target)
	head, ok := r.Paths[s.Target]
	if ok && s.Part != "" && !head.IsField() {
		r.invalid(s.Pos(), "SET ... %s needs a field, not a variable", s.Part)
	}
	if ok && (s.Part != "" || !head.IsField()) {
		r.scalar(s.Source)
	} else if r.expression(s.Source); ok && r.Shape(s.Source) == List {
		if _, isPassthru := s.Source.(*syntax.Passthru); !isPassthru {
			r.invalid(s.Source.Pos(), "a list cannot be assigned to one field; end the target with [], or choose a member with THE")
		}
	}
}

func (r *resolver) create(s *syntax.Create) {
	r.target(s.Target)
	if s.Alias != nil {
		r.reference(s.Alias)
	}
	if s.From != nil {
		r.fieldPath(s.From)
	}
	if s.Parse != nil {
		r.expression(s.Parse)
	}
	r.identity(&s.Identity)
	r.scalar(s.Domain, s.Value)
	if literal, ok := s.Domain.(*syntax.Literal); ok && literal.Value.Kind() == tree.KindCharacter {
		switch name := literal.Value.Text(); {
		case parsers.Missing(name):
			r.missing(literal.Pos(), "the "+name+" parser", true)
		case name != "" && !parsers.Known(name):
			r.unresolved(literal.Pos(), "there is no domain %s%s", name, r.hint(name, parsers.Names))
		}
	}
}
