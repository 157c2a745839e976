// Package codepage converts between UTF-8 and the code pages that IBM numbers by
// CCSID. It never substitutes: what cannot be converted is an error.
package codepage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// UTF8 is the CCSID of UTF-8.
const UTF8 = 1208

const ascii = 367

var (
	utf16Big    = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	utf16Little = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16Marked = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	utf32Big    = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	utf32Little = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	utf32Marked = utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
)

// encodings are the pages that have no table.
var encodings = map[int32]encoding.Encoding{
	UTF8: nil, ascii: nil,

	943: japanese.ShiftJIS, 954: japanese.EUCJP, 5054: japanese.ISO2022JP, 1363: korean.EUCKR,
	950: traditionalchinese.Big5, 1386: simplifiedchinese.GBK, 5488: simplifiedchinese.GB18030,

	1200: utf16Big, 1201: utf16Big, 1202: utf16Little, 1204: utf16Marked,
	1232: utf32Big, 1234: utf32Little, 1236: utf32Marked,
}

// sameAs gives the page that serves for another. The older Windows pages lack only
// the characters added since, such as the euro sign, which their users do send.
var sameAs = map[int32]int32{
	0: UTF8, 1209: UTF8,
	13488: 1200, 17584: 1200, 1203: 1202, 1205: 1204, 1233: 1232, 1235: 1234, 1237: 1236,
	1250: 5346, 1251: 5347, 1252: 5348, 1253: 5349, 1254: 5350, 1258: 5354,
	1255: 9447, 5351: 9447, 1256: 9448, 5352: 9448, 1257: 9449, 5353: 9449,
	932: 943, 1392: 5488, 5026: 930, 5035: 939,
}

// A Page is a code page. Pages of one CCSID, byte order and Newline are equal.
type Page struct {
	ccsid    int32
	newline  Newline
	table    *table
	encoding encoding.Encoding // with no table either, the page is UTF-8 or ASCII
}

// Unicode is the page of UTF-8.
var Unicode = Page{ccsid: UTF8}

// Lookup finds a code page. CCSID 0 means UTF-8. As in MQ, the integer part of
// numberEncoding gives the byte order of CCSIDs 1200, 13488 and 17584.
func Lookup(ccsid, numberEncoding int32) (Page, error) {
	if ccsid == UTF8 {
		return Unicode, nil
	}
	known := cmp.Or(sameAs[ccsid], ccsid)
	switch e, ok := encodings[known]; {
	case known == 1200 && ByteOrder(numberEncoding) == binary.LittleEndian:
		return Page{ccsid: ccsid, encoding: utf16Little}, nil
	case ok && e == nil:
		return Page{ccsid: known}, nil
	case ok:
		return Page{ccsid: ccsid, encoding: e}, nil
	}
	if load, ok := tables()[known]; ok {
		return Page{ccsid: ccsid, table: load()}, nil
	}
	return Page{}, &UnsupportedError{ccsid}
}

// ByteOrder returns the order that the integer part of an MQ encoding names.
func ByteOrder(numberEncoding int32) binary.ByteOrder {
	const integerMask, integerReversed = 0x0f, 2
	if numberEncoding&integerMask == integerReversed {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// IsUTF8 reports whether p needs no conversion.
func (p Page) IsUTF8() bool { return p.ccsid == UTF8 }

// IsEBCDIC reports whether p is a page of IBM's mainframes.
func (p Page) IsEBCDIC() bool { return p.table != nil && p.table.isEBCDIC() }

// IsWide reports whether p is UTF-16 or UTF-32, where no character is a single byte.
func (p Page) IsWide() bool { return p.byteOrders() != nil }

// byteOrders returns the big-endian and the little-endian form of a wide page.
func (p Page) byteOrders() []encoding.Encoding {
	switch p.encoding {
	case utf16Big, utf16Little, utf16Marked:
		return []encoding.Encoding{utf16Big, utf16Little}
	case utf32Big, utf32Little, utf32Marked:
		return []encoding.Encoding{utf32Big, utf32Little}
	}
	return nil
}

const byteOrderMark = "\ufeff"

// Same reports whether two pages write all text alike, whatever their CCSIDs.
func (p Page) Same(q Page) bool {
	if p.table != nil || p.encoding != nil {
		q.ccsid = p.ccsid
	}
	return p == q
}

// markedOrder returns the form of a wide page whose byte order mark data starts with, or nil.
func (p Page) markedOrder(data []byte) encoding.Encoding {
	for _, order := range p.byteOrders() {
		if mark, _ := order.NewEncoder().Bytes([]byte(byteOrderMark)); bytes.HasPrefix(data, mark) {
			return order
		}
	}
	return nil
}

// IsMarked reports whether p is wide, and data starts with one of its byte order marks.
func (p Page) IsMarked(data []byte) bool { return p.markedOrder(data) != nil }

// Marked returns text that is in p behind a byte order mark, if p is wide and the text has none.
func (p Page) Marked(data []byte) []byte {
	if !p.IsWide() || len(data) == 0 || p.IsMarked(data) {
		return data
	}
	order := p.byteOrders()[0]
	if p.encoding == p.byteOrders()[1] {
		order = p.encoding
	}
	mark, _ := order.NewEncoder().Bytes([]byte(byteOrderMark))
	return append(mark, data...)
}

// DecodeDocument is Decode for a whole body: a byte order mark is obeyed and dropped.
func (p Page) DecodeDocument(data []byte) (string, error) {
	if order := p.markedOrder(data); order != nil {
		p.encoding = order
	}
	text, err := p.Decode(data)
	return strings.TrimPrefix(text, byteOrderMark), err
}

// Decode returns data as UTF-8. The result may share data. Bytes that are not
// valid in the page are an error, and are never replaced.
func (p Page) Decode(data []byte) (string, error) {
	decoded, bad := data, none
	switch {
	case p.table != nil:
		decoded, bad = p.table.decode(nil, data, p.newline)
	case p.encoding != nil:
		decoded, bad = decodeWith(p.encoding, data)
	case !p.IsUTF8():
		bad = slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf })
	case !utf8.Valid(data):
		bad = firstInvalid(data)
	}
	if bad != none {
		return "", &DecodeError{p.ccsid, bad, data[bad]}
	}
	return unsafe.String(unsafe.SliceData(decoded), len(decoded)), nil
}

func firstInvalid(data []byte) (offset int) {
	for {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size == 1 {
			return offset
		}
		offset += size
	}
}

// decodeWith finds bad bytes by the U+FFFD that the decoders put for them. That
// character is genuine only if the text encodes back to the data.
func decodeWith(e encoding.Encoding, data []byte) (decoded []byte, bad int) {
	decoded, err := e.NewDecoder().Bytes(data)
	if err != nil {
		return nil, 0
	}
	if first := bytes.Index(decoded, []byte("\ufffd")); first >= 0 {
		if again, err := e.NewEncoder().Bytes(decoded); err != nil || !bytes.Equal(again, data) {
			good, _ := e.NewEncoder().Bytes(decoded[:first])
			return nil, min(len(good), len(data)-1)
		}
	}
	return decoded, none
}

// Encode appends text to dst. A character that the page lacks is an error.
func (p Page) Encode(dst []byte, text string) ([]byte, error) {
	switch {
	case p.IsUTF8():
		return append(dst, text...), nil
	case p.table != nil:
		encoded, lacking := p.table.encode(dst, text, p.newline)
		if lacking != none {
			return nil, &EncodeError{p.ccsid, lacking}
		}
		return encoded, nil
	case p.encoding != nil:
		if encoded, err := p.encoding.NewEncoder().String(text); err == nil {
			return append(dst, encoded...), nil
		}
	}
	for _, r := range text {
		if !p.Has(r) {
			return nil, &EncodeError{p.ccsid, r}
		}
	}
	return append(dst, text...), nil
}

// Has reports whether the page has a character, and would read it back.
func (p Page) Has(r rune) bool {
	switch {
	case p.table != nil:
		return p.table.code(r) != none && (r != nextLine || p.newline != NewlineToLF)
	case p.IsWide():
		return true
	case p.encoding == nil:
		return r < utf8.RuneSelf || p.IsUTF8()
	}
	_, err := p.encoding.NewEncoder().String(string(r))
	return err == nil
}
