package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/finding"
)

// Limits on the sources of one deployment.
const (
	MaxFileSize   = 16 << 20
	MaxBundleSize = 64 << 20
	MaxFiles      = 20_000
	maxDepth      = 64 // of folders
)

// A Bundle is the sources of some projects, as data that JSON can carry.
type Bundle struct {
	Projects []Project `json:"projects"`
}

// A Project is the source files of one Toolkit project.
type Project struct {
	// Folder is where it was read from. It serves only to name files in errors,
	// and to name a project that has no .project file.
	Folder string `json:"folder"`
	Files  []File `json:"files"`
}

// A File is one source file, exactly as it was saved.
type File struct {
	Path string `json:"path"` // within the project, with forward slashes
	Data []byte `json:"data"`
}

const (
	projectFile           = ".project"
	applicationDescriptor = "application.descriptor"
)

// Read collects every Toolkit project at or under the paths. It leaves out test
// projects, Eclipse projects of other kinds, and files that are no source, such
// as sample messages. A folder without projects gives an empty bundle.
func Read(paths ...string) (Bundle, error) {
	var c collector
	seen := map[string]bool{}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			c.fail(err)
			continue
		}
		if !info.IsDir() {
			c.fail(notAFolder(root))
			continue
		}
		absolute, err := filepath.Abs(root)
		if err != nil {
			c.fail(err)
			continue
		}
		if filepath.Base(root) != filepath.Base(absolute) {
			root = absolute // "." and ".." do not say what the folder is called
		}
		c.files, c.root = os.DirFS(root), filepath.ToSlash(root)
		c.visited = func(dir string) bool {
			dir = filepath.Join(absolute, dir)
			if target, err := filepath.EvalSymlinks(dir); err == nil {
				dir = target
			}
			again := seen[dir]
			seen[dir] = true
			return again
		}
		c.search(".", 0)
	}
	return c.result()
}

// ReadFS is Read for every project in files.
func ReadFS(files fs.FS) (Bundle, error) {
	c := collector{files: files, visited: func(string) bool { return false }}
	c.search(".", 0)
	return c.result()
}

// LeavesOut reports whether dir is a test or Java project, whose files are not for a server.
func LeavesOut(files fs.FS, dir string) bool {
	c := collector{files: files}
	names, _ := c.list(dir, 0)
	kind := c.classify(names)
	return kind == TestProject || kind == JavaProject
}

// RefuseBAR returns the finding that a BAR file cannot be deployed.
func RefuseBAR(name string) error {
	return finding.Position{File: name}.Lacks("BAR files", "BAR files are not supported; name the folders of the projects that it was built from")
}

func notAFolder(name string) error {
	at := finding.Position{File: name}
	if extension(name) == ".bar" {
		return RefuseBAR(name)
	}
	return at.Errorf(finding.Unresolved, "this file is in no Toolkit project; name a folder that has a %s file or an %s",
		projectFile, applicationDescriptor)
}

type collector struct {
	files   fs.FS
	root    string
	visited func(dir string) bool // so that links and overlapping paths give a folder once

	bundle      Bundle
	size, count int
	errs        []error
}

func (c *collector) fail(err error) { c.errs = append(c.errs, err) }

func (c *collector) result() (Bundle, error) {
	if len(c.errs) > 0 {
		return Bundle{}, errors.Join(c.errs...)
	}
	return c.bundle, nil
}

func (c *collector) display(name string) string { return path.Join(c.root, name) }

func (c *collector) overLimit() bool { return c.size > MaxBundleSize || c.count > MaxFiles }

// list returns the files and folders in dir, following symbolic links. Hidden
// folders hold version control and Eclipse's own state, and are left out.
func (c *collector) list(dir string, depth int) (files, folders []string) {
	if c.overLimit() {
		return nil, nil
	}
	if depth > maxDepth {
		c.fail(finding.Position{File: c.display(dir)}.Errorf(finding.Unsupported, "folders nest deeper than the limit of %d", maxDepth))
		return nil, nil
	}
	entries, err := fs.ReadDir(c.files, dir)
	if err != nil {
		c.fail(fmt.Errorf("cannot read the folder %s: %w", c.display(dir), err))
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") && entry.Name() != projectFile {
			continue
		}
		isFolder := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := fs.Stat(c.files, name)
			isFolder = err == nil && info.IsDir()
		}
		if isFolder {
			folders = append(folders, name)
		} else {
			files = append(files, name)
		}
	}
	return files, folders
}

// search looks for projects in and under dir.
func (c *collector) search(dir string, depth int) {
	if !c.visited(dir) {
		files, folders := c.list(dir, depth)
		c.examine(dir, files, folders, depth)
	}
}

func (c *collector) examine(dir string, files, folders []string, depth int) {
	switch c.classify(files) {
	case BrokerProject:
		project := Project{Folder: c.display(dir)}
		c.collect(&project, dir, files, folders, depth)
		// The Toolkit's BARfiles project has a broker's nature, but nothing to run.
		if slices.ContainsFunc(project.Files, func(f File) bool { return f.Path != projectFile }) {
			c.bundle.Projects = append(c.bundle.Projects, project)
		}
		return
	case TestProject:
		return
	case JavaProject, OtherProject: // such as a repository's root
		files = slices.DeleteFunc(files, func(name string) bool { return extension(name) == ".bar" })
	}
	for _, name := range files {
		if kind := extension(name); kind == ".bar" || kind == ".msgflow" {
			c.fail(notAFolder(c.display(name)))
		}
	}
	for _, folder := range folders {
		c.search(folder, depth+1)
	}
}

// classify says what the folder that holds files is.
func (c *collector) classify(files []string) Kind { return Classify(files, c.read) }

// collect adds the sources in and under one folder of the project at root.
func (c *collector) collect(project *Project, root string, files, folders []string, depth int) {
	for _, name := range files {
		if !isSource(name) || c.overLimit() {
			continue
		}
		data, err := c.read(name)
		if err != nil {
			c.fail(err)
			continue
		}
		c.size, c.count = c.size+len(data), c.count+1
		if c.overLimit() {
			c.fail(finding.Position{File: c.display(name)}.Errorf(finding.Unsupported,
				"the sources pass the limit of %d MiB or %d files; deploy fewer projects at once", MaxBundleSize>>20, MaxFiles))
		}
		if root != "." {
			name = strings.TrimPrefix(name, root+"/")
		}
		project.Files = append(project.Files, File{Path: name, Data: data})
	}
	for _, folder := range folders {
		if c.visited(folder) {
			continue
		}
		files, folders := c.list(folder, depth+1)
		if c.classify(files) == PlainFolder {
			c.collect(project, root, files, folders, depth+1)
		} else {
			c.examine(folder, files, folders, depth+1) // a project of its own
		}
	}
}

func isSource(name string) bool {
	switch extension(name) {
	case projectFile, ".descriptor", ".msgflow", ".esql":
		return true
	}
	return false
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

func (c *collector) read(name string) ([]byte, error) {
	return ReadFile(c.files, name, c.display(name))
}

// ReadFile reads a source file of at most MaxFileSize, which errors call by the name shown.
func ReadFile(files fs.FS, name, shown string) ([]byte, error) {
	at := finding.Position{File: shown}
	if info, err := fs.Stat(files, name); err == nil && !info.Mode().IsRegular() {
		return nil, at.Errorf(finding.Unsupported, "this is not a regular file")
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", at, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", at, err)
	}
	if len(data) > MaxFileSize {
		return nil, at.Errorf(finding.Unsupported, "the file is larger than the limit of %d MiB; split it", MaxFileSize>>20)
	}
	return data, nil
}
