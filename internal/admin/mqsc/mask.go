package mqsc

// A command that can be read has its passwords in known places. In one that cannot,
// nothing says where a password ends, so more is hidden.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/finding"
)

var secretKeywords = sync.OnceValue(func() (keywords []string) {
	for _, t := range object.Types {
		for _, a := range t.Attributes {
			if a.Secret {
				keywords = append(keywords, a.Name)
			}
		}
	}
	return keywords
})

func afterSecretKeyword(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:` + strings.Join(secretKeywords(), "|") + `)` + pattern)
	})
}

// The group of each is what to hide.
var (
	// The value runs to the end if its quote or its parenthesis is never closed.
	inParentheses = afterSecretKeyword(`[\s,]*\(((?:'[^']*'?|"[^"]*"|[^')])*)`)
	// As in PASSWORD 'x' and PASSWORD=x.
	withoutParentheses = afterSecretKeyword(`\b[\s,=:]*([^\s,=:().].*)`)
)

// hide puts an asterisk for each byte of a value, so that offsets stay true.
func hide(masked []byte, text string, start, end int) {
	if strings.Trim(text[start:end], blanks+"'") == "" {
		return
	}
	for i := start; i < end; i++ {
		if text[i] != '\'' || i != start && i != end-1 {
			masked[i] = '*'
		}
	}
}

func hideMatches(masked []byte, text string, pattern *regexp.Regexp) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		hide(masked, text, match[2], match[3])
	}
}

// mask hides passwords in any text, and in those of its parameters that isSecret chooses.
func mask(text string, isSecret func(keyword string) bool) []byte {
	masked := []byte(text)
	hideMatches(masked, text, inParentheses())
	list, _ := parameters(text)
	for _, p := range list {
		if p.hasValue && isSecret(p.keyword) {
			hide(masked, text, p.start+strings.IndexByte(text[p.start:], '(')+1, p.end-1)
		}
	}
	return masked
}

func isSecret(keyword string) bool { return slices.Contains(secretKeywords(), keyword) }

func resemblesSecret(keyword string) bool {
	return isSecret(keyword) || finding.DidYouMean(keyword, slices.Values(secretKeywords())) != ""
}

// masked returns the command without its passwords, however it is mistyped.
func (s *Statement) masked() string {
	var r request
	if r.parse(s) == nil {
		return r.Source
	}
	text := string(s.text)
	masked := mask(text, resemblesSecret)
	hideMatches(masked, text, withoutParentheses())
	return string(masked)
}

// MaskedLines returns a script's lines, as far as they can be read, without their passwords.
func MaskedLines(script string) (lines []string) {
	for s, err := range Statements(strings.NewReader(script), 1) {
		if err == nil {
			lines = append(lines, s.maskedLines()...)
		}
	}
	return lines
}

// maskedLines returns the lines without their passwords, even one that is
// continued over several lines or stands in a comment.
func (s *Statement) maskedLines() []string {
	lines := make([]string, len(s.Lines))
	for i, line := range s.Lines {
		lines[i] = string(mask(line, isSecret))
	}
	text := s.masked()
	for i, p := range s.pieces {
		end := len(text)
		if i+1 < len(s.pieces) {
			end = s.pieces[i+1].offset
		}
		line := s.Lines[p.line]
		lines[p.line] = line[:p.start] + text[p.offset:end] + line[p.start+end-p.offset:]
	}
	return lines
}
