// Package mime parses and writes MIME in the tree shape of IBM's MIME domain. An
// entity, which is the whole message or one Part, has a field for each header, and then
//
//	Data    with the content as it is encoded, in BLOB.BLOB; or, if it is multipart,
//	Parts   with a Part for each entity, between a nameless preamble and epilogue.
//
// The standard library's reader will not do: it drops the preamble, the epilogue
// and the order and spelling of headers, and refuses the unquoted parameters that
// SOAP clients send.
package mime

import (
	"bytes"
	"strings"
)

// The limits of a message.
const (
	MaxNesting      = 32
	MaxHeaders      = 256      // of one entity
	MaxHeaderLength = 64 << 10 // of all of them
)

// ContentType is the name of the one header that a message must have.
const ContentType = "Content-Type"

// A Header is one line of an entity's opening.
type Header struct{ Name, Value string }

func typeIn(headers []Header) string {
	for _, h := range headers {
		if strings.EqualFold(h.Name, ContentType) {
			return h.Value
		}
	}
	return ""
}

// Parameter returns one parameter of a Content-Type, or "". It reads each alone,
// so that a malformed one, such as an unquoted SOAP action, hides no other.
func Parameter(contentType, name string) string {
	_, rest, _ := strings.Cut(contentType, ";")
	for rest != "" {
		end := strings.IndexAny(rest, "=;")
		if end < 0 {
			break
		}
		key, value := strings.TrimSpace(rest[:end]), ""
		hasValue := rest[end] == '='
		if rest = rest[end+1:]; !hasValue {
			continue
		}
		if quoted, ok := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`); ok {
			value, rest, _ = strings.Cut(quoted, `"`)
		} else {
			value, rest, _ = strings.Cut(rest, ";")
			value = strings.TrimSpace(value)
		}
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

func isMultipart(contentType string) bool {
	media, _, _ := strings.Cut(contentType, "/")
	return strings.EqualFold(strings.TrimSpace(media), "multipart")
}

// IsHeaderName reports whether a name can stand before the colon of a header.
func IsHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' || c == ':' })
}

// IsHeaderValue reports whether a value stays on its header's line.
func IsHeaderValue(value string) bool {
	return !strings.ContainsFunc(value, func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f })
}

// cutLine returns the first line without its end, which is CRLF or a bare LF.
func cutLine(data []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(data, []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r")), rest
}

// A delimited is what cutAtBoundary finds.
type delimited struct {
	before, after  []byte
	found, closing bool
}

// cutAtBoundary finds the first line that is a delimiter. The line end before it is part of it.
func cutAtBoundary(data []byte, boundary string) delimited {
	delimiter := []byte("--" + boundary)
	for at := 0; ; {
		if bytes.HasPrefix(data[at:], delimiter) {
			line, after := cutLine(data[at+len(delimiter):])
			line, closing := bytes.CutPrefix(line, []byte("--"))
			if len(bytes.TrimLeft(line, " \t")) == 0 {
				return delimited{bytes.TrimSuffix(data[:max(at-1, 0)], []byte("\r")), after, true, closing}
			}
		}
		next := bytes.Index(data[at:], []byte("\n--"))
		if next < 0 {
			return delimited{}
		}
		at += next + 1
	}
}
