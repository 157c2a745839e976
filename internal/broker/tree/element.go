package tree

import (
	"strings"
	"weak"
)

// Type holds IBM's field type bits: a generic type in the top byte, and below
// it bits whose meaning belongs to the element's parser.
type Type uint32

// The generic types.
const (
	TypeName      Type = 0x01000000
	TypeValue     Type = 0x02000000
	TypeNameValue Type = 0x03000000
)

// TypeSpecial marks what has a meaning only to its own parser, such as a DTD.
const TypeSpecial Type = 0x04000000

// Generic returns t without the bits that belong to a parser.
func (t Type) Generic() Type { return t & TypeNameValue }

// An Element is a node of a tree. The methods that navigate or read a value
// accept a nil Element and return nil or NULL, so that paths can be chained.
type Element struct {
	parent, first, last, next, previous *Element

	name, namespace string
	value           Value

	arena     *Arena
	extra     *extra
	epoch     uint64
	typ       Type
	depth     uint16
	pinned    bool
	deleted   bool
	mixed     bool // it may have children that have only a value
	uncharged bool // its memory no longer counts: see Discard
}

// extra holds what few elements need.
type extra struct {
	parser           string
	source           Source
	rest             Source // of the children after the last that is built
	shelved          weak.Pointer[Element]
	shelvings        uint8 // how often it may yet be shelved
	discardedCursors uint8
	isMessage        bool
	pending          bool       // the children are still to come, from origin or else from source
	conversion       Conversion // of those from origin

	origin                 *Element
	copies                 *Element // the first element whose origin is this one
	nextCopy, previousCopy *Element
	cursors                *cursor
	index                  index
}

func (e *Element) more() *extra {
	if e.extra == nil {
		e.extra = e.arena.extras.take(e.arena, &spareExtras)
	}
	return e.extra
}

// Arena returns the arena that e came from.
func (e *Element) Arena() *Arena { return e.arena }

// Type returns the field type.
func (e *Element) Type() Type { return e.typ }

// Name returns the local name.
func (e *Element) Name() string { return e.name }

// Namespace returns the namespace URI, or "".
func (e *Element) Namespace() string { return e.namespace }

// Value returns the element's own value.
func (e *Element) Value() Value {
	if e == nil {
		return Value{}
	}
	return e.value
}

// Deleted reports whether e was destroyed by Delete or Clear.
func (e *Element) Deleted() bool { return e.deleted }

// IsMessage reports whether e is the root of a message.
func (e *Element) IsMessage() bool { return e != nil && e.extra != nil && e.extra.isMessage }

// Parent returns nil for a root and for a detached element.
func (e *Element) Parent() *Element {
	if e == nil {
		return nil
	}
	return e.parent
}

// NextSibling returns nil for the last child.
// In a large body it may build more of the tree.
func (e *Element) NextSibling() *Element {
	if e == nil {
		return nil
	}
	if e.next == nil {
		e.parent.extend()
	}
	return e.next
}

// PreviousSibling returns nil for the first child.
func (e *Element) PreviousSibling() *Element {
	if e == nil {
		return nil
	}
	return e.previous
}

// FirstChild fills e if need be, and returns nil if it has no children.
func (e *Element) FirstChild() *Element {
	if e == nil {
		return nil
	}
	if e.extra != nil {
		e.load()
	}
	return e.first
}

// LastChild builds all the children of e, and returns nil if it has no children.
func (e *Element) LastChild() *Element {
	if e == nil {
		return nil
	}
	e.finish()
	return e.last
}

// Child returns the first child with the name and no namespace, or nil.
func (e *Element) Child(name string) *Element {
	return e.Find(&Match{Name: name}, 1)
}

// Parser names the parser that e belongs to: the nearest one set on e or above
// it. It is "" in a plain tree.
func (e *Element) Parser() string {
	for ; e != nil; e = e.parent {
		if parser := e.ownParser(); parser != "" {
			return parser
		}
	}
	return ""
}

func (e *Element) ownParser() string {
	if e.extra == nil {
		return ""
	}
	return e.extra.parser
}

// SetParser gives e, and what is below it, to the named parser.
func (e *Element) SetParser(name string) {
	e.parent.willChange()
	e.more().parser = name
}

// SetValue sets the value and leaves the type alone.
func (e *Element) SetValue(v Value) {
	e.parent.willChange()
	e.recharge()
	e.arena.Charge(len(v.text) - len(e.value.text))
	e.value = e.arena.own(v)
}

// SetType sets the field type.
func (e *Element) SetType(t Type) { e.SetIdentity(t, e.namespace, e.name) }

// SetIdentity sets the type, the namespace and the name.
func (e *Element) SetIdentity(t Type, namespace, name string) {
	p := e.parent
	p.willChange()
	e.recharge()
	e.arena.Charge(len(name) - len(e.name))
	p.leaving(e)
	if e.arena.Lasting {
		namespace, name = strings.Clone(namespace), strings.Clone(name)
	}
	e.typ, e.namespace, e.name = t, namespace, name
	if p != nil && t.Generic() == TypeValue {
		p.mixed = true
	}
	p.arrived(e)
}

// Append adds a last child.
func (e *Element) Append(t Type, namespace, name string, v Value) *Element {
	e.willChange()
	if e.extra != nil {
		e.finish()
	}
	return e.insert(e.last, t, namespace, name, v)
}

// Prepend adds a first child.
func (e *Element) Prepend(t Type, namespace, name string, v Value) *Element {
	e.willChange()
	return e.insert(nil, t, namespace, name, v)
}

// InsertAfter adds a next sibling. The element must have a parent.
func (e *Element) InsertAfter(t Type, namespace, name string, v Value) *Element {
	e.parent.willChange()
	return e.parent.insert(e, t, namespace, name, v)
}

// InsertBefore adds a previous sibling. The element must have a parent.
func (e *Element) InsertBefore(t Type, namespace, name string, v Value) *Element {
	e.parent.willChange()
	return e.parent.insert(e.previous, t, namespace, name, v)
}

// AppendFolder adds a last child of type Name.
func (e *Element) AppendFolder(name string) *Element {
	return e.Append(TypeName, "", name, Value{})
}

// AppendField adds a last child of type NameValue.
func (e *Element) AppendField(name string, v Value) *Element {
	return e.Append(TypeNameValue, "", name, v)
}

// Folder returns the child with the name, and appends it if there is none.
func (e *Element) Folder(name string) *Element {
	if child := e.Child(name); child != nil {
		return child
	}
	return e.AppendFolder(name)
}

func (e *Element) insert(after *Element, t Type, namespace, name string, v Value) *Element {
	a, bytes := e.arena, elementBytes+len(name)+len(v.text)
	var c *Element
	if free := a.elements.free; len(free) > 0 && a.used+bytes <= a.Limit && e.depth < MaxDepth {
		c, a.elements.free = &free[0], free[1:] // newElement, without the calls
		c.arena, c.depth = a, e.depth+1
		a.used += bytes
	} else {
		c = a.newElement(e.depth+1, bytes)
	}
	c.typ, c.name, c.value, c.epoch = t, name, v, e.epoch
	if namespace != "" {
		c.namespace = namespace
	}
	if a.Lasting {
		c.namespace, c.name, c.value = strings.Clone(c.namespace), strings.Clone(c.name), a.own(c.value)
	}
	if after == nil || after != e.last || e.extra != nil || t.Generic() == TypeValue {
		e.link(after, c)
	} else { // the commonest case by far
		c.parent, c.previous, after.next, e.last = e, after, c, c
	}
	return c
}

func (e *Element) link(after, c *Element) {
	c.parent, c.previous = e, after
	if c.typ.Generic() == TypeValue {
		e.mixed = true
	}
	if after == nil {
		c.next, e.first = e.first, c
	} else {
		c.next, after.next = after.next, c
	}
	if c.next == nil {
		e.last = c
	} else {
		c.next.previous = c
	}
	if e.extra != nil {
		e.arrived(c)
	}
}
