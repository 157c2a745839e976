package mq

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// A Selector names an attribute. Its value is IBM's MQIA_, MQCA_ or MQBACF_
// number, which is also the attribute's PCF parameter id.
type Selector int32

// IsText reports whether the attribute is a string, or a list of strings.
func (s Selector) IsText() bool { return s > 2000 && !s.IsBytes() }

// IsBytes reports whether the attribute is a byte string.
func (s Selector) IsBytes() bool { return s > 6000 && s <= 8000 }

// Attributes holds attribute values by selector.
type Attributes map[Selector]Value

// A Value is an integer or a string, as its selector says. Lists and byte
// strings are packed into Text, which keeps a Value small and lets == compare it.
type Value struct {
	Int  int32  `json:"int,omitempty"`
	Text string `json:"text,omitempty"`
}

// No attribute may hold a control character, so one can separate a list's items.
const listSeparator = "\n"

// ListValue returns a list of strings, such as a namelist's names.
func ListValue(items ...string) Value { return Value{Text: strings.Join(items, listSeparator)} }

// List returns the items of a ListValue.
func (v Value) List() []string {
	if v.Text == "" {
		return nil
	}
	return strings.Split(v.Text, listSeparator)
}

// IntsValue returns a list of integers.
func IntsValue(numbers ...int32) Value {
	items := make([]string, len(numbers))
	for i, n := range numbers {
		items[i] = strconv.Itoa(int(n))
	}
	return ListValue(items...)
}

// Ints returns the numbers of an IntsValue.
func (v Value) Ints() []int32 {
	var numbers []int32
	for _, item := range v.List() {
		if n, err := strconv.ParseInt(item, 10, 32); err == nil {
			numbers = append(numbers, int32(n))
		}
	}
	return numbers
}

// BytesValue returns a byte string. Its Text is the bytes in hexadecimal.
func BytesValue(data []byte) Value { return Value{Text: strings.ToUpper(hex.EncodeToString(data))} }

// Bytes returns the bytes of a BytesValue, or nil for any other value.
func (v Value) Bytes() []byte {
	data, err := hex.DecodeString(v.Text)
	if err != nil {
		return nil
	}
	return data
}
