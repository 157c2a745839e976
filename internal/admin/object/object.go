// Package object describes the queue manager's object types: for each
// attribute its MQSC name, PCF id, values, default, and what Sluice does with
// it. MQSC, the command layer and the reference pages are views of these tables.
package object

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
		if slices.Contains(a.Keywords(), keyword) {
			return a
		}
	}
	return nil
}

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
func CheckName(name string) error {
	if name == "" {
		return errors.New("a name needs at least one character")
	}
	for _, r := range name {
		if !strings.ContainsRune(nameCharacters, r) {
			return fmt.Errorf("a name may hold letters, digits and . / _ %%, but not %q", r)
		}
	}
	if len(name) > MaxNameLength {
		return fmt.Errorf("a name has at most %d characters, not %d", MaxNameLength, len(name))
	}
	return nil
}

const nameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789./_%"
