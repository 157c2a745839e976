package xml

import "github.com/sluicemq/sluice/internal/broker/tree"

// A role is what a field type means to the writer, whatever the dialect.
type role uint8

const (
	noRole role = iota
	roleElement
	roleAttribute
	roleNamespace
	roleText
	roleCData
	roleRaw
	roleComment
	roleInstruction
	roleReference
	roleReferenceStart
	roleReferenceEnd
	roleDeclaration
	roleDoctype
)

func (d Dialect) role(e *tree.Element) role {
	if t := e.Type(); (t == Folder || t == Field && d == Compact) && e.Namespace() != XMLNSNamespace {
		return roleElement
	}
	return d.rarerRole(e)
}

func (d Dialect) rarerRole(e *tree.Element) role {
	switch t := e.Type(); {
	case (t == Folder || t == Field) && e.Namespace() == XMLNSNamespace:
		return roleNamespace // it lost its type in a copy to another parser, and can be nothing else
	case d != Compact:
		return genericRole(t)
	case t == AsisElementContent && e.Name() != "":
		return roleElement
	default:
		return compactRole(t)
	}
}

func compactRole(t tree.Type) role {
	if t == Base64Binary {
		return roleElement
	}
	switch t &^ Base64Binary {
	case Folder, Field, CDataField, HybridField, Element:
		return roleElement
	case Attribute, SingleAttribute:
		return roleAttribute
	case NamespaceDecl, SingleNamespaceDecl:
		return roleNamespace
	case Value, HybridValue:
		return roleText
	case CDataValue:
		return roleCData
	case BitStream, AsisElementContent:
		return roleRaw
	case Comment:
		return roleComment
	case ProcessingInstruction:
		return roleInstruction
	case EntityReference:
		return roleReference
	case Declaration:
		return roleDeclaration
	case DocumentType:
		return roleDoctype
	}
	return noRole
}

func genericRole(t tree.Type) role {
	switch t {
	case GenericAttribute:
		return roleAttribute
	case GenericNamespaceDecl:
		return roleNamespace
	case GenericContent, GenericWhiteSpace, GenericEntityValue:
		return roleText
	case GenericCDataSection:
		return roleCData
	case GenericBitStream, GenericAsisElementContent:
		return roleRaw
	case GenericComment:
		return roleComment
	case GenericProcessingInstruction:
		return roleInstruction
	case GenericEntityReferenceStart:
		return roleReferenceStart
	case GenericEntityReferenceEnd:
		return roleReferenceEnd
	case GenericXMLDecl:
		return roleDeclaration
	case GenericDocTypeDecl:
		return roleDoctype
	}
	return noRole
}

func (r role) inStartTag() bool { return r == roleAttribute || r == roleNamespace }
