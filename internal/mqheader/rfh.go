package mqheader

import (
	"strings"

	"github.com/sluicemq/sluice/mq"
)

const rfhLength = 32

// An RFH is an MQRFH: a list of names and values.
type RFH struct {
	Next  Content
	Flags int32
	Pairs []Pair

	text string // NameValueString
}

// A Pair is a name and its value. A name may be repeated.
type Pair struct{ Name, Value string }

func (h *RFH) layout(c *codec) {
	c.standardOpening(&h.Next)
	c.integer(&h.Flags)
	if c.reading {
		c.text(&h.text, len(c.data)-c.at)
	} else if c.err == nil {
		c.text(&h.text, (len(c.encode(c.page, h.text))+3)&^3)
	}
}

// Link writes the header.
func (h RFH) Link(encoding, ccsid int32) (Link, error) {
	if h.text = FormatPairs(h.Pairs); strings.Contains(h.text, "\x00") {
		return Link{}, mq.Errorf(mq.ErrRFHString, "a name or value of the MQRFH holds a null, which would end the list")
	}
	return writeLink(&h, FormatRFH, encoding, ccsid)
}

// FormatPairs returns pairs as the NameValueString of an MQRFH.
func FormatPairs(pairs []Pair) string {
	words := make([]string, 0, 2*len(pairs))
	for _, pair := range pairs {
		words = append(words, quoted(pair.Name), quoted(pair.Value))
	}
	return strings.Join(words, " ")
}

func quoted(word string) string {
	if word != "" && !strings.ContainsAny(word, ` "`) {
		return word
	}
	return `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
}

// RFH reads the link as an MQRFH.
func (l Link) RFH() (RFH, error) {
	var h RFH
	if err := l.read(&h, FormatRFH); err != nil {
		return RFH{}, err
	}
	pairs, err := ParsePairs(h.text)
	return RFH{Next: h.Next, Flags: h.Flags, Pairs: pairs}, err
}

// ParsePairs is the inverse of FormatPairs.
func ParsePairs(text string) (pairs []Pair, err error) {
	for text = strings.TrimLeft(text, " "); text != ""; {
		var pair Pair
		var named, valued bool
		pair.Name, text, named = cutWord(text)
		pair.Value, text, valued = cutWord(text)
		if !named || !valued {
			return nil, mq.Errorf(mq.ErrRFHString, "pair %d of the MQRFH lacks its value, or has a stray quotation mark", len(pairs)+1)
		}
		if pairs = append(pairs, pair); len(pairs) > MaxElements {
			return nil, mq.Errorf(mq.ErrRFHString, "the MQRFH has more than the limit of %d pairs", MaxElements)
		}
	}
	return pairs, nil
}

// cutWord takes the first word and the blanks after it. A word in quotation
// marks may hold blanks, and doubles its own marks.
func cutWord(text string) (word, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		word, rest, _ = strings.Cut(text, " ")
		return word, strings.TrimLeft(rest, " "), word != "" && !strings.Contains(word, `"`)
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] != '"':
		case strings.HasPrefix(text[i+1:], `"`):
			i++
		default:
			rest = text[i+1:]
			return strings.ReplaceAll(text[1:i], `""`, `"`), strings.TrimLeft(rest, " "), rest == "" || rest[0] == ' '
		}
	}
	return "", "", false
}
