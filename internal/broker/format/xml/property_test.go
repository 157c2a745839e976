package xml_test

import (
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

type reporter interface{ Fatalf(string, ...any) }

// content is what the elements of a document say, without how their text is
// written or how their namespaces are declared.
func content(e *tree.Element) string {
	var b strings.Builder
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		switch t, text := c.Type(), c.Value().AppendText(nil); {
		case t|1 == xml.NamespaceDecl || t == xml.Declaration || t == xml.GenericXMLDecl:
		case t == xml.GenericEntityReferenceStart || t == xml.GenericEntityReferenceEnd || t == xml.GenericDocTypeDecl:
		case t&^3 == xml.Value:
			b.Write(text)
		default:
			fmt.Fprintf(&b, "<{%s}%s=%q>%s</>", c.Namespace(), c.Name(), text, content(c))
		}
	}
	return b.String()
}

// checkStable checks that writing and parsing a tree keeps its content, and that doing so again changes nothing at all.
func checkStable(t reporter, folder *tree.Element, s xml.Settings) {
	var trees, texts []string
	for range 3 {
		text, err := write(folder, s)
		if err != nil {
			t.Fatalf("%s: %v", dump(folder), err)
		}
		parsed, err := parse(text, s)
		if err != nil || content(parsed) != content(folder) {
			t.Fatalf("wrote %q: %v\ngot  %s\nwant %s", text, err, content(parsed), content(folder))
		}
		folder, trees, texts = parsed, append(trees, dump(parsed)), append(texts, text)
	}
	if trees[1] != trees[2] || texts[1] != texts[2] {
		t.Fatalf("%q became %q", texts[1], texts[2])
	}
}

// check holds a text to all the properties, in every shape in which it is well-formed.
func check(t reporter, text string, batch int) (wellFormed bool) {
	wellFormed = true
	for _, s := range append(everyShape, opaque("", "b")) {
		folder, err := parse(text, s)
		if utf8.ValidString(text) && strings.HasPrefix(text, "<") && !strings.Contains(text, "\x00") {
			inParts := newFolder()
			if errInParts := xml.ParseInParts(inParts, text, s, batch, batch/2); fmt.Sprint(errInParts) != fmt.Sprint(err) {
				t.Fatalf("%q: in parts, got %v; want %v", text, errInParts, err)
			}
			if err == nil && dump(inParts) != dump(folder) {
				t.Fatalf("%q: in parts\ngot  %s\nwant %s", text, dump(inParts), dump(folder))
			}
		}
		if wellFormed = wellFormed && err == nil; err == nil && s.Options.Opaque == nil {
			checkStable(t, folder, s)
		}
	}
	return wellFormed
}

func TestParseWriteParseIsStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := documentText.Draw(t, "text")
		if !check(t, text, rapid.IntRange(1, 200).Draw(t, "batch")) {
			_, err := parse(text, namespaced)
			t.Fatalf("refused %q: %v", text, err)
		}
		check(t, mutatedText.Draw(t, "mutated"), 20)
	})
}

func FuzzXML(f *testing.F) {
	for _, d := range documents {
		f.Add(d.text, uint8(8))
	}
	for _, m := range malformed {
		if len(m.text) < 100 {
			f.Add(m.text, uint8(0))
		}
	}
	f.Fuzz(func(t *testing.T, text string, batch uint8) { check(t, text, int(batch)+1) })
}

var awkward = rapid.StringOfN(rapid.RuneFrom([]rune("a é😀<>&\"'/\\]\r\n\t")), 0, 8, -1)

func grow(t *rapid.T, parent *tree.Element, depth int) {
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
		grow(t, e, depth-1)
	}
	if children == 0 {
		e.SetType(rapid.SampledFrom([]tree.Type{xml.Field, xml.CDataField}).Draw(t, "type"))
		e.SetValue(tree.Character(awkward.Draw(t, "text")))
	}
}

func TestBuiltTreesSurviveWritingAndParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		folder := newFolder()
		grow(t, folder, 3)
		checkStable(t, folder, compact)
		written, _ := write(folder, compact)
		for decoder := stdxml.NewDecoder(strings.NewReader(written)); ; {
			if _, err := decoder.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%q: %v", written, err)
			}
		}
	})
}
