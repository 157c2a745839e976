package json

// Elements are built from text that is known to be valid, so a reader can start
// at any member. That lets a large document be built in parts: a large object or
// array gives a batch of members at a time, and what is below a small one waits
// until it is used. Building cannot fail then, so a survey first looks for all
// that could. It also notes where each large container ends, or stepping over
// them would read the text once for each level of nesting.

import (
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

const (
	largeDocument  = 256 << 10
	largeContainer = 16 << 10
	batchLength    = 256
)

var tooDeep = "it is nested deeper than the limit of " + strconv.Itoa(MaxDepth)

type reader struct {
	text string
	at   int
	ends map[int]int // of the large containers, by their start
}

func (r *reader) skip(characters string) {
	r.at = len(r.text) - len(strings.TrimLeft(r.text[r.at:], characters))
}

func (r *reader) atContainer() bool {
	return r.at < len(r.text) && (r.text[r.at] == '{' || r.text[r.at] == '[')
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func isClosing(c byte) bool { return c == '}' || c == ']' }

// token returns the next bracket, string or literal, as it is written.
func (r *reader) token() string {
	text, start := r.text, r.at
	for isSeparator(text[start]) {
		start++
	}
	end := start + 1
	switch text[start] {
	case '{', '[', '}', ']':
	case '"':
		for ; text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end++
	default:
		for end < len(text) && !isSeparator(text[end]) && !isClosing(text[end]) {
			end++
		}
	}
	r.at = end
	return text[start:end]
}

func (r *reader) build(folder *tree.Element) {
	if len(r.text) >= largeDocument {
		r.ends = survey(*r)
	}
	r.value(folder, "Data", r.token(), 1)
}

func survey(r reader) (ends map[int]int) {
	ends = map[int]int{}
	var starts []int
	for {
		switch token := r.token(); token[0] {
		case '{', '[':
			if starts = append(starts, r.at); len(starts) > MaxDepth {
				r.fail(r.at-1, tooDeep)
			}
		case '}', ']':
			start := starts[len(starts)-1]
			if starts = starts[:len(starts)-1]; r.at-start >= largeContainer {
				ends[start] = r.at
			}
		case '"':
		default:
			r.scalar(token)
		}
		if len(starts) == 0 {
			return ends
		}
	}
}

func (r *reader) value(parent *tree.Element, name, token string, depth int) {
	t := Object
	switch token[0] {
	case '{':
	case '[':
		t = Array
	default:
		parent.AppendField(name, r.scalar(token))
		return
	}
	if depth > MaxDepth {
		r.fail(r.at-1, tooDeep)
	}
	container := parent.Append(t, "", name, tree.Value{})
	if r.ends == nil {
		for r.member(container, t, depth) {
		}
		return
	}
	later := &members{*r, t}
	if end, large := r.ends[r.at]; large {
		r.at = end
	} else {
		later.ends = nil
		r.skipContainer()
	}
	container.Defer(later, false)
}

// member builds the next member of a container, and reports whether there was one.
func (r *reader) member(container *tree.Element, t tree.Type, depth int) bool {
	name, token := "Item", r.token()
	if isClosing(token[0]) {
		return false
	}
	if t == Object {
		name, token = unquote(token), r.token()
	}
	r.value(container, name, token, depth+1)
	return true
}

func (r *reader) skipContainer() {
	for open := 1; open > 0; {
		if c := r.token()[0]; isClosing(c) {
			open--
		} else if c == '{' || c == '[' {
			open++
		}
	}
}

// members is the source of a container's members from some point on.
type members struct {
	reader
	container tree.Type
}

func (m *members) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	r := m.reader
	for count := 1; r.member(folder, m.container, 0); count++ {
		if ahead := r; count == batchLength && r.ends != nil && !isClosing(ahead.token()[0]) {
			folder.SetRest(&members{r, m.container})
			break
		}
	}
	return nil
}

func unquote(raw string) string {
	if strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw) // it is valid
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// scalar gives a whole number as an INTEGER and any other as a FLOAT, but either
// as a DECIMAL if it would otherwise change on its way through a flow.
func (r *reader) scalar(raw string) tree.Value {
	switch raw[0] {
	case '"':
		return tree.Character(unquote(raw))
	case 't', 'f':
		return tree.Boolean(raw[0] == 't')
	case 'n':
		return tree.Value{}
	}
	if strings.ContainsAny(raw, ".eE") {
		const leastNormal = 0x1p-1022
		f, err := strconv.ParseFloat(raw, 64)
		if digits := significantDigits(raw); err == nil && digits <= tree.FloatDigits && (digits == 0 || math.Abs(f) >= leastNormal) {
			return tree.Float(f)
		}
		if v, ok := tree.ParseDecimal(raw); ok && err == nil {
			return v
		}
	} else if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return tree.Integer(n)
	} else if len(strings.TrimPrefix(raw, "-")) <= tree.DecimalDigits {
		v, _ := tree.ParseDecimal(raw)
		return v
	}
	r.fail(r.at-len(raw), "the number is too large or too small")
	return tree.Value{}
}

func significantDigits(number string) int {
	if exponent := strings.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	digits := strings.Trim(number, "-0.")
	return len(digits) - strings.Count(digits, ".")
}
