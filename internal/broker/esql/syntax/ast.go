// Package syntax turns ESQL source into a syntax tree.
//
// The parser goes on after an error, from the next statement or else from the
// next routine, so that one pass lists all that is wrong with a file.
package syntax

import (
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/finding"
)

// Node gives every part of the tree the position where it starts.
type Node struct{ At finding.Position }

// Pos returns the node's position.
func (n *Node) Pos() *finding.Position { return &n.At }

// An Expr is an expression.
type Expr interface{ Pos() *finding.Position }

// A Stmt is a statement.
type Stmt interface{ Pos() *finding.Position }

// Members are what a schema or a module declares.
type Members struct {
	Variables []*Variable
	Routines  []*Routine
}

// A File is one source file.
type File struct {
	Name, Text string
	Schema     string
	Path       []string // the other schemas whose names it may use unqualified
	Members
	Modules []*Module
}

// A ModuleKind names the node that a module is for.
type ModuleKind string

// The kinds of module, as they are written.
const (
	Compute       ModuleKind = "COMPUTE"
	Filter        ModuleKind = "FILTER"
	Database      ModuleKind = "DATABASE"
	DatabaseEvent ModuleKind = "DATABASEEVENT"
)

// A Module is the code of one node.
type Module struct {
	Node
	Kind ModuleKind
	Name string
	Members
}

// A Language is what a routine is written in.
type Language string

// The languages. Any other is that of a .NET routine.
const (
	InESQL     Language = "ESQL"
	InDatabase Language = "DATABASE"
	InJava     Language = "JAVA"
)

// A Routine is a function or a procedure.
type Routine struct {
	Node
	Name       string
	Parameters []*Variable
	Returns    *Type // nil if it returns nothing
	Language   Language
	Body       Stmt   // of an ESQL routine
	External   string // the name of any other
	ResultSets int    // of a database procedure

	// Broken marks a routine with a syntax error, of which only the name is certain.
	Broken bool
}

// Direction says which way a parameter passes.
type Direction uint8

// The directions.
const (
	In Direction = iota
	Out
	InOut
)

// A Variable is a declared name: a variable, a constant or a parameter.
type Variable struct {
	Node
	Name                       string
	Type                       Type
	Constant, Shared, External bool
	Direction                  Direction
	Initial                    Expr // may be nil, but not for a declared reference
}

// Role tells the types that are not plain scalars.
type Role uint8

// The roles.
const (
	Scalar Role = iota
	Reference
	Row
	NamespaceConstant
	NameConstant
)

// A Type is a declared type. A scalar whose Kind is NULL takes any value as it is.
type Type struct {
	Role Role
	functions.Target
}

// HasFields reports whether a path may go on from a variable of the type.
func (t Type) HasFields() bool { return t.Role == Reference || t.Role == Row }
