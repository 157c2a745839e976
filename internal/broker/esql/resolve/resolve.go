// Package resolve binds the names in syntax trees, and makes every check that
// needs no message. What it accepts, the compile pass can compile.
//
// It first declares the members of all schemas, so that files may use each
// other in any order, and then walks each routine with a chain of scopes. The
// syntax trees are not changed: what is learnt goes into a Program's maps.
package resolve

import (
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// A Program is the files of an application with their names bound.
type Program struct {
	Modules []*Module
	Globals []*syntax.Variable // of schemas and modules, in the order of their slots

	Slots      map[*syntax.Variable]Slot
	FrameSizes map[*syntax.Routine]int
	Paths      map[*syntax.Path]Head
	Words      map[*syntax.Word]*syntax.Variable // those that name a constant
	Routines   map[*syntax.Call]*syntax.Routine
	Functions  map[*syntax.Call]*functions.Function
	Targets    map[*syntax.Jump]syntax.Stmt
}

// A Module is a compute module and its entry point.
type Module struct {
	*syntax.Module
	Schema string
	Main   *syntax.Routine
}

// A Slot is where a variable lives: in its routine's frame, or among the globals.
type Slot struct {
	Index  int
	Global bool
}

// A Head is what a path starts from: a tree, a variable, a function without
// brackets, or else a built-in constant. Only a tree or a reference has steps
// to follow; any other dotted name is a qualified one.
type Head struct {
	Tree     Tree
	Variable *syntax.Variable
	Function *functions.Function
	Constant tree.Value
}

// IsField reports whether the path leads to a field.
func (h Head) IsField() bool {
	return h.Tree != NoTree || h.Variable != nil && h.Variable.Type.Role == syntax.Reference
}

// A Tree is a correlation name.
type Tree uint8

// The correlation names of a compute module.
const (
	NoTree Tree = iota
	InputRoot
	InputBody
	InputProperties
	InputLocalEnvironment
	InputExceptionList
	Environment
	OutputRoot
	OutputLocalEnvironment
	OutputExceptionList
)

// IsInput reports whether the tree is read-only.
func (t Tree) IsInput() bool { return t != NoTree && t < Environment }

var trees = map[string]Tree{
	"InputRoot": InputRoot, "InputBody": InputBody, "InputProperties": InputProperties,
	"InputLocalEnvironment": InputLocalEnvironment, "InputDestinationList": InputLocalEnvironment,
	"InputExceptionList": InputExceptionList, "Environment": Environment, "OutputRoot": OutputRoot,
	"OutputLocalEnvironment": OutputLocalEnvironment, "OutputDestinationList": OutputLocalEnvironment,
	"OutputExceptionList": OutputExceptionList,
}

type scope struct {
	outer     *scope
	variables map[string]*syntax.Variable
	routines  map[string]*syntax.Routine // by upper-case name
}

func newScope(outer *scope) *scope {
	return &scope{outer, map[string]*syntax.Variable{}, map[string]*syntax.Routine{}}
}

type resolver struct {
	*Program
	findings *syntax.Findings
	schemas  map[string]*scope

	file    *syntax.File
	scope   *scope
	routine *syntax.Routine
	labels  []label
}

type label struct {
	name      string
	statement syntax.Stmt
}

// Resolve binds the names in the files. If one of them is nil, as after a
// syntax error, it does nothing: the names of that file would all seem missing.
func Resolve(files []*syntax.File, findings *syntax.Findings) *Program {
	r := &resolver{findings: findings, schemas: map[string]*scope{}, Program: &Program{
		Slots: map[*syntax.Variable]Slot{}, FrameSizes: map[*syntax.Routine]int{},
		Paths: map[*syntax.Path]Head{}, Words: map[*syntax.Word]*syntax.Variable{},
		Routines: map[*syntax.Call]*syntax.Routine{}, Functions: map[*syntax.Call]*functions.Function{},
		Targets: map[*syntax.Jump]syntax.Stmt{},
	}}
	for _, f := range files {
		if f == nil {
			return nil
		}
		if r.schemas[f.Schema] == nil {
			r.schemas[f.Schema] = newScope(nil)
		}
		r.scope = r.schemas[f.Schema]
		r.declareMembers(&f.Members)
	}
	for _, r.file = range files {
		r.scope = r.schemas[r.file.Schema]
		r.members(&r.file.Members)
		for _, m := range r.file.Modules {
			r.module(m)
		}
	}
	return r.Program
}

func (r *resolver) invalid(at *finding.Position, format string, args ...any) {
	r.findings.Add(*at, syntax.Invalid, format, args...)
}

func (r *resolver) unsupported(at *finding.Position, format string, args ...any) {
	r.findings.Add(*at, syntax.Unsupported, format, args...)
}

func (r *resolver) unresolved(at *finding.Position, format string, args ...any) {
	r.findings.Add(*at, syntax.Unresolved, format, args...)
}

func (r *resolver) module(m *syntax.Module) {
	for _, other := range r.Modules {
		if other.Schema == r.file.Schema && other.Name == m.Name {
			r.invalid(m.Pos(), "the module %s is already defined at %s", m.Name, other.At)
		}
	}
	r.scope = newScope(r.schemas[r.file.Schema])
	r.declareMembers(&m.Members)
	r.members(&m.Members)
	main := r.scope.routines["MAIN"]
	switch {
	case main == nil:
		r.unresolved(m.Pos(), "the module %s has no function Main", m.Name)
	case len(main.Parameters) > 0 || main.Returns != nil && main.Returns.Kind != tree.KindBoolean:
		r.invalid(main.Pos(), "Main takes no parameters and returns BOOLEAN")
	}
	r.Modules = append(r.Modules, &Module{m, r.file.Schema, main})
}

func (r *resolver) declareMembers(m *syntax.Members) {
	for _, v := range m.Variables {
		if other := r.scope.variables[v.Name]; other != nil && !sameConstant(v, other) {
			r.invalid(v.Pos(), "%s is already declared at %s", v.Name, other.At)
		}
		r.scope.variables[v.Name] = v
		r.Slots[v] = Slot{len(r.Globals), true}
		r.Globals = append(r.Globals, v)
	}
	for _, routine := range m.Routines {
		key := strings.ToUpper(routine.Name)
		if other := r.scope.routines[key]; other != nil {
			r.invalid(routine.Pos(), "%s is already defined at %s", routine.Name, other.At)
		}
		r.scope.routines[key] = routine
	}
}

// sameConstant lets the files of a schema each declare the namespaces that they use.
func sameConstant(a, b *syntax.Variable) bool {
	x, okX := a.Initial.(*syntax.Literal)
	y, okY := b.Initial.(*syntax.Literal)
	return okX && okY && a.Constant && b.Constant && a.Type == b.Type && x.Value == y.Value
}

func (r *resolver) members(m *syntax.Members) {
	for _, v := range m.Variables {
		r.initial(v)
	}
	for _, r.routine = range m.Routines {
		r.FrameSizes[r.routine] = 0
		r.scope = newScope(r.scope)
		for _, v := range r.routine.Parameters {
			if r.scope.variables[v.Name] != nil {
				r.invalid(v.Pos(), "there are two parameters named %s", v.Name)
			}
			r.declareLocal(v)
		}
		r.statement(r.routine.Body)
		r.scope = r.scope.outer
	}
}

func (r *resolver) initial(v *syntax.Variable) {
	switch {
	case v.Type.Role == syntax.Reference:
		r.field(v.Initial)
	case v.Type.Role != syntax.Unknown:
		r.scalar(v.Initial)
	}
}

func (r *resolver) declareLocal(v *syntax.Variable) {
	r.scope.variables[v.Name] = v
	r.Slots[v] = Slot{Index: r.FrameSizes[r.routine]}
	r.FrameSizes[r.routine]++
}

// lookup searches the named schema, or else the scopes and then the schemas of PATH.
func lookup[T any](r *resolver, schema string, in func(*scope) *T) *T {
	schemas := []string{schema}
	if schema == "" {
		for s := r.scope; s != nil; s = s.outer {
			if found := in(s); found != nil {
				return found
			}
		}
		schemas = r.file.Path
	}
	for _, name := range schemas {
		if s := r.schemas[name]; s != nil && in(s) != nil {
			return in(s)
		}
	}
	return nil
}

func (r *resolver) variable(schema, name string) *syntax.Variable {
	return lookup(r, schema, func(s *scope) *syntax.Variable { return s.variables[name] })
}
