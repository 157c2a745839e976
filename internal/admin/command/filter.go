package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// A Filter is the condition of WHERE. For a list, Value is one item.
type Filter struct {
	Selector mq.Selector
	Operator Operator
	Value    mq.Value
}

// An Operator is one of IBM's MQCFOP_ numbers.
type Operator int32

// The operators. The first six are made of the bits of Less, Equal and Greater.
const (
	Less            Operator = 1
	Equal           Operator = 2
	NotGreater      Operator = 3
	Greater         Operator = 4
	NotEqual        Operator = 5
	NotLess         Operator = 6
	Contains        Operator = 10
	Excludes        Operator = 13
	Like            Operator = 18
	NotLike         Operator = 21
	ContainsGeneric Operator = 26
	ExcludesGeneric Operator = 29

	ofList    Operator = 8
	ofPattern Operator = 16
)

// Operators gives each operator by its MQSC keyword.
var Operators = map[string]Operator{
	"LT": Less, "EQ": Equal, "LE": NotGreater, "GT": Greater, "NE": NotEqual, "GE": NotLess,
	"CT": Contains, "EX": Excludes, "LK": Like, "NL": NotLike, "CTG": ContainsGeneric, "EXG": ExcludesGeneric,
}

// Filterable returns the attribute with a PCF id on which the form can filter, or nil.
func (f *Form) Filterable(selector mq.Selector) *object.Attribute {
	for _, a := range f.Shows() {
		if a.Selector == selector && !a.Secret {
			return a
		}
	}
	return nil
}

// Shows returns every attribute that the form can show.
func (f *Form) Shows() []*object.Attribute {
	return slices.DeleteFunc(slices.Concat([]*object.Attribute{f.Type.Key, f.Type.Selects}, f.Type.Attributes), func(a *object.Attribute) bool { return a == nil })
}

func (f *Filter) check(form *Form) error {
	a := form.Filterable(f.Selector)
	if a == nil || form.Verb != Display {
		return fmt.Errorf("%s %s cannot filter on the attribute with the PCF id %d", form.Verb, form.Type.Keyword, f.Selector)
	}
	allowed := "EQ NE LT LE GT GE"
	switch {
	case a.Items > 0 && f.Selector.IsText():
		allowed = "CT EX CTG EXG"
	case a.Items > 0, a.Kind == object.Flags:
		allowed = "CT EX"
	case f.Selector.IsText():
		allowed += " LK NL"
	case a.Kind != object.Integer:
		allowed = "EQ NE"
	}
	words := strings.Fields(allowed)
	if !slices.ContainsFunc(words, func(word string) bool { return Operators[word] == f.Operator }) {
		return fmt.Errorf("the operators for %s are %s", a.Name, strings.Join(words, ", "))
	}
	if f.Operator&ofPattern != 0 && !strings.HasSuffix(f.Value.Text, "*") {
		return fmt.Errorf("a generic value for %s must end in *", a.Name)
	}
	return nil
}

// passes is false for an object that lacks the attribute, whatever the operator.
func (f *Filter) passes(d object.Definition) bool {
	value, has := d.Attributes[f.Selector]
	if !has || d.Type.Selected(f.Selector) == nil && f.Selector != d.Type.Key.Selector && (d.Type.Selects == nil || f.Selector != d.Type.Selects.Selector) {
		return false
	}
	fits := func(text string) bool {
		return text == f.Value.Text || f.Operator&ofPattern != 0 && Matches(f.Value.Text, text)
	}
	var order int
	switch {
	case f.Operator&ofList != 0 && !f.Selector.IsText():
		return (slices.Contains(value.Ints(), f.Value.Int) || value.Int&f.Value.Int != 0) == (f.Operator&Equal != 0)
	case f.Operator&ofList != 0:
		return slices.ContainsFunc(value.List(), fits) == (f.Operator&Equal != 0)
	case f.Operator&ofPattern != 0:
		return fits(value.Text) == (f.Operator&Equal != 0)
	default:
		order = cmp.Or(cmp.Compare(value.Int, f.Value.Int), cmp.Compare(value.Text, f.Value.Text))
	}
	return f.Operator&[]Operator{Less, Equal, Greater}[order+1] != 0
}
