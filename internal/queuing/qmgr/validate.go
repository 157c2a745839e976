package qmgr

import (
	"fmt"
	"math"

	"github.com/sluicemq/sluice/mq"
)

const (
	userIDLength   = 12
	applNameLength = 28
	ccsidEmbedded  = -1 // the body names its own code pages, as PCF does
	// maxCode bounds expiries, message types and feedback codes.
	maxCode = 999_999_999

	// The reports that need a queue to go to.
	anyReport = mq.ReportArrival | mq.ReportDelivery | mq.ReportExpiration | mq.ReportException |
		mq.ReportPositiveAction | mq.ReportNegativeAction
	// MQI's rule is to refuse an unknown bit in some parts of a field, and to pass on the rest.
	refusedReports = 0x101c0000
	refusedFlags   = 0x00000fe0
)

// A textField is a string in the descriptor, with IBM's name and length for it.
type textField struct {
	value  *string
	name   string
	length int
}

// textFields lists them in the order they are stored.
func textFields(d *mq.Descriptor) [7]textField {
	return [...]textField{
		{&d.Format, "Format", 8},
		{&d.ReplyToQueue, "ReplyToQ", 48},
		{&d.ReplyToQueueManager, "ReplyToQMgr", 48},
		{&d.UserID, "UserIdentifier", userIDLength},
		{&d.ApplIdentity, "ApplIdentityData", 32},
		{&d.PutApplName, "PutApplName", applNameLength},
		{&d.ApplOrigin, "ApplOriginData", 4},
	}
}

// validate strips the padding from a descriptor's strings, and says what is
// wrong with it, if anything.
func validate(d *mq.Descriptor) (reason mq.Reason, problem string) {
	for _, field := range textFields(d) {
		if *field.value == "" {
			continue
		}
		if *field.value = unpadded(*field.value); len(*field.value) > field.length {
			// Formatting the name would move every put's descriptor to the heap.
			return mq.ErrDescriptor, field.name + fmt.Sprintf(" has %d bytes, and the field holds %d", len(*field.value), field.length)
		}
	}
	switch {
	case d.Type < 1 || d.Type > maxCode:
		return mq.ErrMessageType, fmt.Sprintf("MsgType is %d, not between 1 and %d; in Go, start from mq.NewMessage", d.Type, maxCode)
	case d.Expiry != mq.ExpiryUnlimited && (d.Expiry < 1 || d.Expiry > maxCode):
		return mq.ErrExpiry, fmt.Sprintf("Expiry is %d; give 1 to %d tenths of a second, or -1 for none", d.Expiry, maxCode)
	case d.Feedback < 0 || d.Feedback > maxCode:
		return mq.ErrFeedback, fmt.Sprintf("Feedback is %d, not between 0 and %d", d.Feedback, maxCode)
	case d.CCSID < ccsidEmbedded || d.CCSID > math.MaxUint16:
		return mq.ErrDescriptor, fmt.Sprintf("CodedCharSetId is %d; give 1 to 65535, or 0 for the queue manager's", d.CCSID)
	case d.Priority < mq.PriorityAsQueueDefault:
		return mq.ErrPriority, fmt.Sprintf("Priority is %d; give 0 to 9, or -1 for the queue's default", d.Priority)
	case d.Persistence < mq.NotPersistent || d.Persistence > mq.PersistenceAsQueueDefault:
		return mq.ErrPersistence, fmt.Sprintf("Persistence is %d; give 0, 1, or 2 for the queue's default", d.Persistence)
	case d.Report&refusedReports != 0:
		return mq.ErrReportOptions, fmt.Sprintf("the options %#x in Report are unknown", int32(d.Report&refusedReports))
	case d.Flags&refusedFlags != 0:
		return mq.ErrMessageFlags, fmt.Sprintf("the flags %#x in MsgFlags are unknown", d.Flags&refusedFlags)
	case d.ReplyToQueue == "" && (d.Type == mq.Request || d.Report&anyReport != 0):
		return mq.ErrMissingReplyToQueue, "the message asks for a reply or a report; name a queue for it in ReplyToQ"
	}
	return 0, ""
}
