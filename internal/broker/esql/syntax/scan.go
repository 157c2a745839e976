package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/finding"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	word                // a name or a keyword: ESQL reserves almost none
	quotedName
	stringLiteral
	number
	symbol
	malformed // text says why
)

type token struct {
	kind tokenKind
	text string // without its quotes
	key  string // a word in upper case, or a symbol
	at   finding.Position
}

func (t token) String() string {
	switch t.kind {
	case endOfFile:
		return "the end of the file"
	case stringLiteral:
		return "a string"
	case quotedName:
		return `"` + t.text + `"`
	}
	return "'" + t.text + "'"
}

type scanner struct {
	rest string
	at   finding.Position
}

// scan returns the tokens, of which the last is endOfFile or malformed.
func scan(file, text string) []token {
	s := scanner{text, finding.Position{File: file, Line: 1, Column: 1}}
	var tokens []token
	for {
		t := s.next()
		tokens = append(tokens, t)
		if t.kind == endOfFile || t.kind == malformed {
			return tokens
		}
	}
}

func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	for _, r := range taken {
		if s.at.Column++; r == '\n' {
			s.at.Line, s.at.Column = s.at.Line+1, 1
		}
	}
	s.rest = s.rest[n:]
	return taken
}

func (s *scanner) takeWhile(wanted func(rune) bool) string {
	return s.take(len(s.rest) - len(strings.TrimLeftFunc(s.rest, wanted)))
}

func (s *scanner) next() token {
	for {
		s.takeWhile(unicode.IsSpace)
		at := s.at
		r, size := utf8.DecodeRuneInString(s.rest)
		switch {
		case s.rest == "":
			return token{kind: endOfFile, at: at}
		case strings.HasPrefix(s.rest, "--"):
			s.takeWhile(func(r rune) bool { return r != '\n' })
			continue
		case strings.HasPrefix(s.rest, "/*"):
			if !s.comment() {
				return token{kind: malformed, text: "the comment is not closed (comments nest)", at: at}
			}
			continue
		case r == '\'':
			return s.quoted(stringLiteral)
		case r == '"':
			return s.quoted(quotedName)
		case isDigit(r) || r == '.' && len(s.rest) > 1 && isDigit(rune(s.rest[1])):
			return token{kind: number, text: s.number(), at: at}
		case isWordPart(r):
			text := s.takeWhile(isWordPart)
			return token{word, text, strings.ToUpper(text), at}
		}
		for _, pair := range []string{"<>", "<=", ">=", "||", "!="} {
			if strings.HasPrefix(s.rest, pair) {
				size = 2
			}
		}
		text := s.take(size)
		return token{symbol, text, text, at}
	}
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isWordPart(r rune) bool { return unicode.IsLetter(r) || isDigit(r) || r == '_' || r == '$' }

func (s *scanner) comment() (closed bool) {
	depth := 0
	for i := 0; i+1 < len(s.rest); i++ {
		switch s.rest[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				s.take(i + 1)
				return true
			}
		}
	}
	return false
}

// quoted reads text between quotes, in which a doubled quote stands for one.
func (s *scanner) quoted(kind tokenKind) token {
	at, quote := s.at, s.rest[:1]
	for i := 1; i < len(s.rest); i++ {
		if s.rest[i] != quote[0] {
			continue
		}
		if i++; strings.HasPrefix(s.rest[i:], quote) {
			continue
		}
		text := strings.ReplaceAll(s.take(i)[1:i-1], quote+quote, quote)
		if !utf8.ValidString(text) {
			return token{kind: malformed, text: "the text is not UTF-8; save the file as UTF-8", at: at}
		}
		return token{kind: kind, text: text, at: at}
	}
	return token{kind: malformed, text: "the closing quote is missing", at: at}
}

func (s *scanner) number() string {
	start := s.rest
	if len(start) > 2 && strings.EqualFold(start[:2], "0x") {
		return s.takeWhile(isWordPart)
	}
	s.takeWhile(isDigit)
	if strings.HasPrefix(s.rest, ".") {
		s.take(1)
		s.takeWhile(isDigit)
	}
	if len(s.rest) > 1 && s.rest[0]|0x20 == 'e' {
		n := 1
		if s.rest[1] == '+' || s.rest[1] == '-' {
			n = 2
		}
		if len(s.rest) > n && isDigit(rune(s.rest[n])) {
			s.take(n)
			s.takeWhile(isDigit)
		}
	}
	return start[:len(start)-len(s.rest)]
}
