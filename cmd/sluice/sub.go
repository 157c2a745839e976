package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

type subCommand struct {
	getCommand
	subscription client.Subscription
	count        int
	remove       bool
}

func newSubCommand() *cobra.Command {
	s := subCommand{getCommand: getCommand{all: true}}
	cmd := &cobra.Command{
		Use:   "sub [TOPIC]",
		Short: "Print what is published on a topic",
		Long: "Subscribes to a topic string, in which + stands for one level and # for any number, and prints each\n" +
			"publication's body and a newline until Ctrl-C. It says on standard error when it has subscribed.\n" +
			"A --durable subscription collects publications between runs, and is resumed by its name alone.\n" +
			"The exit status is 2 if fewer than --count came.",
		Example: "  sluice sub 'rates/+/USD' --count 1\n  sluice sub 'orders/#' --durable audit --selector 'total > 1000' --json\n  sluice sub --durable audit --remove",
		Args:    arguments(0, 1),
		RunE:    s.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&s.count, "count", 0, "end after this `number` of publications; 0 is no limit")
	flags.DurationVar(&s.options.Wait, "wait", 0, "end when nothing has come for so long, such as 5s; 0s is for ever")
	flags.Var((*filledFlag)(&s.subscription.Selector), "selector", "only publications that meet this `condition`, such as \"region = 'EU'\"")
	flags.BoolVar(&s.subscription.NewOnly, "new-only", false, "leave out retained publications")
	flags.Var((*filledFlag)(&s.subscription.Durable), "durable", "create or resume the durable subscription of this `name`")
	flags.BoolVar(&s.remove, "remove", false, "remove the durable subscription, with the publications that it holds")
	s.addTo(cmd, "apart")
	return cmd
}

func (s *subCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		s.subscription.Topic = args[0]
	}
	switch {
	case s.count < 0 || s.options.Wait < 0:
		return errors.New("--count and --wait may not be negative")
	case s.remove && (s.subscription.Durable == "" || len(args) > 0):
		return errors.New("--remove goes with --durable NAME and no TOPIC")
	case s.subscription.Topic == "" && s.subscription.Durable == "":
		return errors.New("give a TOPIC, or --durable with the name of a subscription to resume")
	}
	c, err := s.prepare(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	ctx := cmd.Context()
	if s.remove {
		return c.Unsubscribe(ctx, s.subscription.Durable)
	}
	reader, err := c.Subscribe(ctx, s.subscription)
	if err != nil {
		return err
	}
	defer reader.Close()
	fmt.Fprintln(cmd.ErrOrStderr(), "sluice: subscribed")

	s.options.Wait = cmp.Or(s.options.Wait, math.MaxInt64)
	received := 0
	for wanted := cmp.Or(s.count, math.MaxInt); err == nil && received < wanted; {
		var n int
		n, err = reader.Receive(ctx, s.options, min(wanted-received, wire.MaxBatchMessages), s.keep)
		received += n
	}
	switch ended := errors.Is(err, context.Canceled) || errors.Is(err, mq.ErrNoMessageAvailable); {
	case err == nil || ended && s.count == 0:
		return nil
	case ended:
		return mq.Errorf(mq.ErrNoMessageAvailable, "only %d of %s came", received, messages(s.count))
	case s.subscription.Durable == "":
		return fmt.Errorf("%w\nReceived %s; the subscription has ended, with any others that it held", err, messages(received))
	}
	return s.explain(err, received)
}
