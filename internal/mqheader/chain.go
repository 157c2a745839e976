// Package mqheader reads and writes the structures that MQ puts in and around a
// message's data: MQMD, MQMDE, MQDLH, MQXQH, MQRFH, MQRFH2, MQTM and MQTMC2.
//
// Headers form a chain. The descriptor gives the encoding, code page and format
// of the first header, that header gives those of the next, and the last one
// gives the body's. A header whose format starts with "MQH" opens with
//
//	0 StrucId   4 Version   8 StrucLength   12 Encoding   16 CodedCharSetId   20 Format   28
//
// so it can be stepped over, and passed on, without knowing its other fields.
//
// Errors are *mq.Error, with the reason that IBM gives for the structure.
package mqheader

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// Values of the Format field.
const (
	FormatTransmission = "MQXMIT"
	FormatExtension    = "MQHMDE"
	FormatRFH          = "MQHRF"
	FormatTrigger      = "MQTRIG"
)

// MaxLinks is the most headers that a message may have.
const MaxLinks = 32

// CCSIDInherit in a header says that what follows is in the header's own code page.
const CCSIDInherit = -2

// Content describes a header or a body: how its numbers and text are written, and what it is.
type Content struct {
	Encoding, CCSID int32
	Format          string
}

// Native returns the content of a structure as this queue manager writes it.
func Native(format string) Content { return Content{mq.EncodingNative, mq.CCSIDUTF8, format} }

// ContentOf returns what a descriptor says of the start of its message's data.
func ContentOf(d *mq.Descriptor) Content {
	return Content{d.Encoding, d.CCSID, strings.TrimRight(d.Format, " \x00")}
}

// SetIn makes the descriptor describe c.
func (c Content) SetIn(d *mq.Descriptor) {
	d.Encoding, d.CCSID, d.Format = c.Encoding, c.CCSID, c.Format
}

// after resolves the code page that a header, written as self, gives for what follows it.
func (c Content) after(self Content) Content {
	if c.CCSID == CCSIDInherit || c.CCSID == 0 {
		c.CCSID = self.CCSID
	}
	return c
}

// IsHeader reports whether a format names a header that ReadLink can step over.
func IsHeader(format string) bool {
	return format == mq.FormatDeadLetter || format == FormatTransmission || strings.HasPrefix(format, "MQH")
}

// A Link is one header of a chain, as it is written.
type Link struct {
	Self, Next Content
	Data       []byte
}

// ReadLink reads the header at the start of data. The link shares data.
func ReadLink(self Content, data []byte) (Link, error) {
	s := shapeOf(self.Format)
	c := s.reader(self, data)
	length := int32(s.length)
	c.opening()
	if s.variable {
		c.integer(&length)
	}
	if int(length) < s.length || int(length) > len(data) {
		c.fail("gives its length as %d, but needs %d bytes or more, and the message has %d", length, s.length, len(data))
	}
	if c.err != nil {
		return Link{}, c.err
	}
	l := Link{Self: self, Data: data[:length:length]}
	c.at = s.next
	c.content(&l.Next)
	return l, c.err
}

// AppendTo appends the header, changed only if something else now follows it.
func (l Link) AppendTo(dst []byte, next Content) ([]byte, error) {
	if next == l.Next {
		return append(dst, l.Data...), nil
	}
	s := shapeOf(l.Self.Format)
	c := s.writer(l.Self, append(dst, l.Data[:s.next]...))
	c.content(&next)
	return append(c.data, l.Data[s.next+contentLength:]...), c.err
}

// A Chain is a message's data, taken apart.
type Chain struct {
	Links   []Link
	Content Content // of the body
	Body    []byte
}

// Walk takes apart data, which starts as content says. With an error it still
// returns the headers that it could read, and the rest as the body.
func Walk(content Content, data []byte) (Chain, error) {
	chain := Chain{Content: content, Body: data}
	for IsHeader(chain.Content.Format) {
		if len(chain.Links) == MaxLinks {
			return chain, mq.Errorf(mq.ErrHeader, "the message has more than the limit of %d headers", MaxLinks)
		}
		l, err := ReadLink(chain.Content, chain.Body)
		if err != nil {
			return chain, err
		}
		chain = Chain{append(chain.Links, l), l.Next, chain.Body[len(l.Data):]}
	}
	return chain, nil
}

// Join is the inverse of Walk. Each header comes out describing what now follows it.
func (c Chain) Join() (Content, []byte, error) {
	if len(c.Links) == 0 {
		return c.Content, c.Body, nil
	}
	size := len(c.Body)
	for _, l := range c.Links {
		size += len(l.Data)
	}
	data := make([]byte, 0, size)
	for i, l := range c.Links {
		next := c.Content
		if i+1 < len(c.Links) {
			next = c.Links[i+1].Self
		}
		var err error
		if data, err = l.AppendTo(data, next); err != nil {
			return Content{}, nil, err
		}
	}
	return c.Links[0].Self, append(data, c.Body...), nil
}

// StoreIn joins the chain, and makes it the message's data.
func (c Chain) StoreIn(message *mq.Message) error {
	content, data, err := c.Join()
	if err == nil {
		content.SetIn(&message.Descriptor)
		message.Body = data
	}
	return err
}

// prepend returns a copy of message with a header in front of its data.
func prepend(header Link, message *mq.Message) *mq.Message {
	wrapped := *message
	wrapped.Body = slices.Concat(header.Data, message.Body)
	header.Self.SetIn(&wrapped.Descriptor)
	return &wrapped
}
