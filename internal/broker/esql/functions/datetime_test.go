package functions

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func moment(kind tree.Kind, s string) tree.Value { return Cast(tree.Character(s), kind) }

func TestLocalTimeAndGMT(t *testing.T) {
	local := time.Local
	time.Local = time.FixedZone("", -(3*3600 + 1800))
	t.Cleanup(func() { time.Local = local })
	synctest.Test(t, func(t *testing.T) { // it is midnight GMT on 2000-01-01
		c, hours := new(Context), tree.Qualifier{From: tree.Hour, To: tree.Minute}
		gmt, clock := moment(tree.KindGMTTimestamp, "2024-07-01 01:00:00"), moment(tree.KindTime, "22:00:00")
		for want, got := range map[string]tree.Value{
			"INTERVAL '-3:30' HOUR TO MINUTE":    call(c, "LOCAL_TIMEZONE"),
			"DATE '1999-12-31'":                  call(c, "CURRENT_DATE"),
			"DATE '2000-01-01'":                  call(c, "CURRENT_GMTDATE"),
			"TIMESTAMP '2024-06-30 21:30:00'":    Cast(gmt, tree.KindTimestamp),
			"TIME '21:30:00'":                    Cast(gmt, tree.KindTime),
			"DATE '2024-07-01'":                  Cast(gmt, tree.KindDate),
			"GMTTIME '01:30:00'":                 Cast(clock, tree.KindGMTTime),
			"TIMESTAMP '1999-12-31 22:00:00'":    Cast(clock, tree.KindTimestamp),
			"GMTTIMESTAMP '2000-01-01 01:30:00'": Cast(clock, tree.KindGMTTimestamp),
			"TIMESTAMP '2024-07-01 20:30:00'":    Cast(moment(tree.KindDate, "2024-07-01"), tree.KindTimestamp),
			"TRUE":                               Equal(clock, moment(tree.KindGMTTime, "01:30:00")),
			"INTERVAL '3:30' HOUR TO MINUTE":     Difference(moment(tree.KindTimestamp, "2024-07-01 01:00:00"), gmt, hours),
		} {
			if got.String() != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func qualifiers() *rapid.Generator[tree.Qualifier] {
	return rapid.Custom(func(t *rapid.T) tree.Qualifier {
		from, last := tree.Unit(rapid.IntRange(int(tree.Year), int(tree.Second)).Draw(t, "from")), tree.Second
		if from <= tree.Month {
			last = tree.Month
		}
		return tree.Qualifier{From: from, To: tree.Unit(rapid.IntRange(int(from), int(last)).Draw(t, "to"))}
	})
}

func TestIntervalsReadBackFromText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := tree.Interval(rapid.Int64Min(-1<<63+1).Draw(t, "count"), qualifiers().Draw(t, "qualifier"))
		if got := Cast(Cast(v, tree.KindCharacter), tree.KindInterval); got != v {
			t.Fatalf("%s reads back as %s", v, got)
		}
	})
}

func TestADifferenceIsTheMostThatCanBeAdded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := tree.Datetime(tree.KindTimestamp, time.Unix(rapid.Int64Range(-3e9, 3e9).Draw(t, "a"), 0))
		b := tree.Datetime(tree.KindTimestamp, a.Time().Add(time.Duration(rapid.Int64Range(0, 3e9).Draw(t, "b"))*time.Second))
		q := qualifiers().Draw(t, "qualifier")
		d := Difference(b, a, q)
		if more := Add(d, tree.Interval(q.To.Size(), q)); Compare(Add(a, d), b) > 0 || Compare(Add(a, more), b) <= 0 {
			t.Fatalf("%s - %s is not %s", b, a, d)
		}
	})
}

// Whatever it is given, a function or a cast gives a value or an exception, and never panics.
func TestEveryMixOfArguments(t *testing.T) {
	special := func(s string) tree.Value { v, _ := tree.ParseDecimalLiteral(s); return v }
	values := []tree.Value{
		tree.Boolean(true), tree.Integer(0), tree.Integer(-1 << 63), tree.Integer(1<<63 - 1), tree.Float(-1e308), tree.Float(0.5),
		special("MAX"), special("1E-6143"), special("NAN"), Cast(special("-INF"), tree.KindFloat), special("INF"),
		tree.Character(""), tree.Character("é0"), tree.BlobOf("\xff"), tree.Bit("1"),
		moment(tree.KindDate, "0001-01-01"), moment(tree.KindGMTTime, "23:59:59"), moment(tree.KindTimestamp, "9999-12-31 23:59:59"),
		tree.Interval(1<<63-1, tree.Qualifier{From: tree.Second, To: tree.Second}), tree.Interval(-1<<62, tree.Qualifier{From: tree.Month, To: tree.Month}),
	}
	try := func(f func()) {
		err := func() (err error) { defer tree.Catch(&err); f(); return nil }()
		if _, ok := errors.AsType[*bip.Exception](err); err != nil && !ok {
			t.Errorf("%v is not an exception", err)
		}
	}
	c := &Context{Worked: func(int) {}}
	for _, a := range values {
		for _, b := range values {
			for _, operator := range []func(a, b tree.Value) tree.Value{Add, Subtract, Multiply, Divide, Equal} {
				try(func() { operator(a, b) })
			}
			to := Target{Kind: b.Kind()}
			if b.Kind() == tree.KindInterval {
				to.Qualifier = b.Qualifier()
				try(func() { Difference(a, a, to.Qualifier) })
			}
			for _, with := range []Clauses{{}, {CCSID: b}, {Format: tree.Character("0.05")}, {Format: tree.Character("I")}} {
				try(func() { CastTo(c, []tree.Value{a}, to, with) })
				try(func() { CastTo(c, []tree.Value{a, a, a}, to, with) })
			}
			for _, f := range scalarFunctions() {
				if f.Scalar != nil {
					try(func() { f.Scalar(c, []tree.Value{a, b, b, b}[:max(f.Min, min(f.Max, 2))]) })
				}
			}
		}
	}
}
