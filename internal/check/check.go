// Package check says, without a server, which of a user's files will run.
//
// It asks the code that would run them: the MQSC reader, the ESQL compiler and the
// flow builder. It reads more than a deployment does, such as libraries and BARs,
// so that one run shows all that stands between an estate and Sluice.
package check

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/node"
	"github.com/sluicemq/sluice/internal/broker/node/httpnode"
	"github.com/sluicemq/sluice/internal/broker/project"
	"github.com/sluicemq/sluice/internal/finding"
)

// A Report is the result of a check.
type Report struct {
	Files   []*File `json:"files"`
	Summary Summary `json:"summary"`
}

// A File is one file that was checked. A BAR is one, with the findings of all that is in it.
type File struct {
	Path     string    `json:"path"`
	Kind     string    `json:"kind"`
	Findings []Finding `json:"findings"`
}

// A Finding is one thing that is wrong with a file.
type Finding struct {
	Member  string        `json:"member,omitempty"` // within a BAR
	Line    int           `json:"line"`
	Column  int           `json:"column"`
	Class   finding.Class `json:"class"`
	Feature string        `json:"feature,omitempty"`
	Message string        `json:"message"`

	excerpt excerpt
}

// stops reports whether the file cannot run. A warning that names a feature is about
// sound ESQL that needs a missing part of the broker.
func (f Finding) stops() bool { return f.Class != finding.Warning || f.Feature != "" }

// lacking names the kinds of file that Sluice cannot use at all.
var lacking = map[string]string{
	"map": "graphical maps", "msgmap": "graphical maps", "xsd": "XML and DFDL schemas", "mxsd": "message sets",
	"xsl": "XSLT style sheets", "xslt": "XSLT style sheets", "policyxml": "policies", "cmf": "compiled flows",
}

func isChecked(kind string) bool {
	return lacking[kind] != "" || slices.Contains([]string{"esql", "msgflow", "subflow", "mqsc", "bar", "descriptor", "project"}, kind)
}

func kindOf(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

type checker struct {
	registry flow.Registry
	files    map[string]*File // by path
	summary  Summary
}

// Paths checks the files at or under each path.
func Paths(paths ...string) (*Report, error) {
	e, err := estateAt(paths)
	if err != nil {
		return nil, err
	}
	c := &checker{registry: node.Registry(node.Services{Listener: httpnode.NewListener()}), files: map[string]*File{}}
	c.estate(e, nil)
	if len(c.files) == 0 {
		return nil, fmt.Errorf("there is no MQSC, ESQL, flow or BAR file at or under %s", strings.Join(paths, " or "))
	}
	report := &Report{Summary: c.summary}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		report.Files = append(report.Files, c.files[name])
	}
	report.Summary.count(report.Files)
	return report, nil
}

// ESQL returns the ESQL files at or under the paths, and the others that are compiled with them.
func ESQL(paths ...string) (named, others []esql.File, err error) {
	e, err := estateAt(paths)
	if err != nil {
		return nil, nil, err
	}
	var wanted []*folder
	for _, p := range e.projects {
		if slices.ContainsFunc(p.sources, func(s *source) bool { return s.listed && s.kind == "esql" }) {
			wanted = append(wanted, e.withLibraries(p)...)
		}
	}
	seen := map[*source]bool{}
	for _, p := range wanted {
		for _, s := range p.sources {
			if s.kind != "esql" || seen[s] {
				continue
			}
			data, err := s.read()
			if seen[s] = true; err != nil {
				return nil, nil, err
			} else if s.listed {
				named = append(named, esql.NewFile(s.name, data))
			} else {
				others = append(others, esql.NewFile(s.name, data))
			}
		}
	}
	return named, others, nil
}

// estate checks some projects. If they are those of a BAR, all their findings are its own.
func (c *checker) estate(e *estate, bar *File) {
	for _, p := range e.projects {
		if !slices.ContainsFunc(p.sources, (*source).isListed) {
			continue
		}
		findings, deploys := c.project(e, p)
		if bar == nil && p.kind == project.BrokerProject && p.isWhole && p.hasFlows() {
			c.summary.Projects.add(deploys)
		}
		findings.Sort()
		byFile := map[string]finding.List{}
		for _, f := range findings {
			byFile[f.File] = append(byFile[f.File], f)
		}
		for _, s := range p.sources {
			if s.listed {
				c.list(s, byFile[s.name], bar)
			}
		}
	}
}

func (c *checker) list(s *source, findings finding.List, bar *File) {
	file, member := bar, ""
	if bar == nil {
		file = &File{Path: s.name, Kind: s.kind, Findings: []Finding{}}
		c.files[s.name] = file
	} else {
		member = strings.TrimPrefix(s.name, bar.Path+"/")
	}
	lines := linesOf(s, findings)
	for _, f := range findings {
		file.Findings = append(file.Findings, Finding{member, f.Line, f.Column, f.Class, f.Feature, f.Message, excerptOf(lines, f.Position)})
	}
	if s.kind == "bar" && bar == nil {
		c.bar(s, file)
	}
}

// project returns the findings of a project's own files, and whether it would deploy.
func (c *checker) project(e *estate, p *folder) (findings finding.List, deploys bool) {
	model, err := p.describe()
	if p.kind == project.BrokerProject {
		findings = finding.In(err, "")
	}
	program, err := compileESQL(e.withLibraries(p), &findings)
	deploys = p.describeErr == nil && err == nil

	var scripts mqsc.Checker
	scope := flow.Scope{Application: model.Name, ESQL: program}
	for _, s := range p.sources {
		var err error
		switch {
		case !s.listed || s.kind == "esql" || s.kind == "descriptor" || s.kind == "project":
		case s.kind == "bar":
			err = project.RefuseBAR(s.name)
		case lacking[s.kind] != "":
			err = finding.Position{File: s.name}.Lacks(lacking[s.kind], "%s are not supported", lacking[s.kind])
		case s.kind == "mqsc":
			var data []byte
			if data, err = s.read(); err == nil {
				findings = append(findings, scripts.Check(s.name, string(data))...)
			}
		default:
			err = c.flow(p, s, scope)
			deploys = deploys && (err == nil || s.kind == "subflow")
		}
		findings = append(findings, finding.In(err, s.name)...)
	}
	return findings, deploys
}

func compileESQL(projects []*folder, findings *finding.List) (*esql.Program, error) {
	var files []esql.File
	var unread error
	for _, p := range projects {
		for _, s := range p.sources {
			if s.kind != "esql" {
				continue
			}
			data, err := s.read()
			*findings, unread = append(*findings, finding.In(err, s.name)...), errors.Join(unread, err)
			files = append(files, esql.NewFile(s.name, data))
		}
	}
	program, err := esql.Compile(files...)
	if err == nil {
		*findings = slices.Concat(*findings, program.Findings, program.WithoutDatabase)
	}
	*findings = append(*findings, finding.In(err, "")...)
	return program, errors.Join(unread, err)
}

func (c *checker) flow(p *folder, s *source, scope flow.Scope) error {
	data, err := s.read()
	if err != nil {
		return err
	}
	model, err := project.LoadFlow(p.name, project.File{Path: p.within(s), Data: data})
	if model == nil {
		return err
	}
	_, buildErr := c.registry.Build(model, scope)
	return errors.Join(err, buildErr)
}
