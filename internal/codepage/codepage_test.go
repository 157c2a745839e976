package codepage

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func lookup(t testing.TB, ccsid, encoding int32) Page {
	t.Helper()
	page, err := Lookup(ccsid, encoding)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func unhex(digits string) []byte { return must(hex.DecodeString(strings.ReplaceAll(digits, " ", ""))) }

func TestBothWays(t *testing.T) {
	for _, c := range []struct {
		ccsid, encoding int32
		text, bytes     string
	}{
		{0, 0, "é€", "c3a9 e282ac"},
		{367, 0, "Az", "417a"},
		{37, 0, "A[1]!\n", "c1 ba f1 bb 5a 25"},
		{500, 0, "A[1]!", "c1 4a f1 5a 4f"},
		{1047, 0, "[^]", "ad 5f bd"},
		{273, 0, "ÄÖÜß", "4a e0 5a a1"},
		{285, 0, "£$", "5b 4a"},
		{1141, 0, "€", "9f"},
		{819, 0, "é\u0080", "e9 80"},
		{923, 0, "€", "a4"},
		{1252, 0, "€™", "80 99"},
		{850, 0, "é", "82"},
		{930, 0, "A日本B", "c1 0e 4562 4566 0f c2"},
		{939, 0, "a日", "81 0e 4562 0f"},
		{1399, 0, "か\u309aか", "0e ecb5 4486 0f"},
		{943, 0, "日本", "93fa 967b"},
		{1386, 0, "中", "d6d0"},
		{1200, 273, "a😀", "0061 d83d de00"},
		{1200, 546, "a😀", "6100 3dd8 00de"},
		{1201, 546, "a\ufffd", "0061 fffd"},
		{1202, 273, "a", "6100"},
		{1204, 546, "a", "feff 0061"},
		{1232, 546, "a😀", "00000061 0001f600"},
		{1234, 273, "a", "61000000"},
	} {
		page := lookup(t, c.ccsid, c.encoding)
		if got, err := page.Encode([]byte("x"), c.text); err != nil || !bytes.Equal(got, unhex("78"+c.bytes)) {
			t.Errorf("%d: %q is written %x, %v; want 78 %s", c.ccsid, c.text, got, err, c.bytes)
		}
		if got, err := page.Decode(unhex(c.bytes)); err != nil || got != c.text {
			t.Errorf("%d: %s is read %q, %v; want %q", c.ccsid, c.bytes, got, err, c.text)
		}
	}
}

func TestNothingIsReplaced(t *testing.T) {
	for _, c := range []struct {
		ccsid  int32
		bytes  string
		offset int
	}{
		{1208, "61 efbfbd ff", 4}, {367, "61 80", 1}, {1201, "0061 d800 0061", 2}, {1201, "0061 00", 2},
		{1232, "00000061 00110000", 4}, {943, "61 93", 1}, {930, "c1 0e 45", 2}, {930, "0e 4562 fefe 0f", 3}, {930, "0e 00c1", 1},
		{913, "a5", 0},
	} {
		_, err := lookup(t, c.ccsid, 0).Decode(unhex(c.bytes))
		if e, ok := errors.AsType[*DecodeError](err); !ok || e.Offset != c.offset || e.CCSID != c.ccsid {
			t.Errorf("%d: %s gives %v; want offset %d", c.ccsid, c.bytes, err, c.offset)
		}
	}
	for _, ccsid := range []int32{367, 37, 819, 930, 943} {
		_, err := lookup(t, ccsid, 0).Encode(nil, "a€")
		if e, ok := errors.AsType[*EncodeError](err); !ok || e.Rune != '€' {
			t.Errorf("%d: the euro sign gives %v", ccsid, err)
		}
	}
	if _, err := Lookup(4242, 0); err == nil || !strings.Contains(err.Error(), "CCSID 4242 is not supported") {
		t.Errorf("an unknown CCSID gives %v", err)
	}
}

func TestByteOrderMark(t *testing.T) {
	for ccsid, documents := range map[int32][]string{
		1208: {"efbbbf 61", "61"},
		1200: {"feff 0061", "fffe 6100", "0061"},
		1202: {"feff 0061", "6100"},
		1236: {"0000feff 00000061", "fffe0000 61000000", "00000061"},
	} {
		for _, document := range documents {
			if got, err := lookup(t, ccsid, 0).DecodeDocument(unhex(document)); got != "a" || err != nil {
				t.Errorf("%d: %s is read %q, %v", ccsid, document, got, err)
			}
		}
	}
}

func TestNewline(t *testing.T) {
	for _, c := range []struct {
		name     string
		from, to int32
		in, want string
	}{
		{"table", 500, 1208, "15 25", "c285 0a"},
		{"NL_TO_LF", 500, 819, "15 25", "0a 0a"},
		{"NL_TO_LF", 819, 500, "0a", "25"},
		{"NL_TO_LF", 500, 37, "15 25", "15 25"},
		{"NL_TO_LF", 819, 1208, "15 25", "15 25"},
		{"ISO", 500, 819, "15 25", "85 0a"},
		{"ISO", 500, 850, "15 25", "0a 0a"},
		{"SWAP", 1047, 819, "15 25", "0a 85"},
		{"SWAP", 819, 1047, "0a 85", "15 25"},
	} {
		n, err := ParseNewline(c.name)
		if err != nil || !strings.EqualFold(n.String(), c.name) {
			t.Fatalf("%s is %v, %v", c.name, n, err)
		}
		got, err := Convert(nil, unhex(c.in), lookup(t, c.from, 0).WithNewline(n), lookup(t, c.to, 0).WithNewline(n))
		if err != nil || !bytes.Equal(got, unhex(c.want)) {
			t.Errorf("%+v: got %x, %v", c, got, err)
		}
	}
	if _, err := ParseNewline("CRLF"); err == nil {
		t.Error("an unknown mapping is accepted")
	}
}

func TestCharsets(t *testing.T) {
	for name, want := range map[string]int32{
		"UTF-8": 1208, "utf8": 1208, "latin1": 819, "ISO_8859-15": 923, "US-ASCII": 367, "Windows-1252": 5348, "cp1252": 1252,
		"IBM500": 500, "ibm-273": 273, "Cp1047": 1047, "IBM01141": 1141, "CCSID01148": 1148, "ebcdic-cp-us": 37, "x-IBM930": 930,
		"Shift_JIS": 943, "GB2312": 1386, "UTF-32LE": 1234, "utf-7": Unknown, "ibm0": Unknown, "ibm4242": Unknown, "": Unknown,
	} {
		if got := OfCharset(name); got != want {
			t.Errorf("%q is CCSID %d; want %d", name, got, want)
		}
	}
	for ccsid, want := range map[int32]string{0: "utf-8", 37: "ibm037", 1141: "ibm01141", 1252: "windows-1252", 813: "iso-8859-7", 930: "", 4242: ""} {
		if got := Charset(ccsid); got != want {
			t.Errorf("CCSID %d is named %q; want %q", ccsid, got, want)
		}
	}
}

func TestEveryPage(t *testing.T) {
	const text = "PAY 10.50 (A/B)"
	for _, ccsid := range CCSIDs() {
		page := lookup(t, ccsid, 0)
		data, err := page.Encode(nil, text)
		if got, _ := page.Decode(data); got != text || err != nil {
			t.Errorf("%d: got %q, %v", ccsid, got, err)
		}
		if page.IsWide() != (len(data) > len(text)) || page.IsEBCDIC() != (data[0] == 0xd7) {
			t.Errorf("%d writes %x, and is wide %v, EBCDIC %v", ccsid, data, page.IsWide(), page.IsEBCDIC())
		}
		if name := Charset(ccsid); name != "" && Charset(OfCharset(name)) != name {
			t.Errorf("%d is named %s, which is read as %d", ccsid, name, OfCharset(name))
		}
	}
}

// What a table reads it can write, and that reads the same again.
func FuzzTables(f *testing.F) {
	f.Add(uint8(0), unhex("c1 0e 4562 ecb5 0f 15 25"))
	f.Add(uint8(3), unhex("0e 0e 4486 0f 0f"))
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		ccsids := []int32{1399, 930, 937, 1390, 500, 437, 5348}
		page := lookup(t, ccsids[int(choice)%len(ccsids)], 0)
		text, err := page.Decode(data)
		if err != nil {
			return
		}
		written, err := page.Encode(nil, text)
		if again, _ := page.Decode(written); err != nil || again != text {
			t.Errorf("%x is %q, then %x (%v), then %q", data, text, written, err, again)
		}
	})
}

func TestManualListsEveryPage(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/domains.md")))
	_, table, _ := strings.Cut(manual, "| Code pages | CCSIDs |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	var listed []int32
	for row := range strings.Lines(table) {
		for _, span := range regexp.MustCompile(`(\d+)(?: to (\d+))?`).FindAllStringSubmatch(strings.Split(row, "|")[2], -1) {
			for ccsid := must(strconv.Atoi(span[1])); ccsid <= must(strconv.Atoi(cmp.Or(span[2], span[1]))); ccsid++ {
				listed = append(listed, int32(ccsid))
			}
		}
	}
	if slices.Sort(listed); !slices.Equal(listed, CCSIDs()) {
		t.Errorf("docs/domains.md lists %v\nand there are %v", listed, CCSIDs())
	}
}
