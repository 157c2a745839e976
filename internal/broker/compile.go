package broker

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/sluicemq/sluice/internal/broker/esql"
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
	files := make([]esql.File, len(model.ESQL))
	for i, s := range model.ESQL {
		files[i] = esql.NewFile(s.File, s.Data)
	}
	program, esqlErr := esql.Compile(files...)
	if findings, ok := errors.AsType[finding.List](esqlErr); ok {
		esqlErr = findings.Errors()
	}
	scope := flow.Scope{QueueManager: b.queueManager, Application: model.Name, ESQL: program, Logger: b.runtime.Logger, ChangeTimeout: b.listener.ChangeTimeout}
	flows, errs := make([]*flow.Flow, len(model.Flows)), []error{loadErr, esqlErr}
	for i, f := range model.Flows {
		var err error
		flows[i], err = b.registry.Build(f, scope)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if unused := program.Findings.Errors(); len(unused) > 0 {
		b.runtime.Logger.Warn("ESQL that no node needs cannot run; sluice check lists it all", "application", model.Name, "first", unused[0])
	}
	return &application{name: model.Name, source: source, flows: flows}, nil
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
