// Package format turns message bodies into trees and back.
package format

import (
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Options say how a body is encoded, and how it is to be parsed. They can be compared.
type Options struct {
	CCSID    int32 // 0 means 1208, UTF-8
	Encoding int32 // MQ's encoding of numbers, which also orders UTF-16's bytes; 0 means big-endian
	// Unlabelled says that the transport states no code page, so CCSID is only a default.
	Unlabelled bool
	Mode       Mode
	XMLNSC     xml.Options
}

// A Mode says what part of a message a bit stream is.
type Mode uint8

// The modes of ASBITSTREAM and of CREATE with PARSE.
const (
	// RootBitStream is a whole body. The element is the body's folder.
	RootBitStream Mode = iota
	// EmbeddedBitStream is a whole body within another message. The element
	// stands for the body's folder.
	EmbeddedBitStream
	// FolderBitStream is one element: it is written with its own name. Parsing
	// appends that element to the folder that is given.
	FolderBitStream
)

// A Domain is a parser and a writer of bodies.
type Domain interface {
	// Name is the name of the domain, of its parser and of the body's folder.
	Name() string
	// Parse appends the content of data to folder. The tree shares data.
	Parse(folder *tree.Element, data []byte, options Options) error
	// Write appends the content of folder to dst.
	Write(dst []byte, folder *tree.Element, options Options) ([]byte, error)
}

// Lookup finds a domain by its exact name.
func Lookup(name string) (Domain, bool) {
	for _, d := range domains {
		if d.Name() == name {
			return d, true
		}
	}
	return nil, false
}

// Names lists the domains.
func Names() []string {
	names := make([]string, len(domains))
	for i, d := range domains {
		names[i] = d.Name()
	}
	return names
}

// A Body is the source of a folder that is parsed on demand.
type Body struct {
	Domain  Domain
	Data    []byte // must not change while the message lives
	Options Options
}

// AppendTo adds the body, unparsed, as the last child of a message. To parse
// it at once, call Load on the result.
func (b *Body) AppendTo(message *tree.Element) *tree.Element {
	folder := message.AppendFolder(b.Domain.Name())
	folder.SetSource(b)
	return folder
}

// Fill implements tree.Source. An empty body has no elements, in any domain but BLOB.
func (b *Body) Fill(folder *tree.Element) error {
	if len(b.Data) == 0 && b.Domain != (blobDomain{}) {
		return nil
	}
	return b.Domain.Parse(folder, b.Data, b.Options)
}

// Write returns the bytes of a body folder. If it is untouched and already
// in that encoding, they are the bytes that came in. Otherwise they may be built
// in buffer[:0]. So the caller must not change the result, nor pass it as a buffer.
func Write(buffer []byte, folder *tree.Element, options Options) (data []byte, err error) {
	defer tree.Catch(&err)
	domain, ok := Lookup(folder.Parser())
	if !ok {
		return nil, bip.New(bip.UnknownDomain,
			"the folder %q is not in a domain that can be written; use one of %v", folder.Name(), Names())
	}
	b, untouched := folder.Source().(*Body)
	if untouched && b.Domain == domain && options.Mode != FolderBitStream {
		if data, ok := b.unparsed(options); ok {
			return data, nil
		}
	}
	return domain.Write(buffer[:0], folder, options)
}

// unparsed returns the body in an encoding, if that needs no tree.
func (b *Body) unparsed(options Options) (data []byte, ok bool) {
	if d, isXML := b.Domain.(*xmlDomain); isXML && len(b.Data) > 0 {
		return xml.Unparsed(b.Data, d.settings(b.Options), d.settings(options))
	}
	return b.Data, len(b.Data) == 0 || sameEncoding(b.Options, options)
}
