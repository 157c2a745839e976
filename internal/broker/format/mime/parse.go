package mime

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

type parser struct{ page codepage.Page }

// Parse appends a message to folder. If the transport has carried its contentType,
// as HTTP does, data has no headers of its own at the top. The page is that of the
// headers, and must include ASCII.
func Parse(folder *tree.Element, data []byte, contentType string, page codepage.Page) (err error) {
	defer tree.Catch(&err)
	p := parser{page}
	headers := []Header{{ContentType, contentType}}
	if contentType == "" {
		headers, data = p.topHeaders(data)
	}
	if typeIn(headers) == "" {
		malformed("it has no Content-Type; send one as an HTTP header, or else in the headers at its start")
	}
	p.parseEntity(folder, headers, data, 1)
	return nil
}

// TypeOf returns the Content-Type that a message starts with, or "".
func TypeOf(data []byte) string {
	var ignored error // Parse reports it
	defer tree.Catch(&ignored)
	headers, _ := parser{codepage.Unicode}.topHeaders(data)
	return typeIn(headers)
}

// ReadHeaders reads the lines up to the first empty one. Lines of one name stay apart.
func ReadHeaders(data []byte) (headers []Header, rest []byte, err error) {
	defer tree.Catch(&err)
	headers, rest = parser{codepage.Unicode}.lines(data)
	return headers, rest, nil
}

func (p parser) lines(data []byte) (headers []Header, rest []byte) {
	for rest = data; len(rest) > 0; {
		var line []byte
		if line, rest = cutLine(rest); len(line) == 0 {
			break
		}
		for line = slices.Clip(line); len(rest) > 0 && (rest[0] == ' ' || rest[0] == '\t') && len(line) <= MaxHeaderLength; {
			var folded []byte
			folded, rest = cutLine(rest)
			line = append(line, folded...)
		}
		if len(data)-len(rest) > MaxHeaderLength || len(headers) == MaxHeaders {
			malformed("its headers pass the limit of %d lines or %d bytes", MaxHeaders, MaxHeaderLength)
		}
		headers = append(headers, p.headerIn(line))
	}
	return headers, rest
}

// headerIn takes a line that is not in the page as Latin-1, which is what HTTP's
// headers long were, and what older clients still send as a file's name.
func (p parser) headerIn(data []byte) Header {
	line, err := p.page.Decode(data)
	if err != nil {
		const latin1 = 819
		page, _ := codepage.Lookup(latin1, 0)
		line, _ = page.Decode(data) // every byte is a character
	}
	name, value, found := strings.Cut(line, ":")
	if !IsHeaderValue(line) {
		malformed("the header %.80q is not plain text", line)
	}
	if name = strings.TrimRight(name, " \t"); !found || !IsHeaderName(name) {
		malformed("%.80q is not a header; an empty line must end the headers", line)
	}
	return Header{name, strings.Trim(value, " \t")}
}

func malformed(format string, args ...any) {
	tree.Throw(bip.New(bip.ParseFailed, "the MIME message cannot be parsed: "+format, args...))
}

func (p parser) topHeaders(data []byte) ([]Header, []byte) {
	return p.entityHeaders(bytes.TrimLeft(bytes.TrimPrefix(data, []byte("\ufeff")), "\r\n"))
}

// entityHeaders joins the values of one name with commas, as IBM's parser does.
func (p parser) entityHeaders(data []byte) (headers []Header, content []byte) {
	lines, content := p.lines(data)
	values := map[string][]string{}
	for _, line := range lines {
		name := strings.ToLower(line.Name)
		if values[name] = append(values[name], line.Value); len(values[name]) == 1 {
			headers = append(headers, line)
		}
	}
	for i, h := range headers {
		headers[i].Value = strings.Join(values[strings.ToLower(h.Name)], ",")
	}
	return headers, content
}

func (p parser) parseEntity(entity *tree.Element, headers []Header, content []byte, depth int) {
	for _, h := range headers {
		entity.AppendField(h.Name, tree.Character(h.Value))
	}
	if contentType := typeIn(headers); isMultipart(contentType) {
		p.parseParts(entity.AppendFolder("Parts"), content, Parameter(contentType, "boundary"), depth)
	} else if data := entity.AppendFolder("Data"); len(content) > 0 {
		blob := data.AppendFolder("BLOB")
		blob.SetParser("BLOB")
		blob.AppendField("BLOB", tree.Blob(content))
	}
}

func (p parser) parseParts(parts *tree.Element, content []byte, boundary string, depth int) {
	if depth > MaxNesting {
		malformed("it is nested deeper than the limit of %d", MaxNesting)
	}
	if boundary == "" {
		malformed("a multipart Content-Type has no boundary")
	}
	at := cutAtBoundary(content, boundary)
	if !at.found {
		malformed("no line holds its boundary, --%s", boundary)
	}
	appendUnnamed(parts, at.before)
	for !at.closing {
		if at = cutAtBoundary(at.after, boundary); !at.found {
			malformed("it ends before the closing boundary, --%s--", boundary)
		}
		headers, content := p.entityHeaders(at.before)
		p.parseEntity(parts.AppendFolder("Part"), headers, content, depth+1)
	}
	appendUnnamed(parts, at.after)
}

func appendUnnamed(parts *tree.Element, data []byte) {
	if len(data) > 0 {
		parts.Append(tree.TypeValue, "", "", tree.Blob(data))
	}
}
