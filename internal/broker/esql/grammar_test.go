package esql_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A fuzzer seldom gets past the parser, so this grammar puts every kind of
// expression in every kind of place. The first choices of a rule do not recurse.
var grammar = map[string][]string{
	"P": strings.Fields(`r w s InputBody.a.b InputBody.a.b[] n k Environment.e Environment.e[] OutputRoot OutputRoot.XMLNSC.x InputRoot
		w.a w.a[] s.a s.a[] r.*[] r[] w[] t t.a t.* t.a[] u a Environment BrokerName XMLNSC.Field Database.T $P.b $P.{$E} $P.*[$E] $P.*[<]`),
	"E": {
		"1", "'a'", "NULL", "TRUE", "$P", "$P", "$P", "$P", "SQLSTATE", "$E = $E", "($E + $E)", "$E IN ($E, $E)", "($E IS NULL)", "($E AND $E)",
		"ROW($E, $E AS a.b)", "ROW($E AS {$E}[])", "LIST{$E, $E}", "THE($E)", "CARDINALITY($E)", "EXISTS($E)", "FIELDNAME($E)", "LASTMOVE($E)",
		"SAMEFIELD($E, $E)", "COALESCE($E, $E)", "UPPER($E)", "CAST($E AS CHARACTER DEFAULT $E)", "CASE $E WHEN $E THEN $E END",
		"(SELECT $E, $E AS c FROM $F WHERE $E)", "(SELECT * FROM $F)", "(SELECT ITEM $E FROM $F)", "(SELECT MAX($E) FROM $F WHERE $E)",
		"(SELECT COUNT(*) FROM $F)", "FOR ANY $F ($E)", "PASSTHRU('x', $E)", "ASBITSTREAM($E OPTIONS FolderBitStream)",
		"EVAL('w.a[]')", "EVAL($E)", "Made($E)", "Found($E)", "Stored($E)", "Drop($E)",
	},
	"F": {"w.a[] AS t", "Database.T AS t", "$P AS t", "$P", "$P AS t, $P AS u", "Database.T AS t, ($E) AS u", "Database.T AS t, Database.U AS u"},
	"S": {
		"PROPAGATE", "RESIGNAL", "SET $P = $E", "SET $P = $E", "SET $P = $E", "SET $P VALUE = $E", "SET $P NAME = $E", "MOVE r TO $E", "MOVE r PARENT",
		"MOVE r LASTCHILD", "DELETE FIELD $P", "DETACH $P", "ATTACH $P TO $P AS NEXTSIBLING", "ATTACH r TO $P AS LASTCHILD",
		"CREATE LASTCHILD OF $P AS r FROM $P", "CREATE NEXTSIBLING OF $P REPEAT", "CREATE FIELD $P DOMAIN 'XMLNSC' PARSE($E)",
		"FOR t AS $E DO $S; END FOR", "IF $E THEN $S; $S; END IF", "BEGIN ATOMIC $S; END", "CALL Change($P, $P, $P)", "CALL Made($E) INTO $P",
		"BEGIN DECLARE EXIT HANDLER FOR SQLSTATE LIKE '%' $S; $S; END", "BEGIN DECLARE w ROW $E; DECLARE r REFERENCE TO $E; $S; END",
		"PROPAGATE MESSAGE $E", "THROW EXCEPTION VALUES ($E)", "UPDATE $F SET a = $E WHERE $E", "INSERT INTO Database.T VALUES ($E)",
		"CALL Procedure($P, $P)", "EVAL('SET w = s;')",
	},
}

const surroundings = `
	DECLARE s SHARED ROW ROW(1 AS a, 2 AS a[2]);
	DECLARE k CONSTANT CHARACTER 'b';
	CREATE FUNCTION Made(IN v ROW) RETURNS ROW RETURN v;
	CREATE FUNCTION Found(IN v REFERENCE) RETURNS REFERENCE RETURN v;
	CREATE FUNCTION Drop(IN v REFERENCE) RETURNS INTEGER BEGIN DELETE FIELD v; RETURN 1; END;
	CREATE PROCEDURE Change(INOUT a REFERENCE, OUT b ROW, INOUT c CHARACTER) BEGIN SET b = a; MOVE a FIRSTCHILD; END;
	CREATE FUNCTION Stored(IN v) RETURNS INTEGER LANGUAGE DATABASE EXTERNAL NAME "f";
	CREATE PROCEDURE Procedure(INOUT v INTEGER) LANGUAGE DATABASE DYNAMIC RESULT SETS 1 EXTERNAL NAME "p";`

var rule = regexp.MustCompile(`\$[A-Z]`)

func expand(t *rapid.T, template string, depth int) string {
	return rule.ReplaceAllStringFunc(template, func(name string) string {
		choices := grammar[name[1:]]
		if depth == 0 {
			choices = choices[:2]
		}
		return expand(t, choices[rapid.Uint32().Draw(t, name)*2654435761%uint32(len(choices))], depth-1) // evenly
	})
}

// oneRowDatabase gives a row of as many columns as a statement can have asked for.
type oneRowDatabase struct{}

var oneRow = host.Rows{Columns: strings.Split(strings.Repeat("a,", 63), ","), Values: [][]tree.Value{make([]tree.Value, 64)}}

func (oneRowDatabase) Execute(context.Context, *host.Statement) (host.Rows, error) {
	return oneRow, nil
}
func (oneRowDatabase) End(context.Context, bool) error { return nil }

func (oneRowDatabase) Call(context.Context, *host.Procedure) ([]host.Rows, error) {
	return []host.Rows{oneRow}, nil
}

func TestWhateverIsAcceptedRunsOrThrows(t *testing.T) {
	xml, _ := format.Lookup("XMLNSC")
	ran := 0
	rapid.Check(t, func(t *rapid.T) {
		body := ""
		for range 20 {
			next := body + expand(t, "$S;\n", 4)
			source := surroundings + module("M", "", `
				DECLARE n INTEGER 1; DECLARE w ROW InputBody.a; DECLARE r REFERENCE TO w.b;
				DECLARE CONTINUE HANDLER FOR SQLSTATE LIKE '%' BEGIN END;`+next)
			t.Log(next)
			program, err := esql.Compile(esql.File{Text: source})
			if err != nil {
				continue
			}
			m, _ := program.Module("", "M")
			h := host.Host{Database: oneRowDatabase{}, Shared: host.NewShared()}
			node, err := m.Bind(h)
			if err != nil {
				continue
			}
			body, node.MaxSteps = next, 20_000
			in := (&tree.Arena{Limit: 1 << 20}).NewAssembly()
			(&format.Body{Domain: xml, Data: []byte(`<a><b c="1">2</b><b/></a>`)}).AppendTo(in.Message)
			out := in.NewOutput()
			_, err = node.Run(t.Context(), &in, &out, func(esql.Propagation) error { return nil })
			if _, ok := errors.AsType[*bip.Exception](err); err != nil && !ok || !h.Shared.TryLock() {
				t.Fatalf("got %v, or the shared variables are still locked", err)
			}
			ran++
		}
	})
	if ran < 100 {
		t.Errorf("only %d programs were accepted", ran)
	}
}
