package conformance

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// rfh2 puts an MQRFH2 in front of a body of text.
func (a *application) rfh2(folders ...string) edit {
	link, err := mqheader.RFH2{Next: mqheader.Native(mq.FormatString), Folders: folders}.Link(mq.EncodingNative, mq.CCSIDUTF8)
	a.must(err)
	return func(m *mq.Message) { m.Format, m.Body = mq.FormatRFH2, append(link.Data, m.Body...) }
}

// folders returns those of a message's MQRFH2s, and then its body.
func (a *application) folders(m *mq.Message) (all []string) {
	a.Helper()
	chain, err := mqheader.Walk(mqheader.ContentOf(&m.Descriptor), m.Body)
	a.must(err)
	for _, link := range chain.Links {
		header, err := link.RFH2()
		a.must(err)
		all = append(all, header.Folders...)
	}
	return append(all, string(chain.Body))
}

func names(properties mq.Properties) string {
	var all []string
	for _, p := range properties {
		all = append(all, p.Name)
	}
	return strings.Join(all, " ")
}

var propertyCases = []testCase{
	{"properties keep their types, also by way of an MQRFH2", "", func(a *application) {
		want := mq.Properties{
			{Name: "jms.Tms", Value: int64(5)}, {Name: "none"}, {Name: "yes", Value: true}, {Name: "i1", Value: int8(-128)},
			{Name: "i2", Value: int16(300)}, {Name: "i4", Value: int32(math.MinInt32)}, {Name: "i8", Value: int64(math.MaxInt64)},
			{Name: "r4", Value: float32(0.1)}, {Name: "r8", Value: math.Inf(-1)}, {Name: "text", Value: " <é> & \r\n"}, {Name: "empty", Value: ""},
			{Name: "bytes", Value: []byte{0, 0xff}, Copy: mq.CopyReply | mq.CopyReport}, {Name: "bank.payer.name", Value: "Ada", UserContext: true},
		}
		a.q.put("body", func(m *mq.Message) { m.Properties, m.Format = want, mq.FormatString })
		a.crash()
		a.equal(a.q.get(mq.GetOptions{Browse: mq.BrowseFirst, Properties: mq.PropertiesApart}, "body").Properties, want)
		asHeader := a.q.next(first)
		a.equal([]any{asHeader.Format, len(asHeader.Properties)}, []any{mq.FormatRFH2, 0})
		a.must(a.q.Put(a.Context(), asHeader, mq.PutOptions{}))
		got := a.q.get(withProperty, "body")
		a.equal([]any{got.Format, got.Properties}, []any{mq.FormatString, want})
	}},
	{"a folder is padded to four bytes", "", func(a *application) {
		a.q.put("body", property("a", "1"))
		got := a.q.next(first)
		a.equal([]any{binary.LittleEndian.Uint32(got.Body[8:]), string(got.Body[40:]), got.Length}, []any{uint32(60), "<usr><a>1</a></usr> body", 64})
	}},
	{"PROPCTL decides what a reader sees", "", func(a *application) {
		const usr, bank, other = "<usr><a>1</a></usr>", "<bank content='properties'><b>2</b></bank>", "<psc><Command>Publish</Command></psc>"
		for _, c := range []struct {
			control string
			put     edit
			want    []string
		}{
			{"COMPAT", property("bank.b", "2"), nil},
			{"COMPAT", a.rfh2(bank, other), []string{other}},
			{"COMPAT", a.rfh2(bank, usr), []string{bank, usr}},
			{"NONE", a.rfh2(usr), nil},
			{"NONE", a.rfh2(usr, other), []string{other}},
			{"ALL", property("bank.b", "2"), []string{bank}},
			{"FORCE", func(m *mq.Message) { a.rfh2(other, bank)(m); property("a", "1")(m) }, []string{usr, bank, other}},
			{"V6COMPAT", func(m *mq.Message) { a.rfh2(bank)(m); property("a", "1")(m) }, []string{bank}},
		} {
			a.mqsc("ALTER QLOCAL(Q) PROPCTL(" + c.control + ")")
			a.q.put("body", c.put)
			a.equal(a.folders(a.q.next(first)), append(c.want, "body"))
		}
	}},
	{"an MQRFH2 comes back as it was put", "", func(a *application) {
		for _, folder := range []string{"<usr>\n  <a dt=\"i4\">1</a>\n</usr>", "<usr><unclosed></usr>"} {
			sent := a.q.put("body", a.rfh2(folder))
			a.q.get(first, string(sent.Body))
		}
		sent := a.q.put("body", a.rfh2("<usr><a>1</a></usr>"), property("a", "2"))
		a.equal(a.q.get(mq.GetOptions{Browse: mq.BrowseFirst, Properties: mq.PropertiesAsPut}, string(sent.Body)).Properties, sent.Properties)
		a.equal(a.q.get(withProperty, "body").Properties, sent.Properties)
	}},
	{"a bad property is refused", "ALTER QMGR MAXPROPL(100)", func(a *application) {
		for _, name := range []string{"two words", "1st", "a..b", "a<b", "like", "JMSNew", "Root.MQMD.Priority"} {
			a.q.putFails(inUnit, mq.ErrPropertyName, property(name, 1))
		}
		a.q.putFails(inUnit, mq.ErrPropertyNameLength, property("", 1))
		a.q.putFails(inUnit, mq.ErrPropertyType, property("a", uint8(1)))
		long := strings.Repeat("x", 100)
		a.q.putFails(inUnit, mq.ErrPropertiesTooBig, property("a", long))
		a.q.putFails(inUnit, mq.ErrPropertiesTooBig, a.rfh2("<usr><a>"+long+"</a></usr>"))
	}},
	{"an action inherits the properties that are marked for it", "", func(a *application) {
		original := newMessage("", func(m *mq.Message) {
			m.Properties = mq.Properties{
				{Name: "usual"}, {Name: "reply", Copy: mq.CopyReply}, {Name: "never", Copy: mq.CopyNone}, {Name: "own", Value: "old", Copy: mq.CopyAll},
			}
		})
		for action, want := range map[mq.Action]string{
			mq.ActionNew: "own", mq.ActionForward: "own usual", mq.ActionReply: "own reply", mq.ActionReport: "own usual",
		} {
			a.q.putWith(mq.PutOptions{Action: action, Original: original}, "", property("own", "new"))
			got := a.q.next(withProperty).Properties
			a.equal([]any{names(got), got[0].Value}, []any{want, "new"})
		}
		a.q.putFails(mq.PutOptions{Action: mq.ActionForward}, mq.ErrAction)
	}},
}
