// Package trial runs an ESQL expression or module on one message, without a
// server or a flow. It is the work of the command `sluice esql`.
package trial

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/mxml"
	"github.com/sluicemq/sluice/internal/broker/node/transform"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// A Trial is some ESQL, and the message and the node to try it with.
type Trial struct {
	Files  []esql.File
	Others []esql.File // that they use, and whose modules are not on offer
	Input  tree.Assembly
	Host   host.Host
}

// New returns a Trial whose node has a name for each broker property, since a
// NULL would void any text that it is joined to. The logger takes what LOG writes.
func New(logger *slog.Logger) *Trial {
	const name = "Trial"
	return &Trial{Host: host.Host{
		QueueManager: "QM1", Group: "default", Application: name, Flow: name, Node: name,
		Logger: logger, External: map[string]string{},
	}}
}

// An Output is one message that a module sent on. Its trees last only until the module goes on.
type Output struct {
	Terminal, Label string
	tree.Assembly

	origin *header.Origin
}

// Run runs the module with the name, which may be left out if there is only
// one. A compute module runs in the given compute mode.
func (t *Trial) Run(ctx context.Context, name string, mode transform.Mode, emit func(Output) error) (err error) {
	defer tree.Catch(&err)
	program, err := t.compile()
	if err != nil {
		return err
	}
	module, err := choose(slices.DeleteFunc(program.Modules(), func(m *esql.Module) bool {
		return slices.ContainsFunc(t.Others, func(f esql.File) bool { return f.Name == m.File })
	}), name)
	if err != nil {
		return err
	}
	node, err := module.Bind(t.Host)
	if err != nil {
		return err
	}
	if module.Kind == esql.DatabaseEvent {
		return fmt.Errorf("%s is a database event module, which takes no input message", module.Name)
	}
	if module.Kind != esql.Compute { // the others send on their input
		mode = transform.Mode{}
	}
	out, origin := t.Input.NewOutput(), header.OriginOf(t.Input.Message)
	propagate := func(p esql.Propagation) error {
		return emit(Output{p.Terminal, p.Label, mode.Sent(p, &t.Input, &out), origin})
	}
	switch result, err := node.Run(ctx, &t.Input, &out, propagate); {
	case err != nil:
		return err
	case module.Kind == esql.Filter && result.IsNull():
		return propagate(esql.Propagation{Terminal: "unknown"})
	case module.Kind == esql.Filter:
		return propagate(esql.Propagation{Terminal: strings.ToLower(result.String())})
	case result.Bool():
		return propagate(esql.Propagation{Terminal: "out"})
	}
	return nil
}

func (t *Trial) compile(more ...esql.File) (*esql.Program, error) {
	program, err := esql.Compile(slices.Concat(t.Files, t.Others, more)...)
	if findings, ok := errors.AsType[finding.List](err); ok {
		return nil, findings.Errors()
	}
	for _, name := range slices.Sorted(maps.Keys(t.Host.External)) {
		if !slices.Contains(program.Externals, name) {
			return nil, fmt.Errorf("there is no EXTERNAL variable %s%s", name, finding.DidYouMean(name, slices.Values(program.Externals)))
		}
	}
	return program, nil
}

func choose(modules []*esql.Module, name string) (*esql.Module, error) {
	var all, fitting []string
	var chosen *esql.Module
	for _, m := range modules {
		full := strings.TrimPrefix(m.Schema+"."+m.Name, ".")
		if full == name {
			return m, nil
		}
		if all = append(all, full); name == "" || name == m.Name {
			chosen, fitting = m, append(fitting, full)
		}
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("the files have no module; to call a function, use --eval")
	case len(fitting) == 0:
		return nil, fmt.Errorf("there is no module %s%s", name, finding.DidYouMean(name, slices.Values(all)))
	case len(fitting) > 1:
		return nil, fmt.Errorf("choose a module with --module: %s", strings.Join(fitting, ", "))
	}
	return chosen, nil
}

// A Result is the value of an expression.
type Result struct {
	Type  string `json:"type"`  // a scalar type, ROW or LIST
	Value string `json:"value"` // a scalar as CAST gives it, or else a line for each field
}

const expressionFile = "expression"

// Evaluate works out an expression, which sees the input as a compute module
// does, and may call the routines of the files.
func (t *Trial) Evaluate(ctx context.Context, expression string) (result Result, err error) {
	defer tree.Catch(&err)
	expression = strings.TrimRight(expression, "; \t\r\n")
	// Only the compiler knows whether the expression is a list, and it refuses the wrong assignment.
	node, err := t.assignment("Result", expression)
	isList := err != nil
	if isList {
		var errList error
		if node, errList = t.assignment("Result[]", expression); errList != nil {
			return result, relocate(err, finding.PositionAfter(expression))
		}
	}
	out := t.Input.NewOutput()
	refuse := func(esql.Propagation) error {
		return errors.New("an expression cannot propagate; run the module instead")
	}
	if _, err := node.Run(ctx, &t.Input, &out, refuse); err != nil {
		return result, errors.Unwrap(err) // the statement around it is not the user's
	}
	switch field := out.LocalEnvironment.FirstChild(); {
	case isList:
		return Result{"LIST", strings.Join(mxml.ListBelow(out.LocalEnvironment), "\n")}, nil
	case field.FirstChild() != nil:
		return Result{"ROW", strings.Join(mxml.ListBelow(out.LocalEnvironment), "\n")}, nil
	default:
		return Result{field.Value().Kind().String(), field.Value().String()}, nil
	}
}

// assignment compiles a module that assigns the expression, which starts on its second line.
func (t *Trial) assignment(target, expression string) (*esql.Node, error) {
	const name = "sluice esql"
	source := fmt.Sprintf("CREATE COMPUTE MODULE %q CREATE FUNCTION Main() RETURNS BOOLEAN BEGIN SET OutputLocalEnvironment.%s =\n%s\n;"+
		"RETURN FALSE; END; END MODULE;", name, target, expression)
	program, err := t.compile(esql.File{Name: expressionFile, Text: source})
	if err != nil {
		return nil, err
	}
	module, found := program.Module("", name)
	if !found {
		return nil, bip.New(bip.Syntax, "this is not an expression")
	}
	return module.Bind(t.Host)
}

// relocate gives the findings in an expression the lines that the user sees.
func relocate(err error, end finding.Position) error {
	findings, _ := errors.AsType[finding.List](err)
	for _, f := range findings {
		if f.File != expressionFile {
			continue
		}
		if f.Line = max(f.Line-1, 1); f.Line > end.Line {
			f.Line, f.Column, f.Message = end.Line, end.Column, strings.Replace(f.Message, "found ';'", "found the end", 1)
		}
	}
	return err
}
