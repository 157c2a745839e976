package server

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/sluicemq/sluice/internal/admin/command"
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/mq"
)

// A purgeGuard stands between the queues and a script that runs at every start,
// where a line meant for a test or a first set-up would destroy real messages.
type purgeGuard struct {
	manager *qmgr.Manager
	logger  *slog.Logger
	refuse  bool // rather than warn
}

// emptiedBy returns the queue whose messages a command would destroy, or "".
func (g purgeGuard) emptiedBy(c command.Command) string {
	if c.Type.Family() == object.Queue && (c.Verb == command.Clear || c.Verb == command.Delete && c.Has(object.Purge)) {
		return c.Name
	}
	return ""
}

func (g purgeGuard) around(c command.Command, run func() error) error {
	name := g.emptiedBy(c)
	if name == "" {
		return run()
	}
	attributes, err := g.manager.Queue(name)
	depth := attributes[mq.AttrCurrentDepth].Int
	switch missing := errors.Is(err, mq.ErrUnknownObjectName); {
	case g.refuse && missing:
		return command.ErrNoChange
	case err != nil && !missing:
		return err
	case g.refuse && depth > 0:
		return &command.Error{Message: command.QueueNotEmpty, Reason: mq.ErrQueueNotEmpty, Detail: fmt.Errorf(
			"queue %s has CURDEPTH(%d), and a script found in a folder may not destroy messages; "+
				"remove the command, or move the script out of the folder and run it with sluice mqsc", name, depth)}
	}
	if err = run(); err == nil && depth > 0 {
		g.logger.Warn("a script destroyed messages", "queue", name, "removed", depth)
	}
	return err
}
