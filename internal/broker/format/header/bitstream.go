package header

import (
	"cmp"
	"slices"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/mime"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

var httpFolders = []string{httpInputFolder, httpReplyFolder, "HTTPRequestHeader", httpResponseFolder}

// Names lists the headers, by the names of their folders.
func Names() []string {
	names := []string{PropertiesFolder, mqmdFolder}
	for _, k := range kinds {
		names = append(names, k.folder)
	}
	return append(names, httpFolders...)
}

var names = Names()

// Is reports whether a parser is that of a header.
func Is(parser string) bool { return slices.Contains(names, parser) }

// Preceding returns the code page and encoding that the headers before e give it, or zeros.
// It may throw.
func Preceding(e *tree.Element) (options format.Options) {
	for h := e.PreviousSibling(); h != nil; h = h.PreviousSibling() {
		var stated mqheader.Content
		if l, ok := h.Source().(*link); ok {
			stated = l.Next
		} else if Is(h.Parser()) {
			_, encoding, ccsid := contentFields(&stated)
			if err := cmp.Or(encoding.read(h.Child(encoding.name)), ccsid.read(h.Child(ccsid.name))); err != nil {
				tree.Throw(err)
			}
		}
		options.CCSID, options.Encoding = cmp.Or(options.CCSID, max(stated.CCSID, 0)), cmp.Or(options.Encoding, stated.Encoding)
	}
	return options
}

// MessageBitstream returns the headers and bodies below root, in a row. A message
// with an MQMD comes out as MQOutput would put it, behind that MQMD. Fields that
// belong to no parser have no bytes.
func MessageBitstream(root *tree.Element, options format.Options) (data []byte, err error) {
	defer tree.Catch(&err)
	if root.IsMessage() && root.Child(mqmdFolder) != nil {
		var origin Origin
		if source, untouched := root.Child(PropertiesFolder).Source().(*Origin); untouched {
			origin = *source
			origin.propertiesApart = false
		}
		message, err := new(MQWriter).Write(root, &origin)
		if err != nil {
			return nil, err
		}
		data, err = descriptorBitstream(&message.Descriptor, options)
		return append(data, message.Body...), err
	}
	for folder := root.FirstChild(); folder != nil && err == nil; folder = folder.NextSibling() {
		var more []byte
		switch {
		case folder.Parser() == "":
		case isBody(folder):
			more, err = new(bodyWriter).writeFolder(folder, options)
		default:
			more, err = Bitstream(folder, options)
		}
		data = append(data, more...)
	}
	return data, err
}

// Bitstream returns the bytes of the header that e is, or is a field of.
func Bitstream(e *tree.Element, options format.Options) (_ []byte, err error) {
	defer tree.Catch(&err)
	parser := e.Parser()
	for e.Parent() != nil && e.Parent().Parser() == parser {
		if isRFH2Folder(e, options) {
			return rfh2FolderBitstream(e, options)
		}
		e = e.Parent()
	}
	switch {
	case parser == PropertiesFolder:
		return nil, nil
	case parser == mqmdFolder:
		var d mq.Descriptor
		if err := readMQMD(&d, e); err != nil {
			return nil, err
		}
		return descriptorBitstream(&d, options)
	case isInChain(e):
		self := mqheader.Content{Encoding: options.Encoding, CCSID: options.CCSID}
		l, err := linkOf(e, self, self)
		if err == nil && !encodedAlike(l.Self, self) {
			l, err = reencode(e, l, self)
		}
		return l.Data, err
	}
	var lines []mime.Header
	for field := e.FirstChild(); field != nil; field = field.NextSibling() {
		if v := field.Value(); !v.IsNull() {
			if err := checkHTTPHeader(field.Name(), v.String()); err != nil {
				return nil, err
			}
			lines = append(lines, mime.Header{Name: field.Name(), Value: v.String()})
		}
	}
	return mime.AppendHeaders(nil, lines), nil
}

func isRFH2Folder(e *tree.Element, options format.Options) bool {
	return options.Mode == format.FolderBitStream && (e.Parser() == rfh2Folder || e.Parser() == compactRFH2Folder)
}

func rfh2FolderBitstream(e *tree.Element, options format.Options) (data []byte, err error) {
	page, err := codepage.Lookup(options.CCSID, options.Encoding)
	if err == nil {
		data, err = page.Encode(nil, rfh2FolderText(e))
	}
	return data, bip.FromCodePage(err)
}

func parseRFH2Folder(e *tree.Element, data []byte, options format.Options) error {
	page, err := codepage.Lookup(options.CCSID, options.Encoding)
	if err != nil {
		return bip.FromCodePage(err)
	}
	text, err := page.DecodeDocument(data)
	if err != nil {
		return bip.FromCodePage(err)
	}
	parsed, err := mqheader.ParseFolder(text)
	if err != nil {
		return unparsable(rfh2Folder, err)
	}
	setElement(e, parsed)
	return nil
}

// reencode is for a header that linkOf has left in another encoding than was asked for.
func reencode(folder *tree.Element, l mqheader.Link, self mqheader.Content) (_ mqheader.Link, err error) {
	if b := bridgeOf(l.Self.Format); b != nil {
		l, err = b.convert(folder, self)
	} else {
		l, err = l.Convert(self.Encoding, self.CCSID)
	}
	return l, unwritable(folder.Parser(), err)
}

func descriptorBitstream(d *mq.Descriptor, options format.Options) ([]byte, error) {
	data, err := mqheader.AppendDescriptor(nil, d, 2, options.Encoding, options.CCSID)
	return data, unwritable(mqmdFolder, err)
}

// Parse makes the header at the start of data the content of a folder, which has that header's parser.
func Parse(folder *tree.Element, data []byte, options format.Options) (err error) {
	defer tree.Catch(&err)
	parser := folder.Parser()
	switch k := kindOfFolder(folder); {
	case isRFH2Folder(folder, options):
		return parseRFH2Folder(folder, data, options)
	case k != nil:
		l, err := readLink(mqheader.Content{Encoding: options.Encoding, CCSID: options.CCSID, Format: k.format}, data)
		if err != nil {
			return unparsable(parser, err)
		}
		folder.SetSource(l)
	case parser == mqmdFolder:
		d, _, err := mqheader.ReadDescriptor(data, options.Encoding, options.CCSID)
		if err != nil {
			return unparsable(parser, err)
		}
		folder.SetSource(&mqmd{descriptor: &d})
	case parser == PropertiesFolder:
		return bip.New(bip.UnknownDomain, "Properties has no bit stream to parse; set its fields instead")
	default:
		lines, _, err := mime.ReadHeaders(data)
		if err != nil {
			return unparsable(parser, err)
		}
		for _, line := range lines {
			folder.AppendField(line.Name, tree.Character(line.Value))
		}
	}
	return nil
}
