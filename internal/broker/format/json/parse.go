// Package json parses and writes JSON in the tree shape of IBM's JSON domain:
// the document is the field Data, the members of an array are named Item, and
// the function around JSONP is the field Padding. Text is UTF-8 on both sides.
package json

import (
	"bytes"
	"errors"
	"io"
	"regexp"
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

const space = " \t\r\n"

// function matches the names that JSONP may call. A flow takes one from a query
// string, so nothing else may reach the client's script.
const function = `[\pL_$][\pL\d_$]*(?:\.[\pL_$][\pL\d_$]*|\[\d+\])*`

var (
	functionName = regexp.MustCompile(`^` + function + `$`)
	functionCall = regexp.MustCompile(`^(` + function + `)\s*\(`)
)

// Parse appends a document to folder. Repeated names are all kept.
func Parse(folder *tree.Element, text string) (err error) {
	defer tree.Catch(&err)
	r := reader{text: text}
	r.skip(space)
	var call []string
	if !r.atContainer() {
		call = functionCall.FindStringSubmatch(text[r.at:])
	}
	if call != nil {
		folder.AppendField("Padding", tree.Character(call[1]))
		r.at += len(call[0])
		r.skip(space)
	}
	end := r.validate()
	if !r.atContainer() {
		r.fail(r.at, "a JSON message must be an object or an array")
	}
	if call != nil {
		if end.skip(space); !strings.HasPrefix(text[end.at:], ")") {
			r.fail(end.at, "the ')' that ends the JSONP padding is missing")
		}
		end.at++
		end.skip(space + ";")
	}
	end.requireEnd()
	r.build(folder)
	return nil
}

// ParseValue appends any one value to folder, as the field Data.
func ParseValue(folder *tree.Element, text string) (err error) {
	defer tree.Catch(&err)
	r := reader{text: text}
	end := r.validate()
	end.requireEnd()
	r.build(folder)
	return nil
}

type validator struct {
	input   bytes.Buffer // a decoder reads this type in place
	decoder jsontext.Decoder
}

var validators = sync.Pool{New: func() any { return new(validator) }}

// validate checks the syntax of the next value, and returns a reader that is past it.
func (r *reader) validate() reader {
	v := validators.Get().(*validator)
	rest := r.text[r.at:]
	v.input = *bytes.NewBuffer(unsafe.Slice(unsafe.StringData(rest), len(rest)))
	v.decoder.Reset(&v.input, jsontext.AllowDuplicateNames(true))
	_, err := v.decoder.ReadValue()
	end := reader{text: r.text, at: r.at + int(v.decoder.InputOffset())}
	v.input = bytes.Buffer{}
	v.decoder.Reset(&v.input)
	validators.Put(v)

	if err != nil {
		r.explain()
	}
	return end
}

// explain reads an invalid value again, a token at a time, which finds the fault more exactly.
func (r *reader) explain() {
	decoder := jsontext.NewDecoder(strings.NewReader(r.text[r.at:]), jsontext.AllowDuplicateNames(true))
	for {
		_, err := decoder.ReadToken()
		switch e, ok := errors.AsType[*jsontext.SyntacticError](err); {
		case decoder.StackDepth() > MaxDepth:
			r.fail(r.at+int(decoder.InputOffset())-1, tooDeep)
		case ok && !errors.Is(err, io.ErrUnexpectedEOF):
			r.fail(r.at+int(e.ByteOffset), e.Err.Error())
		case err != nil:
			r.fail(len(r.text), "the document ends too soon")
		}
	}
}

func (r *reader) requireEnd() {
	if r.skip(space); r.at < len(r.text) {
		r.fail(r.at, "there is more after the end of the document")
	}
}

func (r *reader) fail(offset int, reason string) {
	at := finding.PositionAfter(r.text[:min(offset, len(r.text))])
	detail := bip.New(bip.JSONNotWellFormed, "%[3]s", at.Line, at.Column, reason).At(at)
	tree.Throw(bip.New(bip.JSONParseFailed, "the JSON cannot be parsed").Because(detail))
}
