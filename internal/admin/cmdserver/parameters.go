package cmdserver

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sluicemq/sluice/internal/admin/command"
	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/mq"
)

// A badParameter is a failure that names the parameter at fault.
type badParameter struct {
	id mq.Selector
	error
}

func (b badParameter) Unwrap() error { return b.error }

func refuse(id mq.Selector, reason mq.Reason, format string, args ...any) error {
	return badParameter{id, mq.Errorf(reason, "parameter %d %s", id, fmt.Sprintf(format, args...))}
}

// faults gives each type of parameter its reasons for an id that it cannot have, and for one that is repeated.
var faults = map[pcf.Type]struct{ unknown, repeated mq.Reason }{
	pcf.TypeInt:         {mq.ErrCFINParameter, mq.ErrCFINDuplicate},
	pcf.TypeIntList:     {mq.ErrCFILParameter, mq.ErrCFILDuplicate},
	pcf.TypeText:        {mq.ErrCFSTParameter, mq.ErrCFSTDuplicate},
	pcf.TypeTextList:    {mq.ErrCFSLParameter, mq.ErrCFSLDuplicate},
	pcf.TypeBytes:       {mq.ErrCFBSParameter, mq.ErrCFBSDuplicate},
	pcf.TypeIntFilter:   {mq.ErrCFIFParameter, mq.ErrTooManyFilters},
	pcf.TypeTextFilter:  {mq.ErrCFSFParameter, mq.ErrTooManyFilters},
	pcf.TypeBytesFilter: {mq.ErrCFBFParameter, mq.ErrTooManyFilters},
	pcf.TypeGroup:       {unknown: mq.ErrCFGRParameter},
	pcf.TypeInt64:       {unknown: mq.ErrStructureType},
	pcf.TypeInt64List:   {unknown: mq.ErrStructureType},
}

func unknown(p pcf.Parameter) error {
	return refuse(p.ID, faults[p.Type].unknown, "is not one that the command takes, or not of that type")
}

func repeated(p pcf.Parameter) error {
	return refuse(p.ID, faults[p.Type].repeated, "is one too many")
}

// expect checks that parameters have exactly the ids and types wanted.
func expect(parameters pcf.Parameters, wanted ...pcf.Parameter) error {
	for i, p := range parameters {
		if want, _ := pcf.Parameters(wanted).Find(p.ID); want.Type != p.Type {
			return unknown(p)
		}
		if _, earlier := parameters[:i].Find(p.ID); earlier {
			return repeated(p)
		}
	}
	for _, want := range wanted {
		if _, given := parameters.Find(want.ID); !given {
			return refuse(want.ID, mq.ErrTooFewParameters, "is missing")
		}
	}
	return nil
}

func commandOf(code int32, parameters pcf.Parameters) (command.Command, error) {
	form := command.FormOf(code)
	if form == nil {
		return command.FromPCF(code, nil)
	}
	values := mq.Attributes{}
	var where *command.Filter
	for _, p := range parameters {
		value, err := valueOf(p, form.IsList(p.ID))
		_, seen := values[p.ID]
		switch isFilter := p.Type == pcf.TypeIntFilter || p.Type == pcf.TypeTextFilter || p.Type == pcf.TypeBytesFilter; {
		case err != nil:
			return command.Command{}, err
		case isFilter && where != nil, !isFilter && seen:
			return command.Command{}, repeated(p)
		case isFilter:
			where = &command.Filter{Selector: p.ID, Operator: command.Operator(p.Operator), Value: value}
		default:
			values[p.ID] = value
		}
	}
	c, err := command.FromPCF(code, values)
	c.Where = where
	return c, err
}

// valueOf checks that a parameter's structure suits its id.
func valueOf(p pcf.Parameter, isList bool) (mq.Value, error) {
	isInt := p.ID > 0 && !p.ID.IsText() && !p.ID.IsBytes()
	switch {
	case isInt && (p.Type == pcf.TypeInt || p.Type == pcf.TypeIntFilter):
		return mq.Value{Int: p.Int()}, nil
	case isInt && p.Type == pcf.TypeIntList && isList:
		numbers := make([]int32, len(p.Ints))
		for i, n := range p.Ints {
			numbers[i] = int32(n)
		}
		return mq.IntsValue(numbers...), nil
	case p.ID.IsBytes() && (p.Type == pcf.TypeBytes || p.Type == pcf.TypeBytesFilter):
		return mq.BytesValue(p.Bytes()), nil
	case p.ID.IsText() && (p.Type == pcf.TypeText || p.Type == pcf.TypeTextFilter || p.Type == pcf.TypeTextList && isList):
		items := slices.DeleteFunc(p.Texts(), func(item string) bool { return item == "" })
		if slices.ContainsFunc(items, func(item string) bool { return strings.ContainsFunc(item, unicode.IsControl) }) {
			return mq.Value{}, refuse(p.ID, mq.ErrAttributeValue, "holds a control character")
		}
		return mq.ListValue(items...), nil
	}
	return mq.Value{}, unknown(p)
}

func parametersOf(response command.Response) (parameters pcf.Parameters) {
	for a, value := range response.Fields() {
		parameters = append(parameters, pcf.Attribute(a, value))
	}
	return parameters
}
