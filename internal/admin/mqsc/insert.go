package mqsc

import (
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var autoConfigInsert = regexp.MustCompile(`\+[A-Z_]+\+`)

// WithInserts returns a script in which each +NAME+ that has a value is replaced by it.
func WithInserts(script io.Reader, values map[string]string) (io.Reader, error) {
	if len(values) == 0 {
		return script, nil
	}
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "+"+name+"+", value)
	}
	text, err := io.ReadAll(transform.NewReader(script, unicode.BOMOverride(transform.Nop)))
	return strings.NewReader(strings.NewReplacer(pairs...).Replace(string(text))), err
}
