// Package mxml reads, writes and compares the message assemblies that IBM's
// Toolkit records in .mxml files.
//
// Each field is an XML element, and attributes in IBM's namespace say the rest:
//
//	<MessageAssembly xmlns:iib="http://com.ibm.iib/lt/1.0">
//	  <message iib:parser="WSRoot">
//	    <XMLNSC iib:parser="xmlnsc">
//	      <Amount iib:value="0.320" iib:valueType="DECIMAL">
//	        <Currency iib:elementType="0x03000100" iib:valueType="CHARACTER">GBP</Currency>
//	      </Amount>
//	      <iib:element iib:name="not an XML name"/>
//
// The value is the element's text, or iib:value if it has children.
package mxml

import (
	"strings"

	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/format/parsers"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

const iib = "http://com.ibm.iib/lt/1.0"

// A part is one of an assembly's trees, with its names in a file and in ESQL.
type part struct {
	element, name string
	root          **tree.Element
}

func partsOf(a *tree.Assembly) []part {
	return []part{
		{"message", "Root", &a.Message},
		{"localEnvironment", "LocalEnvironment", &a.LocalEnvironment},
		{"environment", "Environment", &a.Environment},
		{"exceptionList", "ExceptionList", &a.ExceptionList},
	}
}

// impliedType is that of a field without iib:elementType.
func impliedType(v tree.Value) tree.Type {
	if v.IsNull() || v == tree.Character("") {
		return tree.TypeName
	}
	return tree.TypeNameValue
}

// parserOf returns the parser that a class name stands for, or "" for that of a root.
func parserOf(class string) string {
	switch upper := strings.ToUpper(class); {
	case strings.HasSuffix(upper, "ROOT"):
		return ""
	case strings.HasSuffix(upper, "PROPERTYPARSER"):
		return header.PropertiesFolder
	case upper == "COLLECTION":
		return "Collection"
	case parsers.Known(upper) || parsers.Missing(upper):
		return parsers.Canonical(upper)
	}
	return class
}

var classes = strings.Fields(`MQPROPERTYPARSER MQHMD MQHRF2 MQHRF2C MQDEAD MQCICS MQIMS
	WSINPHDR WSREPHDR WSREQHDR WSRSPHDR COLLECTION none json xmlnsc xmlns xml mrm dfdl`)

func classOf(parser string) string {
	for _, class := range classes {
		if parserOf(class) == parser {
			return class
		}
	}
	return parser
}
