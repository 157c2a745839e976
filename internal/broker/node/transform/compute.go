// Package transform holds the nodes that build one message from another.
package transform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/node/parsing"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// ComputeSpec describes the Compute node.
func ComputeSpec() *flow.Spec {
	return &flow.Spec{
		Type:    "ComIbmCompute",
		Name:    "Compute",
		Doc:     "Runs the `Main` function of an ESQL compute module.",
		Effects: flow.LocalQueues,
		Properties: slices.Concat([]flow.Property{
			{Name: "computeExpression", Required: true, Doc: "The module, as `esql://routine/SCHEMA#MODULE.Main`."},
			{
				Name: "computeMode", Default: "message",
				Values: []string{"message", "destination", "destinationAndMessage", "exception", "exceptionAndMessage", "exceptionAndDestination", "all"},
				Doc:    "Which output trees are sent on: the message, the LocalEnvironment (`destination`), the ExceptionList. For the others, the input's are.",
			},
			flow.Fixed("dataSource", ""),
			flow.Fixed("connectDatasourceBeforeFlowStarts", "false"),
			flow.Fixed("transaction", "automatic"),
			flow.Fixed("treatWarningsAsErrors", "false"),
			flow.Fixed("throwExceptionOnDatabaseError", "true"),
		}, parsing.Validation("none")),
		Outputs: []flow.Terminal{
			{Name: flow.Out, Doc: "The output, when `Main` returns TRUE or on `PROPAGATE`."},
			{Name: "out1", Doc: "`PROPAGATE TO TERMINAL 'out1'`."},
			{Name: "out2", Doc: "`PROPAGATE TO TERMINAL 'out2'`."},
			{Name: "out3", Doc: "`PROPAGATE TO TERMINAL 'out3'`."},
			{Name: "out4", Doc: "`PROPAGATE TO TERMINAL 'out4'`."},
			{Name: flow.Failure, Doc: "The input, when the module raises an exception."},
		},
		NewEvaluator: newCompute,
	}
}

type compute struct {
	node   *flow.Node
	module *esql.Module

	// Which output trees are sent on.
	message, localEnvironment, exceptionList bool
}

var routine = regexp.MustCompile(`^esql://routine/([^#]*)#(.+)\.(?i:Main)$`)

func newCompute(s flow.Settings) (flow.Evaluator, error) {
	mode := strings.ToLower(s.Text("computeMode"))
	includes := func(part string) bool { return mode == "all" || strings.Contains(mode, part) }
	c := &compute{node: s.Node, message: includes("message"), localEnvironment: includes("destination"), exceptionList: includes("exception")}

	parts := routine.FindStringSubmatch(s.Text("computeExpression"))
	if parts == nil {
		return nil, s.Errorf(finding.Unsupported, "computeExpression must have the form esql://routine/SCHEMA#MODULE.Main")
	}
	if s.ESQL == nil {
		return c, nil
	}
	schema, name := parts[1], strings.Trim(parts[2], `"`)
	var found bool
	if c.module, found = s.ESQL.ComputeModule(schema, name); !found {
		return nil, s.Errorf(finding.Unresolved, "no ESQL file of the application has the compute module %s", strings.TrimPrefix(schema+"."+name, "."))
	}
	return c, nil
}

// A computation is one run of the module.
type computation struct {
	*compute
	instance *flow.Instance
	in, out  tree.Assembly
}

func (c *compute) Evaluate(instance *flow.Instance, in tree.Assembly) error {
	run := &computation{compute: c, instance: instance, in: in, out: in.NewOutput()}
	send, err := c.module.Run(instance.Context(), &run.in, &run.out, run.propagate)
	if err != nil || !send {
		return err
	}
	return run.propagate(flow.Out)
}

func (c *computation) propagate(terminal string) error {
	sent := c.in
	if c.message {
		sent.Message = withPropertiesFirst(c.out.Message)
	}
	if c.localEnvironment {
		sent.LocalEnvironment = c.out.LocalEnvironment
	}
	if c.exceptionList {
		sent.ExceptionList = c.out.ExceptionList
	}
	return c.instance.Propagate(c.node, terminal, sent)
}

// withPropertiesFirst gives a message the shape that later nodes rely on, whatever the
// module wrote and in whatever order. It leaves the module's references valid.
func withPropertiesFirst(message *tree.Element) *tree.Element {
	properties := message.Child(header.PropertiesFolder)
	if properties == nil {
		message.Prepend(tree.TypeName, "", header.PropertiesFolder, tree.Value{})
	} else if properties.PreviousSibling() != nil {
		message = message.Clone()
		message.Child(header.PropertiesFolder).Delete()
		message.Prepend(tree.TypeName, "", header.PropertiesFolder, tree.Value{}).CopyFrom(properties)
	}
	return message
}
