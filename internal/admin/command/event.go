package command

import (
	"cmp"
	"slices"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/mq"
)

func (c *call) origin() qmgr.EventOrigin {
	return qmgr.EventOrigin{User: c.caller.User, Origin: c.caller.Origin, Message: c.caller.Message}
}

// announceCommand gives the event of a command that has succeeded.
func (c *call) announceCommand() {
	code, parameters := c.toPCF()
	c.manager.CommandEvent(c.origin(), qmgr.CommandRun{
		Code: code, Display: c.Verb == Display, WasReported: c.reported, MQSC: c.Source, Type: c.Type, Parameters: parameters,
	})
}

// announceChange gives the configuration event of the object that d names, which was
// before. As in IBM MQ, subscriptions and policies have none.
func (c *call) announceChange(d object.Definition, before mq.Attributes) {
	if d.Type == object.Subscription || d.Type == object.Policy {
		return
	}
	if now, err := c.shelf(d.Type).get(d.ID()); err == nil {
		c.manager.ConfigurationEvent(c.origin(), d.Type, d.Name(), before, now.Attributes)
	}
}

// refreshManager reports objects as they are. Its other types have nothing to do:
// messages expire without a scan, and there are no proxy subscriptions.
func (c *call) refreshManager() error {
	if _, given := c.Parameters[object.RefreshType.Selector]; !given {
		return missing(object.RefreshType, "REFRESH QMGR")
	}
	if c.Parameter(object.RefreshType).Int != object.RefreshEvents {
		return ErrNoChange
	}
	if c.manager.ManagerAttributes()[mq.AttrConfigurationEvent].Int == 0 {
		return failure(Message{"AMQ8725E", "Configuration events are not enabled."}, mq.ErrEventsDisabled, "there is nowhere to report to; run ALTER QMGR CONFIGEV(ENABLED) first")
	}
	kind, pattern := object.RefreshKind.Format(c.Parameter(object.RefreshKind)), cmp.Or(c.Parameter(object.RefreshName).Text, "*")
	for _, family := range object.Types {
		wanted := func(t *object.Type) bool { return kind == "ALL" || kind == family.Keyword || kind == t.Keyword }
		if family == object.Subscription || family == object.Policy || !slices.ContainsFunc(family.Members(), wanted) {
			continue
		}
		for d, err := range c.listIDs(family, c.shelf(family).ids("")) {
			if err != nil {
				return err
			}
			if wanted(d.Type) && Matches(pattern, d.Name()) {
				c.manager.RefreshEvent(c.origin(), d.Type, d.Name(), d.Attributes)
			}
		}
	}
	return ErrNoChange
}
