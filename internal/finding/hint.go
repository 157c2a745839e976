package finding

import (
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestHinted keeps the comparison, which is quadratic, short.
const longestHinted = 128

// DidYouMean returns "; did you mean X?" for the candidate that name is most
// likely a misspelling of, or "" if none is close.
func DidYouMean(name string, candidates iter.Seq[string]) string {
	if len(name) > longestHinted {
		return ""
	}
	best, limit := "", min((len(name)+1)/3, 3)
	for candidate := range candidates {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > limit {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToUpper(name), strings.ToUpper(candidate))
		if distance < limit || distance == limit && (best == "" || candidate < best) {
			best, limit = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}
