package mime_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/mime"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

func parse(text, contentType string) (*tree.Element, error) {
	folder := new(tree.Arena).NewMessage().AppendFolder("MIME")
	return folder, mime.Parse(folder, []byte(text), contentType, codepage.Unicode)
}

func mustParse(t rapid.TB, text string) *tree.Element {
	t.Helper()
	folder, err := parse(text, "")
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return folder
}

func write(folder *tree.Element) (string, error) {
	data, err := format.MIME{}.Write(nil, folder, format.Options{})
	return string(data), err
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

const claim = `MIME-Version: 1.0
Content-Type: Multipart/Related; boundary=outer; type=text/xml

hi
--outer
Content-Type: text/xml
Content-ID: <root>

<a/>
--outer
Content-Type: multipart/alternative; boundary="in; ner"

--in; ner
Content-Transfer-Encoding: base64

QQ==
--in; ner


--in; ner--

--outer--
bye`

const claimTree = `MIME[MIME-Version="1.0" Content-Type="Multipart/Related; boundary=outer; type=text/xml" Parts[=X'6869' ` +
	`Part[Content-Type="text/xml" Content-ID="<root>" Data[BLOB[BLOB=X'3c612f3e']]] ` +
	`Part[Content-Type="multipart/alternative; boundary=\"in; ner\"" Parts[` +
	`Part[Content-Transfer-Encoding="base64" Data[BLOB[BLOB=X'51513d3d']]] Part[Data]]] =X'627965']]`

func TestTreeShape(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":        crlf(claim),
		"LF":          claim,
		"BOM":         "\ufeff" + crlf(claim),
		"blank lines": "\r\n\r\n" + crlf(claim),
		"padding":     strings.Replace(claim, "--outer\n", "--outer \t\n", 1),
		"folded":      strings.Replace(claim, "; boundary=outer", ";\r\n boundary=outer", 1),
	} {
		folder := mustParse(t, text)
		if got := folder.Dump(); got != claimTree {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, claimTree)
		}
		if got, err := write(folder); got != crlf(claim) {
			t.Errorf("%s is written %q, %v", name, got, err)
		}
	}
}

func TestSinglePartsAndHeaders(t *testing.T) {
	for _, c := range []struct{ text, transport, want string }{
		{"content-type: text/plain\nTo: a\nto : b\n\nA", "", `content-type="text/plain" To="a,b" Data[BLOB[BLOB=X'41']]`},
		{"Content-Type: text/plain", "", `Content-Type="text/plain" Data`},
		{"A: b", "text/plain", `Content-Type="text/plain" Data[BLOB[BLOB=X'413a2062']]`},
		{"--b\nName: é\n\n--bb\n--b--", "multipart/form-data; boundary=b",
			`Content-Type="multipart/form-data; boundary=b" Parts[Part[Name="é" Data[BLOB[BLOB=X'2d2d6262']]]]`},
	} {
		if folder, err := parse(c.text, c.transport); err != nil || folder.Dump() != "MIME["+c.want+"]" {
			t.Errorf("%q gives %s, %v", c.text, folder.Dump(), err)
		}
	}
}

func TestParameter(t *testing.T) {
	for contentType, want := range map[string]string{
		`a/b; Charset = x `: "x", `a/b;action=urn:a/b;charset="x"`: "x", `a/b; s="; charset=y"; charset=x`: "x",
		`a/b; flag; charset=x=y`: "x=y", `a/b; mycharset=x`: "", `charset=x`: "", `a/b; charset="x`: "x",
	} {
		if got := mime.Parameter(contentType, "charset"); got != want {
			t.Errorf("%s gives %q; want %q", contentType, got, want)
		}
	}
}

func nested(depth int) (text string) {
	for i := range depth {
		text = fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%d.\n\n--b%[1]d.\n%s\n--b%[1]d.--", i, text)
	}
	return text
}

func TestMalformedMessages(t *testing.T) {
	const opening = "Content-Type: multipart/mixed; boundary=b\n\n"
	mustParse(t, nested(mime.MaxNesting))
	for text, want := range map[string]string{
		"Subject: a\n\nb":                         "no Content-Type",
		"<a/>":                                    "is not a header",
		"Content-Type: a/b\nX: \x01\n\n":          "not plain text",
		"Content-Type: multipart/mixed\n\n":       "no boundary",
		opening + "--c\n\n--c--":                  "no line holds its boundary, --b",
		opening + "--b\n\ncut off":                "before the closing boundary",
		opening + "--b\nno headers\n--b--":        "an empty line must end the headers",
		nested(mime.MaxNesting + 1):               "limit of 32",
		strings.Repeat("a:\n", mime.MaxHeaders+1): "limit of 256 lines",
		"a:" + strings.Repeat("\n a", 1<<15):      "65536 bytes",
	} {
		if _, err := parse(text, ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60q gives %v; want %q", text, err, want)
		}
	}
}

func firstPart(folder *tree.Element) *tree.Element { return folder.Child("Parts").Child("Part") }

func TestUnwritableTrees(t *testing.T) {
	for want, change := range map[string]func(folder *tree.Element){
		"holds its own boundary": func(f *tree.Element) {
			firstPart(f).Child("Data").Child("BLOB").Child("BLOB").SetValue(tree.BlobOf("a\r\n--outer\r\nX: y"))
		},
		"line break":           func(f *tree.Element) { firstPart(f).AppendField("X", tree.Character("a\r\nY: b")) },
		"not a header":         func(f *tree.Element) { f.AppendField("X: y", tree.Character("a")) },
		"needs a child Data":   func(f *tree.Element) { firstPart(f).Child("Data").Delete() },
		"more than one Data":   func(f *tree.Element) { f.AppendFolder("Data") },
		"has no Content-Type":  func(f *tree.Element) { f.Child("Content-Type").Delete() },
		"has no boundary":      func(f *tree.Element) { f.Child("Content-Type").SetValue(tree.Character("multipart/mixed")) },
		"goes with Parts":      func(f *tree.Element) { f.Child("Content-Type").SetValue(tree.Character("text/plain")) },
		"holds only Part":      func(f *tree.Element) { firstPart(f).InsertAfter(tree.TypeName, "", "part", tree.Value{}) },
		"put the content in":   func(f *tree.Element) { firstPart(f).Child("Data").AppendFolder("Text") },
		"ContentType holds a ": func(f *tree.Element) { setContentType(f, "multipart/mixed; boundary=a\nX: y") },
	} {
		folder := mustParse(t, claim)
		change(folder)
		if _, err := write(folder); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func setContentType(folder *tree.Element, contentType string) {
	folder.Parent().Folder("Properties").Folder("ContentType").SetValue(tree.Character(contentType))
}

func TestPropertiesGivesTheContentType(t *testing.T) {
	folder := mustParse(t, "Content-Type: multipart/mixed; boundary=a\n\n--a--")
	for contentType, want := range map[string]string{"multipart/mixed; boundary=b": "b", "application/json": "a"} {
		setContentType(folder, contentType)
		if got, err := write(folder); got != crlf("Content-Type: multipart/mixed; boundary="+want+"\n\n--"+want+"--\n") {
			t.Errorf("%s gives %q, %v", contentType, got, err)
		}
	}
}

func TestPartInAnotherDomainTakesItsCharset(t *testing.T) {
	folder := mustParse(t, "Content-Type: application/json; charset=ISO-8859-1\n\n")
	body := folder.Child("Data").AppendFolder("JSON")
	body.SetParser("JSON")
	body.AppendFolder("Data").AppendField("a", tree.Character("é"))
	if got, err := write(folder); !strings.HasSuffix(got, "\r\n\r\n{\"a\":\"\xe9\"}") {
		t.Errorf("got %q, %v", got, err)
	}
}

var awkward = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"\r", "\n", "\r\n", "--", "--b", "a", " ", ":", "\xff"}), 1, 8),
	func(pieces []string) string { return strings.Join(pieces, "") })

// grow fills an entity, and returns the contents of its parts if none is nested.
func grow(t *rapid.T, entity *tree.Element, depth int) (contents []string) {
	if depth > 0 && (depth == 3 || rapid.Bool().Draw(t, "single")) {
		entity.AppendField("Content-ID", tree.Character(rapid.StringMatching(`([!-~é]([ -~]*[!-~])?)?`).Draw(t, "id")))
		content := awkward.Draw(t, "content")
		entity.AppendFolder("Data").AppendFolder("BLOB").AppendField("BLOB", tree.BlobOf(content))
		return []string{content}
	}
	entity.AppendField(mime.ContentType, tree.Character("multipart/mixed; boundary=b"+strconv.Itoa(depth)))
	parts := entity.AppendFolder("Parts")
	if rapid.Bool().Draw(t, "preamble") {
		parts.Append(tree.TypeValue, "", "", tree.BlobOf(awkward.Draw(t, "text")))
	}
	for range rapid.IntRange(1, 3).Draw(t, "parts") {
		contents = append(contents, grow(t, parts.AppendFolder("Part"), depth+1)...)
	}
	if rapid.Bool().Draw(t, "epilogue") {
		parts.Append(tree.TypeValue, "", "", tree.BlobOf(awkward.Draw(t, "text")))
	}
	return contents
}

// leaves reads the contents of a message with the standard library.
func leaves(t *rapid.T, content io.Reader, boundary string) (contents []string) {
	for r := multipart.NewReader(content, boundary); ; {
		part, err := r.NextRawPart()
		if err == io.EOF {
			return contents
		} else if err != nil {
			t.Fatal(err)
		}
		if inner := mime.Parameter(part.Header.Get(mime.ContentType), "boundary"); inner != "" {
			contents = append(contents, leaves(t, part, inner)...)
		} else {
			data, _ := io.ReadAll(part)
			contents = append(contents, string(data))
		}
	}
}

func TestTreesSurviveWritingAndParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		folder := new(tree.Arena).NewMessage().AppendFolder("MIME")
		contents := grow(t, folder, 0)
		text, err := write(folder)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := mustParse(t, text).Dump(), folder.Dump(); got != want {
			t.Fatalf("%q:\ngot  %s\nwant %s", text, got, want)
		}
		_, apart, _ := format.MIME{}.WriteApart(folder)
		if got := leaves(t, bytes.NewReader(apart), "b0"); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", contents) {
			t.Fatalf("%q: the standard library reads %q; want %q", apart, got, contents)
		}
	})
}

func FuzzMIME(f *testing.F) {
	f.Add(claim)
	f.Add(nested(3))
	f.Fuzz(func(t *testing.T, text string) {
		folder, err := parse(text, "")
		if err != nil {
			return
		}
		written, err := write(folder)
		if err != nil { // a part may share a boundary with the one around it, or hold a line that CRLF makes one
			if !strings.Contains(err.Error(), "holds its own boundary") {
				t.Fatal(err)
			}
			return
		}
		if got, want := mustParse(t, written).Dump(), folder.Dump(); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}
