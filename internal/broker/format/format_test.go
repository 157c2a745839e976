package format_test

import (
	"bytes"
	"encoding/json"
	stdxml "encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format"
	jsondomain "github.com/sluicemq/sluice/internal/broker/format/json"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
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
	{"XMLNSC", `<a/>`, `a=""`, ""},
	{"XMLNSC", "\ufeff<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>\r\n<a>x</a >\n",
		`XmlDeclaration(0x01000400)[Version(0x03000100)="1.0" Encoding(0x03000100)="UTF-8" StandAlone(0x03000100)="yes"] a="x"`,
		`<?xml version="1.0" encoding="UTF-8" standalone="yes"?><a>x</a>`},
	{"XMLNSC", `<a b="1" c='"'>v</a>`, `a="v"[b(0x03000100)="1" c(0x03000101)="\""]`, `<a b="1" c='&quot;'>v</a>`},
	{"XMLNSC", "<a>x<!-- c -->y<?p q?> </a>", `a="xy "`, `<a>xy </a>`},
	{"XMLNSC", "<a> dropped <b>1</b> &amp; so is this </a>", `a[b="1"]`, `<a><b>1</b></a>`},
	{"XMLNSC", "<a>&lt;&#65;&#x1F600;&#xD;\r\n\r]]</a>", `a="<A😀\r\n\n]]"`, "<a>&lt;A😀&#xD;\n\n]]</a>"},
	{"XMLNSC", "<a b='1\r\n2\t&#9;'/>", `a=""[b(0x03000101)="1 2 \t"]`, `<a b='1 2 &#x9;'/>`},
	{"XMLNSC", `<a><![CDATA[<&]]></a>`, `a(0x03000001)="<&"`, ""},
	{"XMLNSC", `<a>x<![CDATA[<]]></a>`, `a(0x03000002)="x<"`, `<a>x&lt;</a>`},
	{"XMLNSC", `<größe xml:lang="de">ß</größe>`, `größe="ß"[{http://www.w3.org/XML/1998/namespace}lang(0x03000100)="de"]`, ""},
	{"XMLNSC", `<a xmlns="u" xmlns:p="v"><p:b p:c="1"/><d xmlns=""/></a>`,
		`{u}a[xmlns(0x03000103)="u" {http://www.w3.org/2000/xmlns/}p(0x03000103)="v" ` +
			`{v}b=""[{v}c(0x03000100)="1"] d=""[xmlns(0x03000103)=""]]`, ""},
	{"XMLNSC", `<!DOCTYPE a SYSTEM "never-read.dtd"><a/>`, `a=""`, `<a/>`},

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
	{"XMLNSC", " ", "line 1, column 2): expected the root element"},
	{"XMLNSC", "<a>\n é<b></a>", "line 2, column 8): expected the end tag </b>"},
	{"XMLNSC", "<a></ab>", "expected the end tag </a>"},
	{"XMLNSC", "<a>", "expected an end tag, found the end"},
	{"XMLNSC", "<a><", "expected a name"},
	{"XMLNSC", "<a/><b/>", "more after the root"},
	{"XMLNSC", "<1/>", "expected a name"},
	{"XMLNSC", "<a:b:c/>", "expected '>'"},
	{"XMLNSC", `<a b="1" b="2"/>`, "appears twice"},
	{"XMLNSC", `<a xmlns:p="u" xmlns:q="u" p:b="" q:b=""/>`, "appears twice"},
	{"XMLNSC", `<a a="" b="" c="" d="" e="" f="" g="" h="" i="" j="" k="" l="" m="" a=""/>`, "appears twice"},
	{"XMLNSC", `<a b="1"c="2"/>`, "a space"},
	{"XMLNSC", `<a b=1/>`, "a quoted value"},
	{"XMLNSC", `<a b="<"/>`, "'<' is not allowed"},
	{"XMLNSC", `<a><b xmlns:p="u"/><p:c/></a>`, "column 21): the prefix p is not declared"},
	{"XMLNSC", `<a xmlns:p=""/>`, "empty namespace"},
	{"XMLNSC", `<a xmlns:xml="u"/>`, "reserved"},
	{"XMLNSC", "<a>&nbsp;</a>", "&nbsp; is not defined"},
	{"XMLNSC", "<a>R & D</a>", "write &amp;"},
	{"XMLNSC", "<a>&#0;</a>", "not to a character"},
	{"XMLNSC", "<a>\x01</a>", "U+0001 is not allowed"},
	{"XMLNSC", "<a>\uffff</a>", "U+FFFF is not allowed"},
	{"XMLNSC", "<a><b/>]]></a>", "']]>' is not allowed"},
	{"XMLNSC", "<a><!-- -- --></a>", "'--' is not allowed"},
	{"XMLNSC", "<a><![CDATA[</a>", "expected ']]>'"},
	{"XMLNSC", ` <?xml version="1.0"?><a/>`, "the very first thing"},
	{"XMLNSC", `<?xml version="2"?><a/>`, "not a valid version"},
	{"XMLNSC", strings.Repeat("<a>", 1001), "deeper than the limit of 1000"},
	{"XMLNSC", "<a" + strings.Repeat(` b=""`, 10_001), "the limit of 10000 attributes"},
	{"XMLNSC", "<" + strings.Repeat("a", 2000) + "></a>", "aaa...>"},
	{"XMLNSC", "<a>\xe9</a>", "byte 0xe9 at offset 3 is not valid in CCSID 1208"},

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
		{"XMLNSC", "no root element", func(*tree.Element) {}},
		{"XMLNSC", "only one root", func(f *tree.Element) { f.AppendFolder("a"); f.AppendFolder("b") }},
		{"XMLNSC", `XMLNSC.a.b c cannot be written as XML: "b c" is not`, func(f *tree.Element) { f.Folder("a").Folder("b c") }},
		{"XMLNSC", `character '\x00'`, func(f *tree.Element) { f.AppendField("a", text("\x00")) }},
		{"XMLNSC", "cannot hold '--'", func(f *tree.Element) { f.Folder("a").Append(xml.Comment, "", "", text("-->")) }},
		{"XMLNSC", "default namespace", func(f *tree.Element) { f.Folder("a").Append(xml.NamespaceDecl, "", "xmlns", text("u")) }},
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
		{`["€"]`, 1208, 819, "the character '€' is not in CCSID 819"},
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

// content is what a document says, without how it is quoted or declares its prefixes.
func content(e *tree.Element) string {
	if e.Type()|1 == xml.NamespaceDecl {
		return ""
	}
	var b strings.Builder
	b.WriteString("({" + e.Namespace() + "}" + e.Name() + "=" + string(e.Value().AppendText(nil)))
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		b.WriteString(content(c))
	}
	return b.String() + ")"
}

var awkward = rapid.StringOfN(rapid.RuneFrom([]rune("a é😀<>&\"'/\\]\r\n\t")), 0, 8, -1)

func growXML(t *rapid.T, parent *tree.Element, depth int) {
	namespaces := rapid.SampledFrom([]string{"", "urn:a", "urn:b&"})
	e := parent.Append(xml.Folder, namespaces.Draw(t, "namespace"), "e", tree.Value{})
	if prefix := rapid.SampledFrom([]string{"", "p", "NS1"}).Draw(t, "prefix"); prefix != "" {
		e.Append(xml.NamespaceDecl, xml.XMLNSNamespace, prefix, tree.Character("urn:a"))
	} else if e.Namespace() != "" {
		e.Append(xml.NamespaceDecl, "", "xmlns", tree.Character(namespaces.Draw(t, "default")))
	}
	for _, name := range []string{"x", "y"}[:rapid.IntRange(0, 2).Draw(t, "attributes")] {
		e.Append(xml.Attribute, namespaces.Draw(t, "namespace"), name, tree.Character(awkward.Draw(t, "value")))
	}
	children := rapid.IntRange(0, depth).Draw(t, "children")
	for range children {
		growXML(t, e, depth-1)
	}
	if children == 0 {
		e.SetType(rapid.SampledFrom([]tree.Type{xml.Field, xml.CDataField}).Draw(t, "type"))
		e.SetValue(tree.Character(awkward.Draw(t, "text")))
	}
}

func TestXMLTreesSurviveWritingAndParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		folder := new(tree.Arena).NewMessage().AppendFolder("XMLNSC")
		growXML(t, folder, 3)
		if got, want := content(checkStable(t, folder)), content(folder); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
		written, _ := rewrite(folder)
		for decoder := stdxml.NewDecoder(strings.NewReader(written)); ; {
			if _, err := decoder.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%q: %v", written, err)
			}
		}
	})
}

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

func fuzz(f *testing.F, domain string) {
	for _, d := range documents {
		if d.domain == domain {
			f.Add([]byte(d.text))
		}
	}
	for _, m := range malformed {
		if m.domain == domain && len(m.text) < 100 {
			f.Add([]byte(m.text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		folder := attach(domain, string(data), utf8)
		if folder.Load() != nil || len(data) == 0 {
			return
		}
		if domain == "JSON" && folder.Child("Padding") == nil && !json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
			t.Fatalf("accepted %q", data)
		}
		if got, want := content(checkStable(t, folder)), content(folder); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func FuzzXML(f *testing.F)  { fuzz(f, "XMLNSC") }
func FuzzJSON(f *testing.F) { fuzz(f, "JSON") }
