package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// showAll is MQIACF_ALL, in a list of attributes to show.
const showAll = 1009

// FormOf returns the form with one of IBM's MQCMD_ numbers, or nil.
func FormOf(code int32) *Form {
	for _, f := range forms {
		if code != 0 && (f.Code == code || f.copying.code == code) {
			return f
		}
	}
	return nil
}

// IsList reports whether the form's PCF parameter with an id is a list.
func (f *Form) IsList(selector mq.Selector) bool {
	a := f.Parameter(selector)
	if a == nil {
		a = f.Type.Selected(selector)
	}
	return selector == f.showList || a != nil && a.Items > 0
}

// FromPCF builds a command from a PCF message's number and parameters. An error
// is an *Error.
func FromPCF(code int32, parameters mq.Attributes) (Command, error) {
	f := FormOf(code)
	if f == nil {
		e := NotSupported("the PCF command "+mq.IntsValue(code).Text, "")
		e.Reason = mq.ErrCFHCommand
		return Command{}, e
	}
	c := Command{Verb: f.Verb, Type: cmp.Or(f.Usual, f.Type), Attributes: mq.Attributes{}, Parameters: mq.Attributes{}}
	rest := maps.Clone(parameters)
	take := func(selector mq.Selector) (mq.Value, bool) {
		value, given := rest[selector]
		delete(rest, selector)
		return value, given
	}

	if f.Naming != Unnamed {
		nameSelector := f.Type.Key.Selector
		if code == f.copying.code {
			like, given := take(f.copying.from)
			if c.Like, nameSelector = like.Text, f.copying.to; !given {
				return c, missing(&object.Attribute{Name: "LIKE", Selector: f.copying.from}, "a copy")
			}
		}
		name, given := take(nameSelector)
		if c.Name = name.Text; !given && f.Naming == Named {
			return c, missing(&object.Attribute{Name: f.Type.Key.Name, Selector: nameSelector}, "the command")
		}
	}
	if selects := f.Type.Selects; selects != nil && f.Type.Variants != nil {
		// Each family has a number of its own for ALL, which is no variant's.
		if value, given := take(selects.Selector); given && f.Type.Variant(value.Int) != nil {
			c.Type = f.Type.Variant(value.Int)
		} else if given && f.Sets() {
			return c, invalid(selects, "%s takes %s, not %d", selects.Name, selects.Range(), value.Int)
		} else if given {
			c.Type = f.Type
		}
	}
	if f.Lists() {
		show, _ := take(f.showList)
		for _, selector := range asList(show).Ints() {
			c.Show = append(c.Show, mq.Selector(selector))
		}
		c.All = c.Show == nil || slices.Contains(c.Show, showAll)
	}
	for selector, value := range rest {
		if f.IsList(selector) && !selector.IsText() {
			value = asList(value)
		}
		if p := f.Parameter(selector); p == nil && f.Sets() {
			c.Attributes[selector] = value
		} else if !f.selectsAll(p, value) {
			c.Parameters[selector] = value
		}
	}
	return c, nil
}

// asList lets one integer stand for a list of one.
func asList(value mq.Value) mq.Value {
	if value.Text == "" && value.Int != 0 {
		return mq.IntsValue(value.Int)
	}
	return value
}

// selectsAll reports whether a parameter that would narrow a display has PCF's value for ALL.
func (f *Form) selectsAll(p *object.Attribute, value mq.Value) bool {
	return p != nil && f.Lists() && slices.Contains(f.Type.Attributes, p) &&
		(p.Kind == object.Enum && p.CheckRange(value) != nil || p.Selector.IsText() && strings.TrimSpace(value.Text) == "")
}

// toPCF is the inverse of FromPCF, for events. Passwords are masked.
func (c *call) toPCF() (code int32, parameters mq.Attributes) {
	code, parameters = c.form.Code, mq.Attributes{}
	maps.Copy(parameters, c.Parameters)
	for selector, value := range c.Attributes {
		if c.Type.Selected(selector).Secret && value.Text != "" {
			value.Text = object.Mask
		}
		parameters[selector] = value
	}
	switch {
	case c.Like != "":
		code, parameters[c.form.copying.from], parameters[c.form.copying.to] = c.form.copying.code, mq.Value{Text: c.Like}, mq.Value{Text: c.Name}
	case c.Name != "" && c.Type.Key.Selector != 0:
		parameters[c.Type.Key.Selector] = mq.Value{Text: c.Name}
	}
	if c.Type != c.Type.Family() {
		parameters[c.Type.Selects.Selector] = mq.Value{Int: c.Type.Value}
	}
	return code, parameters
}
