package tree

import (
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// A DECIMAL is coefficient × 10^exponent, and keeps its trailing zeros. A
// coefficient that fits is held in bits, so amounts of money need no
// allocation. A larger one is held as big-endian bytes in text, its sign in bits.
// An infinity or NaN has its name in text, and an exponent that no number has.

const specialExponent = math.MaxInt32

// DecimalDigits is the precision of a DECIMAL.
const DecimalDigits = 34

// DecimalContext rounds as DECIMAL does. It must not be changed.
var DecimalContext = apd.Context{
	Precision:   DecimalDigits,
	MaxExponent: 6144,
	MinExponent: -6143,
	Rounding:    apd.RoundHalfEven,
	Traps:       apd.DefaultTraps,
}

// SmallDecimal returns the DECIMAL coefficient × 10^exponent.
func SmallDecimal(coefficient int64, exponent int32) Value {
	return Value{kind: KindDecimal, bits: coefficient, exponent: exponent}
}

// SpecialDecimal returns the DECIMAL that is an infinity or NaN, as f is.
func SpecialDecimal(f float64) Value {
	v := Value{kind: KindDecimal, exponent: specialExponent, text: "NaN"}
	if f > 0 {
		v.bits, v.text = 1, "INF"
	} else if f < 0 {
		v.bits, v.text = -1, "-INF"
	}
	return v
}

// Decimal returns the DECIMAL d.
func Decimal(d *apd.Decimal) Value {
	sign := int64(1)
	if d.Negative {
		sign = -1
	}
	if d.Form == apd.Infinite {
		return SpecialDecimal(math.Inf(int(sign)))
	}
	if d.Form != apd.Finite {
		return SpecialDecimal(math.NaN())
	}
	if d.Coeff.IsInt64() {
		return SmallDecimal(sign*d.Coeff.Int64(), d.Exponent)
	}
	if d.Negative && d.Coeff.IsUint64() && d.Coeff.Uint64() == 1<<63 { // so that equal values are equal Values
		return SmallDecimal(math.MinInt64, d.Exponent)
	}
	return Value{kind: KindDecimal, bits: sign, exponent: d.Exponent, text: string(d.Coeff.Bytes())}
}

// Small returns the parts of an INTEGER or DECIMAL, if its coefficient fits.
func (v Value) Small() (coefficient int64, exponent int32, ok bool) {
	return v.bits, v.exponent, v.text == "" && v.bits != math.MinInt64
}

// Decimal stores an INTEGER's or DECIMAL's number in d, and returns d.
func (v Value) Decimal(d *apd.Decimal) *apd.Decimal {
	switch d.SetFinite(v.bits, v.exponent); {
	case v.text == "":
	case v.IsFinite():
		d.Coeff.SetBytes(v.Bytes())
	case v.bits == 0:
		d.Form, d.Exponent = apd.NaN, 0
	default:
		d.Form, d.Exponent = apd.Infinite, 0
	}
	return d
}

// ParseDecimalLiteral reads the quoted part of a DECIMAL literal: a number, or
// NAN, INF, INFINITY, MAX or MIN, in any case and with an optional sign.
func ParseDecimalLiteral(s string) (Value, bool) {
	const largest = "9.999999999999999999999999999999999E6144"
	switch strings.TrimPrefix(strings.ToUpper(s), "+") {
	case "NAN":
		return SpecialDecimal(math.NaN()), true
	case "INF", "INFINITY":
		return SpecialDecimal(math.Inf(1)), true
	case "-INF", "-INFINITY":
		return SpecialDecimal(math.Inf(-1)), true
	case "MAX", "-MIN":
		s = largest
	case "MIN", "-MAX":
		s = "-" + largest
	}
	return ParseDecimal(s)
}

// ParseDecimal reads a number with an optional sign, point and exponent,
// rounding it to 34 digits.
func ParseDecimal(s string) (Value, bool) {
	var coefficient int64
	digits, point := 0, -1
	for i := range len(s) {
		switch c := s[i]; {
		case c >= '0' && c <= '9' && digits < 18:
			coefficient = coefficient*10 + int64(c-'0')
			digits++
		case c == '.' && point < 0:
			point = digits
		case (c == '-' || c == '+') && i == 0:
		default:
			return parseLongDecimal(s)
		}
	}
	if digits == 0 {
		return Value{}, false
	}
	if s[0] == '-' {
		coefficient = -coefficient
	}
	if point < 0 {
		point = digits
	}
	return SmallDecimal(coefficient, int32(point-digits)), true
}

func parseLongDecimal(s string) (Value, bool) {
	const longest = 8192 // more digits than the range of exponents has use for
	mantissa, _, _ := strings.Cut(strings.ToUpper(s[:min(len(s), longest)]), "E")
	if len(s) > longest || strings.Trim(mantissa[min(1, len(mantissa)):], "0123456789.") != "" {
		return Value{}, false
	}
	d, _, err := DecimalContext.NewFromString(s)
	if err != nil || d.Form != apd.Finite {
		return Value{}, false
	}
	return Decimal(d), true
}

// appendDecimal writes the number in full, unless that would take a long run of zeros.
func (v Value) appendDecimal(dst []byte) []byte {
	if !v.IsFinite() {
		return append(dst, v.text...)
	}
	coefficient, exponent, ok := v.Small()
	if !ok || exponent > 0 || exponent < -DecimalDigits {
		var d apd.Decimal
		if v.Decimal(&d); exponent > DecimalDigits || exponent < -2*DecimalDigits {
			return d.Append(dst, 'E')
		}
		if d.IsZero() {
			d.Exponent = min(exponent, 0)
		}
		return d.Append(dst, 'f')
	}
	if coefficient < 0 {
		dst, coefficient = append(dst, '-'), -coefficient
	}
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], coefficient, 10)
	whole := len(digits) + int(exponent)
	switch {
	case exponent == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}
