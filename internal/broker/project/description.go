package project

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/finding"
)

// A description is an Eclipse .project file.
type description struct {
	finding.Position
	name       string
	natures    []string
	references []string
}

func parseDescription(file string, data []byte) (*description, error) {
	root, err := parseXML(file, data)
	if err != nil {
		return nil, err
	}
	if root.name != "projectDescription" {
		return nil, root.Errorf(finding.Syntax, "expected <projectDescription>, found <%s>", root.name)
	}
	d := &description{Position: root.Position}
	for _, name := range root.all("name") {
		d.name = name.trimmedText()
	}
	for _, nature := range root.all("natures", "nature") {
		d.natures = append(d.natures, nature.trimmedText())
	}
	for _, other := range root.all("projects", "project") {
		d.references = append(d.references, other.trimmedText())
	}
	return d, nil
}

// has reports whether the project has the IBM nature with this last name.
func (d *description) has(nature string) bool {
	return slices.ContainsFunc(d.natures, func(full string) bool {
		return strings.HasPrefix(full, "com.ibm.") && strings.HasSuffix(full, "."+nature)
	})
}
