package functions

import (
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// parseInterval reads a whole literal, or the quoted part of one if q is known.
func parseInterval(s string, q tree.Qualifier) (tree.Value, bool) {
	keyword, rest, isLiteral := strings.Cut(s, "'")
	if !isLiteral {
		return tree.ParseInterval(s, q)
	}
	inner, words, _ := strings.Cut(rest, "'")
	from, to, _ := strings.Cut(strings.ToUpper(words), " TO ")
	own, ok := tree.ParseQualifier(strings.TrimSpace(from), strings.TrimSpace(to))
	keyword, negative := strings.CutSuffix(strings.TrimSpace(keyword), "-")
	if !ok || !strings.EqualFold(strings.TrimRight(keyword, " +"), "INTERVAL") {
		return null, false
	}
	v, ok := tree.ParseInterval(inner, own)
	if !ok {
		return null, false
	}
	if negative {
		v = Negate(v)
	}
	return toInterval(v, q)
}

func toInterval(v tree.Value, q tree.Qualifier) (tree.Value, bool) {
	switch {
	case q == tree.Qualifier{}:
		return v, v.Kind() == tree.KindInterval
	case v.Kind() == tree.KindInterval:
		return tree.Interval(v.Int(), q), v.Qualifier().InMonths() == q.InMonths()
	case v.Kind().IsNumeric() && q.From == q.To:
		return intervalOf([]tree.Value{v}, q), true
	}
	return null, false
}

// intervalOf adds up one number for each field. Only seconds keep a fraction.
func intervalOf(fields []tree.Value, q tree.Qualifier) tree.Value {
	total := tree.SmallDecimal(0, 0)
	for i, field := range fields {
		unit := q.From + tree.Unit(i)
		if field = Cast(field, tree.KindDecimal); unit != tree.Second {
			field = round(field, 0, apd.RoundHalfEven)
		}
		total = Add(total, Multiply(field, tree.Integer(unit.Size())))
	}
	return roundedInterval(total, q)
}

func roundedInterval(count tree.Value, q tree.Qualifier) tree.Value {
	n, ok := convertNumber(count, tree.KindInteger)
	return checkedInterval(n.Int(), ok, q)
}

func checkedInterval(count int64, ok bool, q tree.Qualifier) tree.Value {
	if !ok || count == math.MinInt64 {
		failIn(stateIntervalOverflow, bip.New(bip.Overflow, "the result is outside the range of INTERVAL"))
	}
	return tree.Interval(count, q)
}

// temporal is the arithmetic of operands that are not both numbers.
func temporal(operator string, a, b tree.Value) tree.Value {
	if a.IsNull() || b.IsNull() {
		return null
	}
	x, y := a, b
	if x.Kind() == tree.KindInterval && operator == "+" || y.Kind() == tree.KindInterval && operator == "*" {
		x, y = y, x
	}
	additive := operator == "+" || operator == "-"
	switch {
	case additive && y.Kind() == tree.KindInterval:
		count, q := y.Int(), y.Qualifier()
		if operator == "-" {
			count = -count
		}
		if x.Kind().IsDatetime() && (!q.InMonths() || !x.Kind().IsTimeOfDay()) {
			return shift(x, count, q.InMonths())
		}
		if p := x.Qualifier(); x.Kind() == tree.KindInterval && p.InMonths() == q.InMonths() {
			sum, ok := add(x.Int(), count)
			return checkedInterval(sum, ok, tree.Qualifier{From: min(p.From, q.From), To: max(p.To, q.To)})
		}
		if x.Kind().IsDatetime() || x.Kind() == tree.KindInterval {
			fail(bip.IncompatibleType, "%s cannot be applied to %s and %s: months have no fixed length", operator, a, b)
		}
	case operator == "*" && x.Kind() == tree.KindInterval && y.Kind().IsNumeric():
		return roundedInterval(Multiply(tree.Integer(x.Int()), Cast(y, tree.KindDecimal)), x.Qualifier())
	case operator == "/" && x.Kind() == tree.KindInterval && y.Kind().IsNumeric():
		return roundedInterval(Divide(tree.Integer(x.Int()), Cast(y, tree.KindDecimal)), x.Qualifier())
	case operator == "-" && x.Kind().IsDatetime() && y.Kind().IsDatetime():
		fail(bip.IncompatibleType, "the difference of two dates or times needs an interval qualifier, as in (a - b) DAY")
	}
	incompatible(operator, a, b)
	return null
}

// shift moves a date or time by months or by microseconds. A time of day goes
// round the clock, and a DATE moves by whole days.
func shift(v tree.Value, count int64, inMonths bool) tree.Value {
	const mostMonths = 12 * 10000
	micros, ok := v.Int(), true
	switch {
	case inMonths:
		ok = count > -mostMonths && count < mostMonths
		micros = addMonths(v.Time(), int(count%mostMonths)).UnixMicro()
	case v.Kind().IsTimeOfDay():
		micros += count % microsPerDay
	case v.Kind() == tree.KindDate:
		micros, ok = add(micros, count-count%microsPerDay)
	default:
		micros, ok = add(micros, count)
	}
	return inCalendar(tree.Datetime(v.Kind(), time.UnixMicro(micros).UTC()), ok)
}

func inCalendar(v tree.Value, ok bool) tree.Value {
	if !ok || !v.InCalendar() {
		failIn(stateDateOverflow, bip.New(bip.Overflow, "the result is outside the range of %s, the years 1 to 9999", v.Kind()))
	}
	return v
}

// addMonths stops at the end of a shorter month, where time.AddDate would run into the next.
func addMonths(t time.Time, months int) time.Time {
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// Difference is (a - b) q. It counts whole units: a month has passed on the
// day to which adding a month leads.
func Difference(a, b tree.Value, q tree.Qualifier) tree.Value {
	x, y := a.Kind(), b.Kind()
	switch {
	case a.IsNull() || b.IsNull():
		return null
	case x == tree.KindInterval && y == tree.KindInterval:
		return cast(nil, Subtract(a, b), Target{Kind: tree.KindInterval, Qualifier: q})
	case !x.IsDatetime() || !y.IsDatetime() || x.IsTimeOfDay() != y.IsTimeOfDay() || x.IsTimeOfDay() && q.InMonths():
		incompatible("(a - b) "+q.String(), a, b)
	}
	from, to := localMicros(b, x), localMicros(a, y)
	if !q.InMonths() {
		return tree.Interval(to-from, q)
	}
	early, late := time.UnixMicro(min(from, to)).UTC(), time.UnixMicro(max(from, to)).UTC()
	months := 12*(late.Year()-early.Year()) + int(late.Month()-early.Month())
	if addMonths(early, months).After(late) {
		months--
	}
	if to < from {
		months = -months
	}
	return tree.Interval(int64(months), q)
}
