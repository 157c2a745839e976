package project

import (
	"path"
	"slices"
)

// A Kind is what a folder is.
type Kind int

// The kinds of folder.
const (
	PlainFolder Kind = iota
	BrokerProject
	TestProject
	JavaProject
	OtherProject // of Eclipse
)

// Classify says what the folder that holds the named files is.
func Classify(names []string, read func(name string) ([]byte, error)) Kind {
	kind := PlainFolder
	for _, name := range names {
		switch base := path.Base(name); {
		case base == "testproject.descriptor":
			return TestProject
		case base == applicationDescriptor || otherKinds[base] != "":
			kind = BrokerProject
		case base == projectFile && kind == PlainFolder:
			kind = classifyByNature(read(name))
		}
	}
	return kind
}

func classifyByNature(data []byte, err error) Kind {
	if err != nil {
		return BrokerProject // collecting it reports the error
	}
	description, err := parseDescription(projectFile, data)
	switch {
	case err != nil:
		return BrokerProject // loading it reports the error
	case description.has("testProjectNature"):
		return TestProject
	case description.has("messageBrokerProjectNature"), description.has("applicationNature"), description.has("messageflownature"):
		return BrokerProject
	case slices.Contains(description.natures, "org.eclipse.jdt.core.javanature"):
		return JavaProject
	}
	return OtherProject
}
