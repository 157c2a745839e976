package qmgr

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// propertyFolders hold properties without saying so. Any other does if it has content='properties'.
var propertyFolders = []string{
	"mcd", "jms", "usr", "mqext", "mqps", "mqpse", "mq", "mq_usr", "mqtt", "ibm", "ibm_rfp", "sib", "sib_context", "sib_usr",
}

// impliedTypes are those of the properties that are written without a dt attribute, and are not strings.
var impliedTypes = map[string]string{
	"jms.Dlv": "i4", "jms.Exp": "i8", "jms.Pri": "i4", "jms.Seq": "i4", "jms.Tms": "i8", "mqext.Dlt": "i8", "mqext.Dly": "i8",
	"mqps.Pbl": "i4", "mqps.Pub": "i4", "mqps.Ret": "boolean", "mqpse.Seq": "i8",
}

var copyWords = []struct {
	word string
	bit  mq.Copy
}{{"all", mq.CopyAll}, {"forward", mq.CopyForward}, {"publish", mq.CopyPublish}, {"reply", mq.CopyReply}, {"report", mq.CopyReport}, {"none", mq.CopyNone}}

// pathOf returns a property's folder, its groups and its own name.
func pathOf(name string) []string {
	if name = mq.PropertyName(name); !strings.Contains(name, ".") {
		return []string{"usr", name}
	}
	return strings.Split(name, ".")
}

// readFolder appends a folder's properties, and reports whether it is a folder of properties.
func readFolder(properties mq.Properties, text string) (mq.Properties, bool) {
	if tag := mqheader.FolderTag(text); !slices.Contains(propertyFolders, tag.Name) && tag.Attribute("content") != "properties" {
		return properties, false
	}
	folder, err := mqheader.ParseFolder(text)
	if err != nil {
		return properties, false
	}
	before := len(properties)
	if properties, ok := readGroup(properties, &folder, folder.Name); ok {
		return properties, true
	}
	return properties[:before], false
}

// readGroup fails on a name that is too long: such names could take far more memory than the folder does.
func readGroup(properties mq.Properties, group *mqheader.Element, path string) (_ mq.Properties, ok bool) {
	for i := range group.Children {
		e := &group.Children[i]
		if len(path)+len(e.Name) >= maxPropertyName || len(properties) >= maxProperties {
			return properties, false
		}
		name := path + "." + e.Name
		if len(e.Children) > 0 {
			if properties, ok = readGroup(properties, e, name); !ok {
				return properties, false
			}
			continue
		}
		p := mq.Property{Name: mq.PropertyName(name), UserContext: e.Attribute("context") == "user"}
		if null := e.Attribute("xsi:nil"); null != "true" && null != "1" {
			p.Value = parseValue(cmp.Or(e.Attribute("dt"), impliedTypes[name]), e.Text)
		}
		for _, option := range copyWords {
			if strings.Contains(e.Attribute("copy"), option.word) {
				p.Copy |= option.bit
			}
		}
		properties = append(properties, p)
	}
	return properties, true
}

// parseValue returns text itself if it is not of the type named.
func parseValue(dataType, text string) (value any) {
	var err error
	integer := func(bits int) (n int64) {
		n, err = strconv.ParseInt(strings.TrimSpace(text), 10, bits)
		return n
	}
	float := func(bits int) (f float64) {
		f, err = strconv.ParseFloat(strings.TrimSpace(text), bits)
		return f
	}
	switch dataType {
	case "boolean":
		value, err = strconv.ParseBool(strings.TrimSpace(text))
	case "bin.hex":
		value, err = hex.DecodeString(strings.TrimSpace(text))
	case "i1":
		value = int8(integer(8))
	case "i2":
		value = int16(integer(16))
	case "i4":
		value = int32(integer(32))
	case "i8", "int":
		value = integer(64)
	case "r4":
		value = float32(float(32))
	case "r8":
		value = float(64)
	}
	if value == nil || err != nil {
		return text
	}
	return value
}

func formatValue(value any) (dataType, text string) {
	switch value := value.(type) {
	case bool:
		return "boolean", fmt.Sprint(bit(value))
	case []byte:
		return "bin.hex", fmt.Sprintf("%X", value)
	case int8, int16, int32, int64, int:
		return fmt.Sprint("i", valueLength(value)), fmt.Sprint(value)
	case float32:
		return "r4", formatFloat(float64(value), 32)
	case float64:
		return "r8", formatFloat(value, 64)
	case string:
		return "string", value
	}
	return "", ""
}

// formatFloat writes what Java can read.
func formatFloat(f float64, bits int) string {
	switch {
	case math.IsInf(f, +1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(f, 'G', -1, bits)
}

// writeFolders returns properties as the folders of an MQRFH2, with IBM's own first.
func writeFolders(properties mq.Properties) []string {
	var root mqheader.Element
	groups := map[string]int{} // by path, a group's index among its parent's children
	for _, p := range properties {
		path, parent := pathOf(p.Name), &root
		for depth, name := range path[:len(path)-1] {
			key := strings.Join(path[:depth+1], ".")
			if _, found := groups[key]; !found {
				groups[key], parent.Children = len(parent.Children), append(parent.Children, mqheader.Element{Name: name})
			}
			parent = &parent.Children[groups[key]]
		}
		parent.Children = append(parent.Children, propertyElement(path[len(path)-1], p))
	}
	rank := func(e mqheader.Element) uint { return uint(slices.Index(propertyFolders, e.Name)) } // -1 comes last
	slices.SortStableFunc(root.Children, func(a, b mqheader.Element) int { return cmp.Compare(rank(a), rank(b)) })
	folders := make([]string, len(root.Children))
	for i, folder := range root.Children {
		if !slices.Contains(propertyFolders, folder.Name) {
			folder.Attributes = []mqheader.Pair{{Name: "content", Value: "properties"}}
		}
		folders[i] = folder.String()
	}
	return folders
}

func propertyElement(name string, p mq.Property) mqheader.Element {
	dataType, text := formatValue(p.Value)
	e := mqheader.Element{Name: name, Text: text}
	add := func(name, value string) { e.Attributes = append(e.Attributes, mqheader.Pair{Name: name, Value: value}) }
	if p.Value == nil {
		add("xsi:nil", "true")
	} else if dataType != cmp.Or(impliedTypes[mq.PropertyName(p.Name)], "string") {
		add("dt", dataType)
	}
	var words []string
	for _, option := range copyWords {
		if p.Copy&option.bit != 0 {
			words = append(words, option.word)
		}
	}
	if words != nil {
		add("copy", strings.Join(words, ","))
	}
	if p.UserContext {
		add("context", "user")
	}
	return e
}
