// Package pcf reads and writes Programmable Command Format: the messages of
// IBM's administration commands, their responses, and events.
package pcf

import (
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// Values of a descriptor's Format field.
const (
	FormatAdmin = "MQADMIN"
	FormatEvent = "MQEVENT"
	FormatUser  = "MQPCF"
)

// IsFormat reports whether a message of this format holds PCF.
func IsFormat(format string) bool {
	return format == FormatAdmin || format == FormatEvent || format == FormatUser
}

// A Type is an MQCFT_ value: what a message or a parameter is.
type Type int32

// The types of message.
const (
	TypeCommand   Type = 1
	TypeResponse  Type = 2
	TypeEvent     Type = 7
	TypeUser      Type = 8
	TypeCommandXR Type = 16
)

// The types of parameter.
const (
	TypeInt         Type = 3  // MQCFIN
	TypeText        Type = 4  // MQCFST
	TypeIntList     Type = 5  // MQCFIL
	TypeTextList    Type = 6  // MQCFSL
	TypeBytes       Type = 9  // MQCFBS
	TypeIntFilter   Type = 13 // MQCFIF
	TypeTextFilter  Type = 14 // MQCFSF
	TypeBytesFilter Type = 15 // MQCFBF
	TypeGroup       Type = 20 // MQCFGR
	TypeInt64       Type = 23 // MQCFIN64
	TypeInt64List   Type = 25 // MQCFIL64
)

// Completion codes.
const (
	OK      = 0
	Warning = 1
	Failed  = 2
)

// A Message is an MQCFH and the parameters after it.
type Message struct {
	Type           Type
	Version        int32 // 0 is written as the lowest that the parameters allow
	Command        int32
	SequenceNumber int32 // 0 is written as 1
	NotLast        bool  // more messages of the same set follow
	CompletionCode int32
	Reason         mq.Reason
	Parameters     Parameters
}

// A Parameter is one structure. Its Type says which field holds its value; one
// that is not a list has exactly one item there.
type Parameter struct {
	Type     Type
	ID       mq.Selector
	Operator int32 // of a filter: an MQCFOP_ value
	Ints     []int64
	Strings  []string // text with its padding, or bytes
	Members  Parameters
}

// Parameters are a message's or a group's, in order.
type Parameters []Parameter

// Find returns the first parameter with this id, or the zero Parameter.
func (ps Parameters) Find(id mq.Selector) (Parameter, bool) {
	for _, p := range ps {
		if p.ID == id {
			return p, true
		}
	}
	return Parameter{}, false
}

// Int returns an MQCFIN.
func Int(id mq.Selector, n int32) Parameter {
	return Parameter{Type: TypeInt, ID: id, Ints: []int64{int64(n)}}
}

// Int64 returns an MQCFIN64.
func Int64(id mq.Selector, n int64) Parameter {
	return Parameter{Type: TypeInt64, ID: id, Ints: []int64{n}}
}

// IntList returns an MQCFIL.
func IntList(id mq.Selector, numbers ...int32) Parameter {
	p := Parameter{Type: TypeIntList, ID: id}
	for _, n := range numbers {
		p.Ints = append(p.Ints, int64(n))
	}
	return p
}

// Text returns an MQCFST.
func Text(id mq.Selector, text string) Parameter {
	return Parameter{Type: TypeText, ID: id, Strings: []string{text}}
}

// TextList returns an MQCFSL. Its items are written padded to the longest.
func TextList(id mq.Selector, items ...string) Parameter {
	return Parameter{Type: TypeTextList, ID: id, Strings: items}
}

// Bytes returns an MQCFBS.
func Bytes(id mq.Selector, data []byte) Parameter {
	return Parameter{Type: TypeBytes, ID: id, Strings: []string{string(data)}}
}

// Group returns an MQCFGR.
func Group(id mq.Selector, members ...Parameter) Parameter {
	return Parameter{Type: TypeGroup, ID: id, Members: members}
}

// Filter returns the filter that compares with p, an Int, a Text or a Bytes.
func (p Parameter) Filter(operator int32) Parameter {
	p.Type = map[Type]Type{TypeInt: TypeIntFilter, TypeText: TypeTextFilter, TypeBytes: TypeBytesFilter}[p.Type]
	p.Operator = operator
	return p
}

// Padded returns a Text or a TextList with blanks up to width, as IBM's queue manager sends names.
func (p Parameter) Padded(width int) Parameter {
	padded := make([]string, len(p.Strings))
	for i, text := range p.Strings {
		padded[i] = text + strings.Repeat(" ", max(0, width-len(text)))
	}
	p.Strings = padded
	return p
}

// Int returns the parameter's first number, or 0.
func (p Parameter) Int() int32 {
	if len(p.Ints) == 0 {
		return 0
	}
	return int32(p.Ints[0])
}

// Text returns the parameter's first string without its padding, or "".
func (p Parameter) Text() string {
	if len(p.Strings) == 0 {
		return ""
	}
	return unpadded(p.Strings[0])
}

// Texts returns the parameter's strings without their padding.
func (p Parameter) Texts() []string {
	texts := make([]string, len(p.Strings))
	for i, text := range p.Strings {
		texts[i] = unpadded(text)
	}
	return texts
}

// Bytes returns the value of a byte string, or nil.
func (p Parameter) Bytes() []byte {
	if len(p.Strings) == 0 {
		return nil
	}
	return []byte(p.Strings[0])
}

func unpadded(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return strings.TrimRight(text, " ")
}
