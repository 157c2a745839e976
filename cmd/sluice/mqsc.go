package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
)

func newMQSCCommand() *cobra.Command {
	var target clientFlags
	cmd := &cobra.Command{
		Use:   "mqsc [FILE]",
		Short: "Run MQSC commands, as runmqsc does",
		Long: "Runs the MQSC commands of FILE or standard input. On a terminal it prompts, and Tab completes.\n" +
			"The exit status is runmqsc's: 0, 10 if a command failed, or 20 if the script could not be run.",
		Example: "  sluice mqsc queues.mqsc\n  echo 'DISPLAY QLOCAL(*) CURDEPTH' | sluice mqsc",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := runMQSC(cmd, &target, args)
			if err != nil {
				status = mqsc.ExitNotProcessed
			}
			return exitError{status, err}
		},
	}
	target.addTo(cmd, "print each reply as a line of JSON")
	return cmd
}

func runMQSC(cmd *cobra.Command, target *clientFlags, args []string) (status int, err error) {
	ctx, script, fromFile := cmd.Context(), cmd.InOrStdin(), len(args) == 1 && args[0] != "-"
	if fromFile {
		file, err := os.Open(args[0])
		if errors.Is(err, fs.ErrNotExist) && !strings.Contains(args[0], "/") && !strings.HasSuffix(args[0], ".mqsc") {
			return 0, fmt.Errorf("%w; unlike runmqsc, this takes a script and not a queue manager's name: choose the server with --data or --server", err)
		} else if err != nil {
			return 0, err
		}
		defer file.Close()
		script = file
	}
	c, err := target.connect(cmd)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	if !fromFile && !target.json && isTerminal(os.Stdin) && isTerminal(os.Stdout) {
		p := newPrompt(ctx, c)
		defer p.Close()
		script = p
	}
	return runScript(ctx, c, interruptible(ctx, script), cmd.OutOrStdout(), target.json)
}

// runScript sends each command as it is read, so that a pipe is answered as it goes.
func runScript(ctx context.Context, c *client.Client, script io.Reader, out io.Writer, asJSON bool) (status int, err error) {
	text := out
	if asJSON {
		text = io.Discard
	}
	transcript := mqsc.NewTranscript(text, c.QueueManager())
	var printErr error
	receive := func(reply mqsc.Reply) {
		if transcript.Reply(reply); asJSON && printErr == nil {
			printErr = wire.WriteJSON(out, reply)
		}
	}
	for statement, err := range mqsc.Statements(script, 1) {
		if err == nil && ctx.Err() != nil {
			err = errInterrupted
		}
		if err != nil {
			return 0, err
		}
		transcript.Statement(statement)
		if statement.IsCommand() {
			if err := c.StreamMQSC(context.WithoutCancel(ctx), strings.Join(statement.Lines, "\n"), statement.Line, receive); err != nil {
				return 0, fmt.Errorf("line %d: %w", statement.Line, err)
			}
		}
		if err := cmp.Or(printErr, transcript.Err()); err != nil {
			return 0, fmt.Errorf("stopped after line %d: %w", statement.Line+len(statement.Lines)-1, err)
		}
	}
	return transcript.Finish(), transcript.Err()
}
