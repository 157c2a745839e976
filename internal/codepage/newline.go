package codepage

import (
	"fmt"
	"slices"
	"strings"
)

// A Newline says what becomes of EBCDIC's two ends of a line, NL (0x15) and LF (0x25).
type Newline uint8

// The first three are the values of MQ's ConvEBCDICNewline.
const (
	// NewlineTable reads NL as U+0085 and LF as a line feed. A new Page does this.
	NewlineTable Newline = iota
	// NewlineToLF reads both as a line feed, and writes that as LF. It is MQ's default.
	NewlineToLF
	// NewlineISO is NewlineTable in a conversion to an ISO 8859 page, and otherwise NewlineToLF.
	NewlineISO
	// NewlineSwapped reads and writes a line feed as NL, as z/OS UNIX does.
	NewlineSwapped
)

var newlineNames = []string{"TABLE", "NL_TO_LF", "ISO", "SWAP"}

func (n Newline) String() string { return newlineNames[n] }

// ParseNewline is the reverse of String, in any letter case.
func ParseNewline(name string) (Newline, error) {
	i := slices.Index(newlineNames, strings.ToUpper(name))
	if i < 0 {
		return 0, fmt.Errorf("%q is not a mapping of EBCDIC's newline; use one of %s", name, strings.Join(newlineNames, ", "))
	}
	return Newline(i), nil
}

// WithNewline returns p with another mapping. It changes only an EBCDIC page.
func (p Page) WithNewline(n Newline) Page {
	if p.IsEBCDIC() {
		p.newline = n
	}
	return p
}

// Convert appends data, which is in one page, to dst in another. Between two
// EBCDIC pages the ends of lines stay as they are.
func Convert(dst, data []byte, from, to Page) ([]byte, error) {
	if from.IsEBCDIC() && to.IsEBCDIC() || from.newline == NewlineISO && strings.HasPrefix(Charset(to.ccsid), "iso-8859-") {
		from.newline, to.newline = NewlineTable, NewlineTable
	}
	text, err := from.Decode(data)
	if err != nil {
		return nil, err
	}
	return to.Encode(dst, text)
}

// ForDocuments is Lookup for XML and JSON. They know no NL, with which a mainframe
// ends its lines, so it is read as a line feed.
func ForDocuments(ccsid, numberEncoding int32) (Page, error) {
	page, err := Lookup(ccsid, numberEncoding)
	return page.WithNewline(NewlineToLF), err
}
