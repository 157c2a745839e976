// Package finding describes why a user's file cannot run, whatever its language.
package finding

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Position is a place in a source file or a message body. Lines and columns
// count characters from 1, and are 0 where they are not known.
type Position struct {
	File         string
	Line, Column int
}

// PositionAfter returns the position that follows the text.
func PositionAfter(text string) Position {
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return Position{Line: strings.Count(text, "\n") + 1, Column: utf8.RuneCountInString(lastLine) + 1}
}

// String gives file:line:column, leaving out what is not known.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d, column %d", p.Line, p.Column)
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Errorf returns a *Finding at p.
func (p Position) Errorf(class Class, format string, args ...any) error {
	return &Finding{Position: p, Class: class, Message: fmt.Sprintf(format, args...)}
}

// Lacks returns a *Finding at p that a feature is unsupported.
func (p Position) Lacks(feature, format string, args ...any) error {
	return About(feature, p.Errorf(Unsupported, format, args...))
}

// A Class says whose fault a finding is.
type Class string

// The classes of finding. All but a warning stop a file from running.
const (
	Syntax      Class = "syntax"      // it cannot be read
	Unsupported Class = "unsupported" // valid for IBM, missing in Sluice
	Unresolved  Class = "unresolved"  // it names something that is not there
	Warning     Class = "warning"
)

// A Finding is one thing that is wrong with a file.
type Finding struct {
	Position
	Class   Class
	Message string
	// Feature names what is unsupported, in words that are the same wherever
	// it is used, so that a summary can count its uses.
	Feature string
}

func (f *Finding) Error() string { return fmt.Sprintf("%s: %s", f.Position, f.Message) }

// About sets the Feature of err, which is a *Finding, and returns err.
func About(feature string, err error) error {
	if f, ok := errors.AsType[*Finding](err); ok {
		f.Feature = feature
	}
	return err
}

// A List is an error that gives one finding on each line.
type List []*Finding

func (list List) Error() string {
	lines := make([]string, len(list))
	for i, f := range list {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}

// In returns the findings in err, which errors.Join may have made. Any other error
// in it is taken to mean that the file could not be read.
func In(err error, file string) (list List) {
	switch e := err.(type) { //nolint:errorlint // it walks the tree itself
	case nil:
	case List:
		return e
	case *Finding:
		return List{e}
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			list = append(list, In(part, file)...)
		}
	default:
		list.Add(Position{File: file}, Syntax, "%v", err)
	}
	return list
}

// Add appends a finding, and returns it.
func (list *List) Add(at Position, class Class, format string, args ...any) *Finding {
	f := &Finding{Position: at, Class: class, Message: fmt.Sprintf(format, args...)}
	*list = append(*list, f)
	return f
}

// Errors returns the findings that are not warnings.
func (list List) Errors() List {
	return slices.DeleteFunc(slices.Clone(list), func(f *Finding) bool { return f.Class == Warning })
}

// Sort orders the findings by file and position.
func (list List) Sort() {
	slices.SortStableFunc(list, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
}
