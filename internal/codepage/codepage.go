// Package codepage converts between UTF-8 and the code pages that IBM numbers by CCSID.
package codepage

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// UTF8 is the CCSID of UTF-8.
const UTF8 = 1208

const ascii = 367

var (
	utf16Big    = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	utf16Little = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
)

var encodings = map[int32]encoding.Encoding{
	37: charmap.CodePage037, 1047: charmap.CodePage1047, 1140: charmap.CodePage1140,

	437: charmap.CodePage437, 850: charmap.CodePage850, 852: charmap.CodePage852,
	855: charmap.CodePage855, 858: charmap.CodePage858, 860: charmap.CodePage860,
	862: charmap.CodePage862, 863: charmap.CodePage863, 865: charmap.CodePage865,
	866: charmap.CodePage866, 878: charmap.KOI8R, 1168: charmap.KOI8U, 1275: charmap.Macintosh,

	819: charmap.ISO8859_1, 912: charmap.ISO8859_2, 913: charmap.ISO8859_3, 914: charmap.ISO8859_4,
	915: charmap.ISO8859_5, 1089: charmap.ISO8859_6, 813: charmap.ISO8859_7, 916: charmap.ISO8859_8,
	920: charmap.ISO8859_9, 921: charmap.ISO8859_13, 923: charmap.ISO8859_15,

	1162: charmap.Windows874,
	1250: charmap.Windows1250, 1251: charmap.Windows1251, 1252: charmap.Windows1252,
	1253: charmap.Windows1253, 1254: charmap.Windows1254, 1255: charmap.Windows1255,
	1256: charmap.Windows1256, 1257: charmap.Windows1257, 1258: charmap.Windows1258,
	5346: charmap.Windows1250, 5347: charmap.Windows1251, 5348: charmap.Windows1252,
	5349: charmap.Windows1253, 5350: charmap.Windows1254, 5351: charmap.Windows1255,
	5352: charmap.Windows1256, 5353: charmap.Windows1257, 5354: charmap.Windows1258,

	943: japanese.ShiftJIS, 954: japanese.EUCJP, 1363: korean.EUCKR, 950: traditionalchinese.Big5,
	1386: simplifiedchinese.GBK, 1392: simplifiedchinese.GB18030, 5488: simplifiedchinese.GB18030,

	1200: utf16Big, 1201: utf16Big, 13488: utf16Big, 17584: utf16Big,
	1202: utf16Little, 1203: utf16Little,
}

// A Page is a code page. Pages of one CCSID and byte order are equal.
type Page struct {
	ccsid    int32
	encoding encoding.Encoding // nil for UTF-8 and ASCII
}

// Lookup finds a code page. CCSID 0 means UTF-8. As in MQ, the integer part of
// numberEncoding gives the byte order of CCSIDs 1200, 13488 and 17584.
func Lookup(ccsid, numberEncoding int32) (Page, error) {
	switch ccsid {
	case 0, UTF8:
		return Page{ccsid: UTF8}, nil
	case ascii:
		return Page{ccsid: ascii}, nil
	case 1200, 13488, 17584:
		if ByteOrder(numberEncoding) == binary.LittleEndian {
			return Page{ccsid, utf16Little}, nil
		}
	}
	if e, ok := encodings[ccsid]; ok {
		return Page{ccsid, e}, nil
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

// DecodeDocument is Decode for a whole body: a byte order mark is obeyed and dropped.
func (p Page) DecodeDocument(data []byte) (string, error) {
	if p.encoding == utf16Big || p.encoding == utf16Little {
		switch {
		case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
			p.encoding = utf16Big
		case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
			p.encoding = utf16Little
		}
	}
	text, err := p.Decode(data)
	return strings.TrimPrefix(text, "\ufeff"), err
}

// Decode returns data as UTF-8. The result may share data. Bytes that are not
// valid in the page are an error, and are never replaced.
func (p Page) Decode(data []byte) (string, error) {
	if p.encoding == nil {
		text := unsafe.String(unsafe.SliceData(data), len(data))
		if p.IsUTF8() && utf8.ValidString(text) {
			return text, nil
		}
		for i, r := range text {
			if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") || r >= utf8.RuneSelf && !p.IsUTF8() {
				return "", p.invalid(data, i)
			}
		}
		return text, nil
	}
	decoded, err := p.encoding.NewDecoder().Bytes(data)
	if err != nil {
		return "", p.invalid(data, 0)
	}
	// The decoders put U+FFFD for bad bytes. It is genuine only if it encodes back to them.
	if bytes.ContainsRune(decoded, utf8.RuneError) {
		if again, err := p.encoding.NewEncoder().Bytes(decoded); err != nil || !bytes.Equal(again, data) {
			good, _ := p.encoding.NewEncoder().Bytes(decoded[:bytes.IndexRune(decoded, utf8.RuneError)])
			return "", p.invalid(data, min(len(good), len(data)-1))
		}
	}
	return string(decoded), nil
}

func (p Page) invalid(data []byte, offset int) error {
	return &DecodeError{p.ccsid, offset, data[offset]}
}

// Encode appends text to dst. A character that the page lacks is an error.
func (p Page) Encode(dst []byte, text string) ([]byte, error) {
	if p.IsUTF8() {
		return append(dst, text...), nil
	}
	if p.encoding != nil {
		if encoded, err := p.encoding.NewEncoder().String(text); err == nil {
			return append(dst, encoded...), nil
		}
	}
	for _, r := range text {
		if !p.has(r) {
			return nil, &EncodeError{p.ccsid, r}
		}
	}
	return append(dst, text...), nil
}

func (p Page) has(r rune) bool {
	if p.encoding == nil {
		return r < utf8.RuneSelf
	}
	_, err := p.encoding.NewEncoder().String(string(r))
	return err == nil
}
