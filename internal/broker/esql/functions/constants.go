package functions

import (
	_ "embed"
	"encoding/hex"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// The OPTIONS of ASBITSTREAM and of PARSE. They combine by BITOR or by adding.
const (
	RootBitStream     = 0
	EmbeddedBitStream = 0x1
	FolderBitStream   = 0x2

	ValidateNone            = 0
	ValidateContent         = 0x1000
	ValidateValue           = 0x2000
	ValidateContentAndValue = ValidateContent | ValidateValue

	ValidateUserTrace     = 0
	ValidateLocalError    = 0x400
	ValidateException     = 0x800
	ValidateExceptionList = 0xC00

	ParseOnDemand  = 0
	ParseImmediate = 0x100
	ParseComplete  = 0x200

	ValidateFullConstraints  = 0x100000
	ValidateBasicConstraints = 0x200000
	ValidateFixUpNone        = 0
	ValidateFixUpFull        = 0x400000
)

var options = map[string]int64{
	"RootBitStream": RootBitStream, "EmbeddedBitStream": EmbeddedBitStream, "FolderBitStream": FolderBitStream,
	"ValidateNone": ValidateNone, "ValidateContent": ValidateContent, "ValidateValue": ValidateValue,
	"ValidateContentAndValue": ValidateContentAndValue,
	"ValidateException":       ValidateException, "ValidateExceptionList": ValidateExceptionList,
	"ValidateLocalError": ValidateLocalError, "ValidateUserTrace": ValidateUserTrace,
	"ParseOnDemand": ParseOnDemand, "ParseImmediate": ParseImmediate, "ParseComplete": ParseComplete,
	"ValidateDeferred": ParseOnDemand, "ValidateImmediate": ParseImmediate, "ValidateComplete": ParseComplete,
	"ValidateFullConstraints": ValidateFullConstraints, "ValidateBasicConstraints": ValidateBasicConstraints,
	"ValidateFixUpNone": ValidateFixUpNone, "ValidateFixUpFull": ValidateFixUpFull,
}

//go:embed constants.txt
var mqTable string

// mqConstants reads the table when ESQL first names something that starts with MQ.
var mqConstants = sync.OnceValue(func() map[string]tree.Value {
	constants, prefix := map[string]tree.Value{}, ""
	for line := range strings.Lines(mqTable) {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			if name, value, ok := strings.Cut(word, "="); ok {
				constants[prefix+name] = tableValue(value)
			} else {
				prefix = word
			}
		}
	}
	return constants
})

// tableValue gives NULL for a fault in the table, which a test looks for.
func tableValue(s string) tree.Value {
	if text, ok := strings.CutPrefix(s, "'"); ok {
		return tree.Character(strings.ReplaceAll(text, ".", " "))
	}
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return tree.Integer(n)
	}
	if data, err := hex.DecodeString(strings.TrimPrefix(s, "x")); err == nil {
		return tree.Blob(data)
	}
	return null
}

// Constant finds a built-in constant, such as JSON.Array, MQFMT_STRING or FolderBitStream.
func Constant(name string) (tree.Value, bool) {
	if t, ok := format.FieldType(name); ok {
		return tree.Integer(int64(t)), true
	}
	if n, ok := options[name]; ok {
		return tree.Integer(n), true
	}
	if !strings.HasPrefix(name, "MQ") {
		return null, false
	}
	v, ok := mqConstants()[name]
	return v, ok
}

// Names yields the name of every function and constant, in a fixed order.
func Names() iter.Seq[string] {
	names := slices.Collect(maps.Keys(byName))
	names = slices.AppendSeq(names, format.FieldTypeNames())
	names = slices.AppendSeq(names, maps.Keys(options))
	names = slices.AppendSeq(names, maps.Keys(mqConstants()))
	slices.Sort(names)
	return slices.Values(names)
}
