package mqheader

import (
	"strings"

	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/mq"
)

// After the standard opening, an MQRFH2 has
//
//	28 Flags   32 NameValueCCSID   36 folders
//
// Each folder is its length, a multiple of four, and that much XML padded with blanks.
const rfh2Length = 36

// An RFH2 is an MQRFH2.
type RFH2 struct {
	Next           Content
	Flags          int32
	NameValueCCSID int32    // 1208, which 0 stands for, or one of UTF-16's
	Folders        []string // without their padding; see ParseFolder
}

func (h *RFH2) layout(c *codec) {
	c.standardOpening(&h.Next)
	c.integer(&h.Flags)
	c.integer(&h.NameValueCCSID)
	switch h.NameValueCCSID {
	case mq.CCSIDUTF8, 1200, 13488, 17584:
	default:
		if c.reading && c.at == len(c.data) {
			return
		}
		c.fail("has a NameValueCCSID of %d, not 1208, 1200, 13488 or 17584", h.NameValueCCSID)
	}
	if c.err != nil {
		return
	}
	page, _ := codepage.Lookup(h.NameValueCCSID, c.self.Encoding) // Unicode is always there
	if c.reading {
		h.readFolders(c, page)
		return
	}
	blank := c.encode(page, " ")
	for _, folder := range h.Folders {
		data := c.encode(page, folder)
		for len(data)%4 != 0 {
			data = append(data, blank...)
		}
		c.integer(new(int32(len(data))))
		c.bytes(data)
	}
}

func (h *RFH2) readFolders(c *codec, page codepage.Page) {
	for c.err == nil && c.at < len(c.data) {
		var length int32
		c.integer(&length)
		text, _, _ := strings.Cut(c.decode(page, c.field(int(length))), "\x00")
		if h.Folders = append(h.Folders, strings.Clone(strings.TrimRight(text, " "))); len(h.Folders) > MaxElements {
			c.fail("has more than the limit of %d folders", MaxElements)
		}
	}
}

// Link writes the header.
func (h RFH2) Link(encoding, ccsid int32) (Link, error) {
	if h.NameValueCCSID == 0 || len(h.Folders) == 0 {
		h.NameValueCCSID = mq.CCSIDUTF8
	}
	return writeLink(&h, mq.FormatRFH2, encoding, ccsid)
}

// RFH2 reads the link as an MQRFH2.
func (l Link) RFH2() (h RFH2, err error) {
	err = l.read(&h, mq.FormatRFH2)
	return h, err
}
