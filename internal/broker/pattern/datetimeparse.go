package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Reading collects fields by their letters, builds a time from those that
// settle it, and then checks that each field agrees with that time. So
// 30 February, or a Monday that was a Tuesday, is an error and never another day.

type fields struct {
	values [128]int32
	given  [128]bool
}

func (f *fields) set(letter byte, n int) { f.values[letter], f.given[letter] = int32(n), true }

func (f *fields) get(letter byte, otherwise int) int {
	if f.given[letter] {
		return int(f.values[letter])
	}
	return otherwise
}

// Parse reads a value of a date or time kind. What the pattern leaves out is
// taken from 1970-01-01 00:00:00. A text with a zone is moved to GMT or to
// local time, as the kind requires.
func (p *Datetime) Parse(text string, kind tree.Kind) (tree.Value, error) {
	var f fields
	rest, err := f.read(text, p.items)
	if err != nil {
		return tree.Value{}, err
	}
	if strings.TrimLeft(rest, " ") != "" {
		return tree.Value{}, &MismatchError{rest, "the end"}
	}
	t, err := f.resolve()
	if err != nil {
		return tree.Value{}, err
	}
	if f.given['Z'] && kind != tree.KindDate {
		if kind.IsTimeOfDay() && !f.given['y'] { // today's offset from GMT applies
			t = t.Add(tree.Datetime(tree.KindDate, time.Now()).Time().Sub(t.Truncate(24 * time.Hour)))
		}
		t = t.Add(-time.Duration(f.values['Z']) * time.Second).Local()
	}
	v := tree.Datetime(kind, t)
	if !v.InCalendar() {
		return tree.Value{}, errors.New("the year is not between 1 and 9999")
	}
	return v, nil
}

var (
	months   = strings.Fields("January February March April May June July August September October November December")
	weekdays = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

func (f *fields) read(s string, items []item) (string, error) {
	for i, it := range items {
		var n int
		var rest string
		var ok bool
		switch {
		case it.letter == 0:
			if rest, ok = strings.CutPrefix(s, it.text); !ok {
				return s, &MismatchError{s, "'" + it.text + "'"}
			}
		case it.letter == 'I' || it.letter == 'T':
			rest, ok = f.readISO(s, it.letter == 'T')
		case it.isNumeric():
			rest, ok = f.readNumber(s, it, i+1 < len(items) && items[i+1].isNumeric())
		case it.letter == 'z' || it.letter == 'Z':
			n, rest, ok = cutZone(s, it)
			f.set('Z', n)
		case it.letter == 'G':
			rest, ok = cutFold(s, "AD")
		case it.letter == 'a':
			n, rest, ok = cutName(s, halves)
			f.set('a', n)
		case it.letter == 'M':
			n, rest, ok = cutName(s, months)
			f.set('M', n+1)
		default:
			n, rest, ok = cutName(s, weekdays)
			f.set('e', n+1)
		}
		if !ok {
			return s, &MismatchError{s, it.text}
		}
		s = rest
	}
	return s, nil
}

// cutName reads one of the names, whole or as its first three letters.
func cutName(s string, names []string) (index int, rest string, ok bool) {
	for i, name := range names {
		for _, form := range [...]string{name, name[:min(len(name), 3)]} {
			if rest, ok := cutFold(s, form); ok {
				return i, rest, true
			}
		}
	}
	return 0, s, false
}

// readNumber takes at least as many digits as the item has letters, and no
// more if another number follows at once.
func (f *fields) readNumber(s string, it item, abuts bool) (string, bool) {
	if it.letter == 'S' {
		digits, _ := cutDigits(s[:min(it.count, len(s))])
		f.setFraction(digits)
		return s[len(digits):], len(digits) == it.count
	}
	const firstOfLastCentury = 53
	b, isYear := numeric[it.letter], it.letter == 'y' || it.letter == 'Y'
	most := max(b.digits, it.count)
	if abuts {
		most = it.count
	}
	n, rest, ok := cutNumber(s, it.count, most)
	if isYear && it.count == 2 && len(s)-len(rest) == 2 {
		if n += 1900; n < 1900+firstOfLastCentury {
			n += 100
		}
	}
	f.set(it.letter, n)
	return rest, ok && n >= b.least && n <= b.most
}

func (f *fields) setFraction(digits string) {
	micros, _, _ := cutNumber(digits[:min(len(digits), 6)]+"000000", 6, 6)
	f.set('S', micros)
}

func forms(patterns string) (list [][]item) {
	for pattern := range strings.FieldsSeq(patterns) {
		p, _ := compileDatetime(pattern)
		list = append(list, p.items)
	}
	return list
}

// The forms of ISO 8601 that I and T read. The first that fits is taken.
var (
	isoDates = forms("yyyy-MM-dd yyyyMMdd yy-MM-dd yyMMdd yyyy-MM yyyy --MM-dd --MMdd --MM ---dd -yy-MM -yyMM")
	isoTimes = forms("HH:mm:ss HHmmss HH:mm HHmm HH")
	isoZones = forms("ZZZ ZZZZZ ZZ")
)

// readAny reads the first of the forms that s starts with, and that no digit follows.
func (f *fields) readAny(s string, list [][]item) (string, bool) {
	before := *f
	for _, items := range list {
		if rest, err := f.read(s, items); err == nil && (rest == "" || !isDigit(rest[0])) {
			return rest, true
		}
		*f = before
	}
	return s, false
}

func (f *fields) readISO(s string, timeOnly bool) (rest string, ok bool) {
	if !timeOnly && !strings.HasPrefix(s, "T") && strings.IndexByte(s, ':') != 2 {
		if s, ok = f.readAny(s, isoDates); !ok {
			return s, false
		}
		if !strings.HasPrefix(s, "T") {
			rest, _ = f.readAny(s, isoZones[:1])
			return rest, true
		}
	}
	if s, ok = f.readAny(strings.TrimPrefix(s, "T"), isoTimes); !ok {
		return s, false
	}
	if f.given['s'] && len(s) > 1 && (s[0] == '.' || s[0] == ',') && isDigit(s[1]) {
		var digits string
		digits, s = cutDigits(s[1:])
		f.setFraction(digits)
	}
	rest, _ = f.readAny(s, isoZones)
	return rest, true
}

// resolve returns the clock reading, in UTC.
func (f *fields) resolve() (time.Time, error) {
	hour := f.get('h', f.get('K', 0))%12 + 12*f.get('a', 0)
	hour = f.get('H', f.get('k', hour)%24)
	date, settledByWeek := f.date()
	t := time.Date(date.Year(), date.Month(), date.Day(), hour, f.get('m', 0), f.get('s', 0), 1000*f.get('S', 0), time.UTC)
	checked := []byte("HkhK")
	if !settledByWeek { // a week may reach into the next month or year
		checked = append(checked, "yMdDF"...)
		if f.given['d'] || f.given['D'] {
			checked = append(checked, "ewW"...)
		}
	}
	if i := slices.IndexFunc(checked, func(c byte) bool { return f.given[c] && f.get(c, 0) != number(t, item{letter: c}) }); i >= 0 {
		if strings.IndexByte("yMd", checked[i]) >= 0 && !f.given['D'] {
			return t, errors.New("there is no such date")
		}
		return t, fmt.Errorf("its field %c does not agree with the others", checked[i])
	}
	if f.given['a'] && f.get('a', 0) != hour/12 {
		return t, errors.New("its AM or PM does not agree with its hour")
	}
	return t, nil
}

func (f *fields) date() (_ time.Time, settledByWeek bool) {
	year, month, weekday := f.get('y', f.get('Y', 1970)), time.Month(f.get('M', 1)), f.get('e', 1)-1
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	newYear := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
	inWeek := func(start time.Time, week int) time.Time {
		return start.AddDate(0, 0, 7*(week-1)+weekday-int(start.Weekday()))
	}
	switch {
	case f.given['d']:
		return first.AddDate(0, 0, f.get('d', 1)-1), false
	case f.given['D']:
		return newYear.AddDate(0, 0, f.get('D', 1)-1), false
	case f.given['w']:
		return inWeek(newYear, f.get('w', 1)), true
	case f.given['W']:
		return inWeek(first, f.get('W', 1)), true
	case f.given['F']:
		return first.AddDate(0, 0, 7*(f.get('F', 1)-1)+(weekday-int(first.Weekday())+7)%7), false
	}
	return first, false
}
