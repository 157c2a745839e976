package mqheader

import (
	"strings"
	"time"

	"github.com/sluicemq/sluice/mq"
)

// DeadLetterLength is the length of an MQDLH.
const DeadLetterLength = 172

// A DeadLetter is an MQDLH: why a message was not delivered, and where it was going.
type DeadLetter struct {
	Reason              mq.Reason
	Queue, QueueManager string
	Next                Content
	PutApplType         int32
	PutApplName         string
	PutTime             time.Time
}

func (h *DeadLetter) layout(c *codec) {
	c.opening()
	c.integer((*int32)(&h.Reason))
	c.text(&h.Queue, 48)
	c.text(&h.QueueManager, 48)
	c.content(&h.Next)
	c.integer(&h.PutApplType)
	c.text(&h.PutApplName, 28)
	c.stamp(&h.PutTime)
}

// Link writes the header.
func (h DeadLetter) Link(encoding, ccsid int32) (Link, error) {
	return writeLink(&h, mq.FormatDeadLetter, encoding, ccsid)
}

// DeadLetter reads the link as an MQDLH.
func (l Link) DeadLetter() (h DeadLetter, err error) {
	err = l.read(&h, mq.FormatDeadLetter)
	return h, err
}

// Wrap returns a copy of message with the header in front of its data. It
// cannot fail, since it is what is done when all else has.
func (h DeadLetter) Wrap(message *mq.Message) *mq.Message {
	h.Next = ContentOf(&message.Descriptor)
	for _, text := range []*string{&h.Queue, &h.QueueManager, &h.Next.Format, &h.PutApplName} {
		*text = strings.ToValidUTF8(*text, "?")
	}
	l, _ := h.Link(mq.EncodingNative, mq.CCSIDUTF8) // UTF-8 holds any valid text
	return prepend(l, message)
}

// UnwrapDeadLetter is the inverse of Wrap. The result shares the message's data.
func UnwrapDeadLetter(message *mq.Message) (h DeadLetter, original *mq.Message, err error) {
	original, err = first(message, &h, mq.FormatDeadLetter)
	return h, original, err
}
