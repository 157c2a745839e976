package main

import (
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/monitor"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
)

func newMonitorCommand() *cobra.Command {
	var target clientFlags
	m := monitor.Monitor{Queue: monitor.DefaultQueue}
	cmd := &cobra.Command{
		Use:   "trigger-monitor [QUEUE]",
		Short: "Start programs when their queues are triggered",
		Long: "Reads an initiation queue, by default " + monitor.DefaultQueue + ", and for each trigger message\n" +
			"starts the triggered queue's PROCESS on this machine, as runmqtrm does but without a shell. It\n" +
			"dead-letters what it cannot start, and runs until Ctrl-C or until the server stops.",
		Example: "  sluice trigger-monitor PAYMENTS.INITQ",
		Args:    arguments(0, 1),
		RunE: target.connected(func(cmd *cobra.Command, c *client.Client, args []string) error {
			if m.MaxRunning < 1 {
				return errors.New("--max-running must be 1 or more")
			}
			if len(args) > 0 {
				m.Queue = args[0]
			}
			if m.Server = environmentName("server") + "=" + target.server; target.isLocal(cmd) {
				folder, err := filepath.Abs(target.data)
				if err != nil {
					return err
				}
				m.Server = environmentName("data") + "=" + folder
			}
			m.Client, m.Stdout, m.Stderr = c, cmd.OutOrStdout(), cmd.ErrOrStderr()
			m.Logger = newLogger(m.Stderr, slog.LevelInfo, target.json)
			return m.Run(cmd.Context())
		}),
	}
	cmd.Flags().IntVar(&m.MaxRunning, "max-running", 64, "the greatest `number` of programs to have running in the background")
	target.addTo(cmd, "log as JSON")
	return cmd
}
