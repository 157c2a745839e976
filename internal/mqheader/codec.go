package mqheader

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/mq"
)

// A codec either reads or writes the fields of one structure, so that each
// layout is stated once. It keeps the first error, and then does nothing.
type codec struct {
	shape   *shape
	self    Content
	order   binary.ByteOrder
	page    codepage.Page
	blank   byte
	reading bool
	data    []byte
	at      int // when reading
	err     error
}

func (s *shape) writer(self Content, dst []byte) *codec {
	c := &codec{shape: s, self: self, order: codepage.ByteOrder(self.Encoding), data: dst}
	var err error
	if c.page, err = codepage.Lookup(self.CCSID, self.Encoding); err != nil {
		c.fail("cannot be used: %w", err)
	} else if blank, _ := c.page.Encode(nil, " "); len(blank) == 1 {
		c.blank = blank[0]
	} else {
		c.fail("cannot be in CCSID %d: its fields need a code page with one byte for a letter", self.CCSID)
	}
	return c
}

func (s *shape) reader(self Content, data []byte) *codec {
	c := s.writer(self, data)
	c.reading = true
	if len(data) < s.length {
		c.fail("needs %d bytes, and the message has %d", s.length, len(data))
	}
	return c
}

func (c *codec) fail(format string, args ...any) {
	if c.err == nil {
		c.err = mq.Errorf(c.shape.reason, "the %s %w", c.shape.name, fmt.Errorf(format, args...))
	}
}

// field returns the next width bytes, to be read or filled, or nil after an error.
func (c *codec) field(width int) []byte {
	if c.reading && (width < 0 || width > len(c.data)-c.at) {
		c.fail("has a field of %d bytes at offset %d, which runs past its end", width, c.at)
	}
	switch {
	case c.err != nil:
		return nil
	case c.reading:
		c.at += width
		return c.data[c.at-width : c.at]
	}
	c.data = append(c.data, make([]byte, width)...)
	return c.data[len(c.data)-width:]
}

func (c *codec) integer(n *int32) {
	if field := c.field(4); field != nil && c.reading {
		*n = int32(c.order.Uint32(field))
	} else if field != nil {
		c.order.PutUint32(field, uint32(*n))
	}
}

func (c *codec) bytes(value []byte) {
	if field := c.field(len(value)); c.reading {
		copy(value, field)
	} else {
		copy(field, value)
	}
}

// text reads up to a null and drops the padding, or writes as many whole characters as fit.
func (c *codec) text(value *string, width int) {
	field := c.field(width)
	if field == nil {
		return
	}
	if c.reading {
		field, _, _ = bytes.Cut(field, []byte{0})
		*value = strings.Clone(strings.TrimRight(c.decode(c.page, field), " "))
		return
	}
	text := *value
	encoded := c.encode(c.page, text)
	for len(encoded) > width {
		_, last := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-last]
		encoded = c.encode(c.page, text)
	}
	for i := copy(field, encoded); i < width; i++ {
		field[i] = c.blank
	}
}

func (c *codec) decode(page codepage.Page, data []byte) string {
	text, err := page.Decode(data)
	if err != nil {
		c.fail("holds text that cannot be read: %w", err)
	}
	return text
}

func (c *codec) encode(page codepage.Page, text string) []byte {
	encoded, err := page.Encode(nil, text)
	if err != nil {
		c.fail("cannot hold its text: %w", err)
	}
	return encoded
}

// opening is StrucId and Version.
func (c *codec) opening() int32 { return c.openingOf(c.shape.id, c.shape.version) }

func (c *codec) openingOf(want string, version int32) int32 {
	id := want
	c.text(&id, 4)
	c.integer(&version)
	if want != "" && id != want {
		c.fail("starts with %q, not %q", id, want)
	}
	return version
}

// content is the Encoding, CodedCharSetId and Format of what follows.
func (c *codec) content(next *Content) {
	c.integer(&next.Encoding)
	c.integer(&next.CCSID)
	c.text(&next.Format, 8)
	if c.reading {
		*next = next.after(c.self)
	}
}

// standardOpening starts an MQH header. Its StrucLength is filled in by writeLink.
func (c *codec) standardOpening(next *Content) {
	if version := c.opening(); version != c.shape.version {
		c.fail("has version %d, not %d", version, c.shape.version)
	}
	c.integer(new(int32))
	c.content(next)
}

// stamp is PutDate and PutTime. MQ does not check them, so text that is no time
// reads as the zero time, which is written as blanks.
func (c *codec) stamp(at *time.Time) {
	date, clock := FormatStamp(*at)
	c.text(&date, 8)
	c.text(&clock, 8)
	if c.reading {
		*at = ParseStamp(date, clock)
	}
}

// FormatStamp returns a time as a PutDate and a PutTime, which are empty for the zero time.
func FormatStamp(at time.Time) (date, clock string) {
	if at = at.UTC(); at.IsZero() {
		return "", ""
	}
	return at.Format("20060102"), fmt.Sprintf("%s%02d", at.Format("150405"), at.Nanosecond()/1e7)
}

// ParseStamp returns the time that a PutDate and a PutTime give, or else the zero time.
func ParseStamp(date, clock string) time.Time {
	if len(clock) != 8 {
		return time.Time{}
	}
	at, _ := time.Parse("20060102150405.00", date+clock[:6]+"."+clock[6:])
	return at
}

// A header is a structure that can be a link of a chain.
type header interface{ layout(*codec) }

func writeLink(h header, format string, encoding, ccsid int32) (Link, error) {
	self := Content{encoding, ccsid, format}
	c := shapeOf(format).writer(self, nil)
	if h.layout(c); c.err != nil {
		return Link{}, c.err
	}
	if c.shape.variable {
		c.order.PutUint32(c.data[8:], uint32(len(c.data)))
	}
	return ReadLink(self, c.data)
}

func (l Link) read(h header, format string) error {
	c := shapeOf(format).reader(l.Self, l.Data)
	if l.Self.Format != format {
		c.fail("is missing: the format is %q, not %q", l.Self.Format, format)
	}
	h.layout(c)
	return c.err
}

// first reads the header that must start a message's data, and returns a copy
// of the message without it.
func first(message *mq.Message, h header, format string) (*mq.Message, error) {
	l := Link{Self: ContentOf(&message.Descriptor), Data: message.Body}
	if err := l.read(h, format); err != nil {
		return nil, err
	}
	l, err := ReadLink(l.Self, l.Data)
	if err != nil {
		return nil, err
	}
	rest := *message
	rest.Body = message.Body[len(l.Data):]
	l.Next.SetIn(&rest.Descriptor)
	return &rest, nil
}
