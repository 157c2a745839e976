package check

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/sluicemq/sluice/internal/broker/project"
	"github.com/sluicemq/sluice/internal/finding"
)

// The limits on what is unpacked from one BAR.
const (
	maxUnpacked = 256 << 20
	maxArchives = 4 // within each other
)

func isArchive(name string) bool {
	return slices.Contains([]string{"appzip", "libzip", "shlibzip"}, kindOf(name))
}

// bar checks the projects in a BAR, so that its entry says what else it needs.
func (c *checker) bar(s *source, file *File) {
	u := unpacker{estate: newEstate(), left: maxUnpacked}
	archive, err := zip.OpenReader(s.name)
	if err == nil {
		defer archive.Close()
		err = u.unpack(&archive.Reader, &folder{name: s.name}, 1)
	}
	if err != nil {
		file.Findings = append(file.Findings, Finding{Class: finding.Syntax, Message: "the BAR cannot be read: " + err.Error()})
		return
	}
	c.estate(u.estate, file)
}

type unpacker struct {
	*estate
	left int
}

func (u *unpacker) unpack(archive *zip.Reader, into *folder, depth int) error {
	u.projects = append(u.projects, into)
	for _, member := range archive.File {
		name, kind := into.name+"/"+path.Clean(member.Name), kindOf(member.Name)
		if !isArchive(name) && !isChecked(kind) {
			continue
		}
		data, err := u.read(member)
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		if !isArchive(name) {
			into.sources = append(into.sources, &source{name, kind, true, func() ([]byte, error) { return data, nil }})
			continue
		}
		if depth == maxArchives {
			return fmt.Errorf("archives nest deeper than the limit of %d", maxArchives)
		}
		inner, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		nested := &folder{name: name, kind: project.BrokerProject}
		if kind == "libzip" {
			into.inside = append(into.inside, nested)
		}
		if err := u.unpack(inner, nested, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) read(member *zip.File) ([]byte, error) {
	limit := u.left
	if !isArchive(member.Name) {
		limit = min(limit, project.MaxFileSize)
	}
	if member.UncompressedSize64 > uint64(limit) { // package zip holds a member to the size that it states
		return nil, fmt.Errorf("it passes the limit of %d MiB for a source file, or %d MiB for a BAR", project.MaxFileSize>>20, maxUnpacked>>20)
	}
	u.left -= int(member.UncompressedSize64)
	content, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
