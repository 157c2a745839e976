package functions

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Compare orders two values that are not NULL. A CHARACTER is cast to the type
// of the other operand, and trailing blanks do not count. A DATE stands for its
// midnight. NaN equals itself and comes before every number.
func Compare(a, b tree.Value) int {
	switch x, y := a.Kind(), b.Kind(); {
	case x.IsNumeric() && y.IsNumeric():
		return compareNumbers(a, b)
	case x == tree.KindCharacter && y == tree.KindCharacter:
		return strings.Compare(strings.TrimRight(a.Text(), " "), strings.TrimRight(b.Text(), " "))
	case x == tree.KindCharacter && y == tree.KindInteger:
		return compareNumbers(Cast(a, tree.KindDecimal), b)
	case x == tree.KindCharacter:
		if a = Cast(a, y); a.IsNull() { // 'UNKNOWN'
			incompatible("a comparison", a, b)
		}
		return Compare(a, b)
	case y == tree.KindCharacter:
		return -Compare(b, a)
	case x == y && x.IsString():
		return strings.Compare(a.Text(), b.Text())
	case x == tree.KindInterval && y == tree.KindInterval && a.Qualifier().InMonths() != b.Qualifier().InMonths():
		fail(bip.IncompatibleType, "%s cannot be compared with %s: months have no fixed length", a, b)
	case x == y:
		return cmp.Compare(a.Int(), b.Int())
	case x.IsDatetime() && y.IsDatetime() && x.IsTimeOfDay() == y.IsTimeOfDay():
		return cmp.Compare(localMicros(a, y), localMicros(b, x))
	}
	incompatible("a comparison", a, b)
	return 0
}

func compareNumbers(a, b tree.Value) int {
	if !a.IsFinite() || !b.IsFinite() {
		return cmp.Compare(beyond(a), beyond(b))
	}
	if a.Kind() == tree.KindFloat || b.Kind() == tree.KindFloat {
		return cmp.Compare(toFloat(a), toFloat(b))
	}
	if x, y, _, ok := align(a, b); ok {
		return cmp.Compare(x, y)
	}
	return toDecimal(a).Cmp(toDecimal(b))
}

// beyond returns an infinity or NaN, and 0 for any other number.
func beyond(v tree.Value) float64 {
	if v.IsFinite() {
		return 0
	}
	return toFloat(v)
}

// Equal is a = b: TRUE, FALSE or NULL.
func Equal(a, b tree.Value) tree.Value {
	if a.IsNull() || b.IsNull() {
		return null
	}
	return tree.Boolean(Compare(a, b) == 0)
}

// Truth checks that v can be a condition, and returns it as a BOOLEAN or NULL.
func Truth(v tree.Value) tree.Value {
	if v.Kind() <= tree.KindBoolean {
		return v
	}
	if v.Kind() != tree.KindCharacter {
		fail(bip.IncompatibleType, "a condition must be BOOLEAN, not %s", v.Kind())
	}
	return Cast(v, tree.KindBoolean)
}

// Concatenate is a || b.
func Concatenate(arena *tree.Arena, a, b tree.Value) tree.Value {
	if a.IsNull() || b.IsNull() {
		return null
	}
	if a.Kind() != b.Kind() || !a.Kind().IsString() {
		incompatible("||", a, b)
	}
	checkLength(int64(len(a.Text()) + len(b.Text())))
	return like(a, arena.Concat(a.Text(), b.Text()))
}

// matchLike is source LIKE pattern [ESCAPE escape]. After a mismatch it goes
// back only to the last %, so it takes at most len(source) × len(pattern) steps.
func matchLike(c *Context, args []tree.Value) tree.Value {
	source, pattern, escape := text(args[0]), text(args[1]), rune(-1)
	if len(args) > 2 {
		if utf8.RuneCountInString(text(args[2])) != 1 {
			fail(bip.BadArgument, "ESCAPE needs exactly one character")
		}
		escape, _ = utf8.DecodeRuneInString(args[2].Text())
	}
	s, p, retryS, retryP := 0, 0, 0, -1
	for s < len(source) || p < len(pattern) {
		want, wantSize := utf8.DecodeRuneInString(pattern[p:])
		got, gotSize := utf8.DecodeRuneInString(source[s:])
		escaped := want == escape && p+wantSize < len(pattern)
		if escaped {
			p += wantSize
			want, wantSize = utf8.DecodeRuneInString(pattern[p:])
		}
		switch {
		case want == '%' && !escaped:
			p++
			retryS, retryP = s, p
		case wantSize > 0 && gotSize > 0 && (want == got || want == '_' && !escaped):
			s, p = s+gotSize, p+wantSize
		case retryP < 0 || retryS == len(source):
			return tree.Boolean(false)
		default:
			c.Worked(s - retryS)
			_, size := utf8.DecodeRuneInString(source[retryS:])
			retryS += size
			s, p = retryS, retryP
		}
	}
	return tree.Boolean(true)
}

// Like is the LIKE operator, as a function of source, pattern and escape.
var Like = &Function{Name: "LIKE", Min: 2, Max: 3, Scalar: matchLike}
