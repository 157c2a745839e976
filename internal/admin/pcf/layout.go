package pcf

import "github.com/sluicemq/sluice/mq"

// A message opens with the MQCFH:
//
//	0 Type   4 StrucLength   8 Version   12 Command   16 MsgSeqNumber
//	20 Control   24 CompCode   28 Reason   32 ParameterCount   36
//
// Each parameter opens with Type, StrucLength and Parameter, and goes on with
// those of these fields that its type has, padded to a multiple of four:
//
//	Operator   CodedCharSetId   Count   StringLength   values
//
// A group's members follow it, outside its StrucLength, and count as one with it.
const headerLength = 36

// The limits of one message.
const (
	MaxParameters = 1 << 16 // with those in groups
	MaxItems      = 1 << 20 // in all its lists
	MaxNesting    = 16
)

type layout struct {
	name     string
	version  int32 // of the MQCFH that it needs
	operator bool
	text     bool
	counted  bool
	intSize  int // 0 for strings

	// The reasons for a wrong StrucLength, Count and StringLength.
	badLength, badCount, badString mq.Reason
}

var layouts = map[Type]layout{
	TypeInt:       {name: "MQCFIN", version: 1, intSize: 4, badLength: mq.ErrCFINLength},
	TypeIntList:   {name: "MQCFIL", version: 1, intSize: 4, counted: true, badLength: mq.ErrCFILLength, badCount: mq.ErrCFILCount},
	TypeInt64:     {name: "MQCFIN64", version: 3, intSize: 8, badLength: mq.ErrCFINLength},
	TypeInt64List: {name: "MQCFIL64", version: 3, intSize: 8, counted: true, badLength: mq.ErrCFILLength, badCount: mq.ErrCFILCount},
	TypeIntFilter: {name: "MQCFIF", version: 3, intSize: 4, operator: true, badLength: mq.ErrCFIFLength},

	TypeText: {name: "MQCFST", version: 1, text: true, badLength: mq.ErrCFSTLength, badString: mq.ErrCFSTStringLength},
	TypeTextList: {name: "MQCFSL", version: 1, text: true, counted: true,
		badLength: mq.ErrCFSLLength, badCount: mq.ErrCFSLCount, badString: mq.ErrCFSLStringLength},
	TypeTextFilter: {name: "MQCFSF", version: 3, text: true, operator: true, badLength: mq.ErrCFSFLength, badString: mq.ErrCFSFValueLength},

	TypeBytes:       {name: "MQCFBS", version: 2, badLength: mq.ErrCFBSLength, badString: mq.ErrCFBSStringLength},
	TypeBytesFilter: {name: "MQCFBF", version: 3, operator: true, badLength: mq.ErrCFBFLength, badString: mq.ErrCFBFValueLength},

	TypeGroup: {name: "MQCFGR", version: 3, counted: true, badLength: mq.ErrCFGRLength, badCount: mq.ErrCFGRParameterCount},
}
