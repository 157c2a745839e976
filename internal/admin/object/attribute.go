package object

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluicemq/sluice/mq"
)

// An Attribute is one row of a type's table.
type Attribute struct {
	Name     string      // the MQSC keyword
	Selector mq.Selector // the PCF parameter id
	Values
	Default mq.Value
	Support Support
	Meaning string

	Synonym string // an older keyword
	Secret  bool   // a password: it is never displayed, dumped or logged
}

// Values says what an attribute can hold.
type Values struct {
	Kind     Kind
	Min, Max int32 // the range of an Integer; Max is also the most bytes in a Text, a Name or Bytes
	Choices  []Choice
	Items    int // if not 0, the value is a list of up to this many
}

// A Choice is a value that MQSC writes as a word.
type Choice struct {
	Word  string
	Value int32
}

// Kind is the form of an attribute's value.
type Kind int

// In MQSC all but a Switch are written KEYWORD(value).
const (
	Integer Kind = iota // a number in the range, or one of the choices
	Enum                // one of the choices
	Switch              // one of the choices, which stands alone: SHARE or NOSHARE
	Flags               // a sum of the choices
	Text
	Name    // the name of another object, or blank
	Profile // a name that may hold wildcards
	Bytes   // written in hexadecimal, and padded with zeros to Max bytes
)

// Support says what Sluice does with an attribute.
type Support int

// An attribute that concerns delivery is never merely stored.
const (
	Working     Support = iota // Sluice acts on it
	Stored                     // it is kept and displayed, and has no effect
	Dormant                    // it concerns channels or security, and is kept while nothing runs that it would govern
	DefaultOnly                // it is not implemented, so any other value is refused
	ReadOnly                   // the queue manager maintains it
)

// ErrNotSupported marks a value that is valid for IBM MQ, but that Sluice
// cannot honour.
var ErrNotSupported = errors.New("not supported")

// Keywords returns the words that name the attribute in MQSC.
func (a *Attribute) Keywords() []string {
	if a.Kind == Switch {
		return a.words()
	}
	if a.Synonym != "" {
		return []string{a.Name, a.Synonym}
	}
	return []string{a.Name}
}

// Answers reports whether an upper-case keyword names the attribute.
func (a *Attribute) Answers(keyword string) bool {
	if a.Kind == Switch {
		return slices.ContainsFunc(a.Choices, func(c Choice) bool { return c.Word == keyword })
	}
	return keyword == a.Name || keyword == a.Synonym && keyword != ""
}

// Parse reads a value as MQSC writes it; only a list takes several items. It
// leaves support to Check.
func (a *Attribute) Parse(items ...string) (mq.Value, error) {
	if a.Items == 0 {
		if len(items) > 1 {
			return mq.Value{}, fmt.Errorf("%s takes one value, not a list", a.Name)
		}
		return a.parseItem(strings.Join(items, ""))
	}
	var packed []string
	for _, item := range items {
		if strings.TrimSpace(item) == "" {
			continue
		}
		value, err := a.parseItem(item)
		if err != nil {
			return mq.Value{}, err
		}
		if !a.Selector.IsText() {
			value = mq.IntsValue(value.Int)
		}
		packed = append(packed, value.Text)
	}
	list := mq.ListValue(packed...)
	return list, a.CheckRange(list)
}

func (a *Attribute) parseItem(text string) (mq.Value, error) {
	switch a.Kind {
	case Text, Name, Profile:
		value := mq.Value{Text: strings.TrimRight(text, " ")}
		return value, a.checkItem(value)
	case Bytes:
		if strings.TrimSpace(text) == "" {
			return mq.Value{}, nil // not zeros: to DESTCORL they mean something else
		}
		data, err := hex.DecodeString(strings.TrimSpace(text))
		if err != nil || len(data) > int(a.Max) {
			return mq.Value{}, fmt.Errorf("%s takes %s, not %.80q", a.Name, a.Range(), text)
		}
		return mq.BytesValue(append(data, make([]byte, int(a.Max)-len(data))...)), nil
	}
	for _, choice := range a.Choices {
		if choice.Word == text {
			return mq.Value{Int: choice.Value}, nil
		}
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if _, isChoice := a.word(int32(n)); err != nil || !a.inRange(int32(n)) && (a.Kind != Integer || !isChoice || n < 0) {
		return mq.Value{}, fmt.Errorf("%s takes %s, not %.40q", a.Name, a.Range(), text)
	}
	return mq.Value{Int: int32(n)}, nil
}

// items returns the items of a list, or else the value alone.
func (a *Attribute) items(value mq.Value) []mq.Value {
	if a.Items == 0 {
		return []mq.Value{value}
	}
	var items []mq.Value
	if a.Selector.IsText() {
		for _, text := range value.List() {
			items = append(items, mq.Value{Text: text})
		}
	} else {
		for _, n := range value.Ints() {
			items = append(items, mq.Value{Int: n})
		}
	}
	return items
}

// Mask stands for a password that is set.
const Mask = "********"

// Words is the inverse of Parse, but for a password, which it masks.
func (a *Attribute) Words(value mq.Value) []string {
	if a.Secret && value.Text != "" {
		return []string{Mask}
	}
	var words []string
	if a.Kind == Flags {
		for _, choice := range a.Choices {
			if value.Int&choice.Value != 0 {
				words = append(words, choice.Word)
			}
		}
		return words
	}
	for _, item := range a.items(value) {
		word, isChoice := a.word(item.Int)
		switch {
		case a.Kind >= Text:
			word = item.Text
		case !isChoice:
			word = strconv.Itoa(int(item.Int))
		}
		words = append(words, word)
	}
	return words
}

// Format returns a value as runmqsc displays it.
func (a *Attribute) Format(value mq.Value) string { return strings.Join(a.Words(value), ",") }

// Clause returns the attribute and its value as runmqsc displays them.
func (a *Attribute) Clause(value mq.Value) string {
	text := a.Format(value)
	switch {
	case a.Kind == Switch:
		return text
	case text == "":
		return a.Name + "( )"
	}
	return a.Name + "(" + text + ")"
}

// Source returns the attribute and its value as a script gives them, but for a
// password, which it masks.
func (a *Attribute) Source(value mq.Value) string {
	words := a.Words(value)
	switch {
	case a.Kind == Switch:
		return words[0]
	case a.Selector == mq.AttrTopicString && value.Text == "": // a blank is a topic
		return a.Name + "('')"
	case len(words) == 0 || words[0] == "":
		return a.Name + "(' ')"
	case a.Selector.IsText():
		for i, word := range words {
			words[i] = Quote(word)
		}
	}
	return a.Name + "(" + strings.Join(words, ",") + ")"
}

// Quote returns text as an MQSC string.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Check reports why an administrator may not set the attribute to value.
func (a *Attribute) Check(value mq.Value) error {
	if a.Support == ReadOnly {
		return fmt.Errorf("%s can be displayed but not set", a.Name)
	}
	if err := a.CheckRange(value); err != nil {
		return err
	}
	if a.Support == DefaultOnly && value != a.Default {
		return fmt.Errorf("%s is %w; Sluice accepts only %s", a.Clause(value), ErrNotSupported, a.Source(a.Default))
	}
	return nil
}

// Range describes the values that IBM MQ accepts.
func (a *Attribute) Range() string {
	options := a.words()
	switch a.Kind {
	case Text:
		return fmt.Sprintf("text of up to %d bytes", a.Max)
	case Name:
		return "a name"
	case Profile:
		return "a name or a pattern"
	case Bytes:
		return fmt.Sprintf("up to %d bytes in hexadecimal", a.Max)
	case Integer:
		options = append([]string{fmt.Sprintf("%d to %d", a.Min, a.Max)}, options...)
	}
	last := len(options) - 1
	if last == 0 {
		return options[0]
	}
	return strings.Join(options[:last], ", ") + " or " + options[last]
}

// CheckRange reports why the attribute cannot hold value.
func (a *Attribute) CheckRange(value mq.Value) error {
	items := a.items(value)
	if a.Items > 0 && len(items) > a.Items {
		return fmt.Errorf("%s takes at most %d items, not %d", a.Name, a.Items, len(items))
	}
	for _, item := range items {
		if err := a.checkItem(item); err != nil {
			return err
		}
	}
	return nil
}

func (a *Attribute) checkItem(value mq.Value) error {
	switch a.Kind {
	case Bytes:
		if len(value.Bytes()) > int(a.Max) {
			return fmt.Errorf("%s takes up to %d bytes", a.Name, a.Max)
		}
	case Name, Profile:
		name := value.Text
		if a.Kind == Profile {
			name = wildcards.Replace(name)
		}
		if err := checkName(name, int(a.Max)); err != nil && name != "" {
			return fmt.Errorf("%s: %w", a.Name, err)
		}
	case Text:
		if len(value.Text) > int(a.Max) {
			return fmt.Errorf("%s takes %s, not %d", a.Name, a.Range(), len(value.Text))
		}
		if !utf8.ValidString(value.Text) {
			return fmt.Errorf("%s takes UTF-8 text", a.Name)
		}
		if strings.ContainsFunc(value.Text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			return fmt.Errorf("%s may not hold control characters", a.Name)
		}
	default:
		if _, isChoice := a.word(value.Int); !isChoice && !a.inRange(value.Int) {
			return fmt.Errorf("%s takes %s, not %d", a.Name, a.Range(), value.Int)
		}
	}
	return nil
}

// wildcards turns the characters that only a profile may hold into a letter.
var wildcards = strings.NewReplacer("*", "A", "?", "A", "@", "A")

func (v Values) inRange(n int32) bool { return v.Kind == Integer && v.Min <= n && n <= v.Max }

func (v Values) word(n int32) (string, bool) {
	for _, choice := range v.Choices {
		if choice.Value == n {
			return choice.Word, true
		}
	}
	return "", false
}

func (v Values) words() []string {
	words := make([]string, len(v.Choices))
	for i, choice := range v.Choices {
		words[i] = choice.Word
	}
	return words
}
