package codepage

// The single-byte and the shift-coded pages come from tables.zip, which is made
// from the data of ICU (see LICENSE.icu). It has an entry for each CCSID, which
// is read when the page is first used. An entry is a row of mappings, by code:
//
//	uvarint   (code - the previous code) << 2 | hasMark << 1 | decodeOnly
//	varint    character - the previous character
//	varint    the same for a combining mark, if hasMark
//
// A code above 255 is a pair of bytes, which stands between shift-out and
// shift-in. A decodeOnly code is one of several for the same character.

//go:generate go run ./generate

import (
	"archive/zip"
	_ "embed"
	"encoding/binary"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

//go:embed tables.zip
var archive string

const (
	shiftOut, shiftIn  = 0x0e, 0x0f
	ebcdicNL, ebcdicLF = 0x15, 0x25
	nextLine           = '\u0085'

	none = -1
)

var tables = sync.OnceValue(func() map[int32]func() *table {
	loaders := map[int32]func() *table{}
	for _, entry := range must(zip.NewReader(strings.NewReader(archive), int64(len(archive)))).File {
		loaders[int32(must(strconv.Atoi(entry.Name)))] = sync.OnceValue(func() *table {
			return readTable(must(io.ReadAll(must(entry.Open()))))
		})
	}
	return loaders
})

// must is for the archive, which is part of the program.
func must[T any](value T, err error) T {
	if err != nil {
		panic("codepage: tables.zip: " + err.Error())
	}
	return value
}

type table struct {
	runes []rune       // by code: 256 of them, or 65,536 in a shift-coded page
	marks map[int]rune // the second character of the few codes that have two

	latin  [256]int32 // the codes of the first characters, which are the commonest
	codes  map[rune]int32
	marked map[[2]rune]int32
}

func readTable(data []byte) *table {
	t := &table{runes: slices.Repeat([]rune{none}, 256), marks: map[int]rune{}, codes: map[rune]int32{}, marked: map[[2]rune]int32{}}
	copy(t.latin[:], t.runes)
	code, last := 0, rune(0)
	nextRune := func() rune {
		delta, n := binary.Varint(data)
		data, last = data[n:], last+rune(delta)
		return last
	}
	for len(data) > 0 {
		head, n := binary.Uvarint(data)
		data, code = data[n:], code+int(head>>2)
		if code >= len(t.runes) {
			t.runes = append(t.runes, slices.Repeat([]rune{none}, 1<<16-256)...)
		}
		r := nextRune()
		t.runes[code] = r
		if head&2 != 0 {
			t.marks[code] = nextRune()
		}
		switch {
		case head&1 != 0:
		case head&2 != 0:
			t.marked[[2]rune{r, last}] = int32(code)
		case r < 256:
			t.latin[r] = int32(code)
		default:
			t.codes[r] = int32(code)
		}
	}
	return t
}

func (t *table) isShiftCoded() bool { return len(t.runes) > 256 }

func (t *table) isEBCDIC() bool { return t.latin[' '] == 0x40 }

// decode appends data as UTF-8. It stops at the offset of a bad code, which is none if there is none.
func (t *table) decode(dst, data []byte, newline Newline) (_ []byte, bad int) {
	dst = slices.Grow(dst, len(data))
	shiftCoded, inPairs := t.isShiftCoded(), false
	for i := 0; i < len(data); i++ {
		start, code := i, int(data[i])
		switch {
		case shiftCoded && (code == shiftOut || code == shiftIn):
			inPairs = code == shiftOut
			continue
		case inPairs:
			if i++; i == len(data) || code == 0 {
				return dst, start
			}
			code = code<<8 | int(data[i])
		case newline != NewlineTable && code == ebcdicNL:
			code = ebcdicLF
		case newline == NewlineSwapped && code == ebcdicLF:
			code = ebcdicNL
		}
		r := t.runes[code]
		if r == none {
			return dst, start
		}
		if dst = utf8.AppendRune(dst, r); inPairs && t.marks[code] != 0 {
			dst = utf8.AppendRune(dst, t.marks[code])
		}
	}
	return dst, none
}

// encode appends text. It stops at a character that the page lacks, which is none if there is none.
func (t *table) encode(dst []byte, text string, newline Newline) (_ []byte, lacking rune) {
	dst = slices.Grow(dst, len(text))
	inPairs := false
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		if newline == NewlineSwapped && (r == '\n' || r == nextLine) {
			r = '\n' + nextLine - r
		}
		code := t.code(r)
		if len(t.marked) > 0 {
			mark, size := utf8.DecodeRuneInString(text)
			if both, ok := t.marked[[2]rune{r, mark}]; ok {
				code, text = both, text[size:]
			}
		}
		switch {
		case code == none:
			return dst, r
		case code > 255 && !inPairs:
			dst = append(dst, shiftOut)
		case code <= 255 && inPairs:
			dst = append(dst, shiftIn)
		}
		if inPairs = code > 255; inPairs {
			dst = append(dst, byte(code>>8))
		}
		dst = append(dst, byte(code))
	}
	if inPairs {
		dst = append(dst, shiftIn)
	}
	return dst, none
}

func (t *table) code(r rune) int32 {
	if r < 256 {
		return t.latin[r]
	}
	if code, ok := t.codes[r]; ok {
		return code
	}
	return none
}
