package mqsc

import (
	"regexp"
	"strings"
	"sync"

	"github.com/sluicemq/sluice/internal/admin/object"
)

// secrets finds passwords in text that may not parse. Its group is the value,
// which runs to the end if its quote or its parenthesis is never closed.
var secrets = sync.OnceValue(func() *regexp.Regexp {
	var keywords []string
	for _, t := range object.Types {
		for _, a := range t.Attributes {
			if a.Secret {
				keywords = append(keywords, a.Name)
			}
		}
	}
	return regexp.MustCompile(`(?i)(?:` + strings.Join(keywords, "|") + `)[\s,]*\(((?:'[^']*'?|[^')])*)`)
})

// mask puts an asterisk for each byte of a password, so that offsets stay true.
func mask(text string) string {
	masked := []byte(text)
	for _, match := range secrets().FindAllStringSubmatchIndex(text, -1) {
		value := text[match[2]:match[3]]
		if strings.Trim(value, blanks+"'") == "" {
			continue
		}
		for i := range len(value) {
			if value[i] != '\'' || i != 0 && i != len(value)-1 {
				masked[match[2]+i] = '*'
			}
		}
	}
	return string(masked)
}

func (s *Statement) masked() string { return mask(string(s.text)) }

// maskedLines returns the lines without their passwords, even one that is
// continued over several lines or stands in a comment.
func (s *Statement) maskedLines() []string {
	lines := make([]string, len(s.Lines))
	for i, line := range s.Lines {
		lines[i] = mask(line)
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
