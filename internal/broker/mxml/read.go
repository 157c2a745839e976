package mxml

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Read builds the trees of a recording. One that the file leaves out is nil.
func Read(arena *tree.Arena, data []byte) (assembly tree.Assembly, err error) {
	defer tree.Catch(&err)
	domain, _ := format.Lookup("XMLNSC")
	document := (&format.Body{Domain: domain, Data: data}).AppendTo(new(tree.Arena).NewMessage()).Child("MessageAssembly")
	if document == nil {
		return assembly, errors.New("it is not a recorded message: its root element must be MessageAssembly")
	}
	empty := arena.NewAssembly()
	for i, part := range partsOf(&assembly) {
		if recorded := document.Child(part.element); recorded != nil {
			*part.root = *partsOf(&empty)[i].root
			readChildren(*part.root, recorded)
		}
	}
	return assembly, nil
}

func attribute(e *tree.Element, name string) tree.Value {
	return e.Find(&tree.Match{Namespace: iib, Name: name, Type: xml.Attribute, TypeMask: format.TypeMask(xml.Attribute)}, 1).Value()
}

func refuse(e *tree.Element, format string, args ...any) {
	_, path, _ := strings.Cut(e.Path(), "MessageAssembly.")
	tree.Throw(fmt.Errorf("%s: %s", path, fmt.Sprintf(format, args...)))
}

func readChildren(parent, recorded *tree.Element) {
	for e := recorded.FirstChild(); e != nil; e = e.NextSibling() {
		switch e.Type() {
		case xml.Folder, xml.Field, xml.CDataField, xml.HybridField:
			readField(parent, e)
		case xml.Attribute, xml.SingleAttribute:
			if e.Namespace() != iib {
				refuse(e, "a recording has no such attribute; write it as an element with iib:elementType=\"%#08x\"", uint32(xml.Attribute))
			}
		}
	}
}

func readField(parent, recorded *tree.Element) {
	namespace, name := recorded.Namespace(), recorded.Name()
	if namespace == iib {
		namespace, name = attribute(recorded, "namespace").Text(), attribute(recorded, "name").Text()
	}
	value := readValue(recorded)
	fieldType := impliedType(value)
	if text := attribute(recorded, "elementType"); !text.IsNull() {
		bits, err := strconv.ParseUint(text.Text(), 0, 32)
		if err != nil {
			refuse(recorded, "iib:elementType must be a number, such as 0x03000000")
		}
		fieldType = tree.Type(bits)
	}
	field := parent.Append(fieldType, namespace, name, value)
	if parser := parserOf(attribute(recorded, "parser").Text()); parser != "" {
		field.SetParser(parser)
	}
	readChildren(field, recorded)
}

func readValue(recorded *tree.Element) tree.Value {
	text, typeName := attribute(recorded, "value"), attribute(recorded, "valueType").Text()
	if text.IsNull() {
		text = tree.Character(recorded.Content().Text())
	}
	if typeName == "" { // as people write them
		if strings.TrimSpace(text.Text()) == "" {
			return tree.Value{}
		}
		return text
	}
	for kind := tree.KindBoolean; kind <= tree.KindBit; kind++ {
		if kind.String() != typeName {
			continue
		}
		v, err := parseValue(text, kind)
		if err != nil {
			refuse(recorded, "%v", err)
		}
		return v
	}
	refuse(recorded, "the value type %.64s is not supported", typeName)
	return tree.Value{}
}

func parseValue(text tree.Value, kind tree.Kind) (_ tree.Value, err error) {
	defer tree.Catch(&err)
	if v, ok := tree.ParseDecimalLiteral(text.Text()); ok && !v.IsFinite() && kind.IsNumeric() {
		text = v
	}
	return functions.Cast(text, kind), nil
}
