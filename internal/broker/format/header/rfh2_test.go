package header_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// withFolders returns a message with an MQRFH2 in EBCDIC before the body [1].
func withFolders(t rapid.TB, folders ...string) *mq.Message {
	l, err := mqheader.RFH2{Folders: folders}.Link(785, 500)
	if err != nil {
		t.Fatal(err)
	}
	message := fullMessage()
	chain := mqheader.Chain{Links: []mqheader.Link{l}, Content: mqheader.Native(mq.FormatString), Body: []byte("[1]")}
	if err := chain.StoreIn(message); err != nil {
		t.Fatal(err)
	}
	return message
}

func walk(t rapid.TB, message *mq.Message) mqheader.Chain {
	t.Helper()
	chain, err := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)
	if err != nil {
		t.Fatal(err)
	}
	return chain
}

func foldersOf(t rapid.TB, message *mq.Message) []string {
	t.Helper()
	h, err := walk(t, message).Links[0].RFH2()
	if err != nil {
		t.Fatal(err)
	}
	return h.Folders
}

func TestNewRFH2IsPaddedAndDescribesTheBody(t *testing.T) {
	root, origin := read(fullMessage(), "BLOB")
	root.Folder("MQRFH2").Folder("usr").AppendField("a", tree.Character("1")) // after the body
	out := write(t, root, origin)
	want := []byte("RFH ")
	for _, field := range []any{int32(2), int32(60), int32(273), int32(1208), []byte("MQSTR   "), int32(0), int32(1208), int32(20)} {
		want, _ = binary.Append(want, binary.BigEndian, field)
	}
	if want := string(want) + "<usr><a>1</a></usr> <a>é</a>"; out.Format != mq.FormatRFH2 || string(out.Body) != want {
		t.Errorf("got %s %q\nwant %q", out.Format, out.Body, want)
	}
}

func TestValuesKeepTheirTypes(t *testing.T) {
	const usr = `<usr content='properties'><s>a&lt;b </s><e></e><l dt='i8'>9</l><i dt='i4'>-7</i><b dt='i1'>1</b><f dt='r4'>2.24</f>` +
		`<d dt='r8'>0.30000000000000004</d><t dt='boolean'>1</t><x dt='bin.hex'>00FF</x><n xsi:nil='true'></n>` +
		`<odd dt='i1'>300</odd><c dt='char'>A</c><g><h>1</h><h>2</h></g></usr>`
	root, origin := read(withFolders(t, usr), "JSON")
	folder := root.Child("MQRFH2").Child("usr")
	var kinds []string
	for name := range strings.FieldsSeq("s e l i b f d t x n odd c") {
		kinds = append(kinds, folder.Child(name).Value().Kind().String())
	}
	if got := strings.Join(kinds, " "); got != "CHARACTER CHARACTER INTEGER INTEGER INTEGER FLOAT FLOAT BOOLEAN BLOB NULL CHARACTER CHARACTER" {
		t.Errorf("the types are %s", got)
	}

	folder.Child("i").SetValue(tree.Integer(8))
	folder.Child("b").SetValue(tree.Integer(128))
	folder.Child("t").SetValue(tree.Character("yes"))
	folder.AppendField("new", tree.Integer(5)).AppendField("dt", tree.Character("i2"))
	want := strings.NewReplacer(">-7<", ">8<", "<b dt='i1'>1", "<b dt='i8'>128", "<t dt='boolean'>1", "<t>yes", "</usr>", "<new dt='i2'>5</new></usr>").Replace(usr)
	if got := foldersOf(t, write(t, root, origin)); !slices.Equal(got, []string{want}) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestUntouchedFoldersGoOutAsTheyCame(t *testing.T) {
	folders := []string{`<jms> <Dlv  dt="i4">02</Dlv><e/></jms>`, "<broken><a></broken>", "<Format><a>1</a></Format>", "<usr></usr>"}
	root, origin := read(withFolders(t, folders...), "JSON")
	if err := root.Child("MQRFH2").Child("broken").Load(); !strings.Contains(fmt.Sprint(err), "<broken> is not well formed") {
		t.Errorf("reading a malformed folder gave %v", err)
	}
	root.Child("MQRFH2").Child("usr").AppendField("a", root.Child("MQRFH2").Child("jms").Child("Dlv").Value())
	folders[3] = "<usr><a dt='i8'>2</a></usr>"
	out := write(t, root, origin)
	if got := foldersOf(t, out); !slices.Equal(got, folders) || out.CCSID != 500 {
		t.Errorf("got %q in CCSID %d", got, out.CCSID)
	}
}

func TestFolderSurvivesTheEnvironment(t *testing.T) {
	const app = "<app content='properties'><a copy='reply' context='user'>1</a><copy>2</copy></app>"
	root, origin := read(withFolders(t, app), "JSON")
	kept := root.Arena().NewTree()
	kept.CopyFrom(root.Child("MQRFH2"))
	root.Child("MQRFH2").CopyFrom(kept)
	if got := foldersOf(t, write(t, root, origin)); !slices.Equal(got, []string{app}) {
		t.Errorf("got %s", got)
	}
}

func TestUnwritableFolders(t *testing.T) {
	for want, change := range map[string]func(usr *tree.Element){
		"not a name in XML":         func(e *tree.Element) { e.AppendField("a><admin", tree.Integer(1)) },
		"both a value and children": func(e *tree.Element) { e.AppendField("a", tree.Integer(1)).AppendFolder("b") },
		"NameValueCCSID of 819":     func(e *tree.Element) { e.Parent().AppendField("NameValueCCSID", tree.Integer(819)) },
		"limit of 64": func(e *tree.Element) {
			for range mqheader.MaxNesting {
				e = e.AppendFolder("g")
			}
		},
		"limit of 32 headers": func(e *tree.Element) {
			for range mqheader.MaxLinks {
				e.Parent().Parent().AppendFolder("MQDLH")
			}
		},
	} {
		root, origin := read(fullMessage(), "BLOB")
		change(root.Folder("MQRFH2").Folder("usr"))
		if _, err := new(header.MQWriter).Write(root, origin); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

func TestMsdChoosesTheDomain(t *testing.T) {
	for msd, want := range map[string]string{"xmlnsc": "XMLNSC", "MIME": "MIME", "none": "BLOB", "jms_text": "JSON", "jms_map": "JMSMap", "jms_stream": "JMSStream"} {
		if root, _ := read(withFolders(t, "<mcd><Msd>"+msd+"</Msd></mcd>"), "JSON"); root.LastChild().Name() != want {
			t.Errorf("%s gave %s", msd, names(root))
		}
	}
}

func TestPropertiesComeFromTheRFH2(t *testing.T) {
	root, _ := read(withFolders(t, "<mcd><Msd>json</Msd><Set>s</Set><Type>t</Type><Fmt>f</Fmt></mcd>", "<mqps><Top>a/b</Top></mqps>"), "BLOB")
	got := root.Child("Properties").Dump()
	if !strings.Contains(got, `MessageSet="s" MessageType="t" MessageFormat="f" Encoding=546 CodedCharSetId=1208`) || !strings.Contains(got, `Topic="a/b"`) {
		t.Errorf("got %s", got)
	}
}

func TestMsdThatTheFlowSetsIsKept(t *testing.T) {
	root, origin := read(withFolders(t, "<mcd><Msd>none</Msd></mcd>"), "BLOB")
	root.Child("MQRFH2").Child("mcd").Child("Msd").SetValue(tree.Character("json"))
	if got := foldersOf(t, write(t, root, origin)); got[0] != "<mcd><Msd>json</Msd></mcd>" {
		t.Errorf("got %s", got)
	}
}

func growFolder(t *rapid.T, group *tree.Element, depth int) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("a <>&'\"\r\n\t\x00\x01é😀")))
	if rapid.Bool().Draw(t, "attribute") {
		group.Append(xml.Attribute, "", "support", tree.Character(text.Draw(t, "text")))
	}
	for range rapid.IntRange(1, 3).Draw(t, "children") {
		name := rapid.StringMatching(`[a-cé_][a-c.:-]{0,2}`).Draw(t, "name")
		if depth > 0 && rapid.Bool().Draw(t, "group") {
			growFolder(t, group.AppendFolder(name), depth-1)
			continue
		}
		group.AppendField(name, rapid.SampledFrom([]tree.Value{
			{}, tree.Boolean(false), tree.Character(text.Draw(t, "text")), tree.BlobOf(text.Draw(t, "bytes")),
			tree.Integer(rapid.Int64().Draw(t, "integer")), tree.Float(rapid.Float64().Draw(t, "float")),
		}).Draw(t, "value"))
	}
}

func TestFoldersSurviveWritingAndParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root, origin := read(fullMessage(), "BLOB")
		set(root, "MQRFH2", "NameValueCCSID", tree.Integer(rapid.SampledFrom([]int64{1208, 1200}).Draw(t, "CCSID")))
		folder := root.Folder("MQRFH2").Folder("mq_usr")
		growFolder(t, folder, 2)
		again, _ := read(write(t, root, origin), "BLOB")
		if got, want := again.Child("MQRFH2").Child("mq_usr").Dump(), folder.Dump(); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}

func FuzzRFH2Folder(f *testing.F) {
	f.Add(`<usr a='b'><i dt='i4'>1</i><n xsi:nil="true" dt='r4'/><g><x dt='bin.hex'>00</x></g></usr>`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := mqheader.ParseFolder(text); err != nil || strings.ToValidUTF8(text, "\x00") != text || strings.Contains(text, "\x00") {
			return
		}
		root, origin := read(withFolders(t, "<mcd></mcd>", text), "BLOB")
		folder := root.Child("MQRFH2").LastChild()
		want := folder.Dump()
		folder.AppendFolder("touched").Delete()
		out, err := new(header.MQWriter).Write(root, origin)
		if err != nil { // a name that the reader lets pass, or a folder named as a field
			return
		}
		if again, _ := read(out, "BLOB"); again.Child("MQRFH2").LastChild().Name() == folder.Name() && again.Child("MQRFH2").LastChild().Dump() != want {
			t.Fatalf("got  %s\nwant %s", again.Child("MQRFH2").LastChild().Dump(), want)
		}
	})
}
