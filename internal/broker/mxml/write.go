package mxml

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Write returns an assembly as an indented recording, without the trees that are nil.
func Write(assembly tree.Assembly) (_ []byte, err error) {
	defer tree.Catch(&err)
	var null tree.Value
	body := new(tree.Arena).NewMessage().AppendFolder("XMLNSC")
	document := body.AppendFolder("MessageAssembly")
	document.Append(xml.NamespaceDecl, xml.XMLNSNamespace, "iib", tree.Character(iib))
	setAttribute(document, "parser", "GENERICROOT")
	version := appendIndented(document, 1, "", "version")
	writeValue(version, tree.Integer(1), false)
	for _, part := range partsOf(&assembly) {
		if *part.root == nil {
			continue
		}
		recorded := appendIndented(document, 1, "", part.element)
		if (*part.root).FirstChild() != nil {
			setAttribute(recorded, "parser", "MQROOT")
		}
		writeChildren(recorded, *part.root, 1)
	}
	indent(document, 0)
	body.Prepend(xml.Declaration, "", "XmlDeclaration", null).Append(xml.Attribute, "", "Version", tree.Character("1.0"))
	data, err := format.Write(nil, body, format.Options{})
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}

func setAttribute(e *tree.Element, name, value string) {
	e.Append(xml.Attribute, iib, name, tree.Character(value))
}

func indent(e *tree.Element, depth int) {
	e.Append(xml.Value, "", "", tree.Character("\n"+strings.Repeat("  ", depth)))
}

func appendIndented(parent *tree.Element, depth int, namespace, name string) *tree.Element {
	indent(parent, depth)
	return parent.Append(xml.Folder, namespace, name, tree.Value{})
}

// plainName is narrower than XML's names. The others are written as iib:name, which is always right.
var plainName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

func writeChildren(recorded, parent *tree.Element, depth int) {
	for field := parent.FirstChild(); field != nil; field = field.NextSibling() {
		var e *tree.Element
		if space := field.Namespace(); plainName.MatchString(field.Name()) && space != iib && space != xml.XMLNSNamespace {
			e = appendIndented(recorded, depth+1, space, field.Name())
		} else {
			e = appendIndented(recorded, depth+1, iib, "element")
			if setAttribute(e, "name", field.Name()); space != "" {
				setAttribute(e, "namespace", space)
			}
		}
		if field.Type() != impliedType(field.Value()) {
			setAttribute(e, "elementType", fmt.Sprintf("%#08x", uint32(field.Type())))
		}
		if field.Parser() != parent.Parser() {
			setAttribute(e, "parser", classOf(field.Parser()))
		}
		writeValue(e, field.Value(), field.FirstChild() != nil)
		writeChildren(e, field, depth+1)
	}
	if parent.FirstChild() != nil {
		indent(recorded, depth)
	}
}

func writeValue(e *tree.Element, v tree.Value, hasChildren bool) {
	var text string
	switch kind := v.Kind(); {
	case v.IsNull():
		return
	case kind == tree.KindFloat && v.IsFinite(): // with every digit, to read back the same
		text = strconv.FormatFloat(v.Float(), 'E', -1, 64)
	case kind.IsDatetime():
		text = strings.Replace(string(v.AppendText(nil)), "T", " ", 1)
	case kind == tree.KindBlob || kind == tree.KindBit:
		text = string(v.AppendText(nil))
	default:
		text = v.String()
	}
	if setAttribute(e, "valueType", v.Kind().String()); hasChildren {
		setAttribute(e, "value", text)
	} else {
		e.SetValue(tree.Character(text))
	}
}
