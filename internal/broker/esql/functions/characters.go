package functions

import (
	"math/rand/v2"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// A CHARACTER is UTF-8, and ESQL counts its characters. Counting from the start
// at each call would make quadratic the usual loops: over the positions of one
// string, eating a string from one end, or growing one. So a run remembers the
// length of its last few long strings and its last place in each, and works
// out the length of a part or an extension of one from the difference.
//
// Strings are matched by address. That is sound because they never change, and
// a ruler keeps its string's memory from being reused.

// scratch is what functions keep during a run.
type scratch struct {
	rulers [3]ruler // most recently used first
	random *rand.Rand
}

type ruler struct {
	text           string
	length         int // in characters
	atChar, atByte int
}

// shortText is the length up to which counting is as quick as remembering.
const shortText = 64

func address(s string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(s))) }

// measure returns the length of s, if r makes that cheaper than counting it, and the bytes read.
func (r *ruler) measure(s string) (length, read int, ok bool) {
	head, extra := address(s)-address(r.text), len(r.text)-len(s)
	switch {
	case r.text == "":
	case head == 0 && extra < 0:
		return r.length + utf8.RuneCountInString(s[len(r.text):]), -extra, true
	case extra < 0 || head > uintptr(extra):
	case r.length == len(r.text):
		return len(s), 0, true
	case extra < len(s):
		return r.length - utf8.RuneCountInString(r.text[:head]) - utf8.RuneCountInString(r.text[int(head)+len(s):]), extra, true
	}
	return 0, 0, false
}

func (c *Context) ruler(s string) *ruler {
	rulers := c.scratch.rulers[:]
	at, fresh := len(rulers)-1, ruler{text: s, length: -1}
	for i := range rulers {
		if address(rulers[i].text) == address(s) && len(rulers[i].text) == len(s) {
			at, fresh = i, rulers[i]
		}
	}
	for i := 0; i < len(rulers) && fresh.length < 0; i++ {
		if length, read, ok := rulers[i].measure(s); ok {
			c.Worked(read)
			fresh.length = length
		}
	}
	if fresh.length < 0 {
		c.Worked(len(s))
		fresh.length = utf8.RuneCountInString(s)
	}
	copy(rulers[1:], rulers[:at])
	rulers[0] = fresh
	return &rulers[0]
}

// length counts the characters, bytes or bits of a string.
func (c *Context) length(v tree.Value) int {
	switch s := sameString(v, v); {
	case v.Kind() != tree.KindCharacter:
		return len(s)
	case len(s) <= shortText:
		return utf8.RuneCountInString(s)
	default:
		return c.ruler(s).length
	}
}

// offset returns where v goes on after n characters, clamped to its ends.
func (c *Context) offset(v tree.Value, n int) int {
	s := sameString(v, v)
	switch {
	case v.Kind() != tree.KindCharacter || n <= 0 || n >= len(s):
		return max(0, min(n, len(s)))
	case n <= shortText:
		return skip(s, 0, n)
	}
	r := c.ruler(s)
	if n = min(n, r.length); r.length == len(s) {
		return n
	}
	if distance := abs(n - r.atChar); n < distance {
		r.atChar, r.atByte = 0, 0
	} else if r.length-n < distance {
		r.atChar, r.atByte = r.length, len(s)
	}
	c.Worked(abs(n - r.atChar))
	r.atChar, r.atByte = n, skip(s, r.atByte, n-r.atChar)
	return r.atByte
}

// skip moves n characters from an offset, forwards or back.
func skip(s string, at, n int) int {
	for ; n > 0 && at < len(s); n-- {
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
	}
	for ; n < 0 && at > 0; n++ {
		for at--; at > 0 && !utf8.RuneStart(s[at]); {
			at--
		}
	}
	return at
}

// slice is v[from:to] in characters, clamped to the ends of v.
func (c *Context) slice(v tree.Value, from, to int) tree.Value {
	start := c.offset(v, from)
	return part(v, v.Text()[start:max(start, c.offset(v, to))])
}

// part returns s, which lies within source. A short part of a long string is
// copied, as it would otherwise keep all of that string in memory.
func part(source tree.Value, s string) tree.Value {
	const short, long = 1 << 10, 16 << 10
	if len(s) <= short && len(source.Text()) > long {
		s = strings.Clone(s)
	}
	return like(source, s)
}
