package header

// A value in an MQRFH2 has its data type in the attribute dt. In the tree it has the
// ESQL type that goes with that, and no attribute, so that it can be computed with and
// copied to any domain. ESQL has one integer and one float where MQ has several, so a
// narrower one is remembered in the element's field type, and goes out as it came.

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
)

// narrowTypes are the field types of values whose dt is not the one that their ESQL type gets.
var narrowTypes = map[string]tree.Type{
	"i1": tree.TypeNameValue | 0x1001, "i2": tree.TypeNameValue | 0x1002, "i4": tree.TypeNameValue | 0x1004,
	"int": tree.TypeNameValue | 0x1008, "r4": tree.TypeNameValue | 0x2004,
}

const typeAttribute, nilAttribute = "dt", "xsi:nil"

// valueOf returns an element's value, and the attribute whose meaning that holds. Text
// that is not of the type that it claims stays text, with its attribute.
func valueOf(e *mqheader.Element) (_ tree.Value, spent string) {
	value, err := e.Value()
	switch v := value.(type) {
	case bool:
		return tree.Boolean(v), typeAttribute
	case []byte:
		return tree.Blob(v), typeAttribute
	case string:
		return tree.Character(v), typeAttribute
	case int8, int16, int32, int64:
		return tree.Integer(reflect.ValueOf(v).Int()), typeAttribute
	case float32, float64:
		f, _ := strconv.ParseFloat(fmt.Sprint(v), 64) // 2.24, and not the nearest float of 32 bits
		return tree.Float(f), typeAttribute
	}
	if err == nil && e.Text == "" {
		return tree.Value{}, nilAttribute
	}
	return tree.Character(e.Text), ""
}

// folderSource keeps the text of a folder, so that it goes out unchanged unless the flow changes it.
type folderSource struct{ text string }

func (s *folderSource) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	parsed, err := mqheader.ParseFolder(s.text)
	if err != nil {
		return unparsable(rfh2Folder, err)
	}
	appendContent(folder, parsed.Attributes, parsed.Children)
	return nil
}

// appendRFH2Folder leaves a malformed folder to fail when it is read, so that the others can be.
func appendRFH2Folder(header *tree.Element, text string) {
	parsed, err := mqheader.ParseFolder(text)
	if err == nil && (parsed.Text != "" || len(parsed.Children) == 0 && len(parsed.Attributes) > 0) {
		setElement(header.AppendFolder(""), parsed)
		return
	}
	header.AppendFolder(mqheader.FolderTag(text).Name).SetSource(&folderSource{text})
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
	value, spent := valueOf(&e)
	fieldType := tree.TypeNameValue
	if spent == typeAttribute {
		fieldType = cmp.Or(narrowTypes[e.Attribute(typeAttribute)], fieldType)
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
		switch {
		case child.Type().Generic() == tree.TypeValue: // part of the content
		case isAttribute(child, depth):
			written.Attributes = append(written.Attributes, mqheader.Pair{Name: w.name(child), Value: string(child.Content().AppendText(nil))})
		default:
			written.Children = append(written.Children, w.element(child, depth+1))
		}
	}
	var dt string
	switch dt, written.Text = typedText(value, e.Type()); {
	case len(written.Children) > 0 && written.Text != "":
		w.fail(e, "it has both a value and children")
	case len(written.Children) > 0:
	case value.IsNull() && e.Type().Generic() == tree.TypeNameValue && written.Attribute(nilAttribute) == "":
		written.Attributes = append(written.Attributes, mqheader.Pair{Name: nilAttribute, Value: "true"})
	case dt != "" && written.Attribute(typeAttribute) == "":
		written.Attributes = append(written.Attributes, mqheader.Pair{Name: typeAttribute, Value: dt})
	}
	return written
}

// isAttribute also knows MQ's own attributes by their names, since a header that a
// flow keeps in its Environment loses its field types.
func isAttribute(e *tree.Element, parentDepth int) bool {
	if e.Type() == xml.Attribute || e.Type() == xml.SingleAttribute {
		return true
	}
	switch e.Name() {
	case typeAttribute, "copy", "context", "support":
		return !e.Parent().Content().IsNull()
	case "content":
		return parentDepth == 1 && e.Content().Text() == "properties"
	}
	return false
}

// typedText returns a value's dt, which is "" for text, and its text. The dt is the one
// that the field had, if the value still fits that.
func typedText(v tree.Value, fieldType tree.Type) (dt, text string) {
	switch v.Kind() { // FormatValue takes each of these
	case tree.KindBoolean:
		dt, text, _ = mqheader.FormatValue(v.Bool())
	case tree.KindInteger:
		dt, text, _ = mqheader.FormatValue(v.Int())
	case tree.KindFloat:
		dt, text, _ = mqheader.FormatValue(v.Float())
	case tree.KindBlob:
		dt, text, _ = mqheader.FormatValue(v.Bytes())
	default:
		return "", string(v.AppendText(nil))
	}
	for narrow, t := range narrowTypes {
		if t != fieldType || narrow[0] != dt[0] {
			continue
		}
		if _, err := mqheader.ParseValue(narrow, text); err == nil {
			dt = narrow
		}
	}
	return dt, text
}
