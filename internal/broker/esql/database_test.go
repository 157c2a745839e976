package esql_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A scriptedDatabase expects calls, each written "SQL [parameters] => result". A result is
// "ERROR state", "WARNING state", or column names and rows: "A,B; 1,x; 2,NULL". For a
// procedure, its outputs come first, and each result set after a "|".
type scriptedDatabase struct {
	t     *testing.T
	calls []string
}

func (db *scriptedDatabase) answer(source, sql string, parameters []tree.Value) (string, error) {
	got := strings.TrimPrefix(source+": "+sql, ": ")
	if len(parameters) > 0 {
		got += " " + fmt.Sprint(parameters)
	}
	if len(db.calls) == 0 {
		db.t.Errorf("unexpected: %s", got)
		return "", nil
	}
	want, result, _ := strings.Cut(db.calls[0], " => ")
	if db.calls = db.calls[1:]; got != want {
		db.t.Errorf("sent\n%s\nwant\n%s", got, want)
	}
	if kind, state, _ := strings.Cut(result, " "); kind == "ERROR" || kind == "WARNING" {
		return "", &host.DatabaseError{State: state, NativeCode: -803, Text: "refused", Warning: kind == "WARNING"}
	}
	return result, nil
}

func parseValues(row string) (values []tree.Value) {
	for text := range strings.SplitSeq(row, ",") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			values = append(values, tree.Integer(n))
		} else if text == "NULL" {
			values = append(values, tree.Value{})
		} else {
			values = append(values, tree.Character(text))
		}
	}
	return values
}

func parseRows(result string) host.Rows {
	lines := strings.Split(result, "; ")
	rows := host.Rows{Columns: strings.Split(lines[0], ",")}
	for _, line := range lines[1:] {
		rows.Values = append(rows.Values, parseValues(line))
	}
	return rows
}

func (db *scriptedDatabase) Execute(_ context.Context, s *host.Statement) (host.Rows, error) {
	result, err := db.answer(s.DataSource, s.SQL, s.Parameters)
	return parseRows(result), err
}

func (db *scriptedDatabase) Call(_ context.Context, p *host.Procedure) (sets []host.Rows, err error) {
	var inputs []tree.Value
	var outputs []*host.Argument
	for i := range p.Arguments {
		if a := &p.Arguments[i]; a.In {
			inputs = append(inputs, a.Value)
		}
		if a := &p.Arguments[i]; a.Out {
			outputs = append(outputs, a)
		}
	}
	if p.Result != nil {
		outputs = append(outputs, p.Result)
	}
	result, err := db.answer(p.DataSource, "CALL "+p.Name, inputs)
	parts := strings.Split(result, " | ")
	for i, v := range parseValues(parts[0]) {
		if i < len(outputs) {
			outputs[i].Value = v
		}
	}
	for _, set := range parts[1:] {
		sets = append(sets, parseRows(set))
	}
	return sets, err
}

func (db *scriptedDatabase) End(_ context.Context, commit bool) error {
	_, err := db.answer("", map[bool]string{true: "COMMIT", false: "ROLLBACK"}[commit], nil)
	return err
}
