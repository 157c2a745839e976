package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
)

func newDumpCommand() *cobra.Command {
	var target clientFlags
	var options mqsc.DumpOptions
	cmd := &cobra.Command{
		Use:   "dump [NAME]",
		Short: "Write the definitions as an MQSC script, as dmpmqcfg does",
		Long: "Writes the queue manager's definitions as a script that sluice mqsc can load. It holds no\n" +
			"messages and no passwords. NAME limits it to the objects of that name, and may end in *.",
		Example: "  sluice dump > QM1.mqsc\n  sluice dump --object-type queue --one-line 'PAY.*'",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("json") {
				return errors.New("a dump is MQSC; for JSON, give DISPLAY commands to sluice mqsc --json")
			}
			if len(args) == 1 {
				options.Name = args[0]
			}
			if err := options.Check(); err != nil {
				return fmt.Errorf("--object-type: %w", err)
			}
			c, err := target.connect(cmd)
			if err != nil {
				return err
			}
			defer c.Close()
			return c.Dump(cmd.Context(), cmd.OutOrStdout(), options)
		},
	}
	cmd.Flags().BoolVar(&options.All, "all-attributes", false, "write every attribute, not only those that differ from the defaults")
	cmd.Flags().BoolVar(&options.OneLine, "one-line", false, "write each object on one line")
	cmd.Flags().StringVar(&options.Type, "object-type", "", "write only objects of this `type`, such as QUEUE, QALIAS or CHANNEL")
	target.addTo(cmd, "")
	cmd.Flags().Lookup("json").Hidden = true
	return cmd
}
