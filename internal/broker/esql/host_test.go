package esql_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func module(name, declarations, body string) string {
	return "CREATE COMPUTE MODULE " + name + " " + declarations + " CREATE FUNCTION Main() RETURNS BOOLEAN BEGIN " + body + " END; END MODULE;\n"
}

// flowOf binds the modules of a source as the nodes of one flow.
func flowOf(t *testing.T, source string, names ...string) []*esql.Node {
	t.Helper()
	program, err := esql.Compile(esql.File{Name: "test.esql", Text: source})
	if err != nil {
		t.Fatal(err)
	}
	h, nodes := host.Host{Shared: host.NewShared()}, make([]*esql.Node, len(names))
	for i, name := range names {
		m, _ := program.Module("", name)
		if nodes[i], err = m.Bind(h); err != nil {
			t.Fatal(err)
		}
	}
	return nodes
}

// runOnce runs a node on an empty message, and returns its Environment.
func runOnce(t *testing.T, node *esql.Node) string {
	in := new(tree.Arena).NewAssembly()
	out := in.NewOutput()
	if _, err := node.Run(t.Context(), &in, &out, nil); err != nil {
		t.Error(err)
	}
	return in.Environment.Dump()
}

func TestSharedVariablesBelongToTheFlowOrToTheNode(t *testing.T) {
	source := "DECLARE inFlow SHARED INTEGER 0;" + module("M", "DECLARE inNode SHARED INTEGER 0;",
		"SET inFlow = inFlow + 1; SET inNode = inNode + 1; SET Environment = ROW(inFlow, inNode);")
	nodes := flowOf(t, source, "M", "M")
	got := []string{runOnce(t, nodes[0]), runOnce(t, nodes[0]), runOnce(t, nodes[1]), runOnce(t, flowOf(t, source, "M")[0])}
	want := []string{"Root[inFlow=1 inNode=1]", "Root[inFlow=2 inNode=2]", "Root[inFlow=3 inNode=1]", "Root[inFlow=1 inNode=1]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestInstancesShareRowsAndTakeTurnsInAtomicBlocks(t *testing.T) {
	nodes := flowOf(t, `
		DECLARE starts, plain, guarded SHARED INTEGER 0;
		DECLARE cache SHARED ROW Start();
		CREATE FUNCTION Start() RETURNS ROW BEGIN SET starts = starts + 1; RETURN ROW(0 AS first); END;`+
		module("Work", "", `
			SET plain = plain + 1;
			DECLARE seen INTEGER;
			count: BEGIN ATOMIC
				SET seen = guarded;
				SET cache.v[] = LIST{ROW(seen AS n), ROW(seen AS n)};
				SET guarded = seen + 1;
			END count;
			DECLARE r REFERENCE TO cache.v;
			WHILE LASTMOVE(r) DO
				SET Environment.copy = r;
				MOVE r NEXTSIBLING;
			END WHILE;
			SET Environment.n[] = SELECT ITEM v.n FROM cache.v[] AS v;
			IF Environment.n[1] <> Environment.n[2] THEN THROW EXCEPTION VALUES ('torn'); END IF;`)+
		module("Read", "", "SET Environment = ROW(starts, plain, guarded);"), "Work", "Read")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 500 {
				runOnce(t, nodes[0])
			}
		})
	}
	group.Wait()
	if got := runOnce(t, nodes[1]); got != "Root[starts=1 plain=2000 guarded=2000]" {
		t.Errorf("got %s", got)
	}
}

func TestAnAtomicBlockAdmitsItsOwnMessageAndOutlivesAFailure(t *testing.T) {
	nodes := flowOf(t, "DECLARE n SHARED INTEGER 0;"+
		module("First", "", "BEGIN ATOMIC SET n = n + 1; PROPAGATE TO TERMINAL n - n; SET n = n / 0; END;")+
		module("Second", "", "BEGIN ATOMIC SET n = n + 10; SET Environment.n = n; END;"), "First", "Second")
	in := new(tree.Arena).NewAssembly()
	out := in.NewOutput()
	_, err := nodes[0].Run(t.Context(), &in, &out, func(esql.Propagation) error {
		next := out.NewOutput()
		_, err := nodes[1].Run(t.Context(), &out, &next, nil)
		return err
	})
	if got := runOnce(t, nodes[1]); !bip.Has(err, bip.DivideByZero) || got != "Root[n=21]" {
		t.Errorf("got %s after %v", got, err)
	}
}

func TestSleepHoldsUpOnlyItsOwnBlockAndEndsWithTheMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := flowOf(t, "DECLARE n SHARED INTEGER 60000;"+
			module("Slow", "", "DECLARE CONTINUE HANDLER FOR SQLSTATE LIKE '%' BEGIN END; BEGIN ATOMIC CALL SLEEP(n); END;")+
			module("Quick", "", "other: BEGIN ATOMIC SET Environment.n = n; END;"), "Slow", "Quick")
		start := time.Now()
		go runOnce(t, nodes[0])
		synctest.Wait()
		if runOnce(t, nodes[1]); time.Since(start) != 0 {
			t.Errorf("another block waited %v", time.Since(start))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		in := new(tree.Arena).NewAssembly()
		if _, err := nodes[0].Run(ctx, &in, &in, nil); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 90*time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestLog(t *testing.T) {
	var log bytes.Buffer
	runOnce(t, bindModule(t, module("M", "", `
		DECLARE EXIT HANDLER FOR SQLSTATE LIKE '%' LOG EVENT EXCEPTION SEVERITY 3;
		LOG EVENT MESSAGE 2952 VALUES ('two' || CAST(X'0A' AS CHARACTER CCSID 1208) || 'lines', 7);
		LOG USER TRACE VALUES ('hidden');
		SET Environment.a = 1 / 0;`), "M", host.Host{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], `level=INFO msg="ESQL log" at=test.esql:3:3 catalog=BIPmsgs number=2952 values="two\nlines, 7"`) ||
		!strings.Contains(lines[1], "level=ERROR") || !strings.Contains(lines[1], `exception="BIP2450`) {
		t.Errorf("got\n%s", &log)
	}
}

func TestAFailureNamesItsRoutineAndStatement(t *testing.T) {
	node := bindModule(t, module("M", "CREATE PROCEDURE P() BEGIN\n\tSET Environment.ä = ';' + 1; END;", "CALL P();"), "M", host.Host{})
	in := new(tree.Arena).NewAssembly()
	_, err := node.Run(t.Context(), &in, &in, nil)
	if e, _ := errors.AsType[*bip.Exception](err); e == nil || !slices.Equal(e.Inserts, []string{".M.P", "2.2", "SET Environment.ä = ';' + 1;"}) {
		t.Errorf("got %#v", e)
	}
}

func TestOtherKindsOfModule(t *testing.T) {
	nodes := flowOf(t, `
		CREATE FILTER MODULE F CREATE FUNCTION Main() RETURNS BOOLEAN RETURN Body.n > LocalEnvironment.least; END MODULE;
		CREATE DATABASE MODULE D CREATE FUNCTION Main() RETURNS BOOLEAN SET LocalEnvironment.least = Root.JSON.n - 1; END MODULE;
		CREATE DATABASEEVENT MODULE E
			CREATE PROCEDURE ReadEvents(IN events REFERENCE) SET events.Event[] = LIST{ROW(1 AS Key)};
			CREATE PROCEDURE BuildMessage(IN event REFERENCE) SET Root.JSON.n = event.Key;
			CREATE PROCEDURE EndEvent(IN event REFERENCE) BEGIN END;
		END MODULE;`, "F", "D", "E")
	in := new(tree.Arena).NewAssembly()
	events := in.Environment.AppendFolder("events")
	var results []string
	note := func(v tree.Value, err error) {
		if results = append(results, v.String()); err != nil {
			t.Fatal(err)
		}
	}
	note(nodes[2].Invoke(t.Context(), "ReadEvents", &in, &in, nil, events))
	note(nodes[2].Invoke(t.Context(), "BuildMessage", &in, &in, nil, events.FirstChild()))
	for _, i := range []int{0, 1, 0} {
		note(nodes[i].Run(t.Context(), &in, &in, nil))
	}
	if got := strings.Join(results[2:], " "); got != "NULL NULL TRUE" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyWhatAModuleReachesCanStopIt(t *testing.T) {
	program, err := esql.Compile(esql.File{Name: "a.esql", Text: `
		CREATE PROCEDURE Store() INSERT INTO Database.T VALUES (1);
		CREATE PROCEDURE Typo() SET totl = 1;
		CREATE PROCEDURE Soap() SET OutputRoot.SOAP.Body = 1;` +
		module("Sound", "", "EVAL('CALL Typo();');") + module("Stopped", "", "CALL Store(); CALL Typo(); CALL Soap();")})
	if err != nil {
		t.Fatal(err)
	}
	stopped, _ := program.Module("", "Stopped")
	if _, err := stopped.Bind(host.Host{}); err == nil || err.Error() != "a.esql:2:40: not supported: database access\n"+
		"a.esql:3:31: BIP2432: unresolved name: totl is not declared\na.esql:4:42: not supported: the SOAP parser" {
		t.Errorf("got %v", err)
	}
	sound, _ := program.Module("", "Sound")
	node, err := sound.Bind(host.Host{})
	if err != nil {
		t.Fatal(err)
	}
	in := new(tree.Arena).NewAssembly()
	if _, err := node.Run(t.Context(), &in, &in, nil); err == nil || !strings.Contains(err.Error(), "totl is not declared") {
		t.Errorf("EVAL: got %v", err)
	}
}
