package topic

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustParse(t interface{ Fatal(...any) }, text string, scheme Scheme) Pattern {
	pattern, err := Parse(text, scheme)
	if err != nil {
		t.Fatal(err)
	}
	return pattern
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		scheme           Scheme
		pattern, root    string
		matches, ignores string
	}{
		{Levels, "USA/Alaska/#", "USA/Alaska", "USA/Alaska USA/Alaska/Juneau USA/Alaska/", "USA USA/Alaskan"},
		{Levels, "USA/+", "USA", "USA/Alabama USA/", "USA USA/Alabama/Auburn"},
		{Levels, "#", "", "a / a/b #", ""},
		{Levels, "#/Results", "", "Results IBM/Software/Results", "IBM/MyResults"},
		{Levels, "a/#/#/z", "a", "a/z a/b/c/z a/z/z", "a/zz"},
		{Levels, "+/+", "", "/USA a/b", "USA"},
		{Levels, "USA#/a+/*", "USA#/a+/*", "USA#/a+/*", "USA/a/b USA#/a+/b"},
		{Characters, "IBM/*ware/Results", "IBM", "IBM/Software/Results IBM/a/b/ware/Results", "IBM/Services/Results"},
		{Characters, "a?", "", "ab aé a/", "a abc"},
		{Characters, "a/*", "a", "a/ a/b/c", "a"},
		{Characters, "ABC%*D%%/#", "ABC*D%/#", "ABC*D%/#", "ABCxD%/# ABC*D%/x"},
	} {
		pattern := mustParse(t, c.pattern, c.scheme)
		if pattern.Root() != c.root {
			t.Errorf("%s has root %q, want %q", c.pattern, pattern.Root(), c.root)
		}
		for topics, want := range map[string]bool{c.matches: true, c.ignores: false} {
			for topic := range strings.FieldsSeq(topics) {
				if pattern.Matcher()(topic) != want {
					t.Errorf("%s matches %s: want %v", c.pattern, topic, want)
				}
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, text := range []string{"", "50%", "a%b", "a\xff", strings.Repeat("a", MaxLength+1)} {
		if _, err := Parse(text, Characters); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

// A matcher that backtracks would not finish these.
func TestManyWildcardsStayCheap(t *testing.T) {
	if mustParse(t, strings.Repeat("*a", 200)+"b", Characters).Matcher()(strings.Repeat("a", 2000)) {
		t.Error("matched without a b")
	}
	if mustParse(t, strings.Repeat("#/+/", 200)+"b", Levels).Matcher()(strings.Repeat("a/", 2000)) {
		t.Error("matched without a b")
	}
}

// A naive is a pattern as the documentation describes it.
type naive struct {
	text   string
	scheme Scheme
	blocks map[string]bool // as they stood when it was added
}

func matchLevels(pattern, topic []string) bool {
	switch {
	case len(pattern) == 0:
		return len(topic) == 0
	case pattern[0] == "#":
		return matchLevels(pattern[1:], topic) || len(topic) > 0 && matchLevels(pattern, topic[1:])
	}
	return len(topic) > 0 && (pattern[0] == "+" || pattern[0] == topic[0]) && matchLevels(pattern[1:], topic[1:])
}

var toRegexp = strings.NewReplacer("%%", "%", "%*", `\*`, "%?", `\?`, "*", ".*", "?", ".", "+", `\+`)

func (n naive) reaches(topic string) bool {
	levels := strings.Split(n.text, "/")
	matches := matchLevels(levels, strings.Split(topic, "/"))
	firstWild := slices.IndexFunc(levels, func(level string) bool { return level == "#" || level == "+" })
	if n.scheme == Characters {
		matches = regexp.MustCompile("^" + toRegexp.Replace(n.text) + "$").MatchString(topic)
		firstWild = slices.IndexFunc(levels, func(level string) bool { return strings.Contains(toRegexp.Replace(level), ".") })
	}
	for at, blocked := range n.blocks {
		if blocked && isAtOrUnder(topic, at) && firstWild >= 0 && firstWild <= strings.Count(at, "/") {
			return false
		}
	}
	return matches
}

func isAtOrUnder(topic, above string) bool {
	return topic == above || strings.HasPrefix(topic, above+"/")
}

func levelsOf(choices ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(choices), 1, 4), func(levels []string) string {
		return strings.Join(levels, "/")
	}).Filter(func(s string) bool { return s != "" })
}

var (
	topics   = levelsOf("a", "a", "b", "ab", "é", "è", "", "#", "*")
	patterns = levelsOf("a", "a", "b", "ab", "é", "", "#", "+", "*", "?", "a*", "*b", "%*")
)

func TestTreeAgreesWithNaiveMatcher(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tree Tree[int]
		var retained Map[bool]
		entries, model := map[int]*Entry[int]{}, map[int]naive{}
		blocks, published := map[string]bool{}, map[string]bool{}
		next := 0
		anyEntry := func(t *rapid.T) int {
			if len(model) == 0 {
				t.Skip()
			}
			return rapid.SampledFrom(slices.Sorted(maps.Keys(model))).Draw(t, "entry")
		}
		add := func(t *rapid.T) {
			n := naive{patterns.Draw(t, "pattern"), Scheme(rapid.IntRange(0, 1).Draw(t, "scheme")), maps.Clone(blocks)}
			next++
			entries[next], model[next] = tree.NewEntry(mustParse(t, n.text, n.scheme), next), n
			tree.Insert(entries[next])
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": add, "add too": add,
			"remove": func(t *rapid.T) {
				id := anyEntry(t)
				tree.Remove(entries[id])
				delete(model, id)
			},
			"block": func(t *rapid.T) {
				at := levelsOf("a", "b").Draw(t, "at")
				blocks[at] = rapid.Bool().Draw(t, "blocked")
				tree.SetBlocked(at, blocks[at])
			},
			"select": func(t *rapid.T) {
				id := anyEntry(t)
				want := maps.Clone(published)
				maps.DeleteFunc(want, func(topic string, _ bool) bool { return !model[id].reaches(topic) })
				if got := maps.Collect(Select(&tree, entries[id], &retained)); !maps.Equal(got, want) {
					t.Fatalf("%v selects %v, want %v", model[id], got, want)
				}
			},
			"": func(t *rapid.T) {
				topic := topics.Draw(t, "topic")
				published[topic] = true
				retained.Set(topic, true)
				want := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(id int) bool { return !model[id].reaches(topic) })
				if got := slices.Sorted(slices.Values(tree.Match(nil, topic))); !slices.Equal(got, want) {
					t.Fatalf("%q matches %v, want %v of %v", topic, got, want, model)
				}
			},
		})
		for id := range model {
			tree.Remove(entries[id])
		}
		if len(tree.wild.children)+len(tree.exact) > 0 {
			t.Fatal("an empty tree keeps nodes")
		}
	})
}

func TestMapAgreesWithBuiltInMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var m Map[int]
		model := map[string]int{}
		where := func(keep func(string) bool) map[string]int {
			kept := maps.Clone(model)
			maps.DeleteFunc(kept, func(topic string, _ int) bool { return !keep(topic) })
			return kept
		}
		names := levelsOf("a", "ab", "é", "è", "")
		for i := range 60 {
			if topic := names.Draw(t, "topic"); rapid.Bool().Draw(t, "set") {
				m.Set(topic, i)
				model[topic] = i
			} else {
				m.Delete(topic)
				delete(model, topic)
			}
			probe := names.Draw(t, "probe")
			value, found := m.Get(probe)
			want, wanted := model[probe]
			if value != want || found != wanted ||
				!maps.Equal(maps.Collect(m.Below("")), model) ||
				!maps.Equal(maps.Collect(m.Below(probe)), where(func(topic string) bool { return isAtOrUnder(topic, probe) })) ||
				!maps.Equal(maps.Collect(m.Above(probe)), where(func(topic string) bool { return isAtOrUnder(probe, topic) })) {
				t.Fatalf("the map differs from %v around %q", model, probe)
			}
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, shape := range []struct {
		format string
		scheme Scheme
	}{{"pay/%d/eur/sent", Levels}, {"+/%d/#", Levels}, {"pay/%d/*", Characters}, {"*/%d/???/sent", Characters}} {
		for _, size := range []int{100, 100_000} {
			var tree Tree[int]
			for i := range size {
				tree.Insert(tree.NewEntry(mustParse(b, fmt.Sprintf(shape.format, 100_000+i*(100_000/size)), shape.scheme), i))
			}
			b.Run(fmt.Sprint(shape.format, "/", size), func(b *testing.B) {
				var found []int
				for b.Loop() {
					if found = tree.Match(found[:0], "pay/142000/eur/sent"); len(found) != 1 {
						b.Fatal(found)
					}
				}
			})
		}
	}
}
