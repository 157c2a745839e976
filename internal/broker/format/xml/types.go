package xml

import "github.com/sluicemq/sluice/internal/broker/tree"

// XMLNSC's field types.
const (
	Folder                 tree.Type = 0x01000000
	DocumentType           tree.Type = 0x01000300
	Declaration            tree.Type = 0x01000400
	Value                  tree.Type = 0x02000000
	CDataValue             tree.Type = 0x02000001
	HybridValue            tree.Type = 0x02000002
	EntityReference        tree.Type = 0x02000100
	Field                  tree.Type = 0x03000000
	CDataField             tree.Type = 0x03000001
	HybridField            tree.Type = 0x03000002
	Attribute              tree.Type = 0x03000100
	SingleAttribute        tree.Type = 0x03000101
	SingleNamespaceDecl    tree.Type = 0x03000102
	NamespaceDecl          tree.Type = 0x03000103
	BitStream              tree.Type = 0x03000200
	EntityDefinition       tree.Type = 0x03000300
	SingleEntityDefinition tree.Type = 0x03000301
	Comment                tree.Type = 0x03000400
	ProcessingInstruction  tree.Type = 0x03000401
	AsisElementContent     tree.Type = 0x03000600

	// Base64Binary is added to the type of a field or an attribute, or stands alone for a field.
	Base64Binary tree.Type = 0x00000010
)

// These are for paths: each matches several of XMLNSC's types, and no parsed field has one.
const (
	Element   = Folder | EitherKind | AnyForm // a Folder or any Field
	AnyValue  = Value | EitherKind | AnyForm  // any Field or any Value
	AnyPCData = Value | EitherKind
	AnyCData  = CDataValue | EitherKind
	AnyHybrid = HybridValue | EitherKind

	// EitherKind also matches what has both a name and a value.
	EitherKind tree.Type = 0x00010000
	// AnyForm matches text whether or not it is CDATA.
	AnyForm tree.Type = 0x00020000
)

// The field types of XMLNS and XML, which IBM calls the generic XML parsers.
const (
	GenericElement      tree.Type = 0x01000000
	GenericContent      tree.Type = 0x02000000
	GenericCDataSection tree.Type = 0x02000001
	GenericAttribute    tree.Type = 0x03000000

	GenericParserRoot                  tree.Type = 0x01000010
	GenericNotationDecl                tree.Type = 0x05000008
	GenericEntityDecl                  tree.Type = 0x05000011
	GenericUnparsedEntityDecl          tree.Type = 0x05000012
	GenericExternalEntityDecl          tree.Type = 0x05000014
	GenericXMLDecl                     tree.Type = 0x05000018
	GenericDocTypeDecl                 tree.Type = 0x05000020
	GenericIntSubset                   tree.Type = 0x05000021
	GenericExtSubset                   tree.Type = 0x05000022
	GenericAttributeList               tree.Type = 0x05000024
	GenericAttributeDef                tree.Type = 0x05000028
	GenericExternalParameterEntityDecl tree.Type = 0x05000040
	GenericParameterEntityDecl         tree.Type = 0x05000080

	GenericWhiteSpace              tree.Type = 0x06000002
	GenericPublicID                tree.Type = 0x06000004
	GenericSystemID                tree.Type = 0x06000008
	GenericNotationReference       tree.Type = 0x06000010
	GenericVersion                 tree.Type = 0x06000011
	GenericEncoding                tree.Type = 0x06000012
	GenericStandalone              tree.Type = 0x06000014
	GenericComment                 tree.Type = 0x06000018
	GenericEntityReferenceStart    tree.Type = 0x06000020
	GenericEntityReferenceEnd      tree.Type = 0x06000021
	GenericDocTypeComment          tree.Type = 0x06000022
	GenericEntityValue             tree.Type = 0x06000024
	GenericAsisElementContent      tree.Type = 0x06000028
	GenericBitStream               tree.Type = 0x06000030
	GenericEntityDeclValue         tree.Type = 0x06000041
	GenericAttributeDefValue       tree.Type = 0x06000042
	GenericAttributeDefDefaultType tree.Type = 0x06000044
	GenericDocTypeWhiteSpace       tree.Type = 0x06000080

	GenericProcessingInstruction tree.Type = 0x07000002
	GenericElementDef            tree.Type = 0x07000004
	GenericDocTypePI             tree.Type = 0x07000008
	GenericAttributeDefType      tree.Type = 0x07000010
	GenericRequestedDomain       tree.Type = 0x07000011
	GenericNamespaceDecl         tree.Type = 0x07000012
)
