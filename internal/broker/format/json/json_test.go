package json

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

func parse(text string) (*tree.Element, error) {
	folder := new(tree.Arena).NewMessage().AppendFolder("JSON")
	return folder, Parse(folder, text)
}

func TestPadding(t *testing.T) {
	for text, want := range map[string]string{
		"show({\"a\":1})":          `show({"a":1})`,
		"\tjq.on[2] (\n[] ) ;\r\n": `jq.on[2]([])`,
		`show({"a":1}`:             "')' that ends the JSONP padding is missing",
		`show({"a":1});alert()`:    "more after the end",
		`show("a")`:                "an object or an array",
		`show(`:                    "ends too soon",
		`1show({})`:                "an object or an array",
	} {
		folder, err := parse(text)
		got := []byte(fmt.Sprint(err))
		if err == nil {
			got, _ = Write(nil, folder)
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%q gives %s; want %s", text, got, want)
		}
	}

	folder, _ := parse("show({})")
	if got := folder.Dump(); got != `JSON[Padding="show" Data]` {
		t.Errorf("the tree is %s", got)
	}
	folder.Child("Padding").SetValue(tree.Character("alert(1);show"))
	if _, err := Write(nil, folder); !strings.Contains(fmt.Sprint(err), "not the name of a JavaScript function") {
		t.Errorf("a script as padding gives %v", err)
	}
}

func TestValuesOfOtherTypes(t *testing.T) {
	decimal, _ := tree.ParseDecimal("1.50")
	date, _ := tree.ParseDatetime(tree.KindDate, "2024-01-31")
	huge := 1e308
	for want, v := range map[string]tree.Value{
		`1.50`: decimal, `"2024-01-31"`: date, `"00ff"`: tree.BlobOf("\x00\xff"), `2.75E+0`: tree.Float(2.75),
		`"\u0001\t"`: tree.Character("\x01\t"), "has no number for": tree.Float(huge * 10),
	} {
		got, err := WriteValue(nil, new(tree.Arena).NewTree().AppendField("a", v))
		if string(got) != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

// rows returns a document of about 60 bytes a row, with containers of every size.
func rows(count int) string {
	var text strings.Builder
	text.WriteString(`{"head":{"id":"\"]"},"lists":[[`)
	for i := range count {
		fmt.Fprintf(&text, `{"n":%d,"tags":["a","]}\\",{}],"empty":[],"note":null},`, i)
	}
	text.WriteString(`true],[]],"tail":"z"}`)
	return text.String()
}

func TestLargeDocumentGivesTheSameTree(t *testing.T) {
	for _, count := range []int{1, 5119, 5120, 5121} { // around a whole number of batches
		text := rows(count)
		folder, err := parse(strings.NewReplacer(`,"note":`, " ,\n \"n\\u006fte\" : ", "[]", "[ ]").Replace(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, state := range []string{"untouched", "changed", "built"} {
			if got, err := Write(nil, folder); string(got) != text {
				t.Errorf("%d rows, %s, are written as %d bytes of %d, %v", count, state, len(got), len(text), err)
			}
			list := folder.Child("Data").Child("lists").FirstChild()
			list.LastChild().SetValue(tree.Boolean(false))
			text = strings.Replace(text, "true]", "false]", 1)
			for row := list.FirstChild(); state == "changed" && row != list.LastChild(); row = row.NextSibling() {
				row.Child("tags").FirstChild().SetValue(tree.Character("a"))
			}
		}
	}
}

func TestLargeDocumentIsCheckedAtOnce(t *testing.T) {
	for ending, want := range map[string]string{
		`1e999`: "too large", `tru`: "invalid character",
		strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth): "limit of 1000",
		strings.Repeat("[", 20_000):                                   "limit of 1000",
	} {
		if _, err := parse(strings.Replace(rows(6000), "true", ending, 1)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.10s gives %v; want %s", ending, err, want)
		}
	}
}

func TestLargeDocumentIsBuiltAsItIsUsed(t *testing.T) {
	const count = 40_000
	folder := (&tree.Arena{Limit: 1 << 20}).NewMessage().AppendFolder("JSON") // a thirtieth of the whole tree
	if err := Parse(folder, rows(count)); err != nil {
		t.Fatal(err)
	}
	if got := folder.Child("Data").Child("tail").Value().Text(); got != "z" {
		t.Errorf("the last field is %q", got)
	}
	changed := folder.Clone()
	changed.Child("Data").Child("tail").SetValue(tree.Character("y"))
	if got, err := Write(nil, changed); string(got) != strings.Replace(rows(count), `"z"`, `"y"`, 1) {
		t.Errorf("a changed copy is written as %d bytes, %v", len(got), err)
	}
	changed.Delete()
	row := folder.Child("Data").Child("lists").FirstChild().FirstChild()
	for n := range int64(count) {
		if got := row.Child("n").Value().Int(); got != n {
			t.Fatalf("row %d holds %d", n, got)
		}
		row = row.NextSibling()
		row.PreviousSibling().Delete()
	}
}

func BenchmarkParse(b *testing.B) {
	text, arena := rows(30), new(tree.Arena)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		arena.Reset()
		if err := Parse(arena.NewTree(), text); err != nil {
			b.Fatal(err)
		}
	}
}

func TestEditedLargeContainerIsWrittenWithoutBuildingIt(t *testing.T) {
	for _, text := range []string{`[1,` + strings.Repeat(`1,[2],`, 50_000) + `3]`, `{"a":1,` + strings.Repeat(`"b":{"c":2},`, 50_000) + `"d":3}`} {
		folder := (&tree.Arena{Limit: 1 << 20}).NewMessage().AppendFolder("JSON")
		if err := Parse(folder, text); err != nil {
			t.Fatal(err)
		}
		changed := folder.Clone()
		changed.Child("Data").FirstChild().SetValue(tree.Integer(7))
		for range 2 {
			if got, err := Write(nil, changed); string(got) != strings.Replace(text, "1", "7", 1) {
				t.Errorf("%.20s is written as %d bytes, %v", text, len(got), err)
			}
		}
	}
}
