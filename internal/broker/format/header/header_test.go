package header_test

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

func domain(name string) format.Domain {
	d, _ := format.Lookup(name)
	return d
}

func read(message *mq.Message, domainName string) (*tree.Element, *header.Origin) {
	root := new(tree.Arena).NewMessage()
	return root, (&header.MQReader{Queue: "IN", Domain: domain(domainName)}).Read(root, message, true)
}

func write(t rapid.TB, root *tree.Element, origin *header.Origin) *mq.Message {
	t.Helper()
	message, err := new(header.MQWriter).Write(root, origin)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func set(root *tree.Element, folder, name string, value tree.Value) {
	root.Folder(folder).Folder(name).SetValue(value)
}

func names(e *tree.Element) string {
	var all []string
	for child := e.FirstChild(); child != nil; child = child.NextSibling() {
		all = append(all, child.Name())
	}
	return strings.Join(all, " ")
}

func fullMessage() *mq.Message {
	return &mq.Message{Body: []byte("<a>é</a>"), Descriptor: mq.Descriptor{
		Report: mq.ReportPassMessageID, Type: mq.Request, Expiry: 600, Feedback: 3, Encoding: 273, CCSID: 1208, Format: mq.FormatString,
		Priority: 5, Persistence: mq.Persistent, MessageID: mq.ID{1}, CorrelationID: mq.ID{2}, BackoutCount: 2,
		ReplyToQueue: "R", ReplyToQueueManager: "QM2", UserID: "app", AccountingToken: [32]byte{3}, ApplIdentity: "i",
		PutApplType: 6, PutApplName: "till", PutTime: time.Date(2026, 3, 2, 9, 41, 5, 120e6, time.UTC), ApplOrigin: "o",
		GroupID: mq.ID{4}, SequenceNumber: 7, Offset: 8, Flags: 9, OriginalLength: 10,
	}}
}

func TestDescriptorSurvivesTheTree(t *testing.T) {
	in := fullMessage()
	root, origin := read(in, "XMLNSC")
	if got := root.Child("MQMD").Child("Format").Value().Text(); got != "MQSTR   " {
		t.Errorf("Format is %q, and IBM pads it", got)
	}
	set(root, "MQMD", "StrucId", tree.Character("MD  ")) // so that both are read field by field
	set(root, "Properties", "Topic", tree.Value{})
	if out := write(t, root, origin); out.Descriptor != in.Descriptor {
		t.Errorf("got  %+v\nwant %+v", out.Descriptor, in.Descriptor)
	}
}

func TestPrecedence(t *testing.T) {
	fromHTTP := func() (*tree.Element, *header.Origin) {
		request, _ := header.NewHTTPRequest(httptest.NewRequest(http.MethodGet, "/", nil), nil, domain("BLOB"))
		root := new(tree.Arena).NewMessage()
		request.AppendTo(root)
		return root, &request.Origin
	}
	fromMQ := func() (*tree.Element, *header.Origin) { return read(fullMessage(), "BLOB") }
	for _, test := range []struct {
		start       func() (*tree.Element, *header.Origin)
		changes     string
		priority    int32
		persistence mq.Persistence
	}{
		{fromMQ, "MQMD", 1, mq.Persistent},
		{fromMQ, "Properties", 2, mq.Persistent},
		{fromMQ, "MQMD Properties", 2, mq.Persistent},
		{fromMQ, "-MQMD", 5, mq.Persistent},
		{fromMQ, "-MQMD -Properties", mq.PriorityAsQueueDefault, mq.PersistenceAsQueueDefault},
		{fromHTTP, "", 0, mq.PersistenceAsQueueDefault},
		{fromHTTP, "MQMD", 0, mq.PersistenceAsQueueDefault},
		{fromHTTP, "MQMD -Properties", 1, mq.PersistenceAsQueueDefault},
		{fromHTTP, "MQMD Properties", 2, mq.PersistenceAsQueueDefault},
	} {
		root, origin := test.start()
		for change := range strings.FieldsSeq(test.changes) {
			if folder, remove := strings.CutPrefix(change, "-"); remove {
				root.Child(folder).Delete()
			} else {
				set(root, folder, "Priority", tree.Integer(map[string]int64{"MQMD": 1, "Properties": 2}[folder]))
			}
		}
		if out := write(t, root, origin); out.Priority != test.priority || out.Persistence != test.persistence {
			t.Errorf("%+v gave priority %d and persistence %d", test, out.Priority, out.Persistence)
		}
	}
}

func TestPropertiesChangeTheMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, origin := read(fullMessage(), "XMLNSC")
		set(root, "Properties", "CodedCharSetId", tree.Character("819"))
		set(root, "Properties", "Persistence", tree.Boolean(false))
		set(root, "Properties", "ReplyIdentifier", tree.BlobOf("\x09"))
		set(root, "Properties", "ExpirationTime", tree.Datetime(tree.KindGMTTimestamp, time.Now().Add(3*time.Second)))
		out := write(t, root, origin)
		if out.CCSID != 819 || string(out.Body) != "<a>\xe9</a>" || out.Persistence != mq.NotPersistent || out.CorrelationID != (mq.ID{9}) || out.Expiry != 30 {
			t.Errorf("got %+v", out)
		}
	})
}

func TestWrongFieldsAreRefused(t *testing.T) {
	for name, value := range map[string]tree.Value{
		"CorrelID": tree.BlobOf("a"), "MsgId": tree.BlobOf(strings.Repeat("a", 25)), "Expiry": tree.Integer(1 << 40),
		"Format": tree.Character("TOO LONG!"), "PutDate": tree.Integer(1),
	} {
		root, origin := read(fullMessage(), "BLOB")
		set(root, "MQMD", name, value)
		if _, err := new(header.MQWriter).Write(root, origin); !strings.Contains(fmt.Sprint(err), name) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

// withRFH2 returns a big-endian message in which an MQRFH2 comes before a Latin-1 body.
func withRFH2(folder string) *mq.Message {
	message := fullMessage()
	message.Format = mq.FormatRFH2
	message.Body = []byte("RFH ")
	for _, field := range []any{int32(2), int32(40 + len(folder)), int32(273), int32(819), []byte("MQSTR   "), int32(0), int32(1208), int32(len(folder))} {
		message.Body, _ = binary.Append(message.Body, binary.BigEndian, field)
	}
	message.Body = append(message.Body, folder+"<a>\xe9</a>"...)
	return message
}

func TestRFH2DescribesTheBody(t *testing.T) {
	in := withRFH2("<mcd><Msd>jms_text</Msd></mcd>  ")
	root, origin := read(in, "XMLNSC")
	if names(root) != "Properties MQMD MQRFH2 XMLNSC" || root.LastChild().Child("a").Value().Text() != "é" {
		t.Fatalf("the tree has %s", names(root))
	}
	if got := root.Child("MQRFH2").Dump(); got != `MQRFH2[Version=2 Format="MQSTR   " Encoding=273 CodedCharSetId=819 Flags=0 NameValueCCSID=1208 mcd[Msd="jms_text"]]` {
		t.Errorf("its fields are %s", got)
	}
	if out := write(t, root.Clone(), origin); out.Descriptor != in.Descriptor || string(out.Body) != string(in.Body) {
		t.Errorf("passing it on gave %+v", out)
	}

	converted := root.Clone()
	set(converted, "Properties", "CodedCharSetId", tree.Integer(1208))
	if again, _ := read(write(t, converted, origin), "XMLNSC"); again.LastChild().Child("a").Value().Text() != "é" {
		t.Errorf("converting the body gave %s", again.LastChild().Dump())
	}

	root.Child("MQRFH2").Delete()
	if out := write(t, root, origin); out.Format != mq.FormatString || out.CCSID != 819 || string(out.Body) != "<a>\xe9</a>" {
		t.Errorf("leaving it out gave %+v", out)
	}
	if root, _ := read(withRFH2("<mcd><Msd>xmlnsc</Msd></mcd>"), "BLOB"); root.LastChild().Name() != "XMLNSC" {
		t.Errorf("its domain was not obeyed: %s", names(root))
	}
}

func TestRFH2NamesTheDomainOfTheBodyThatIsWritten(t *testing.T) {
	root, origin := read(withRFH2("<mcd><Msd>xmlnsc</Msd><Type>t</Type></mcd>  "), "BLOB")
	root.LastChild().Delete()
	body := root.AppendFolder("JSON")
	body.SetParser("JSON")
	body.AppendFolder("Data").AppendField("a", tree.Integer(1))
	want := withRFH2("<mcd><Msd>json</Msd><Type>t</Type></mcd>").Body
	if got := write(t, root, origin).Body; string(got) != strings.Replace(string(want), "<a>\xe9</a>", `{"a":1}`, 1) {
		t.Errorf("the message is %q", got)
	}
}

func TestUnreadableContentOnlyPassesThrough(t *testing.T) {
	cut, cics, lying := withRFH2(""), fullMessage(), fullMessage()
	cut.Body, cics.Format, lying.Format = cut.Body[:30], "MQCICS", mq.FormatDeadLetter
	for _, in := range []*mq.Message{cut, cics, lying, withRFH2("<mcd><Msd>mrm</Msd></mcd>   ")} {
		root, origin := read(in, "BLOB")
		if err := root.LastChild().Load(); !strings.Contains(fmt.Sprint(err), "can only be passed on unchanged") {
			t.Errorf("reading %q gave %v", in.Body, err)
		}
		if out := write(t, root, origin); out.Descriptor != in.Descriptor || string(out.Body) != string(in.Body) {
			t.Errorf("passing on %q gave %+v", in.Body, out)
		}
	}
}

func TestHeaderAfterTheBodyDoesNotHideItsDomain(t *testing.T) {
	for domainName, want := range map[string]string{"JSON": "application/json;charset=utf-8", "MIME": ""} {
		request, _ := header.NewHTTPRequest(httptest.NewRequest(http.MethodGet, "/", nil), nil, domain(domainName))
		root := new(tree.Arena).NewMessage()
		request.AppendTo(root)
		set(root, "HTTPReplyHeader", "X-Try", tree.Integer(1))
		if reply, err := header.WriteHTTPReply(root, &request.Origin); err != nil || reply.Header.Get("Content-Type") != want {
			t.Errorf("%s gave %v, %v", domainName, reply.Header, err)
		}
	}
}

func TestDeadLetter(t *testing.T) {
	in := fullMessage()
	letter := mqheader.DeadLetter{Reason: mq.ErrQueueFull, Queue: "PAY", QueueManager: "QM1", PutApplName: "test", PutTime: in.PutTime}.Wrap(in)
	if got := string(letter.Body[116:]); got != fmt.Sprintf("MQSTR   \x00\x00\x00\x00%-28s2026030209410512<a>é</a>", "test") {
		t.Errorf("it ends with %q", got)
	}
	root, origin := read(letter, "XMLNSC")
	if dlh := root.Child("MQDLH"); dlh.Child("Reason").Value().Int() != 2053 || root.LastChild().Child("a") == nil {
		t.Errorf("got %s", root.Dump())
	}

	set(root, "MQDLH", "DestQName", tree.Character("NEW"))
	if out := write(t, root, origin); string(out.Body) != strings.Replace(string(letter.Body), "PAY", "NEW", 1) {
		t.Errorf("changing it gave %q", out.Body)
	}
	root.Child("MQDLH").Delete()
	if out := write(t, root, origin); out.Descriptor != in.Descriptor || string(out.Body) != string(in.Body) {
		t.Errorf("removing it gave %+v", out)
	}
}

func FuzzHeadersPassThrough(f *testing.F) {
	f.Add(mq.FormatRFH2, int32(273), int32(1208), withRFH2("<mcd><Msd>json</Msd></mcd>  ").Body)
	f.Add(mq.FormatDeadLetter, int32(546), int32(1208), mqheader.DeadLetter{}.Wrap(withRFH2("")).Body)
	f.Add("MQIMS", int32(273), int32(819), withIMS().Body)
	f.Fuzz(func(t *testing.T, formatName string, encoding, ccsid int32, body []byte) {
		in := mq.NewMessage(body)
		in.Format, in.Encoding, in.CCSID = formatName, encoding, ccsid
		root, origin := read(in, "XMLNSC")
		for folder := root.FirstChild(); folder != nil; folder = folder.NextSibling() {
			_ = folder.Load() // it may fail, but not panic
		}
		if out := write(t, root, origin); out.Descriptor != in.Descriptor || string(out.Body) != string(body) {
			t.Errorf("got  %+v\nwant %+v", out, in)
		}
	})
}
