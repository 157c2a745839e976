package node_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/node"
)

var update = flag.Bool("update", false, "rewrite the reference page")

const (
	page  = "../../../docs/reference/nodes.md"
	intro = `# Nodes

<!-- Generated from the node specs: go test ./internal/broker/node -update -->

Properties have the names and values that a ` + "`.msgflow`" + ` file uses, and IBM's defaults. A
node type, property, value or terminal that is not listed here is refused at deployment,
with its file and line. [Message flows](../flows.md) explains transactions and failures.
`
)

func TestReferencePageIsCurrent(t *testing.T) {
	var b strings.Builder
	b.WriteString(intro)
	for _, spec := range node.Registry(node.Services{}) {
		describe(&b, spec)
	}
	if *update {
		if err := os.WriteFile(page, []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(page); err != nil || strings.ReplaceAll(string(saved), "\r\n", "\n") != b.String() {
		t.Errorf("%s is stale (%v); run this test with -update", page, err)
	}
}

func describe(b *strings.Builder, spec *flow.Spec) {
	fmt.Fprintf(b, "\n## %s\n\nType `%s`. %s\n\n| Output terminal | Carries |\n|---|---|\n", spec.Name, spec.Type, spec.Doc)
	for _, terminal := range spec.Outputs {
		if !terminal.Unsupported {
			fmt.Fprintf(b, "| `%s` | %s |\n", terminal.Name, terminal.Doc)
		}
	}
	b.WriteString("\n| Property | Default | Values | Meaning |\n|---|---|---|---|\n")
	var fixed []string
	for _, p := range spec.Properties {
		byDefault, values := "`"+p.Default+"`", "text"
		if p.Required {
			byDefault = "required"
		} else if p.Default == "" {
			byDefault = "unset"
		}
		switch {
		case p.IsFixed():
			fixed = append(fixed, fmt.Sprintf("`%s` (%s)", p.Name, byDefault))
			continue
		case p.Columns != nil:
			values = "rows with `" + strings.Join(p.Columns, "`, `") + "`"
		case p.Max > 0:
			values = fmt.Sprintf("%d to %d", p.Min, p.Max)
		case len(p.Values) > 0:
			values = "`" + strings.Join(p.Values, "`, `") + "`"
		}
		fmt.Fprintf(b, "| `%s` | %s | %s | %s |\n", p.Name, byDefault, values, p.Doc)
	}
	fmt.Fprintf(b, "\nAccepted only at their defaults: %s.\n", strings.Join(fixed, ", "))
}

func TestSpecsAreConsistent(t *testing.T) {
	for _, spec := range node.Registry(node.Services{}) {
		seen := map[string]bool{}
		for _, p := range spec.Properties {
			if seen[p.Name] || len(p.Values) > 0 && !slices.Contains(p.Values, p.Default) || p.Doc == "" && !p.IsFixed() {
				t.Errorf("%s.%s is repeated, refuses its default, or has no text", spec.Name, p.Name)
			}
			seen[p.Name] = true
		}
	}
}
