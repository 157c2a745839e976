package format

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/format/json"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

type typeNames = map[string]tree.Type

// fieldTypes holds the named field types by their prefix.
var fieldTypes = map[string]typeNames{
	"":       {"Name": tree.TypeName, "Value": tree.TypeValue, "NameValue": tree.TypeNameValue},
	"XMLNSC": compactTypes, "SOAP": compactTypes, "DataObject": compactTypes,
	"XML": genericTypes, "XMLNS": genericTypes,
	"JSON":    {"Object": json.Object, "Array": json.Array, "NameValue": tree.TypeNameValue},
	"MQRFH2":  rfh2Types,
	"MQRFH2C": rfh2Types,
	"DFDL":    {"Folder": tree.TypeName, "Field": tree.TypeNameValue, "BitStream": xml.BitStream},
	"MRM": {
		"PreDefStructureFav": 0x01000013, "PreDefStructure": 0x0100001B, "SelfDefStructure": 0x0100000B,
		"StructureInstance": 0x01000003, "MrmRoot": 0x01000021, "mtiSelfDefMessage": 0x01000023,
		"mtiPreDefMessage": 0x01000012, "mtiSelfDefIdentifier": 0x02000001, "mtiSdfFieldType": 0x02000002,
		"mtiSdfCharsCodepage": 0x02000008, "mtiSdfCharsEcho": 0x02000010, "mtiSdfCharsScale": 0x02000011,
		"mtiSdfCharsDateFmt": 0x02000012, "mtiSdfCharsTimeFmt": 0x02000014, "mtiSdfCharsTimeStampFmt": 0x02000018,
		"mtiSdfCharsBinaryFmt": 0x02000020, "mtiSdfCharsBinaryFmtContextLen": 0x02000021,
		"mtiSdfCharsBinaryFmtContext": 0x02000022, "mtiMixedContent": 0x02000024,
		"PreDefFieldFav": 0x03000013, "PreDefField": 0x0300000B, "mtiSelfDefField": 0x03000014,
		"PreDefAttribute": 0x03000015, "SelfDefAttribute": 0x03000016,
	},
}

var rfh2Types = typeNames{"Field": tree.TypeNameValue, "BitStream": xml.BitStream}

var compactTypes = typeNames{
	"Folder": xml.Folder, "DocumentType": xml.DocumentType, "XmlDeclaration": xml.Declaration,
	"Field": xml.Field, "PCDataField": xml.Field, "CDataField": xml.CDataField, "HybridField": xml.HybridField,
	"Value": xml.Value, "PCDataValue": xml.Value, "CDataValue": xml.CDataValue, "HybridValue": xml.HybridValue,
	"Attribute": xml.Attribute, "DoubleAttribute": xml.Attribute, "SingleAttribute": xml.SingleAttribute,
	"NamespaceDecl": xml.NamespaceDecl, "DoubleNamespaceDecl": xml.NamespaceDecl,
	"SingleNamespaceDecl": xml.SingleNamespaceDecl,
	"EntityDefinition":    xml.EntityDefinition, "DoubleEntityDefinition": xml.EntityDefinition,
	"SingleEntityDefinition": xml.SingleEntityDefinition, "EntityReference": xml.EntityReference,
	"Comment": xml.Comment, "ProcessingInstruction": xml.ProcessingInstruction,
	"BitStream": xml.BitStream, "Bitstream": xml.BitStream,
	"AsisElementContent": xml.AsisElementContent, "base64Binary": xml.Base64Binary,
	"Element": xml.Element, "AnyValue": xml.AnyValue,
	"AnyPCData": xml.AnyPCData, "AnyCData": xml.AnyCData, "AnyHybrid": xml.AnyHybrid,
}

var genericTypes = typeNames{
	"AsisElementContent":          xml.GenericAsisElementContent,
	"Attribute":                   xml.GenericAttribute,
	"AttributeDef":                xml.GenericAttributeDef,
	"AttributeDefDefaultType":     xml.GenericAttributeDefDefaultType,
	"AttributeDefType":            xml.GenericAttributeDefType,
	"AttributeDefValue":           xml.GenericAttributeDefValue,
	"AttributeList":               xml.GenericAttributeList,
	"BitStream":                   xml.GenericBitStream,
	"CDataSection":                xml.GenericCDataSection,
	"Comment":                     xml.GenericComment,
	"Content":                     xml.GenericContent,
	"DocTypeComment":              xml.GenericDocTypeComment,
	"DocTypeDecl":                 xml.GenericDocTypeDecl,
	"DocTypePI":                   xml.GenericDocTypePI,
	"DocTypeWhiteSpace":           xml.GenericDocTypeWhiteSpace,
	"Element":                     xml.GenericElement,
	"ElementDef":                  xml.GenericElementDef,
	"Encoding":                    xml.GenericEncoding,
	"EntityDecl":                  xml.GenericEntityDecl,
	"EntityDeclValue":             xml.GenericEntityDeclValue,
	"EntityReferenceEnd":          xml.GenericEntityReferenceEnd,
	"EntityReferenceStart":        xml.GenericEntityReferenceStart,
	"EntityValue":                 xml.GenericEntityValue,
	"ExtSubset":                   xml.GenericExtSubset,
	"ExternalEntityDecl":          xml.GenericExternalEntityDecl,
	"ExternalParameterEntityDecl": xml.GenericExternalParameterEntityDecl,
	"IntSubset":                   xml.GenericIntSubset,
	"NamespaceDecl":               xml.GenericNamespaceDecl,
	"NotationDecl":                xml.GenericNotationDecl,
	"NotationReference":           xml.GenericNotationReference,
	"ParameterEntityDecl":         xml.GenericParameterEntityDecl,
	"ParserRoot":                  xml.GenericParserRoot,
	"ProcessingInstruction":       xml.GenericProcessingInstruction,
	"PublicId":                    xml.GenericPublicID,
	"RequestedDomain":             xml.GenericRequestedDomain,
	"Standalone":                  xml.GenericStandalone,
	"SystemId":                    xml.GenericSystemID,
	"UnparsedEntityDecl":          xml.GenericUnparsedEntityDecl,
	"Version":                     xml.GenericVersion,
	"WhiteSpace":                  xml.GenericWhiteSpace,
	"XmlDecl":                     xml.GenericXMLDecl,

	// Older names.
	"tag": xml.GenericElement, "attr": xml.GenericAttribute, "Attr": xml.GenericAttribute,
	"pcdata": xml.GenericContent, "content": xml.GenericContent,
}

// FieldType finds a field type by its exact name, such as XMLNSC.Attribute or NameValue.
func FieldType(name string) (tree.Type, bool) {
	prefix, rest, qualified := strings.Cut(name, ".")
	if !qualified {
		prefix, rest = "", name
	}
	t, ok := fieldTypes[prefix][rest]
	return t, ok && qualified == (prefix != "")
}

// FieldTypeNames gives every name that FieldType knows, in order.
func FieldTypeNames() iter.Seq[string] {
	var names []string
	for prefix, types := range fieldTypes {
		for name := range maps.Keys(types) {
			names = append(names, strings.TrimPrefix(prefix+"."+name, "."))
		}
	}
	slices.Sort(names)
	return slices.Values(names)
}

// TypeMask returns the bits of a field's type that a path with the type t
// looks at. XMLNSC's types match however the text was quoted or is to be encoded.
func TypeMask(t tree.Type) tree.Type {
	switch t {
	case xml.Field, xml.Value:
		return ^(3 | xml.Base64Binary)
	case xml.Attribute, xml.NamespaceDecl, xml.EntityDefinition:
		return ^(1 | xml.Base64Binary)
	case xml.Element, xml.AnyValue:
		return ^(tree.TypeNameValue ^ t.Generic() | xml.EitherKind | xml.AnyForm | 3 | xml.Base64Binary)
	case xml.AnyPCData, xml.AnyCData, xml.AnyHybrid:
		return ^(tree.TypeName | xml.EitherKind | xml.Base64Binary)
	case xml.Base64Binary:
		return ^tree.TypeNameValue
	}
	return ^tree.Type(0)
}
