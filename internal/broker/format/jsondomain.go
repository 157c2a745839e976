package format

import (
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/json"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// jsonDomain puts code pages around a parser and a writer that know only UTF-8.
type jsonDomain struct{}

func (jsonDomain) Name() string { return "JSON" }

func (jsonDomain) Parse(folder *tree.Element, data []byte, options Options) error {
	page, err := codepage.Lookup(options.CCSID, options.Encoding)
	if err != nil {
		return bip.FromCodePage(err)
	}
	text, err := page.DecodeDocument(data)
	switch {
	case err != nil:
		return bip.FromCodePage(err)
	case options.Mode == FolderBitStream:
		return json.ParseValue(folder, text)
	}
	return json.Parse(folder, text)
}

func (d jsonDomain) Write(dst []byte, e *tree.Element, options Options) (_ []byte, err error) {
	defer tree.Catch(&err)
	page, err := codepage.Lookup(options.CCSID, options.Encoding)
	if err != nil {
		return nil, bip.FromCodePage(err)
	}
	// ASBITSTREAM is given JSON.Data, or a field below it, as often as JSON.
	write := json.WriteValue
	if parent := e.Parent(); parent.IsMessage() || parent.Parser() != d.Name() && json.IsDocument(e) {
		write = json.Write
	}
	written, err := write(dst, e)
	if err != nil || page.IsUTF8() {
		return written, err
	}
	written, err = page.Encode(dst, string(written[len(dst):]))
	return written, bip.FromCodePage(err)
}
