// Package bip is the broker's error type and its catalogue of IBM's BIP numbers.
package bip

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/finding"
)

// An Exception is one entry of an ExceptionList.
type Exception struct {
	Kind     Kind
	Number   Number
	Catalog  string // DefaultCatalog, unless a THROW names another
	Severity int
	Text     string // complete: the inserts are already in it
	Inserts  []string
	State    string // the SQLSTATE, if the number does not imply it
	Position finding.Position
	Cause    error // the nested exception, or any other error
}

// DefaultCatalog is the name of IBM's message catalogue.
const DefaultCatalog = "BIPmsgs"

// maxInsert keeps a message's own text, such as a huge name, from flooding the log.
const maxInsert = 1024

// New formats the text as fmt.Sprintf does, and keeps the arguments as inserts.
func New(number Number, format string, args ...any) *Exception {
	inserts := make([]string, len(args))
	for i, arg := range args {
		if s, ok := arg.(string); ok && len(s) > maxInsert {
			args[i] = strings.ToValidUTF8(s[:maxInsert], "") + "..."
		}
		inserts[i] = fmt.Sprint(args[i])
	}
	return &Exception{
		Kind:     number.kind(),
		Number:   number,
		Catalog:  DefaultCatalog,
		Severity: 3,
		Text:     fmt.Sprintf(format, args...),
		Inserts:  inserts,
	}
}

// At sets the position and returns e.
func (e *Exception) At(p finding.Position) *Exception {
	e.Position = p
	return e
}

// Because sets the cause and returns e.
func (e *Exception) Because(cause error) *Exception {
	e.Cause = cause
	return e
}

// Error gives the whole chain on one line, outermost first.
func (e *Exception) Error() string {
	var b strings.Builder
	b.WriteString(e.Number.String())
	if e.Position != (finding.Position{}) {
		b.WriteString(" (" + e.Position.String() + ")")
	}
	b.WriteString(": " + e.Text)
	if e.Cause != nil {
		b.WriteString(": " + e.Cause.Error())
	}
	return b.String()
}

// Unwrap returns the cause.
func (e *Exception) Unwrap() error { return e.Cause }

// Has reports whether an exception with the number is anywhere in err's chain.
func Has(err error, number Number) bool {
	for {
		e, ok := errors.AsType[*Exception](err)
		if !ok {
			return false
		}
		if e.Number == number {
			return true
		}
		err = e.Cause
	}
}

// A Number identifies a message of the catalogue.
type Number int

func (n Number) String() string { return "BIP" + strconv.Itoa(int(n)) }

// Kind is the name of an exception's folder in the ExceptionList.
type Kind string

// The kinds of exception.
const (
	Recoverable Kind = "RecoverableException"
	Parser      Kind = "ParserException"
	Conversion  Kind = "ConversionException"
	Cast        Kind = "CastException"
	User        Kind = "UserException"
	Database    Kind = "DatabaseException"
	Message     Kind = "MessageException"
)
