package deadletter

import (
	"regexp"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// A pattern is one test of a rule.
type pattern func(*letter) bool

// A field is what a pattern keyword looks at: text, or a number that may have a name.
type field struct {
	text   func(*letter) string
	number func(*letter) int32
	named  func(string) (int32, bool)
}

var fields = map[string]field{
	"APPLIDAT": {text: func(l *letter) string { return l.message.ApplIdentity }},
	"APPLNAME": {text: func(l *letter) string { return l.message.PutApplName }},
	"DESTQ":    {text: func(l *letter) string { return l.header.Queue }},
	"DESTQM":   {text: func(l *letter) string { return l.header.QueueManager }},
	"FORMAT":   {text: func(l *letter) string { return l.header.Next.Format }},
	"REPLYQ":   {text: func(l *letter) string { return l.message.ReplyToQueue }},
	"REPLYQM":  {text: func(l *letter) string { return l.message.ReplyToQueueManager }},
	"USERID":   {text: func(l *letter) string { return l.message.UserID }},

	"APPLTYPE": {number: func(l *letter) int32 { return l.message.PutApplType }, named: namedIn(applTypes)},
	"FEEDBACK": {number: func(l *letter) int32 { return l.message.Feedback }, named: reasonNamed},
	"REASON":   {number: func(l *letter) int32 { return int32(l.header.Reason) }, named: reasonNamed},
	"MSGTYPE": {number: func(l *letter) int32 { return int32(l.message.Type) },
		named: namedIn(map[string]int32{"MQMT_REQUEST": 1, "MQMT_REPLY": 2, "MQMT_REPORT": 4, "MQMT_DATAGRAM": 8})},
	"PERSIST": {number: func(l *letter) int32 { return int32(l.message.Persistence) },
		named: namedIn(map[string]int32{"MQPER_NOT_PERSISTENT": 0, "MQPER_PERSISTENT": 1})},
}

var applTypes = map[string]int32{
	"MQAT_UNKNOWN": -1, "MQAT_NO_CONTEXT": 0, "MQAT_CICS": 1, "MQAT_MVS": 2, "MQAT_OS390": 2, "MQAT_ZOS": 2, "MQAT_IMS": 3,
	"MQAT_OS2": 4, "MQAT_DOS": 5, "MQAT_AIX": 6, "MQAT_UNIX": 6, "MQAT_DEFAULT": 6, "MQAT_QMGR": 7, "MQAT_OS400": 8,
	"MQAT_WINDOWS": 9, "MQAT_CICS_VSE": 10, "MQAT_WINDOWS_NT": 11, "MQAT_VMS": 12, "MQAT_GUARDIAN": 13, "MQAT_NSK": 13,
	"MQAT_VOS": 14, "MQAT_OPEN_TP1": 15, "MQAT_VM": 18, "MQAT_IMS_BRIDGE": 19, "MQAT_XCF": 20, "MQAT_CICS_BRIDGE": 21,
	"MQAT_NOTES_AGENT": 22, "MQAT_TPF": 23, "MQAT_USER": 25, "MQAT_BROKER": 26, "MQAT_QMGR_PUBLISH": 26, "MQAT_JAVA": 28,
	"MQAT_DQM": 29, "MQAT_CHANNEL_INITIATOR": 30, "MQAT_WLM": 31, "MQAT_BATCH": 32, "MQAT_RRS_BATCH": 33, "MQAT_SIB": 34,
	"MQAT_SYSTEM_EXTENSION": 35, "MQAT_MCAST_PUBLISH": 36, "MQAT_AMQP": 37,
}

func namedIn(names map[string]int32) func(string) (int32, bool) {
	return func(name string) (int32, bool) {
		n, known := names[name]
		return n, known
	}
}

func reasonNamed(name string) (int32, bool) {
	reason, known := mq.ReasonNamed(name)
	return int32(reason), known || name == "MQFB_NONE" || name == "MQRC_NONE"
}

func readPattern(k keyword) (pattern, error) {
	const longestField = 48
	f := fields[k.name]
	switch {
	case k.value == "*":
		return func(*letter) bool { return true }, nil
	case f.text != nil && len(k.value) > 2*longestField:
		return nil, k.errorf("the value is too long to match anything")
	case f.text != nil:
		return textPattern(f, k.value), nil
	}
	want, known := f.named(strings.ToUpper(k.value))
	if !known {
		n, err := k.number("*, one of IBM's symbolic names or ")
		if want = int32(n); err != nil {
			return nil, err
		}
	}
	return func(l *letter) bool { return f.number(l) == want }, nil
}

// textPattern reads * as any text and ? as any one character. Trailing blanks do not count.
func textPattern(f field, value string) pattern {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	expression := regexp.MustCompile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(value, "?"))) + "$")
	return func(l *letter) bool { return expression.MatchString(strings.TrimRight(f.text(l), " ")) }
}

func matchesAll(patterns []pattern, l *letter) bool {
	for _, matches := range patterns {
		if !matches(l) {
			return false
		}
	}
	return true
}
