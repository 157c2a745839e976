package project

import "github.com/sluicemq/sluice/internal/finding"

// An Application is what one deployment replaces as a whole.
type Application struct {
	Name  string
	Flows []*Flow
	ESQL  []Source

	// References names the other projects that it uses.
	References []string
}

// A Source is a file that another package compiles.
type Source struct {
	File string // as errors should name it
	Data []byte
}

// A Flow is a message flow: nodes and the wires between them.
type Flow struct {
	finding.Position
	Name  string // with its broker schema, as in "com.example.Orders"
	Nodes []*Node

	// UserProperties holds the value of each user-defined property.
	UserProperties map[string]string

	// Connections are in the order of the file, which is the order in which a
	// terminal with several wires is served.
	Connections []Connection
}

// A Node is one node of a flow.
type Node struct {
	finding.Position
	ID    string // unique in its flow
	Type  string // IBM's name, as in "ComIbmMQInput"
	Label string

	// Properties holds those that the file sets. The Toolkit omits defaults.
	Properties []Property
}

// A Property is a setting of a node.
type Property struct {
	finding.Position
	Name, Value string
	Columns     map[string]string // instead of a value, if it is a row of a table
}

// A Connection is a wire from an output terminal to an input terminal.
type Connection struct {
	finding.Position
	From, To                 *Node
	FromTerminal, ToTerminal string
}
