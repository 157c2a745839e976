//go:build peers

package codepage

import (
	"archive/zip"
	"bytes"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func uconv(t *testing.T, from, to string, input []byte) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), "uconv", "--callback", "skip", "--no-fallback", "-f", from, "-t", to)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("uconv from %s to %s: %v", from, to, err)
	}
	return output
}

// Each table reads every byte and every pair as ICU does, refuses those that ICU
// does, and writes all that it read as ICU does.
func TestTablesAgreeWithICU(t *testing.T) {
	for _, entry := range must(zip.NewReader(strings.NewReader(archive), int64(len(archive)))).File {
		page := lookup(t, int32(must(strconv.Atoi(entry.Name))), 0)
		var all []byte
		var read strings.Builder
		for _, sequence := range sequences(page.table.isShiftCoded()) {
			all = append(all, sequence...)
			if character, err := page.Decode(sequence); err == nil {
				read.WriteString(character)
			}
		}
		text := read.String()
		if want := uconv(t, entry.Comment, "utf-8", all); text != string(want) {
			t.Errorf("%s reads %d characters, and ICU reads %d or others", entry.Name, utf8.RuneCountInString(text), utf8.RuneCount(want))
		}
		if got, err := page.Encode(nil, text); err != nil || !bytes.Equal(got, uconv(t, "utf-8", entry.Comment, []byte(text))) {
			t.Errorf("%s does not write as ICU does: %v", entry.Name, err)
		}
	}
}

func sequences(shiftCoded bool) (all [][]byte) {
	for first := range 256 {
		if !shiftCoded || first != shiftOut && first != shiftIn {
			all = append(all, []byte{byte(first)})
		}
		for second := 0x40; shiftCoded && first >= 0x40 && first < 0xff && second < 0xff; second++ {
			if (first == 0x40) == (second == 0x40) {
				all = append(all, []byte{shiftOut, byte(first), byte(second), shiftIn})
			}
		}
	}
	return all
}

func TestOtherPagesAgreeWithICU(t *testing.T) {
	for ccsid, text := range map[int32]string{
		943: "支払い ｶﾅ 100", 954: "支払い 100", 1363: "결제 100", 950: "付款 100", 1386: "付款 100", 5488: "付款 😀",
		1201: "é😀", 1202: "é😀", 1232: "é😀", 1234: "é😀",
	} {
		if got, err := lookup(t, ccsid, 0).Encode(nil, text); err != nil || !bytes.Equal(got, uconv(t, "utf-8", Charset(ccsid), []byte(text))) {
			t.Errorf("%d writes %q as %x, %v, and ICU does not", ccsid, text, got, err)
		}
	}
}
