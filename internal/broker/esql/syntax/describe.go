package syntax

import (
	"cmp"
	"strings"

	"github.com/sluicemq/sluice/internal/finding"
)

const longestExcerpt = 1000

// Describe returns the qualified name of the routine that a position is in, and
// the text from there to the end of the statement.
func (f *File) Describe(at finding.Position) (routine, statement string) {
	var latest finding.Position
	precedes := func(a, b finding.Position) bool { return cmp.Or(a.Line-b.Line, a.Column-b.Column) <= 0 }
	consider := func(start finding.Position, name string) {
		if precedes(start, at) && precedes(latest, start) {
			latest, routine = start, f.Schema+"."+name
		}
	}
	for _, r := range f.Routines {
		consider(r.At, r.Name)
	}
	for _, m := range f.Modules {
		consider(m.At, m.Name)
		for _, r := range m.Routines {
			consider(r.At, m.Name+"."+r.Name)
		}
	}

	s := scanner{rest: f.Text, at: finding.Position{Line: at.Line, Column: 1}}
	for range at.Line - 1 {
		_, s.rest, _ = strings.Cut(s.rest, "\n")
	}
	column := 0
	s.takeWhile(func(rune) bool { column++; return column < at.Column })
	excerpt := s.rest[:min(len(s.rest), longestExcerpt)]
	for s.rest = excerpt; ; {
		if t := s.next(); t.key == ";" || t.kind == endOfFile || t.kind == malformed {
			return routine, strings.ToValidUTF8(excerpt[:len(excerpt)-len(s.rest)], "")
		}
	}
}
