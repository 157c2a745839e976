package functions

import (
	"math"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// ExtractParts are the words that may follow EXTRACT's bracket.
var ExtractParts = strings.Fields(`YEAR MONTH DAY HOUR MINUTE SECOND DAYS DAYOFYEAR DAYOFWEEK MONTHS
	QUARTEROFYEAR QUARTERS WEEKS WEEKOFYEAR WEEKOFMONTH ISLEAPYEAR`)

// Difference is (a - b) q.
func Difference(a, b tree.Value, q tree.Qualifier) tree.Value {
	if a.IsNull() || b.IsNull() {
		return null
	}
	if !a.Kind().IsDatetime() || a.Kind() != b.Kind() || q.InMonths() {
		incompatible("-", a, b)
	}
	return tree.Interval(a.Int()-b.Int(), q)
}

// Is is v IS what, for INF, +INF, -INF, NAN and NUM.
func Is(v tree.Value, what string) bool {
	if !v.Kind().IsNumeric() {
		return false
	}
	f := 0.0
	if v.Kind() == tree.KindFloat {
		f = v.Float()
	}
	switch what {
	case "INF":
		return math.IsInf(f, 0)
	case "+INF":
		return math.IsInf(f, 1)
	case "-INF":
		return math.IsInf(f, -1)
	case "NAN":
		return math.IsNaN(f)
	}
	return !math.IsInf(f, 0) && !math.IsNaN(f)
}
