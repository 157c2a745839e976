// Package pattern writes and reads numbers, dates and times by the patterns of
// ESQL's CAST ... FORMAT, which IBM took from ICU. Names are English, and a
// week runs from Sunday, with 1 January in week 1.
package pattern

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// MaxLength is the most bytes in a pattern.
const MaxLength = 1024

// A MismatchError says where a text departs from its pattern.
type MismatchError struct {
	Rest string // the text from that place on
	Want string // what the pattern has there
}

func (e *MismatchError) Error() string {
	const shown = 32
	if e.Rest == "" {
		return "expected " + e.Want + " at the end"
	}
	return fmt.Sprintf("expected %s at '%.*s'", e.Want, shown, e.Rest)
}

// A cache keeps compiled patterns. Flows use a few, but one that takes its
// pattern from the message can use any number, so a full cache starts again.
type cache[T any] struct {
	entries sync.Map
	size    atomic.Int32
}

func (c *cache[T]) get(source string, compile func(string) (*T, error)) (*T, error) {
	const capacity = 1024
	if compiled, ok := c.entries.Load(source); ok {
		return compiled.(*T), nil
	}
	if len(source) > MaxLength {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", MaxLength)
	}
	source = strings.Clone(source) // it may be part of a message
	compiled, err := compile(source)
	if err != nil {
		return nil, err
	}
	if c.size.Add(1) > capacity {
		c.entries.Clear()
		c.size.Store(1)
	}
	c.entries.Store(source, compiled)
	return compiled, nil
}

// cutQuoted takes the quoted text with which s starts. Two quotes together stand for one.
func cutQuoted(s string) (text, rest string, err error) {
	if rest, ok := strings.CutPrefix(s, "''"); ok {
		return "'", rest, nil
	}
	for rest = s[1:]; ; text, rest = text+"'", rest[1:] {
		part, after, closed := strings.Cut(rest, "'")
		if !closed {
			return "", "", fmt.Errorf("the quotation %s is not closed", s)
		}
		if text, rest = text+part, after; !strings.HasPrefix(rest, "'") {
			return text, rest, nil
		}
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// cutDigits splits s after its leading digits.
func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
