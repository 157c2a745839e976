package broker

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/node/httpnode"
	"github.com/sluicemq/sluice/internal/broker/project"
	"github.com/sluicemq/sluice/internal/finding"
)

func (b *Broker) compileBundle(bundle project.Bundle) (applications, error) {
	compiled := applications{}
	var errs []error
	for _, source := range bundle.Projects {
		a, err := b.compile(source)
		switch {
		case err != nil:
			errs = append(errs, err)
		case compiled[a.name] != nil:
			errs = append(errs, finding.Position{File: source.Folder}.Errorf(finding.Unresolved,
				"the application %s is also in %s; deploy one of them", a.name, compiled[a.name].source.Folder))
		default:
			compiled[a.name] = a
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(append(errs, b.checkPaths(compiled))...)
	}
	return compiled, nil
}

// compile names files from the project down in what runs, since exceptions reach HTTP
// clients. Its own errors are for whoever deploys, and give the whole path.
func (b *Broker) compile(source project.Project) (*application, error) {
	a, err := b.compileAsNamed(project.Project{Folder: path.Base(source.Folder), Files: source.Files})
	if err != nil {
		return b.compileAsNamed(source)
	}
	a.source = source
	return a, nil
}

func (b *Broker) compileAsNamed(source project.Project) (*application, error) {
	model, loadErr := project.Load(source)
	if model == nil {
		return nil, loadErr
	}
	files := make([]esql.File, len(model.ESQL))
	for i, s := range model.ESQL {
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), s.Data)
		files[i], loadErr = esql.File{Name: s.File, Text: string(text)}, errors.Join(loadErr, err)
	}
	program, esqlErr := esql.Compile(files...)
	if esqlErr != nil && loadErr == nil {
		if flows, ok := b.buildWithoutUnsupported(model, files, esqlErr); ok {
			return &application{name: model.Name, source: source, flows: flows}, nil
		}
	}
	flows, buildErr := b.build(model, program)
	if err := errors.Join(loadErr, esqlErr, buildErr); err != nil {
		return nil, err
	}
	return &application{name: model.Name, source: source, flows: flows}, nil
}

func (b *Broker) build(model *project.Application, program *esql.Program) ([]*flow.Flow, error) {
	scope := flow.Scope{QueueManager: b.queueManager, Application: model.Name, ESQL: program}
	flows, errs := make([]*flow.Flow, len(model.Flows)), make([]error, len(model.Flows))
	for i, f := range model.Flows {
		flows[i], errs[i] = b.registry.Build(f, scope)
	}
	return flows, errors.Join(errs...)
}

// buildWithoutUnsupported tries to do without the ESQL files that are right for IBM
// but not for Sluice. Projects often keep modules that no node runs any more.
func (b *Broker) buildWithoutUnsupported(model *project.Application, files []esql.File, esqlErr error) ([]*flow.Flow, bool) {
	findings, _ := errors.AsType[esql.Findings](esqlErr)
	unsupported := map[string]bool{}
	for _, finding := range findings {
		if finding.Class != syntax.Unsupported {
			return nil, false
		}
		unsupported[finding.File] = true
	}
	program, err := esql.Compile(slices.DeleteFunc(files, func(f esql.File) bool { return unsupported[f.Name] })...)
	if err != nil {
		return nil, false
	}
	flows, err := b.build(model, program)
	if err != nil {
		return nil, false
	}
	b.runtime.Logger.Warn("ESQL files that no node needs were left out", "application", model.Name, "reason", esqlErr)
	return flows, true
}

// checkPaths refuses a URL path that two nodes would serve after a deployment.
func (b *Broker) checkPaths(incoming applications) error {
	staying := maps.Clone(*b.running.Load())
	maps.DeleteFunc(staying, func(name string, _ *application) bool { return incoming[name] != nil })
	var errs []error
	owners, advice := map[string]*httpnode.Input{}, map[*httpnode.Input]string{}
	for _, set := range []applications{staying, incoming} {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			for _, input := range (applications{name: set[name]}).httpInputs() {
				if staying[name] != nil || set[name].stored {
					advice[input] = ", or, as " + name + " is stored from an earlier deployment, remove it with sluice undeploy"
				}
				if set[name].stored && staying[name] == nil {
					advice[input] += " after a start without PATHs"
				}
				if owner, taken := owners[input.Path]; taken {
					errs = append(errs, input.Node.Errorf(finding.Unresolved, "node '%s' and node '%s' (%s) both serve the path %s; change one URLSpecifier%s",
						input.Node.Label, owner.Node.Label, owner.Node.Position, input.Path, cmp.Or(advice[owner], advice[input])))
				} else {
					owners[input.Path] = input
				}
			}
		}
	}
	return errors.Join(errs...)
}
