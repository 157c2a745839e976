package pcf

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/mq"
)

// Append appends the message in this encoding and code page.
func (m Message) Append(dst []byte, encoding, ccsid int32) ([]byte, error) {
	page, err := codepage.Lookup(ccsid, encoding)
	if err != nil {
		return nil, mq.Errorf(mq.ErrTargetCCSID, "PCF cannot be written: %w", err)
	}
	w := writer{order: codepage.ByteOrder(encoding), page: page, ccsid: ccsid, data: dst}
	control := int32(1)
	if m.NotLast {
		control = 0
	}
	w.integers(int32(m.Type), headerLength, cmp.Or(m.Version, m.Parameters.version()), m.Command, cmp.Or(m.SequenceNumber, 1),
		control, m.CompletionCode, int32(m.Reason), int32(len(m.Parameters)))
	err = w.parameters(m.Parameters)
	return w.data, err
}

// NewMessage returns a datagram of this format that holds m, in the native
// encoding and UTF-8. It fails only for a Parameter of no known Type.
func (m Message) NewMessage(format string) (*mq.Message, error) {
	data, err := m.Append(nil, mq.EncodingNative, mq.CCSIDUTF8)
	message := mq.NewMessage(data)
	message.Format, message.CCSID = format, mq.CCSIDUTF8
	return message, err
}

// Convert returns PCF data in another encoding and code page.
func Convert(data []byte, fromEncoding, fromCCSID, encoding, ccsid int32) ([]byte, error) {
	m, err := Read(data, fromEncoding, fromCCSID)
	if err != nil {
		return nil, err
	}
	return m.Append(make([]byte, 0, len(data)), encoding, ccsid)
}

func (ps Parameters) version() int32 {
	version := int32(1)
	for _, p := range ps {
		version = max(version, layouts[p.Type].version)
	}
	return version
}

type writer struct {
	order binary.ByteOrder
	page  codepage.Page
	ccsid int32
	data  []byte
}

func (w *writer) integers(numbers ...int32) {
	for _, n := range numbers {
		w.data = append(w.data, 0, 0, 0, 0)
		w.order.PutUint32(w.data[len(w.data)-4:], uint32(n))
	}
}

func (w *writer) parameters(parameters Parameters) error {
	for _, p := range parameters {
		if err := w.parameter(p); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) parameter(p Parameter) error {
	l, known := layouts[p.Type]
	count := len(p.Ints) + len(p.Strings) + len(p.Members)
	if !known || !l.counted && count != 1 {
		return mq.Errorf(mq.ErrStructureType, "parameter id %d cannot be of type %d with %d values", p.ID, p.Type, count)
	}
	start := len(w.data)
	w.integers(int32(p.Type), 0, int32(p.ID))
	if l.operator {
		w.integers(p.Operator)
	}
	if l.text {
		w.integers(w.ccsid)
	}
	if l.counted {
		w.integers(int32(count))
	} else if p.Type == TypeInt64 {
		w.integers(0)
	}
	for _, n := range p.Ints {
		if l.intSize == 4 {
			w.integers(int32(n))
			continue
		}
		w.integers(0, 0)
		w.order.PutUint64(w.data[len(w.data)-8:], uint64(n))
	}
	if l.badString != 0 {
		if err := w.strings(p.Strings, l.text); err != nil {
			return mq.Errorf(mq.ErrNotConverted, "parameter id %d cannot be written: %w", p.ID, err)
		}
	}
	w.data = append(w.data, make([]byte, (start-len(w.data))&3)...)
	w.order.PutUint32(w.data[start+4:], uint32(len(w.data)-start))
	return w.parameters(p.Members)
}

// strings writes StringLength and the items, each padded with blanks to the longest.
func (w *writer) strings(items []string, text bool) error {
	if !text {
		w.integers(int32(len(items[0])))
		w.data = append(w.data, items[0]...)
		return nil
	}
	blank, err := w.page.Encode(nil, " ")
	encoded, longest := make([][]byte, len(items)), 0
	for i := 0; i < len(items) && err == nil; i++ {
		encoded[i], err = w.page.Encode(nil, items[i])
		longest = max(longest, len(encoded[i]))
	}
	if err != nil {
		return err
	}
	w.integers(int32(longest))
	for _, item := range encoded {
		w.data = append(append(w.data, item...), strings.Repeat(string(blank), (longest-len(item))/len(blank))...)
	}
	return nil
}
