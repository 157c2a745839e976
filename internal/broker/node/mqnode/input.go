package mqnode

import (
	"context"
	"errors"
	"slices"

	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/node/parsing"
	"github.com/sluicemq/sluice/internal/finding"
)

// InputSpec describes the MQInput node.
func InputSpec(suspects *Suspects) *flow.Spec {
	return &flow.Spec{
		Type:    "ComIbmMQInput",
		Name:    "MQInput",
		Doc:     "Starts a transaction for each message on a local queue, which an alias may name.",
		Effects: flow.LocalQueues,
		Properties: slices.Concat([]flow.Property{
			{Name: "queueName", Required: true, Doc: "The queue."},
			{
				Name: "transactionMode", Default: "yes", Values: []string{"yes", "automatic", "no"},
				Doc: "Whether the get joins the transaction. `automatic` means `yes` for a persistent message.",
			},
			{Name: "componentLevel", Default: "flow", Values: []string{"flow", "node"}, Doc: "`node` is needed for `additionalInstances`."},
			{Name: "additionalInstances", Default: "0", Max: 256, Doc: "How many more messages to process at once, in no fixed order."},
			{
				Name: "orderMode", Default: "default", Values: []string{"default", "byUserId", "byQueueOrder"},
				Doc: "Any but `default` keeps the queue's order, by using one instance.",
			},
			flow.Flag("logicalOrder", true, "Either way, messages are read in the order of the queue, not of their groups. Segments are joined."),
			flow.Fixed("allMsgsAvailable", "false"),
			flow.Fixed("commitByMessageGroup", "false"),
			flow.Fixed("matchMsgId", ""),
			flow.Fixed("matchCorrelId", ""),
			flow.Fixed("convert", "false"),
			flow.Fixed("browse", "false"),
			flow.Fixed("resetBrowseTimeout", "-1"),
			flow.Fixed("serializationToken", ""),
			flow.Fixed("topicProperty", ""),
			flow.Flag("parserMqrfh2cUseForMqrfh2Domain", false, "Names the folder of an MQRFH2 `MQRFH2C`."),
		}, parsing.InputProperties(), connectionProperties()),
		Outputs: []flow.Terminal{
			{Name: flow.Out, Doc: "Each message."},
			{Name: flow.Catch, Doc: "The message, when an exception comes back from `out`. Nothing has been rolled back."},
			{Name: flow.Failure, Doc: "A message that has reached the queue's `BOTHRESH`, or that the node could not parse."},
		},
		NewInput: func(s flow.Settings) (flow.Input, error) { return newInput(s, suspects) },
	}
}

// An Input is an MQInput node.
type Input struct {
	Queue string

	queueManager    string
	transactionMode string
	instances       int
	compactRFH2     bool
	parsing         parsing.Options
	suspects        *Suspects
	history         history
}

func newInput(s flow.Settings, suspects *Suspects) (*Input, error) {
	options, err := parsing.OptionsOf(s)
	if err != nil {
		return nil, err
	}
	n := &Input{
		Queue:           s.Text("queueName"),
		queueManager:    s.QueueManager,
		transactionMode: s.Text("transactionMode"),
		instances:       1,
		compactRFH2:     s.Bool("parserMqrfh2cUseForMqrfh2Domain"),
		parsing:         options,
		suspects:        suspects,
	}
	var unused error
	if additional := s.Int("additionalInstances"); additional > 0 && s.Text("componentLevel") != "node" {
		unused = s.Errorf(finding.Unsupported, `additionalInstances needs componentLevel="node"`)
	} else if s.Text("orderMode") == "default" {
		n.instances += additional
	}
	return n, errors.Join(unused, requireName(s, "queueName"), requireLocal(s, "destinationQueueManagerName"))
}

// Instances implements flow.Input.
func (n *Input) Instances() int { return n.instances }

// Serve implements flow.Input.
func (n *Input) Serve(ctx context.Context, instance *flow.Instance) {
	r := &reader{
		Input:     n,
		instance:  instance,
		trees:     header.MQReader{Queue: n.Queue, Domain: n.parsing.Domain, Model: n.parsing.Model, CompactRFH2: n.compactRFH2},
		probation: probationLength,
	}
	r.serve(ctx)
}
