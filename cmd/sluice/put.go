package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// A putCommand is put or pub.
type putCommand struct {
	clientFlags
	to             client.Target
	message        *mq.Message
	lines, request bool
	expiry         time.Duration
}

func newPutCommand() *cobra.Command {
	var p putCommand
	cmd := &cobra.Command{
		Use:   "put QUEUE",
		Short: "Put standard input on a queue",
		Long: "Puts standard input on a queue as one message, byte for byte, and returns when it is committed.\n" +
			"With --lines each line is a message: line ends, empty lines and a byte order mark are left out,\n" +
			"and lines are committed in batches as they arrive. A failure says how many were committed.",
		Example: "  sluice put ORDERS.IN < order.xml\n  sluice put PAYMENTS --lines --priority 5 --property region=EU < payments.csv",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p.to.Queue = args[0]
			return p.run(cmd)
		},
	}
	cmd.Flags().StringVar(&p.to.QueueManager, "queue-manager", "", "the `name` of the queue manager that has QUEUE, if it is another")
	p.addTo(cmd)
	return cmd
}

func newPubCommand() *cobra.Command {
	var p putCommand
	cmd := &cobra.Command{
		Use:     "pub TOPIC",
		Short:   "Publish standard input on a topic",
		Long:    "Publishes standard input on a topic string, in the same way as put. It succeeds with no subscriber too.",
		Example: "  echo 1.0842 | sluice pub rates/EUR/USD --retain",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if p.to.Topic = args[0]; p.to.Topic == "" {
				return errors.New("the topic is empty")
			}
			return p.run(cmd)
		},
	}
	cmd.Flags().BoolVar(&p.to.Retain, "retain", false, "keep it, in place of the topic's last, for later subscribers")
	p.addTo(cmd)
	return cmd
}

func (p *putCommand) addTo(cmd *cobra.Command) {
	p.message = mq.NewMessage(nil)
	flags, message := cmd.Flags(), p.message
	flags.BoolVar(&p.lines, "lines", false, "send one message for each line")
	flags.Var(propertyFlag{&message.Properties}, "property", "a `name=value`, or name:type=value with the type boolean, i1, i2, i4, i8, r4, r8 or bin.hex; may be repeated")
	flags.Var(textFlag{(*wire.Persistence)(&message.Persistence)}, "persistence", "the `kind`: persistent, non-persistent, or queue for the queue's or topic's DEFPSIST")
	flags.Int32Var(&message.Priority, "priority", mq.PriorityAsQueueDefault, "a `number` from 0 to 9, or -1 for the queue's or topic's DEFPRTY")
	flags.Var((*idFlag)(&message.MessageID), "message-id", "48 hex digits, or text of up to 24 bytes; without it each message gets a new one")
	flags.Var((*idFlag)(&message.CorrelationID), "correlation-id", "48 hex digits, or text of up to 24 bytes")
	flags.StringVar(&message.ReplyToQueue, "reply-queue", "", "the `queue` for a reply")
	flags.StringVar(&message.ReplyToQueueManager, "reply-queue-manager", "", "the `name` of the reply queue's queue manager")
	flags.BoolVar(&p.request, "request", false, "make it a request, not a datagram; needs --reply-queue")
	flags.DurationVar(&p.expiry, "expiry", 0, "how long the message lives, such as 30s; 0s is for ever")
	flags.DurationVar(&p.to.Delay, "delay", 0, "how long the message is kept from its queue, such as 10m")
	flags.StringVar(&message.Format, "format", mq.FormatString, "the descriptor's format `name`; '' for binary data")
	flags.Int32Var(&message.CCSID, "ccsid", mq.CCSIDUTF8, "the `number` of the body's code page; nothing is converted")
	p.clientFlags.addTo(cmd, "print the count, and one message's id, as JSON")
}

func (p *putCommand) run(cmd *cobra.Command) error {
	message := p.message
	if message.Priority < mq.PriorityAsQueueDefault || message.Priority > mq.MaxPriority {
		return fmt.Errorf("--priority is 0 to %d, or -1 for the queue's DEFPRTY, not %d", mq.MaxPriority, message.Priority)
	}
	if message.CCSID < 0 || message.CCSID > math.MaxUint16 {
		return fmt.Errorf("--ccsid is 1 to %d, or 0 for the queue manager's, not %d", math.MaxUint16, message.CCSID)
	}
	if p.request {
		message.Type = mq.Request
	}
	if p.expiry != 0 {
		const tenth = 100 * time.Millisecond
		message.Expiry = int32(min(max(0, p.expiry+tenth-1)/tenth, math.MaxInt32)) // the queue manager checks the range
	}
	c, err := p.connect(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	if p.lines {
		return p.putLines(cmd, c)
	}
	return p.putOne(cmd, c)
}

type putSummary struct {
	Committed int     `json:"committed"`
	MessageID wire.ID `json:"messageId,omitzero"`
	Line      int     `json:"line,omitzero"`
	InDoubt   int     `json:"inDoubt,omitzero"`
}

func (p *putCommand) putOne(cmd *cobra.Command, c *client.Client) (err error) {
	ctx := cmd.Context()
	var batch client.Batch
	p.message.Body, err = io.ReadAll(io.LimitReader(interruptible(ctx, cmd.InOrStdin()), mq.MaxDeadLetterLength+1))
	if err == nil {
		if !cmd.Flags().Changed("ccsid") { // once it is on a queue, nobody can tell that 1208 was a mere default
			p.message.CCSID = cmp.Or(xml.NeededLabel(p.message.Body), p.message.CCSID)
		}
		err = batch.Add(p.message)
	}
	if err != nil {
		return fmt.Errorf("%w; nothing was put", err)
	}
	ids, err := c.PutBatch(context.WithoutCancel(ctx), p.to, &batch)
	if len(ids) == 1 && p.json {
		printSummary(cmd, putSummary{Committed: 1, MessageID: ids[0]})
	}
	return err
}

func (p *putCommand) putLines(cmd *cobra.Command, c *client.Client) error {
	done, err := c.PutLines(cmd.Context(), p.to, p.message, cmd.InOrStdin())
	if p.json {
		printSummary(cmd, putSummary{Committed: done.Committed, Line: done.Line, InDoubt: done.InDoubt})
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	outcome := "Committed " + messages(done.Committed)
	if done.Committed > 0 {
		outcome += fmt.Sprintf(", up to line %d", done.Line)
	}
	if done.InDoubt > 0 {
		return fmt.Errorf("%w\n%s. The next batch, of %s, was committed whole or not at all; look before you repeat it", err, outcome, messages(done.InDoubt))
	}
	return fmt.Errorf("%w\n%s; the rest were not put", err, outcome)
}

// printSummary does not fail the command, which would invite a second put.
func printSummary(cmd *cobra.Command, summary putSummary) {
	if err := wire.WriteJSON(cmd.OutOrStdout(), summary); err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "sluice: committed %s, but cannot say so: %v\n", messages(summary.Committed), err)
	}
}
