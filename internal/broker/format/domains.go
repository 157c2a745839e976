package format

import (
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

var domains = []Domain{
	xmlnscDomain, xmlnsDomain, plainXMLDomain, jmsMapDomain, jmsStreamDomain,
	jsonDomain{},
	MIME{},
	blobDomain{},
}

func sameEncoding(a, b Options) bool {
	if a.CCSID == b.CCSID && a.Encoding == b.Encoding {
		return true
	}
	x, errX := codepage.Lookup(a.CCSID, a.Encoding)
	y, errY := codepage.Lookup(b.CCSID, b.Encoding)
	return errX == nil && errY == nil && x.Same(y)
}

// blobDomain holds a body as it is, in the field BLOB.
type blobDomain struct{}

func (blobDomain) Name() string { return "BLOB" }

func (blobDomain) Parse(folder *tree.Element, data []byte, _ Options) (err error) {
	defer tree.Catch(&err)
	folder.AppendField("UnknownParserName", tree.Character(""))
	folder.AppendField("BLOB", tree.Blob(data))
	return nil
}

func (blobDomain) Write(dst []byte, folder *tree.Element, _ Options) (_ []byte, err error) {
	defer tree.Catch(&err)
	if v := folder.Value(); v.Kind() == tree.KindBlob { // ASBITSTREAM of the field itself
		return append(dst, v.Text()...), nil
	}
	for field := folder.FirstChild(); field != nil; field = field.NextSibling() {
		switch v := field.Value(); {
		case field.Name() == "UnknownParserName":
		case field.Name() != "BLOB":
			return nil, bip.New(bip.WrongType, "the BLOB domain cannot write the field %q; set BLOB.BLOB", field.Name())
		case v.Kind() == tree.KindBlob || v.IsNull():
			dst = append(dst, v.Text()...)
		default:
			return nil, bip.New(bip.WrongType,
				"BLOB.BLOB holds a value of type %s; use CAST(... AS BLOB CCSID ...)", v.Kind())
		}
	}
	return dst, nil
}

// Marked puts a byte order mark before text whose charset's name does not give the order.
func Marked(text []byte, options Options) []byte {
	if charset := codepage.Charset(options.CCSID); charset != "utf-16" && charset != "utf-32" {
		return text
	}
	page, _ := codepage.Lookup(options.CCSID, options.Encoding) // it has a name
	return page.Marked(text)
}
