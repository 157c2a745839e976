package functions

import (
	"strings"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Positions count the characters of a CHARACTER, the bytes of a BLOB and the bits of a BIT, from 1.

var stringFunctions = inGroup(GroupString, []*Function{
	{Name: "LENGTH", Min: 1, Max: 1, Metered: true, Signature: "LENGTH(source)",
		Doc:      "Counts the characters of a CHARACTER, the bytes of a BLOB or the bits of a BIT.",
		Examples: []Example{{"LENGTH('Größe')", "5"}, {"LENGTH(X'C3B6')", "2"}, {"LENGTH(B'101')", "3"}},
		Scalar:   func(c *Context, a []tree.Value) tree.Value { return tree.Integer(int64(c.length(a[0]))) }},
	{Name: "UPPER", Aliases: []string{"UCASE"}, Min: 1, Max: 1, Scalar: mapText(strings.ToUpper), Signature: "UPPER(source)",
		Doc: "Gives a CHARACTER in upper case.", Examples: []Example{{"UPPER('eur')", "'EUR'"}}},
	{Name: "LOWER", Aliases: []string{"LCASE"}, Min: 1, Max: 1, Scalar: mapText(strings.ToLower), Signature: "LOWER(source)",
		Doc: "Gives a CHARACTER in lower case.", Examples: []Example{{"LOWER('EUR')", "'eur'"}}},
	{Name: "SUBSTRING", Min: 3, Max: 4, Metered: true, Scalar: substring,
		Signature: "SUBSTRING(source FROM position | BEFORE search | AFTER search [FOR length])",
		Doc:       "Gives what the range and the source have in common, which is nothing if the search fails.",
		Examples: []Example{
			{"SUBSTRING('abcdef' FROM 2 FOR 3)", "'bcd'"}, {"SUBSTRING('abcdef' FROM -1 FOR 4)", "'ab'"},
			{"SUBSTRING('key=value' BEFORE '=')", "'key'"}, {"SUBSTRING('key=value' AFTER '=' FOR 3)", "'val'"}}},
	{Name: "LEFT", Min: 2, Max: 2, Metered: true, Signature: "LEFT(source, length)",
		Doc: "Gives the start of a string.", Examples: []Example{{"LEFT('abcdef', 2)", "'ab'"}},
		Scalar: func(c *Context, a []tree.Value) tree.Value { return c.slice(a[0], 0, count(a[1])) }},
	{Name: "RIGHT", Min: 2, Max: 2, Metered: true, Signature: "RIGHT(source, length)",
		Doc: "Gives the end of a string.", Examples: []Example{{"RIGHT('abcdef', 2)", "'ef'"}, {"RIGHT(B'1101', 2)", "B'01'"}},
		Scalar: func(c *Context, a []tree.Value) tree.Value {
			n := c.length(a[0])
			return c.slice(a[0], n-count(a[1]), n)
		}},
	{Name: "TRIM", Min: 2, Max: 3, Signature: "TRIM([[LEADING | TRAILING | BOTH] [unwanted] FROM] source)",
		Doc:      "Removes something from the ends of a string: by default blanks, zero bytes or zero bits.",
		Examples: []Example{{"TRIM('  a  ')", "'a'"}, {"TRIM(LEADING '0' FROM '00120')", "'120'"}, {"TRIM(X'004100')", "X'41'"}},
		Scalar:   func(_ *Context, a []tree.Value) tree.Value { return trim(a[0], a[1].Text(), a[2:]) }},
	{Name: "LTRIM", Min: 1, Max: 1, Signature: "LTRIM(source)",
		Doc: "Is TRIM(LEADING FROM source).", Examples: []Example{{"LTRIM(' a ')", "'a '"}, {"LTRIM(B'0010')", "B'10'"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return trim(a[0], "LEADING", nil) }},
	{Name: "RTRIM", Min: 1, Max: 1, Signature: "RTRIM(source)",
		Doc: "Is TRIM(TRAILING FROM source).", Examples: []Example{{"RTRIM(' a ')", "' a'"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return trim(a[0], "TRAILING", nil) }},
	{Name: "REPLACE", Min: 2, Max: 3, Scalar: replace, Signature: "REPLACE(source, search [, replacement])",
		Doc:      "Replaces or removes each occurrence, from the left.",
		Examples: []Example{{"REPLACE('a-b-c', '-', '+')", "'a+b+c'"}, {"REPLACE('a-b-c', '-')", "'abc'"}}},
	{Name: "TRANSLATE", Min: 2, Max: 3, Scalar: translate, Signature: "TRANSLATE(source, search [, replacements])",
		Doc:      "Replaces each character of search with the one at its position in replacements, or removes it if there is none.",
		Examples: []Example{{"TRANSLATE('1.234,50', ',.', '.')", "'1234.50'"}, {"TRANSLATE(B'0011', B'01', B'10')", "B'1100'"}}},
	{Name: "OVERLAY", Min: 3, Max: 4, Scalar: overlay, Signature: "OVERLAY(source PLACING replacement FROM position [FOR length])",
		Doc:      "Replaces a range, which by default is as long as the replacement.",
		Examples: []Example{{"OVERLAY('12345678' PLACING '**' FROM 3 FOR 4)", "'12**78'"}}},
	{Name: "POSITION", Min: 4, Max: 4, Metered: true, Scalar: position, Signature: "POSITION(search IN source [FROM position] [REPEAT n])",
		Doc: "Gives the position of the nth occurrence, or 0; with a negative n, both it and FROM count from the end.",
		Examples: []Example{
			{"POSITION('b' IN 'abcabc')", "2"}, {"POSITION('b' IN 'abcabc' FROM 3)", "5"},
			{"POSITION('b' IN 'abcabc' REPEAT -1)", "5"}}},
	{Name: "CONTAINS", Min: 2, Max: 2, Scalar: testString(strings.Contains), Signature: "CONTAINS(source, search)",
		Doc: "Tells whether one string occurs in another.", Examples: []Example{{"CONTAINS('abc', 'b')", "TRUE"}}},
	{Name: "STARTSWITH", Min: 2, Max: 2, Scalar: testString(strings.HasPrefix), Signature: "STARTSWITH(source, search)",
		Doc: "Tells whether one string starts with another.", Examples: []Example{{"STARTSWITH('abc', 'b')", "FALSE"}}},
	{Name: "ENDSWITH", Min: 2, Max: 2, Scalar: testString(strings.HasSuffix), Signature: "ENDSWITH(source, search)",
		Doc: "Tells whether one string ends with another.", Examples: []Example{{"ENDSWITH('abc', 'bc')", "TRUE"}}},
	{Name: "REPLICATE", Min: 2, Max: 2, Signature: "REPLICATE(source, n)",
		Doc: "Repeats a string.", Examples: []Example{{"REPLICATE('ab', 3)", "'ababab'"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return replicate(a[0], count(a[1])) }},
	{Name: "SPACE", Min: 1, Max: 1, Signature: "SPACE(n)",
		Doc: "Gives so many blanks.", Examples: []Example{{"SPACE(1)", "' '"}},
		Scalar: func(_ *Context, a []tree.Value) tree.Value { return replicate(tree.Character(" "), count(a[0])) }},
})

func mapText(f func(string) string) func(*Context, []tree.Value) tree.Value {
	return func(_ *Context, a []tree.Value) tree.Value { return tree.Character(f(text(a[0]))) }
}

func testString(f func(s, part string) bool) func(*Context, []tree.Value) tree.Value {
	return func(_ *Context, a []tree.Value) tree.Value {
		return tree.Boolean(f(a[0].Text(), sameString(a[0], a[1])))
	}
}

func substring(c *Context, a []tree.Value) tree.Value {
	source, mode, limit := a[0], a[1].Text(), 3*beyondAnyString
	if len(a) > 3 {
		if limit = count(a[3]); limit < 0 {
			failIn(stateSubstring, bip.New(bip.BadArgument, "the length given to SUBSTRING is negative"))
		}
	}
	if mode == "FROM" {
		start := count(a[2]) - 1
		return c.slice(source, start, start+limit)
	}
	before, after, found := strings.Cut(source.Text(), sameString(source, a[2]))
	c.Worked(len(before) + len(a[2].Text()))
	switch {
	case !found:
		return like(source, "")
	case mode == "AFTER":
		return c.slice(part(source, after), 0, limit)
	case limit >= len(before):
		return part(source, before)
	}
	n := c.length(like(source, before))
	return c.slice(part(source, before), n-limit, n)
}

func trim(source tree.Value, side string, what []tree.Value) tree.Value {
	s, unwanted := sameString(source, source), " "
	switch {
	case len(what) > 0:
		unwanted = sameString(source, what[0])
	case source.Kind() == tree.KindBlob:
		unwanted = "\x00"
	case source.Kind() == tree.KindBit:
		unwanted = "0"
	}
	for more := side != "TRAILING" && unwanted != ""; more; {
		s, more = strings.CutPrefix(s, unwanted)
	}
	for more := side != "LEADING" && unwanted != ""; more; {
		s, more = strings.CutSuffix(s, unwanted)
	}
	return part(source, s)
}

func replace(_ *Context, a []tree.Value) tree.Value {
	s, search, replacement := a[0].Text(), sameString(a[0], a[1]), ""
	if len(a) > 2 {
		replacement = sameString(a[0], a[2])
	}
	if search == "" {
		return a[0]
	}
	checkLength(int64(len(s)) + int64(strings.Count(s, search))*int64(len(replacement)-len(search)))
	return like(a[0], strings.ReplaceAll(s, search, replacement))
}

func translate(c *Context, a []tree.Value) tree.Value {
	source, search, replacements := a[0], sameString(a[0], a[1]), ""
	if len(a) > 2 {
		replacements = sameString(source, a[2])
	}
	c.Worked(len(source.Text()) + len(search))
	next := func(s string) (unit rune, size int) {
		if source.Kind() == tree.KindCharacter || s == "" {
			return utf8.DecodeRuneInString(s)
		}
		return rune(s[0]), 1
	}
	table := map[rune]string{}
	for search != "" {
		unit, size := next(search)
		_, width := next(replacements)
		if _, seen := table[unit]; !seen {
			table[unit] = replacements[:width]
		}
		search, replacements = search[size:], replacements[width:]
	}
	var result strings.Builder
	result.Grow(len(source.Text()))
	for s := source.Text(); s != ""; {
		unit, size := next(s)
		replacement, found := table[unit]
		if !found {
			replacement = s[:size]
		}
		checkLength(int64(result.Len() + len(replacement)))
		result.WriteString(replacement)
		s = s[size:]
	}
	return like(source, result.String())
}

func overlay(c *Context, a []tree.Value) tree.Value {
	s, start, width := a[0].Text(), count(a[2])-1, c.length(a[1])
	if len(a) > 3 {
		width = count(a[3])
	}
	if start < 0 || width < 0 {
		failIn(stateSubstring, bip.New(bip.BadArgument, "OVERLAY needs a position of at least 1 and a length of at least 0"))
	}
	checkLength(int64(len(s) + len(a[1].Text())))
	return like(a[0], s[:c.offset(a[0], start)]+sameString(a[0], a[1])+s[c.offset(a[0], start+width):])
}

// position finds the nth occurrence, from the right if n is negative. It reads only as far as that.
func position(c *Context, a []tree.Value) tree.Value {
	source, search, skipped, n := a[1], sameString(a[1], a[0]), max(count(a[2]), 1)-1, count(a[3])
	if search == "" {
		return tree.Integer(1)
	}
	s, found := source.Text(), -1
	if n < 0 {
		skipped = c.length(source) - skipped
	}
	start := c.offset(source, skipped)
	for from := start; n > 0; n-- {
		i := strings.Index(s[from:], search)
		if i < 0 {
			c.Worked(len(s) - start)
			return tree.Integer(0)
		}
		found, from = from+i, from+i+len(search)
	}
	for end := start; n < 0 && end >= 0; n++ {
		end = strings.LastIndex(s[:end], search)
		found = end
	}
	if c.Worked(abs(found-start) + len(search)); found < 0 {
		return tree.Integer(0)
	}
	distance := abs(found - start)
	if source.Kind() == tree.KindCharacter {
		distance = utf8.RuneCountInString(s[min(found, start):max(found, start)])
	}
	if found < start {
		distance = -distance
	}
	return tree.Integer(int64(skipped + distance + 1))
}

func replicate(v tree.Value, n int) tree.Value {
	s, n := sameString(v, v), max(n, 0)
	checkLength(int64(len(s)) * int64(n))
	return like(v, strings.Repeat(s, n))
}
