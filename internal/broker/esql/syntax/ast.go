// Package syntax turns ESQL source into a syntax tree.
//
// A construct that is valid ESQL but that Sluice cannot run is reported as
// Unsupported and skipped, so that one pass lists them all. A syntax error ends
// the parsing of its file.
package syntax

import (
	"github.com/sluicemq/sluice/internal/broker/tree"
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
	Schema string
	Path   []string // the other schemas whose names it may use unqualified
	Members
	Modules []*Module
}

// A Module is a compute module.
type Module struct {
	Node
	Name string
	Members
}

// A Routine is a function or a procedure.
type Routine struct {
	Node
	Name       string
	Parameters []*Variable
	Returns    *Type // nil if it returns nothing
	Body       Stmt  // nil if the routine is not supported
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
	Name      string
	Type      Type
	Constant  bool
	Direction Direction
	Initial   Expr // a *Path for a reference; may be nil otherwise
}

// Role tells the types that are not plain scalars.
type Role uint8

// The roles.
const (
	Scalar Role = iota
	Reference
	NamespaceConstant
	NameConstant
	Unknown // reported as unsupported; any use of it is allowed
)

// A Type is a declared type.
type Type struct {
	Role Role
	Kind tree.Kind
}

// Expressions.
type (
	// A Literal is a value written in the source.
	Literal struct {
		Node
		Value tree.Value
	}

	// A Path is a variable, a constant or a field reference.
	Path struct {
		Node
		Head  string
		Steps []*Step
	}

	// An Operation applies an operator, named as it is written in upper case:
	// "+", "NOT", "LIKE", "BETWEEN SYMMETRIC", "IS NULL". Negation is "NEGATE".
	Operation struct {
		Node
		Operator string
		Operands []Expr
	}

	// A Call calls a routine or a built-in function. Keywords among the
	// arguments of functions such as TRIM become character literals.
	Call struct {
		Node
		Schema, Name string
		Arguments    []Expr
	}

	// A Cast is CAST(Operand AS Kind ...).
	Cast struct {
		Node
		Operand                  Expr
		Kind                     tree.Kind
		Precision, Scale         int // of a DECIMAL; a precision of 0 means none
		CCSID, Encoding, Default Expr
	}

	// A CaseExpr is the CASE function.
	CaseExpr struct {
		Node
		Subject    Expr // nil for a searched CASE
		When, Then []Expr
		Else       Expr
	}

	// Skipped stands for an expression or statement that is not supported.
	Skipped struct{ Node }
)

// An Identity gives the parts of a field's identity. A nil part is not given.
type Identity struct {
	Type, Namespace, Name Expr
	AnyNamespace, AnyName bool // written as *
}

// A Step is one element of a path.
type Step struct {
	Node
	Identity
	Index   Expr
	FromEnd bool // [<n]
	List    bool // []
}

// A Word is a bare name in a step. It stands for itself, unless it names a
// NAME or NAMESPACE constant.
type Word struct {
	Node
	Text string
}

// Statements.
type (
	// A Block is BEGIN ... END.
	Block struct {
		Node
		Label string
		Body  []Stmt
	}

	// A Declare declares local variables.
	Declare struct {
		Node
		Variables []*Variable
	}

	// A Set assigns.
	Set struct {
		Node
		Target *Path
		Part   string // "", "VALUE", "NAME", "NAMESPACE" or "TYPE"
		Source Expr
	}

	// A Choice is an IF or a CASE statement.
	Choice struct {
		Node
		Subject Expr // of a simple CASE
		When    []Expr
		Then    [][]Stmt
		Else    []Stmt
	}

	// A Loop is WHILE, REPEAT or LOOP.
	Loop struct {
		Node
		Label        string
		While, Until Expr
		Body         []Stmt
	}

	// A For runs its body for each field of a list.
	For struct {
		Node
		Label    string
		Variable *Variable
		List     *Path
		Body     []Stmt
	}

	// A Jump is LEAVE or ITERATE.
	Jump struct {
		Node
		Label   string
		Iterate bool
	}

	// A CallStmt is CALL.
	CallStmt struct {
		Node
		Call *Call
		Into *Path
	}

	// A Return is RETURN.
	Return struct {
		Node
		Value Expr
	}

	// A Create is CREATE of a field.
	Create struct {
		Node
		Where       Relation
		Target      *Path
		Alias, From *Path
		Domain      Expr
		Identity
		Value Expr
	}

	// A Move is MOVE.
	Move struct {
		Node
		Reference *Path
		Where     Relation
		To        *Path // when Where is Itself
		Identity
		RepeatType, RepeatName bool
	}

	// A Delete is DELETE of a field.
	Delete struct {
		Node
		Where  Relation
		Target *Path
	}

	// A Throw is THROW EXCEPTION.
	Throw struct {
		Node
		Severity, Catalog, Message Expr
		Values                     []Expr
	}

	// A Propagate is PROPAGATE.
	Propagate struct {
		Node
		Terminal   Expr
		DeleteNone bool
	}
)

// A Relation leads from one field to another.
type Relation uint8

// The relations.
const (
	Itself Relation = iota
	Parent
	FirstChild
	LastChild
	PreviousSibling
	NextSibling
)
