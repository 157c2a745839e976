package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/mq"
)

func newMoveCommand() *cobra.Command {
	var target clientFlags
	var move client.Move
	cmd := &cobra.Command{
		Use:   "move FROM TO",
		Short: "Move or copy messages from one queue to another",
		Long: "Moves the messages of one queue to another, in order, with their ids, context and properties.\n" +
			"The server moves each in one unit of work, so whatever fails it is on one queue or the other.",
		Example: "  sluice move ORDERS.BACKOUT ORDERS.IN\n  sluice move PAYMENTS AUDIT --copy --selector 'amount > 10000'",
		Args:    arguments(2, 2),
		RunE: target.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			move.From, move.To.Queue = args[0], args[1]
			moved, err := c.Move(cmd.Context(), move)
			verb := "Moved"
			if move.Copy {
				verb = "Copied"
			}
			if isCutOff(err) {
				return exitError{exitOutcomeUnknown, fmt.Errorf("%w\n%s %s or more; none is lost", err, verb, messages(moved))}
			}
			return target.summarize(cmd, verb, moved, err)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&move.Copy, "copy", false, "leave the messages on FROM too")
	flags.IntVar(&move.Most, "count", 0, "no more than this `number` of messages; 0 is no limit")
	flags.StringVar(&move.To.QueueManager, "queue-manager", "", "the `name` of the queue manager that has TO, if it is another")
	addMatchFlags(cmd, &move.Match)
	target.addTo(cmd, "print the count as JSON")
	return cmd
}

func newUnloadCommand() *cobra.Command {
	var target clientFlags
	var options client.GetOptions
	var remove bool
	cmd := &cobra.Command{
		Use:   "unload QUEUE FILE",
		Short: "Write a queue's messages to a file",
		Long: "Writes the messages of a queue to a new file in the format of dmpmqmsg, with their descriptors and\n" +
			"properties. They stay on the queue, unless --remove is given: then each batch leaves it once the\n" +
			"file is synced.",
		Example: "  sluice unload ORDERS.BACKOUT failed.msgs --remove",
		Args:    arguments(2, 2),
		RunE: target.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			count, err := c.Unload(cmd.Context(), args[0], args[1], options, remove)
			if errors.Is(err, client.ErrOutcomeUnknown) {
				return fmt.Errorf("%w\nUnloaded %s. Those after them in the file may or may not still be on the queue", err, messages(count))
			}
			return target.summarize(cmd, "Unloaded", count, err)
		}),
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "take the messages off the queue")
	addMatchFlags(cmd, &options)
	target.addTo(cmd, "print the count as JSON")
	return cmd
}

func newLoadCommand() *cobra.Command {
	var target clientFlags
	var to client.Target
	var forget bool
	cmd := &cobra.Command{
		Use:   "load QUEUE FILE",
		Short: "Put a file's messages on a queue",
		Long: "Puts the messages of a file from unload or dmpmqmsg on a queue, with their descriptors and properties.\n" +
			"It checks the whole file first. If it fails or is killed, run it again: it goes on where it stopped,\n" +
			"and puts no message twice.",
		Example: "  sluice load ORDERS.IN failed.msgs",
		Args:    arguments(2, 2),
		RunE: target.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			ctx := cmd.Context()
			if info, err := os.Stat(args[1]); err == nil && !info.Mode().IsRegular() {
				return fmt.Errorf("%s is not a plain file, and a load reads its file twice", args[1])
			}
			file, err := os.Open(args[1])
			if err != nil {
				return err
			}
			defer file.Close()
			to.Queue = args[0]
			load, err := c.NewLoad(ctx, to, file)
			if err != nil {
				return fmt.Errorf("%s: %w\nNothing was loaded", args[1], err)
			}
			if forget {
				return load.Forget(ctx)
			}
			if load.Earlier > 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "sluice: an earlier run put %d of the file's %s; going on from there\n", load.Earlier, messages(load.Messages))
			}
			if err := load.Run(ctx); err != nil {
				return fmt.Errorf("%w\nLoaded %d of %s; run the same command again for the rest", err, load.Earlier+load.Put, messages(load.Messages))
			}
			// From here on a failure would invite a second run, which might load the file again.
			_ = target.summarize(cmd, "Loaded", load.Put, nil)
			if err := load.Forget(context.WithoutCancel(ctx)); err != nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "sluice: the load is complete, but the server may still remember it; --forget clears that: %v\n", err)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&to.QueueManager, "queue-manager", "", "the `name` of the queue manager that has QUEUE, if it is another")
	cmd.Flags().BoolVar(&forget, "forget", false, "put nothing, and forget how far an unfinished load of this file came")
	target.addTo(cmd, "print the count as JSON")
	return cmd
}

// isCutOff reports whether the server may have done more of a task than its client has heard of.
func isCutOff(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, mq.ErrConnectionBroken)
}

// summarize says how many messages a command dealt with, in its error if it has one.
func (f *clientFlags) summarize(cmd *cobra.Command, verb string, count int, err error) error {
	if f.json {
		printSummary(cmd, putSummary{Committed: count})
	} else if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n", verb, messages(count))
	}
	if err != nil {
		return fmt.Errorf("%w\n%s %s", err, verb, messages(count))
	}
	return nil
}
