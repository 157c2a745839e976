package mqsc

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/command"
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/finding"
)

// Check finds, without a server, the commands of a script that would fail
// whatever is defined. It warns once of each kind of thing that is only stored.
func Check(name, text string) finding.List {
	c := checker{file: name, noted: map[string]bool{}}
	line := 1
	for s, err := range Statements(strings.NewReader(text), 1) {
		if err != nil {
			c.findings.Add(finding.Position{File: name, Line: line}, finding.Syntax, "%v", err)
			break
		}
		if line = s.Line + len(s.Lines); s.IsCommand() {
			c.statement(s)
		}
	}
	if c.stored != nil {
		slices.Sort(c.stored)
		c.findings.Add(c.firstStored, finding.Warning, "these attributes are stored and have no effect: %s", strings.Join(c.stored, ", "))
	}
	c.findings.Sort()
	return c.findings
}

type checker struct {
	file     string
	findings finding.List
	noted    map[string]bool

	stored      []string
	firstStored finding.Position
}

func (c *checker) statement(s *Statement) {
	var r request
	at := func(offset int) finding.Position {
		line, column := s.position(offset)
		return finding.Position{File: c.file, Line: line, Column: column}
	}
	err := r.parse(s)
	if err == nil {
		_, err = command.Check(r.Command)
	}
	switch {
	case err != nil:
		c.fault(&r, r.failure(s, err), err)
		return
	case r.form.Support == object.DefaultOnly:
		feature := string(r.Verb) + " " + r.Type.Keyword
		c.findings.Add(at(0), finding.Unsupported, "%s is not supported: Sluice runs no channel and no MQ listener", feature).Feature = "MQSC " + feature
	case r.Type == object.Policy && r.Verb == command.Set:
		c.findings.Add(at(0), finding.Unsupported, "%s", r.Note()).Feature = "Advanced Message Security"
	case r.Note() != "" && !c.noted[r.Note()]:
		c.noted[r.Note()] = true
		c.findings.Add(at(0), finding.Warning, "%s", r.Note())
	}
	for _, a := range r.Type.Attributes {
		value, given := r.Attributes[a.Selector]
		if given && a.Support == object.Stored && value != a.Default && a.Name != "DESCR" && !slices.Contains(c.stored, a.Name) {
			if c.stored == nil {
				c.firstStored = at(r.attributeAt[a.Selector])
			}
			c.stored = append(c.stored, a.Name)
		}
	}
}

func (c *checker) fault(r *request, reply Reply, err error) {
	f := c.findings.Add(finding.Position{File: c.file, Line: reply.Line, Column: reply.Column}, finding.Syntax, "%s", reply.Detail)
	if r.needsInsert {
		f.Class = finding.Unresolved
	}
	failure, _ := errors.AsType[*command.Error](err)
	if !errors.Is(err, object.ErrNotSupported) || failure == nil {
		return
	}
	if r.feature == "" {
		for _, a := range slices.Concat(r.Type.Attributes, r.form.Parameters) {
			if a.Selector == failure.Attribute {
				r.feature = a.Name
			}
		}
	}
	f.Class, f.Feature = finding.Unsupported, "MQSC "+r.feature
}
