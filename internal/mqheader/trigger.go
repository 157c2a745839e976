package mqheader

import "github.com/sluicemq/sluice/mq"

// TriggerLength is the length of an MQTM.
const TriggerLength = 684

// A Trigger is an MQTM, the body of a trigger message.
type Trigger struct {
	Queue, Process  string
	TriggerData     string
	ApplType        int32
	ApplID          string
	EnvironmentData string
	UserData        string
}

// layout is the MQTM's, or with characters set the start of the MQTMC2's, which has no integers.
func (t *Trigger) layout(c *codec, characters bool) {
	if characters {
		c.text(new("TMC    2"), 8)
	} else if version := c.opening(); version != 1 {
		c.fail("has version %d, not 1", version)
	}
	c.text(&t.Queue, 48)
	c.text(&t.Process, 48)
	c.text(&t.TriggerData, 64)
	if characters {
		c.text(new(""), 4)
	} else {
		c.integer(&t.ApplType)
	}
	c.text(&t.ApplID, 256)
	c.text(&t.EnvironmentData, 128)
	c.text(&t.UserData, 128)
}

// Bytes returns the MQTM, to be described by Native(FormatTrigger).
func (t Trigger) Bytes() []byte {
	c := triggerShape.writer(Native(FormatTrigger), nil)
	t.layout(c, false)
	return c.data
}

// Characters returns the MQTMC2, which a trigger monitor hands to the program that it starts.
func (t Trigger) Characters(queueManager string) string {
	c := triggerShape.writer(Native(FormatTrigger), nil)
	t.layout(c, true)
	c.text(&queueManager, 48)
	return string(c.data)
}

// ReadTrigger reads a trigger message.
func ReadTrigger(message *mq.Message) (Trigger, error) {
	var t Trigger
	c := triggerShape.reader(ContentOf(&message.Descriptor), message.Body)
	t.layout(c, false)
	return t, c.err
}
