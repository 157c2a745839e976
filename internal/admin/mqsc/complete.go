package mqsc

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// Names returns the names of a family's objects that start with prefix.
type Names func(family *object.Type, prefix string) []string

// Complete returns the ways to finish the word at the end of a command, and the
// text before that word. It asks for names only where one belongs.
func Complete(text string, names Names) (head string, completions []string) {
	start := strings.LastIndexAny(text, separators+"('") + 1
	head, word := text[:start], text[start:]
	before, quoted := strings.CutSuffix(head, "'")
	before, inValue := strings.CutSuffix(strings.TrimRight(before, separators), "(")
	list, err := parameters(before)
	if err != nil {
		return head, nil
	}
	if !quoted {
		word = strings.ToUpper(word)
	}
	var candidates []string
	closing := ""
	if inValue && len(list) > 1 {
		candidates, closing = valuesAfter(list, word, names)
	} else {
		candidates = keywordsAfter(list)
	}
	for _, candidate := range candidates {
		switch {
		case !strings.HasPrefix(candidate, word):
		case quoted:
			completions = append(completions, object.Quote(candidate)[1:]+closing)
		case closing == ")" && (candidate != strings.ToUpper(candidate) || strings.ContainsAny(candidate, separators+"()';")):
			completions = append(completions, object.Quote(candidate)+closing)
		default:
			completions = append(completions, candidate+closing)
		}
	}
	slices.Sort(completions)
	return head, slices.Compact(completions)
}

// begun reads as much of an unfinished command as says what it is about.
func begun(list []parameter) (r request, ok bool) {
	if len(list) < 2 || r.parseForm(list) != nil {
		return r, false
	}
	for _, p := range list[2:] {
		_, _ = r.parseVariant(p) // it may be the word being typed
	}
	return r, true
}

func keywordsAfter(list []parameter) (keywords []string) {
	if len(list) > 1 {
		if r, ok := begun(list); ok {
			return r.keywords()
		}
		return nil
	}
	for name, form := range Commands() {
		verb, noun, _ := strings.Cut(name, " ")
		switch {
		case form == nil:
		case len(list) == 0:
			keywords = append(keywords, verb+" ", "END")
		case verb != verbOf(list[0].keyword):
		case form.CheckName("") == nil && form.Type != object.TopicString:
			keywords = append(keywords, noun+" ")
		default:
			keywords = append(keywords, noun+"(")
		}
	}
	return keywords
}

// namedBy gives the family of the objects that an attribute names, if it is not queues.
var namedBy = map[string]*object.Type{
	"PROCESS": object.Process, "TOPICOBJ": object.Topic, "CLUSNL": object.Namelist, "CONNAUTH": object.AuthInfo, "COMMINFO": object.CommInfo,
}

func valuesAfter(list []parameter, prefix string, names Names) (values []string, closing string) {
	r, ok := begun(list)
	keyword := list[len(list)-1].keyword
	switch {
	case !ok:
		return nil, ""
	case len(list) == 2 || keyword == "LIKE":
		for _, family := range object.Types {
			if r.Type.Key != nil && family.Key == r.Type.Key {
				return names(family, prefix), ")"
			}
		}
		return nil, ""
	case keyword == "WHERE":
		for _, a := range r.form.Shows() {
			values = append(values, a.Name)
		}
		return values, " "
	}
	a := firstNamed(keyword, r.form.Parameters, r.Type.Attributes, r.form.Shows())
	switch {
	case a == nil:
		return nil, ""
	case a.Kind == object.Name && a.Selector != mq.AttrClusterName:
		if family := namedBy[keyword]; family != nil {
			return names(family, prefix), ")"
		}
		return names(object.Queue, prefix), ")"
	}
	for _, choice := range a.Choices {
		values = append(values, choice.Word)
	}
	return values, ")"
}
