// Package json parses and writes JSON in the tree shape of IBM's JSON domain:
// the document is the field Data, and the members of an array are named Item.
// Text is UTF-8 on both sides.
package json

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// The JSON domain's field types. Any other value is a tree.TypeNameValue.
const (
	Object tree.Type = 0x01000000
	Array  tree.Type = 0x01001000
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 1000

type parser struct {
	text    string
	input   bytes.Buffer // a decoder reads this type in place
	decoder jsontext.Decoder
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse appends a document to folder. Repeated names are all kept.
func Parse(folder *tree.Element, text string) (err error) {
	p := parsers.Get().(*parser)
	defer p.release()
	defer tree.Catch(&err)
	p.text, p.input = text, *bytes.NewBuffer(unsafe.Slice(unsafe.StringData(text), len(text)))
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true))
	if kind := p.decoder.PeekKind(); kind != '{' && kind != '[' && kind != jsontext.KindInvalid {
		p.fail(p.nextOffset(), "a JSON message must be an object or an array")
	}
	p.value(folder, "Data")
	if end := p.nextOffset(); end < len(text) {
		p.fail(end, "there is more after the end of the document")
	}
	return nil
}

func (p *parser) release() {
	p.text, p.input = "", bytes.Buffer{}
	p.decoder.Reset(&p.input)
	parsers.Put(p)
}

func (p *parser) nextOffset() int {
	return len(p.text) - len(strings.TrimLeft(p.text[p.decoder.InputOffset():], " \t\r\n"))
}

func (p *parser) fail(offset int, reason string) {
	at := finding.PositionAfter(p.text[:min(offset, len(p.text))])
	tree.Throw(bip.New(bip.JSONParseFailed, "the JSON cannot be parsed: %s", reason).At(at))
}

func (p *parser) check(err error) {
	if err == nil {
		return
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		p.fail(int(e.ByteOffset), e.Err.Error())
	}
	p.fail(len(p.text), "the document ends too soon")
}

func (p *parser) delimiter() {
	_, err := p.decoder.ReadToken()
	p.check(err)
}

// scalar returns the next scalar as it is written, a slice of the input.
func (p *parser) scalar() string {
	raw, err := p.decoder.ReadValue()
	p.check(err)
	end := int(p.decoder.InputOffset())
	return p.text[end-len(raw) : end]
}

func (p *parser) unquote(raw string) string {
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1]
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	p.check(err)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func (p *parser) value(parent *tree.Element, name string) {
	kind := p.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		parent.AppendField(name, p.typed(p.scalar()))
		return
	}
	if p.delimiter(); p.decoder.StackDepth() > MaxDepth {
		p.fail(int(p.decoder.InputOffset())-1, "it is nested deeper than the limit of "+strconv.Itoa(MaxDepth))
	}
	if kind == '{' {
		for object := parent.Append(Object, "", name, tree.Value{}); p.decoder.PeekKind() != '}'; {
			p.value(object, p.unquote(p.scalar()))
		}
	} else {
		for array := parent.Append(Array, "", name, tree.Value{}); p.decoder.PeekKind() != ']'; {
			p.value(array, "Item")
		}
	}
	p.delimiter()
}

// typed gives a whole number as an INTEGER and any other as a FLOAT, but either
// as a DECIMAL if it would otherwise change on its way through a flow.
func (p *parser) typed(raw string) tree.Value {
	switch raw[0] {
	case '"':
		return tree.Character(p.unquote(raw))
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
	p.fail(int(p.decoder.InputOffset())-len(raw), "the number is too large or too small")
	return tree.Value{}
}

func significantDigits(number string) int {
	if exponent := strings.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	digits := strings.Trim(number, "-0.")
	return len(digits) - strings.Count(digits, ".")
}
