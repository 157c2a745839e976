// Package msgfile reads and writes the message files of IBM's dmpmqmsg, once
// called qload. The first character of a line says what it is:
//
//	A MST 8       a field of the descriptor
//	X 48690A      data, in hexadecimal
//	S "say ~"hi~""  data, as text; ~ escapes " and itself
//	T a line      data, as text, and a line feed
//	N             a new message, with the fields of the one before
//	* anything    a comment
//
// A message is its A lines and then at least one line of data. Properties
// travel in the data, as an MQRFH2; asput.go says how they get out again.
//
// The format does not mark a message's end, so a file that was cut short would
// yield a short message. A Writer therefore ends each with a comment, and a
// Reader insists on that comment in a file that a Writer began.
package msgfile

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

const (
	banner       = "* Sluice message file, in the format of dmpmqmsg"
	endOfMessage = "* End of message"
)

// A record is a descriptor as the file has it.
type record struct {
	mq.Descriptor
	version    int32
	date, time string
}

// A field is one kind of A line. Exactly one of number, bytes and text is set.
type field struct {
	code   string
	number *int32
	bytes  []byte
	text   *string
	width  int  // of text
	inHex  bool // the text is written in hexadecimal
}

// fields lists the A lines in the order that they are written.
func (r *record) fields() []field {
	return []field{
		{code: "VER", number: &r.version},
		{code: "RPT", number: (*int32)(&r.Report)},
		{code: "MST", number: (*int32)(&r.Type)},
		{code: "EXP", number: &r.Expiry},
		{code: "FDB", number: &r.Feedback},
		{code: "ENC", number: &r.Encoding},
		{code: "CCS", number: &r.CCSID},
		{code: "FMT", text: &r.Format, width: 8},
		{code: "PRI", number: &r.Priority},
		{code: "PER", number: (*int32)(&r.Persistence)},
		{code: "MSI", bytes: r.MessageID[:]},
		{code: "COI", bytes: r.CorrelationID[:]},
		{code: "BOC", number: &r.BackoutCount},
		{code: "RTQ", text: &r.ReplyToQueue, width: 48},
		{code: "RTM", text: &r.ReplyToQueueManager, width: 48},
		{code: "USR", text: &r.UserID, width: 12},
		{code: "ACC", bytes: r.AccountingToken[:]},
		{code: "AIX", text: &r.ApplIdentity, width: 32, inHex: true},
		{code: "PAT", number: &r.PutApplType},
		{code: "PAN", text: &r.PutApplName, width: 28},
		{code: "PTD", text: &r.date, width: 8},
		{code: "PTT", text: &r.time, width: 8},
		{code: "AOX", text: &r.ApplOrigin, width: 4, inHex: true},
		{code: "GRP", bytes: r.GroupID[:]},
		{code: "MSQ", number: &r.SequenceNumber},
		{code: "OFF", number: &r.Offset},
		{code: "MSF", number: &r.Flags},
		{code: "ORL", number: &r.OriginalLength},
	}
}

// Older files have these two fields as text.
func (r *record) olderFields() []field {
	return []field{{code: "AID", text: &r.ApplIdentity, width: 32}, {code: "AOD", text: &r.ApplOrigin, width: 4}}
}

// append writes a line end inside text as a blank: it would otherwise let a
// message's sender write lines of the file.
func (f field) append(line []byte) []byte {
	if f.number != nil {
		return strconv.AppendInt(line, int64(*f.number), 10)
	}
	if f.text == nil {
		return appendHex(line, f.bytes)
	}
	padded := *f.text + strings.Repeat(" ", max(0, f.width-len(*f.text)))
	if f.inHex {
		return appendHex(line, []byte(padded))
	}
	return append(line, withoutLineEnds.Replace(padded)...)
}

var withoutLineEnds = strings.NewReplacer("\n", " ", "\r", " ")

func appendHex(line, data []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, b := range data {
		line = append(line, digits[b>>4], digits[b&15])
	}
	return line
}

func (f field) set(value string) error {
	if f.number != nil {
		n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
		if *f.number = int32(n); err != nil {
			return fmt.Errorf("%s needs a number, not %.40q", f.code, value)
		}
		return nil
	}
	if f.text == nil || f.inHex {
		data, err := hex.DecodeString(strings.TrimSpace(value))
		if width := max(f.width, len(f.bytes)); err != nil || len(data) > width {
			return fmt.Errorf("%s needs up to %d hexadecimal digits, not %.70q", f.code, 2*width, value)
		}
		if value = string(data); f.text == nil {
			clear(f.bytes[copy(f.bytes, data):])
			return nil
		}
	}
	if *f.text = strings.TrimRight(value, " \x00"); len(*f.text) > f.width {
		return fmt.Errorf("%s holds %d bytes at most, and %.60q is longer", f.code, f.width, *f.text)
	}
	return nil
}
