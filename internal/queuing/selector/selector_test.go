package selector

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/sluicemq/sluice/mq"
)

func sample() *mq.Message {
	m := mq.NewMessage(nil)
	m.Priority, m.Persistence, m.Format, m.UserID = 4, mq.Persistent, mq.FormatString, "app"
	m.MessageID, m.CorrelationID, m.BackoutCount = mq.ID{0xAB, 1}, mq.ID{0xCD, 2}, 2
	m.Report, m.PutTime = mq.ReportArrival*3, time.Date(2024, 1, 31, 9, 5, 7, 250e6, time.UTC)
	for name, v := range map[string]any{
		"n": int32(8), "small": int8(-3), "big": int64(math.MaxInt64), "price": 2.5, "rate": float32(0.1), "nan": math.NaN(),
		"colour": "red", "digit": "5", "quote": "it's", "path": "a_b%c\né", "größe": int16(1),
		"yes": true, "no": false, "raw": []byte{0x0A, 0xFC, 0x23}, "nothing": nil, "mcd.Type": "car", "mqps.Top": "a/b",
	} {
		m.Properties.Set(name, v)
	}
	return m
}

var noID = strings.Repeat("00", 22)

// The sample has no property qty.
var verdicts = map[value][]string{
	isTrue: {
		"qty IS NULL", "nothing is null", "n IS NOT NULL", "N IS NULL", "qty + 1 IS NULL",
		"n = 010", "n = 0x8", "n = 0X08l", "n = 8L", "n = 8.", "n = .8E1", "n = 80e-1", "09.5 = 9.5", "0xF = 15", "+8 = n",
		"small = -3", "-small = 3", "- - small = small", "-9223372036854775808 < small", "größe = 1",
		"big = 9223372036854775807", "big > 9223372036854775806", "big + 1 < 0", "rate = 0.1f", "rate <> 0.1", "nan <> nan",
		"1 + 2 * 3 = 7", "(1 + 2) * 3 = 9", "8 - 2 - 1 = 5", "7 / 2 = 3", "7 / 2.0 = 3.5", "price / 0 > big", "n*price>=20",
		"n BETWEEN 8 AND 9 AND yes", "n not between 1 and 7", "n NOT BETWEEN qty AND 7",
		"colour = 'red'", "usr.colour <> 'red '", "quote = 'it''s'", "colour IN ('blue', 'red')", "colour NOT IN ('Red')",
		"colour LIKE 'r%'", "colour LIKE '_e_'", "colour LIKE '%red%'", "colour NOT LIKE 'r.d'", "path LIKE 'a_b%c__'",
		`path LIKE 'a\_b\%%' ESCAPE '\'`, "path LIKE 'a__b%' ESCAPE '_'",
		"yes", "NOT no", "yes = TRUE", "no <> true", "yes OR qty = 1", "qty = 1 OR yes", "no AND no OR yes", "NOT n = 9",
		`raw = "0x0AFC23"`, `raw <> "0X0afc2300"`, "\r\n\tyes\f",
		"Root.MQMD.Priority = 4", "Root.MQMD.Format = 'MQSTR   '", "'MQSTR' = Root.MQMD.Format", "Root.MQMD.MsgType = 8",
		"Root.MQMD.PutDate = '20240131' AND Root.MQMD.PutTime = '09050725'", `Root.MQMD.CorrelId = "0xCD02` + noID + `"`,
		"JMSPriority > 3", "JMSDeliveryMode = 'PERSISTENT'", "JMSType = 'car'", "JMSTimestamp = 1706691907250", "JMSExpiration = 0",
		"JMSMessageID = 'ID:AB01" + noID + "'", "JMSMessageID LIKE 'ID:ab01%'", "'ID:cd02' = JMSCorrelationID",
		"JMSRedelivered AND JMSXDeliveryCount = 3", "JMSXUserID = 'app'", "JMSXGroupID IS NULL AND JMSXGroupSeq IS NULL",
		"JMS_IBM_Report_COA = 768 AND JMS_IBM_Report_COD IS NULL", "MQTopicString = 'a/b'",
	},
	isFalse: {
		"digit = 5", "digit <> 5", "digit > 1", "n = '8'", "yes = 1", "raw = 'x'", "colour < digit", "nan = nan", "nan >= 0",
		"n IN ('8')", "n NOT IN ('8')", "n LIKE '%'", "digit BETWEEN 1 AND 9", "digit NOT BETWEEN 1 AND 9",
		"no AND qty = 1", "qty = 1 AND no", "n BETWEEN 9 AND 1", "n BETWEEN qty AND 7", "colour LIKE 'R%'", "colour LIKE 're'",
		`raw = "0x000AFC23"`, `raw = "0x23FC0A"`, "JMSCorrelationID = 'order-1'", "JMSCorrelationID <> 'ID:cd02'",
	},
	unknown: {
		"qty <> 5", "qty = 5", "NOT (qty = 5)", "qty = qty", "qty", "yes AND qty", "qty OR no", "NOT colour", "yes AND n",
		"qty + 1 > 0", "digit + 1 = 6", "n / 0 = 1", "qty BETWEEN 1 AND 2", "qty NOT BETWEEN 1 AND 2",
		"qty IN ('a')", "qty NOT IN ('a')", "qty LIKE '%'", "qty NOT LIKE 'a'", "JMSXGroupID <> 'ID:01'",
	},
}

func mustCompile(t *testing.T, text string) *Selector {
	t.Helper()
	s, err := Compile(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func TestVerdicts(t *testing.T) {
	message := sample()
	for want, texts := range verdicts {
		for _, text := range texts {
			s := mustCompile(t, text)
			if got := s.condition.evaluate(message); got != want || s.Matches(message) != (want == isTrue) {
				t.Errorf("%s gives %+v, want %+v", text, got, want)
			}
		}
	}
}

func TestBlankSelectorMatchesEverything(t *testing.T) {
	if s := mustCompile(t, " \n"); s != nil || !s.Matches(sample()) || !s.Stable() || s.String() != "" {
		t.Error("a blank selector selects")
	}
}

func TestSendersOwnCorrelationID(t *testing.T) {
	message := sample()
	message.Properties.Set("JMSCorrelationID", "order-1")
	if !mustCompile(t, "JMSCorrelationID = 'order-1'").Matches(message) {
		t.Error("the sender's string did not match")
	}
}

// Each error is at the ^.
var mistakes = map[string]string{
	"n = ^09":                                "octal",
	"n = ^12ab":                              "not a number",
	"n = ^1.2.3":                             "not a number",
	"n = ^9223372036854775808":               "out of range",
	"n = ^1e999":                             "out of range",
	"größe ^== 1":                            "write =",
	"qty ^!= 5":                              "write <>",
	"a ^&& b":                                "write AND",
	"a = ^'b":                                "closing quote",
	`a = ^"red"`:                             "single quotes",
	`a = ^"0xAFC23"`:                         "pairs",
	`a = ^"0x"`:                              "pairs",
	"20 < b ^< 30":                           "do not chain",
	"a IS ^3":                                "expected NULL",
	"a = ^NULL":                              "IS NULL",
	"a NOT ^= 1":                             "after NOT",
	"a IN (^1)":                              "a string",
	"a IN ('x'^":                             "expected )",
	"a LIKE ^b":                              "a string",
	"a LIKE 'x' ESCAPE ^'ab'":                "one character",
	"a LIKE ^'x!' ESCAPE '!'":                "ends with",
	"a BETWEEN ^'a' AND 'z'":                 "needs a number",
	"a < ^'z'":                               "needs a number",
	"JMSPriority = ^'high'":                  "cannot be compared",
	"^1 + 2":                                 "needs a condition",
	"a AND ^'b'":                             "needs a condition",
	"(a = 1^":                                "close the bracket",
	"a = 1 ^b":                               "expected AND",
	"a = ^":                                  "expected a property",
	"^Root.MQMD.priority = 1":                "no field",
	"^Root.XMLNSC.order.total > 10":          "not the body",
	"^a..b":                                  "dot",
	"a = ^‘b’":                               "no meaning",
	"a = '^\xff'":                            "UTF-8",
	strings.Repeat("(", MaxNesting+1) + "^a": "nests",
	strings.Repeat("-", MaxNesting+1) + "^a": "nests",
}

func TestErrorsGiveThePosition(t *testing.T) {
	for marked, want := range mistakes {
		before, after, _ := strings.Cut(marked, "^")
		_, err := Compile(before + after)
		syntax, ok := errors.AsType[*SyntaxError](err)
		if !ok || mq.ReasonOf(err) != 2459 || syntax.Position != utf8.RuneCountInString(before)+1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", marked, err, want)
		}
	}
}

func TestLengthLimit(t *testing.T) {
	longest := "yes" + strings.Repeat(" ", MaxLength-3)
	mustCompile(t, longest)
	if _, err := Compile(longest + " "); !errors.Is(err, mq.ErrSelectionString) {
		t.Error(err)
	}
}

func TestRequiredIDs(t *testing.T) {
	for text, want := range map[string][2]mq.ID{
		"JMSCorrelationID = 'ID:CD02'":                          {1: {0xCD, 2}},
		`yes AND (Root.MQMD.MsgId = "0xAB01` + noID + `")`:      {{0xAB, 1}},
		"JMSMessageID = 'ID:01' AND 'ID:02' = JMSCorrelationID": {{1}, {2}},
		"JMSMessageID = 'ID:01' OR yes":                         {},
		"NOT JMSMessageID = 'ID:01'":                            {},
		"(JMSMessageID = 'ID:01') = FALSE":                      {},
		"JMSMessageID <> 'ID:01'":                               {},
		"JMSCorrelationID = '" + strings.Repeat("x", 24) + "'":  {},
	} {
		if messageID, correlationID := mustCompile(t, text).IDs(); want != [2]mq.ID{messageID, correlationID} {
			t.Errorf("%s requires %s and %s", text, messageID, correlationID)
		}
	}
}

func TestStability(t *testing.T) {
	for text, want := range map[string]bool{"JMSPriority = 1": true, "JMSRedelivered": false, "a OR Root.MQMD.Expiry < 9": false} {
		if mustCompile(t, text).Stable() != want {
			t.Errorf("%s: want stable %v", text, want)
		}
	}
}

func FuzzSelector(f *testing.F) {
	for _, texts := range verdicts {
		for _, text := range texts {
			f.Add(text)
		}
	}
	for text := range mistakes {
		f.Add(strings.ReplaceAll(text, "^", ""))
	}
	message := sample()
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Compile(text)
		if syntax, ok := errors.AsType[*SyntaxError](err); ok && syntax.Position > utf8.RuneCountInString(text)+1 {
			t.Fatalf("the error is past the end: %v", err)
		}
		if s == nil || !s.Matches(message) {
			return
		}
		if id, correlation := s.IDs(); !id.IsZero() && id != message.MessageID || !correlation.IsZero() && correlation != message.CorrelationID {
			t.Fatal("a message matches without the ids that are required")
		}
		if opposite, _ := Compile("NOT (" + text + ")"); opposite != nil && opposite.Matches(message) {
			t.Fatal("the selector and its negation both match")
		}
	})
}
