package object

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// row builds an attribute whose default is written as in MQSC.
func row(name string, id mq.Selector, values Values, byDefault string, support Support, meaning string) *Attribute {
	a := &Attribute{Name: name, Selector: id, Values: values, Support: support, Meaning: meaning}
	var err error
	if a.Default, err = a.Parse(strings.Split(byDefault, ",")...); err != nil {
		panic("object: bad default in the table: " + err.Error())
	}
	return a
}

// key builds the attribute that holds an object's name.
func key(name string, id mq.Selector, values Values) *Attribute {
	return row(name, id, values, "", ReadOnly, "Name")
}

func (a *Attribute) alias(synonym string) *Attribute {
	a.Synonym = synonym
	return a
}

func (a *Attribute) secret() *Attribute {
	a.Secret = true
	return a
}

// startingAt returns a copy with another default.
func (a *Attribute) startingAt(byDefault string) *Attribute {
	return row(a.Name, a.Selector, a.Values, byDefault, a.Support, a.Meaning)
}

// variant builds the member of a family that selects calls word.
func variant(selects *Attribute, word, byDefault string, rows []*Attribute) *Type {
	return &Type{Value: selects.startingAt(word).Default.Int, Default: byDefault, Attributes: rows}
}

func (t *Type) identifiedBy(rows ...*Attribute) *Type {
	t.Identity = append(t.Identity, rows...)
	return t
}

// family joins variants under t.
func family(t *Type, variants ...*Type) *Type {
	t.Variants = variants
	for _, variant := range variants {
		variant.family, variant.Key, variant.Selects, variant.Code, variant.Noun = t, t.Key, t.Selects, t.Code, t.Noun
		if variant.Keyword == "" {
			variant.Keyword = t.Keyword
		}
		for _, a := range variant.Attributes {
			if t.Selected(a.Selector) == nil {
				t.Attributes = append(t.Attributes, a)
			}
		}
	}
	return t
}

// pick returns the rows of a table that keywords names, in the table's order.
func pick(table []*Attribute, keywords string) []*Attribute {
	wanted := strings.Fields(keywords)
	return slices.DeleteFunc(slices.Clone(table), func(a *Attribute) bool { return !slices.Contains(wanted, a.Name) })
}

// without is the complement of pick.
func without(table []*Attribute, keywords string) []*Attribute {
	unwanted := pick(table, keywords)
	return slices.DeleteFunc(slices.Clone(table), func(a *Attribute) bool { return slices.Contains(unwanted, a) })
}

// with returns a table in which rows replace those of the same name, or follow.
func with(table []*Attribute, rows ...*Attribute) []*Attribute {
	table = slices.Clone(table)
	for _, a := range rows {
		if i := slices.IndexFunc(table, func(old *Attribute) bool { return old.Name == a.Name }); i >= 0 {
			table[i] = a
		} else {
			table = append(table, a)
		}
	}
	return table
}

func listOf(most int, values Values) Values {
	values.Items = most
	return values
}

func byteString(length int32) Values { return Values{Kind: Bytes, Max: length} }

func integer(low, high int32, special ...Choice) Values {
	return Values{Kind: Integer, Min: low, Max: high, Choices: special}
}

func enum(choices []Choice) Values { return Values{Kind: Enum, Choices: choices} }

func onOrOff(word string) Values {
	return Values{Kind: Switch, Choices: []Choice{{word, 1}, {"NO" + word, 0}}}
}

func text(length int32) Values { return Values{Kind: Text, Max: length} }

// Sets of values that several attributes share.
var (
	anyCount      = integer(0, 999_999_999)
	digit         = integer(0, 9)
	percentage    = integer(0, 100)
	objectName    = Values{Kind: Name, Max: MaxNameLength}
	yesOrNo       = enum([]Choice{{"YES", 1}, {"NO", 0}})
	inhibit       = enum([]Choice{{"ENABLED", 0}, {"DISABLED", 1}})
	event         = enum([]Choice{{"ENABLED", 1}, {"DISABLED", 0}})
	collection    = enum([]Choice{{"QMGR", -3}, {"ON", 1}, {"OFF", 0}})
	control       = enum([]Choice{{"MANUAL", mq.ControlManual}, {"QMGR", mq.ControlManager}, {"STARTONLY", mq.ControlStartOnly}})
	channelEvents = enum([]Choice{{"DISABLED", 0}, {"ENABLED", 1}, {"EXCEPTION", 2}})
	monitoring    = enum([]Choice{{"QMGR", -3}, {"OFF", 0}, {"LOW", 17}, {"MEDIUM", 33}, {"HIGH", 65}})
)

// Rows that several types share.
var (
	alterationDate = row("ALTDATE", mq.AttrAlterationDate, text(12), "", ReadOnly, "Date of the last change")
	alterationTime = row("ALTTIME", mq.AttrAlterationTime, text(8), "", ReadOnly, "Time of the last change")
	creationDate   = row("CRDATE", mq.AttrCreationDate, text(12), "", ReadOnly, "Date of creation")
	creationTime   = row("CRTIME", mq.AttrCreationTime, text(8), "", ReadOnly, "Time of creation")
	custom         = row("CUSTOM", 2119, text(128), "", DefaultOnly, "Settings that have no attribute of their own")
	cluster        = row("CLUSTER", mq.AttrClusterName, objectName, "", Dormant, "Cluster that shares the object")
	clusterList    = row("CLUSNL", 2030, objectName, "", Dormant, "Namelist of clusters that share the object")
)

func description(id mq.Selector) *Attribute {
	return row("DESCR", id, text(64), "", Stored, "Description")
}
