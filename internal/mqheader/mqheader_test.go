package mqheader

import (
	"bytes"
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluicemq/sluice/mq"
)

const (
	bigEndian = 273
	mainframe = 785
	ebcdic    = 37
)

var noon = time.Date(2024, 2, 29, 12, 34, 56, 780e6, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func payment() *mq.Message {
	m := mq.NewMessage([]byte("pay"))
	m.Descriptor = mq.Descriptor{
		Report: mq.ReportArrival | mq.ReportException, Type: mq.Request, Expiry: 50, Feedback: 4, Encoding: bigEndian, CCSID: 819,
		Format: mq.FormatString, Priority: 7, Persistence: mq.Persistent, MessageID: mq.ID{1}, CorrelationID: mq.ID{23: 2},
		ReplyToQueue: "REPLIES", ReplyToQueueManager: "QM2", UserID: "app", AccountingToken: [32]byte{3}, ApplIdentity: "teller",
		PutApplType: 6, PutApplName: "Zürich", PutTime: noon, ApplOrigin: "orig",
		GroupID: mq.ID{5}, SequenceNumber: 2, Offset: 10, Flags: 8, OriginalLength: 3,
	}
	return m
}

func TestFolderIsPaddedToAMultipleOfFour(t *testing.T) {
	l := must(RFH2{Next: Content{bigEndian, 1208, "MQSTR"}, Folders: []string{"<usr><a>1</a></usr>"}}.Link(bigEndian, 1208))
	want := "RFH \x00\x00\x00\x02\x00\x00\x00\x3c\x00\x00\x01\x11\x00\x00\x04\xb8MQSTR   \x00\x00\x00\x00\x00\x00\x04\xb8" +
		"\x00\x00\x00\x14<usr><a>1</a></usr> "
	if string(l.Data) != want || len(l.Data) != 60 {
		t.Errorf("got %q", l.Data)
	}
}

func TestDescriptor(t *testing.T) {
	d := payment().Descriptor
	data := must(AppendDescriptor(nil, &d, 2, mainframe, ebcdic))
	for offset, want := range map[int]string{0: "d4c4404000000002", 32: "d4d8e2e3d9404040", 100: "d9c5d7d3", 304: "f2f0f2f4f0f2f2f9f1f2f3f4f5f6f7f8", 360: "00000003"} {
		if got := hex.EncodeToString(data[offset:][:len(want)/2]); got != want {
			t.Errorf("at %d: got %s, want %s", offset, got, want)
		}
	}
	if got, length, err := ReadDescriptor(data, mainframe, ebcdic); got != d || length != DescriptorLength2 || err != nil {
		t.Errorf("got %+v, %d, %v", got, length, err)
	}
	data = must(AppendDescriptor(nil, &d, 1, mq.EncodingNative, 1208))
	if got, length, err := ReadDescriptor(data, mq.EncodingNative, 1208); got != withoutGroup(d) || length != DescriptorLength1 || err != nil {
		t.Errorf("got %+v, %d, %v", got, length, err)
	}
}

func TestDeadLetterComesOffAsItWentOn(t *testing.T) {
	h := DeadLetter{Reason: mq.ErrQueueFull, Queue: "PAY", QueueManager: "QM1", PutApplType: 7, PutApplName: strings.Repeat("x", 27) + "ü", PutTime: noon}
	wrapped := h.Wrap(payment())
	h.Next, h.PutApplName = ContentOf(&payment().Descriptor), strings.Repeat("x", 27)
	got, original, err := UnwrapDeadLetter(wrapped)
	if err != nil || got != h || !reflect.DeepEqual(original, payment()) || len(wrapped.Body) != DeadLetterLength+3 {
		t.Errorf("got %+v, %+v, %v", got, original, err)
	}
	if _, _, err := UnwrapDeadLetter(payment()); !errors.Is(err, mq.ErrDeadLetterHeader) {
		t.Errorf("without a header: %v", err)
	}
}

func TestTransmission(t *testing.T) {
	alone := payment()
	alone.Descriptor = withoutGroup(alone.Descriptor)
	for headers, message := range map[int]*mq.Message{TransmissionLength: alone, TransmissionLength + extensionLength: payment()} {
		wrapped := must(WrapTransmission(message, "PAY", "QM2"))
		if len(wrapped.Body) != headers+3 || wrapped.Report != mq.ReportException || wrapped.CorrelationID != message.MessageID {
			t.Errorf("wrapped as %+v", wrapped)
		}
		h, original, err := UnwrapTransmission(wrapped)
		if err != nil || h.Queue != "PAY" || h.QueueManager != "QM2" || !reflect.DeepEqual(original, message) {
			t.Errorf("got %+v, %+v, %v", h, original, err)
		}
	}
}

func TestTrigger(t *testing.T) {
	want := Trigger{"Q", "P", "data", 6, "/bin/app", "&", "user"}
	m := mq.NewMessage(must(ConvertTrigger(want.Bytes(), Native(FormatTrigger), mainframe, ebcdic)))
	m.Encoding, m.CCSID = mainframe, ebcdic
	if got, err := ReadTrigger(m); got != want || err != nil || len(m.Body) != TriggerLength {
		t.Errorf("got %+v, %v", got, err)
	}
	text := want.Characters("QM1")
	if len(text) != 732 || text[:9] != "TMC    2Q" || text[168:180] != "    /bin/app" || text[684:688] != "QM1 " {
		t.Errorf("got %q", text)
	}
}

func TestRFHQuoting(t *testing.T) {
	want := RFH{Next: Native("MQSTR"), Pairs: []Pair{{"MQPSCommand", "Publish"}, {"Words", `say "hi"`}, {"Empty", ""}}}
	l := must(want.Link(mainframe, ebcdic))
	if got, err := l.RFH(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if text := string(must(l.Convert(bigEndian, 819)).Data[rfhLength:]); text != `MQPSCommand Publish Words "say ""hi""" Empty "" ` {
		t.Errorf("written as %q", text)
	}
	for _, text := range []string{`a`, `a "b`, `a "b"c d`, `a b"c`} {
		if _, err := must(writeLink(&RFH{text: text}, FormatRFH, bigEndian, 819)).RFH(); !errors.Is(err, mq.ErrRFHString) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// chained is a dead letter from a transmission queue: MQDLH, MQXQH, MQMDE, MQRFH2, text.
func chained() *mq.Message {
	m := payment()
	m = prepend(must(RFH2{Next: ContentOf(&m.Descriptor), NameValueCCSID: 1200, Folders: []string{"<usr><a>ü</a></usr>"}}.Link(bigEndian, 819)), m)
	return DeadLetter{Reason: mq.ErrQueueFull, PutTime: noon}.Wrap(must(WrapTransmission(m, "PAY", "QM2")))
}

func TestChainConverts(t *testing.T) {
	m := chained()
	chain := must(must(Walk(ContentOf(&m.Descriptor), m.Body)).ConvertHeaders(mainframe, ebcdic))
	if err := chain.StoreIn(m); err != nil {
		t.Fatal(err)
	}
	chain = must(Walk(ContentOf(&m.Descriptor), m.Body))
	var names []string
	for _, l := range chain.Links {
		if names = append(names, l.Name()); l.Self.CCSID != ebcdic || l.Self.Encoding != mainframe {
			t.Errorf("%s is in %+v", l.Name(), l.Self)
		}
	}
	if strings.Join(names, " ") != "MQDLH MQXQH MQMDE MQRFH2" || chain.Content != (Content{bigEndian, 819, "MQSTR"}) || string(chain.Body) != "pay" {
		t.Fatalf("got %v, %+v, %q", names, chain.Content, chain.Body)
	}
	if h := must(chain.Links[3].RFH2()); h.Folders[0] != "<usr><a>ü</a></usr>" {
		t.Errorf("got %+v", h)
	}
	_, m, _ = UnwrapDeadLetter(m)
	_, m, _ = UnwrapTransmission(m)
	if ContentOf(&payment().Descriptor).SetIn(&m.Descriptor); m.Descriptor != payment().Descriptor {
		t.Errorf("got %+v", m.Descriptor)
	}
}

func TestInheritedCodePageIsSpelledOutByConversion(t *testing.T) {
	l := must(must(DeadLetter{Next: Content{bigEndian, CCSIDInherit, "MQSTR"}}.Link(bigEndian, 819)).Convert(mainframe, ebcdic))
	if got := must(ReadLink(l.Self, l.Data)).Next.CCSID; got != 819 {
		t.Errorf("the body is now said to be in CCSID %d", got)
	}
}

func TestChainIsBounded(t *testing.T) {
	m := payment()
	for range MaxLinks + 1 {
		m = DeadLetter{}.Wrap(m)
	}
	if chain, err := Walk(ContentOf(&m.Descriptor), m.Body); !errors.Is(err, mq.ErrHeader) || len(chain.Links) != MaxLinks {
		t.Errorf("got %d links, %v", len(chain.Links), err)
	}
}

func TestFolders(t *testing.T) {
	for text, want := range map[string]string{
		` <usr> <a dt="i4" >1</a>` + "\r\n" + `<b/></usr > `: `<usr><a dt='i4'>1</a><b></b></usr>`,
		"<f><g><a> x\r\n&lt;&#65;&#x42;&apos;</a></g></f>":   "<f><g><a> x\r\n&lt;AB'</a></g></f>",
	} {
		if e, err := ParseFolder(text); err != nil || e.String() != want {
			t.Errorf("%q: got %q, %v", text, e.String(), err)
		}
	}
	for _, text := range []string{
		"", "<<jms", "<a>", "<a></b>", "<a></ab>", "<a>x<b/></a>", "<a><b/>x</a>", "<a/><a/>", "<a>&</a>", "<a>&#xd800;</a>", "<a b=c/>",
		strings.Repeat("<a>", MaxNesting+1) + strings.Repeat("</a>", MaxNesting+1), "<a>" + strings.Repeat("<b/>", MaxElements) + "</a>",
	} {
		if _, err := ParseFolder(text); !errors.Is(err, mq.ErrRFHFormat) {
			t.Errorf("%.40q: got %v", text, err)
		}
	}
}

func FuzzChain(f *testing.F) {
	f.Add(mq.FormatDeadLetter, chained().Body)
	f.Add(FormatRFH, must(RFH{Pairs: []Pair{{"a", "b c"}}}.Link(mq.EncodingNative, 1208)).Data)
	f.Fuzz(func(t *testing.T, format string, data []byte) {
		chain, _ := Walk(Native(format), data)
		if _, joined, err := chain.Join(); err != nil || !bytes.Equal(joined, data) {
			t.Fatalf("joined as %q, %v", joined, err)
		}
		for _, l := range chain.Links {
			_, _ = l.RFH()
			if converted, err := l.Convert(mainframe, ebcdic); err == nil && must(ReadLink(converted.Self, converted.Data)).Next != l.Next {
				t.Fatalf("converting the %s changed what follows it", l.Name())
			}
		}
	})
}

func FuzzFolder(f *testing.F) {
	f.Add(`<usr content='properties'><a dt="i4">1</a><g><b xsi:nil='true'/>&amp;</g></usr>`)
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := ParseFolder(text); err == nil && !reflect.DeepEqual(must(ParseFolder(e.String())), e) {
			t.Fatalf("rewritten as %q", e.String())
		}
	})
}
