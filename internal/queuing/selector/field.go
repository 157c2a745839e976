package selector

import (
	"encoding/hex"
	"strings"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// A field is a name that the descriptor answers, where a property would.
type field struct {
	kind     kind
	read     func(*mq.Message) value
	unstable bool // it changes while the message is on a queue

	indexed bool
	index   int

	// against, if set, rewrites a comparison of the field with a literal.
	against func(field, literal expression) (expression, expression)
}

// The ids that queues are indexed by.
const (
	messageIndex = iota
	correlationIndex
)

const descriptorPrefix = "Root.MQMD."

func (p *parser) name(t token) expression {
	name, inDescriptor := strings.CutPrefix(t.text, descriptorPrefix)
	f := jmsFields[name]
	if inDescriptor {
		if f = descriptorFields[name]; f == nil {
			p.fail(t.offset, "the descriptor has no field %s; names are case-sensitive, as in %sMsgId", name, descriptorPrefix)
		}
	}
	if f != nil {
		p.unstable = p.unstable || f.unstable
		return f.at(t.offset)
	}
	if strings.HasPrefix(name, "Root.") {
		p.fail(t.offset, "a selector reads only properties and %s fields, not the body", descriptorPrefix)
	}
	name = mq.PropertyName(name)
	return expression{evaluate: func(m *mq.Message) value { return property(m, name) }, offset: t.offset}
}

func (f *field) at(offset int) expression {
	return expression{evaluate: f.read, kind: f.kind, offset: offset, field: f}
}

func property(m *mq.Message, name string) value {
	found, _ := m.Properties.Get(name)
	switch v := found.(type) {
	case bool:
		return boolean(v)
	case int8:
		return integer(v)
	case int16:
		return integer(v)
	case int32:
		return integer(v)
	case int64:
		return integer(v)
	case int:
		return integer(int64(v))
	case float32:
		return float(float64(v))
	case float64:
		return float(v)
	case string:
		return text(v)
	case []byte:
		return bytes(v)
	}
	return unknown
}

func numberField[T ~int32 | ~int64](read func(*mq.Message) T) *field {
	return &field{kind: integerKind, read: func(m *mq.Message) value { return integer(read(m)) }}
}

func booleanField(read func(*mq.Message) bool) *field {
	return &field{kind: booleanKind, read: func(m *mq.Message) value { return boolean(read(m)) }}
}

// textField ignores the blanks that pad the field in an MQMD, on both sides of a comparison.
func textField(read func(*mq.Message) string) *field {
	trimmed := func(s string) value { return text(strings.TrimRight(s, " ")) }
	return &field{
		kind: stringKind,
		read: func(m *mq.Message) value { return trimmed(read(m)) },
		against: func(f, other expression) (expression, expression) {
			if other.kind == stringKind {
				other = literal(other.offset, trimmed(other.literal.text))
			}
			return f, other
		},
	}
}

func bytesField(read func(*mq.Message) []byte) *field {
	return &field{kind: bytesKind, read: func(m *mq.Message) value { return bytes(read(m)) }}
}

func (f *field) changing() *field {
	f.unstable = true
	return f
}

func (f *field) indexedAs(index int) *field {
	f.indexed, f.index = true, index
	return f
}

func putDate(m *mq.Message) string {
	date, _ := mqheader.FormatStamp(m.PutTime)
	return date
}

func putTime(m *mq.Message) string {
	_, clock := mqheader.FormatStamp(m.PutTime)
	return clock
}

var descriptorFields = map[string]*field{
	"Report":           numberField(func(m *mq.Message) mq.Report { return m.Report }),
	"MsgType":          numberField(func(m *mq.Message) mq.MessageType { return m.Type }),
	"Expiry":           numberField(func(m *mq.Message) int32 { return m.Expiry }).changing(),
	"Feedback":         numberField(func(m *mq.Message) int32 { return m.Feedback }),
	"Encoding":         numberField(func(m *mq.Message) int32 { return m.Encoding }),
	"CodedCharSetId":   numberField(func(m *mq.Message) int32 { return m.CCSID }),
	"Format":           textField(func(m *mq.Message) string { return m.Format }),
	"Priority":         numberField(func(m *mq.Message) int32 { return m.Priority }),
	"Persistence":      numberField(func(m *mq.Message) mq.Persistence { return m.Persistence }),
	"MsgId":            bytesField(func(m *mq.Message) []byte { return m.MessageID[:] }).indexedAs(messageIndex),
	"CorrelId":         bytesField(func(m *mq.Message) []byte { return m.CorrelationID[:] }).indexedAs(correlationIndex),
	"BackoutCount":     numberField(func(m *mq.Message) int32 { return m.BackoutCount }).changing(),
	"ReplyToQ":         textField(func(m *mq.Message) string { return m.ReplyToQueue }),
	"ReplyToQMgr":      textField(func(m *mq.Message) string { return m.ReplyToQueueManager }),
	"UserIdentifier":   textField(func(m *mq.Message) string { return m.UserID }),
	"AccountingToken":  bytesField(func(m *mq.Message) []byte { return m.AccountingToken[:] }),
	"ApplIdentityData": textField(func(m *mq.Message) string { return m.ApplIdentity }),
	"PutApplType":      numberField(func(m *mq.Message) int32 { return m.PutApplType }),
	"PutApplName":      textField(func(m *mq.Message) string { return m.PutApplName }),
	"PutDate":          textField(putDate),
	"PutTime":          textField(putTime),
	"ApplOriginData":   textField(func(m *mq.Message) string { return m.ApplOrigin }),
	"GroupId":          bytesField(func(m *mq.Message) []byte { return m.GroupID[:] }),
	"MsgSeqNumber":     numberField(func(m *mq.Message) int32 { return m.SequenceNumber }),
	"Offset":           numberField(func(m *mq.Message) int32 { return m.Offset }),
	"MsgFlags":         numberField(func(m *mq.Message) int32 { return m.Flags }),
	"OriginalLength":   numberField(func(m *mq.Message) int32 { return m.OriginalLength }),
}

var jmsFields = map[string]*field{
	"JMSMessageID":     jmsID("", descriptorFields["MsgId"]),
	"JMSCorrelationID": jmsID("jms.Cid", descriptorFields["CorrelId"]),
	"JMSXGroupID":      jmsID("jms.Gid", descriptorFields["GroupId"]),
	"JMSPriority":      descriptorFields["Priority"],
	"JMSXUserID":       descriptorFields["UserIdentifier"],
	"JMSXAppID":        descriptorFields["PutApplName"],
	"JMSDeliveryMode": textField(func(m *mq.Message) string {
		if m.Persistence == mq.Persistent {
			return "PERSISTENT"
		}
		return "NON_PERSISTENT"
	}),
	"JMSTimestamp": sentOr("jms.Tms", func(m *mq.Message) value {
		return integer(max(m.PutTime.UnixMilli(), 0))
	}),
	"JMSExpiration": sentOr("jms.Exp", func(*mq.Message) value { return value{kind: integerKind} }),
	"JMSXGroupSeq": sentOr("jms.Seq", func(m *mq.Message) value {
		if m.Flags&(mq.FlagInGroup|mq.FlagLastInGroup) == 0 {
			return unknown
		}
		return integer(m.SequenceNumber)
	}),
	"JMSRedelivered":    booleanField(func(m *mq.Message) bool { return m.BackoutCount > 0 }).changing(),
	"JMSXDeliveryCount": numberField(func(m *mq.Message) int64 { return int64(m.BackoutCount) + 1 }).changing(),

	"JMS_IBM_Format":            descriptorFields["Format"],
	"JMS_IBM_MsgType":           descriptorFields["MsgType"],
	"JMS_IBM_Feedback":          descriptorFields["Feedback"],
	"JMS_IBM_Encoding":          descriptorFields["Encoding"],
	"JMS_IBM_PutApplType":       descriptorFields["PutApplType"],
	"JMS_IBM_PutDate":           descriptorFields["PutDate"],
	"JMS_IBM_PutTime":           descriptorFields["PutTime"],
	"JMS_IBM_Last_Msg_In_Group": booleanField(func(m *mq.Message) bool { return m.Flags&mq.FlagLastInGroup != 0 }),

	// A kind of report has three bits, which also say how much data it carries.
	"JMS_IBM_Report_Exception":      reportField(mq.ReportExceptionWithFullData),
	"JMS_IBM_Report_Expiration":     reportField(mq.ReportExpirationWithFullData),
	"JMS_IBM_Report_COA":            reportField(mq.ReportArrivalWithFullData),
	"JMS_IBM_Report_COD":            reportField(mq.ReportDeliveryWithFullData),
	"JMS_IBM_Report_PAN":            reportField(mq.ReportPositiveAction),
	"JMS_IBM_Report_NAN":            reportField(mq.ReportNegativeAction),
	"JMS_IBM_Report_Pass_Msg_ID":    reportField(mq.ReportPassMessageID),
	"JMS_IBM_Report_Pass_Correl_ID": reportField(mq.ReportPassCorrelationID),
	"JMS_IBM_Report_Discard_Msg":    reportField(mq.ReportDiscardMessage),
}

func reportField(bits mq.Report) *field {
	return &field{kind: integerKind, read: func(m *mq.Message) value {
		if m.Report&bits == 0 {
			return unknown
		}
		return integer(m.Report & bits)
	}}
}

// sentOr is a number that a JMS sender gives as a property, and others do not.
func sentOr(name string, otherwise func(*mq.Message) value) *field {
	return &field{kind: integerKind, read: func(m *mq.Message) value {
		if sent := property(m, name); sent.kind == integerKind {
			return sent
		}
		return otherwise(m)
	}}
}

// jmsID is an id as JMS shows it: the sender's own string, which is in a property,
// or "ID:" and the descriptor's id in hexadecimal. A literal of the second form is
// compared with the descriptor's bytes, so that its case does not matter and an
// index can find it.
func jmsID(sent string, id *field) *field {
	none := bytes(make([]byte, len(mq.ID{})))
	raw := *id
	raw.read = func(m *mq.Message) value {
		if v := id.read(m); v != none {
			return v
		}
		return unknown
	}
	return &field{
		kind: stringKind,
		read: func(m *mq.Message) value {
			if own := property(m, sent); own.kind == stringKind {
				return own
			}
			if v := raw.read(m); v != unknown {
				return text("ID:" + hex.EncodeToString([]byte(v.text)))
			}
			return unknown
		},
		against: func(f, other expression) (expression, expression) {
			var padded mq.ID
			digits, found := strings.CutPrefix(other.literal.text, "ID:")
			data, err := hex.DecodeString(digits)
			if other.kind != stringKind || !found || err != nil || copy(padded[:], data) < len(data) {
				return f, other
			}
			return raw.at(f.offset), literal(other.offset, bytes(padded[:]))
		},
	}
}
