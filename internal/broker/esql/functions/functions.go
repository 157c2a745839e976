// Package functions holds what ESQL can do to values: operators, casts,
// built-in functions and constants. A failure is thrown with tree.Throw.
package functions

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// MaxLength is the most bytes that one CHARACTER or BLOB value may grow to.
const MaxLength = 256 << 20

// A Function is a built-in function. It sets one of Scalar, Field and List,
// or none if the compiler gives it its meaning.
type Function struct {
	Name     string
	Aliases  []string
	Min, Max int  // arguments
	Bare     bool // it is written without brackets, unless it is given arguments

	// For the reference.
	Group     Group
	Signature string
	Doc       string // one sentence

	// Scalar is not called if an argument is NULL, unless TakesNull is set: the result is NULL.
	Scalar    func(c *Context, args []tree.Value) tree.Value
	TakesNull bool
	// Field takes the field that a path names. If there is none, the result is NULL.
	Field func(*tree.Element) tree.Value
	// List takes the number of fields that a path ending in [] names.
	List func(count int) tree.Value

	Examples []Example
}

// A Group is a section of the reference.
type Group string

// The groups, which are IBM's.
const (
	GroupString   Group = "String"
	GroupNumeric  Group = "Numeric"
	GroupDatetime Group = "Date and time"
	GroupField    Group = "Field"
	GroupList     Group = "List"
	GroupState    Group = "SQL state"
	GroupOther    Group = "Other"
)

// An Example is an expression and its result, written as a literal. A test runs it.
type Example struct{ Expression, Result string }

// A Context is what functions know about the run that calls them.
type Context struct {
	// Worked accounts for the handling of some bytes, and throws if the run must end.
	Worked func(bytes int)
	// Started is the time that CURRENT_TIMESTAMP gives throughout a run; zero until it is needed.
	Started time.Time
}

// All lists the functions by name.
func All() []*Function {
	all := slices.Concat(scalarFunctions(), fieldFunctions)
	slices.SortFunc(all, func(a, b *Function) int { return strings.Compare(a.Name, b.Name) })
	return all
}

var byName = func() map[string]*Function {
	index := map[string]*Function{}
	for _, f := range All() {
		index[f.Name] = f
		for _, alias := range f.Aliases {
			index[alias] = f
		}
	}
	return index
}()

// Lookup finds a function by its name in any case, or returns nil.
func Lookup(name string) *Function { return byName[strings.ToUpper(name)] }

// missing lists IBM's other functions.
var missing = strings.Fields(`ACOS ASIN ATAN ATAN2 BITAND BITNOT BITOR BITXOR BITSTREAM COS COSH COT DEGREES
	EXP LN LOG LOG10 POWER RADIANS RAND SIN SINH SQRT TAN TANH LOCAL_TIMEZONE SAMEFIELD SLEEP
	SQLCODE SQLERRORTEXT SQLNATIVEERROR SQLSTATE COUNT MAX MIN SUM CHANGEIDENTIFIERTIMEOUT PASSTHRU`)

// IsMissing reports whether IBM has a function of this name that Sluice lacks.
func IsMissing(name string) bool { return slices.Contains(missing, strings.ToUpper(name)) }

var null tree.Value

func fail(number bip.Number, format string, args ...any) {
	tree.Throw(bip.New(number, format, args...))
}

func check(err error) {
	if err != nil {
		tree.Throw(err)
	}
}

func checkLength(bytes int64) {
	if bytes > MaxLength {
		fail(bip.OutOfMemory, "the value would be longer than the limit of %d bytes", MaxLength)
	}
}

func isString(v tree.Value) bool { return v.Kind() == tree.KindCharacter || v.Kind() == tree.KindBlob }

// like returns s as a value of the same kind as the CHARACTER or BLOB model.
func like(model tree.Value, s string) tree.Value {
	if model.Kind() == tree.KindBlob {
		return tree.BlobOf(s)
	}
	return tree.Character(s)
}

func wrongArgument(want string, got tree.Value) {
	fail(bip.BadArgument, "the argument must be %s, not %s; use CAST", want, got.Kind())
}

func text(v tree.Value) string {
	if v.Kind() != tree.KindCharacter {
		wrongArgument("CHARACTER", v)
	}
	return v.Text()
}

// sameString returns the content of v, which must be a string of the kind that model is.
func sameString(model, v tree.Value) string {
	if !isString(model) {
		wrongArgument("CHARACTER or BLOB", model)
	}
	if v.Kind() != model.Kind() {
		wrongArgument(model.Kind().String(), v)
	}
	return v.Text()
}

const beyondAnyString = 2 * MaxLength

// count returns a position or a length, clamped so that sums of two cannot overflow.
func count(v tree.Value) int {
	return int(max(-beyondAnyString, min(Cast(v, tree.KindInteger).Int(), beyondAnyString)))
}
