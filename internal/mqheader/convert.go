package mqheader

import (
	"github.com/sluicemq/sluice/mq"
)

// Convert returns the header in another encoding and code page, still
// describing what it did. The folders of an MQRFH2 keep their own code page.
func (l Link) Convert(encoding, ccsid int32) (Link, error) {
	if l.Self.Encoding == encoding && l.Self.CCSID == ccsid {
		return l, nil
	}
	switch s := shapeOf(l.Self.Format); s {
	case otherShape:
		return Link{}, mq.Errorf(mq.ErrFormat, "a header of format %s cannot be converted", l.Self.Format)
	case rfh2Shape:
		h, err := l.RFH2()
		if err != nil {
			return Link{}, err
		}
		return h.Link(encoding, ccsid)
	case rfhShape:
		var h RFH // its string is converted as it is, well formed or not
		if err := l.read(&h, FormatRFH); err != nil {
			return Link{}, err
		}
		return writeLink(&h, FormatRFH, encoding, ccsid)
	default:
		to := Content{encoding, ccsid, l.Self.Format}
		data, err := s.convert(l.Data, l.Self, to)
		if err != nil {
			return Link{}, err
		}
		// An inherited code page must be spelled out, now that the header's own differs.
		data, err = Link{Self: to, Data: data}.AppendTo(nil, l.Next)
		return Link{to, l.Next, data}, err
	}
}

// ConvertHeaders returns the chain with every header converted. The body is the caller's to convert.
func (c Chain) ConvertHeaders(encoding, ccsid int32) (Chain, error) {
	links := make([]Link, len(c.Links))
	for i, l := range c.Links {
		var err error
		if links[i], err = l.Convert(encoding, ccsid); err != nil {
			return Chain{}, err
		}
	}
	c.Links = links
	return c, nil
}

// ConvertTrigger returns an MQTM in another encoding and code page.
func ConvertTrigger(data []byte, from Content, encoding, ccsid int32) ([]byte, error) {
	return triggerShape.convert(data, from, Content{encoding, ccsid, from.Format})
}

func (s *shape) convert(data []byte, from, to Content) ([]byte, error) {
	r, w := s.reader(from, data), s.writer(to, make([]byte, 0, len(data)))
	for _, width := range s.fields {
		var number int32
		var text string
		switch {
		case r.err != nil || w.err != nil:
		case width == long:
			r.integer(&number)
			w.integer(&number)
		case width < 0:
			w.bytes(r.field(-width))
		default:
			if r.text(&text, width); len(w.encode(w.page, text)) > width {
				return nil, mq.Errorf(mq.ErrConvertedStringTooBig, "in CCSID %d, %q is longer than its field of the %s", to.CCSID, text, s.name)
			}
			w.text(&text, width)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return append(w.data, data[r.at:]...), w.err
}
