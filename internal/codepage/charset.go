package codepage

import (
	"strings"

	"golang.org/x/text/encoding/ianaindex"
)

// Unknown is IBM's CCSID for bytes that are in no known code page.
const Unknown = 65535

// charsets pairs the preferred MIME names, in lower case, with IBM's numbers.
var charsets = func() map[string]int32 {
	ccsids := map[string]int32{}
	for ccsid, e := range encodings {
		if name, err := ianaindex.MIME.Name(e); err == nil {
			name = strings.ToLower(name)
			ccsids[name] = max(ccsids[name], ccsid) // the later number has the euro sign
		}
	}
	ccsids["utf-8"], ccsids["us-ascii"] = UTF8, ascii
	ccsids["utf-16"], ccsids["utf-16be"], ccsids["utf-16le"] = 1200, 1201, 1202
	return ccsids
}()

// OfCharset returns the CCSID for any of IANA's names of a supported code page, or Unknown.
func OfCharset(name string) int32 {
	if e, _ := ianaindex.MIME.Encoding(name); e != nil { // without one, name is not in charsets either
		name, _ = ianaindex.MIME.Name(e)
	}
	if name = strings.ToLower(name); name == "utf8" {
		return UTF8
	}
	if ccsid, ok := charsets[name]; ok {
		return ccsid
	}
	return Unknown
}

// Charset is the reverse of OfCharset. It returns "" for a CCSID that has no name.
func Charset(ccsid int32) string {
	if ccsid == UTF8 || ccsid == 0 {
		return "utf-8"
	}
	for name, number := range charsets {
		if number == ccsid {
			return name
		}
	}
	return ""
}
