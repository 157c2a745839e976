package resolve

import (
	"iter"
	"maps"
	"slices"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/finding"
)

type scope struct {
	outer     *scope
	variables map[string]*syntax.Variable
	routines  map[string]*syntax.Routine // by upper-case name; nil within a routine
	lent      bool                       // an EVAL holds variables, so a change must copy it
	isFrozen  bool
}

func newScope(outer *scope) *scope {
	return &scope{outer: outer, variables: map[string]*syntax.Variable{}, routines: map[string]*syntax.Routine{}}
}

func (s *scope) declare(name string, v *syntax.Variable) {
	if s.lent {
		s.variables, s.lent = maps.Clone(s.variables), false
	}
	s.variables[name] = v
}

// frozen returns s as it is now, without the variables that are declared later.
func (s *scope) frozen() *scope {
	if s.routines != nil || s.isFrozen {
		return s
	}
	s.lent = true
	return &scope{outer: s.outer.frozen(), variables: s.variables, isFrozen: true}
}

// global returns the scope of the module or schema that s is in.
func (s *scope) global() *scope {
	for s.routines == nil {
		s = s.outer
	}
	return s
}

// within calls resolve in a new local scope.
func (r *resolver) within(resolve func()) {
	r.scope = &scope{outer: r.scope, variables: map[string]*syntax.Variable{}}
	resolve()
	r.scope = r.scope.outer
}

// visible yields the named schema, or else the open scopes and then the schemas of PATH.
func (r *resolver) visible(schema string) iter.Seq[*scope] {
	return func(yield func(*scope) bool) {
		names := []string{schema}
		if schema == "" {
			for s := r.scope; s != nil; s = s.outer {
				if !yield(s) {
					return
				}
			}
			names = r.file.Path
		}
		for _, name := range names {
			if s := r.schemas[name]; s != nil && !yield(s) {
				return
			}
		}
	}
}

func (r *resolver) variable(schema, name string) *syntax.Variable {
	for s := range r.visible(schema) {
		if v := s.variables[name]; v != nil {
			return v
		}
	}
	return nil
}

func (r *resolver) lookUpRoutine(schema, key string) *syntax.Routine {
	for s := range r.visible(schema) {
		if routine := s.routines[key]; routine != nil {
			return routine
		}
	}
	return nil
}

// trees returns the correlation names that may be used here. A routine of a
// schema may be called from any kind of module.
func (r *resolver) trees() []map[string]Tree {
	switch {
	case r.module == nil:
		return []map[string]Tree{computeTrees, otherTrees}
	case r.module.Kind == syntax.Compute:
		return []map[string]Tree{computeTrees}
	}
	return []map[string]Tree{otherTrees}
}

// maxHints keeps a program with thousands of unknown names from taking quadratic time.
const maxHints = 500

func (r *resolver) hint(name string, candidates func() []string) string {
	if r.hints++; r.hints > maxHints {
		return ""
	}
	return finding.DidYouMean(name, slices.Values(candidates()))
}

func (r *resolver) variableHint(schema, name string) string {
	if r.module != nil && r.module.Kind == syntax.Compute && otherTrees[name] != NoTree {
		return "; did you mean Input" + name + "?"
	}
	return r.hint(name, func() (names []string) {
		for s := range r.visible(schema) {
			names = slices.AppendSeq(names, maps.Keys(s.variables))
		}
		for _, trees := range r.trees() {
			names = slices.AppendSeq(names, maps.Keys(trees))
		}
		return slices.AppendSeq(slices.AppendSeq(names, host.PropertyNames()), functions.Names())
	})
}

func (r *resolver) routineHint(schema, name string) string {
	return r.hint(name, func() (names []string) {
		for s := range r.visible(schema) {
			for _, routine := range s.routines {
				names = append(names, routine.Name)
			}
		}
		for _, f := range functions.All() {
			names = append(append(names, f.Name), f.Aliases...)
		}
		return names
	})
}
