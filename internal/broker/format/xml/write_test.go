package xml_test

import (
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A field describes an element to build. Its name may start with {namespace}.
type field struct {
	t        tree.Type
	name     string
	value    tree.Value
	children []field
}

func folder(name string, children ...field) field { return branch(xml.Folder, name, children...) }

func branch(t tree.Type, name string, children ...field) field {
	return field{t: t, name: name, children: children}
}

func leaf(t tree.Type, name, text string) field {
	return field{t: t, name: name, value: tree.Character(text)}
}

func blob(t tree.Type, name, bytes string) field {
	return field{t: t, name: name, value: tree.BlobOf(bytes)}
}

func build(parent *tree.Element, fields ...field) *tree.Element {
	for _, f := range fields {
		namespace, name, qualified := strings.Cut(strings.TrimPrefix(f.name, "{"), "}")
		if !qualified {
			namespace, name = "", f.name
		}
		build(parent.Append(f.t, namespace, name, f.value), f.children...)
	}
	return parent
}

type writeCase struct {
	settings xml.Settings
	want     string
	fields   []field
}

func writes(s xml.Settings, want string, fields ...field) writeCase {
	return writeCase{s, want, fields}
}

func TestWriting(t *testing.T) {
	for _, c := range []writeCase{
		writes(compact, `<a><b/><c/><d>7</d><e>00ff</e></a>`, folder("a",
			leaf(xml.Field, "b", ""), branch(xml.Field, "c"), field{t: xml.Field, name: "d", value: tree.Integer(7)}, blob(xml.Field, "e", "\x00\xff"))),
		writes(compact, `<NS1:a xmlns:NS1="u"><NS1:b/><NS2:c xmlns:NS2="v"/><NS3:c xmlns:NS3="v" NS3:d="1"/></NS1:a>`,
			folder("{u}a", folder("{u}b"), folder("{v}c"), folder("{v}c", leaf(xml.Attribute, "{v}d", "1")))),
		writes(compact, `<NS2:a xmlns:NS2="u" xmlns:NS1="taken"/>`, folder("{u}a", leaf(xml.NamespaceDecl, "NS1", "taken"))),
		writes(compact, `<a xmlns="u" xmlns:NS1="u" NS1:b="1"><c xmlns=""/></a>`,
			folder("{u}a", folder("c"), leaf(xml.NamespaceDecl, "xmlns", "u"), leaf(xml.Attribute, "{u}b", "1"))),
		writes(compact, `<p:a xmlns="u" xmlns:p="v" p:c="1"><b/></p:a>`,
			folder("p:a", leaf(xml.Attribute, "xmlns", "u"), leaf(xml.Attribute, "xmlns:p", "v"), leaf(xml.Attribute, "p:c", "1"), folder("b"))),
		writes(compact, `<a><![CDATA[]]]]><![CDATA[>]]></a>`, leaf(xml.CDataField, "a", "]]>")),
		writes(compact, `<a b="aGk="><c>aGk=</c><d>aGk=</d></a>`, folder("a",
			blob(xml.Attribute+xml.Base64Binary, "b", "hi"), blob(xml.Base64Binary, "c", "hi"), blob(xml.Field+xml.Base64Binary, "d", "hi"))),
		writes(compact, `<a><b><i>&lt;</i></b><j/><k/></a>`, folder("a",
			leaf(xml.AsisElementContent, "b", "<i>&lt;</i>"), leaf(xml.AsisElementContent, "", "<j/>"), blob(xml.BitStream, "ignored", "<k/>"))),
		writes(compact, `<a>`, blob(xml.BitStream, "", "<a>")),
		writes(xml.Settings{CCSID: 819}, "<a>\xe9</a>", folder("a", blob(xml.BitStream, "", "\xe9"))),
		writes(compact, `<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "5&#37; &#34;off&#34;"><!ENTITY f 'x'>]><a>&e;&#xA0;&lt;</a>`,
			folder("a", leaf(xml.EntityReference, "", "e"), leaf(xml.EntityReference, "", "#xA0"), branch(xml.EntityReference, "lt")),
			branch(xml.DocumentType, "a", leaf(xml.EntityDefinition, "e", `5% "off"`), leaf(xml.SingleEntityDefinition, "f", "x")),
			branch(xml.Declaration, "")),
		writes(xml.Settings{Fragment: true}, `<Root><a/><b/></Root>`, branch(xml.Declaration, ""), folder("a"), folder("b")),

		writes(namespaced, `<a b="1">own<![CDATA[<]]><i/><j/></a>`, field{xml.GenericElement, "a", tree.Character("own"), []field{
			leaf(xml.GenericCDataSection, "", "<"), leaf(xml.GenericAttribute, "b", "1"),
			leaf(xml.GenericAsisElementContent, "", "<i/>"), blob(xml.GenericBitStream, "", "<j/>"),
		}}),
		writes(namespaced, `<a>without its DTD</a>`, folder("a", leaf(xml.GenericEntityReferenceStart, "", "e"),
			leaf(xml.GenericContent, "", "without its DTD"), leaf(xml.GenericEntityReferenceEnd, "", "e"))),
		writes(plain, `<p:a b="1"/>`, folder("{ignored}p:a", leaf(xml.GenericAttribute, "{ignored}b", "1"))),
	} {
		if got, err := write(build(newFolder(), c.fields...), c.settings); got != c.want {
			t.Errorf("wrote %q, %v\nwant  %q", got, err, c.want)
		}
	}
}

func TestTheWriterRefusesWhatWouldNotBeWellFormed(t *testing.T) {
	subset := func(declaration field) field {
		return branch(xml.GenericDocTypeDecl, "a", branch(xml.GenericIntSubset, "", declaration))
	}
	deep := folder("a")
	for range xml.MaxDepth {
		deep = folder("a", deep)
	}
	for _, c := range []writeCase{
		writes(compact, "no root element"),
		writes(compact, "only one root", folder("a"), folder("b")),
		writes(compact, "only one declaration", branch(xml.Declaration, ""), branch(xml.Declaration, "")),
		writes(compact, "not a valid Version", branch(xml.Declaration, "", leaf(xml.Attribute, "Encoding", `"?><x`))),
		writes(compact, "inside the root", folder("a"), leaf(xml.Value, "", "x")),
		writes(compact, "cannot be inside an element", folder("a", branch(xml.Declaration, ""))),
		writes(compact, `a.b c cannot be written as XML: "b c" is not`, folder("a", folder("b c"))),
		writes(compact, "the prefix p is not declared", folder("p:a")),
		writes(compact, `character '\x00'`, leaf(xml.Field, "a", "\x00")),
		writes(compact, "not valid UTF-8", leaf(xml.CDataField, "a", "\xff")),
		writes(compact, "cannot hold '--'", folder("a", leaf(xml.Comment, "", "-->"))),
		writes(compact, "cannot hold '?>'", folder("a", leaf(xml.ProcessingInstruction, "p", "?>"))),
		writes(compact, "default namespace", folder("a", leaf(xml.NamespaceDecl, "xmlns", "u"))),
		writes(compact, "declared twice", folder("a", leaf(xml.NamespaceDecl, "p", "u"), leaf(xml.Attribute, "xmlns:p", "v"))),
		writes(compact, "appears twice", folder("a", leaf(xml.NamespaceDecl, "p", "u"), leaf(xml.Attribute, "p:b", ""), leaf(xml.Attribute, "{u}b", ""))),
		writes(compact, "cannot have children", folder("a", branch(xml.Attribute, "b", folder("c")))),
		writes(compact, "cannot have children", folder("a", branch(xml.Value, "", folder("c")))),
		writes(compact, "takes a BLOB", leaf(xml.Base64Binary, "a", "x")),
		writes(compact, "not in the code page", blob(xml.BitStream, "", "\xe9")),
		writes(compact, "&e; is not defined", folder("a", leaf(xml.EntityReference, "", "e"))),
		writes(compact, "expected no more", folder("a", leaf(xml.EntityReference, "", "#65;<x"))),
		writes(compact, "write &amp;", branch(xml.DocumentType, "a", leaf(xml.EntityDefinition, "e", "R & D")), folder("a")),
		writes(compact, "0x06000018 has no meaning here; this domain's types start with XMLNSC.", folder("a", leaf(xml.GenericComment, "", ""))),
		writes(compact, "deeper than the limit of 1000", deep),
		writes(namespaced, "types start with XML.", folder("a", leaf(xml.Attribute, "b", ""))),
		writes(namespaced, "cannot hold '>'", subset(leaf(xml.GenericElementDef, "a", "ANY><!ENTITY e 'x'")), folder("a")),
		writes(namespaced, "expected '('", subset(leaf(xml.GenericElementDef, "a", "ALL")), folder("a")),
	} {
		got, err := write(build(newFolder(), c.fields...), c.settings)
		if !bip.Has(err, bip.XMLWriteFailed) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("wrote %q, %.300v; want %q", got, err, c.want)
		}
	}
}

func TestChangedTextReplacesAnEntityReference(t *testing.T) {
	const dtd = `<!DOCTYPE a [<!ENTITY e "old">]>`
	for _, text := range []string{"<a>&e;</a>", "<a>x&e;y</a>"} {
		folder, _ := parse(dtd+text, namespaced)
		folder.LastChild().SetContent(tree.Character("new"))
		if got, err := write(folder, namespaced); got != dtd+"<a>new</a>" {
			t.Errorf("%s became %q, %v", text, got, err)
		}
	}
}

func TestCopiesBetweenDomains(t *testing.T) {
	const text = `<?xml version="1.0"?><a b="1"><c>2</c><!--d--></a>`
	settings := map[string]xml.Settings{"XMLNSC": compact, "XMLNS": namespaced, "XML": plain}
	for _, c := range []struct{ from, to, want string }{
		{"XMLNS", "XMLNSC", `<a><b>1</b><c>2</c></a>`},
		{"XMLNS", "XML", text},
		{"XMLNSC", "XMLNS", `<Root><XmlDeclaration><Version>1.0</Version></XmlDeclaration><a><b>1</b><c>2</c></a></Root>`},
	} {
		from, _ := parse(text, settings[c.from])
		to, s := from.Arena().NewTree(), settings[c.to]
		from.SetParser(c.from)
		to.SetParser(c.to)
		format.Copy(to, from)
		s.Fragment = c.from == "XMLNSC" // its declaration becomes an element, as in IBM's broker
		if got, err := write(to, s); got != c.want {
			t.Errorf("%s to %s: wrote %q, %v", c.from, c.to, got, err)
		}
	}
}
