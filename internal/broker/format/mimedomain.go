package format

import (
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/mime"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// MIME is the MIME domain.
type MIME struct {
	// ContentType is set if the transport has carried it, and not the body.
	ContentType string
}

// Name implements Domain.
func (MIME) Name() string { return "MIME" }

// Parse implements Domain.
func (d MIME) Parse(folder *tree.Element, data []byte, options Options) error {
	if options.Mode == FolderBitStream {
		return noFolderMode(d)
	}
	return mime.Parse(folder, data, d.ContentType)
}

// Write implements Domain.
func (d MIME) Write(dst []byte, folder *tree.Element, options Options) ([]byte, error) {
	if options.Mode == FolderBitStream {
		return nil, noFolderMode(d)
	}
	return mime.Write(dst, folder, partWriter(options))
}

// WriteApart is Write for a transport that carries the headers at the top itself.
func (MIME) WriteApart(folder *tree.Element, options Options) ([]mime.Header, []byte, error) {
	return mime.WriteApart(folder, partWriter(options))
}

func noFolderMode(d Domain) error {
	return bip.New(bip.WrongType, "the %s parser has no FolderBitStream; leave that option out", d.Name())
}

// partWriter writes a part's body in the part's charset, or else as the message is written.
func partWriter(message Options) mime.BodyWriter {
	return func(body *tree.Element, charset string) ([]byte, error) {
		name := body.Parser()
		if name == "MIME" { // SET made it, so only its name tells its domain
			name = body.Name()
		}
		domain, ok := Lookup(name)
		if !ok {
			return nil, bip.New(bip.UnknownDomain, "%s is not in a domain that can be written; put the content in Data.BLOB.BLOB", body.Path())
		}
		options := Options{CCSID: message.CCSID, Encoding: message.Encoding}
		if charset != "" && name != "BLOB" {
			if options = (Options{CCSID: codepage.OfCharset(charset)}); options.CCSID == codepage.Unknown {
				return nil, bip.New(bip.UnsupportedCodePage, "the charset %q of %s is not supported; use UTF-8", charset, body.Path())
			}
		}
		if name != body.Parser() {
			return domain.Write(nil, body, options)
		}
		return Write(nil, body, options)
	}
}
