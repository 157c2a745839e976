package header

// The headers of the CICS and IMS bridges have the standard opening, but their
// Encoding and CodedCharSetId are reserved: what follows is always encoded as the
// header itself is. So their folders show the header's own, and a flow that gives
// the body another code page gives it to the header too.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/internal/mqheader"
)

// A bridge is the layout of such a header.
type bridge struct {
	name, id, format string
	lengths          []int // by version, from 1
	slots            []slot
}

// A slot is one field after the opening, with its initial value.
type slot struct {
	name  string
	width int
	value any // an int32, a string or a []byte
}

const bridgeOpening = 28

func number(name string, initial int32) slot { return slot{name, 4, initial} }
func text(name string, width int) slot       { return slot{name, width, ""} }
func octets(name string, width int) slot     { return slot{name, width, []byte(nil)} }

var cics = &bridge{"MQCIH", "CIH ", "MQCICS", []int{164, 180}, []slot{
	number("Flags", 0), number("ReturnCode", 0), number("CompCode", 0), number("Reason", 0),
	number("UOWControl", 273), number("GetWaitInterval", -2), number("LinkType", 1), number("OutputDataLength", -1),
	number("FacilityKeepTime", 0), number("ADSDescriptor", 0), number("ConversationalTask", 0), number("TaskEndStatus", 0),
	octets("Facility", 8), text("Function", 4), text("AbendCode", 4), text("Authenticator", 8), text("Reserved1", 8),
	text("ReplyToFormat", 8), text("RemoteSysId", 4), text("RemoteTransId", 4), text("TransactionId", 4),
	text("FacilityLike", 4), text("AttentionId", 4), text("StartCode", 4), text("CancelCode", 4),
	text("NextTransactionId", 4), text("Reserved2", 8), text("Reserved3", 8),
	number("CursorPosition", 0), number("ErrorOffset", 0), number("InputItem", 0), number("Reserved4", 0),
}}

var ims = &bridge{"MQIIH", "IIH ", "MQIMS", []int{84}, []slot{
	number("Flags", 0), text("LTermOverride", 8), text("MFSMapName", 8), text("ReplyToFormat", 8),
	text("Authenticator", 8), octets("TranInstanceId", 16), text("TranState", 1),
	{"CommitMode", 1, "0"}, {"SecurityScope", 1, "C"}, text("Reserved", 1),
}}

func bridgeOf(format string) *bridge {
	for _, b := range []*bridge{cics, ims} {
		if b.format == format {
			return b
		}
	}
	return nil
}

func (b *bridge) readLink(self mqheader.Content, data []byte) (mqheader.Link, error) {
	l, err := mqheader.ReadLink(self, data)
	if err != nil {
		return l, err
	}
	l.Next.Encoding, l.Next.CCSID = self.Encoding, self.CCSID
	page, _ := codepage.Lookup(self.CCSID, self.Encoding) // ReadLink has found it
	if id, _ := page.Decode(data[:4]); id != b.id {
		return l, fmt.Errorf("the %s starts with %q, not %q", b.name, id, b.id)
	}
	if version := versionOf(l); int(version) != slices.Index(b.lengths, len(l.Data))+1 || version == 0 {
		return l, fmt.Errorf("the %s has version %d and a length of %d", b.name, version, len(l.Data))
	}
	return l, nil
}

func versionOf(l mqheader.Link) int32 {
	return int32(codepage.ByteOrder(l.Self.Encoding).Uint32(l.Data[4:]))
}

// A bridgeHeader holds the value of each slot, behind a pointer that a field can use.
type bridgeHeader struct {
	next    mqheader.Content
	version int32
	members []any
	fields  []field
}

func (b *bridge) newHeader(next mqheader.Content) *bridgeHeader {
	h := &bridgeHeader{next: next, version: int32(len(b.lengths))}
	format, encoding, ccsid := contentFields(&h.next)
	h.fields = []field{format, integer("Version", &h.version), encoding, ccsid}
	for _, s := range b.slots {
		switch initial := s.value.(type) {
		case int32:
			h.members, h.fields = append(h.members, &initial), append(h.fields, integer(s.name, &initial))
		case string:
			h.members, h.fields = append(h.members, &initial), append(h.fields, padded(s.name, &initial, s.width))
		default:
			data := make([]byte, s.width)
			h.members, h.fields = append(h.members, data), append(h.fields, identifier(s.name, data))
		}
	}
	return h
}

func (b *bridge) fill(folder *tree.Element, l mqheader.Link) (err error) {
	h := b.newHeader(l.Next)
	h.version = versionOf(l)
	page, _ := codepage.Lookup(l.Self.CCSID, l.Self.Encoding) // readLink has found it
	rest, count := l.Data[bridgeOpening:], 0
	for ; len(rest) > 0; count++ {
		data := rest[:b.slots[count].width]
		switch member := h.members[count].(type) {
		case *int32:
			*member = int32(codepage.ByteOrder(l.Self.Encoding).Uint32(data))
		case *string:
			if *member, err = page.Decode(data); err != nil {
				return fmt.Errorf("%s: %w", b.slots[count].name, err)
			}
		case []byte:
			copy(member, data)
		}
		rest = rest[len(data):]
	}
	return appendFields(folder, h.fields[:len(h.fields)-len(b.slots)+count])
}

func (b *bridge) write(folder *tree.Element, self, next mqheader.Content) (mqheader.Link, error) {
	h := b.newHeader(next)
	if err := readFields(folder, h.fields); err != nil {
		return mqheader.Link{}, err
	}
	if h.next.Encoding != 0 {
		self.Encoding = h.next.Encoding
	}
	if h.next.CCSID > 0 {
		self.CCSID = h.next.CCSID
	}
	return b.encode(h, self)
}

// convert returns the header encoded as what now follows it is.
func (b *bridge) convert(folder *tree.Element, next mqheader.Content) (mqheader.Link, error) {
	h := b.newHeader(next)
	if err := readFields(folder, h.fields); err != nil {
		return mqheader.Link{}, err
	}
	next.Format = b.format
	return b.encode(h, next)
}

func (b *bridge) encode(h *bridgeHeader, self mqheader.Content) (mqheader.Link, error) {
	if h.version < 1 || int(h.version) > len(b.lengths) {
		return mqheader.Link{}, fmt.Errorf("it has no Version %d", h.version)
	}
	page, err := codepage.Lookup(self.CCSID, self.Encoding)
	if err != nil {
		return mqheader.Link{}, err
	}
	length := b.lengths[h.version-1]
	slots := slices.Concat([]slot{text("StrucId", 4), {width: 4}, {width: 4}, {width: 4}, {width: 4}, text("Format", 8)}, b.slots)
	members := slices.Concat([]any{&b.id, &h.version, new(int32(length)), &self.Encoding, &self.CCSID, &h.next.Format}, h.members)

	data := make([]byte, length)
	for i, rest := 0, data; len(rest) > 0; i++ {
		switch field := rest[:slots[i].width]; member := members[i].(type) {
		case *int32:
			codepage.ByteOrder(self.Encoding).PutUint32(field, uint32(*member))
		case *string:
			encoded, err := page.Encode(nil, *member+strings.Repeat(" ", len(field)))
			if err != nil || len(encoded) > 2*len(field) {
				return mqheader.Link{}, fmt.Errorf("its %s, %q, does not fit in %d bytes of CCSID %d", slots[i].name, *member, len(field), self.CCSID)
			}
			copy(field, encoded)
		case []byte:
			copy(field, member)
		}
		rest = rest[slots[i].width:]
	}
	return b.readLink(self, data)
}
