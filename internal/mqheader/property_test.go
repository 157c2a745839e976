package mqheader

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/mq"
)

func withFolders(folders ...string) *mq.Message {
	m := payment()
	return prepend(must(RFH2{Next: ContentOf(&m.Descriptor), Folders: folders}.Link(bigEndian, 819)), m)
}

func foldersOf(m *mq.Message, link int) []string {
	return must(must(Walk(ContentOf(&m.Descriptor), m.Body)).Links[link].RFH2()).Folders
}

func TestPropertiesOfEveryType(t *testing.T) {
	want := payment()
	want.Properties = mq.Properties{
		{Name: "mcd.Msd", Value: "jms_text"}, {Name: "jms.Tms", Value: int64(17)}, {Name: "jms.Dlv", Value: int32(2)},
		{Name: "s", Value: " <&> "}, {Name: "yes", Value: true}, {Name: "raw", Value: []byte{0xab}}, {Name: "none"},
		{Name: "a", Value: int8(-1)}, {Name: "b", Value: int16(2)}, {Name: "c", Value: int32(3)}, {Name: "d", Value: int64(4)},
		{Name: "e", Value: float32(0.1)}, {Name: "f", Value: math.Inf(-1)},
		{Name: "bank.fx.rate", Value: 1e21, Copy: mq.CopyReply | mq.CopyReport, UserContext: true},
	}
	m := *want
	if err := InsertProperties(&m); err != nil || m.Properties != nil || m.Format != mq.FormatRFH2 {
		t.Fatalf("got %+v, %v", m, err)
	}
	if got := foldersOf(&m, 0); !slices.Equal(got, []string{
		"<mcd><Msd>jms_text</Msd></mcd>", "<jms><Tms>17</Tms><Dlv>2</Dlv></jms>",
		"<usr><s> &lt;&amp;&gt; </s><yes dt='boolean'>1</yes><raw dt='bin.hex'>AB</raw><none xsi:nil='true'></none><a dt='i1'>-1</a>" +
			"<b dt='i2'>2</b><c dt='i4'>3</c><d dt='i8'>4</d><e dt='r4'>0.1</e><f dt='r8'>-Infinity</f></usr>",
		"<bank content='properties'><fx><rate dt='r8' copy='reply,report' context='user'>1E+21</rate></fx></bank>",
	}) {
		t.Errorf("got %q", got)
	}
	if err := ExtractProperties(&m); err != nil || !reflect.DeepEqual(&m, want) {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestWhatIsNoPropertyStaysInItsFolder(t *testing.T) {
	m := DeadLetter{}.Wrap(withFolders("<psc><Command>Publish</Command></psc>", "<usr><a.b>1</a.b><n dt='i4'>x</n><own>theirs</own><ok>1</ok></usr>", "<jms><Dst>"))
	m.Properties.Set("own", "ours")
	if err := ExtractProperties(m); !errors.Is(err, mq.ErrRFHFormat) {
		t.Errorf("got %v", err)
	}
	if want := (mq.Properties{{Name: "own", Value: "ours"}, {Name: "ok", Value: "1"}}); !reflect.DeepEqual(m.Properties, want) {
		t.Errorf("got %+v", m.Properties)
	}
	if err := InsertProperties(m); err != nil {
		t.Fatal(err)
	}
	if got := foldersOf(m, 1); !slices.Equal(got, []string{
		"<usr><own>ours</own><ok>1</ok><a.b>1</a.b><n dt='i4'>x</n></usr>", "<psc><Command>Publish</Command></psc>", "<jms><Dst>",
	}) {
		t.Errorf("got %q", got)
	}
}

func TestPropertiesBeforeAWideBody(t *testing.T) {
	m := payment()
	m.CCSID = 1200
	m.Properties.Set("a", "1")
	if err := errors.Join(InsertProperties(m), ExtractProperties(m)); err != nil || m.CCSID != 1200 || len(m.Properties) != 1 {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestANameCannotWriteMarkup(t *testing.T) {
	m := payment()
	m.Properties.Set("a></a><b", "1")
	if err := InsertProperties(m); !errors.Is(err, mq.ErrPropertyName) {
		t.Errorf("got %v", err)
	}
}

func FuzzProperties(f *testing.F) {
	f.Add(`<usr><a dt="r4" copy='default'>1</a><g><b xsi:nil='true'/></g><a.b/></usr>`)
	f.Fuzz(func(t *testing.T, folder string) {
		if _, err := ParseFolder(folder); err != nil {
			return
		}
		m := withFolders(folder)
		_ = ExtractProperties(m) // a null ends the folder early
		count := len(m.Properties)
		if err := InsertProperties(m); err != nil {
			t.Fatal(err)
		}
		if _ = ExtractProperties(m); len(m.Properties) != count || !slices.Equal(m.Body[len(m.Body)-3:], []byte("pay")) {
			t.Fatalf("%d properties came back as %+v", count, m)
		}
	})
}

func TestPropertiesPastTheLimitStayInTheirFolder(t *testing.T) {
	m := withFolders("<usr>" + strings.Repeat("<a/>", MaxProperties) + "<b>1</b></usr>")
	if err := ExtractProperties(m); err != nil || len(m.Properties) != MaxProperties || foldersOf(m, 0)[0] != "<usr><b>1</b></usr>" {
		t.Errorf("got %d properties, %v", len(m.Properties), err)
	}
}
