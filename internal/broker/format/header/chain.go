package header

import (
	"errors"
	"slices"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// A kind is a header of the chain whose fields a flow can use.
type kind struct {
	folder, format string
	fill           func(folder *tree.Element, l mqheader.Link) error
	// write encodes a folder as self says. Of next, it keeps what the folder does not state.
	write func(folder *tree.Element, self, next mqheader.Content) (mqheader.Link, error)
}

var kinds = []kind{
	{rfh2Folder, mq.FormatRFH2, fillRFH2, writeRFH2},
	{compactRFH2Folder, mq.FormatRFH2, fillRFH2, writeRFH2},
	{"MQDLH", mq.FormatDeadLetter, fillDeadLetter, writeDeadLetter},
	{cics.name, cics.format, cics.fill, cics.write},
	{ims.name, ims.format, ims.fill, ims.write},
}

func kindOf(matches func(kind) bool) *kind {
	if i := slices.IndexFunc(kinds, matches); i >= 0 {
		return &kinds[i]
	}
	return nil
}

func kindOfFolder(folder *tree.Element) *kind {
	parser := folder.Parser()
	return kindOf(func(k kind) bool { return k.folder == parser })
}

// isLink reports whether a format names a header that has a folder. A transmission
// header has none: as in IBM's broker, it is the start of the body.
func isLink(format string) bool {
	return mqheader.IsHeader(format) && format != mqheader.FormatTransmission || bridgeOf(format) != nil
}

// A link is one header of the chain, and the source of its folder.
type link struct {
	mqheader.Link
	kind *kind // nil if the header can only be stepped over
}

// readLink reads the header at the start of data.
func readLink(self mqheader.Content, data []byte) (_ *link, err error) {
	l := &link{kind: kindOf(func(k kind) bool { return k.format == self.Format })}
	if b := bridgeOf(self.Format); b != nil {
		l.Link, err = b.readLink(self, data)
	} else {
		l.Link, err = mqheader.ReadLink(self, data)
	}
	return l, err
}

func (l *link) folderName() string {
	if l.kind == nil {
		return l.Name()
	}
	return l.kind.folder
}

func (l *link) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	if l.kind == nil {
		return bip.New(bip.UnknownDomain,
			"the fields of the %s header are not supported; a flow can only copy it whole or leave it out", l.Name())
	}
	if err := l.kind.fill(folder, l.Link); err != nil {
		return unparsable(l.kind.folder, err)
	}
	return nil
}

func unparsable(header string, cause error) error {
	return bip.New(bip.ParseFailed, "the %s header cannot be parsed", header).Because(cause)
}

// linkOf returns the header that a folder stands for, encoded as self says if that
// can be. The defaults are for what a new header does not say of what follows it.
func linkOf(folder *tree.Element, self, defaults mqheader.Content) (mqheader.Link, error) {
	l, untouched := folder.Source().(*link)
	if untouched && encodedAlike(l.Self, self) {
		return l.Link, nil
	}
	if page, err := codepage.Lookup(self.CCSID, self.Encoding); err != nil || page.IsWide() || self.CCSID == 0 {
		self.CCSID = codepage.UTF8
	}
	if untouched && bridgeOf(l.Self.Format) == nil {
		if converted, err := l.Convert(self.Encoding, self.CCSID); err == nil {
			return converted, nil
		}
	}
	if untouched {
		return l.Link, nil // the header before it will say how it is encoded
	}
	k := kindOfFolder(folder)
	self.Format = k.format
	written, err := k.write(folder, self, defaults)
	return written, unwritable(k.folder, err)
}

// unwritable gives a number to an error that has none.
func unwritable(header string, err error) error {
	if _, hasNumber := errors.AsType[*bip.Exception](err); err == nil || hasNumber {
		return err
	}
	return bip.New(bip.WrongType, "the %s header cannot be written", header).Because(err)
}

func encodedAlike(a, b mqheader.Content) bool { return a.Encoding == b.Encoding && a.CCSID == b.CCSID }

// contentFields are those with which a header describes what follows it.
func contentFields(next *mqheader.Content) (format, encoding, ccsid field) {
	return padded("Format", &next.Format, 8), integer("Encoding", &next.Encoding), integer("CodedCharSetId", &next.CCSID)
}

// sealed is the source of a body that cannot be told from the header before it.
// It can be passed on, but looking inside fails.
type sealed struct {
	content    mqheader.Content
	data       []byte
	properties mq.Properties // if no MQRFH2 could hold them
	why        error
}

func (s *sealed) Fill(*tree.Element) error { return s.refusal() }

func (s *sealed) refusal() error {
	return bip.New(bip.UnknownDomain, "the message's content, of format '%s', can only be passed on unchanged: %v", s.content.Format, s.why)
}
