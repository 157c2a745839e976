//go:build peers

package xml_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/format/xml"
)

var (
	comparisons = flag.Int("documents", 4000, "how many documents to compare with xmllint")
	firstSeed   = flag.Int("seed", 0, "of the first of them")
)

// A verdict is the first fault that xmllint reports of each kind.
type verdict struct{ syntax, namespaces string }

var report = regexp.MustCompile(`(?m)^(\d+)\.xml:\d+: (parser|namespace) error : (.*)$`)

// lint has one xmllint judge many texts. It is told to fetch nothing, and the
// external identifiers in them name files that are not in its folder.
func lint(t *testing.T, texts []string) []verdict {
	command := exec.CommandContext(t.Context(), "xmllint", "--noout", "--nonet", "--nocatalogs")
	command.Dir = t.TempDir()
	for i, text := range texts {
		name := strconv.Itoa(i) + ".xml"
		if err := os.WriteFile(filepath.Join(command.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		command.Args = append(command.Args, name)
	}
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	verdicts := make([]verdict, len(texts))
	for _, match := range report.FindAllStringSubmatch(string(output), -1) {
		i, _ := strconv.Atoi(match[1])
		switch v, fault := &verdicts[i], match[3]; {
		case notAboutWellFormedness.MatchString(fault):
		case match[2] == "parser" && v.syntax == "":
			v.syntax = fault
		case match[2] == "namespace" && v.namespaces == "":
			v.namespaces = fault
		}
	}
	return verdicts
}

// notAboutWellFormedness are xmllint's checks of URIs, which XML does not ask for.
var notAboutWellFormedness = regexp.MustCompile(`not a valid URI|Invalid URI|Fragment not allowed`)

// leniencies are what XML 1.0 forbids and libxml2 2.9 lets pass, with how we refuse each.
var leniencies = []struct{ text, refusal string }{
	{`<!DOCTYPE\S`, "expected a space"},
	{`<!DOCTYPE[^[]*>\[`, "expected the root element"},
	{`['"]standalone`, "expected '?>'"},
	{`['"]1\.['"]`, "not a valid version"},
	{`<!ENTITY[^<]*]]>`, "']]>' is not allowed"}, // if the entity was first used in an attribute
}

// excused reports whether a difference is one that is known, and has a reason.
func excused(text string, ours error, theirs string) bool {
	if ours == nil {
		return strings.HasPrefix(theirs, "Unsupported encoding") // the message's CCSID counts, not the name
	}
	for _, l := range leniencies {
		if strings.Contains(ours.Error(), l.refusal) && regexp.MustCompile(l.text).MatchString(text) {
			return true
		}
	}
	return strings.Contains(ours.Error(), "never loaded") // xmllint leaves out what it has not read
}

func TestAgreesWithXmllintOnWhatIsWellFormed(t *testing.T) {
	const perRun = 1000
	var compared, refused, differences int
	for seed := *firstSeed; seed < *firstSeed+*comparisons; seed += perRun {
		texts := make([]string, perRun)
		for i := range texts {
			if i%5 == 0 {
				texts[i] = documentText.Example(seed + i)
			} else {
				texts[i] = mutatedText.Example(seed + i)
			}
		}
		for i, v := range lint(t, texts) {
			for _, c := range []struct {
				settings xml.Settings
				theirs   string
			}{{plain, v.syntax}, {namespaced, v.syntax + v.namespaces}, {compact, v.syntax + v.namespaces}} {
				_, ours := parse(texts[i], c.settings)
				if compared++; ours != nil {
					refused++
				}
				if (ours == nil) == (c.theirs == "") {
					continue
				}
				if differences++; !excused(texts[i], ours, c.theirs) {
					t.Errorf("seed %d, dialect %d: %q\nwe say %v\nxmllint says %q", seed+i, c.settings.Dialect, texts[i], ours, c.theirs)
					break
				}
			}
		}
	}
	t.Logf("%d verdicts, %d of them refusals; %d differ", compared, refused, differences)
	if refused < compared/4 || refused > compared*3/4 || differences > compared/200 {
		t.Error("the documents no longer test both sides")
	}
}

func TestXmllintAcceptsWhatIsWritten(t *testing.T) {
	var texts []string
	for seed := range 250 {
		for _, s := range everyShape {
			folder, _ := parse(documentText.Example(seed), s)
			text, err := write(folder, s)
			if err != nil {
				t.Fatal(err)
			}
			texts = append(texts, text)
		}
	}
	for i, v := range lint(t, texts) {
		if v != (verdict{}) {
			t.Errorf("%q: %s", texts[i], strings.TrimSpace(v.syntax+" "+v.namespaces))
		}
	}
}
