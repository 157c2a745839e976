package pattern

import (
	"strconv"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// zones holds the names that can be read. Those with two common meanings, such as BST and IST, are left out.
var zones = []struct {
	short, long string
	hours       int
}{
	{"GMT", "Greenwich Mean Time", 0}, {"UTC", "Coordinated Universal Time", 0},
	{"WET", "Western European Standard Time", 0}, {"WEST", "Western European Summer Time", 1},
	{"CET", "Central European Standard Time", 1}, {"CEST", "Central European Summer Time", 2},
	{"EET", "Eastern European Standard Time", 2}, {"EEST", "Eastern European Summer Time", 3},
	{"SAST", "South Africa Standard Time", 2}, {"MSK", "Moscow Standard Time", 3},
	{"HKT", "Hong Kong Standard Time", 8}, {"JST", "Japan Standard Time", 9}, {"KST", "Korean Standard Time", 9},
	{"AEST", "Australian Eastern Standard Time", 10}, {"AEDT", "Australian Eastern Daylight Time", 11},
	{"NZST", "New Zealand Standard Time", 12}, {"NZDT", "New Zealand Daylight Time", 13},
	{"EST", "Eastern Standard Time", -5}, {"EDT", "Eastern Daylight Time", -4},
	{"CST", "Central Standard Time", -6}, {"CDT", "Central Daylight Time", -5},
	{"MST", "Mountain Standard Time", -7}, {"MDT", "Mountain Daylight Time", -6},
	{"PST", "Pacific Standard Time", -8}, {"PDT", "Pacific Daylight Time", -7},
	{"AKST", "Alaska Standard Time", -9}, {"AKDT", "Alaska Daylight Time", -8}, {"HST", "Hawaii Standard Time", -10},
}

// zoneOf returns the zone of a value's clock. A time of day is taken to be today's.
func zoneOf(v tree.Value) (name string, seconds int) {
	if v.Kind().IsGMT() {
		return "GMT", 0
	}
	t, date := v.Time(), v.Time()
	if v.Kind().IsTimeOfDay() {
		date = time.Now()
	}
	return time.Date(date.Year(), date.Month(), date.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local).Zone()
}

func appendZone(dst []byte, v tree.Value, it item) []byte {
	short, seconds := zoneOf(v)
	if it.letter == 'z' {
		for _, zone := range zones {
			switch {
			case zone.short != short || zone.hours*3600 != seconds:
			case it.count < 4:
				return append(dst, zone.short...)
			default:
				return append(dst, zone.long...)
			}
		}
		it.count = 4
	}
	if it.zulu && seconds == 0 {
		return append(dst, 'Z')
	}
	if it.count == 4 {
		dst = append(dst, "GMT"...)
	}
	sign, minutes := byte('+'), seconds/60
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	switch dst = appendPadded(append(dst, sign), minutes/60, min(it.count, 2)); it.count {
	case 3, 4:
		return appendPadded(append(dst, ':'), minutes%60, 2)
	case 5:
		return appendPadded(dst, minutes%60, 2)
	}
	return dst
}

// cutZone reads a zone in the form that the item writes.
func cutZone(s string, it item) (seconds int, rest string, ok bool) {
	if it.letter == 'z' && !strings.HasPrefix(s, "GMT+") && !strings.HasPrefix(s, "GMT-") {
		for _, zone := range zones {
			for _, name := range [...]string{zone.long, zone.short} {
				if rest, ok := cutFold(s, name); ok {
					return zone.hours * 3600, rest, true
				}
			}
		}
		return 0, s, false
	}
	if rest, ok := strings.CutPrefix(s, "Z"); ok {
		return 0, rest, true
	}
	if it.letter == 'z' || it.count == 4 {
		if s, ok = strings.CutPrefix(s, "GMT"); !ok {
			return 0, s, false
		}
		it.count = 3
	}
	if s == "" || s[0] != '+' && s[0] != '-' {
		return 0, s, false
	}
	hours, rest, ok := cutNumber(s[1:], min(it.count, 2), 2)
	minutes := 0
	if ok && it.count == 3 {
		rest, ok = strings.CutPrefix(rest, ":")
	}
	if ok && it.count >= 3 {
		minutes, rest, ok = cutNumber(rest, 2, 2)
	}
	if seconds = hours*3600 + minutes*60; s[0] == '-' {
		seconds = -seconds
	}
	return seconds, rest, ok && hours < 24 && minutes < 60
}

func cutFold(s, prefix string) (rest string, ok bool) {
	if len(s) < len(prefix) || !strings.EqualFold(s[:len(prefix)], prefix) {
		return s, false
	}
	return s[len(prefix):], true
}

// cutNumber reads as many digits as it may.
func cutNumber(s string, least, most int) (n int, rest string, ok bool) {
	digits, _ := cutDigits(s[:min(most, len(s))])
	n, err := strconv.Atoi(digits)
	return n, s[len(digits):], err == nil && len(digits) >= least
}
