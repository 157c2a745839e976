package pattern

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A numeral is 0.digits × 10^point. Its digits neither start nor end with 0, so zero has none.
type numeral struct {
	digits []byte
	point  int
}

// at returns a digit by its place, counted from the first significant one.
func (x numeral) at(i int) byte {
	if i < 0 || i >= len(x.digits) {
		return '0'
	}
	return x.digits[i]
}

// rounded keeps so many digits. Halves round to even.
func (x numeral) rounded(keep int) numeral {
	if keep < len(x.digits) {
		dropped, half := x.at(keep), keep == len(x.digits)-1
		up := dropped > '5' || dropped == '5' && (!half || x.at(keep-1)%2 == 1)
		x.digits = x.digits[:max(keep, 0)]
		if up {
			if x = x.without('9'); len(x.digits) == 0 {
				return numeral{append(x.digits, '1'), x.point + 1}
			}
			x.digits[len(x.digits)-1]++
		}
	}
	if x = x.without('0'); len(x.digits) == 0 {
		x.point = 0
	}
	return x
}

func (x numeral) without(trailing byte) numeral {
	for len(x.digits) > 0 && x.digits[len(x.digits)-1] == trailing {
		x.digits = x.digits[:len(x.digits)-1]
	}
	return x
}

// Format writes a finite number, and may change it.
func (n *Number) Format(d *apd.Decimal) (string, error) {
	around := n.positive
	if d.Sign() < 0 {
		around = n.negative
	}
	d.Exponent += n.shift
	if n.increment != nil && n.exponentLetter == "" {
		steps := apd.MakeErrDecimal(&tree.DecimalContext)
		steps.Mul(d, steps.RoundToIntegralValue(d, steps.Quo(d, d, n.increment)), n.increment)
		if err := steps.Err(); err != nil {
			return "", err
		}
	}
	var digits, buffer [48]byte
	x := numeral{digits: d.Coeff.Append(digits[:0], 10)}
	x.point = len(x.digits) + int(d.Exponent)
	x = x.without('0').rounded(len(x.digits))

	body := buffer[:0]
	switch {
	case n.exponentLetter != "":
		body = n.appendScientific(body, x)
	case n.maxSignificant > 0:
		x = x.rounded(n.maxSignificant)
		if len(x.digits) == 0 {
			x.point = 1
		}
		body = n.appendPlain(body, x, 1, n.minSignificant-x.point)
	default:
		body = n.appendPlain(body, x.rounded(x.point+n.maxFraction), n.minInteger, n.minFraction)
	}
	if n.pad == "" {
		return around.prefix + string(body) + around.suffix, nil
	}
	parts := []string{around.prefix, string(body), around.suffix}
	missing := max(n.width-utf8.RuneCountInString(strings.Join(parts, "")), 0)
	return strings.Join(slices.Insert(parts, n.padPlace, strings.Repeat(n.pad, missing)), ""), nil
}

func (n *Number) appendPlain(dst []byte, x numeral, minInteger, minFraction int) []byte {
	integer, fraction := max(x.point, minInteger), max(len(x.digits)-x.point, minFraction, 0)
	if integer+fraction == 0 {
		integer = 1
	}
	for left := integer - 1; left >= 0; left-- {
		dst = append(dst, x.at(x.point-1-left))
		if n.lastGroup > 0 && left >= n.lastGroup && (left-n.lastGroup)%n.otherGroups == 0 {
			dst = append(dst, n.groupSeparator...)
		}
	}
	if fraction > 0 || n.showPoint {
		dst = append(dst, n.decimalSeparator...)
	}
	for i := range fraction {
		dst = append(dst, x.at(x.point+i))
	}
	return dst
}

// appendScientific makes the exponent a multiple of the number of integer
// digits if some of them are optional, as in ##0.##E0.
func (n *Number) appendScientific(dst []byte, x numeral) []byte {
	integer, minFraction, engineering := n.minInteger, n.minFraction, n.maxInteger > max(n.minInteger, 1)
	switch {
	case n.maxSignificant > 0:
		x, minFraction = x.rounded(n.maxSignificant), n.minSignificant-1
	case engineering:
		x, integer = x.rounded(1+n.maxFraction), 1
	default:
		x = x.rounded(max(integer+n.maxFraction, 1))
	}
	exponent := 0
	if len(x.digits) > 0 {
		exponent = x.point - integer
	}
	if engineering {
		extra := (exponent%n.maxInteger + n.maxInteger) % n.maxInteger
		exponent, minFraction = exponent-extra, minFraction-extra
	}
	x.point -= exponent
	dst = append(n.appendPlain(dst, x, integer, minFraction), n.exponentLetter...)
	if exponent < 0 {
		dst, exponent = append(dst, '-'), -exponent
	} else if n.exponentPlus {
		dst = append(dst, '+')
	}
	return appendPadded(dst, exponent, n.minExponent)
}

func appendPadded(dst []byte, n, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], int64(n), 10)
	return append(appendZeros(dst, width-len(digits)), digits...)
}

// Parse reads a DECIMAL. The number of digits is free, as in ICU, but group
// separators must be in their places: 1,5 is not fifteen.
func (n *Number) Parse(text string) (tree.Value, error) {
	text = strings.Trim(text, " ")
	v, err := n.parse(text, n.positive, "")
	if err == nil {
		return v, nil
	}
	switch v, errNegative := n.parse(text, n.negative, "-"); {
	case errNegative == nil:
		return v, nil
	case len(errNegative.Rest) < len(err.Rest): // it read further
		return tree.Value{}, errNegative
	}
	return tree.Value{}, err
}

func (n *Number) parse(s string, around affixes, sign string) (tree.Value, *MismatchError) {
	prefix, suffix := strings.TrimLeft(around.prefix, " "), strings.TrimRight(around.suffix, " ")
	s, ok := strings.CutPrefix(n.unpadded(s, 0), prefix)
	if !ok {
		return tree.Value{}, &MismatchError{s, "'" + prefix + "'"}
	}
	start := n.unpadded(s, 1)
	integer, s := n.cutInteger(start)
	var fraction, exponent string
	if rest, ok := strings.CutPrefix(s, n.decimalSeparator); ok {
		fraction, s = cutDigits(rest)
	}
	if len(s) > 1 && (s[0] == 'E' || s[0] == 'e') {
		if digits, rest := cutDigits(strings.TrimLeft(s[1:2], "+-") + s[2:]); digits != "" {
			exponent, s = s[:len(s)-len(rest)], rest
		}
	}
	v, ok := tree.ParseDecimal(sign + integer + "." + fraction + exponent)
	if !ok {
		return v, &MismatchError{start, "a number"}
	}
	if s, ok = strings.CutPrefix(n.unpadded(s, 2), suffix); !ok {
		return v, &MismatchError{s, "'" + suffix + "'"}
	}
	if s = n.unpadded(s, 3); s != "" {
		return v, &MismatchError{s, "the end"}
	}
	if n.shift != 0 {
		d := v.Decimal(new(apd.Decimal))
		d.Exponent -= n.shift
		v = tree.Decimal(d)
	}
	return v, nil
}

// unpadded skips the padding of one place, but leaves the only digit of a zero.
func (n *Number) unpadded(s string, place int) string {
	if n.pad == "" || n.padPlace != place {
		return s
	}
	rest := strings.TrimLeft(s, n.pad)
	if n.pad == "0" && place < 2 && rest != s && !strings.ContainsAny(rest, "0123456789") {
		return "0" + rest
	}
	return rest
}

// cutInteger takes digits, and as many groups after them as make a well-formed number.
func (n *Number) cutInteger(s string) (digits, rest string) {
	digits, rest = cutDigits(s)
	if n.lastGroup == 0 || n.groupSeparator == "" || digits == "" || len(digits) > n.otherGroups {
		return digits, rest
	}
	end := len(digits)
	for ahead, group := rest, ""; strings.HasPrefix(ahead, n.groupSeparator); {
		if group, ahead = cutDigits(ahead[len(n.groupSeparator):]); len(group) == n.lastGroup {
			end = len(s) - len(ahead)
		}
		if len(group) != n.otherGroups {
			break
		}
	}
	return strings.ReplaceAll(s[:end], n.groupSeparator, ""), s[end:]
}
