package header

import (
	"slices"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var names = []string{
	PropertiesFolder, mqmdFolder, "MQRFH2", "MQRFH2C", deadLetterFolder, "MQCIH", "MQIIH",
	httpInputFolder, httpReplyFolder, "HTTPRequestHeader", httpResponseFolder,
}

// Names lists the headers, by the names of their folders.
func Names() []string { return slices.Clone(names) }

// Is reports whether a parser is that of a header.
func Is(parser string) bool { return slices.Contains(names, parser) }

// Preceding returns the code page and encoding that the headers before e give it.
func Preceding(e *tree.Element) (options format.Options) {
	for h := e.PreviousSibling(); h != nil && options.CCSID == 0; h = h.PreviousSibling() {
		options.CCSID, options.Encoding = int32(h.Child("CodedCharSetId").Value().Int()), int32(h.Child("Encoding").Value().Int())
	}
	return options
}

// MessageBitstream returns the bytes of the folders below root, in a row.
func MessageBitstream(root *tree.Element, options format.Options) ([]byte, error) {
	return new(bodyWriter).write(root, options)
}

// Bitstream returns the bytes of a header.
func Bitstream(folder *tree.Element, _ format.Options) ([]byte, error) {
	return nil, bip.New(bip.UnknownDomain, "ASBITSTREAM of %s is not supported", folder.Parser())
}

// Parse makes data the content of a header's folder.
func Parse(folder *tree.Element, _ []byte, _ format.Options) error {
	return bip.New(bip.UnknownDomain, "PARSE of %s is not supported", folder.Parser())
}
