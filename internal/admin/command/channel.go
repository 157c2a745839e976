package command

import (
	"iter"
	"maps"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// No channel or listener runs. These commands say so, rather than let a script
// believe that one has started.

func channelForms() []*Form {
	const refusedUnlessHeld = "Refused, but accepted with a note under `--hold`"
	none := func(*call) iter.Seq2[object.Definition, error] { return listed(nil) }
	ignore := object.IgnoreState
	partner := object.ChannelStatus.Pick("CONNAME XMITQ CHLTYPE")
	return []*Form{
		{Verb: Start, Type: object.Channel, Code: 28, Parameters: []*object.Attribute{ignore}, Support: object.DefaultOnly, Remark: refusedUnlessHeld,
			Done: info(8018, "Start IBM MQ channel accepted."), run: (*call).startChannel},
		{Verb: Start, Type: object.Listener, Code: 31, Naming: MaybeNamed, Parameters: []*object.Attribute{ignore}, Support: object.DefaultOnly, Remark: refusedUnlessHeld,
			Done: info(8021, "Request to start IBM MQ listener accepted."), run: (*call).startChannel},
		{Verb: Start, Type: object.ChannelInitiator, Code: 30, Naming: Unnamed, Parameters: []*object.Attribute{object.InitiationName}, Support: object.DefaultOnly, Remark: refusedUnlessHeld,
			Done: info(8024, "IBM MQ channel initiator started."), run: (*call).startChannel},
		{Verb: Stop, Type: object.Channel, Code: 29, Remark: "Answers that it is not active",
			Parameters: []*object.Attribute{ignore, object.StopMode, object.StopStatus, object.Channel.Named("CONNAME"), object.Channel.Named("QMNAME")},
			Done:       info(8019, "Stop IBM MQ channel accepted."), run: (*call).stopChannel},
		{Verb: Stop, Type: object.Listener, Code: 142, Parameters: []*object.Attribute{ignore}, Remark: "Answers that it is not active",
			Done: info(8706, "Request to stop IBM MQ Listener accepted."), run: (*call).stopChannel},
		{Verb: Reset, Type: object.Channel, Code: 27, Parameters: []*object.Attribute{object.SequenceNumber}, Support: object.Dormant,
			Done: info(8023, "IBM MQ channel reset."), run: (*call).resetChannel},
		{Verb: Display, Type: object.ChannelStatus, Code: 42, showList: 1524, Parameters: append(partner, object.InstanceType), Remark: "Finds none", list: none},
		{Verb: Display, Type: object.ListenerStatus, Code: 98, showList: 1223, Remark: "Finds none", list: none},
	}
}

func (c *call) startChannel() error {
	if c.Name != "" {
		if _, err := c.existing(); err != nil {
			return err
		}
	}
	if c.services == nil {
		c.note = heldStopped
		return ErrNoChange
	}
	return NotSupported("START "+c.Type.Keyword, noChannels+", and only stores their definitions and their rules of security; "+
		"remove the command, or serve with --hold, which accepts it and starts nothing")
}

func (c *call) stopChannel() error {
	if _, err := c.existing(); err != nil {
		return err
	}
	if c.Type.Family() == object.Listener {
		return failure(Message{"AMQ8731W", "Listener not active."}, mq.ErrListenerStopped, "%s", noChannels).moot()
	}
	return failure(Message{"AMQ9533W", "Channel '" + c.Name + "' is not currently active."}, mq.ErrChannelNotActive, "%s", noChannels).moot()
}

// resetChannel records the number, as IBM MQ does until the channel next starts.
func (c *call) resetChannel() error {
	old, err := c.existing()
	if err != nil {
		return err
	}
	if old.Type.Selected(object.PendingReset.Selector) == nil {
		return failure(wrongType, mq.ErrWrongChannelType, "%s is a %s, which has no sequence number", c.Name, old.Type)
	}
	d := object.Definition{Type: old.Type, Attributes: maps.Clone(old.Attributes)}
	d.Attributes[object.PendingReset.Selector] = c.Parameter(object.SequenceNumber)
	return c.write(d, old)
}
