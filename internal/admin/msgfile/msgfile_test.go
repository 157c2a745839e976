package msgfile

import (
	"bufio"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

func readAll(text string) (messages []*mq.Message, err error) {
	for message, err := range Messages(strings.NewReader(text)) {
		if err != nil {
			return messages, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func written(messages ...*mq.Message) string {
	var text strings.Builder
	out := bufio.NewWriter(&text)
	w := NewWriter(out, "QM1", "Q")
	for _, message := range messages {
		_ = w.Write(message) // a Builder takes anything
	}
	_ = out.Flush()
	return text.String()
}

func samples() []*mq.Message {
	full := &mq.Message{Body: []byte(strings.Repeat("\x00\xff\r\n", 20)), Descriptor: mq.Descriptor{
		Report: 256, Type: mq.Request, Expiry: 50, Feedback: 4, Encoding: 273, CCSID: 819, Format: "MQSTR", Priority: 7,
		Persistence: mq.Persistent, MessageID: mq.ID{0xab}, CorrelationID: mq.ID{23: 2}, BackoutCount: 3, ReplyToQueue: "R",
		ReplyToQueueManager: "QM2", UserID: "app", AccountingToken: [32]byte{3}, ApplIdentity: "a\nb", PutApplType: 6,
		PutApplName: " Zürich", PutTime: time.Date(2024, 2, 29, 1, 2, 3, 40e6, time.UTC), ApplOrigin: "o",
		GroupID: mq.ID{5}, SequenceNumber: 2, Offset: 10, Flags: 8, OriginalLength: 3,
	}}
	return []*mq.Message{full, mq.NewMessage(nil), mq.NewMessage([]byte("last"))}
}

func TestMessagesComeBackWhole(t *testing.T) {
	text := written(samples()...)
	for _, line := range []string{"\nA VER 2\nA RPT 256\n", "\nA FMT MQSTR   \n", "\nA MSI AB00", "\nA PTD 20240229\nA PTT 01020304\nA AOX 6F202020\n", "\nX 6C617374\n"} {
		if !strings.Contains(text, line) {
			t.Errorf("%q is not in\n%s", line, text)
		}
	}
	for name, saved := range map[string]string{
		"as written":     text,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"no last LF":     strings.TrimSpace(text),
		"blank lines":    strings.ReplaceAll(text, "\n", "\n\n"),
		"blanks trimmed": strings.ReplaceAll(text, "MQSTR   ", "MQSTR"),
	} {
		if got, err := readAll(saved); err != nil || !reflect.DeepEqual(got, samples()) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestPropertiesComeBackAsTheyWerePut(t *testing.T) {
	typed := mq.Properties{
		{Name: "z", Value: "a \"b\"\r\nA PRI 1 "}, {Name: "jms.Cid", Value: ""}, {Name: "a", Value: int8(-3), Copy: mq.CopyReply, UserContext: true},
		{Name: "none"}, {Name: "raw", Value: []byte{0, 255}}, {Name: "rate", Value: 0.1},
	}
	plain := samples()[0]
	framed := *plain
	framed.Properties = mq.Properties{{Name: "z", Value: "in the header"}}
	if err := mqheader.InsertProperties(&framed); err != nil {
		t.Fatal(err)
	}
	for name, m := range map[string]mq.Message{"plain": *plain, "with an MQRFH2": framed, "dead letter": *mqheader.DeadLetter{Queue: "Q"}.Wrap(plain)} {
		for _, m.Properties = range []mq.Properties{nil, typed} {
			if got, err := readAll(written(&m, &m)); err != nil || !reflect.DeepEqual(got, []*mq.Message{&m, &m}) {
				t.Errorf("%s: got %+v, %v", name, got, err)
			}
		}
	}

	plain.Properties = typed
	text := written(plain)
	got, err := readAll(regexp.MustCompile(`(?m)^\*.*`).ReplaceAllString(text, ""))
	if err != nil || mqheader.ExtractProperties(got[0]) != nil || len(got[0].Properties) != len(typed) {
		t.Errorf("a reader that passes over comments gets %+v, %v", got, err)
	}
	if _, err := readAll(strings.Replace(text, "X 52464820", "X 52464821", 1)); err == nil || !strings.Contains(err.Error(), "have been edited") {
		t.Errorf("with an edited header: %v", err)
	}
}

func TestAFileCutAnywhereYieldsNoShortMessage(t *testing.T) {
	text := written(samples()...)
	for length := range len(text) {
		got, _ := readAll(text[:length])
		if len(got) > 0 && !reflect.DeepEqual(got, samples()[:len(got)]) {
			t.Fatalf("cut at %d: got %+v", length, got[len(got)-1])
		}
	}
}

func TestASenderCannotWriteLines(t *testing.T) {
	m := mq.NewMessage([]byte("x"))
	m.PutApplName = "a\nX 41\nN"
	if got, err := readAll(written(m)); err != nil || len(got) != 1 || string(got[0].Body) != "x" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryKindOfLine(t *testing.T) {
	got, err := readAll("* made by hand\nA PRI 3\nA AID teller\nX 4869  <Hi>\nS \" ~\"a~\" ~~\"\nS plain \nT  line\nN\nS\nA PRI 4\nX 21")
	var summary []string
	for _, m := range got {
		summary = append(summary, fmt.Sprintf("%d %s %q", m.Priority, m.ApplIdentity, m.Body))
	}
	if want := []string{`3 teller "Hi \"a\" ~plain line\n"`, `3 teller ""`, `4 teller "!"`}; err != nil || !reflect.DeepEqual(summary, want) {
		t.Errorf("got %v, %v", summary, err)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"<order/>":             "line 1: \"<order/>\" does not start with A, X",
		"* old\rA PRI 1\rX 41": "line 1: lines end in a lone CR",
		"X 41":                 "line 1: data must follow",
		"A PRI high":           "line 1: PRI needs a number",
		"A ZZZ 1":              "line 1: \"ZZZ\" is no field",
		"A FMT TOO-LONG-FOR":   "line 1: FMT holds 8 bytes",
		"A MSI 0":              "line 1: MSI needs up to 48",
		"N\nX 4":               "line 2: an X line needs pairs",
		"N\nX 41 42":           "line 2: an X line needs pairs",
		"N\nS \"a":             "line 2: the text has no closing",
		"N\nX 41\nA PRI 1":     "line 3: the message has no line of data",
	} {
		if _, err := readAll(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(written(samples()...))
	f.Add("N\nS \"a~~\"\nT b\n")
	f.Fuzz(func(t *testing.T, text string) {
		messages, _ := readAll(text)
		again, err := readAll(written(messages...))
		if err != nil || len(again) != len(messages) {
			t.Fatalf("%d messages came back as %d, %v", len(messages), len(again), err)
		}
	})
}
