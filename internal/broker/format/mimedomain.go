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
	page, err := headerPage(options.CCSID, `convert the message first, as MQInput does with convert="true"`)
	if err != nil && d.ContentType == "" { // otherwise the CCSID is that of the content alone
		return err
	}
	return mime.Parse(folder, data, d.ContentType, page)
}

// Write implements Domain.
func (d MIME) Write(dst []byte, folder *tree.Element, options Options) ([]byte, error) {
	if options.Mode == FolderBitStream {
		return nil, noFolderMode(d)
	}
	page, err := headerPage(options.CCSID, "set Properties.CodedCharSetId to 1208, and give a part's code page as its charset")
	if err != nil {
		return nil, err
	}
	return mime.Write(dst, folder, page, partWriter(options))
}

// headerPage returns the page of a message's headers, or else UTF-8 and why its CCSID
// cannot be theirs. To convert the whole message instead would spoil its binary parts,
// and make each part's charset untrue.
func headerPage(ccsid int32, remedy string) (codepage.Page, error) {
	switch page, err := codepage.Lookup(ccsid, 0); {
	case ccsid == codepage.Unknown:
		return codepage.Unicode, nil
	case err != nil:
		return codepage.Unicode, bip.FromCodePage(err)
	case page.IsEBCDIC() || page.IsWide():
		return codepage.Unicode, bip.New(bip.UnsupportedCodePage, "MIME cannot be in CCSID %d, since its headers must be ASCII; %s", ccsid, remedy)
	default:
		return page, nil
	}
}

// WriteApart is Write for a transport that carries the headers at the top itself.
// It states no code page for the whole, so what has no charset is in UTF-8.
func (MIME) WriteApart(folder *tree.Element) ([]mime.Header, []byte, error) {
	return mime.WriteApart(folder, partWriter(Options{Unlabelled: true}))
}

func noFolderMode(d Domain) error {
	return bip.New(bip.WrongType, "the %s parser has no FolderBitStream; leave that option out", d.Name())
}

// partWriter writes a part's body in the part's charset, or else as the message is written.
func partWriter(message Options) mime.BodyWriter {
	return func(body *tree.Element, charset string) (data []byte, err error) {
		name := body.Parser()
		if name == "MIME" { // SET made it, so only its name tells its domain
			name = body.Name()
		}
		domain, ok := Lookup(name)
		if !ok {
			return nil, bip.New(bip.UnknownDomain, "%s is not in a domain that can be written; put the content in Data.BLOB.BLOB", body.Path())
		}
		options := Options{CCSID: message.CCSID, Encoding: message.Encoding, Unlabelled: message.Unlabelled}
		if charset != "" && name != "BLOB" {
			if options = (Options{CCSID: codepage.OfCharset(charset)}); options.CCSID == codepage.Unknown {
				return nil, bip.New(bip.UnsupportedCodePage, "the charset %q of %s is not supported; use UTF-8", charset, body.Path())
			}
		}
		if name != body.Parser() {
			data, err = domain.Write(nil, body, options)
		} else {
			data, err = Write(nil, body, options)
		}
		if name == "BLOB" {
			return data, err
		}
		return Marked(data, options), err
	}
}
