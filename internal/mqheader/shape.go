package mqheader

import (
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// A shape is what is fixed about one kind of structure.
type shape struct {
	name     string
	id       string // StrucId, or "" if it is not known
	version  int32  // the version that is written
	reason   mq.Reason
	length   int  // of the fixed part
	variable bool // StrucLength follows Version
	next     int  // where it describes what follows it

	// fields lists the fixed part for conversion: a width for text, minus a
	// width for bytes, and long for an integer.
	fields []int
}

const (
	long          = 0
	contentLength = 16
)

var (
	descriptorShape = &shape{name: "MQMD", id: "MD", version: 2, reason: mq.ErrDescriptor, length: DescriptorLength1}
	otherShape      = &shape{name: "header", reason: mq.ErrHeader, length: 28, variable: true, next: 12}

	deadLetterShape = &shape{name: "MQDLH", id: "DLH", version: 1, reason: mq.ErrDeadLetterHeader, length: DeadLetterLength, next: 108,
		fields: []int{4, long, long, 48, 48, long, long, 8, long, 28, 8, 8}}
	transmissionShape = &shape{name: "MQXQH", id: "XQH", version: 1, reason: mq.ErrTransmissionHeader, length: TransmissionLength, next: 128,
		fields: []int{4, long, 48, 48, 4, long, long, long, long, long, long, long, 8, long, long, -48, long, 48, 48, 12, -32, 32, long, 28, 8, 8, 4}}
	extensionShape = &shape{name: "MQMDE", id: "MDE", version: 2, reason: mq.ErrDescriptorExtension, length: extensionLength, variable: true, next: 12,
		fields: []int{4, long, long, long, long, 8, long, -24, long, long, long, long}}
	rfhShape = &shape{name: "MQRFH", id: "RFH", version: 1, reason: mq.ErrRFH, length: rfhLength, variable: true, next: 12}

	rfh2Shape = &shape{name: "MQRFH2", id: "RFH", version: 2, reason: mq.ErrRFH, length: rfh2Length, variable: true, next: 12}

	triggerShape = &shape{name: "MQTM", id: "TM", version: 1, reason: mq.ErrTriggerMessage, length: TriggerLength,
		fields: []int{4, long, 48, 48, 64, long, 256, 128, 128}}
)

func shapeOf(format string) *shape {
	switch format {
	case mq.FormatDeadLetter:
		return deadLetterShape
	case FormatTransmission:
		return transmissionShape
	case FormatExtension:
		return extensionShape
	case FormatRFH:
		return rfhShape
	case mq.FormatRFH2:
		return rfh2Shape
	}
	return otherShape
}

// Name returns the name of the header's structure, such as MQRFH2.
func (l Link) Name() string {
	if s := shapeOf(l.Self.Format); s != otherShape {
		return s.name
	}
	return "MQ" + strings.TrimPrefix(l.Self.Format, "MQH")
}
