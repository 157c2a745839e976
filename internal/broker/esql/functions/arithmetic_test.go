package functions

import (
	"math/big"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

func attempt(f func(a, b tree.Value) tree.Value, a, b tree.Value) (_ tree.Value, err error) {
	defer tree.Catch(&err)
	return f(a, b), nil
}

func TestDecimalShortCutsAgreeWithAPD(t *testing.T) {
	decimals := rapid.Custom(func(t *rapid.T) tree.Value {
		return tree.SmallDecimal(rapid.Int64().Draw(t, "coefficient"), rapid.Int32Range(-22, 3).Draw(t, "exponent"))
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			a, b := decimals.Draw(t, "a"), decimals.Draw(t, "b")
			for name, pair := range map[string][2]tree.Value{
				"+": {Add(a, b), wide(tree.DecimalContext.Add, a, b)},
				"-": {Subtract(a, b), wide(tree.DecimalContext.Sub, a, b)},
				"*": {Multiply(a, b), wide(tree.DecimalContext.Mul, a, b)},
			} {
				if pair[0] != pair[1] {
					t.Fatalf("%s %s %s: got %s, want %s", a, name, b, pair[0], pair[1])
				}
				if again, ok := tree.ParseDecimal(pair[0].String()); !ok || toDecimal(again).Cmp(toDecimal(pair[1])) != 0 {
					t.Fatalf("%s reads back as %s", pair[0], again)
				}
			}
			for _, divisor := range []tree.Value{b, tree.SmallDecimal(-800, -1)} {
				if divisor.Int() != 0 && Divide(a, divisor) != wide(quotient, a, divisor) {
					t.Fatalf("%s / %s: got %s, want %s", a, divisor, Divide(a, divisor), wide(quotient, a, divisor))
				}
			}
			places := rapid.Int32Range(-3, 22).Draw(t, "places")
			for _, mode := range []apd.Rounder{
				apd.RoundUp, apd.RoundDown, apd.RoundCeiling, apd.RoundFloor, apd.RoundHalfUp, apd.RoundHalfDown, apd.RoundHalfEven,
			} {
				got, _ := withScale(a, places, mode)
				if want, _ := wideWithScale(a, places, mode); got != want {
					t.Fatalf("%s to %d places by %s: got %s, want %s", a, places, mode, got, want)
				}
			}
			if got, want := Compare(a, b), a.Decimal(new(apd.Decimal)).Cmp(b.Decimal(new(apd.Decimal))); got != want {
				t.Fatalf("comparing %s with %s: got %d, want %d", a, b, got, want)
			}
		}
	})
}

func TestIntegersOverflowExactlyWhenTheyShould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			a, b := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b")
			for _, operation := range []struct {
				ours  func(a, b tree.Value) tree.Value
				exact func(z, x, y *big.Int) *big.Int
			}{{Add, (*big.Int).Add}, {Subtract, (*big.Int).Sub}, {Multiply, (*big.Int).Mul}} {
				want := operation.exact(new(big.Int), big.NewInt(a), big.NewInt(b))
				got, err := attempt(operation.ours, tree.Integer(a), tree.Integer(b))
				if (err == nil) != want.IsInt64() || err == nil && got.Int() != want.Int64() {
					t.Fatalf("got %s, %v; want %s", got, err, want)
				}
			}
		}
	})
}
