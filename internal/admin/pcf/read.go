package pcf

import (
	"encoding/binary"
	"strings"

	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/mq"
)

// Read reads data, written in this encoding and code page. Its errors carry the
// MQRCCF_ reason that a command server answers with. With an error, the result
// still has as much of the header as was there.
func Read(data []byte, encoding, ccsid int32) (Message, error) {
	r := reader{order: codepage.ByteOrder(encoding), encoding: encoding, ccsid: ccsid}
	if len(data) < headerLength {
		return Message{}, mq.Errorf(mq.ErrCommandMessageLength, "the message has %d bytes, and an MQCFH needs %d", len(data), headerLength)
	}
	var header [9]int32
	for i := range header {
		header[i] = r.integer(&data)
	}
	length, control, count := header[1], header[5], header[8]
	m := Message{
		Type: Type(header[0]), Version: header[2], Command: header[3], SequenceNumber: header[4],
		NotLast: control == 0, CompletionCode: header[6], Reason: mq.Reason(header[7]),
	}
	switch {
	case length != headerLength:
		return m, mq.Errorf(mq.ErrCFHLength, "the MQCFH gives its length as %d, not %d", length, headerLength)
	case m.Version < 1 || m.Version > 3:
		return m, mq.Errorf(mq.ErrCFHVersion, "the MQCFH has version %d, not 1, 2 or 3", m.Version)
	case control != 0 && control != 1:
		return m, mq.Errorf(mq.ErrCFHControl, "the MQCFH has a Control of %d, not 0 or 1", control)
	case count < 0:
		return m, mq.Errorf(mq.ErrCFHParameterCount, "the MQCFH counts %d parameters", count)
	}
	parameters, err := r.parameters(&data, count, 0)
	if err == nil && len(data) > 0 {
		err = mq.Errorf(mq.ErrCommandMessageLength, "%d bytes follow the %d parameters that the MQCFH counts", len(data), count)
	}
	if err == nil {
		m.Parameters = parameters
	}
	return m, err
}

// ReadMessage is Read for a message whose data is all PCF.
func ReadMessage(message *mq.Message) (Message, error) {
	return Read(message.Body, message.Encoding, message.CCSID)
}

type reader struct {
	order           binary.ByteOrder
	encoding, ccsid int32
	count, items    int
}

// integer takes an integer that the caller knows is there.
func (r *reader) integer(data *[]byte) int32 {
	n := int32(r.order.Uint32(*data))
	*data = (*data)[4:]
	return n
}

func (r *reader) parameters(data *[]byte, count int32, depth int) (Parameters, error) {
	if depth > MaxNesting {
		return nil, mq.Errorf(mq.ErrCFGRParameterCount, "groups are nested deeper than the limit of %d", MaxNesting)
	}
	var parameters Parameters
	for range count {
		if r.count++; r.count > MaxParameters {
			return nil, mq.Errorf(mq.ErrTooManyParameters, "the message has more than the limit of %d parameters", MaxParameters)
		}
		p, err := r.parameter(data, depth)
		if err != nil {
			return nil, err
		}
		parameters = append(parameters, p)
	}
	return parameters, nil
}

func (r *reader) parameter(data *[]byte, depth int) (p Parameter, err error) {
	const opening = 12
	if len(*data) < opening {
		return p, mq.Errorf(mq.ErrCommandMessageLength, "the message ends before parameter %d", r.count)
	}
	p.Type = Type(r.integer(data))
	length := int(r.integer(data))
	p.ID = mq.Selector(r.integer(data))
	l, known := layouts[p.Type]
	if !known {
		return p, mq.Errorf(mq.ErrStructureType, "parameter %d has the unknown type %d", r.count, p.Type)
	}
	wrong := func(reason mq.Reason, field string, value int) error {
		return mq.Errorf(reason, "the %s for parameter id %d cannot have a %s of %d", l.name, p.ID, field, value)
	}
	if length < opening || length%4 != 0 || length-opening > len(*data) {
		return p, wrong(l.badLength, "StrucLength", length)
	}
	body := (*data)[:length-opening]
	*data = (*data)[len(body):]

	short := false
	field := func(present bool, otherwise int) int {
		if short = short || present && len(body) < 4; !present || short {
			return otherwise
		}
		return int(r.integer(&body))
	}
	p.Operator = int32(field(l.operator, 0))
	ccsid := int32(field(l.text, 0))
	count := field(l.counted, 1)
	field(p.Type == TypeInt64, 0) // Reserved
	size := field(l.badString != 0, l.intSize)
	switch {
	case count < 0 || l.counted && count > MaxItems-r.items:
		return p, wrong(l.badCount, "count", count)
	case size < 0 || l.intSize == 0 && int64(count)*int64(size) > int64(len(body)):
		return p, wrong(l.badString, "string length", size)
	case short || l.badString == 0 && count*size != len(body):
		return p, wrong(l.badLength, "StrucLength", length)
	case p.Type == TypeGroup:
		p.Members, err = r.parameters(data, int32(count), depth+1)
		return p, err
	case l.counted:
		r.items += count
	}
	return p, r.values(&p, l, body, count, size, ccsid)
}

func (r *reader) values(p *Parameter, l layout, body []byte, count, size int, ccsid int32) error {
	var page codepage.Page
	if l.text {
		if ccsid == 0 {
			ccsid = r.ccsid
		}
		var err error
		if page, err = codepage.Lookup(ccsid, r.encoding); err != nil {
			return mq.Errorf(mq.ErrCommandCCSID, "the %s for parameter id %d cannot be read: %w", l.name, p.ID, err)
		}
	}
	for i := range count {
		switch item := body[i*size:][:size]; {
		case l.intSize == 4:
			p.Ints = append(p.Ints, int64(r.integer(&item)))
		case l.intSize == 8:
			p.Ints = append(p.Ints, int64(r.order.Uint64(item)))
		case l.text:
			text, err := page.Decode(item)
			if err != nil {
				return mq.Errorf(mq.ErrCommandCCSID, "the %s for parameter id %d cannot be read: %w", l.name, p.ID, err)
			}
			p.Strings = append(p.Strings, strings.Clone(text))
		default:
			p.Strings = append(p.Strings, string(item))
		}
	}
	return nil
}
