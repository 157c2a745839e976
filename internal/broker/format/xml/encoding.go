package xml

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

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

// ebcdicOpening is "<?xm" in the EBCDIC pages, which all write a declaration as CCSID 37 does.
const ebcdicOpening = "\x4c\x6f\xa7\x94"

// actualCCSID returns the code page that a document is read in. A signature outranks
// the CCSID, and a CCSID that was stated outranks the declaration, which goes stale
// whenever a queue manager or a JMS client converts the message. But on a queue 1208
// may be a mere default, so the declaration is heard if the bytes rule that out.
func actualCCSID(data []byte, s Settings) (int32, error) {
	if len(data) > 1 && (data[0] != '<' || data[1] == 0) {
		for _, signature := range signatures {
			if bytes.HasPrefix(data, []byte(signature.opening)) {
				return signature.ccsid, nil
			}
		}
	}
	if s.CCSID != 0 && s.CCSID != codepage.UTF8 {
		return s.CCSID, nil
	}
	name, isEBCDIC := declaredEncoding(data)
	if name == "" || strings.EqualFold(name, "UTF-8") || !s.Unlabelled && utf8.Valid(data) {
		return codepage.UTF8, nil
	}
	ccsid := codepage.OfCharset(name)
	page, err := codepage.Lookup(ccsid, 0)
	switch {
	case err != nil && bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf }):
		return 0, bip.New(bip.UnsupportedCodePage, "the XML declares the encoding %s, which is not supported; convert it to UTF-8", name)
	case err != nil || page.IsWide() || page.IsEBCDIC() != isEBCDIC: // the declaration itself is not in that page
		return codepage.UTF8, nil
	}
	return ccsid, nil
}

// decode returns a document as UTF-8.
func decode(data []byte, s Settings) (string, error) {
	ccsid, err := actualCCSID(data, s)
	if err != nil {
		return "", err
	}
	page, err := codepage.ForDocuments(ccsid, s.Encoding)
	if err != nil {
		return "", bip.FromCodePage(err)
	}
	text, err := page.DecodeDocument(data)
	return text, bip.FromCodePage(err)
}

// declaredEncoding returns "" if there is no sound declaration, which the parser will report.
func declaredEncoding(data []byte) (name string, isEBCDIC bool) {
	const ample, usual = 1024, `<?xml version="1.0" encoding="UTF-8"`
	if bytes.HasPrefix(data, []byte(usual)) {
		return "UTF-8", false
	}
	opening := data[:min(len(data), ample)]
	if isEBCDIC = bytes.HasPrefix(data, []byte(ebcdicOpening)); isEBCDIC {
		page, _ := codepage.ForDocuments(37, 0)
		text, _ := page.Decode(opening) // every byte is a character
		opening = []byte(text)
	}
	if bytes.HasPrefix(opening, []byte("<?xml")) {
		name, _ = readDeclaration(string(opening[:bytes.IndexByte(opening, '>')+1]))
	}
	return name, isEBCDIC
}

func readDeclaration(text string) (encoding string, length int) {
	var ignored error
	defer tree.Catch(&ignored)
	p := parser{text: text}
	encoding = p.declaration(nil)
	return encoding, p.at
}

// NeededLabel returns the CCSID that a document declares, if the label 1208 would
// make it read as other text without any error. Otherwise it returns 0.
func NeededLabel(data []byte) int32 {
	unlabelled := Settings{Unlabelled: true}
	declared, _ := actualCCSID(data, unlabelled)
	if labelled, _ := actualCCSID(data, Settings{}); labelled == declared {
		return 0
	}
	if text, err := decode(data, unlabelled); err != nil || text == string(data) {
		return 0
	}
	return declared
}

// Unparsed returns the bytes of an untouched document, if they need no tree. They are
// those that came in, if the label that they now get tells the truth. If the label stays
// but was never true, the text is converted to suit it, and so keeps its layout and comments.
func Unparsed(data []byte, in, out Settings) (_ []byte, ok bool) {
	ccsid, err := actualCCSID(data, in)
	actual, errActual := codepage.Lookup(ccsid, in.Encoding)
	before, errBefore := codepage.Lookup(in.CCSID, in.Encoding)
	after, errAfter := codepage.Lookup(out.CCSID, out.Encoding)
	if cmp.Or(err, errActual, errBefore, errAfter) != nil {
		return data, err == nil && in.CCSID == out.CCSID && ccsid == in.CCSID
	}
	switch {
	case actual.Same(after):
		return data, !out.Unlabelled || NeededLabel(data) == 0
	case !before.Same(after):
		return nil, false
	case after.IsMarked(data):
		return data, true
	}
	text, err := decode(data, in)
	if err != nil {
		return nil, false
	}
	if after.IsUTF8() && text == string(data) { // the two pages agree on all that it holds
		return data, true
	}
	declared, length := readDeclaration(text)
	switch truth := trueEncoding(declared, out.CCSID); {
	case length == 0 || truth == declared:
	case declared == "":
		return nil, false
	default:
		at := strings.Index(text, "encoding") + len("encoding")
		text = text[:at] + strings.Replace(text[at:length], declared, truth, 1) + text[length:]
	}
	data, err = after.Encode(nil, text)
	return data, err == nil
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
