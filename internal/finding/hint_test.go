package finding

import (
	"slices"
	"testing"
)

func TestDidYouMean(t *testing.T) {
	names := []string{"OutputRoot", "InputRoot", "i", "SUBSTRING", "total", "totals"}
	for name, want := range map[string]string{
		"outputroot": "; did you mean OutputRoot?",
		"InptRoot":   "; did you mean InputRoot?",
		"SUBSTR":     "",
		"SUBSTRNG":   "; did you mean SUBSTRING?",
		"totl":       "; did you mean total?",
		"I":          "; did you mean i?",
		"j":          "",
	} {
		if got := DidYouMean(name, slices.Values(names)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
