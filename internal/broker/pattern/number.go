package pattern

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
)

// A Number is a compiled number pattern:
//
//	positive[;negative][:groupsep=text][:decsep=text]
//
// where a subpattern is prefix, digits[.digits][E[+]digits] and suffix. Only
// the prefix and suffix of the negative one count.
type Number struct {
	positive, negative affixes
	groupSeparator     string
	decimalSeparator   string
	shift              int32 // 2 for per cent, 3 for per mille

	minInteger, maxInteger         int
	minFraction, maxFraction       int
	minSignificant, maxSignificant int // with @
	lastGroup, otherGroups         int // sizes; 0 without grouping
	showPoint                      bool
	increment                      *apd.Decimal // to round to, if the pattern has digits 1 to 9

	exponentLetter string
	exponentPlus   bool
	minExponent    int

	pad      string
	padPlace int // which of prefix, digits and suffix it precedes; 3 for none of them
	width    int
}

type affixes struct{ prefix, suffix string }

var numbers cache[Number]

// CompileNumber returns the compiled form of a pattern, which is kept for the next call.
func CompileNumber(source string) (*Number, error) { return numbers.get(source, compileNumber) }

func compileNumber(source string) (*Number, error) {
	n := &Number{groupSeparator: ",", decimalSeparator: "."}
	rest, err := n.subpattern(n.cutSeparators(source))
	if err != nil {
		return nil, err
	}
	n.negative = affixes{"-" + n.positive.prefix, n.positive.suffix}
	if rest = strings.TrimPrefix(rest, ";"); rest != "" {
		var negative Number
		if rest, err = negative.subpattern(rest); err != nil {
			return nil, err
		}
		if negative.positive != n.positive {
			n.negative = negative.positive
		}
	}
	switch {
	case rest != "" && rest != ";":
		return nil, errors.New("it has more than two subpatterns")
	case n.decimalSeparator == "":
		return nil, errors.New("decsep is empty")
	case n.lastGroup > 0 && n.groupSeparator == n.decimalSeparator:
		return nil, errors.New("groupsep and decsep are the same")
	}
	return n, nil
}

// cutSeparators takes the options off the end of a pattern, in either order.
func (n *Number) cutSeparators(s string) string {
	const group, decimal = ":groupsep=", ":decsep="
	for {
		switch g, d := strings.LastIndex(s, group), strings.LastIndex(s, decimal); {
		case g > d:
			s, n.groupSeparator = s[:g], s[g+len(group):]
		case d > g:
			s, n.decimalSeparator = s[:d], s[d+len(decimal):]
		default:
			return s
		}
	}
}

const digitSymbols = "#0123456789@,."

// subpattern reads up to a semicolon or the end, and returns what is left.
func (n *Number) subpattern(s string) (rest string, err error) {
	if n.positive.prefix, s, err = n.affix(s, 0); err != nil {
		return "", err
	}
	rest = strings.TrimLeft(s, digitSymbols)
	if err := n.digits(s[:len(s)-len(rest)]); err != nil {
		return "", err
	}
	rest = n.exponent(rest)
	n.width = len(s) - len(rest)
	if n.positive.suffix, rest, err = n.affix(rest, 2); err != nil {
		return "", err
	}
	if rest != "" && rest[0] != ';' {
		return "", fmt.Errorf("%c follows the digits; put it in quotes if it is text", rest[0])
	}
	n.width += utf8.RuneCountInString(n.positive.prefix + n.positive.suffix)
	return rest, nil
}

// affix reads a prefix or suffix. A pad that comes before it has the given place.
func (n *Number) affix(s string, place int) (text, rest string, err error) {
	for s != "" && !strings.ContainsAny(s[:1], digitSymbols+";") {
		r, size := utf8.DecodeRuneInString(s)
		part, after := s[:size], s[size:]
		switch r {
		case '\'':
			if part, after, err = cutQuoted(s); err != nil {
				return "", "", err
			}
		case '*':
			if _, size = utf8.DecodeRuneInString(after); size == 0 || n.pad != "" {
				return "", "", errors.New("* must come once, before the character to pad with")
			}
			n.pad, n.padPlace = after[:size], place+min(len(text), 1)
			part, after = "", after[size:]
		case '%':
			n.shift = 2
		case '‰':
			n.shift = 3
		case '¤':
			return "", "", errors.New("the currency sign ¤ is not supported; write the currency itself")
		}
		text, s = text+part, after
	}
	return text, s, nil
}

func (n *Number) digits(s string) error {
	integer, fraction, hasPoint := strings.Cut(s, ".")
	groups := strings.Split(integer, ",")
	if last := len(groups) - 1; last > 0 {
		n.lastGroup, n.otherGroups = len(groups[last]), len(groups[max(last-1, 1)])
		if n.lastGroup == 0 || n.otherGroups == 0 {
			return errors.New("a group has no digits")
		}
	}
	integer = strings.Join(groups, "")
	required, requiredFraction := strings.TrimLeft(integer, "#"), strings.TrimRight(fraction, "#")
	if strings.HasPrefix(required, "@") {
		n.minSignificant, n.maxSignificant = len(strings.TrimRight(required, "#")), len(required)
		if n.minInteger, n.maxInteger = 1, 1; hasPoint || strings.Count(required, "@") != n.minSignificant {
			return errors.New("@ cannot be mixed with 0 or a decimal point")
		}
		return nil
	}
	if integer+fraction == "" {
		return errors.New("it has no digits; write them as 0 or #")
	}
	if strings.ContainsAny(required+requiredFraction, "#@,.") {
		return errors.New("its digits are out of order; write them as in #,##0.0#")
	}
	n.minInteger, n.maxInteger = len(required), len(integer)
	n.minFraction, n.maxFraction = len(requiredFraction), len(fraction)
	n.showPoint = hasPoint && fraction == ""
	switch {
	case required+requiredFraction != "":
	case integer != "":
		n.minInteger = 1
	default:
		n.minFraction = 1
	}
	if strings.ContainsAny(s, "123456789") {
		var err error
		n.increment, _, err = apd.NewFromString("0" + required + "." + requiredFraction)
		return err
	}
	return nil
}

func (n *Number) exponent(s string) (rest string) {
	if !strings.HasPrefix(s, "E") && !strings.HasPrefix(s, "e") {
		return s
	}
	zeros, plus := strings.CutPrefix(s[1:], "+")
	if rest = strings.TrimLeft(zeros, "0"); len(rest) == len(zeros) {
		return s // a suffix, such as EUR
	}
	n.exponentLetter, n.exponentPlus, n.minExponent = s[:1], plus, len(zeros)-len(rest)
	return rest
}
