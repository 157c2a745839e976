package mqsc

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/command"
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/finding"
	"github.com/sluicemq/sluice/mq"
)

// A request is a command, with what only MQSC needs to know of it.
type request struct {
	command.Command
	form *command.Form

	// at is the offset to blame when the command fails: its object, or the
	// part that Sluice lacks, which feature then names.
	at          int
	feature     string
	needsInsert bool
	attributeAt map[mq.Selector]int
}

// noAttribute stands in Show for a keyword for which Sluice has nothing to show.
const noAttribute mq.Selector = 0

// parse fills r from a statement. It fails with a *syntaxError, or with a
// *command.Error for MQSC that Sluice does not support.
func (r *request) parse(s *Statement) error {
	list, err := parameters(string(s.text))
	if err != nil {
		return err
	}
	if s.cut {
		return &syntaxError{len(s.text), len(s.text), "the script ends in the middle of this command; finish it, or remove the + or -"}
	}
	if len(list) == 0 {
		return &syntaxError{0, 0, "expected a command"}
	}
	if err := r.parseForm(list); err != nil {
		return err
	}
	if err := r.parseName(list[1]); err != nil {
		return err
	}
	// The variant comes first, wherever it stands, as it says what the rest may be.
	var rest []parameter
	seen := map[string]bool{}
	for _, p := range list[2:] {
		if seen[p.keyword] && !listed(repeatable, p.keyword) {
			return p.errorf("%s is given twice", p.keyword)
		}
		seen[p.keyword] = true
		if taken, err := r.parseVariant(p); err != nil {
			return err
		} else if !taken {
			rest = append(rest, p)
		}
	}
	r.Source = string(mask(string(s.text), isSecret))
	r.Attributes, r.Parameters, r.attributeAt = mq.Attributes{}, mq.Attributes{}, map[mq.Selector]int{}
	for _, p := range rest {
		if err := r.parseParameter(p); err != nil {
			return err
		}
	}
	return nil
}

// repeatable holds the lists that IBM MQ takes an item at a time.
const repeatable = "SIGNER RECIP PRINCIPAL GROUP"

func (r *request) parseForm(list []parameter) error {
	verb := verbOf(list[0].keyword)
	if verb == "DEL" && len(list) > 1 && list[1].keyword == "SUB" { // IBM shortens no other DELETE
		verb = "DELETE"
	}
	objects, known := ibmCommands[verb]
	if !known {
		hint := finding.DidYouMean(verb, maps.Keys(ibmCommands))
		if hint == "" {
			hint = "; try DEFINE, ALTER, DELETE, DISPLAY or END"
		}
		return list[0].errorf("%.40q is not an MQSC command%s", verb, hint)
	}
	if list[0].hasValue || len(list) == 1 {
		return list[0].errorf("%s needs an object, as in %s %s(name)", verb, verb, exampleOf(objects))
	}
	noun := nounOf(list[1].keyword)
	if !listed(objects, noun) {
		return list[1].errorf("%.40q is not an object of %s%s", noun, verb, finding.DidYouMean(noun, strings.FieldsSeq(objects)))
	}
	if r.form = formOf(verb, noun); r.form == nil {
		return r.lacks(list[0], verb+" "+noun, "")
	}
	r.Verb, r.Type, r.at = r.form.Verb, types()[noun], list[1].start
	if r.form.Usual != nil {
		r.Type = r.form.Usual
	}
	return nil
}

func exampleOf(objects string) string {
	if listed(objects, "QLOCAL") {
		return "QLOCAL"
	}
	return strings.Fields(objects)[0]
}

func (r *request) lacks(p parameter, what, advice string) error {
	r.at, r.feature = p.start, what
	return command.NotSupported(what, advice)
}

func (r *request) parseName(p parameter) (err error) {
	if !p.hasValue && r.form.Naming != command.Named {
		return nil
	}
	if !p.hasValue {
		return p.errorf("%s needs a name in parentheses, as in %s %s(name)", p.keyword, r.Verb, p.keyword)
	}
	r.Name, err = r.nameIn(p)
	return err
}

func (r *request) nameIn(p parameter) (string, error) {
	name, err := p.value()
	if err != nil {
		return "", err
	}
	name = strings.TrimRight(name, " ")
	if err := r.form.CheckName(name); err != nil {
		if insert := autoConfigInsert.FindString(name); insert != "" {
			r.needsInsert = true
			return "", p.errorf("the insert %s has no value; give it one with sluice serve --insert %s=VALUE", insert, strings.Trim(insert, "+"))
		}
		return "", p.errorf("%s", strings.Replace(err.Error(), r.Type.Family().Keyword+":", p.keyword+":", 1))
	}
	return name, nil
}

// parseVariant reports whether p is the one, such as CHLTYPE(SDR), that says which variant is meant.
func (r *request) parseVariant(p parameter) (bool, error) {
	family := r.Type.Family()
	hasOwnKeyword := r.Type.Keyword != family.Keyword
	if family.Variants == nil || !family.Selects.Answers(p.keyword) || !p.hasValue || hasOwnKeyword && !r.form.Lists() {
		return false, nil
	}
	word, err := p.value()
	if family == object.Queue {
		word = nounOf(word)
	}
	variant := family.Worded(word)
	switch {
	case err != nil:
		return true, err
	case r.form.Lists() && (word == "ALL" || word == "*"):
		if !hasOwnKeyword {
			r.Type = family
		}
	case word == "QCLUSTER":
		return true, r.lacks(p, "TYPE(QCLUSTER)", "")
	case variant == nil:
		return true, p.errorf("%s takes %s, not %.40q", p.keyword, family.Selects.Range(), word)
	default:
		r.Type = variant
	}
	return true, nil
}

func firstNamed(keyword string, tables ...[]*object.Attribute) *object.Attribute {
	for _, table := range tables {
		for _, a := range table {
			if a.Answers(keyword) {
				return a
			}
		}
	}
	return nil
}

func (r *request) parseParameter(p parameter) (err error) {
	option := firstNamed(p.keyword, r.form.Parameters)
	if r.form.Lists() && !p.hasValue && (option == nil || option.Kind != object.Switch) && r.parseShown(p.keyword) {
		return nil
	}
	attribute := r.Type.Named(p.keyword)
	switch {
	case option != nil:
		return r.parseValue(p, option, r.Parameters)
	case attribute != nil && r.form.Sets():
		if attribute.Support == object.ReadOnly {
			return p.errorf("%v", attribute.Check(mq.Value{}))
		}
		return r.parseValue(p, attribute, r.Attributes)
	case p.keyword == "LIKE" && r.Verb == command.Define:
		r.Like, err = r.nameIn(p)
		return err
	case p.keyword == "WHERE" && r.form.Lists():
		return r.parseFilter(p)
	case listed(zOSKeywords, p.keyword):
		return r.lacks(p, p.keyword, "it belongs to z/OS, so remove it")
	case r.form.Lists() && r.parseShown(p.keyword):
		return p.alone()
	}
	words := r.keywords()
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, "(")
	}
	return p.errorf("%.40q is not a parameter of %s %s%s", p.keyword, r.Verb, r.Type, finding.DidYouMean(p.keyword, slices.Values(words)))
}

// parseShown reports whether keyword names something to display.
func (r *request) parseShown(keyword string) bool {
	group := slices.IndexFunc(r.form.Groups, func(g command.Group) bool { return g.Keyword == keyword })
	switch a := firstNamed(keyword, r.Type.Attributes, r.form.Shows()); {
	case keyword == "ALL":
		r.All = true
	case a != nil:
		r.Show = append(r.Show, a.Selector)
	case group >= 0:
		r.Show = append(r.Show, r.form.Groups[group].Selector)
	case listed(r.form.Type.Unshown, keyword):
		r.Show = append(r.Show, noAttribute)
	default:
		return false
	}
	return true
}

func (r *request) parseValue(p parameter, a *object.Attribute, into mq.Attributes) (err error) {
	earlier, repeated := into[a.Selector]
	words := p.values
	switch {
	case repeated && !listed(repeatable, p.keyword):
		return p.errorf("%s is given twice", a.Name)
	case a.Kind == object.Switch:
		words, err = []string{p.keyword}, p.alone()
	case a.Items == 0 || !p.hasValue:
		_, err = p.value()
	default:
		words = append(earlier.List(), words...)
	}
	if err != nil {
		return err
	}
	value, err := a.Parse(words...)
	switch selecting := r.form.Lists() && a.Items == 0; {
	case err == nil:
	case selecting && a.Kind == object.Enum && (words[0] == "ALL" || a.Selector == mq.AttrSubType && words[0] == "USER"):
		return nil
	case selecting && a.Kind == object.Name && strings.HasSuffix(words[0], "*"):
		value = mq.Value{Text: words[0]}
	default:
		return p.errorf("%v", err)
	}
	into[a.Selector], r.attributeAt[a.Selector] = value, p.start
	return nil
}

func (r *request) parseFilter(p parameter) (err error) {
	if len(p.values) != 3 {
		return p.errorf("WHERE takes an attribute, an operator and a value, as in WHERE(CURDEPTH GT 0)")
	}
	keyword, word := p.values[0], strings.TrimRight(p.values[2], " ")
	a, operator := firstNamed(keyword, r.Type.Attributes, r.form.Shows()), command.Operators[p.values[1]]
	switch {
	case a == nil && listed(r.form.Type.Unshown, keyword):
		return r.lacks(p, "filtering on "+keyword, "")
	case a == nil || a.Secret:
		return p.errorf("%s %s cannot filter on %.40q", r.Verb, r.Type.Keyword, keyword)
	case operator == 0:
		return p.errorf("the operators of WHERE are %s, not %.40q", strings.Join(slices.Sorted(maps.Keys(command.Operators)), ", "), p.values[1])
	}
	r.Where, r.attributeAt[a.Selector] = &command.Filter{Selector: a.Selector, Operator: operator, Value: mq.Value{Text: word}}, p.start
	if a.Selector.IsText() {
		return nil
	}
	item := *a
	item.Items = 0
	switch a.Kind {
	case object.Switch:
		item.Choices = []object.Choice{{Word: "YES", Value: 1}, {Word: "NO", Value: 0}}
	case object.Integer: // any number may be compared
		item.Min, item.Max = 0, math.MaxInt32
	}
	if r.Where.Value, err = item.Parse(word); err != nil {
		return p.errorf("%v", err)
	}
	return nil
}
