package mq

// NewReply returns a reply to the message that d describes, with the ids that its
// Report options ask for, and its priority and persistence. Put it to d's ReplyToQueue.
func (d *Descriptor) NewReply(body []byte) *Message {
	reply := NewMessage(body)
	reply.Type, reply.Priority, reply.Persistence = Reply, d.Priority, d.Persistence
	reply.CorrelationID = d.MessageID
	if d.Report&ReportPassCorrelationID != 0 {
		reply.CorrelationID = d.CorrelationID
	}
	if d.Report&ReportPassMessageID != 0 {
		reply.MessageID = d.MessageID
	}
	if d.Report&ReportPassDiscardAndExpiry != 0 {
		reply.Report, reply.Expiry = d.Report&ReportDiscardMessage, d.Expiry
	}
	return reply
}

// NewReport is NewReply for a report, whose body is some or none of the message's data.
func (m *Message) NewReport(feedback int32, body []byte) *Message {
	report := m.NewReply(body)
	report.Type, report.Feedback = ReportMessage, feedback
	report.Encoding, report.CCSID, report.Format = m.Encoding, m.CCSID, m.Format
	report.GroupID, report.SequenceNumber, report.Offset, report.Flags = m.GroupID, m.SequenceNumber, m.Offset, m.Flags
	if report.OriginalLength = m.OriginalLength; m.OriginalLength == LengthUndefined {
		report.OriginalLength = int32(len(m.Body))
	}
	return report
}
