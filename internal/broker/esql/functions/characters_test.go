package functions

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

func call(c *Context, name string, arguments ...any) tree.Value {
	var values []tree.Value
	for _, argument := range arguments {
		switch a := argument.(type) {
		case int:
			values = append(values, tree.Integer(int64(a)))
		case string:
			values = append(values, tree.Character(a))
		}
	}
	return Lookup(name).Scalar(c, values)
}

// The strings are parts and extensions of one another, as in a loop, so that the rulers come into play.
func TestPositionsAgreeWithCountingFromTheStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, arena := &Context{Worked: func(int) {}}, new(tree.Arena)
		alphabet := rapid.SampledFrom([]string{"ab", "abé€😀"}).Draw(t, "alphabet")
		texts := rapid.StringOfN(rapid.RuneFrom([]rune(alphabet)), 100, 400, -1)
		pool := []string{texts.Draw(t, "first"), texts.Draw(t, "second")}
		for range 60 {
			s := pool[rapid.IntRange(0, len(pool)-1).Draw(t, "which")]
			runes := []rune(s)
			from, n := rapid.IntRange(0, len(runes)).Draw(t, "from"), rapid.IntRange(0, 500).Draw(t, "n")
			piece := call(c, "SUBSTRING", s, "FROM", from+1, n).Text()
			if want := string(runes[from:min(from+n, len(runes))]); piece != want {
				t.Fatalf("got %s, want %s", piece, want)
			}
			if got := call(c, "LENGTH", s).Int(); got != int64(len(runes)) {
				t.Fatalf("got the length %d, want %d", got, len(runes))
			}
			next, previous := 0, 0
			for i, r := range runes {
				if r == 'b' && i >= from && next == 0 {
					next = i + 1
				}
				if r == 'b' && i < len(runes)-from {
					previous = i + 1
				}
			}
			for repeat, want := range map[int]int{1: next, -1: previous} {
				if got := call(c, "POSITION", "b", s, from+1, repeat).Int(); got != int64(want) {
					t.Fatalf("REPEAT %d: got %d, want %d", repeat, got, want)
				}
			}
			pool = append(pool, piece, arena.Concat(s, alphabet))
		}
	})
}

func TestLoopsOverAStringReadItAFewTimes(t *testing.T) {
	const n = 10_000
	for name, turn := range map[string]func(c *Context, s string, i int) string{
		"forwards":  func(c *Context, s string, i int) string { call(c, "SUBSTRING", s, "FROM", i+1, 1); return s },
		"backwards": func(c *Context, s string, i int) string { call(c, "SUBSTRING", s, "FROM", 2*n-i, 1); return s },
		"searching": func(c *Context, s string, i int) string { call(c, "POSITION", ",", s, 2*i+1, 1); return s },
		"eating":    func(c *Context, s string, _ int) string { return call(c, "SUBSTRING", s, "AFTER", ",").Text() },
	} {
		read, s := 0, strings.Repeat("é,", n)
		c := &Context{Worked: func(bytes int) { read += bytes }}
		for i := range n {
			call(c, "LENGTH", s)
			s = turn(c, s, i)
		}
		if read > 20*n {
			t.Errorf("%s: %d turns read %d bytes", name, n, read)
		}
	}
}

func TestAShortPartDoesNotHoldItsSource(t *testing.T) {
	c, s := &Context{Worked: func(int) {}}, "key="+strings.Repeat(" ", 1<<20)
	for _, v := range []tree.Value{call(c, "LEFT", s, 3), call(c, "SUBSTRING", s, "BEFORE", "="), call(c, "RTRIM", s)} {
		if !strings.HasPrefix(v.Text(), "key") || address(v.Text()) == address(s) {
			t.Errorf("%s is wrong, or shares the memory of its source", v)
		}
	}
}

func TestEveryNameIsAFunctionOrAConstant(t *testing.T) {
	for name := range Names() {
		if v, ok := Constant(name); (!ok || v.IsNull()) && Lookup(name) == nil {
			t.Errorf("%s has no value", name)
		}
	}
}
