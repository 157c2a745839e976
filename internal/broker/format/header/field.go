package header

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// A field ties an element of a folder to a member of a Go struct, both ways.
type field struct {
	name string
	get  func() tree.Value
	set  func(tree.Value) error // nil if a writer takes no notice of the field
}

func appendFields(folder *tree.Element, fields []field) (err error) {
	defer tree.Catch(&err)
	for _, f := range fields {
		folder.AppendField(f.name, f.get())
	}
	return nil
}

// computed are the fields of a structure that a flow may set, and that a writer works out itself.
var computed = []field{{name: "StrucId"}, {name: "StrucLength"}}

// readFields stores the values of a folder's children. NULL leaves a member as it is.
func readFields(folder *tree.Element, fields []field) error {
	fields = slices.Concat(fields, computed)
children:
	for child := folder.FirstChild(); child != nil; child = child.NextSibling() {
		for _, f := range fields {
			if f.name == child.Name() {
				if err := f.read(child); err != nil {
					return err
				}
				continue children
			}
		}
		return bip.New(bip.WrongType, "%s has no field %s; check its spelling and letter case", folder.Name(), child.Name())
	}
	return nil
}

// checkSpelling refuses a value whose name is nearly that of a field, in a folder that may hold other names too.
func checkSpelling(e *tree.Element, fields []field) error {
	if e.Value().IsNull() || slices.ContainsFunc(fields, func(f field) bool { return f.name == e.Name() }) {
		return nil
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	if hint := finding.DidYouMean(e.Name(), slices.Values(names)); hint != "" {
		return bip.New(bip.WrongType, "%s has no field %s%s", e.Parent().Name(), e.Name(), hint)
	}
	return nil
}

func (f field) read(element *tree.Element) error {
	value := element.Content()
	if f.set == nil || value.IsNull() {
		return nil
	}
	if err := f.set(value); err != nil {
		return bip.New(bip.WrongType, "%s.%s cannot be %s: it must be %v", element.Parent().Name(), f.name, value, err)
	}
	return nil
}

// A wanted error says what a value should have been.
type wanted string

func (w wanted) Error() string { return string(w) }

func constant(name string, value tree.Value) field {
	return field{name: name, get: func() tree.Value { return value }}
}

func integer[T ~int32](name string, member *T) field {
	return field{name, func() tree.Value { return tree.Integer(int64(*member)) }, func(v tree.Value) error {
		n, err := strconv.ParseInt(strings.TrimSpace(v.String()), 10, 32)
		if err != nil {
			return wanted("a 32-bit INTEGER")
		}
		*member = T(n)
		return nil
	}}
}

func boolean(name string, member *bool) field {
	return field{name, func() tree.Value { return tree.Boolean(*member) }, func(v tree.Value) error {
		truth, err := strconv.ParseBool(v.String())
		if err != nil {
			return wanted("a BOOLEAN")
		}
		*member = truth
		return nil
	}}
}

// padded is a text field of fixed width, which IBM shows with its blanks.
func padded(name string, member *string, width int) field {
	get := func() tree.Value {
		return character(*member + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(*member))))
	}
	return field{name, get, func(v tree.Value) error {
		text := strings.TrimRight(v.String(), " ")
		if v.Kind() == tree.KindBlob || utf8.RuneCountInString(text) > width {
			return wanted(fmt.Sprintf("a CHARACTER of at most %d characters", width))
		}
		*member = text
		return nil
	}}
}

// identifier is a BLOB of fixed width. A shorter value is filled up with zeros.
func identifier(name string, member []byte) field {
	return field{name, func() tree.Value { return tree.BlobOf(string(member)) }, func(v tree.Value) error {
		return ReadID(member, v)
	}}
}

// ReadID stores a BLOB, or the hexadecimal digits of one, in id.
func ReadID(id []byte, v tree.Value) error {
	data, ok := v.Bytes(), v.Kind() == tree.KindBlob
	if v.Kind() == tree.KindCharacter {
		var err error
		data, err = hex.DecodeString(strings.TrimSuffix(strings.TrimPrefix(v.Text(), "X'"), "'"))
		ok = err == nil
	}
	if !ok || len(data) > len(id) {
		return wanted(fmt.Sprintf("a BLOB of at most %d bytes", len(id)))
	}
	clear(id[copy(id, data):])
	return nil
}

// putDate and putTime are the two halves of one instant.
func putDate(member *time.Time) field {
	return halfOfInstant("PutDate", tree.KindDate, member, func(date time.Time) time.Time { return join(date, *member) })
}

func putTime(member *time.Time) field {
	return halfOfInstant("PutTime", tree.KindGMTTime, member, func(clock time.Time) time.Time { return join(*member, clock) })
}

func halfOfInstant(name string, kind tree.Kind, member *time.Time, with func(time.Time) time.Time) field {
	get := func() tree.Value {
		if member.IsZero() {
			return tree.Value{}
		}
		return tree.Datetime(kind, member.UTC())
	}
	return field{name, get, func(v tree.Value) error {
		if !v.Kind().IsDatetime() {
			return wanted("a " + kind.String())
		}
		*member = with(v.Time())
		return nil
	}}
}

func join(date, clock time.Time) time.Time {
	return time.Date(date.Year(), date.Month(), date.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), time.UTC)
}

// character makes a value of text that came from outside with no stated encoding.
func character(text string) tree.Value { return tree.Character(strings.ToValidUTF8(text, "\uFFFD")) }
