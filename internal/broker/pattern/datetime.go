package pattern

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A Datetime is a compiled pattern of a date or time.
type Datetime struct{ items []item }

// An item is a run of one letter, or text.
type item struct {
	letter byte // 0 for text
	count  int
	text   string
	zulu   bool // a U follows: an offset of zero is written Z
}

// A bounds is the range of a numeric field.
type bounds struct{ least, most, digits int }

var numeric = [128]bounds{
	'y': {0, 9999, 4}, 'Y': {0, 9999, 4}, 'M': {1, 12, 2}, 'd': {1, 31, 2}, 'D': {1, 366, 3},
	'w': {1, 53, 2}, 'W': {1, 6, 1}, 'e': {1, 7, 1}, 'F': {1, 5, 1},
	'H': {0, 23, 2}, 'k': {1, 24, 2}, 'K': {0, 11, 2}, 'h': {1, 12, 2}, 'm': {0, 59, 2}, 's': {0, 59, 2},
}

func (it item) isNumeric() bool {
	return it.letter == 'S' || numeric[it.letter].digits > 0 && (it.letter != 'M' || it.count < 3)
}

var datetimes cache[Datetime]

// CompileDatetime returns the compiled form of a pattern, which is kept for the next call.
func CompileDatetime(source string) (*Datetime, error) { return datetimes.get(source, compileDatetime) }

func compileDatetime(s string) (*Datetime, error) {
	const letters, longestOffset = "adDeEFGhHIkKmMsSTwWyYzZ", 5
	var p Datetime
	for s != "" {
		c := s[0]
		it, rest := item{text: s[:1]}, s[1:]
		switch {
		case c == '\'':
			var err error
			if it.text, rest, err = cutQuoted(s); err != nil {
				return nil, err
			}
		case strings.IndexByte(letters, c) >= 0:
			rest = strings.TrimLeft(s, s[:1])
			it.letter, it.count = c, len(s)-len(rest)
			if c == 'I' || c == 'T' || c == 'Z' {
				rest, it.zulu = strings.CutPrefix(rest, "U")
			}
			if it.text = s[:len(s)-len(rest)]; c == 'Z' && it.count > longestOffset {
				return nil, fmt.Errorf("%s is not a form of time zone", it.text)
			}
		case c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z':
			return nil, fmt.Errorf("%c is not a pattern letter; put it in quotes if it is text", c)
		}
		if last := len(p.items) - 1; it.letter == 0 && last >= 0 && p.items[last].letter == 0 {
			p.items[last].text += it.text
		} else {
			p.items = append(p.items, it)
		}
		s = rest
	}
	return &p, nil
}

// Format writes a date or time. A local one has the offset that applies on its date.
func (p *Datetime) Format(v tree.Value) string {
	var buffer [64]byte
	dst, t := buffer[:0], v.Time()
	for _, it := range p.items {
		switch it.letter {
		case 0:
			dst = append(dst, it.text...)
		case 'I', 'T':
			dst = appendISO(dst, v, it)
		case 'z', 'Z':
			dst = appendZone(dst, v, it)
		case 'S':
			const places = 6
			fraction := appendPadded(dst, t.Nanosecond()/1000, places)
			dst = appendZeros(fraction[:len(dst)+min(it.count, places)], it.count-places)
		default:
			if it.isNumeric() {
				dst = appendPadded(dst, number(t, it), it.count)
			} else {
				dst = append(dst, name(t, it)...)
			}
		}
	}
	return string(dst)
}

func name(t time.Time, it item) string {
	full := t.Weekday().String()
	switch it.letter {
	case 'G':
		return "AD"
	case 'a':
		return halves[t.Hour()/12]
	case 'M':
		full = t.Month().String()
	}
	if it.count < 4 {
		return full[:3]
	}
	return full
}

var halves = []string{"AM", "PM"}

func number(t time.Time, it item) int {
	switch it.letter {
	case 'y', 'Y':
		if it.letter == 'Y' {
			t = saturday(t)
		}
		if it.count == 2 {
			return t.Year() % 100
		}
		return t.Year()
	case 'M':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'w':
		return Week(saturday(t).YearDay(), time.Saturday)
	case 'W':
		return Week(t.Day(), t.Weekday())
	case 'e':
		return int(t.Weekday()) + 1
	case 'F':
		return (t.Day() + 6) / 7
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	}
	return t.Second()
}

// saturday returns the end of t's week, which decides the year that the week belongs to.
func saturday(t time.Time) time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }

// Week returns the week, from 1, in which the nth day of a period falls.
func Week(n int, weekday time.Weekday) int { return (n + int(time.Saturday-weekday) + 6) / 7 }

func appendISO(dst []byte, v tree.Value, it item) []byte {
	if it.letter == 'I' {
		if !v.Kind().IsTimeOfDay() {
			dst = v.Time().AppendFormat(dst, time.DateOnly)
		}
		if v.Kind() == tree.KindDate {
			return dst
		}
		dst = append(dst, 'T')
	}
	return appendZone(v.Time().AppendFormat(dst, "15:04:05.000"), v, item{letter: 'Z', count: 3, zulu: it.zulu})
}
