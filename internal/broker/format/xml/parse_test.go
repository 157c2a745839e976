package xml_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var (
	compact    = xml.Settings{}
	namespaced = xml.Settings{Dialect: xml.Namespaced}
	plain      = xml.Settings{Dialect: xml.Plain}
	retaining  = xml.Settings{Options: xml.Options{RetainMixedContent: true, RetainComments: true, RetainProcessingInstructions: true}}

	everyShape = []xml.Settings{compact, retaining, namespaced, plain}
)

// newFolder's arena takes no slab, which would cost more than most of these documents.
func newFolder() *tree.Element { return (&tree.Arena{Lasting: true}).NewTree() }

func parse(text string, s xml.Settings) (*tree.Element, error) {
	folder := newFolder()
	return folder, xml.Parse(folder, []byte(text), s)
}

func write(e *tree.Element, s xml.Settings) (string, error) {
	data, err := xml.Write(nil, e, s)
	return string(data), err
}

var typeNames = func() *strings.Replacer {
	var pairs []string
	for t, name := range map[tree.Type]string{
		xml.Attribute: "@", xml.SingleAttribute: "@'", xml.NamespaceDecl: "ns", xml.SingleNamespaceDecl: "ns'",
		xml.CDataField: "cdata", xml.HybridField: "hybrid", xml.CDataValue: "cdata", xml.HybridValue: "hybrid",
		xml.Declaration: "decl", xml.Comment: "comment", xml.ProcessingInstruction: "pi", xml.BitStream: "bits",

		xml.GenericNamespaceDecl: "Ns", xml.GenericWhiteSpace: "Space", xml.GenericComment: "Comment",
		xml.GenericProcessingInstruction: "PI", xml.GenericXMLDecl: "Decl", xml.GenericVersion: "Version",
		xml.GenericEncoding: "Encoding", xml.GenericStandalone: "Standalone", xml.GenericDocTypeDecl: "DocType",
		xml.GenericSystemID: "System", xml.GenericPublicID: "Public", xml.GenericIntSubset: "Subset",
		xml.GenericEntityDecl: "Entity", xml.GenericEntityDeclValue: "Value", xml.GenericParameterEntityDecl: "Parameter",
		xml.GenericExternalEntityDecl: "External", xml.GenericExternalParameterEntityDecl: "ExternalParameter",
		xml.GenericUnparsedEntityDecl: "Unparsed", xml.GenericNotationReference: "NData", xml.GenericNotationDecl: "Notation",
		xml.GenericElementDef: "Element", xml.GenericAttributeList: "List", xml.GenericAttributeDef: "Def",
		xml.GenericAttributeDefType: "Type", xml.GenericAttributeDefDefaultType: "Presence", xml.GenericAttributeDefValue: "Default",
		xml.GenericDocTypeComment: "DTDComment", xml.GenericDocTypePI: "DTDPI", xml.GenericDocTypeWhiteSpace: "DTDSpace",
		xml.GenericEntityReferenceStart: "Start", xml.GenericEntityReferenceEnd: "End",
	} {
		pairs = append(pairs, fmt.Sprintf("(0x%08x)", uint32(t)), "("+name+")")
	}
	return strings.NewReplacer(append(pairs, xml.XMLNSNamespace, "xmlns", xml.XMLNamespace, "xml", xsi, "xsi")...)
}()

const xsi = "http://www.w3.org/2001/XMLSchema-instance"

// dump shows the children of a folder, with names for their types.
func dump(folder *tree.Element) string {
	return strings.TrimSuffix(strings.TrimPrefix(typeNames.Replace(folder.Dump()), "Root["), "]")
}

func opaque(namespace, name string) xml.Settings {
	s := xml.Settings{Options: xml.Options{Opaque: new(xml.Opaque)}}
	s.Options.Opaque.Add(namespace, name)
	return s
}

// documents pairs each text with its tree, and with what is written of that if it is not the text.
var documents = []struct {
	settings            xml.Settings
	text, tree, written string
}{
	{compact, `<a/>`, `a=""`, ""},
	{compact, `<a></a>`, `a=""`, `<a/>`},
	{compact, `<a xmlns:i="` + xsi + `" i:nil="true"/>`, `a[{xmlns}i(ns)="xsi" {xsi}nil(@)="true"]`, ""},
	{compact, `<a xmlns:i="` + xsi + `" i:nil="0"/>`, `a=""[{xmlns}i(ns)="xsi" {xsi}nil(@)="0"]`, ""},
	{compact, `<a i:nil="1" xmlns:i="` + xsi + `"><!----></a>`, `a[{xsi}nil(@)="1" {xmlns}i(ns)="xsi"]`, `<a i:nil="1" xmlns:i="` + xsi + `"/>`},
	{compact, "\ufeff<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>\r\n<a>x</a >\n",
		`XmlDeclaration(decl)[Version(@)="1.0" Encoding(@)="UTF-8" StandAlone(@)="yes"] a="x"`,
		`<?xml version="1.0" encoding="UTF-8" standalone="yes"?><a>x</a>`},
	{compact, `<a b="1" c='"'>v</a>`, `a="v"[b(@)="1" c(@')="\""]`, `<a b="1" c='&quot;'>v</a>`},
	{compact, "<a>x<!-- c -->y<?p q?> </a>", `a="xy "`, `<a>xy </a>`},
	{compact, "<a> dropped <b>1</b> &amp; so is this </a>", `a[b="1"]`, `<a><b>1</b></a>`},
	{compact, "<a>&lt;&#65;&#x1F600;&#xD;\r\n\r]]\ufffd</a>", "a=\"<A😀\\r\\n\\n]]\ufffd\"", "<a>&lt;A😀&#xD;\n\n]]\ufffd</a>"},
	{compact, "<a b='1\r\n2\t&#9;'/>", `a=""[b(@')="1 2 \t"]`, `<a b='1 2 &#x9;'/>`},
	{compact, "<a><![CDATA[<&\r\n]]></a>", `a(cdata)="<&\n"`, "<a><![CDATA[<&\n]]></a>"},
	{compact, `<a><![CDATA[]]></a>`, `a(cdata)=""`, ""},
	{compact, `<a>x<![CDATA[<]]></a>`, `a(hybrid)="x<"`, `<a>x&lt;</a>`},
	{compact, `<größe xml:lang="de">ß</größe>`, `größe="ß"[{xml}lang(@)="de"]`, ""},
	{compact, `<a xmlns="u" xmlns:p='v'><p:b p:c="1"/><d xmlns=""/></a>`,
		`{u}a[xmlns(ns)="u" {xmlns}p(ns')="v" {v}b=""[{v}c(@)="1"] d=""[xmlns(ns)=""]]`, ""},

	{compact, `<!DOCTYPE a SYSTEM "never-read.dtd"><a/>`, `a=""`, `<a/>`},
	{compact, `<!DOCTYPE a [<!ENTITY e "t&f;"><!ENTITY f "&#38;#60;&#13;"><!ENTITY e "late">]><a b="&e;">(&e;)</a>`,
		`a="(t<\r)"[b(@)="t< "]`, `<a b="t&lt; ">(t&lt;&#xD;)</a>`},
	{compact, `<!DOCTYPE a [<!ENTITY e "<p:b>1</p:b><c/>">]><a xmlns:p="u">&e;</a>`, `a[{xmlns}p(ns)="u" {u}b="1" c=""]`,
		`<a xmlns:p="u"><p:b>1</p:b><c/></a>`},
	{compact, `<!DOCTYPE a [<!ATTLIST a xmlns CDATA #FIXED "u" b CDATA " 1 " c NMTOKENS "x" d (y|z) #IMPLIED>]><a c=" p  q "/>`,
		`{u}a=""[c(@)="p q" xmlns(ns)="u" b(@)=" 1 "]`, `<a c="p q" xmlns="u" b=" 1 "/>`},
	{compact, `<!DOCTYPE a [<!ENTITY % p "<!ENTITY e 'in'>">%p;]><a>&e;</a>`, `a="in"`, `<a>in</a>`},

	{retaining, "<?p?><a>x<b/><![CDATA[y]]><!--c-->z<![CDATA[!]]><?q r?></a><!--d-->",
		`p(pi)="" a[="x" b="" (cdata)="y" (comment)="c" (hybrid)="z!" q(pi)="r"] (comment)="d"`,
		"<?p?><a>x<b/><![CDATA[y]]><!--c-->z!<?q r?></a><!--d-->"},
	{retaining, "<a> <b>only text</b>\r\n</a>", `a[=" " b="only text" ="\n"]`, "<a> <b>only text</b>\n</a>"},
	{xml.Settings{Options: xml.Options{RetainComments: true}}, "<a>x<!--c-->y</a>", `a="xy"[(comment)="c"]`, "<a>xy<!--c--></a>"},
	{opaque("u", "b"), `<a xmlns="u"><b c='1'> <d/>&lt;</b><b xmlns=""/></a>`,
		`{u}a[xmlns(ns)="u" {u}b(bits)="<b c='1'> <d/>&lt;</b>" b=""[xmlns(ns)=""]]`, ""},
	{opaque("", "a"), "<a>\r\n</a>", `a(bits)="<a>\n</a>"`, "<a>\n</a>"},
	{opaque("", "a"), `<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`, `a="x"`, `<a>x</a>`},
	{plain, `<a xmlns:="" :=""/>`, `a=""[xmlns:="" :=""]`, ""},
	{xml.Settings{Fragment: true}, `<?xml version="1.0"?><!--c--><a>1</a>`, `a="1"`, `<Root><a>1</a></Root>`},

	{namespaced, "<?xml version='1.0' encoding='utf-8' standalone='no'?>\r\n<a b='1'>x<c/><![CDATA[y]]><!--z--><?p q?></a>\n",
		`(Decl)[(Version)="1.0" (Encoding)="utf-8" (Standalone)="no"] (Space)="\n" ` +
			`a[b="1" ="x" c="" (cdata)="y" (Comment)="z" p(PI)="q"] (Space)="\n"`,
		"<?xml version=\"1.0\" encoding=\"utf-8\" standalone=\"no\"?>\n<a b=\"1\">x<c/><![CDATA[y]]><!--z--><?p q?></a>\n"},
	{namespaced, `<p:a xmlns:p="u" p:b="1">x&amp;y</p:a>`, `{u}a[{xmlns}p(Ns)="u" {u}b="1" ="x&y"]`, ""},
	{plain, `<p:a xmlns:p="u" q:b="1" xmlns="">x</p:a>`, `p:a[xmlns:p="u" q:b="1" xmlns="" ="x"]`, ""},
	{namespaced, `<!DOCTYPE a [<!ENTITY e "t"><!ENTITY m "<b/>">]><a>x&e;&m;</a>`,
		`a(DocType)[(Subset)[e(Entity)[(Value)="t"] m(Entity)[(Value)="<b/>"]]] ` +
			`a[="x" (Start)="e" ="t" (End)="e" (Start)="m" b="" (End)="m"]`,
		`<!DOCTYPE a [<!ENTITY e "t"><!ENTITY m "<b/>">]><a>x&e;<b/></a>`},
	{namespaced, `<!DOCTYPE a PUBLIC "p" 's"' [ <!--c--><?p q?><!ELEMENT a (b|(c,d)+)*><!NOTATION n PUBLIC "x">` +
		`<!ATTLIST a b (x|y) #FIXED "x" c ID #IMPLIED><!ENTITY % p '"'><!ENTITY % q SYSTEM "q">` +
		`<!ENTITY x SYSTEM "x"><!ENTITY u SYSTEM "u" NDATA n>]><a b="x"/>`,
		`a(DocType)[(System)="s\"" (Public)="p" (Subset)[(DTDSpace)=" " (DTDComment)="c" p(DTDPI)="q" a(Element)="(b|(c,d)+)*" ` +
			`n(Notation)[(Public)="x"] a(List)[b(Def)[(Type)="(x|y)" (Presence)="FIXED" (Default)="x"] c(Def)[(Type)="ID" (Presence)="IMPLIED"]] ` +
			`p(Parameter)[(Value)="\""] q(ExternalParameter)[(System)="q"] x(External)[(System)="x"] ` +
			`u(Unparsed)[(System)="u" (NData)="n"]]] a=""[b="x"]`, ""},
}

func TestDocuments(t *testing.T) {
	for _, d := range documents {
		folder, err := parse(d.text, d.settings)
		if got := dump(folder); err != nil || got != d.tree {
			t.Errorf("%q: %v\ngot  %s\nwant %s", d.text, err, got, d.tree)
		}
		if d.written == "" {
			d.written = d.text
		}
		if got, err := write(folder, d.settings); got != d.written {
			t.Errorf("%q: wrote %q, %v; want %q", d.text, got, err, d.written)
		}
	}
}

// nestedEntities declares e0, and each of e1 to eN as some references to the one before.
func nestedEntities(first string, levels, references int) string {
	dtd := `<!DOCTYPE a [<!ENTITY e0 "` + first + `">`
	for i := range levels {
		dtd += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), references))
	}
	return dtd + "]>"
}

const tooMuch = "add more than the limit of"

var malformed = []struct{ text, want string }{
	{" ", "line 1, column 2): expected the root element"},
	{"<a>\n é<b></a>", "line 2, column 8): expected the end tag </b>"},
	{"<a></ab>", "expected the end tag </a>"},
	{"<a>", "expected an end tag, found the end"},
	{"<a><", "expected a name"},
	{"<a/><b/>", "more after the root"},
	{"<1/>", "expected a name"},
	{"<a:b:c/>", "expected '>'"},
	{`<a b="1" b="2"/>`, "appears twice"},
	{`<a xmlns:p="u" xmlns:q="u" p:b="" q:b=""/>`, "appears twice"},
	{`<a a="" b="" c="" d="" e="" f="" g="" h="" i="" j="" k="" l="" m="" a=""/>`, "appears twice"},
	{`<a b="1"c="2"/>`, "a space"},
	{`<a b=1/>`, "a quoted value"},
	{`<a b="<"/>`, "'<' is not allowed"},
	{`<a><b xmlns:p="u"/><p:c/></a>`, "column 21): the prefix p is not declared"},
	{`<a xmlns:p=""/>`, "empty namespace"},
	{`<a xmlns:xml="u"/>`, "reserved"},
	{"<a>&nbsp;</a>", "&nbsp; is not defined"},
	{"<a>R & D</a>", "write &amp;"},
	{"<a>&#0;</a>", "not to a character"},
	{"<a>\x01</a>", "U+0001 is not allowed"},
	{"<a>\uffff</a>", "U+FFFF is not allowed"},
	{"<a><!--\ufffe--></a>", "U+FFFE is not allowed"},
	{"<a><b/>]]></a>", "']]>' is not allowed"},
	{"<a><!-- -- --></a>", "'--' is not allowed"},
	{"<a><![CDATA[</a>", "expected ']]>'"},
	{` <?xml version="1.0"?><a/>`, "the very first thing"},
	{`<?xml version="2"?><a/>`, "not a valid version"},
	{"<" + strings.Repeat("a", 2000) + "></a>", "aaa...>"},

	{`<!DOCTYPE a [<!ENTITY e "<b>">]><a>&e;</b></a>`, "column 39): in the entity e: expected an end tag"},
	{`<!DOCTYPE a [<!ENTITY e "</a>">]><a>&e;`, "same entity as its start tag"},
	{`<!DOCTYPE a [<!ENTITY e "&#60;">]><a b="&e;"/>`, "'<' is not allowed"},
	{`<!DOCTYPE a [<!ENTITY e "&f;"><!ENTITY f "&e;">]><a>&e;</a>`, "refers to itself"},
	{`<!DOCTYPE a [<!ENTITY % p "&#37;p;">%p;]><a/>`, "refers to itself"},
	{`<!DOCTYPE a [<!ENTITY e "100%">]><a/>`, "write &#37;"},
	{`<!DOCTYPE a [<!ELEMENT a (b|c,d)>]><a/>`, "expected '|'"},
	{`<!DOCTYPE a [<!ATTLIST a b TEXT "">]><a/>`, "TEXT is not a type"},

	{`<!DOCTYPE a [<!ENTITY e SYSTEM "e.xml">]><a>&e;</a>`, "&e; is external, and is never loaded"},
	{`<!DOCTYPE a [<!ENTITY e SYSTEM "e.xml">]><a b="&e;"/>`, "&e; is external, and is never loaded"},
	{`<!DOCTYPE a [<!ENTITY % p SYSTEM "p.dtd">%p;]><a/>`, "%p; is external, and is never loaded"},
	{`<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>`, "an external DTD is never loaded"},

	{strings.Repeat("<a>", 1001), "deeper than the limit of 1000"},
	{nestedEntities(strings.Repeat("<a>", 600), 0, 0) + strings.Repeat("<a>", 600) + "&e0;", "deeper than the limit of 1000"},
	{"<!DOCTYPE a [<!ELEMENT a " + strings.Repeat("(", 1001), "deeper than the limit of 1000"},
	{"<a" + strings.Repeat(` b=""`, 10_001), "the limit of 10000 attributes"},
	{nestedEntities("x", 40, 1) + "<a>&e40;</a>", "nested deeper than the limit of 32"},
	{nestedEntities("ha", 20, 10) + "<a>&e20;</a>", tooMuch},
	{nestedEntities("", 20, 10) + "<a b='&e20;'/>", tooMuch},
	{nestedEntities(strings.Repeat("x", 10_000), 0, 0) + "<a>" + strings.Repeat("&e0;", 10_000) + "</a>", tooMuch},
	{`<!DOCTYPE a [<!ATTLIST b c CDATA "` + strings.Repeat("x", 10_000) + `">]><a>` + strings.Repeat("<b/>", 10_000) + "</a>", tooMuch},
}

func TestMalformedDocuments(t *testing.T) {
	for _, m := range malformed {
		_, asCompact := parse(m.text, compact)
		_, asNamespaced := parse(m.text, namespaced)
		_, asOpaque := parse(m.text, opaque("", "a"))
		for _, err := range []error{asCompact, asNamespaced, asOpaque, xml.ParseInParts(newFolder(), m.text, compact, 4, 0)} {
			if !bip.Has(err, bip.XMLNotWellFormed) || !strings.Contains(err.Error(), m.want) {
				t.Errorf("%.60q: got %v, want %q", m.text, err, m.want)
			}
		}
	}
}

func TestManyNamespaces(t *testing.T) {
	text := "<p0:z/>"
	for i := 40; i >= 0; i-- {
		text = fmt.Sprintf(`<p%d:a xmlns:p%[1]d="u%d">%s<p%[1]d:b/></p%[1]d:a>`, i%30, i, text)
	}
	folder, err := parse(text, compact)
	if err != nil || !strings.Contains(dump(folder), `{u30}z="" {u40}b=""] {u39}b`) || !strings.HasSuffix(dump(folder), `{u0}b=""]`) {
		t.Errorf("%v: %s", err, dump(folder))
	}
	if got, err := write(folder, compact); got != text {
		t.Errorf("wrote %q, %v", got, err)
	}
}
