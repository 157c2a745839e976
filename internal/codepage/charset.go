package codepage

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
)

// Unknown is IBM's CCSID for bytes that are in no known code page.
const Unknown = 65535

// charsets are the preferred MIME names that do not hold IBM's number.
var charsets = map[string]int32{
	"utf-8": UTF8, "us-ascii": ascii,
	"utf-16": 1200, "utf-16be": 1201, "utf-16le": 1202, "utf-32": 1236, "utf-32be": 1232, "utf-32le": 1234,

	"iso-8859-1": 819, "iso-8859-2": 912, "iso-8859-3": 913, "iso-8859-4": 914, "iso-8859-5": 915, "iso-8859-6": 1089,
	"iso-8859-7": 9005, "iso-8859-8": 5012, "iso-8859-9": 920, "iso-8859-13": 921, "iso-8859-15": 923,

	"windows-874": 1162, "windows-1250": 5346, "windows-1251": 5347, "windows-1252": 5348, "windows-1253": 5349,
	"windows-1254": 5350, "windows-1255": 9447, "windows-1256": 9448, "windows-1257": 9449, "windows-1258": 5354,

	"koi8-r": 878, "koi8-u": 1168, "macintosh": 1275, "hp-roman8": 1051, "tis-620": 874, "ibm-thai": 838,
	"shift_jis": 943, "euc-jp": 954, "iso-2022-jp": 5054, "euc-kr": 1363, "big5": 950, "gbk": 1386, "gb18030": 5488,
}

// otherNames are in common use, and are either not IANA's or name a part of a page.
var otherNames = map[string]int32{
	"utf8": UTF8, "ascii": ascii, "gb2312": 1386, "windows-31j": 943, "sjis": 943, "ks_c_5601-1987": 1363,
	"ebcdic-cp-us": 37, "ebcdic-cp-be": 500, "ebcdic-cp-ch": 500, "ebcdic-cp-gb": 285, "ebcdic-cp-fr": 297,
}

// namedAs gives the later edition of a page, whose name it shares.
var namedAs = map[int32]int32{813: 9005, 4909: 9005, 916: 5012, 1204: 1200, 1205: 1200}

// OfCharset returns the CCSID of a supported code page, or Unknown. It takes IANA's
// names, and IBM's number as in IBM-500, cp1047 or CCSID01140.
func OfCharset(name string) int32 {
	if e, _ := ianaindex.MIME.Encoding(name); e != nil {
		name, _ = ianaindex.MIME.Name(e)
	}
	name = strings.ToLower(name)
	if ccsid := cmp.Or(charsets[name], otherNames[name]); ccsid != 0 {
		return ccsid
	}
	for _, prefix := range []string{"ibm-", "ibm", "x-ibm", "cp", "ccsid"} {
		digits, found := strings.CutPrefix(name, prefix)
		if n, err := strconv.ParseUint(digits, 10, 16); found && err == nil && n != 0 {
			if _, err := Lookup(int32(n), 0); err == nil {
				return int32(n)
			}
		}
	}
	return Unknown
}

// Charset returns the name that IANA has for a supported code page, in lower case, or "".
func Charset(ccsid int32) string {
	if ccsid == UTF8 {
		return "utf-8"
	}
	ccsid = cmp.Or(namedAs[ccsid], sameAs[ccsid], ccsid)
	for name, number := range charsets {
		if number == ccsid {
			return name
		}
	}
	if _, ok := tables()[ccsid]; ok {
		for _, name := range []string{fmt.Sprintf("ibm%03d", ccsid), fmt.Sprintf("ibm%05d", ccsid)} {
			if _, err := ianaindex.IANA.Encoding(name); err == nil {
				return name
			}
		}
	}
	return ""
}
