package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/admin/deadletter"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

type dlqCommand struct {
	clientFlags
	which       wire.DeadLetters
	out         io.Writer
	here        string // the queue manager
	seen, fails int
}

func newDLQCommand() *cobra.Command {
	list := newDLQAction(deadletter.List, &cobra.Command{
		Use:   "list",
		Short: "Show each dead letter, and why it was not delivered",
		Long:  "Shows each message's id, where it was going, and why it did not arrive.",
		Args:  arguments(0, 0),
	})
	replay := newDLQAction(deadletter.Replay, &cobra.Command{
		Use:   "replay [ID...]",
		Short: "Put dead letters where they were going",
		Long: "Puts each message on the queue that its header names, without that header, and with its own ids,\n" +
			"context and properties. One that cannot be put stays, and makes the exit status 1.",
		Example: "  sluice dlq replay --all --reason MQRC_Q_FULL --dry-run",
		Args:    arguments(0, math.MaxInt),
	})
	discard := newDLQAction(deadletter.Discard, &cobra.Command{
		Use:   "discard [ID...]",
		Short: "Delete dead letters",
		Long:  "Deletes each message. If an ID matches none, nothing is deleted and the exit status is 2.",
		Args:  arguments(0, math.MaxInt),
	})
	// Alone, it lists.
	cmd := newDLQAction(deadletter.List, &cobra.Command{
		Use:   "dlq",
		Short: "List, replay or discard dead letters",
		Long:  "Deals with the messages on the dead-letter queue. With no command it lists them.",
		Args:  cobra.NoArgs,
	})
	cmd.AddCommand(list, replay, discard, newRulesCommand())
	return cmd
}

func newDLQAction(action deadletter.Action, cmd *cobra.Command) *cobra.Command {
	var d dlqCommand
	flags := cmd.Flags()
	if action != deadletter.List {
		flags.BoolVar(&d.which.All, "all", false, "every message that the other flags allow, in place of IDs")
	}
	flags.Var((*reasonFlag)(&d.which.Reason), "reason", "only messages with this reason, such as 2053 or MQRC_Q_FULL")
	flags.Var((*filledFlag)(&d.which.Destination), "destination", "only messages that were going to this `queue`; * and ? are wildcards")
	if action == deadletter.Replay {
		flags.Var((*filledFlag)(&d.which.To), "to", "put them on this `queue` instead")
	}
	d.addTo(cmd, action != deadletter.List)
	cmd.RunE = d.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
		if action != deadletter.List && d.which.All == (len(args) > 0) {
			return errors.New("give either the ids that sluice dlq list shows, or --all")
		}
		for _, text := range args {
			var id idFlag
			if err := id.Set(text); err != nil {
				return err
			}
			d.which.IDs = append(d.which.IDs, wire.ID(id))
		}
		d.out, d.here = cmd.OutOrStdout(), c.QueueManager()
		switch err := c.DeadLetters(cmd.Context(), action, d.which, d.show); {
		case action != deadletter.List && !d.which.DryRun && isCutOff(err):
			return exitError{exitOutcomeUnknown, fmt.Errorf("%w\nMore may have been done than is shown; sluice dlq list shows what is left", err)}
		case err != nil:
			return err
		case d.fails > 0:
			return fmt.Errorf("%d of %s failed", d.fails, messages(d.seen))
		case d.seen == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "sluice: no dead letter matches")
		}
		return nil
	})
	return cmd
}

func newRulesCommand() *cobra.Command {
	var d dlqCommand
	cmd := &cobra.Command{
		Use:   "rules [FILE]",
		Short: "Follow a runmqdlq rules table",
		Long: "Follows the runmqdlq rules table in FILE or standard input, and prints each attempt. It runs until\n" +
			"the table's WAIT is over, which by default is never, or until Ctrl-C.",
		Example: "  sluice dlq rules dlq.rul --dry-run",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			table, err := readRules(cmd, args)
			if err != nil {
				return err
			}
			d.out = cmd.OutOrStdout()
			return d.connected(func(cmd *cobra.Command, c *client.Client, _ []string) error {
				err := c.FollowRules(cmd.Context(), table, d.which.Queue, d.which.DryRun, d.show)
				if errors.Is(err, context.Canceled) {
					return nil
				}
				return err
			})(cmd, args)
		},
	}
	d.addTo(cmd, true)
	return cmd
}

// readRules checks the table here, so that its faults need no server and name its file.
func readRules(cmd *cobra.Command, args []string) ([]byte, error) {
	input, name := interruptible(cmd.Context(), cmd.InOrStdin()), "standard input"
	if len(args) > 0 {
		file, err := os.Open(args[0])
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input, name = file, args[0]
	}
	table, err := io.ReadAll(io.LimitReader(input, deadletter.MaxTableLength+1))
	if err != nil {
		return nil, err
	}
	if _, err := deadletter.ReadTable(table); err != nil {
		return nil, fmt.Errorf("%s has faults, so nothing was done:\n%w", name, err)
	}
	return table, nil
}

func (d *dlqCommand) addTo(cmd *cobra.Command, changes bool) {
	if changes {
		cmd.Flags().BoolVar(&d.which.DryRun, "dry-run", false, "show what would be done, and change nothing")
	}
	cmd.Flags().Var((*filledFlag)(&d.which.Queue), "queue", "the `name` of the dead-letter queue, if it is not the queue manager's DEADQ")
	d.clientFlags.addTo(cmd, "print each message as a line of JSON")
}

// outcomeWords has each action's words for done, and for not yet done.
var outcomeWords = map[deadletter.Action][2]string{
	deadletter.Replay: {"replayed", "replay"}, deadletter.Forward: {"forwarded", "forward"},
	deadletter.Discard: {"discarded", "discard"}, deadletter.Ignore: {"left", "leave"},
}

func (d *dlqCommand) show(o deadletter.Outcome) error {
	if d.seen++; o.Failure != "" {
		d.fails++
	}
	if d.json {
		return wire.WriteJSON(d.out, o)
	}
	why := cmp.Or(o.Meaning, "a reason that has no description")
	if o.Reason != 0 {
		why = fmt.Sprintf("%s: %s", o.Reason.Error(), why)
	}
	if o.Action == deadletter.List {
		to := cmp.Or(o.Queue, "-")
		if o.QueueManager != "" && o.QueueManager != d.here {
			to += " at " + o.QueueManager
		}
		_, err := fmt.Fprintf(d.out, "%s  %s  %s  %d bytes\n    %s\n", o.MessageID, o.Time.UTC().Format(time.RFC3339), printable(to), o.Length, why)
		return err
	}
	words := outcomeWords[o.Action]
	line := words[0]
	if o.Failure != "" {
		line = "cannot " + words[1]
	} else if d.which.DryRun {
		line = "would " + words[1]
	}
	if o.To != "" {
		line += " to " + o.To
	}
	if o.Rule > 0 {
		line += fmt.Sprintf(" (line %d, attempt %d)", o.Rule, o.Attempt)
	}
	if o.Failure != "" {
		line += ": " + o.Failure
	} else if o.Action == deadletter.Ignore {
		line += ": " + why
	}
	_, err := fmt.Fprintf(d.out, "%s  %s\n", o.MessageID, printable(line))
	return err
}

// printable keeps the text of a message's header from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}

// A reasonFlag is a reason code's number or name.
type reasonFlag mq.Reason

func (f *reasonFlag) Set(text string) error {
	reason, known := mq.ReasonNamed(strings.ToUpper(text))
	if number, err := strconv.ParseInt(text, 10, 32); err == nil && number > 0 {
		reason, known = mq.Reason(number), true
	}
	if *f = reasonFlag(reason); !known {
		return errors.New("a reason is a number, or a name such as MQRC_Q_FULL")
	}
	return nil
}

func (f *reasonFlag) Type() string { return "reason" }

func (f *reasonFlag) String() string {
	if *f == 0 {
		return ""
	}
	return strconv.Itoa(int(*f))
}
