package header

// A value in an MQRFH2 has its data type in the attribute dt. In the tree it has the
// ESQL type that goes with that, and no attribute, so that it can be computed with and
// copied to any domain. ESQL has one integer and one float where MQ has several, so a
// narrower one is remembered in the element's field type, and goes out as it came.

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
)

// A dataType is a value of dt. The first of each kind is what a flow's own values get.
type dataType struct {
	name      string
	kind      tree.Kind
	bits      int
	fieldType tree.Type
}

var dataTypes = []dataType{
	{"i8", tree.KindInteger, 64, tree.TypeNameValue},
	{"i4", tree.KindInteger, 32, tree.TypeNameValue | 0x1004},
	{"i2", tree.KindInteger, 16, tree.TypeNameValue | 0x1002},
	{"i1", tree.KindInteger, 8, tree.TypeNameValue | 0x1001},
	{"int", tree.KindInteger, 64, tree.TypeNameValue | 0x1008},
	{"r8", tree.KindFloat, 64, tree.TypeNameValue},
	{"r4", tree.KindFloat, 32, tree.TypeNameValue | 0x2004},
	{"boolean", tree.KindBoolean, 0, tree.TypeNameValue},
	{"bin.hex", tree.KindBlob, 0, tree.TypeNameValue},
}

const typeAttribute, nilAttribute = "dt", "xsi:nil"

func (t dataType) parse(text string) (tree.Value, error) {
	switch text = strings.TrimSpace(text); t.kind {
	case tree.KindInteger:
		n, err := strconv.ParseInt(text, 10, t.bits)
		return tree.Integer(n), err
	case tree.KindFloat:
		if _, err := strconv.ParseFloat(text, t.bits); err != nil {
			return tree.Value{}, err
		}
		f, err := strconv.ParseFloat(text, 64) // 2.24, and not the nearest float of 32 bits
		return tree.Float(f), err
	case tree.KindBoolean:
		truth, err := strconv.ParseBool(text)
		return tree.Boolean(truth), err
	}
	data, err := hex.DecodeString(text)
	return tree.Blob(data), err
}

// folderSource keeps the text of a folder, so that it goes out unchanged unless the flow changes it.
type folderSource struct {
	text   string
	parsed mqheader.Element
	err    error
}

func (s *folderSource) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	if s.err != nil {
		return unparsable(rfh2Folder, s.err)
	}
	appendContent(folder, s.parsed.Attributes, s.parsed.Children)
	return nil
}

// appendRFH2Folder leaves a malformed folder to fail when it is read, so that the others can be.
func appendRFH2Folder(header *tree.Element, text string) {
	parsed, err := mqheader.ParseFolder(text)
	if err == nil && (parsed.Text != "" || len(parsed.Children) == 0 && len(parsed.Attributes) > 0) {
		setElement(header.AppendFolder(""), parsed)
		return
	}
	header.AppendFolder(mqheader.FolderTag(text).Name).SetSource(&folderSource{text, parsed, err})
}

func appendContent(e *tree.Element, attributes []mqheader.Pair, children []mqheader.Element) {
	for _, a := range attributes {
		e.Append(xml.Attribute, "", a.Name, tree.Character(a.Value))
	}
	for _, child := range children {
		setElement(e.AppendFolder(""), child)
	}
}

// setElement gives a new element the name and the content of e.
func setElement(element *tree.Element, e mqheader.Element) {
	if len(e.Children) > 0 {
		element.SetIdentity(tree.TypeName, "", e.Name)
		appendContent(element, e.Attributes, e.Children)
		return
	}
	fieldType, value, spent := tree.TypeNameValue, tree.Character(e.Text), ""
	dt := e.Attribute(typeAttribute)
	if i := slices.IndexFunc(dataTypes, func(t dataType) bool { return t.name == dt }); e.Attribute(nilAttribute) == "true" && e.Text == "" {
		value, spent = tree.Value{}, nilAttribute
	} else if i >= 0 {
		if typed, err := dataTypes[i].parse(e.Text); err == nil { // otherwise it stays text, with its attribute
			fieldType, value, spent = dataTypes[i].fieldType, typed, typeAttribute
		}
	}
	attributes := slices.DeleteFunc(slices.Clone(e.Attributes), func(a mqheader.Pair) bool { return a.Name == spent })
	element.SetIdentity(fieldType, "", e.Name)
	element.SetValue(value)
	appendContent(element, attributes, nil)
}

// rfh2FolderText returns an element as an MQRFH2 holds it. It may throw.
func rfh2FolderText(folder *tree.Element) string {
	if s, untouched := folder.Source().(*folderSource); untouched && mqheader.FolderTag(s.text).Name == folder.Name() {
		return s.text
	}
	element := new(folderWriter).element(folder, 1)
	return element.String()
}

// A folderWriter refuses what a reader of the header would.
type folderWriter struct{ count int }

func (w *folderWriter) fail(e *tree.Element, format string, args ...any) {
	tree.Throw(bip.New(bip.WrongType, "%s cannot be written in an MQRFH2: "+format, append([]any{e.Path()}, args...)...))
}

func (w *folderWriter) name(e *tree.Element) string {
	if w.count++; w.count > mqheader.MaxElements {
		w.fail(e, "its folder has more than the limit of %d elements and attributes", mqheader.MaxElements)
	}
	name := e.Name()
	if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`<>/="'&!?`, c) }) {
		w.fail(e, "%q is not a name in XML", name)
	}
	return name
}

func (w *folderWriter) element(e *tree.Element, depth int) mqheader.Element {
	if depth > mqheader.MaxNesting {
		w.fail(e, "it is nested deeper than the limit of %d", mqheader.MaxNesting)
	}
	written, value := mqheader.Element{Name: w.name(e)}, e.Content()
	for child := e.FirstChild(); child != nil; child = child.NextSibling() {
		switch t := child.Type(); {
		case t.Generic() == tree.TypeValue: // part of the content
		case t == xml.Attribute || t == xml.SingleAttribute || child.Name() == typeAttribute && !value.IsNull():
			written.Attributes = append(written.Attributes, mqheader.Pair{Name: w.name(child), Value: rfh2Text(child.Content())})
		default:
			written.Children = append(written.Children, w.element(child, depth+1))
		}
	}
	switch written.Text = rfh2Text(value); {
	case len(written.Children) > 0 && written.Text != "":
		w.fail(e, "it has both a value and children")
	case len(written.Children) > 0:
	case value.IsNull() && e.Type().Generic() == tree.TypeNameValue && written.Attribute(nilAttribute) == "":
		written.Attributes = append(written.Attributes, mqheader.Pair{Name: nilAttribute, Value: "true"})
	case written.Attribute(typeAttribute) == "":
		if dt := dataTypeOf(e.Type(), value.Kind(), written.Text); dt != "" {
			written.Attributes = append(written.Attributes, mqheader.Pair{Name: typeAttribute, Value: dt})
		}
	}
	return written
}

// dataTypeOf returns the type that a field had, if its value still fits that, and "" for text.
func dataTypeOf(fieldType tree.Type, kind tree.Kind, text string) (name string) {
	for _, t := range dataTypes {
		if t.kind != kind || name != "" && t.fieldType != fieldType {
			continue
		}
		if _, err := t.parse(text); err == nil {
			name = t.name
		}
	}
	return name
}

func rfh2Text(v tree.Value) string {
	switch {
	case v.Kind() == tree.KindBoolean && v.Bool():
		return "1"
	case v.Kind() == tree.KindBoolean:
		return "0"
	case v.Kind() == tree.KindFloat: // with every digit, and in words that Java reads
		return strings.Replace(strconv.FormatFloat(v.Float(), 'G', -1, 64), "Inf", "Infinity", 1)
	}
	return string(v.AppendText(nil))
}
