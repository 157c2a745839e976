package syntax

// Statements of control.
type (
	// A Block is BEGIN ... END.
	Block struct {
		Node
		Label  string
		Atomic bool
		Body   []Stmt
	}

	// A Declare declares local variables, all of one type and one initial value.
	Declare struct {
		Node
		Variables []*Variable
	}

	// A Handler is DECLARE ... HANDLER. It covers the rest of its scope.
	Handler struct {
		Node
		Exit   bool
		States []State
		Body   Stmt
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

	// A For runs its body for each member of a list.
	For struct {
		Node
		Label string
		Source
		Body []Stmt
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
		Call   *Call
		In     *Path // the schema of a database procedure, or
		Schema Expr  // the same, as EXTERNAL SCHEMA gives it
		Into   *Path
	}

	// A Return is RETURN.
	Return struct {
		Node
		Value Expr
	}

	// An Eval is the EVAL statement.
	Eval struct {
		Node
		Text Expr
	}

	// A Throw is THROW EXCEPTION.
	Throw struct {
		Node
		Report
	}

	// A Log is LOG.
	Log struct {
		Node
		Trace     bool // USER TRACE, not EVENT
		Exception bool // it logs the one that is being handled
		Full      bool
		Report
	}

	// A Resignal is RESIGNAL.
	Resignal struct{ Node }

	// A Propagate is PROPAGATE.
	Propagate struct {
		Node
		Terminal, Label                 Expr
		Message, Environment, Exception Expr
		DeleteNone                      bool
	}
)

// A State is one SQLSTATE that a handler takes.
type State struct {
	Text, Escape string
	Like         bool
}

// A Report is the clauses that THROW and LOG share.
type Report struct {
	Severity, Catalog, Message Expr
	Values                     []Expr
}

// Statements that change trees.
type (
	// A Set assigns.
	Set struct {
		Node
		Target *Path
		Part   string // "", "VALUE", "NAME", "NAMESPACE" or "TYPE"
		Source Expr
	}

	// A Create is CREATE of a field.
	Create struct {
		Node
		Where       Relation
		Target      *Path
		Alias, From *Path
		Domain      Expr
		Identity
		Repeat bool // the identity is the target's
		Value  Expr
		Parse  *Bitstream
	}

	// A Move is MOVE.
	Move struct {
		Node
		Reference *Path
		Where     Relation
		To        Expr // when Where is Itself
		Identity
		RepeatType, RepeatName bool
	}

	// A Delete is DELETE of a field.
	Delete struct {
		Node
		Where  Relation
		Target *Path
	}

	// A Detach is DETACH.
	Detach struct {
		Node
		Target *Path
	}

	// An Attach is ATTACH.
	Attach struct {
		Node
		Reference, Target *Path
		Where             Relation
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

// Statements that change databases. A Passthru is one too.
type (
	// An Insert is INSERT.
	Insert struct {
		Node
		Table   *Path
		Columns []Expr // names; none means all
		Values  []Expr
	}

	// An Update is UPDATE or, if it sets no columns, DELETE FROM. Its query has one source.
	Update struct {
		Node
		Query
		Columns, Values []Expr
	}

	// An EndTransaction is COMMIT or ROLLBACK.
	EndTransaction struct {
		Node
		Commit bool
	}
)
