package tree

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// An INTERVAL is a signed count, of months or of microseconds, and the
// qualifier that says which, and in what fields it is written.

// A Unit is one field of an INTERVAL.
type Unit uint8

// The units, longest first.
const (
	Year Unit = iota + 1
	Month
	Day
	Hour
	Minute
	Second
)

var units = [...]struct {
	name      string
	size      int64
	separator byte // before the field, unless it leads
}{
	Year: {"YEAR", 12, 0}, Month: {"MONTH", 1, '-'},
	Day: {"DAY", 24 * 3600e6, 0}, Hour: {"HOUR", 3600e6, ' '}, Minute: {"MINUTE", 60e6, ':'}, Second: {"SECOND", 1e6, ':'},
}

// Size is the unit in months, for YEAR and MONTH, or else in microseconds.
func (u Unit) Size() int64 { return units[u].size }

// A Qualifier is the run of fields that an INTERVAL has, such as DAY TO HOUR.
// The zero Qualifier is none.
type Qualifier struct{ From, To Unit }

// ParseQualifier reads FROM TO TO, in upper case. A single field has an empty to.
func ParseQualifier(from, to string) (Qualifier, bool) {
	var q Qualifier
	for u := Year; u <= Second; u++ {
		if units[u].name == from {
			q.From = u
		}
		if units[u].name == to || to == "" && q.From == u {
			q.To = u
		}
	}
	if q.From == 0 || q.To < q.From || to == from || q.InMonths() && q.To > Month {
		return Qualifier{}, false
	}
	return q, true
}

// InMonths reports whether the fields are years and months, rather than days and times.
func (q Qualifier) InMonths() bool { return q.From <= Month }

func (q Qualifier) String() string {
	if q.From == q.To {
		return units[q.From].name
	}
	return units[q.From].name + " TO " + units[q.To].name
}

// Interval returns an INTERVAL of so many months or microseconds, without
// what is finer than q's last field. Seconds keep their fraction.
func Interval(count int64, q Qualifier) Value {
	if q.To != Second {
		count -= count % q.To.Size()
	}
	return Value{kind: KindInterval, bits: count, exponent: int32(q.From)<<8 | int32(q.To)}
}

// Qualifier returns an INTERVAL's fields. Int returns its months or microseconds.
func (v Value) Qualifier() Qualifier { return Qualifier{Unit(v.exponent >> 8), Unit(v.exponent)} }

// ParseInterval reads the quoted part of an INTERVAL literal, such as -1 02:30.
// Only the first field may exceed the unit above it.
func ParseInterval(text string, q Qualifier) (Value, bool) {
	if q == (Qualifier{}) {
		return Value{}, false
	}
	text, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	var count int64
	if q.To == Second {
		whole, fraction, _ := strings.Cut(text, ".")
		if strings.Trim(fraction, "0123456789") != "" {
			return Value{}, false
		}
		text = whole
		count, _ = strconv.ParseInt((fraction + "000000")[:6], 10, 64)
	}
	for u := q.To; u >= q.From; u-- {
		digits, most := text, (math.MaxInt64-count)/u.Size()
		if u > q.From {
			at := strings.LastIndexByte(text, units[u].separator)
			if at < 0 {
				return Value{}, false
			}
			text, digits, most = text[:at], text[at+1:], (u-1).Size()/u.Size()-1
		}
		n, err := strconv.ParseUint(digits, 10, 63)
		if err != nil || int64(n) > most {
			return Value{}, false
		}
		count += int64(n) * u.Size()
	}
	if negative {
		count = -count
	}
	return Interval(count, q), true
}

// appendSign writes an INTERVAL's minus, if it has one, and returns its magnitude.
func (v Value) appendSign(dst []byte) ([]byte, uint64) {
	if v.bits < 0 {
		return append(dst, '-'), -uint64(v.bits)
	}
	return dst, uint64(v.bits)
}

func appendFraction(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	return append(dst, strings.TrimRight(fmt.Sprintf(".%06d", micros), "0")...)
}

// appendInterval writes what ParseInterval reads.
func (v Value) appendInterval(dst []byte) []byte {
	dst, rest := v.appendSign(dst)
	q := v.Qualifier()
	for u := q.From; u <= q.To; u++ {
		size := uint64(u.Size())
		if u == q.From {
			dst = strconv.AppendUint(dst, rest/size, 10)
		} else {
			dst = fmt.Appendf(dst, "%c%02d", units[u].separator, rest/size)
		}
		rest %= size
	}
	return appendFraction(dst, rest)
}

// appendDuration writes an INTERVAL as XML Schema's duration, such as P1DT2H.
func (v Value) appendDuration(dst []byte) []byte {
	dst, rest := v.appendSign(dst)
	dst = append(dst, 'P')
	q := v.Qualifier()
	for u := q.From; u <= q.To; u++ {
		if u == max(q.From, Hour) {
			dst = append(dst, 'T')
		}
		size := uint64(u.Size())
		dst = strconv.AppendUint(dst, rest/size, 10)
		if rest %= size; u == Second {
			dst = appendFraction(dst, rest)
		}
		dst = append(dst, units[u].name[0])
	}
	return dst
}
