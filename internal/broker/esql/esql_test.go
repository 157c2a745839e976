package esql_test

import (
	"bytes"
	"context"
	stdxml "encoding/xml"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicemq/sluice/examples"
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func compileModule(t testing.TB, source, name string) *esql.Node {
	t.Helper()
	return bindModule(t, source, name, host.Host{})
}

func bindModule(t testing.TB, source, name string, h host.Host) *esql.Node {
	t.Helper()
	program, err := esql.Compile(esql.File{Name: "test.esql", Text: source})
	if err != nil {
		t.Fatal(err)
	}
	module, ok := program.Module("", name)
	if !ok {
		t.Fatalf("there is no module %s", name)
	}
	node, err := module.Bind(h)
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func runMain(ctx context.Context, t testing.TB, body string, propagate func(esql.Propagation) error) error {
	t.Helper()
	in := new(tree.Arena).NewAssembly()
	out := in.NewOutput()
	_, err := compileModule(t, prologue+body+epilogue, "M").Run(ctx, &in, &out, propagate)
	return err
}

func TestFunctionExamples(t *testing.T) {
	for _, f := range functions.All() {
		if len(f.Examples) == 0 {
			t.Errorf("%s has no example", f.Name)
		}
		script := "=== example\n-- input XMLNSC: " + functions.ExampleMessage + "\nDECLARE a REFERENCE TO InputBody.a;\n"
		for _, e := range f.Examples {
			if f.Name == "PASSTHRU" {
				script += "-- sql: SELECT 1 FROM Empty WHERE id = ? [7]\n"
			}
			script += "EXPECT " + e.Expression + " => " + e.Result + ";\n"
		}
		t.Run(f.Name, readChunks(f.Name, script)[0].run)
	}
}

func TestCancellingEndsALoop(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	stopping := errors.New("stopping")
	err := runMain(ctx, t, "PROPAGATE; LOOP END LOOP;", func(esql.Propagation) error {
		cancel(stopping)
		return nil
	})
	if !errors.Is(err, stopping) {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorDownstreamEndsTheRun(t *testing.T) {
	downstream, calls := errors.New("downstream"), 0
	err := runMain(t.Context(), t, "PROPAGATE; PROPAGATE;", func(esql.Propagation) error {
		calls++
		return downstream
	})
	if !errors.Is(err, downstream) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestSplittingHoldsOneMessageAtATime(t *testing.T) {
	splitter := compileModule(t, prologue+`
		DECLARE i INTEGER 0;
		WHILE i < 20000 DO
			SET i = i + 1;
			SET OutputRoot.XMLNSC.row.n = i;
			PROPAGATE;
		END WHILE;`+epilogue, "M")
	next := compileModule(t, prologue+`
		SET OutputRoot = InputRoot;
		SET OutputRoot.XMLNSC.row.twice = 2 * InputBody.row.n;
		SET OutputRoot.XMLNSC.row.n = NULL;
		SET Environment.last = OutputRoot.XMLNSC;`+epilogue, "M")
	in := (&tree.Arena{Limit: 64 << 10}).NewAssembly()
	out := in.NewOutput()
	_, err := splitter.Run(t.Context(), &in, &out, func(esql.Propagation) error {
		result := out.NewOutput()
		_, err := next.Run(t.Context(), &out, &result, nil)
		return err
	})
	if got := in.Environment.Dump(); err != nil || got != "Root[last[row[twice=40000]]]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestThrowKeepsItsParts(t *testing.T) {
	err := runMain(t.Context(), t, "THROW USER EXCEPTION SEVERITY 2 CATALOG 'Ours' MESSAGE 7 VALUES ('a', 1);", nil)
	e, _ := errors.AsType[*bip.Exception](errors.Unwrap(err))
	if e == nil || e.Kind != bip.User || e.Severity != 2 || e.Catalog != "Ours" || e.Number != 7 ||
		!slices.Equal(e.Inserts, []string{"a", "1"}) {
		t.Errorf("got %#v", e)
	}
}

func TestNestingIsBounded(t *testing.T) {
	for _, piece := range []string{"(", "- ", "NOT ", "1 + ", "1 = ", "Environment.{", "CAST("} {
		_, err := esql.Compile(esql.File{Text: prologue + "RETURN " + strings.Repeat(piece, 5000)})
		if err == nil || !strings.Contains(err.Error(), "deeper than the limit") {
			t.Errorf("%s: got %v", piece, err)
		}
	}
}

// A pipeline is the work that a flow does on an order, apart from the queues.
type pipeline struct {
	module *esql.Node
	arena  tree.Arena
	body   format.Body
	buffer []byte
}

func readExample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(examples.Orders, name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func newPipeline(module *esql.Node, xml []byte) *pipeline {
	domain, _ := format.Lookup("XMLNSC")
	return &pipeline{module: module, body: format.Body{Domain: domain, Data: xml}}
}

func orders(t testing.TB) *pipeline {
	module := compileModule(t, string(readExample(t, "Orders/OrderToJSON.esql")), "OrderToJSON_Price")
	return newPipeline(module, readExample(t, "samples/order.xml"))
}

func (p *pipeline) run(t testing.TB) []byte {
	p.arena.Reset()
	in := p.arena.NewAssembly()
	p.body.AppendTo(in.Message)
	out := in.NewOutput()
	_, err := p.module.Run(context.Background(), &in, &out, nil)
	if err == nil {
		p.buffer, err = format.Write(p.buffer, out.Message.LastChild(), format.Options{})
	}
	if err != nil {
		t.Error(err)
	}
	return p.buffer
}

func TestOneModuleServesManyGoroutines(t *testing.T) {
	first := orders(t)
	want := string(first.run(t))
	if !strings.Contains(want, `{"sku":"BLT-0840","quantity":200,"amount":36.00}`) {
		t.Fatal(want)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			p := newPipeline(first.module, first.body.Data)
			for range 100 {
				if got := string(p.run(t)); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
		})
	}
	group.Wait()
}

func BenchmarkOrder(b *testing.B) {
	p := orders(b)
	b.Run("parse, run and write", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			p.run(b)
		}
	})
	b.Run("tokenize with encoding-xml", func(b *testing.B) {
		for b.Loop() {
			decoder := stdxml.NewDecoder(bytes.NewReader(p.body.Data))
			for err := error(nil); err == nil; {
				_, err = decoder.Token()
			}
		}
	})
}

// FuzzESQL checks that no source panics the compiler, nor a module that compiles.
func FuzzESQL(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.esql")
	for _, name := range names {
		script, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for _, c := range readChunks(name, string(script)) {
			f.Add(strings.ReplaceAll(c.files[0].Text, "\n\n", ""), c.input.Data)
		}
	}
	xml, _ := format.Lookup("XMLNSC")
	f.Fuzz(func(t *testing.T, source string, body []byte) {
		program, err := esql.Compile(esql.File{Text: source})
		if err != nil {
			return
		}
		module, ok := program.Module("", "M")
		if !ok {
			return
		}
		node, err := module.Bind(host.Host{Database: oneRowDatabase{}})
		if err != nil {
			return
		}
		node.MaxSteps = 2000
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond) // for SLEEP
		defer cancel()
		in := (&tree.Arena{Limit: 1 << 20}).NewAssembly()
		(&format.Body{Domain: xml, Data: body}).AppendTo(in.Message)
		out := in.NewOutput()
		_, err = node.Run(ctx, &in, &out, func(esql.Propagation) error { return nil })
		if _, ok := errors.AsType[*bip.Exception](err); err != nil && !ok {
			t.Errorf("%v is not an exception", err)
		}
	})
}
