// Package topic is the topic tree as a data structure: Map holds values at topic
// strings, and Tree finds the patterns that a topic string matches. Neither does
// any locking or I/O. Methods that only read may run concurrently.
//
// Both are one radix tree over keys. A key is the string with a slash added, so
// that every level ends in one and "a/" is a prefix of "a/b/" but not of "ab/". In
// a pattern's key each wildcard is a byte that UTF-8 never uses, so both schemes
// share one tree and one walk.
package topic

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxLength is the longest topic string or pattern, in bytes.
const MaxLength = 10240

// The wildcards, as they appear in keys.
const (
	oneLevel      = 0xFC // +, with its slash
	anyLevels     = 0xFD // #, with its slash
	oneCharacter  = 0xFE // ?
	anyCharacters = 0xFF // *
)

func isWildcard(b byte) bool { return b >= oneLevel }

func isRun(b byte) bool { return b == anyLevels || b == anyCharacters }

// beforeWildcard returns the length of the literal text that key starts with.
func beforeWildcard(key string) int {
	for i := range len(key) {
		if isWildcard(key[i]) {
			return i
		}
	}
	return len(key)
}

// Check reports why text cannot be a topic string. Map and Tree take only strings
// that pass.
func Check(text string) error {
	switch {
	case text == "":
		return errors.New("the topic string is empty")
	case len(text) > MaxLength:
		return fmt.Errorf("the topic string is %d bytes long, and the limit is %d", len(text), MaxLength)
	case !utf8.ValidString(text):
		return errors.New("the topic string is not UTF-8")
	}
	return nil
}

// Join puts the string of a topic object before an application's own. A slash
// goes between them, even if either already has one there.
func Join(base, rest string) string {
	if base == "" || rest == "" {
		return base + rest
	}
	return base + "/" + rest
}

// Parent returns the topic one level up, which is "" for the root.
func Parent(topic string) string { return topic[:max(strings.LastIndexByte(topic, '/'), 0)] }

// A Scheme says which characters of a pattern are wildcards.
type Scheme int

const (
	// Levels has + for one level and # for any number, each alone in its level.
	Levels Scheme = iota
	// Characters has ? for one character and * for any number, slashes included.
	// A % makes the next ?, * or % an ordinary character.
	Characters
)

// A Pattern selects topic strings. Two that are equal select the same ones.
type Pattern struct{ key string }

// Parse reads a pattern.
func Parse(text string, scheme Scheme) (Pattern, error) {
	if err := Check(text); err != nil {
		return Pattern{}, err
	}
	if scheme == Characters {
		return parseCharacters(text)
	}
	var key []byte
	for level := range strings.SplitSeq(text, "/") {
		switch level {
		case "+":
			key = append(key, oneLevel)
		case "#":
			key = appendRun(key, anyLevels)
		default:
			key = append(append(key, level...), '/')
		}
	}
	return Pattern{string(key)}, nil
}

func parseCharacters(text string) (Pattern, error) {
	var key []byte
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '?':
			key = append(key, oneCharacter)
		case '*':
			key = appendRun(key, anyCharacters)
		case '%':
			if i++; i == len(text) || !strings.ContainsAny(text[i:i+1], "*?%") {
				return Pattern{}, errors.New("with character wildcards, % must be followed by *, ? or %; write %% for a percent sign")
			}
			fallthrough
		default:
			key = append(key, text[i])
		}
	}
	return Pattern{string(key) + "/"}, nil
}

var escaper = strings.NewReplacer("%", "%%", "*", "%*", "?", "%?")

// Escape returns the pattern, in the Characters scheme, that matches only topic.
func Escape(topic string) string { return escaper.Replace(topic) }

// appendRun adds a wildcard of any length, unless key ends in it: two match no more than one.
func appendRun(key []byte, wildcard byte) []byte {
	if len(key) > 0 && key[len(key)-1] == wildcard {
		return key
	}
	return append(key, wildcard)
}

// IsWild reports whether the pattern has a wildcard.
func (p Pattern) IsWild() bool { return beforeWildcard(p.key) < len(p.key) }

// Root returns the whole levels before the first wildcard: the deepest topic
// that is at or above everything the pattern matches. It is "" for the root.
func (p Pattern) Root() string { return strings.TrimSuffix(p.rootKey(), "/") }

func (p Pattern) rootKey() string {
	return p.key[:strings.LastIndexByte(p.key[:beforeWildcard(p.key)], '/')+1]
}
