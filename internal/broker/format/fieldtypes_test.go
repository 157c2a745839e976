package format_test

import (
	"testing"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func fieldType(t *testing.T, name string) tree.Type {
	typ, ok := format.FieldType(name)
	if !ok {
		t.Fatalf("%s is not a field type", name)
	}
	return typ
}

func TestFieldTypeNames(t *testing.T) {
	for name := range format.FieldTypeNames() {
		fieldType(t, name)
	}
	for _, name := range []string{"", ".Name", "XMLNSC", "XMLNSC.Name", "xmlnsc.Field", "Attribute"} {
		if _, ok := format.FieldType(name); ok {
			t.Errorf("%q is taken for a field type", name)
		}
	}
}

func TestWhatATypeInAPathMatches(t *testing.T) {
	for _, c := range []struct {
		path, field string
		want        bool
	}{
		{"XMLNSC.Field", "XMLNSC.CDataField", true},
		{"XMLNSC.Field", "XMLNSC.Attribute", false},
		{"XMLNSC.CDataField", "XMLNSC.Field", false},
		{"XMLNSC.Attribute", "XMLNSC.SingleAttribute", true},
		{"XMLNSC.Attribute", "XMLNSC.NamespaceDecl", false},
		{"XMLNSC.NamespaceDecl", "XMLNSC.SingleNamespaceDecl", true},
		{"XMLNSC.Value", "XMLNSC.HybridValue", true},
		{"XMLNSC.Element", "XMLNSC.Folder", true},
		{"XMLNSC.Element", "XMLNSC.CDataField", true},
		{"XMLNSC.Element", "XMLNSC.Attribute", false},
		{"XMLNSC.Element", "XMLNSC.Value", false},
		{"XMLNSC.AnyValue", "XMLNSC.Field", true},
		{"XMLNSC.AnyValue", "XMLNSC.CDataValue", true},
		{"XMLNSC.AnyValue", "XMLNSC.Folder", false},
		{"XMLNSC.AnyCData", "XMLNSC.CDataField", true},
		{"XMLNSC.AnyCData", "XMLNSC.Field", false},
		{"XML.Element", "XML.Attribute", false},
		{"XML.Version", "XML.Encoding", false},
	} {
		path := fieldType(t, c.path)
		if got := (path^fieldType(t, c.field))&format.TypeMask(path) == 0; got != c.want {
			t.Errorf("(%s) matches a %s: %v", c.path, c.field, got)
		}
	}
}
