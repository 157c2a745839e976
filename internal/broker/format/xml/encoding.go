package xml

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// signatures are the openings by which appendix F of XML 1.0 knows a Unicode
// form: its byte order mark, or its '<'. No document in another page has them.
var signatures = []struct {
	opening string
	ccsid   int32
}{
	{"\x00\x00\xfe\xff", 1232}, {"\x00\x00\x00<", 1232}, {"\xff\xfe\x00\x00", 1234}, {"<\x00\x00\x00", 1234},
	{"\xfe\xff", 1201}, {"\x00<", 1201}, {"\xff\xfe", 1202}, {"<\x00", 1202},
	{"\xef\xbb\xbf", codepage.UTF8},
}

// decode returns a document as UTF-8. A signature outranks the CCSID, and the
// CCSID outranks the declaration, which goes stale whenever a queue manager
// converts the message. But 1208 is also what a message gets when nobody gave it
// a CCSID, so if the bytes are not UTF-8 the declaration has its say.
func decode(data []byte, ccsid, encoding int32) (string, error) {
	if len(data) > 1 && (data[0] != '<' || data[1] == 0) {
		for _, s := range signatures {
			if bytes.HasPrefix(data, []byte(s.opening)) {
				return decodeAs(data, s.ccsid, encoding)
			}
		}
	}
	text, err := decodeAs(data, ccsid, encoding)
	if err == nil || ccsid != 0 && ccsid != codepage.UTF8 {
		return text, err
	}
	name, _ := declaredEncoding(data) // without a sound declaration, the first fault stands
	if name == "" || strings.HasPrefix(strings.ToLower(name), "utf") {
		return "", err
	}
	if ccsid = codepage.OfCharset(name); ccsid == codepage.Unknown {
		return "", bip.New(bip.UnsupportedCodePage, "the XML declares the encoding %s, which is not supported; convert it to UTF-8", name)
	}
	return decodeAs(data, ccsid, encoding)
}

func decodeAs(data []byte, ccsid, encoding int32) (string, error) {
	page, err := codepage.Lookup(ccsid, encoding)
	if err != nil {
		return "", bip.FromCodePage(err)
	}
	text, err := page.DecodeDocument(data)
	return text, bip.FromCodePage(err)
}

func declaredEncoding(data []byte) (name string, err error) {
	defer tree.Catch(&err)
	const ample = 1024
	p := parser{text: string(data[:min(len(data), ample)])}
	return p.declaration(nil), nil
}

// trueEncoding returns what the declaration of a document in the CCSID is to
// say. That is what the tree has, unless it names or implies another page.
func trueEncoding(declared string, ccsid int32) string {
	ccsid = cmp.Or(ccsid, codepage.UTF8)
	actual := strings.ToUpper(codepage.Charset(ccsid))
	if strings.EqualFold(declared, actual) || declared == "" && strings.HasPrefix(actual, "UTF-") {
		return declared
	}
	if declared != "" {
		named := codepage.OfCharset(declared)
		isFormOf := strings.EqualFold(declared+"BE", actual) || strings.EqualFold(declared+"LE", actual)
		if named == ccsid || isFormOf || actual != "" && strings.EqualFold(codepage.Charset(named), actual) {
			return declared
		}
	}
	return cmp.Or(actual, fmt.Sprintf("IBM%03d", ccsid))
}
