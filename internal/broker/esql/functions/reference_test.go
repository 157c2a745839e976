package functions

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/reference/functions.md")

const referenceOpening = `# ESQL functions

Generated from the code by ` + "`go test ./internal/broker/esql/functions -update`" + `. A test runs every example.

A function gives NULL if an argument is NULL, unless its entry says otherwise. The string functions take CHARACTER, BLOB and BIT, and count positions from 1. Results are written as literals, so ` + "`2`" + ` is an INTEGER, ` + "`2.`" + ` a DECIMAL and ` + "`2E0`" + ` a FLOAT. [Values](../values.md) describes the types, the operators and CAST.

In the examples, ` + "`a` refers to the root element of `" + ExampleMessage + "`.\n"

func reference() string {
	cell := strings.NewReplacer("|", `\|`).Replace
	var page strings.Builder
	page.WriteString(referenceOpening)
	for _, group := range []Group{GroupString, GroupNumeric, GroupDatetime, GroupField, GroupList, GroupState, GroupOther} {
		heading := fmt.Sprintf("\n## %s functions\n", group)
		for _, f := range All() {
			if f.Group != group {
				continue
			}
			fmt.Fprintf(&page, "%s\n### %s\n\n`%s`\n\n%s", heading, f.Name, f.Signature, f.Doc)
			if heading = ""; len(f.Aliases) > 0 {
				fmt.Fprintf(&page, " Also called %s.", strings.Join(f.Aliases, " and "))
			}
			page.WriteString("\n\n| Example | Result |\n|---|---|\n")
			for _, e := range f.Examples {
				fmt.Fprintf(&page, "| `%s` | `%s` |\n", cell(e.Expression), cell(e.Result))
			}
		}
	}
	return page.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	const name = "../../../../docs/reference/functions.md"
	if *update {
		if err := os.WriteFile(name, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(name); err != nil || string(page) != reference() {
		t.Errorf("%s is stale (%v); run go test ./internal/broker/esql/functions -update", name, err)
	}
}
