package functions

import "github.com/sluicemq/sluice/internal/broker/tree"

// ExampleMessage is the XMLNSC body that the examples read.
const ExampleMessage = `<a id="7"><b>1</b><b>2</b><c xmlns="urn:c"/></a>`

// The functions that the compiler gives their meaning.
var (
	Coalesce = &Function{Name: "COALESCE", Min: 1, Max: 1 << 16,
		Examples: []Example{{"COALESCE(InputBody.a.missing, 'none')", "'none'"}}}
	LastMove = &Function{Name: "LASTMOVE", Min: 1, Max: 1, Examples: []Example{{"LASTMOVE(a)", "TRUE"}}}
)

var fieldFunctions = []*Function{
	LastMove,
	{Name: "CARDINALITY", Min: 1, Max: 1, Examples: []Example{{"CARDINALITY(a.b[])", "2"}},
		List: func(n int) tree.Value { return tree.Integer(int64(n)) }},
	{Name: "EXISTS", Min: 1, Max: 1, Examples: []Example{{"EXISTS(a.missing[])", "FALSE"}},
		List: func(n int) tree.Value { return tree.Boolean(n > 0) }},
	{Name: "SINGULAR", Min: 1, Max: 1, Examples: []Example{{"SINGULAR(a.b[])", "FALSE"}},
		List: func(n int) tree.Value { return tree.Boolean(n == 1) }},
	{Name: "FIELDNAME", Min: 1, Max: 1, Examples: []Example{{"FIELDNAME(a.*[<])", "'c'"}},
		Field: func(e *tree.Element) tree.Value { return tree.Character(e.Name()) }},
	{Name: "FIELDNAMESPACE", Min: 1, Max: 1, Examples: []Example{{"FIELDNAMESPACE(a.*:c)", "'urn:c'"}},
		Field: func(e *tree.Element) tree.Value { return tree.Character(e.Namespace()) }},
	{Name: "FIELDTYPE", Min: 1, Max: 1, Examples: []Example{{"FIELDTYPE(a.id) = XMLNSC.Attribute", "TRUE"}},
		Field: func(e *tree.Element) tree.Value { return tree.Integer(int64(e.Type())) }},
	{Name: "FIELDVALUE", Min: 1, Max: 1, Examples: []Example{{"FIELDVALUE(a.b[2])", "'2'"}},
		Field: (*tree.Element).Value},
}
