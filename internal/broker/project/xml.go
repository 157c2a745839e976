package project

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluicemq/sluice/internal/finding"
)

const (
	xmiNamespace = "http://www.omg.org/XMI"

	// A flow's property descriptors nest in a chain, one level for each.
	maxNesting = 2000
)

// An element is one element of a Toolkit XML file, with its place in the file.
type element struct {
	finding.Position
	name       string
	attributes []xml.Attr
	children   []*element
	text       []byte
}

// parseXML returns the root element of a file.
func parseXML(file string, data []byte) (*element, error) {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = decodeCharset
	here := func() finding.Position {
		line, column := decoder.InputPos()
		return finding.Position{File: file, Line: line, Column: column}
	}

	document := &element{}
	open := []*element{document}
	for {
		start := here()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, here().Errorf(finding.Syntax, "malformed XML: %s", xmlErrorPrefix.ReplaceAllString(err.Error(), ""))
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := &element{Position: start, name: token.Name.Local, attributes: token.Attr}
			if err := child.check(parent == document && len(document.children) > 0, len(open)); err != nil {
				return nil, err
			}
			parent.children = append(parent.children, child)
			open = append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if parent == document && len(bytes.TrimSpace(token)) > 0 {
				return nil, start.Errorf(finding.Syntax, "malformed XML: text outside the root element")
			}
			parent.text = append(parent.text, token...)
		}
	}
	if len(document.children) == 0 {
		return nil, here().Errorf(finding.Syntax, "malformed XML: the file has no root element")
	}
	return document.children[0], nil
}

var xmlErrorPrefix = regexp.MustCompile(`^(XML syntax error on line \d+|xml): `)

// check refuses what encoding/xml lets through.
func (e *element) check(secondRoot bool, depth int) error {
	if secondRoot {
		return e.Errorf(finding.Syntax, "malformed XML: a second root element, <%s>", e.name)
	}
	if depth > maxNesting {
		return e.Errorf(finding.Unsupported, "elements nest deeper than the limit of %d", maxNesting)
	}
	seen := make(map[xml.Name]bool, len(e.attributes))
	for _, attribute := range e.attributes {
		if seen[attribute.Name] {
			return e.Errorf(finding.Syntax, "malformed XML: <%s> has the attribute %s twice", e.name, attribute.Name.Local)
		}
		seen[attribute.Name] = true
	}
	return nil
}

func decodeCharset(label string, input io.Reader) (io.Reader, error) {
	if strings.EqualFold(label, "UTF-16") {
		return input, nil // its byte order mark has already turned it into UTF-8
	}
	encoding, err := ianaindex.IANA.Encoding(label)
	if err != nil || encoding == nil {
		return nil, fmt.Errorf("save the file as UTF-8")
	}
	return encoding.NewDecoder().Reader(input), nil
}

// attribute returns the value of an attribute that is in no namespace.
func (e *element) attribute(name string) string { return e.attributeIn("", name) }

func (e *element) attributeIn(namespace, name string) string {
	for _, attribute := range e.attributes {
		if attribute.Name.Space == namespace && attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// all returns the elements reached by following the names down from e.
func (e *element) all(names ...string) []*element {
	if len(names) == 0 {
		return []*element{e}
	}
	var found []*element
	for _, child := range e.children {
		if child.name == names[0] {
			found = append(found, child.all(names[1:]...)...)
		}
	}
	return found
}

func (e *element) trimmedText() string { return string(bytes.TrimSpace(e.text)) }
