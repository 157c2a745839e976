package functions

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Arithmetic gives an INTEGER for two INTEGERs, a FLOAT if either operand is
// one, and otherwise a DECIMAL. Decimals whose exact result fits 64 bits are
// worked out here; apd does the rest, and a property test holds the two equal.

// safeExponent is far enough from the limits of DECIMAL for a short cut to ignore them.
const safeExponent = 1000

// Add is a + b.
func Add(a, b tree.Value) tree.Value {
	switch resultKind(a, b) {
	case tree.KindInteger:
		return checked(add(a.Int(), b.Int()))
	case tree.KindFloat:
		return finite(toFloat(a)+toFloat(b), a, b)
	case tree.KindDecimal:
		if x, y, exponent, ok := align(a, b); ok {
			if sum, ok := add(x, y); ok {
				return tree.SmallDecimal(sum, exponent)
			}
		}
		return wide(tree.DecimalContext.Add, a, b)
	}
	return temporal("+", a, b)
}

// Subtract is a - b.
func Subtract(a, b tree.Value) tree.Value {
	switch resultKind(a, b) {
	case tree.KindInteger:
		difference := a.Int() - b.Int()
		return checked(difference, difference < a.Int() == (b.Int() > 0))
	case tree.KindFloat:
		return finite(toFloat(a)-toFloat(b), a, b)
	case tree.KindDecimal:
		if x, y, exponent, ok := align(a, b); ok {
			if difference, ok := add(x, -y); ok {
				return tree.SmallDecimal(difference, exponent)
			}
		}
		return wide(tree.DecimalContext.Sub, a, b)
	}
	return temporal("-", a, b)
}

// Multiply is a * b.
func Multiply(a, b tree.Value) tree.Value {
	switch resultKind(a, b) {
	case tree.KindInteger:
		return checked(multiply(a.Int(), b.Int()))
	case tree.KindFloat:
		return finite(toFloat(a)*toFloat(b), a, b)
	case tree.KindDecimal:
		x, ex, okX := a.Small()
		y, ey, okY := b.Small()
		if product, ok := multiply(x, y); ok && okX && okY && ex+ey > -safeExponent && ex+ey < safeExponent {
			return tree.SmallDecimal(product, ex+ey)
		}
		return wide(tree.DecimalContext.Mul, a, b)
	}
	return temporal("*", a, b)
}

// Divide is a / b. Between INTEGERs it truncates.
func Divide(a, b tree.Value) tree.Value {
	kind := resultKind(a, b)
	if kind == tree.KindNull {
		return temporal("/", a, b)
	}
	refuseZero(b)
	switch kind {
	case tree.KindInteger:
		return checked(a.Int()/b.Int(), a.Int() != math.MinInt64 || b.Int() != -1)
	case tree.KindFloat:
		return finite(toFloat(a)/toFloat(b), a, b)
	}
	x, ex, okX := a.Small()
	y, ey, ok := b.Small()
	for exponent := ex - ey; ok && okX && exponent > -safeExponent && exponent < safeExponent; exponent-- {
		if x%y == 0 {
			return tree.SmallDecimal(x/y, exponent)
		}
		x, ok = multiply(x, 10)
	}
	return wide(quotient, a, b)
}

// quotient divides, and gives an exact result the scale that IEEE 754 prefers,
// where apd would pad it to 34 digits: 10.00 / 4 is 2.50.
func quotient(d, x, y *apd.Decimal) (apd.Condition, error) {
	condition, err := tree.DecimalContext.Quo(d, x, y)
	if err != nil || condition.Inexact() || d.Form != apd.Finite || y.Form != apd.Finite {
		return condition, err
	}
	padded, preferred := d.Exponent, x.Exponent-y.Exponent
	if d.Reduce(d); d.Exponent > preferred || d.IsZero() {
		return tree.DecimalContext.Quantize(d, d, max(padded, preferred))
	}
	return condition, nil
}

// Negate is -a.
func Negate(a tree.Value) tree.Value {
	if !a.IsNull() && !a.Kind().IsNumeric() && a.Kind() != tree.KindInterval {
		fail(bip.IncompatibleType, "- cannot be applied to %s; use CAST", a.Kind())
	}
	return Multiply(a, tree.Integer(-1))
}

func refuseZero(divisor tree.Value) {
	if compareNumbers(divisor, tree.Integer(0)) == 0 {
		fail(bip.DivideByZero, "division by zero")
	}
}

// resultKind is NULL unless both operands are numbers.
func resultKind(a, b tree.Value) tree.Kind {
	x, y := a.Kind(), b.Kind()
	switch {
	case !x.IsNumeric() || !y.IsNumeric():
		return tree.KindNull
	case x == tree.KindFloat || y == tree.KindFloat:
		return tree.KindFloat
	}
	return max(x, y)
}

func incompatible(operator string, a, b tree.Value) {
	fail(bip.IncompatibleType, "%s cannot be applied to %s and %s; use CAST", operator, a.Kind(), b.Kind())
}

func add(x, y int64) (int64, bool) {
	sum := x + y
	return sum, sum > x == (y > 0)
}

func multiply(x, y int64) (int64, bool) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	signedHigh := int64(high) - x>>63&y - y>>63&x
	return int64(low), signedHigh == int64(low)>>63
}

var powersOfTen = [...]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// align gives two exact numbers one exponent, if their coefficients then fit.
func align(a, b tree.Value) (x, y int64, exponent int32, ok bool) {
	x, ex, okX := a.Small()
	y, ey, okY := b.Small()
	switch gap := int(ex - ey); {
	case !okX || !okY || gap >= len(powersOfTen) || -gap >= len(powersOfTen):
		return 0, 0, 0, false
	case gap >= 0:
		x, ok = multiply(x, powersOfTen[gap])
	default:
		y, ok = multiply(y, powersOfTen[-gap])
	}
	return x, y, min(ex, ey), ok
}

func wide(operation func(d, x, y *apd.Decimal) (apd.Condition, error), a, b tree.Value) tree.Value {
	var d, x, y apd.Decimal
	if _, err := operation(&d, a.Decimal(&x), b.Decimal(&y)); err != nil && a.IsFinite() && b.IsFinite() {
		overflow(tree.KindDecimal)
	}
	if d.IsZero() && !b.IsFinite() { // after a division by infinity, apd gives the least exponent
		d.Exponent = 0
	}
	return tree.Decimal(&d)
}

func checked(n int64, ok bool) tree.Value {
	if !ok {
		overflow(tree.KindInteger)
	}
	return tree.Integer(n)
}

// finite refuses an infinity or NaN, unless an operand was one already.
func finite(f float64, a, b tree.Value) tree.Value {
	if (math.IsInf(f, 0) || math.IsNaN(f)) && a.IsFinite() && b.IsFinite() {
		overflow(tree.KindFloat)
	}
	return tree.Float(f)
}

func overflow(kind tree.Kind) {
	failIn(stateOverflow, bip.New(bip.Overflow, "the result is outside the range of %s", kind))
}

func toFloat(v tree.Value) float64 {
	switch v.Kind() {
	case tree.KindFloat:
		return v.Float()
	case tree.KindInteger:
		return float64(v.Int())
	}
	f, err := v.Decimal(new(apd.Decimal)).Float64()
	if err != nil {
		overflow(tree.KindFloat)
	}
	return f
}

// toDecimal takes a FLOAT as its text, which has at most tree.FloatDigits digits.
func toDecimal(v tree.Value) *apd.Decimal {
	if v.Kind() != tree.KindFloat {
		return v.Decimal(new(apd.Decimal))
	}
	d, _, err := apd.NewFromString(v.String())
	if err != nil {
		overflow(tree.KindDecimal)
	}
	return d
}

// withScale gives a number exactly that many places, as a DECIMAL, if 34 digits can hold it.
func withScale(v tree.Value, places int32, mode apd.Rounder) (tree.Value, bool) {
	x, exponent, small := v.Small()
	switch gap := int(places) + int(exponent); {
	case !v.IsFinite():
		return null, false
	case !small || v.Kind() == tree.KindFloat || abs(gap) >= len(powersOfTen) || abs(int(places)) >= safeExponent:
	case gap >= 0:
		if x, ok := multiply(x, powersOfTen[gap]); ok {
			return tree.SmallDecimal(x, -places), true
		}
	default:
		unit := powersOfTen[-gap]
		kept, dropped := x/unit, x%unit
		var magnitude apd.BigInt
		if dropped != 0 && mode.ShouldAddOne(magnitude.SetInt64(abs(kept)), x < 0, cmp.Compare(2*abs(dropped), unit)) {
			kept += int64(cmp.Compare(x, 0))
		}
		return tree.SmallDecimal(kept, -places), true
	}
	return wideWithScale(v, places, mode)
}

func abs[N int | int64](n N) N { return max(n, -n) }

func wideWithScale(v tree.Value, places int32, mode apd.Rounder) (tree.Value, bool) {
	d := toDecimal(v)
	if dropped := -places - d.Exponent; int64(dropped) > d.NumDigits() && !d.IsZero() {
		// apd would give zero whatever the mode. Any small remainder rounds alike.
		d.Coeff.SetInt64(1)
		d.Exponent = -places - 1
	}
	context := tree.DecimalContext
	context.Rounding = mode
	_, err := context.Quantize(d, d, -places)
	return tree.Decimal(d), err == nil
}
