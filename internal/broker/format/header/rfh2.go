package header

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/codepage"
)

// After the standard opening, an MQRFH2 has
//
//	28 Flags   32 NameValueCCSID   36 folders
//
// Each folder is its length, a multiple of four, and that much XML padded with
// blanks. Only one element is understood: Msd in the folder mcd, the body's domain.
const (
	rfh2NameValueCCSID = 32
	rfh2Folders        = 36
)

// findMsd returns where the length of the mcd folder is, and the extent of the
// text of its Msd. If there is no Msd, all are zero.
func (l *link) findMsd() (folder, start, end int, err error) {
	if l.self.format != "MQHRF2" || len(l.data) <= rfh2Folders {
		return 0, 0, 0, nil
	}
	order := codepage.ByteOrder(l.self.encoding)
	if ccsid := int32(order.Uint32(l.data[rfh2NameValueCCSID:])); ccsid != codepage.UTF8 {
		return 0, 0, 0, fmt.Errorf("its NameValueCCSID is %d, and only 1208 is supported", ccsid)
	}
	for folder = rfh2Folders; folder+4 <= len(l.data); {
		length := int64(order.Uint32(l.data[folder:]))
		if length > int64(len(l.data)-folder-4) {
			return 0, 0, 0, fmt.Errorf("its folder at offset %d runs past its end", folder)
		}
		text := l.data[folder+4:][:length]
		before, rest, _ := bytes.Cut(text, []byte("<Msd>"))
		if name, _, found := bytes.Cut(rest, []byte("</Msd>")); found && bytes.HasPrefix(bytes.TrimSpace(text), []byte("<mcd>")) {
			start = folder + 4 + len(before) + len("<Msd>")
			return folder, start, start + len(name), nil
		}
		folder += 4 + len(text)
	}
	return 0, 0, 0, nil
}

// domain returns the domain that an MQRFH2 asks for, which IBM prefers to the
// input node's own, or "" if it asks for none.
func (l *link) domain() (string, error) {
	_, start, end, err := l.findMsd()
	domain := strings.ToUpper(string(l.data[start:end]))
	if slices.Contains([]string{"JMS_TEXT", "JMS_BYTES", "JMS_OBJECT", "JMS_NONE", "NONE"}, domain) {
		return "", nil
	}
	return domain, err
}

// describing returns the header as it must be before a body in the given
// domain. An Msd left from another would make the next reader misparse it.
func (l *link) describing(domain string) *link {
	if named, _ := l.domain(); named == "" || named == domain {
		return l
	}
	name := strings.ToLower(domain)
	if domain == "BLOB" {
		name = "none"
	}
	order := codepage.ByteOrder(l.self.encoding)
	folder, start, end, _ := l.findMsd()
	folderEnd := folder + 4 + int(order.Uint32(l.data[folder:]))
	text := slices.Concat(l.data[folder+4:start], []byte(name), bytes.TrimRight(l.data[end:folderEnd], " \x00"))
	text = append(text, "   "[:-len(text)&3]...)

	data := slices.Concat(l.data[:folder+4], text, l.data[folderEnd:])
	order.PutUint32(data[8:], uint32(len(data)))
	order.PutUint32(data[folder:], uint32(len(text)))
	return &link{self: l.self, next: l.next, data: data}
}
