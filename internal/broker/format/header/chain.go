package header

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// MQ headers form a chain: the MQMD gives the encoding, code page and format of
// the first header, that header gives those of the next, and the last one gives
// the body's. A header whose format starts with "MQH" opens with
//
//	0 StrucId   4 Version   8 StrucLength   12 Encoding   16 CodedCharSetId   20 Format   28
//
// so it can be stepped over, and passed on, without knowing its other fields.

const (
	maxLinks        = 32
	standardOpening = 28
	ccsidInherit    = -2
)

// content describes what follows a header.
type content struct {
	encoding, ccsid int32
	format          string
}

// isLink reports whether a format names a header that readLink can step over.
func isLink(format string) bool { return format == "MQDEAD" || strings.HasPrefix(format, "MQH") }

// isStructured reports whether a format names some other structure of MQ's, which
// IBM's broker would not give to the body's parser.
func isStructured(format string) bool {
	switch format {
	case "MQCICS", "MQIMS", "MQXMIT", "MQPCF", "MQADMIN", "MQEVENT":
		return true
	}
	return false
}

// A link is one header of the chain, and the source of its folder.
type link struct {
	self, next content
	data       []byte
}

func (l *link) folderName() string {
	switch l.self.format {
	case "MQDEAD":
		return deadLetterFolder
	case "MQHRF2":
		return "MQRFH2"
	case "MQHRF":
		return "MQRFH"
	}
	return "MQ" + strings.TrimPrefix(l.self.format, "MQH")
}

func (l *link) Fill(folder *tree.Element) error {
	if l.self.format != "MQDEAD" {
		return bip.New(bip.UnknownDomain,
			"the fields of the %s header are not supported; a flow can only copy it whole or leave it out", l.folderName())
	}
	header, err := l.deadLetter()
	if err != nil {
		return err
	}
	return appendFields(folder, header.fields())
}

// nextOffset is where the header describes what follows it.
func (l *link) nextOffset() int {
	if l.self.format == "MQDEAD" {
		return deadLetterNextOffset
	}
	return 12
}

// readLink reads the header at the start of data.
func readLink(self content, data []byte) (*link, error) {
	c, err := newCodec(self)
	if err != nil {
		return nil, err
	}
	length := deadLetterLength
	if self.format != "MQDEAD" {
		if length = standardOpening; len(data) >= length {
			length = int(c.integer(data[8:]))
		}
	}
	if length < standardOpening || length > len(data) {
		return nil, fmt.Errorf("it needs %d bytes, and the message has %d", length, len(data))
	}
	want := map[string]string{"MQDEAD": "DLH", "MQHRF": "RFH", "MQHRF2": "RFH"}[self.format]
	if id := c.text(data[:4]); want != "" && id != want {
		return nil, fmt.Errorf("it starts with %q, not %q", id, want)
	}
	l := &link{self: self, data: data[:length]}
	at := data[l.nextOffset():]
	l.next = content{c.integer(at), c.integer(at[4:]), c.text(at[8:16])}
	if l.next.ccsid == ccsidInherit || l.next.ccsid == 0 {
		l.next.ccsid = self.ccsid
	}
	return l, c.err
}

// appendTo appends the header, changed only if something else now follows it.
func (l *link) appendTo(dst []byte, next content) ([]byte, error) {
	if next == l.next {
		return append(dst, l.data...), nil
	}
	c, err := newCodec(l.self)
	if err != nil {
		return nil, err
	}
	dst = c.appendContent(append(dst, l.data[:l.nextOffset()]...), next)
	return append(dst, l.data[l.nextOffset()+16:]...), c.err
}

// sealed is the source of a body that cannot be told from the header before it.
// It can be passed on, but looking inside fails.
type sealed struct {
	content content
	data    []byte
	why     error
}

func (s *sealed) Fill(*tree.Element) error { return s.refusal() }

func (s *sealed) refusal() error {
	return bip.New(bip.UnknownDomain, "the message's content, of format '%s', can only be passed on unchanged: %v", s.content.format, s.why)
}

// A codec reads and writes the fields of one header, and keeps the first error.
type codec struct {
	order binary.ByteOrder
	page  codepage.Page
	err   error
}

func newCodec(self content) (*codec, error) {
	page, err := codepage.Lookup(self.ccsid, self.encoding)
	return &codec{order: codepage.ByteOrder(self.encoding), page: page}, bip.FromCodePage(err)
}

func (c *codec) integer(data []byte) int32 { return int32(c.order.Uint32(data)) }

func (c *codec) text(data []byte) string {
	data, _, _ = bytes.Cut(data, []byte{0})
	text, err := c.page.Decode(data)
	if c.err == nil {
		c.err = bip.FromCodePage(err)
	}
	return strings.TrimRight(text, " ")
}

func (c *codec) appendInteger(dst []byte, n int32) []byte {
	dst = append(dst, 0, 0, 0, 0)
	c.order.PutUint32(dst[len(dst)-4:], uint32(n))
	return dst
}

func (c *codec) appendText(dst []byte, text string, width int) []byte {
	encoded, err := c.page.Encode(dst, text+strings.Repeat(" ", width))
	if err != nil {
		c.err = bip.FromCodePage(err)
		return dst
	}
	return encoded[:len(dst)+width]
}

func (c *codec) appendContent(dst []byte, next content) []byte {
	return c.appendText(c.appendInteger(c.appendInteger(dst, next.encoding), next.ccsid), next.format, 8)
}
