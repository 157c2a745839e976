package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/project"
)

// maxDepth is how deeply folders may nest.
const maxDepth = 64

// An estate is files, grouped into the projects that are compiled together.
type estate struct {
	projects []*folder
	named    map[string]*folder // by absolute path, with links resolved
	seen     map[string]*source // likewise
}

func newEstate() *estate { return &estate{named: map[string]*folder{}, seen: map[string]*source{}} }

// A folder is a project, or a plain folder with files that are in none.
type folder struct {
	name    string // as the report shows it, with forward slashes
	kind    project.Kind
	sources []*source
	isWhole bool      // all of it is being checked
	inside  []*folder // the static libraries in an application of a BAR
	onDisk  bool

	root        string
	model       *project.Application
	describeErr error
}

type source struct {
	name, kind string
	listed     bool // or else it is read only for the sake of those that are
	read       func() ([]byte, error)
}

func (s *source) isListed() bool { return s.listed }

func (p *folder) within(s *source) string {
	if p.name == "." {
		return s.name
	}
	return strings.TrimPrefix(s.name, strings.TrimSuffix(p.name, "/")+"/")
}

func (p *folder) hasFlows() bool {
	return slices.ContainsFunc(p.sources, func(s *source) bool { return s.kind == "msgflow" })
}

// describe reads the project's name and references, and says if it is of a kind that cannot be deployed.
func (p *folder) describe() (*project.Application, error) {
	if p.model != nil {
		return p.model, p.describeErr
	}
	description := project.Project{Folder: p.name}
	for _, s := range p.sources {
		if (s.kind == "descriptor" || s.kind == "project") && !strings.Contains(p.within(s), "/") {
			data, err := s.read()
			p.describeErr = errors.Join(p.describeErr, err)
			description.Files = append(description.Files, project.File{Path: p.within(s), Data: data})
		}
	}
	var err error
	p.model, err = project.Load(description)
	if isArchive(p.model.Name) {
		p.model.Name = strings.TrimSuffix(p.model.Name, path.Ext(p.model.Name))
	}
	p.describeErr = errors.Join(p.describeErr, err)
	return p.model, p.describeErr
}

// withLibraries returns a project, and those that it uses as far as they can be found.
func (e *estate) withLibraries(p *folder) []*folder {
	all := []*folder{p}
	if p.kind == project.PlainFolder && p.onDisk {
		for _, other := range e.projects {
			if other != p && other.kind == project.PlainFolder && other.schemaRoot() == p.schemaRoot() {
				all = append(all, other)
			}
		}
		return all
	}
	for i := 0; i < len(all); i++ {
		model, _ := all[i].describe()
		used := slices.Clone(all[i].inside)
		for _, name := range model.References {
			used = append(used, e.library(all[i], name))
		}
		for _, library := range used {
			if library != nil && !slices.ContainsFunc(all, func(other *folder) bool { return other.title() == library.title() }) {
				all = append(all, library)
			}
		}
	}
	return all
}

// schemaRoot returns the folder of the default schema, if a plain folder's ESQL says that it is below one.
func (p *folder) schemaRoot() string {
	if p.root != "" {
		return p.root
	}
	p.root = filepath.ToSlash(canonical(p.name))
	if i := slices.IndexFunc(p.sources, func(s *source) bool { return s.kind == "esql" }); i >= 0 {
		data, _ := p.sources[i].read() // compiling it reports the error
		p.root = strings.TrimSuffix(p.root, "/"+strings.ReplaceAll(esql.NewFile("", data).Schema(), ".", "/"))
	}
	return p.root
}

func (p *folder) title() string {
	model, _ := p.describe()
	return model.Name
}

// library finds a project by its name: beside its user, as in a workspace, or else the nearest that is being checked.
func (e *estate) library(user *folder, name string) (nearest *folder) {
	if dir := filepath.Join(user.name, "..", name); user.onDisk && filepath.IsLocal(name) && kindOnDisk(dir) == project.BrokerProject {
		if e.walk(dir, nil, false, 0) == nil {
			return e.named[canonical(dir)]
		}
	}
	shared := func(p *folder) (n int) {
		for n < min(len(p.name), len(user.name)) && p.name[n] == user.name[n] {
			n++
		}
		return n
	}
	for _, p := range e.projects {
		if p.kind == project.BrokerProject && p.title() == name && (nearest == nil || shared(p) > shared(nearest)) {
			nearest = p
		}
	}
	return nearest
}

func canonical(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	absolute, _ := filepath.Abs(name)
	return absolute
}

func readOnDisk(name string) ([]byte, error) {
	return project.ReadFile(os.DirFS(filepath.Dir(name)), filepath.Base(name), filepath.ToSlash(name))
}

func kindOnDisk(dir string) project.Kind {
	entries, _ := os.ReadDir(dir)
	return classify(dir, entries)
}

func classify(dir string, entries []fs.DirEntry) project.Kind {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = filepath.Join(dir, entry.Name())
	}
	if kind := project.Classify(names, readOnDisk); kind == project.BrokerProject || kind == project.TestProject {
		return kind
	}
	return project.PlainFolder
}

func estateAt(paths []string) (*estate, error) {
	e := newEstate()
	for _, name := range paths {
		if err := e.addPath(name); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// addPath adds what is at or under a path. If that is part of a project, the rest is read too, for the names in it.
func (e *estate) addPath(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	dir := filepath.Clean(name)
	if !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	owner, err := e.projectAround(dir)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return e.walk(dir, owner, true, 0)
	case owner == nil:
		owner = e.folder(dir, project.PlainFolder)
	}
	kind := kindOf(name)
	if !isChecked(kind) {
		kind = "mqsc" // scripts have many extensions, and sluice serve takes them so too
	}
	e.addFile(owner, filepath.Clean(name), kind, true)
	return nil
}

func (e *estate) projectAround(dir string) (*folder, error) {
	for range maxDepth {
		if kindOnDisk(dir) != project.PlainFolder {
			err := e.walk(dir, nil, false, 0)
			return e.named[canonical(dir)], err
		}
		dir = filepath.Join(dir, "..")
	}
	return nil, nil
}

func (e *estate) folder(dir string, kind project.Kind) *folder {
	key := canonical(dir)
	if e.named[key] == nil {
		e.named[key] = &folder{name: filepath.ToSlash(dir), kind: kind, onDisk: true}
		e.projects = append(e.projects, e.named[key])
	}
	return e.named[key]
}

// walk follows links, and leaves out hidden names as a deployment does.
func (e *estate) walk(dir string, owner *folder, listed bool, depth int) error {
	key := canonical(dir)
	if earlier := e.seen[key]; earlier != nil && (earlier.listed || !listed) {
		return nil
	}
	e.seen[key] = &source{listed: listed}
	if depth > maxDepth {
		return fmt.Errorf("%s: folders nest deeper than the limit of %d", dir, maxDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot read the folder %s: %w", dir, errors.Unwrap(err))
	}
	if kind := classify(dir, entries); kind != project.PlainFolder || owner == nil || owner.kind == project.PlainFolder {
		owner = e.folder(dir, kind)
		owner.isWhole = owner.isWhole || listed
	}
	for _, entry := range entries {
		name, isFolder := filepath.Join(dir, entry.Name()), entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(name)
			isFolder = err == nil && info.IsDir()
		}
		switch kind := kindOf(entry.Name()); {
		case strings.HasPrefix(entry.Name(), ".") && (entry.Name() != ".project" || owner.kind == project.PlainFolder):
		case isFolder:
			if err := e.walk(name, owner, listed, depth+1); err != nil {
				return err
			}
		case isChecked(kind):
			e.addFile(owner, name, kind, listed)
		}
	}
	return nil
}

func (e *estate) addFile(owner *folder, name, kind string, listed bool) {
	key := canonical(name)
	if e.seen[key] == nil {
		e.seen[key] = &source{name: filepath.ToSlash(name), kind: kind, read: func() ([]byte, error) { return readOnDisk(name) }}
		owner.sources = append(owner.sources, e.seen[key])
	}
	e.seen[key].listed = e.seen[key].listed || listed
}
