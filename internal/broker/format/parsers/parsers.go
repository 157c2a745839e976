// Package parsers is how ESQL reaches the body domains and the headers alike: by
// the name of a parser, for CREATE with DOMAIN or PARSE and for ASBITSTREAM.
package parsers

import (
	"cmp"
	"slices"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/mq"
)

// classes maps the class names that IBM also accepts to the names of the folders.
var classes = map[string]string{
	"NONE": "BLOB", "MQHMD": "MQMD", "MQHRF2": "MQRFH2", "MQHRF2C": "MQRFH2C", "MQDEAD": "MQDLH", "MQCICS": "MQCIH", "MQIMS": "MQIIH",
	"WSINPHDR": "HTTPInputHeader", "WSREPHDR": "HTTPReplyHeader", "WSREQHDR": "HTTPRequestHeader", "WSRSPHDR": "HTTPResponseHeader",
}

var missing = []string{
	"DFDL", "MRM", "SOAP", "DataObject", "IDOC", "JMSTransport", "EmailInputHeader", "EmailOutputHeader",
	"MQPCF", "MQADMIN", "MQEVENT", "MQCFH", "MQMDE", "MQRFH", "MQRMH", "MQSAPH", "MQWIH", "SMQ_BMH",
}

// Names lists the parsers: the body domains, then the headers.
func Names() []string { return slices.Concat(format.Names(), header.Names()) }

// Canonical returns the name that a parser has in Names, which is also that of
// its folder. It differs from name only for a class name, such as MQHRF2.
func Canonical(name string) string { return cmp.Or(classes[name], name) }

// Known reports whether there is a parser of that name or class name.
func Known(name string) bool {
	name = Canonical(name)
	_, isDomain := format.Lookup(name)
	return isDomain || header.Is(name)
}

// Missing reports whether IBM has a parser of that name, and Sluice does not.
func Missing(name string) bool { return slices.Contains(missing, name) }

func unknown(name string) error {
	if Missing(name) {
		return bip.New(bip.UnknownDomain, "the parser %s is not supported; use one of %v", name, Names())
	}
	return bip.New(bip.UnknownDomain, "there is no parser named %q; use one of %v", name, Names())
}

// withDefaults gives the queue manager's code page and encoding to options that name none.
func withDefaults(options format.Options) format.Options {
	options.CCSID = cmp.Or(options.CCSID, mq.CCSIDUTF8)
	options.Encoding = cmp.Or(options.Encoding, mq.EncodingNative)
	return options
}

// Bitstream returns the bytes of a body, of a folder in one, of a header or of a
// whole message. They may be those that came in, so the caller must not change them.
func Bitstream(e *tree.Element, options format.Options) (data []byte, err error) {
	defer tree.Catch(&err)
	parser := Canonical(e.Parser())
	if options.Mode == format.EmbeddedBitStream {
		before := header.Preceding(e)
		options.CCSID, options.Encoding = cmp.Or(options.CCSID, before.CCSID), cmp.Or(options.Encoding, before.Encoding)
	}
	switch {
	case e.IsMessage() || parser == "":
		return header.MessageBitstream(e, withDefaults(options))
	case header.Is(parser):
		return header.Bitstream(e, withDefaults(options))
	case !Known(parser):
		return nil, unknown(parser)
	}
	return format.Write(nil, e, withDefaults(options))
}

// Parse gives a new element to a parser, and makes data its content, which must
// not change afterwards. A body is parsed on its first use. In folder mode it is
// parsed at once, and e becomes the element that data holds.
func Parse(e *tree.Element, parser string, data []byte, options format.Options) (err error) {
	defer tree.Catch(&err)
	parser, options = Canonical(parser), withDefaults(options)
	if !Known(parser) {
		return unknown(parser)
	}
	e.SetParser(parser)
	domain, isDomain := format.Lookup(parser)
	switch {
	case !isDomain:
		return header.Parse(e, data, options)
	case options.Mode == format.FolderBitStream:
		return parseFolder(e, domain, data, options)
	}
	e.SetSource(&format.Body{Domain: domain, Data: data, Options: options})
	return nil
}

func parseFolder(e *tree.Element, domain format.Domain, data []byte, options format.Options) error {
	holder := e.Arena().NewDetached()
	defer holder.Delete()
	holder.SetParser(domain.Name())
	if err := domain.Parse(holder, data, options); err != nil {
		return err
	}
	parsed := holder.LastChild()
	if parsed == nil {
		return nil
	}
	e.SetIdentity(parsed.Type(), parsed.Namespace(), parsed.Name())
	e.CopyFrom(parsed)
	return nil
}
