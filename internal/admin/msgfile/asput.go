package msgfile

// The format has no place for properties but an MQRFH2 in the data, and a message
// that came back with one would be another message: longer, and of another format.
// So a Writer adds comments that undo the change, which dmpmqmsg passes over:
//
//	* As put: 96 5c1e0a77 546 1208 "MQSTR" ""
//	* Property: "qty" "i8" "7" 0 false
//
// The first gives the length and CRC-32 of the headers in the data, then the encoding,
// CCSID and format of the message as it was put, and its own headers in hexadecimal.
// Each other gives a name, type, value, copy options and whether it is user context.

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

const (
	asPutMark      = "* As put: "
	asPutFields    = "%d %x %d %d %q %q"
	propertyMark   = "* Property: "
	propertyFields = "%q %q %q %d %t"
	nullType       = "null"
)

// fold returns the message with its properties in its data, and the lines that undo that.
func fold(message *mq.Message) (_ *mq.Message, comments []byte, err error) {
	if len(message.Properties) == 0 {
		return message, nil, nil
	}
	folded := *message
	if mqheader.InsertProperties(&folded) != nil { // then only the comments have them
		folded = *message
	}
	chain, _ := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body) // what cannot be read is the body
	own, written := message.Body[:len(message.Body)-len(chain.Body)], folded.Body[:len(folded.Body)-len(chain.Body)]
	comments = fmt.Appendf(nil, "\n"+asPutMark+asPutFields,
		len(written), crc32.ChecksumIEEE(written), message.Encoding, message.CCSID, message.Format, hex.EncodeToString(own))
	for _, p := range message.Properties {
		dataType, value := nullType, ""
		if p.Value != nil {
			if dataType, value, err = mqheader.FormatValue(p.Value); err != nil {
				return nil, nil, err
			}
		}
		comments = fmt.Appendf(comments, "\n"+propertyMark+propertyFields, p.Name, dataType, value, p.Copy, p.UserContext)
	}
	return &folded, comments, nil
}

// unfold takes the fields of an "As put" line, which follows the data.
func (r *reader) unfold(fields string) error {
	var length, sum uint32
	var digits string
	d := &r.record.Descriptor
	if _, err := fmt.Sscanf(fields, asPutFields, &length, &sum, &d.Encoding, &d.CCSID, &d.Format, &digits); err != nil {
		return fmt.Errorf("the As put line cannot be read: %w", err)
	}
	own, err := hex.DecodeString(digits)
	if err != nil || int64(length) > int64(len(r.body)) || crc32.ChecksumIEEE(r.body[:length]) != sum {
		return errors.New("the message's headers have been edited; to load them as they stand, remove its As put and Property lines")
	}
	r.body = slices.Replace(r.body, 0, int(length), own...)
	return nil
}

func (r *reader) property(fields string) error {
	var p mq.Property
	var dataType, value string
	_, err := fmt.Sscanf(fields, propertyFields, &p.Name, &dataType, &value, &p.Copy, &p.UserContext)
	if err == nil && dataType != nullType {
		p.Value, err = mqheader.ParseValue(dataType, value)
	}
	if err != nil {
		return fmt.Errorf("the Property line cannot be read: %w", err)
	}
	if r.properties = append(r.properties, p); len(r.properties) > mqheader.MaxProperties {
		return fmt.Errorf("the message has more than the limit of %d properties", mqheader.MaxProperties)
	}
	return nil
}
