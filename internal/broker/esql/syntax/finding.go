package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/finding"
)

// Class says whose fault a finding is.
type Class string

// The classes of finding.
const (
	Invalid     Class = "syntax"      // not ESQL
	Unsupported Class = "unsupported" // valid for IBM, missing here
	Unresolved  Class = "unresolved"  // names something that is not there
)

// A Finding is one reason why source does not compile.
type Finding struct {
	finding.Position
	Class   Class
	Message string
}

func (f Finding) Error() string {
	switch f.Class {
	case Invalid:
		return fmt.Sprintf("%s: %s: syntax error: %s", f.Position, bip.Syntax, f.Message)
	case Unresolved:
		return fmt.Sprintf("%s: %s: unresolved name: %s", f.Position, bip.UnknownName, f.Message)
	}
	return fmt.Sprintf("%s: not supported: %s", f.Position, f.Message)
}

// Findings is a list of findings, and an error that gives one on each line.
type Findings []Finding

func (list Findings) Error() string {
	lines := make([]string, len(list))
	for i, f := range list {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}

// Add appends a finding.
func (list *Findings) Add(at finding.Position, class Class, format string, args ...any) {
	*list = append(*list, Finding{at, class, fmt.Sprintf(format, args...)})
}

// Sort orders the findings by file and position.
func (list Findings) Sort() {
	slices.SortStableFunc(list, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
}
