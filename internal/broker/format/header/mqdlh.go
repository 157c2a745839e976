package header

import (
	"fmt"
	"time"

	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/mq"
)

// The dead-letter header:
//
//	  0 StrucId "DLH "    4 Version 1          8 Reason
//	 12 DestQName        60 DestQMgrName
//	108 Encoding        112 CodedCharSetId   116 Format
//	124 PutApplType     128 PutApplName      156 PutDate   164 PutTime   172
const (
	deadLetterFolder     = "MQDLH"
	deadLetterNextOffset = 108
	deadLetterLength     = 172
)

// A DeadLetter is an MQDLH: why a message was not delivered, and where it was going.
type DeadLetter struct {
	Reason              mq.Reason
	Queue, QueueManager string
	PutApplType         int32
	PutApplName         string
	PutTime             time.Time

	next content
}

// Wrap returns a copy of message with the header in front of its body.
func (h DeadLetter) Wrap(message *mq.Message) *mq.Message {
	h.next = content{message.Encoding, message.CCSID, message.Format}
	l := h.link()
	wrapped := &mq.Message{Descriptor: message.Descriptor, Body: append(l.data, message.Body...)}
	wrapped.Encoding, wrapped.CCSID, wrapped.Format = l.self.encoding, l.self.ccsid, l.self.format
	return wrapped
}

func (h *DeadLetter) fields() []field {
	return []field{
		padded("Format", &h.next.format, 8),
		constant("Version", tree.Integer(1)),
		integer("Encoding", &h.next.encoding),
		integer("CodedCharSetId", &h.next.ccsid),
		integer("Reason", &h.Reason),
		padded("DestQName", &h.Queue, 48),
		padded("DestQMgrName", &h.QueueManager, 48),
		integer("PutApplType", &h.PutApplType),
		padded("PutApplName", &h.PutApplName, 28),
		putDate(&h.PutTime),
		putTime(&h.PutTime),
	}
}

func (h *DeadLetter) link() *link {
	self := content{mq.EncodingNative, codepage.UTF8, mq.FormatDeadLetter}
	c, _ := newCodec(self) // UTF-8 is always there, and holds any text
	stamp := ""
	if at := h.PutTime.UTC(); !at.IsZero() {
		stamp = fmt.Sprintf("%s%02d", at.Format("20060102150405"), at.Nanosecond()/1e7)
	}
	data := c.appendText(nil, "DLH", 4)
	data = c.appendInteger(c.appendInteger(data, 1), int32(h.Reason))
	data = c.appendText(c.appendText(data, h.Queue, 48), h.QueueManager, 48)
	data = c.appendContent(data, h.next)
	data = c.appendText(c.appendInteger(data, h.PutApplType), h.PutApplName, 28)
	return &link{self: self, next: h.next, data: c.appendText(data, stamp, 16)}
}

func (l *link) deadLetter() (*DeadLetter, error) {
	c, err := newCodec(l.self)
	if err != nil {
		return nil, err
	}
	h := &DeadLetter{
		Reason:       mq.Reason(c.integer(l.data[8:])),
		Queue:        c.text(l.data[12:60]),
		QueueManager: c.text(l.data[60:108]),
		PutApplType:  c.integer(l.data[124:]),
		PutApplName:  c.text(l.data[128:156]),
		next:         l.next,
	}
	if stamp := c.text(l.data[156:172]); len(stamp) == 16 {
		// MQ does not check these fields. One that is no time reads as NULL.
		h.PutTime, _ = time.Parse("20060102150405.00", stamp[:14]+"."+stamp[14:])
	}
	return h, c.err
}

// deadLetterLink encodes an MQDLH folder that the flow made or changed.
func deadLetterLink(folder *tree.Element) (*link, error) {
	h := DeadLetter{next: content{encoding: mq.EncodingNative, ccsid: codepage.UTF8}}
	if err := readFields(folder, append(h.fields(), field{name: "StrucId"})); err != nil {
		return nil, err
	}
	return h.link(), nil
}
