package format_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format"
	jsondomain "github.com/sluicemq/sluice/internal/broker/format/json"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var utf8 format.Options

func attach(domain, data string, options format.Options) *tree.Element {
	d, _ := format.Lookup(domain)
	return (&format.Body{Domain: d, Data: []byte(data), Options: options}).AppendTo(new(tree.Arena).NewMessage())
}

// rewrite writes a folder from its tree, even if it is untouched.
func rewrite(folder *tree.Element) (string, error) {
	d, _ := format.Lookup(folder.Parser())
	data, err := d.Write(nil, folder, utf8)
	return string(data), err
}

type document struct{ domain, text, tree, written string }

var documents = []document{
	{"JSON", `{"a":[7],"o":{},"e":[],"n":null,"t":true}`, `Data[a(0x01001000)[Item=7] o e(0x01001000) n t=TRUE]`, ""},
	{"JSON", "\ufeff [ 2.75, 1e2 ,-0.05, 12345678901234567890 ]\r\n",
		`Data(0x01001000)[Item=2.75E+0 Item=1E+2 Item=-5E-2 Item=12345678901234567890]`,
		`[2.75E+0,1E+2,-5E-2,12345678901234567890]`},
	{"JSON", `[12345678901234567.89,1e-400,0.30000000000000004,1234567890123.450,0.0]`,
		`Data(0x01001000)[Item=12345678901234567.89 Item=1E-400 Item=0.30000000000000004 Item=1.23456789012345E+12 Item=0E+0]`,
		`[12345678901234567.89,1E-400,0.30000000000000004,1.23456789012345E+12,0E+0]`},
	{"JSON", `{"a\u00e9":"/\n\"\ud83d\ude00","a":1,"a":2}`, `Data[aé="/\n\"😀" a=1 a=2]`, `{"aé":"\/\n\"😀","a":1,"a":2}`},

	{"BLOB", "\x00\xff", `UnknownParserName="" BLOB=X'00ff'`, ""},
}

func TestDocuments(t *testing.T) {
	for _, d := range documents {
		folder := attach(d.domain, d.text, utf8)
		if err := folder.Load(); err != nil {
			t.Errorf("%q: %v", d.text, err)
			continue
		}
		if got, want := folder.Dump(), d.domain+"["+d.tree+"]"; got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", d.text, got, want)
		}
		if got, err := format.Write(nil, folder, format.Options{CCSID: 1208, Encoding: 273}); string(got) != d.text {
			t.Errorf("%q: untouched, it was written as %q, %v", d.text, got, err)
		}
		if d.written == "" {
			d.written = d.text
		}
		if got, err := rewrite(folder); got != d.written {
			t.Errorf("%q: wrote %q, %v; want %q", d.text, got, err, d.written)
		}
	}
}

var malformed = []struct{ domain, text, want string }{
	{"JSON", "{\n\"a\": 1,,}", "line 2, column 8"},
	{"JSON", `{"a":1,}`, "line 1, column 7"},
	{"JSON", `{"a":`, "ends too soon"},
	{"JSON", ` `, "ends too soon"},
	{"JSON", `{1:2}`, "must be a string"},
	{"JSON", `[1}`, "column 3"},
	{"JSON", `{} {}`, "column 4): there is more"},
	{"JSON", `"text"`, "must be an object or an array"},
	{"JSON", `[1e999]`, "too large"},
	{"JSON", `["\ud800"]`, "surrogate"},
	{"JSON", strings.Repeat("[", 1001), "deeper than the limit of 1000"},
}

func TestMalformedDocuments(t *testing.T) {
	for _, m := range malformed {
		if err := attach(m.domain, m.text, utf8).Load(); err == nil || !strings.Contains(err.Error(), m.want) {
			t.Errorf("%.60q: got %v, want %q", m.text, err, m.want)
		}
	}
}

func TestWritersRefuseWhatTheyCannotSay(t *testing.T) {
	text := tree.Character
	for _, c := range []struct {
		domain, want string
		build        func(folder *tree.Element)
	}{
		{"JSON", "named Data", func(f *tree.Element) { f.Folder("data") }},
		{"JSON", "an object or an array", func(f *tree.Element) { f.AppendField("Data", text("x")) }},
		{"JSON", "both a value and children", func(f *tree.Element) { f.Folder("Data").AppendField("a", text("x")).Folder("b") }},
		{"BLOB", "use CAST", func(f *tree.Element) { f.AppendField("BLOB", text("x")) }},
		{"MRM", "not in a domain", func(*tree.Element) {}},
	} {
		folder := new(tree.Arena).NewMessage().AppendFolder(c.domain)
		c.build(folder)
		if data, err := format.Write(nil, folder, utf8); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("wrote %q, %v; want %q", data, err, c.want)
		}
	}
}

func TestCodePages(t *testing.T) {
	const text = `["é"]`
	for options, encoded := range map[format.Options]string{
		{CCSID: 819}:                 "[\"\xe9\"]",
		{CCSID: 37}:                  "\xba\x7f\x51\x7f\xbb",
		{CCSID: 1200, Encoding: 273}: "\x00[\x00\"\x00\xe9\x00\"\x00]",
		{CCSID: 1200, Encoding: 546}: "[\x00\"\x00\xe9\x00\"\x00]\x00",
	} {
		if got, err := format.Write(nil, attach("JSON", text, utf8), options); string(got) != encoded {
			t.Errorf("to %v: got %q, %v", options, got, err)
		}
		if got, err := format.Write(nil, attach("JSON", encoded, options), utf8); string(got) != text {
			t.Errorf("from %v: got %q, %v", options, got, err)
		}
	}
	for _, c := range []struct {
		data     string
		from, to int32
		want     string
	}{
		{"\xff\xfe[\x00]\x00", 1200, 1208, "[]"},
		{"\x00[\x00\"\xff\xfd\x00\"\x00]", 1201, 1208, "[\"\ufffd\"]"},
		{"\x00[\xd8\x00\x00]", 1201, 1208, "byte 0xd8 at offset 2 is not valid in CCSID 1201"},
		{text, 367, 1208, "byte 0xc3 at offset 2 is not valid in CCSID 367"},
		{`["€"]`, 1208, 819, `["\u20ac"]`},
		{"[]", 4242, 1208, "CCSID 4242 is not supported"},
		{"[]", 1208, 4242, "CCSID 4242 is not supported"},
	} {
		data, err := format.Write(nil, attach("JSON", c.data, format.Options{CCSID: c.from}), format.Options{CCSID: c.to})
		if string(data) != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q: got %q, %v; want %q", c.data, data, err, c.want)
		}
	}
}

type reporter interface{ Fatalf(string, ...any) }

// checkStable checks that what is written of a folder suits the standard
// library, and gives the same tree and text again. It returns that tree.
func checkStable(t reporter, folder *tree.Element) *tree.Element {
	written, err := rewrite(folder)
	if err != nil {
		t.Fatalf("%s: %v", folder.Dump(), err)
	}
	if folder.Parser() == "JSON" && folder.Child("Padding") == nil && !json.Valid([]byte(written)) {
		t.Fatalf("wrote %q", written)
	}
	parsed := attach(folder.Parser(), written, utf8)
	again, err := rewrite(parsed)
	if err != nil {
		t.Fatalf("%q: %v", written, err)
	}
	if last, _ := rewrite(attach(folder.Parser(), again, utf8)); last != again {
		t.Fatalf("%q became %q", again, last)
	}
	return parsed
}

var awkward = rapid.StringOfN(rapid.RuneFrom([]rune("a é😀<>&\"'/\\]\r\n\t")), 0, 8, -1)

func growJSON(t *rapid.T, parent *tree.Element, name string, depth int) {
	if name != "Data" && (depth == 0 || rapid.Bool().Draw(t, "scalar")) {
		parent.AppendField(name, rapid.SampledFrom([]tree.Value{
			{}, tree.Boolean(true), tree.Character(awkward.Draw(t, "text")),
			tree.Integer(rapid.Int64().Draw(t, "integer")), tree.Float(rapid.Float64().Draw(t, "float")),
		}).Draw(t, "value"))
		return
	}
	e := parent.Append(rapid.SampledFrom([]tree.Type{jsondomain.Object, jsondomain.Array}).Draw(t, "type"), "", name, tree.Value{})
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		if name = "Item"; e.Type() == jsondomain.Object {
			name = awkward.Draw(t, "name")
		}
		growJSON(t, e, name, depth-1)
	}
}

func TestJSONTreesSurviveWritingAndParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		folder := new(tree.Arena).NewMessage().AppendFolder("JSON")
		growJSON(t, folder, "Data", 3)
		if got, want := checkStable(t, folder).Dump(), folder.Dump(); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, d := range documents {
		f.Add([]byte(d.text))
	}
	for _, m := range malformed {
		if len(m.text) < 100 {
			f.Add([]byte(m.text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		folder := attach("JSON", string(data), utf8)
		if folder.Load() != nil || len(data) == 0 {
			return
		}
		if !json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
			t.Fatalf("accepted %q", data)
		}
		if got, want := content(checkStable(t, folder)), content(folder); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

// content is what a document says, whatever the types of its numbers.
func content(e *tree.Element) string {
	var b strings.Builder
	b.WriteString("(" + e.Name() + "=" + string(e.Value().AppendText(nil)))
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		b.WriteString(content(c))
	}
	return b.String() + ")"
}
