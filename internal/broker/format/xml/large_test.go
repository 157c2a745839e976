package xml_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// records is enough for over a million tags, which take 90 MB as a whole tree.
const records = 53_000

func largeText() string {
	var b strings.Builder
	b.WriteString(`<batch xmlns:p="urn:p"><list>`)
	for i := range records {
		fmt.Fprintf(&b, "<p:record id='%d'>%s</p:record>\n", i, strings.Repeat("<field>7</field>", 9))
	}
	return b.String() + "</list><trailer>end</trailer></batch>"
}

var record = &tree.Match{Namespace: "urn:p", Name: "record"}

// parseWithin parses the large text in an arena that cannot hold all of its tree.
func parseWithin(t *testing.T, limit int) (folder *tree.Element) {
	folder = (&tree.Arena{Limit: limit}).NewTree()
	if err := xml.Parse(folder, []byte(largeText()), compact); err != nil {
		t.Fatal(err)
	}
	return folder
}

// walk visits the records of a list in order, and checks that all are there.
func walk(t *testing.T, list *tree.Element, visit func(*tree.Element)) {
	var err error
	n := 0
	func() {
		defer tree.Catch(&err)
		for e := list.Find(record, 1); e != nil && e.Child("id").Value().Text() == strconv.Itoa(n); e = e.NextSibling() {
			visit(e)
			n++
		}
	}()
	if err != nil || n != records {
		t.Fatalf("after %d records: %v", n, err)
	}
}

func TestSplittingHoldsOneBatch(t *testing.T) {
	input := parseWithin(t, 256<<10)
	copied := input.Clone()
	walk(t, copied.Child("batch").Child("list"), func(e *tree.Element) {
		e.Pin()
		e.Clone().Delete()
		if previous := e.PreviousSibling(); previous != nil {
			previous.Delete()
		}
	})
	if got := input.Child("batch").Child("list").Find(record, 1).Child("id").Value().Text(); got != "0" {
		t.Errorf("the input now starts with record %q", got)
	}
	if got := input.Child("batch").Child("trailer").Value().Text(); got != "end" {
		t.Errorf("the trailer is %q", got)
	}
}

func TestAWalkFreesWhatItHasReadButNotWhatIsHeld(t *testing.T) {
	folder := parseWithin(t, 40<<20)
	list := folder.Child("batch").Child("list")
	var held *tree.Element
	walk(t, list, func(e *tree.Element) {
		if e.Child("id").Value().Text() == "50000" {
			held = e.LastChild()
		}
	})
	runtime.GC()
	held.SetValue(tree.Character("changed"))
	want := strings.ReplaceAll(largeText(), "\n", "")
	want = strings.Replace(want, "7</field></p:record><p:record id='50001'", "changed</field></p:record><p:record id='50001'", 1)
	if got, err := write(folder, compact); got != want {
		t.Errorf("wrote %d bytes, %v; want %d", len(got), err, len(want))
	}
}

func TestALargeDocumentIsCheckedBeforeItIsSeen(t *testing.T) {
	if _, err := parse(strings.Replace(largeText(), "</trailer>", "</oops>", 1), compact); !bip.Has(err, bip.XMLNotWellFormed) {
		t.Errorf("got %v", err)
	}
}

func TestReadingGoesOnAfterTheMemoryLimit(t *testing.T) {
	list := parseWithin(t, 256<<10).Child("batch").Child("list")
	count := func() (n int, err error) {
		defer tree.Catch(&err)
		return list.Count(record), nil
	}
	if _, err := count(); !bip.Has(err, bip.OutOfMemory) {
		t.Fatalf("got %v", err)
	}
	list.Arena().Limit = tree.DefaultLimit
	if n, err := count(); n != records {
		t.Errorf("counted %d records, %v", n, err)
	}
}

func TestEditedLargeElementIsWrittenWithoutBuildingIt(t *testing.T) {
	text := `<p:a xmlns:p="u" n="0"><h>1</h><L>` + strings.Repeat(`<i>2</i><p:r k="v"><s>3</s><s>4</s></p:r>`, 20_000) + `</L></p:a>`
	for _, s := range []xml.Settings{compact, namespaced} {
		folder := (&tree.Arena{Limit: 1 << 20}).NewTree()
		if err := xml.ParseInParts(folder, text, s, 1<<10, 16); err != nil {
			t.Fatal(err)
		}
		changed := folder.Clone()
		changed.FirstChild().Child("L").FirstChild().SetContent(tree.Character("7"))
		for range 2 {
			if got, err := write(changed, s); got != strings.Replace(text, "2", "7", 1) {
				t.Errorf("dialect %d wrote %d bytes of %d, %v", s.Dialect, len(got), len(text), err)
			}
		}
	}
}
