package host

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A Database runs a node's SQL. The context is that of the message, and so leads
// to its transaction. An error that the database reports is a *DatabaseError.
type Database interface {
	// Execute runs one statement, and returns its rows if it is a query.
	Execute(ctx context.Context, s *Statement) (Rows, error)
	// Call runs a stored procedure, sets its outputs and returns its result sets.
	Call(ctx context.Context, p *Procedure) ([]Rows, error)
	// End commits or rolls back the work on the node's data source.
	End(ctx context.Context, commit bool) error
}

// A Statement is SQL with a ? for each parameter. Unless it came from PASSTHRU,
// no value is ever part of the SQL.
type Statement struct {
	DataSource string // "" means the node's
	SQL        string
	Parameters []tree.Value
}

// A Procedure is one call of a stored procedure or function.
type Procedure struct {
	DataSource string
	Name       string // qualified, and ready to go into SQL
	Arguments  []Argument
	Result     *Argument // nil if it returns nothing
}

// An Argument goes in, comes out, or both.
type Argument struct {
	In, Out bool
	Kind    tree.Kind // NULL if the declaration gives none
	Value   tree.Value
}

// Rows is a result set.
type Rows struct {
	Columns []string
	Values  [][]tree.Value
}

// A DatabaseError is an error or a warning, in ODBC's terms.
type DatabaseError struct {
	State      string // five characters
	NativeCode int
	Text       string
	Warning    bool // the statement did its work, and its results are good
}

func (e *DatabaseError) Error() string {
	return fmt.Sprintf("SQL state %s, native error %d: %s", e.State, e.NativeCode, e.Text)
}

var safeIdentifier = regexp.MustCompile(`^(?:[\pL_][\pL\d_$]*|"(?:[^"\\\x00]|"")+")$`)

// Identifier returns a name as it goes into SQL. A plain one stays unquoted, so
// that the database folds its case as it does for IBM's broker. The name may come
// from a message, so any other is quoted, or refused if quoting is not enough.
func Identifier(name string) (string, bool) {
	if !safeIdentifier.MatchString(name) {
		name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name, safeIdentifier.MatchString(name)
}
