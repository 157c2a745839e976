package pattern_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/pattern"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decimal(s string) *apd.Decimal {
	d, _, err := apd.NewFromString(s)
	return must(d, err)
}

func inZone(t *testing.T, name string) {
	local := time.Local
	time.Local = must(time.LoadLocation(name))
	t.Cleanup(func() { time.Local = local })
}

// outcome is a value's text, or an error's.
func outcome(v tree.Value, err error) string {
	if err != nil {
		return err.Error()
	}
	return v.String()
}

func TestWritingNumbers(t *testing.T) {
	for _, c := range [][3]string{
		{"#,##0.00", "31415.92653589", "31,415.93"}, {"#,##0.00", "-0.5", "-0.50"}, {"#,##0.00", "999999.995", "1,000,000.00"},
		{"0.00", "2.345", "2.34"}, {"0.00", "2.355", "2.36"}, {"0.00", "2.3451", "2.35"}, {"0.00", "0.0004", "0.00"},
		{"0", "0.5", "0"}, {"0", "0.51", "1"}, {"0", "1E5", "100000"}, {"000000", "42", "000042"}, {"00", "12345", "12345"},
		{"#", "0", "0"}, {"#.##", "0.5", "0.5"}, {"#.00", "0.5", ".50"}, {".##", "3", "3.0"}, {"#.##", "3.00", "3"}, {"0.", "3", "3."},
		{"#,##,##0.00;(#)", "-5423112.122", "(54,23,112.12)"}, {"0;0-", "-7", "7-"}, {"+0;-0", "7", "+7"}, {"0;0", "-7", "-7"},
		{"#,##0.00:groupsep=.:decsep=,", "1234.5", "1.234,50"}, {"#,##0;:decsep=,:groupsep='", "16777216", "16'777'216"},
		{"0.0%", "0.1234", "12.3%"}, {"0‰", "0.012", "12‰"}, {"'#'0 o''clock", "9", "#9 o'clock"}, {"0.00EUR", "1", "1.00EUR"},
		{"0.###E0", "1234", "1.234E3"}, {"0.00E+00", "-0.0246", "-2.46E-02"}, {"0.0e+0", "9.99", "1.0e+1"}, {"00.###E0", "0.00123", "12.3E-4"},
		{"##0.####E0", "12345", "12.345E3"}, {"##0.##E0", "0.00012345", "123E-6"}, {"0.0E0", "0", "0.0E0"},
		{"@@@", "12345", "12300"}, {"@@@", "0.12", "0.120"}, {"@@##", "3.14159", "3.142"}, {"@@", "0", "0.0"}, {"@@#E0", "12345", "1.23E4"},
		{"#,#50", "1230", "1,250"}, {"0.05", "1.234", "1.25"},
		{"$*x#,##0.00", "123", "$xx123.00"}, {"* ####0", "-42", "  -42"}, {"###0*_", "7", "7___"},
	} {
		if got := must(must(pattern.CompileNumber(c[0])).Format(decimal(c[1]))); got != c[2] {
			t.Errorf("%s as %s: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestReadingNumbers(t *testing.T) {
	for _, c := range [][3]string{
		{"#,##0.00", "31,415.93", "31415.93"}, {"#,##0.00", " -1234.5 ", "-1234.5"}, {"#,##0", "1,234,567", "1234567"},
		{"#,##,##0;(#)", "(54,23,112)", "-5423112"}, {"0;0-", "7-", "-7"}, {"0.0%", "12.5%", "0.125"}, {"0.0E0", "1.5E-2", "0.015"},
		{"#,##0.00:groupsep=.:decsep=,", "1.234,50", "1234.50"}, {"0.00EUR", "1.00EUR", "1.00"},
		{"$*x#,##0.00", "$xx123.00", "123.00"}, {"*0###0", "0-42", "-42"}, {"*0###0", "0000", "0"},
		{"#,##0.00", "1,5", "expected the end at ',5'"}, {"#,##0", "1234,567", "expected the end at ',567'"},
		{"0.00", "1,234", "expected the end at ',234'"}, {"0", "", "expected a number at the end"},
		{"0;(0)", "(7", "expected ')' at the end"}, {"$0", "7", "expected '$' at '7'"},
	} {
		if got := outcome(must(pattern.CompileNumber(c[0])).Parse(c[1])); got != c[2] {
			t.Errorf("%s as %s: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestNumbersRoundAsDecimalsDoAndReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		places := rapid.IntRange(0, 6).Draw(t, "places")
		p := must(pattern.CompileNumber(rapid.SampledFrom([]string{"0.", "#,##0.", "#,##,#00.", "* ######0."}).Draw(t, "integer") +
			strings.Repeat("0", places) + rapid.SampledFrom([]string{"", ";(0)", ":groupsep= :decsep=,"}).Draw(t, "rest")))
		for range 20 {
			d := apd.New(rapid.Int64().Draw(t, "coefficient"), rapid.Int32Range(-22, 3).Draw(t, "exponent"))
			var want apd.Decimal
			must(tree.DecimalContext.Quantize(&want, d, int32(-places)))
			text := must(p.Format(d))
			if got := outcome(p.Parse(text)); got != tree.Decimal(&want).String() {
				t.Fatalf("%s reads back as %s, want %s", text, got, &want)
			}
		}
	})
}

func TestBadPatterns(t *testing.T) {
	for source, want := range map[string]string{
		"abc": "no digits", "0#": "out of order", "0.#0": "out of order", "0.0.0": "out of order", "#,": "group has no digits",
		"0 0": "follows the digits", "0;0;0": "more than two", "'0": "not closed", "@0": "cannot be mixed", "¤0": "not supported",
		"0*": "* must come once", "#,##0:decsep=,": "the same", "0:decsep=": "empty", strings.Repeat("0", 2000): "limit of 1024",
	} {
		if _, err := pattern.CompileNumber(source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
	for source, want := range map[string]string{"yyyy-mm-ddx": "x is not a pattern letter", "'at": "not closed", "ZZZZZZ": "not a form"} {
		if _, err := pattern.CompileDatetime(source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestWritingDatetimes(t *testing.T) {
	inZone(t, "America/New_York")
	const summer, winter = "2006-07-12 20:08:05.568901", "2024-12-30 00:00:00"
	for _, c := range []struct {
		kind                 tree.Kind
		value, pattern, want string
	}{
		{tree.KindTimestamp, summer, "yyyy.MM.dd 'at' HH:mm:ss ZZZ", "2006.07.12 at 20:08:05 -04:00"},
		{tree.KindTimestamp, summer, "EEE, MMM d, ''yy G", "Wed, Jul 12, '06 AD"},
		{tree.KindTimestamp, summer, "EEEE MMMM e F W w D", "Wednesday July 4 2 3 28 193"},
		{tree.KindTimestamp, summer, "hh 'o''clock' a, K k 年", "08 o'clock PM, 8 20 年"},
		{tree.KindTimestamp, summer, "S SSS SSSSSS SSSSSSSS", "5 568 568901 56890100"},
		{tree.KindTimestamp, summer, "Z ZZ ZZZZ ZZZZZ zzz zzzz", "-4 -04 GMT-04:00 -0400 EDT Eastern Daylight Time"},
		{tree.KindTimestamp, winter, "h K k a ZZZ", "12 0 24 AM -05:00"},
		{tree.KindTimestamp, winter, "yyyy YYYY ww", "2024 2025 01"},
		{tree.KindTimestamp, summer, "I", "2006-07-12T20:08:05.568-04:00"},
		{tree.KindTimestamp, "2024-03-10 02:30:00", "HH:mm", "02:30"}, // a reading that the local clock skipped
		{tree.KindGMTTimestamp, summer, "I IU ZZZU", "2006-07-12T20:08:05.568+00:00 2006-07-12T20:08:05.568Z Z"},
		{tree.KindGMTTime, "10:11:12", "I TU", "T10:11:12.000+00:00 10:11:12.000Z"},
		{tree.KindDate, "0999-01-02", "I yyyyMMdd", "0999-01-02 09990102"},
	} {
		v, _ := tree.ParseDatetime(c.kind, c.value)
		if got := must(pattern.CompileDatetime(c.pattern)).Format(v); got != c.want {
			t.Errorf("%s as %s: got %s, want %s", v, c.pattern, got, c.want)
		}
	}
}

func TestReadingDatetimes(t *testing.T) {
	inZone(t, "Europe/Berlin")
	for kind, cases := range map[tree.Kind][][3]string{
		tree.KindDate: {
			{"yyyyMMdd", "20240229", "2024-02-29"}, {"d/M/yyyy", "1/12/2024", "2024-12-01"}, {"dd-MMM-yyyy", "05-JAN-2024 ", "2024-01-05"},
			{"yyMMdd", "521231", "2052-12-31"}, {"yyMMdd", "530101", "1953-01-01"}, {"yyyyDDD", "2024060", "2024-02-29"},
			{"yyyy-MM", "2024-02", "2024-02-01"}, {"YYYY-MM-dd", "2024-12-30", "2024-12-30"},
			{"EEEE' week 'w' 'YYYY", "Monday week 1 2005", "2004-12-27"}, {"yyyy MM W EEEE", "2006 08 1 Monday", "2006-07-31"},
			{"yyyy MMMM EEEE F", "2006 July Wednesday 2", "2006-07-12"},
			{"I", "2024-01-31T23:30:00-05:00", "2024-01-31"}, {"I", "2024-01-31+02:00", "2024-01-31"}, {"I", "240131", "2024-01-31"},
			{"yyyyMMdd", "20230229", "there is no such date"}, {"yyyyMMdd", "20231301", "expected MM at '1301'"},
			{"yyyyMMdd", "00000101", "the year is not between 1 and 9999"}, {"yyyy-MM-dd", "2024-1-31", "expected MM at '1-31'"},
			{"yyyy-MM-dd", "2024/01/31", "expected '-' at '/01/31'"}, {"yyyy-MM-dd", "2024-01-31T10", "expected the end at 'T10'"},
			{"EEE yyyyMMdd", "Mon 20240131", "its field e does not agree with the others"},
			{"yyyy-MM-DD", "2024-03-15", "its field M does not agree with the others"},
		},
		tree.KindTime: {
			{"h:mm a", "4:14 pm", "16:14:00"}, {"hh:mm a", "12:00 AM", "00:00:00"}, {"kk", "24", "00:00:00"}, {"HHmmssSS", "10111250", "10:11:12.500"},
			{"hh:mm a", "4:14 PM", "expected hh at '4:14 PM'"}, {"HH:mm", "24:00", "expected HH at '24:00'"},
			{"ss.SSS", "01.5", "expected SSS at '5'"}, {"HH a", "15 AM", "its AM or PM does not agree with its hour"},
		},
		tree.KindGMTTime: {{"T", "10:11:12.25+01:00", "09:11:12.250"}, {"I", "T0030+01", "23:30:00"}},
		tree.KindTimestamp: {
			{"I", "2024-07-01T10:00:00Z", "2024-07-01T12:00:00"}, {"I", "2024-01-01T10:00:00Z", "2024-01-01T11:00:00"},
			{"I", "2024-07-01T10:00", "2024-07-01T10:00:00"}, {"I", "2024", "2024-01-01T00:00:00"}, {"HH", "10", "1970-01-01T10:00:00"},
		},
		tree.KindGMTTimestamp: {
			{"IU", "20240131T101112.123456789-0530", "2024-01-31T15:41:12.123456"},
			{"EEE, dd MMM yyyy HH:mm:ss zzz", "Wed, 31 Jan 2024 10:11:12 EST", "2024-01-31T15:11:12"},
			{"yyyyMMddHH ZZZZ", "2024013110 GMT+03:00", "2024-01-31T07:00:00"}, {"yyyyMMddHH Z", "2024013110 -3", "2024-01-31T13:00:00"},
			{"HH zzz", "10 BST", "expected zzz at 'BST'"}, {"HHZZZ", "10+0100", "expected ZZZ at '+0100'"},
		},
	} {
		for _, c := range cases {
			v, err := must(pattern.CompileDatetime(c[0])).Parse(c[1], kind)
			if got := outcome(tree.Character(string(v.AppendText(nil))), err); got != c[2] {
				t.Errorf("%s as %s: got %s, want %s", c[1], c[0], got, c[2])
			}
		}
	}
}

func TestEveryWayToNameADayReadsBack(t *testing.T) {
	for _, source := range []string{"yyyyMMdd", "yyyy D", "YYYY w e", "yyyy M W EEE", "yyyy MMM F EEEE", "I", "yyyy MM dd D w W e F"} {
		p := must(pattern.CompileDatetime(source))
		for day := range 366 * 29 { // the calendar repeats after 28 years
			want := tree.Datetime(tree.KindDate, time.Date(1999, 1, 1+day, 0, 0, 0, 0, time.UTC))
			if got, err := p.Parse(p.Format(want), tree.KindDate); got != want {
				t.Fatalf("%s as %s reads back as %s, %v", want, source, got, err)
			}
		}
	}
}

// FuzzPatterns checks that no pattern and no text cause a panic.
func FuzzPatterns(f *testing.F) {
	f.Add("*x#,##0.05E+0%;(@@):decsep=,", "1,234.5E1%")
	f.Add("I yyyyMMMddDwWeFEEE'a'hKkaSSSzZZZU", "2024-01-31T10:11:12.5Z 2024")
	f.Fuzz(func(_ *testing.T, source, text string) {
		if p, err := pattern.CompileNumber(source); err == nil {
			if v, err := p.Parse(text); err == nil {
				_, _ = p.Format(v.Decimal(new(apd.Decimal)))
			}
		}
		if p, err := pattern.CompileDatetime(source); err == nil {
			if v, err := p.Parse(text, tree.KindTimestamp); err == nil {
				p.Format(v)
			}
		}
	})
}
