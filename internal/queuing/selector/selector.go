// Package selector compiles and evaluates message selectors: the subset of
// SQL-92 conditions that JMS defines, with IBM MQ's byte strings and descriptor
// fields.
//
// A selector is parsed once, straight to closures. Whatever is known to be wrong
// from the text alone, such as 'a' < 3, is an error then; a property of the wrong
// type only makes its comparison false. Evaluation cannot fail and never reads
// the body.
package selector

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluicemq/sluice/mq"
)

const (
	// MaxLength is the longest selector, in bytes (MQ_SELECTOR_LENGTH).
	MaxLength = 10240
	// MaxNesting bounds brackets, signs and NOTs inside each other.
	MaxNesting = 500
)

// A Selector is a compiled condition. It is safe for concurrent use, and a nil
// *Selector matches every message.
type Selector struct {
	text      string
	condition expression
	unstable  bool
}

// Compile checks text and prepares it for Matches. Blank text gives nil. An
// error is an *mq.Error, which for bad syntax wraps a *SyntaxError.
func Compile(text string) (*Selector, error) {
	if len(text) > MaxLength {
		return nil, mq.Errorf(mq.ErrSelectionString, "the selector is %d bytes long, and the limit is %d", len(text), MaxLength)
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	p := parser{scanner: scanner{text: text}}
	condition, err := p.parse()
	if err != nil {
		return nil, &mq.Error{Reason: mq.ErrSelectorSyntax, Detail: err}
	}
	return &Selector{text: text, condition: condition, unstable: p.unstable}, nil
}

// Matches reports whether the condition is true of message. Unknown is not true.
func (s *Selector) Matches(message *mq.Message) bool {
	return s == nil || s.condition.evaluate(message) == isTrue
}

// String returns the text that was compiled.
func (s *Selector) String() string {
	if s == nil {
		return ""
	}
	return s.text
}

// IDs returns the ids that a message must have to match, so that a reader can use
// an index. A zero id is no requirement. Having the ids does not imply a match.
func (s *Selector) IDs() (messageID, correlationID mq.ID) {
	if s == nil {
		return messageID, correlationID
	}
	return s.condition.requires[messageIndex], s.condition.requires[correlationIndex]
}

// Stable reports whether the verdict on a message stays the same while it is on a
// queue. It does not if the selector reads the backout count or the expiry.
func (s *Selector) Stable() bool { return s == nil || !s.unstable }

// A SyntaxError says where a selector is wrong.
type SyntaxError struct {
	Position int    // in characters, from 1
	Near     string // the text from there on, shortened; empty at the end
	Problem  string
}

func (e *SyntaxError) Error() string {
	if e.Near == "" {
		return fmt.Sprintf("at the end of the selector (position %d): %s", e.Position, e.Problem)
	}
	return fmt.Sprintf("at position %d of the selector, near %q: %s", e.Position, e.Near, e.Problem)
}

func syntaxError(text string, offset int, problem string) *SyntaxError {
	const shown = 20
	near := []rune(text[offset:])
	return &SyntaxError{
		Position: utf8.RuneCountInString(text[:offset]) + 1,
		Near:     string(near[:min(len(near), shown)]),
		Problem:  problem,
	}
}
