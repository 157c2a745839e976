package format

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/json"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// jsonDomain puts code pages around a parser and a writer that know only UTF-8.
type jsonDomain struct{}

func (jsonDomain) Name() string { return "JSON" }

func (jsonDomain) Parse(folder *tree.Element, data []byte, options Options) error {
	page, err := codepage.ForDocuments(options.CCSID, options.Encoding)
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
	page, err := codepage.ForDocuments(options.CCSID, options.Encoding)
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
	written, err = page.Encode(dst, escapeLacking(written[len(dst):], page))
	return written, bip.FromCodePage(err)
}

// escapeLacking escapes what the page lacks. Beyond ASCII, a character can only be in a string.
func escapeLacking(document []byte, page codepage.Page) string {
	var text strings.Builder
	text.Grow(len(document))
	for _, r := range string(document) {
		if r < utf8.RuneSelf || page.Has(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
