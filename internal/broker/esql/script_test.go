package esql_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// A script is a series of chunks, each after a line "=== title". A chunk that
// defines no module is the body of Main. "== file" starts another file of the
// same application. These have a meaning:
//
//	EXPECT a => b;            a and b are the same value, of the same type and scale
//	... -- error: text        compiling or running fails on this line, and says text
//	-- input DOMAIN: body     the input message
//	-- out: body              the next body propagated; also out1, "label L" and so on
//	-- sql: call => result    the next call of the database; see scriptedDatabase
var (
	expectLine = regexp.MustCompile(`EXPECT (.*) => (.*);`)
	errorLine  = regexp.MustCompile(`-- error: (.*)`)
	inputLine  = regexp.MustCompile(`^-- input (\w+): (.*)`)
	outputLine = regexp.MustCompile(`^-- ((?:out\d?|failure|label \w+): .*)`)
	sqlLine    = regexp.MustCompile(`^-- sql: (.*)`)
)

const (
	prologue = "CREATE COMPUTE MODULE M CREATE FUNCTION Main() RETURNS BOOLEAN BEGIN "
	epilogue = "\nRETURN TRUE; END; END MODULE;"
)

type chunk struct {
	title   string
	files   []esql.File
	input   format.Body
	outputs []string
	sql     []string
	errors  map[int]string
	expects map[int]bool
}

func readChunks(name, script string) []*chunk {
	var chunks []*chunk
	var c *chunk
	for i, line := range strings.Split(script, "\n") {
		title, starts := strings.CutPrefix(line, "=== ")
		if starts {
			c = &chunk{title: title, errors: map[int]string{}, expects: map[int]bool{}}
			chunks = append(chunks, c)
		}
		if starts || line == "== file" {
			c.files = append(c.files, esql.File{Name: name, Text: strings.Repeat("\n", i+1)})
			continue
		}
		if m := inputLine.FindStringSubmatch(line); m != nil {
			c.input.Domain, _ = format.Lookup(m[1])
			c.input.Data = []byte(m[2])
		} else if m := outputLine.FindStringSubmatch(line); m != nil {
			c.outputs = append(c.outputs, m[1])
		} else if m := sqlLine.FindStringSubmatch(line); m != nil {
			c.sql = append(c.sql, m[1])
		} else if m := errorLine.FindStringSubmatch(line); m != nil {
			c.errors[i+1] = m[1]
		} else if expectLine.MatchString(line) {
			c.expects[i+1] = true
			record := fmt.Sprintf("CREATE LASTCHILD OF Environment.Expected NAME '%d' VALUE ", i+1)
			line = expectLine.ReplaceAllString(line, record+"$1; "+record+"$2;")
		}
		c.files[len(c.files)-1].Text += line + "\n"
	}
	for _, c := range chunks {
		if !strings.Contains(strings.ToUpper(c.files[0].Text), " MODULE ") {
			c.files[0].Text = prologue + c.files[0].Text + epilogue
		}
	}
	return chunks
}

func (c *chunk) run(t *testing.T) {
	program, err := esql.Compile(c.files...)
	findings, _ := errors.AsType[finding.List](err)
	if err == nil {
		findings = program.Findings
	}
	for _, f := range findings {
		c.failed(t, f.Line, fmt.Errorf("%s: %w", f.Class, f))
	}
	if len(findings.Errors()) == 0 {
		c.bind(t, program)
	}
	for line, text := range c.errors {
		t.Errorf("line %d: no error, want %q", line, text)
	}
	for line := range c.expects {
		t.Errorf("line %d was not reached", line)
	}
}

func (c *chunk) bind(t *testing.T, program *esql.Program) {
	module, ok := program.Module("", "M")
	if !ok {
		t.Fatal("there is no module M")
	}
	db := &scriptedDatabase{t, c.sql}
	node, err := module.Bind(host.Host{
		QueueManager: "QM1", Flow: "Orders", Node: "Orders.Price", DataSource: "MAIN", Database: db,
		External:             map[string]string{"Rate": "1.25", "Region": "north", "Blank": ""},
		IgnoreDatabaseErrors: strings.Contains(c.title, "errors are not thrown"),
	})
	if findings, ok := errors.AsType[finding.List](err); ok {
		for _, f := range findings {
			if _, wanted := c.errors[f.Line]; wanted || f.Feature == "" { // its warning has been seen
				c.failed(t, f.Line, f)
			}
		}
		return
	}
	if err := c.execute(t, node); err != nil {
		c.failed(t, err.(*bip.Exception).Position.Line, err) //nolint:errorlint // Run promises this type
	}
	for _, call := range db.calls {
		t.Errorf("not sent: %s", call)
	}
}

func (c *chunk) failed(t *testing.T, line int, err error) {
	if want, ok := c.errors[line]; !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("%v; want %q", err, want)
	}
	delete(c.errors, line)
}

func (c *chunk) execute(t *testing.T, module *esql.Node) error {
	module.MaxSteps = 100_000
	arena := tree.Arena{Limit: 4 << 20}
	in := arena.NewAssembly()
	in.Message.AppendFolder("Properties").AppendField("CodedCharSetId", tree.Integer(1208))
	in.Message.AppendFolder("MQMD").AppendField("Format", tree.Character("MQSTR   "))
	if c.input.Domain != nil {
		c.input.AppendTo(in.Message)
	}
	out := in.NewOutput()
	var outputs []string
	propagate := func(p esql.Propagation) error {
		if p.Label == "Failing" {
			return bip.New(bip.NodeFailed, "downstream").Because(bip.New(bip.DivideByZero, "by zero"))
		}
		data, err := format.Write(nil, cmp.Or(p.Message, out.Message).LastChild(), format.Options{})
		if err != nil {
			data = []byte(err.Error())
		}
		outputs = append(outputs, cmp.Or(p.Terminal, "label "+p.Label)+": "+string(data))
		return nil
	}
	result, err := module.Run(t.Context(), &in, &out, propagate)
	if result.Bool() && len(c.outputs) > 0 {
		_ = propagate(esql.Propagation{Terminal: "out"})
	}
	if !slices.Equal(outputs, c.outputs) {
		t.Errorf("propagated\n%s\nwant\n%s", strings.Join(outputs, "\n"), strings.Join(c.outputs, "\n"))
	}
	for e := in.Environment.Child("Expected").FirstChild(); e != nil; e = e.NextSibling().NextSibling() {
		line, _ := strconv.Atoi(e.Name())
		got, want := e.Value(), e.NextSibling().Value()
		if got.Kind() != want.Kind() || got.String() != want.String() {
			t.Errorf("line %d: got %s %s, want %s %s", line, got.Kind(), got, want.Kind(), want)
		}
		delete(c.expects, line)
	}
	return err
}

func TestScripts(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.esql")
	if len(names) == 0 {
		t.Fatal("no scripts")
	}
	for _, name := range names {
		script, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range readChunks(name, string(script)) {
			t.Run(filepath.Base(name)+"/"+c.title, c.run)
		}
		for _, c := range readChunks(name, string(script)) {
			for i, f := range c.files {
				c.files[i].Text = "\ufeff" + strings.ReplaceAll(f.Text, "\n", "\r\n")
			}
			t.Run("as saved on Windows/"+filepath.Base(name)+"/"+c.title, c.run)
		}
	}
}
