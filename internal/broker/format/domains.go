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

// A textDomain puts code pages around a parser and a writer that know only UTF-8.
type textDomain struct {
	name  string
	parse func(folder *tree.Element, text string) error
	write func(dst []byte, folder *tree.Element) ([]byte, error)
}

func (d *textDomain) Name() string { return d.name }

func (d *textDomain) Parse(folder *tree.Element, data []byte, options Options) error {
	page, err := codepage.Lookup(options.CCSID, options.Encoding)
	if err != nil {
		return bip.FromCodePage(err)
	}
	text, err := page.DecodeDocument(data)
	if err != nil {
		return bip.FromCodePage(err)
	}
	return d.parse(folder, text)
}

func (d *textDomain) Write(dst []byte, folder *tree.Element, options Options) ([]byte, error) {
	page, err := codepage.Lookup(options.CCSID, options.Encoding)
	if err != nil {
		return nil, bip.FromCodePage(err)
	}
	written, err := d.write(dst, folder)
	if err != nil || page.IsUTF8() {
		return written, err
	}
	written, err = page.Encode(dst, string(written[len(dst):]))
	return written, bip.FromCodePage(err)
}

func sameEncoding(a, b Options) bool {
	if a == b {
		return true
	}
	x, errX := codepage.Lookup(a.CCSID, a.Encoding)
	y, errY := codepage.Lookup(b.CCSID, b.Encoding)
	return errX == nil && errY == nil && x == y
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
