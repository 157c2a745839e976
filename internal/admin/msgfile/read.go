package msgfile

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// MaxLength bounds a message's data, which holds its headers and properties too.
const MaxLength = mq.MaxMessageLength + 4<<20

type reader struct {
	record record
	fields map[string]field

	body       []byte
	properties mq.Properties
	begun      bool // a line of the message has been read
	hasData    bool
	needsEnd   bool // the file is a Writer's
}

// Messages yields the messages of a file. It stops after an error, which names the line.
func Messages(file io.Reader) iter.Seq2[*mq.Message, error] {
	return func(yield func(*mq.Message, error) bool) {
		r := &reader{record: record{Descriptor: mq.NewMessage(nil).Descriptor}, fields: map[string]field{}}
		for _, f := range append(r.record.fields(), r.record.olderFields()...) {
			r.fields[f.code] = f
		}
		lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, 2*MaxLength)
		number := 0
		var err error
		for err == nil && lines.Scan() && lines.Err() == nil {
			number++
			var message *mq.Message
			if message, err = r.line(lines.Bytes()); message != nil && !yield(message, nil) {
				return
			}
		}
		if err == nil && lines.Err() != nil {
			number, err = number+1, lines.Err()
		}
		if err == nil && r.begun {
			var message *mq.Message
			if message, err = r.finish(false); err == nil {
				yield(message, nil)
			}
		}
		if err != nil {
			yield(nil, fmt.Errorf("line %d: %w", number, err))
		}
	}
}

// line takes a line, and returns the message that it shows to be complete, if any.
func (r *reader) line(line []byte) (done *mq.Message, err error) {
	trimmed := bytes.TrimRight(line, " \t")
	switch {
	case string(trimmed) == endOfMessage && r.begun:
		return r.finish(true)
	case string(trimmed) == banner:
		if r.begun { // files may be joined
			done, err = r.finish(false)
		}
		r.needsEnd = true
		return done, err
	case r.needsEnd && r.hasData && bytes.HasPrefix(line, []byte(asPutMark)):
		return nil, r.unfold(string(line[len(asPutMark):]))
	case r.needsEnd && r.hasData && bytes.HasPrefix(line, []byte(propertyMark)):
		return nil, r.property(string(line[len(propertyMark):]))
	case bytes.HasPrefix(line, []byte("*")) && bytes.Contains(line, []byte("\rA ")):
		return nil, errors.New("lines end in a lone CR, which may also be data; convert them to LF or CRLF")
	case len(trimmed) == 0 || line[0] == '*':
		return nil, nil
	}
	kind, rest := line[0], bytes.TrimPrefix(line[1:], []byte(" "))
	if strings.IndexByte("ANXST", kind) < 0 || len(line) > 1 && line[1] != ' ' {
		return nil, fmt.Errorf("%.20q does not start with A, X, S, T, N or *; is this a file of dmpmqmsg or sluice unload?", line)
	}
	if r.hasData && (kind == 'A' || kind == 'N') {
		if done, err = r.finish(false); err != nil {
			return nil, err
		}
	}
	if !r.begun && kind != 'A' && kind != 'N' {
		return nil, errors.New("data must follow a message's A lines, or an N line")
	}
	r.begun = true
	switch kind {
	case 'A':
		return done, r.attribute(string(rest))
	case 'N':
		return done, nil
	}
	return nil, r.data(kind, rest)
}

func (r *reader) finish(atEnd bool) (*mq.Message, error) {
	if !r.hasData {
		return nil, errors.New("the message has no line of data; was the file cut short?")
	}
	if r.needsEnd && !atEnd {
		return nil, fmt.Errorf("the message lacks its last line, %q, so the file was cut short; remove that message, which is still on its queue", endOfMessage)
	}
	message := &mq.Message{Descriptor: r.record.Descriptor, Body: r.body, Properties: r.properties}
	message.PutTime = mqheader.ParseStamp(r.record.date, r.record.time)
	r.body, r.properties, r.begun, r.hasData = nil, nil, false, false
	return message, nil
}

func (r *reader) attribute(text string) error {
	code, value, _ := strings.Cut(strings.TrimLeft(text, " "), " ")
	f, known := r.fields[strings.ToUpper(code)]
	if !known {
		return fmt.Errorf("%.20q is no field of a descriptor", code)
	}
	return f.set(value)
}

func (r *reader) data(kind byte, text []byte) (err error) {
	r.hasData = true
	switch trimmed := bytes.Trim(text, " \t"); {
	case kind == 'T':
		r.body = append(append(r.body, text...), '\n')
	case kind == 'X':
		digits, _, _ := bytes.Cut(trimmed, []byte("<")) // the same bytes may follow as text
		if r.body, err = hex.AppendDecode(r.body, bytes.TrimRight(digits, " ")); err != nil {
			return errors.New("an X line needs pairs of hexadecimal digits")
		}
	case bytes.HasPrefix(trimmed, []byte(`"`)):
		r.body, err = appendQuoted(r.body, trimmed[1:])
	default:
		r.body = append(r.body, trimmed...)
	}
	if len(r.body) > MaxLength {
		return fmt.Errorf("the message is longer than the limit of %d bytes", MaxLength)
	}
	return err
}

func appendQuoted(body, text []byte) ([]byte, error) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			if i+1 < len(text) {
				return nil, errors.New(`text follows the closing quotation mark; write a mark in the data as ~"`)
			}
			return body, nil
		case '~':
			if i++; i == len(text) || text[i] != '~' && text[i] != '"' {
				return nil, errors.New(`~ must be followed by ~ or "`)
			}
		}
		body = append(body, text[i])
	}
	return nil, errors.New("the text has no closing quotation mark")
}
