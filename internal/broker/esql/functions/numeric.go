package functions

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var numericFunctions = inGroup(GroupNumeric, []*Function{
	{Name: "ABS", Aliases: []string{"ABSVAL"}, Min: 1, Max: 1, Signature: "ABS(number)",
		Doc: "Gives a number without its sign.", Examples: []Example{{"ABS(-2.50)", "2.50"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			if sign(a[0]) < 0 {
				return Negate(a[0])
			}
			return a[0]
		}},
	{Name: "SIGN", Min: 1, Max: 1, Signature: "SIGN(number)",
		Doc: "Gives -1, 0 or 1, in the type of the number.", Examples: []Example{{"SIGN(-7)", "-1"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			if Is(a[0], "NAN") {
				return a[0]
			}
			return Cast(tree.Integer(int64(sign(a[0]))), a[0].Kind())
		}},
	{Name: "MOD", Min: 2, Max: 2, Scalar: mod, Signature: "MOD(dividend, divisor)",
		Doc:      "Gives the remainder, which has the sign of the dividend.",
		Examples: []Example{{"MOD(7, 3)", "1"}, {"MOD(-7, 3)", "-1"}}},
	{Name: "ROUND", Min: 2, Max: 3, Signature: "ROUND(number, places [MODE mode])",
		Doc: "Rounds to so many places, or with negative places to tens and beyond, by ROUND_HALF_EVEN or else " +
			"ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_UP, ROUND_DOWN, ROUND_CEILING or ROUND_FLOOR.",
		Examples: []Example{{"ROUND(2.345, 2)", "2.34"}, {"ROUND(2.345, 2 MODE ROUND_HALF_UP)", "2.35"},
			{"ROUND(2.5, 2)", "2.50"}, {"ROUND(1250, -2)", "1200"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			mode := apd.RoundHalfEven
			if len(a) > 2 { // apd names its modes as ESQL does
				mode = apd.Rounder(strings.ToLower(strings.TrimPrefix(a[2].Text(), "ROUND_")))
			}
			return round(a[0], count(a[1]), mode)
		}},
	{Name: "TRUNCATE", Min: 2, Max: 2, Signature: "TRUNCATE(number, places)",
		Doc: "Is ROUND towards zero.", Examples: []Example{{"TRUNCATE(2.349, 2)", "2.34"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return round(a[0], count(a[1]), apd.RoundDown) }},
	{Name: "FLOOR", Min: 1, Max: 1, Signature: "FLOOR(number)",
		Doc: "Rounds down to a whole number of the same type.", Examples: []Example{{"FLOOR(-1.2)", "-2."}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return round(a[0], 0, apd.RoundFloor) }},
	{Name: "CEILING", Aliases: []string{"CEIL"}, Min: 1, Max: 1, Signature: "CEILING(number)",
		Doc: "Rounds up to a whole number of the same type.", Examples: []Example{{"CEILING(0.001)", "1."}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return round(a[0], 0, apd.RoundCeiling) }},

	bitwise("BITAND", "in all", func(x, y int64) int64 { return x & y }, "BITAND(12, 10)", "8"),
	bitwise("BITOR", "in any", func(x, y int64) int64 { return x | y }, "BITOR(12, 10, 1)", "15"),
	bitwise("BITXOR", "in an odd number", func(x, y int64) int64 { return x ^ y }, "BITXOR(12, 10)", "6"),
	{Name: "BITNOT", Min: 1, Max: 1, Signature: "BITNOT(integer)",
		Doc: "Inverts the 64 bits of an INTEGER.", Examples: []Example{{"BITNOT(7)", "-8"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return tree.Integer(^integer(a[0])) }},

	unary("SQRT", "the square root", math.Sqrt, "SQRT(6.25)", "2.5E0"),
	unary("EXP", "e raised to a power", math.Exp, "EXP(0)", "1E0"),
	unary("LN", "the natural logarithm", math.Log, "LN(1)", "0E0", "LOG"),
	unary("LOG10", "the logarithm to base 10", log10, "LOG10(1000)", "3E0"),
	unary("SIN", "the sine of an angle in radians", math.Sin, "ROUND(SIN(1), 4)", "8.415E-1"),
	unary("COS", "the cosine of an angle in radians", math.Cos, "ROUND(COS(1), 4)", "5.403E-1"),
	unary("TAN", "the tangent of an angle in radians", math.Tan, "ROUND(TAN(1), 4)", "1.5574E0"),
	unary("COT", "the cotangent of an angle in radians", func(x float64) float64 { return 1 / math.Tan(x) }, "ROUND(COT(1), 4)", "6.421E-1"),
	unary("ASIN", "the angle in radians that has a sine", math.Asin, "ROUND(ASIN(1), 4)", "1.5708E0"),
	unary("ACOS", "the angle in radians that has a cosine", math.Acos, "ROUND(ACOS(-1), 4)", "3.1416E0"),
	unary("ATAN", "the angle in radians that has a tangent", math.Atan, "ROUND(ATAN(1), 4)", "7.854E-1"),
	unary("SINH", "the hyperbolic sine", math.Sinh, "ROUND(SINH(1), 4)", "1.1752E0"),
	unary("COSH", "the hyperbolic cosine", math.Cosh, "ROUND(COSH(1), 4)", "1.5431E0"),
	unary("TANH", "the hyperbolic tangent", math.Tanh, "ROUND(TANH(1), 4)", "7.616E-1"),
	unary("DEGREES", "radians in degrees", func(x float64) float64 { return x / math.Pi * 180 }, "DEGREES(ACOS(-1))", "1.8E2"),
	unary("RADIANS", "degrees in radians", func(x float64) float64 { return x / 180 * math.Pi }, "ROUND(RADIANS(180), 4)", "3.1416E0"),
	{Name: "ATAN2", Min: 2, Max: 2, Signature: "ATAN2(opposite, adjacent)",
		Doc:      "Gives the angle in radians of a right-angled triangle with these sides, as a FLOAT.",
		Examples: []Example{{"DEGREES(ATAN2(1, 0))", "9E1"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			return defined("ATAN2", math.Atan2(toFloat(numeric(a[0])), toFloat(numeric(a[1]))), a)
		}},
	{Name: "POWER", Min: 2, Max: 2, Signature: "POWER(base, exponent)",
		Doc: "Raises a number to a power, as a FLOAT.", Examples: []Example{{"POWER(2, 10)", "1.024E3"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			return defined("POWER", math.Pow(toFloat(numeric(a[0])), toFloat(numeric(a[1]))), a)
		}},
	{Name: "RAND", Max: 1, Scalar: random, Signature: "RAND([seed])",
		Doc:      "Gives a FLOAT from 0 up to 1; a seed starts a repeatable sequence, which lasts while the node handles the message.",
		Examples: []Example{{"RAND() BETWEEN 0 AND 1", "TRUE"}, {"RAND(7) = RAND(7)", "TRUE"}}},
})

func integer(v tree.Value) int64 {
	if v.Kind() != tree.KindInteger {
		wrongArgument("INTEGER", v)
	}
	return v.Int()
}

func bitwise(name, where string, combine func(x, y int64) int64, example, result string) *Function {
	return &Function{Name: name, Min: 2, Max: 1 << 16, Signature: name + "(integer, integer, ...)",
		Doc: "Gives the bits that are set " + where + " of the INTEGERs.", Examples: []Example{{example, result}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value {
			bits := integer(a[0])
			for _, v := range a[1:] {
				bits = combine(bits, integer(v))
			}
			return tree.Integer(bits)
		}}
}

func unary(name, what string, f func(float64) float64, example, result string, aliases ...string) *Function {
	return &Function{Name: name, Aliases: aliases, Min: 1, Max: 1, Signature: name + "(number)",
		Doc: "Gives " + what + ", as a FLOAT.", Examples: []Example{{example, result}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return defined(name, f(toFloat(numeric(a[0]))), a) }}
}

// defined refuses the infinity or NaN that a function makes of finite arguments.
func defined(name string, result float64, a []tree.Value) tree.Value {
	if first, last := a[0], a[len(a)-1]; math.IsNaN(result) && first.IsFinite() && last.IsFinite() {
		fail(bip.BadArgument, "%s is not defined for %s", name, first)
	}
	return finite(result, a[0], a[len(a)-1])
}

// log10 is exact for the powers of ten, so that FLOOR(LOG10(n)) counts digits.
func log10(x float64) float64 {
	result := math.Log10(x)
	if nearest := math.Round(result); x > 0 && math.Abs(nearest) < 400 && math.Pow10(int(nearest)) == x {
		return nearest
	}
	return result
}

func random(c *Context, a []tree.Value) tree.Value {
	if len(a) > 0 {
		seed := Cast(round(a[0], 0, apd.RoundDown), tree.KindInteger).Int()
		c.scratch.random = rand.New(rand.NewPCG(uint64(seed), 0))
	}
	if c.scratch.random == nil {
		return tree.Float(rand.Float64())
	}
	return tree.Float(c.scratch.random.Float64())
}

func sign(v tree.Value) int { return compareNumbers(numeric(v), tree.Integer(0)) }

func mod(_ *Context, a []tree.Value) tree.Value {
	kind := resultKind(a[0], a[1])
	if kind == tree.KindNull {
		incompatible("MOD", a[0], a[1])
	}
	refuseZero(a[1])
	switch kind {
	case tree.KindInteger:
		return tree.Integer(a[0].Int() % a[1].Int())
	case tree.KindFloat:
		return tree.Float(math.Mod(toFloat(a[0]), toFloat(a[1])))
	}
	return wide(tree.DecimalContext.Rem, a[0], a[1])
}

// round keeps the type of v. A DECIMAL gets that many places, if it has room for them.
func round(v tree.Value, places int, mode apd.Rounder) tree.Value {
	if !numeric(v).IsFinite() || v.Kind() == tree.KindInteger && places >= 0 {
		return v
	}
	const mostExactFloat = 1 << 53
	if v.Kind() == tree.KindFloat && places >= 0 && math.Abs(v.Float()) <= mostExactFloat && v.Float() == math.Trunc(v.Float()) {
		return v
	}
	limit := int(tree.DecimalContext.MaxExponent)
	rounded, ok := withScale(v, int32(max(-limit, min(places, limit))), mode)
	if !ok {
		return v
	}
	return Cast(rounded, v.Kind())
}

// Is is v IS what, for INF, +INF, -INF, NAN and NUM. Only a number is any of them.
func Is(v tree.Value, what string) bool {
	if !v.Kind().IsNumeric() || v.IsFinite() {
		return v.Kind().IsNumeric() && what == "NUM"
	}
	switch f := toFloat(v); what {
	case "INF":
		return math.IsInf(f, 0)
	case "+INF":
		return f > 0
	case "-INF":
		return f < 0
	default:
		return what == "NAN" && math.IsNaN(f)
	}
}
