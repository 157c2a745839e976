package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

type getCommand struct {
	clientFlags
	options     client.GetOptions
	all, browse bool
	out         *client.Output
	warnings    io.Writer
}

func newGetCommand() *cobra.Command {
	var g getCommand
	cmd := &cobra.Command{
		Use:   "get QUEUE",
		Short: "Get messages from a queue",
		Long: "Writes one message's body to standard output, exactly as stored. A message leaves the queue only\n" +
			"after it is written out, so a failure can repeat it but not lose it. With no message to get, the\n" +
			"exit status is 2, or 0 with --all.",
		Example: "  sluice get ORDERS.OUT --wait 5s\n  sluice get ORDERS.BACKOUT --all --browse --json",
		Args:    arguments(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return g.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&g.all, "all", false, "get every message, with a newline after each body")
	flags.DurationVar(&g.options.Wait, "wait", 0, "how long to wait for a message, such as 5s; with --all, for each next one")
	flags.BoolVar(&g.browse, "browse", false, "leave the messages on the queue")
	addMatchFlags(cmd, &g.options)
	g.addTo(cmd, "as-put")
	return cmd
}

// addTo adds the flags that say how a message is printed.
func (g *getCommand) addTo(cmd *cobra.Command, properties string) {
	flags := cmd.Flags()
	flags.StringVar(&g.options.Properties, "properties", properties,
		"`where` properties go: apart from the body, where --json shows them; into its rfh2 header; as-put; or as the queue's PROPCTL says")
	flags.BoolVar(&g.options.Convert, "convert", false, "convert text to UTF-8; other messages come as they are")
	g.clientFlags.addTo(cmd, "print each message, with its descriptor and properties, as a line of JSON")
}

func (g *getCommand) prepare(cmd *cobra.Command) (_ *client.Client, err error) {
	g.options.BodiesOnly, g.warnings = !g.json && !g.options.Convert, cmd.ErrOrStderr()
	if g.out, err = client.NewOutput(cmd.OutOrStdout()); err != nil {
		return nil, err
	}
	return g.connect(cmd)
}

func (g *getCommand) run(cmd *cobra.Command, queue string) error {
	if g.options.Wait < 0 || g.browse && g.options.Wait > wire.MaxWait {
		return fmt.Errorf("--wait may not be negative, or with --browse over the limit of %v", wire.MaxWait)
	}
	c, err := g.prepare(cmd)
	if err != nil {
		return err
	}
	defer c.Close()

	ctx, removed := cmd.Context(), 0
	switch {
	case g.browse && g.all:
		err = c.Browse(ctx, queue, g.options, 0, g.show)
	case g.browse:
		err = c.Browse(ctx, queue, g.options, 1, g.show)
	case g.all:
		removed, err = c.Drain(ctx, queue, g.options, g.keep)
	default:
		removed, err = c.Receive(ctx, queue, g.options, 1, g.keep)
	}
	if g.browse {
		err = cmp.Or(g.out.Flush(), err)
	}
	return g.explain(err, removed)
}

func (g *getCommand) explain(err error, removed int) error {
	if errors.Is(err, context.Canceled) {
		err = mq.Errorf(mq.ErrNoMessageAvailable, "interrupted before a message came")
	}
	switch empty := errors.Is(err, mq.ErrNoMessageAvailable); {
	case empty && g.all:
		return nil
	case err == nil || empty || g.browse:
		return err
	case errors.Is(err, client.ErrOutcomeUnknown):
		return fmt.Errorf("%w\nRemoved %s. What was written after that may or may not still be on the queue", err, messages(removed))
	case g.all:
		return fmt.Errorf("%w\nRemoved %s; the rest are still on the queue, even if they were written", err, messages(removed))
	}
	return fmt.Errorf("%w; no message was removed", err)
}

func (g *getCommand) keep(batch []*mq.Message) error {
	for _, message := range batch {
		if err := g.write(message); err != nil {
			return err
		}
	}
	return g.out.Commit()
}

func (g *getCommand) show(message *mq.Message, more bool) error {
	if err := g.write(message); err != nil || more {
		return err
	}
	return g.out.Flush()
}

func (g *getCommand) write(message *mq.Message) (err error) {
	if g.options.Convert {
		if chain, _ := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body); chain.Content.CCSID != mq.CCSIDUTF8 {
			fmt.Fprintf(g.warnings, "sluice: message %s, of format %q, could not be converted, and is in CCSID %d\n", message.MessageID, chain.Content.Format, chain.Content.CCSID)
		}
	}
	if g.json {
		return wire.WriteLine(g.out.Writer, message)
	}
	if _, err = g.out.Write(message.Body); err == nil && g.all {
		err = g.out.WriteByte('\n')
	}
	return err
}
