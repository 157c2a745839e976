package flow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/project"
	"github.com/sluicemq/sluice/internal/finding"
)

// A Node is a node of a built flow.
type Node struct {
	finding.Position
	Spec  *Spec
	Flow  string
	Label string // with the flow's name: "Orders.Read order"

	id        string
	input     Input
	evaluator Evaluator
	wires     []wire
}

// A wire holds the targets of one output terminal, in the order they are served.
type wire struct {
	terminal string
	targets  []*Node
}

// Wired reports whether anything is attached to an output terminal.
func (n *Node) Wired(terminal string) bool { return n.targets(terminal) != nil }

func (n *Node) targets(terminal string) []*Node {
	for i := range n.wires {
		if n.wires[i].terminal == terminal {
			return n.wires[i].targets
		}
	}
	return nil
}

func (n *Node) errorAt(at finding.Position, class finding.Class, format string, args ...any) error {
	return at.Errorf(class, "%s node '%s': %s", n.Spec.Name, n.Label, fmt.Sprintf(format, args...))
}

func (n *Node) lacks(p project.Property, format string, args ...any) error {
	return finding.About(n.Spec.Name+"'s "+p.Name, n.errorAt(p.Position, finding.Unsupported, format, args...))
}

// Build makes a flow that is ready to be opened, or returns all its findings.
func (r Registry) Build(model *project.Flow, scope Scope) (*Flow, error) {
	f := &Flow{Name: model.Name, Application: scope.Application}
	scope.userProperties, scope.shared = model.UserProperties, host.NewShared()
	var errs []error
	nodes := map[*project.Node]*Node{}
	for _, m := range model.Nodes {
		index := slices.IndexFunc(r, func(spec *Spec) bool { return spec.Type == m.Type })
		if index < 0 {
			errs = append(errs, m.Lacks("the "+strings.TrimPrefix(m.Type, "ComIbm")+" node",
				"node '%s.%s' has the type %s, which is not supported", model.Name, m.Label, m.Type))
			continue
		}
		node := &Node{Position: m.Position, Spec: r[index], Flow: model.Name, Label: model.Name + "." + m.Label, id: model.Name + "#" + m.ID}
		nodes[m], f.nodes = node, append(f.nodes, node)
		errs = append(errs, node.configure(m.Properties, scope))
	}
	for _, c := range model.Connections {
		if from, to := nodes[c.From], nodes[c.To]; from != nil && to != nil {
			errs = append(errs, connect(from, to, c))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return f, nil
}

func (n *Node) configure(properties []project.Property, scope Scope) (err error) {
	settings := Settings{Scope: scope, Node: n, values: map[string]string{}, rows: map[string][]map[string]string{}}
	for _, p := range n.Spec.Properties {
		settings.values[p.Name] = p.Default
	}
	var errs []error
	for _, given := range properties {
		index := slices.IndexFunc(n.Spec.Properties, func(p Property) bool { return p.Name == given.Name })
		if index < 0 {
			errs = append(errs, n.lacks(given, "the property %s is not supported", given.Name))
			continue
		}
		if p := n.Spec.Properties[index]; p.Columns != nil || given.Columns != nil {
			if !p.takesRow(given.Columns) {
				errs = append(errs, n.lacks(given, "the property %s is not supported in this form", given.Name))
			}
			settings.rows[given.Name] = append(settings.rows[given.Name], given.Columns)
			continue
		}
		if given.Value == "" { // the Toolkit leaves this behind when a field is cleared
			continue
		}
		if advice, ok := n.Spec.Properties[index].check(given.Value); !ok {
			errs = append(errs, n.lacks(given, "%s=%q is not supported; %s", given.Name, given.Value, advice))
		}
		settings.values[given.Name] = given.Value
	}
	for _, p := range n.Spec.Properties {
		if p.Required && settings.values[p.Name] == "" {
			errs = append(errs, n.errorAt(n.Position, finding.Unresolved, "the property %s must be set", p.Name))
		}
	}
	switch {
	case len(errs) > 0:
		err = errors.Join(errs...)
	case n.Spec.NewInput != nil:
		n.input, err = n.Spec.NewInput(settings)
	default:
		n.evaluator, err = n.Spec.NewEvaluator(settings)
	}
	return err
}

func connect(from, to *Node, c project.Connection) error {
	index := slices.IndexFunc(from.Spec.Outputs, func(t Terminal) bool { return t.Name == c.FromTerminal })
	switch {
	case index < 0:
		return from.errorAt(c.Position, finding.Unresolved, "there is no output terminal '%s'", c.FromTerminal)
	case from.Spec.Outputs[index].Unsupported:
		return from.errorAt(c.Position, finding.Unsupported, "the terminal '%s' is not supported; remove its wire", c.FromTerminal)
	case c.ToTerminal != "in" || to.Spec.NewEvaluator == nil:
		return to.errorAt(c.Position, finding.Unresolved, "there is no input terminal '%s'", c.ToTerminal)
	}
	index = slices.IndexFunc(from.wires, func(w wire) bool { return w.terminal == c.FromTerminal })
	if index < 0 {
		index, from.wires = len(from.wires), append(from.wires, wire{terminal: c.FromTerminal})
	}
	from.wires[index].targets = append(from.wires[index].targets, to)
	return nil
}
