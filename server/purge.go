package server

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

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

// atRisk returns how many messages a command would destroy, and where they are.
func (g purgeGuard) atRisk(c command.Command) (count int, place string, err error) {
	queue := c.Name
	switch {
	case c.Type == object.TopicString:
		nodes, err := g.manager.TopicStatus(c.Name)
		nodes = slices.DeleteFunc(nodes, func(node qmgr.TopicStatus) bool { return !node.Retained })
		return len(nodes), fmt.Sprintf("topic %s has %d retained publications", c.Name, len(nodes)), err
	case c.Type == object.Subscription && c.Verb == command.Delete:
		found, _ := g.manager.Subscription(c.Name) // if it is missing, the command says so
		if found.Attributes[mq.AttrSubDestinationClass].Int != mq.DestinationManaged {
			return 0, "", nil
		}
		queue = found.Attributes[mq.AttrSubDestination].Text
	case c.Type.Family() != object.Queue || c.Verb != command.Clear && (c.Verb != command.Delete || !c.Has(object.Purge)):
		return 0, "", nil
	}
	attributes, err := g.manager.Queue(queue)
	count = int(attributes[mq.AttrCurrentDepth].Int)
	return count, fmt.Sprintf("queue %s has CURDEPTH(%d)", queue, count), err
}

func (g purgeGuard) around(c command.Command, run func() error) error {
	count, place, err := g.atRisk(c)
	switch missing := errors.Is(err, mq.ErrUnknownObjectName); {
	case g.refuse && missing:
		return command.ErrNoChange
	case err != nil && !missing:
		return err
	case g.refuse && count > 0:
		return &command.Error{Message: command.QueueNotEmpty, Reason: mq.ErrQueueNotEmpty, Detail: fmt.Errorf(
			"%s, and a script found in a folder may not destroy messages; "+
				"remove the command, or move the script out of the folder and run it with sluice mqsc", place)}
	}
	if err = run(); err == nil && count > 0 {
		g.logger.Warn("a script destroyed messages", c.Type.Noun, c.Name, "removed", count)
	}
	return err
}
