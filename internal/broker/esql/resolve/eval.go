package resolve

import (
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/finding"
)

// MaxEvalVariables is how many variables and correlation names the text of an
// EVAL may declare. Its caller's frame has that many slots to spare.
const MaxEvalVariables = 32

// A Site is the place of an EVAL, kept so that its text can be resolved when it runs.
type Site struct {
	place
	program     *Program
	first, last int // of the spare slots
}

func (r *resolver) eval(at *finding.Position, text syntax.Expr) {
	r.scalar(text)
	site := &Site{place: r.place, program: r.Program, first: r.unit.FrameSize, last: r.evalLimit}
	if r.outer == nil {
		r.unit.FrameSize += MaxEvalVariables
		site.last = r.unit.FrameSize
	}
	site.scope = r.scope.frozen()
	r.Sites[at] = site
}

// Resolve binds the text of an EVAL: an expression, or else statements. Any number
// of goroutines may call it, since it changes nothing that the site shares.
func (s *Site) Resolve(e syntax.Expr, statements []syntax.Stmt) (*Bindings, *Unit) {
	r := &resolver{place: s.place, unit: &Unit{FrameSize: s.first}, evalLimit: s.last, Program: &Program{
		Routines: s.program.Routines, Globals: s.program.Globals, Bindings: newBindings(s.program.Bindings),
	}}
	r.within(func() { r.expression(e) })
	r.block(statements, nil)
	if r.unit.FrameSize > s.last {
		r.invalid(&finding.Position{}, "the text declares more than the limit of %d variables", MaxEvalVariables)
	}
	return r.Bindings, r.unit
}
