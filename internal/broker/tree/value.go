package tree

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// Kind is the data type of a Value.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindBoolean
	KindInteger
	KindFloat
	KindDecimal
	KindCharacter
	KindBlob
	KindDate
	KindTime
	KindGMTTime
	KindTimestamp
	KindGMTTimestamp
	KindInterval
	KindBit
)

var kindNames = [...]string{
	"NULL", "BOOLEAN", "INTEGER", "FLOAT", "DECIMAL", "CHARACTER", "BLOB",
	"DATE", "TIME", "GMTTIME", "TIMESTAMP", "GMTTIMESTAMP", "INTERVAL", "BIT",
}

func (k Kind) String() string { return kindNames[k] }

// IsNumeric reports whether k is INTEGER, FLOAT or DECIMAL.
func (k Kind) IsNumeric() bool { return k >= KindInteger && k <= KindDecimal }

// IsDatetime reports whether k is one of the date and time kinds.
func (k Kind) IsDatetime() bool { return k >= KindDate && k <= KindGMTTimestamp }

// IsTimeOfDay reports whether k is TIME or GMTTIME.
func (k Kind) IsTimeOfDay() bool { return k == KindTime || k == KindGMTTime }

// IsGMT reports whether k is GMTTIME or GMTTIMESTAMP.
func (k Kind) IsGMT() bool { return k == KindGMTTime || k == KindGMTTimestamp }

// IsString reports whether k is CHARACTER, BLOB or BIT.
func (k Kind) IsString() bool { return k == KindCharacter || k == KindBlob || k == KindBit }

// A Value is an immutable scalar. The zero Value is NULL. An accessor is
// meaningful only for the kinds that it names.
type Value struct {
	kind     Kind
	exponent int32
	bits     int64
	text     string
}

// Boolean returns a BOOLEAN.
func Boolean(b bool) Value {
	if b {
		return Value{kind: KindBoolean, bits: 1}
	}
	return Value{kind: KindBoolean}
}

// Integer returns an INTEGER.
func Integer(n int64) Value { return Value{kind: KindInteger, bits: n} }

// Float returns a FLOAT.
func Float(f float64) Value { return Value{kind: KindFloat, bits: int64(math.Float64bits(f))} }

// Character returns a CHARACTER. The string must be valid UTF-8.
func Character(s string) Value { return Value{kind: KindCharacter, text: s} }

// Blob returns a BLOB that shares b, which must not change afterwards.
func Blob(b []byte) Value { return BlobOf(unsafe.String(unsafe.SliceData(b), len(b))) }

// BlobOf returns a BLOB with the bytes of s.
func BlobOf(s string) Value { return Value{kind: KindBlob, text: s} }

// Bit returns a BIT. Each byte of digits must be '0' or '1': a bit takes a
// byte, so that every string function serves BIT as it serves BLOB.
func Bit(digits string) Value { return Value{kind: KindBit, text: digits} }

// ParseBit reads the quoted part of a BIT literal.
func ParseBit(digits string) (Value, bool) { return Bit(digits), strings.Trim(digits, "01") == "" }

// Datetime returns a value of a date or time kind, to the microsecond. The GMT
// kinds take t in UTC, and the others take the clock of t's own location.
func Datetime(kind Kind, t time.Time) Value {
	const day = 24 * 60 * 60 * 1e6
	micros := t.UnixMicro()
	if !kind.IsGMT() {
		_, offset := t.Zone()
		micros += int64(offset) * 1e6
	}
	sinceMidnight := (micros%day + day) % day
	switch kind {
	case KindDate:
		micros -= sinceMidnight
	case KindTime, KindGMTTime:
		micros = sinceMidnight
	}
	return Value{kind: kind, bits: micros}
}

// ParseDatetime reads a date or time as in an ESQL literal or in ISO 8601. A
// time with an offset is moved to GMT or to local time, as the kind requires.
func ParseDatetime(kind Kind, s string) (Value, bool) {
	layout, zone := time.DateTime, time.Local
	switch kind {
	case KindDate:
		layout = time.DateOnly
	case KindTime, KindGMTTime:
		s = time.Now().Format(time.DateOnly) + " " + s // today's offset from GMT applies
	default:
		if len(s) == len(time.DateOnly) {
			s += " 00:00:00"
		}
	}
	if kind.IsGMT() {
		zone = time.UTC
	}
	s = strings.Replace(s, "T", " ", 1)
	if t, err := time.Parse(layout, s); err == nil {
		return Datetime(kind, t), t.Year() > 0
	}
	t, err := time.Parse(layout+"Z07:00", s)
	if kind != KindDate {
		t = t.In(zone)
	}
	v := Datetime(kind, t)
	return v, err == nil && v.InCalendar()
}

// InCalendar reports whether a date or time falls in the years 1 to 9999.
func (v Value) InCalendar() bool {
	const first, end = -62135596800e6, 253402300800e6
	return v.bits >= first && v.bits < end
}

// Kind returns the data type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == KindNull }

// Bool reports whether v is the BOOLEAN TRUE.
func (v Value) Bool() bool { return v.kind == KindBoolean && v.bits != 0 }

// Int returns an INTEGER's number.
func (v Value) Int() int64 { return v.bits }

// Float returns a FLOAT's number.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.bits)) }

// IsFinite reports whether v is anything but an infinity or NaN, of FLOAT or DECIMAL.
func (v Value) IsFinite() bool {
	if v.kind == KindFloat {
		return !math.IsInf(v.Float(), 0) && !math.IsNaN(v.Float())
	}
	return v.kind != KindDecimal || v.exponent != specialExponent
}

// Text returns a CHARACTER's text, a BLOB's bytes or a BIT's digits.
func (v Value) Text() string { return v.text }

// Bytes is Text as a slice, which must not be changed.
func (v Value) Bytes() []byte { return unsafe.Slice(unsafe.StringData(v.text), len(v.text)) }

// Time returns a date or time as a clock reading in UTC. A time of day falls on 1970-01-01.
func (v Value) Time() time.Time { return time.UnixMicro(v.bits).UTC() }

// String is the result of CAST(v AS CHARACTER), and "NULL" for NULL.
func (v Value) String() string {
	switch {
	case v.kind == KindCharacter:
		return v.text
	case v.kind == KindNull:
		return "NULL"
	case v.kind == KindBoolean && v.Bool():
		return "TRUE"
	case v.kind == KindBoolean:
		return "FALSE"
	case v.kind == KindBlob:
		return "X'" + hex.EncodeToString(v.Bytes()) + "'"
	case v.kind == KindBit:
		return "B'" + v.text + "'"
	case v.kind == KindInterval:
		return "INTERVAL '" + string(v.appendInterval(nil)) + "' " + v.Qualifier().String()
	case v.kind.IsDatetime():
		return v.kind.String() + " '" + string(v.appendDatetime(nil, " ")) + "'"
	}
	var buffer [48]byte
	return string(v.AppendText(buffer[:0]))
}

// AppendText appends v as a message body holds it, in XML Schema's lexical
// forms. NULL appends nothing.
func (v Value) AppendText(dst []byte) []byte {
	switch v.kind {
	case KindNull:
		return dst
	case KindBoolean:
		return strconv.AppendBool(dst, v.Bool())
	case KindInteger:
		return strconv.AppendInt(dst, v.bits, 10)
	case KindFloat:
		return appendFloat(dst, v.Float())
	case KindDecimal:
		return v.appendDecimal(dst)
	case KindCharacter, KindBit:
		return append(dst, v.text...)
	case KindInterval:
		return v.appendDuration(dst)
	case KindBlob:
		return hex.AppendEncode(dst, v.Bytes())
	}
	return v.appendDatetime(dst, "T")
}

func (v Value) appendDatetime(dst []byte, separator string) []byte {
	t := v.Time()
	switch v.kind {
	case KindDate:
		return t.AppendFormat(dst, time.DateOnly)
	case KindTimestamp, KindGMTTimestamp:
		dst = append(t.AppendFormat(dst, time.DateOnly), separator...)
	}
	switch micros := t.Nanosecond() / 1000; {
	case micros == 0:
		return t.AppendFormat(dst, time.TimeOnly)
	case micros%1000 == 0:
		return t.AppendFormat(dst, "15:04:05.000")
	}
	return t.AppendFormat(dst, "15:04:05.000000")
}

// FloatDigits is how much of a FLOAT its text and its DECIMAL keep, as in IBM's
// broker. The digits after those are noise: 1.15 * 100 is 115, not 114.99999999999999.
const FloatDigits = 15

// appendFloat writes 2.75E+0: always an exponent, and no zeros before it.
func appendFloat(dst []byte, f float64) []byte {
	const largest = 1.79769313486231e308 // rounding up from here would leave the range
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return append(dst, SpecialDecimal(f).text...)
	}
	var buffer [32]byte
	f = max(-largest, min(f, largest))
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'E', FloatDigits-1, 64), []byte("E"))
	dst = append(dst, bytes.TrimSuffix(bytes.TrimRight(mantissa, "0"), []byte("."))...)
	return append(append(dst, 'E', exponent[0]), bytes.TrimPrefix(exponent[1:], []byte("0"))...)
}
