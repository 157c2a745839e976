// Package object describes the queue manager's object types: for each
// attribute its MQSC name, PCF id, values, default, and what Sluice does with
// it. MQSC, the command layer and the reference pages are views of these tables.
package object

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// A Type is one kind of object. Its table must not be changed.
//
// A family, such as Queue or Channel, has variants that share one set of names
// and differ in their attributes. The family's table is the union of theirs.
type Type struct {
	Keyword    string     // as MQSC spells it
	Synonyms   []string   // MQSC's abbreviations of the keyword
	Noun       string     // for messages
	Code       int32      // IBM's MQOT_ number
	Key        *Attribute // holds the object's name
	Default    string     // the object that lends a definition the attributes it omits
	Attributes []*Attribute
	Required   []*Attribute // may not be left blank, except in the default object
	Identity   []*Attribute // with the name, these tell one object from another
	Unshown    string       // keywords that DISPLAY accepts, as IBM MQ does, and for which Sluice has nothing

	Variants []*Type    // of a family
	Selects  *Attribute // of a family and its variants: says which variant an object is
	Value    int32      // of a variant: its value of Selects
	family   *Type
}

// Family returns the family of a variant, and any other type itself.
func (t *Type) Family() *Type { return cmp.Or(t.family, t) }

// Variant returns the member of t's family with a value of Selects, or nil.
func (t *Type) Variant(value int32) *Type {
	for _, variant := range t.Family().Variants {
		if variant.Value == value {
			return variant
		}
	}
	return nil
}

// Worded returns the member of t's family that Selects calls word, or nil.
func (t *Type) Worded(word string) *Type {
	value, err := t.Selects.Parse(word)
	if err != nil {
		return nil
	}
	return t.Variant(value.Int)
}

// Members returns the variants of a family, and any other type alone.
func (t *Type) Members() []*Type {
	if t.Variants == nil {
		return []*Type{t}
	}
	return t.Variants
}

// String names the type as MQSC does: QLOCAL, or CHANNEL CHLTYPE(SDR).
func (t *Type) String() string {
	if t.family == nil || t.Keyword != t.family.Keyword {
		return t.Keyword
	}
	return t.Keyword + " " + t.Selects.Clause(mq.Value{Int: t.Value})
}

// ID returns what tells an object from the others of its family: for most
// types, its name.
func (d Definition) ID() string {
	parts := []string{d.Name()}
	for _, a := range d.Type.Identity {
		parts = append(parts, a.Format(d.Attributes[a.Selector]))
	}
	return strings.Join(parts, "\n")
}

// Of returns the exact type of an object of t's family, or nil.
func (t *Type) Of(attributes mq.Attributes) *Type {
	if t.Selects == nil {
		return t
	}
	return t.Variant(attributes[t.Selects.Selector].Int)
}

// Defaults returns a fresh map of every settable attribute.
func (t *Type) Defaults() mq.Attributes {
	defaults := make(mq.Attributes, len(t.Attributes))
	for _, a := range t.Attributes {
		if a.Support != ReadOnly {
			defaults[a.Selector] = a.Default
		}
	}
	return defaults
}

// Named returns the attribute that an upper-case MQSC keyword names, or nil.
func (t *Type) Named(keyword string) *Attribute {
	for _, a := range t.Attributes {
		if a.Answers(keyword) {
			return a
		}
	}
	return nil
}

// Selector returns the PCF id of an attribute that the table is known to have.
func (t *Type) Selector(keyword string) mq.Selector { return t.Named(keyword).Selector }

// Pick returns the attributes that keywords names, in the table's order.
func (t *Type) Pick(keywords string) []*Attribute { return pick(t.Attributes, keywords) }

// Selected returns the attribute with a PCF id, or nil.
func (t *Type) Selected(selector mq.Selector) *Attribute {
	for _, a := range t.Attributes {
		if a.Selector == selector {
			return a
		}
	}
	return nil
}

// MaxNameLength is the longest name of a queue or a queue manager.
const MaxNameLength = 48

// CheckName reports why name breaks IBM's rules for naming an object.
func CheckName(name string) error { return checkName(name, MaxNameLength) }

func checkName(name string, longest int) error {
	if name == "" {
		return errors.New("a name needs at least one character")
	}
	for _, r := range name {
		if !strings.ContainsRune(nameCharacters, r) {
			return fmt.Errorf("a name may hold letters, digits and . / _ %%, but not %q", r)
		}
	}
	if len(name) > longest {
		return fmt.Errorf("a name has at most %d characters, not %d", longest, len(name))
	}
	return nil
}

const nameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789./_%"
