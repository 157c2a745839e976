package functions

import (
	"slices"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Nowhere is the terminal that discards.
const Nowhere = "nowhere"

// terminals is in the order of the numbers that stand for them, from -2.
var terminals = []string{Nowhere, "failure", "out", "out1", "out2", "out3", "out4"}

// Terminal returns the terminal of a Compute node that a name or a number stands for.
func Terminal(v tree.Value) (string, bool) {
	if n := v.Int() + 2; v.Kind() == tree.KindInteger && n >= 0 && n < int64(len(terminals)) {
		return terminals[n], true
	}
	return v.Text(), v.Kind() == tree.KindCharacter && slices.Contains(terminals, v.Text())
}

// Terminals lists the names that Terminal accepts.
func Terminals() []string { return slices.Clone(terminals) }
