package xml_test

import (
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/codepage"
)

func encode(t *testing.T, ccsid int32, text string) string {
	page, err := codepage.Lookup(ccsid, 0)
	if err != nil {
		t.Fatal(err)
	}
	data, err := page.Encode(nil, text)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func declaring(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` }

func TestDocumentsAsPeopleSaveThem(t *testing.T) {
	const clean = "<größe a='é\nè'>\n<b>1\n2</b><!--\n--><c><![CDATA[\n]]></c>\n</größe>"
	for _, c := range []struct {
		opening      string
		saved, label int32
	}{
		{"\ufeff", 1208, 1208},
		{"\ufeff", 1208, 819},
		{"\ufeff" + declaring("UTF-16"), 1201, 1208},
		{"\ufeff" + declaring("UTF-16"), 1202, 0},
		{declaring("UTF-16LE"), 1202, 819},
		{"", 1202, 1200},
		{"\ufeff", 1234, 1208},
		{"", 1232, 1208},
		{declaring("ISO-8859-1"), 819, 1208},
		{declaring("windows-1252"), 1252, 0},
		{declaring("latin1"), 819, 819},
		// A queue manager has converted these, and left their declarations.
		{declaring("ISO-8859-1"), 1208, 1208},
		{declaring("utf-16"), 1208, 1208},
		{declaring("UTF-8"), 500, 500},
	} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			for _, s := range everyShape {
				want, _ := parse(clean, s)
				s.CCSID = c.label
				got, err := parse(encode(t, c.saved, c.opening+strings.ReplaceAll(clean, "\n", lineEnd)), s)
				if err != nil || got.LastChild().Dump() != want.LastChild().Dump() {
					t.Errorf("%+v with %q: got %s, %v", c, lineEnd, dump(got), err)
				}
			}
		}
	}
}

func TestBytesThatAreNotText(t *testing.T) {
	for text, want := range map[string]string{
		"<a>\xe9</a>":                          "byte 0xe9 at offset 3 is not valid in CCSID 1208",
		declaring("UTF-8") + "<a>\xe9</a>":     "is not valid in CCSID 1208",
		declaring("US-ASCII") + "<a>\xe9</a>":  "is not valid in CCSID 367",
		declaring("x-unheard") + "<a>\xe9</a>": "declares the encoding x-unheard, which is not supported",
	} {
		if _, err := parse(text, compact); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestDeclarationsTellTheTruth(t *testing.T) {
	const silent = `<?xml version="1.0"?>`
	for _, c := range []struct {
		had   string
		ccsid int32
		want  string
	}{
		{declaring("utf-8"), 1208, declaring("utf-8")},
		{declaring("ISO-8859-1"), 0, declaring("UTF-8")},
		{declaring("UTF-16"), 1208, declaring("UTF-8")},
		{declaring("UTF-8"), 819, declaring("ISO-8859-1")},
		{declaring("latin1"), 819, declaring("latin1")},
		{declaring("UTF-8"), 500, declaring("IBM500")},
		{declaring("UTF-8"), 1200, declaring("UTF-16")},
		{declaring("UTF-16"), 1202, declaring("UTF-16")},
		{declaring("UTF-16BE"), 1202, declaring("UTF-16LE")},
		{silent, 1208, silent},
		{silent, 819, declaring("ISO-8859-1")},
		{"", 819, ""},
	} {
		for _, s := range []xml.Settings{compact, namespaced} {
			folder, _ := parse(c.had+"<é/>", s)
			s.CCSID = c.ccsid
			if got, err := write(folder, s); got != encode(t, c.ccsid, c.want+"<é/>") {
				t.Errorf("%s in %d: wrote %q, %v", c.had, c.ccsid, got, err)
			}
		}
	}
}
