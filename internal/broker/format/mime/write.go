package mime

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// A BodyWriter returns the bytes of a child of Data, which may be in any domain.
// The charset is that of its part's Content-Type, or "".
type BodyWriter func(body *tree.Element, charset string) ([]byte, error)

// Write appends the message that folder holds to dst. An empty folder is an empty body.
// The page is that of the headers, and must include ASCII.
func Write(dst []byte, folder *tree.Element, page codepage.Page, bodies BodyWriter) (_ []byte, err error) {
	defer tree.Catch(&err)
	if folder.FirstChild() == nil {
		return dst, nil
	}
	w := writer{dst, len(dst) + tree.MaxBodyLength, page, bodies}
	headers, content := topOf(folder)
	w.entity(headers, content)
	return w.out, nil
}

// WriteApart is Write for a transport that carries the headers at the top itself.
func WriteApart(folder *tree.Element, bodies BodyWriter) (headers []Header, data []byte, err error) {
	defer tree.Catch(&err)
	if folder.FirstChild() == nil {
		return nil, nil, nil
	}
	w := writer{nil, tree.MaxBodyLength, codepage.Unicode, bodies}
	headers, content := topOf(folder)
	w.content(content, typeIn(headers))
	return headers, w.out, nil
}

// AppendHeaders appends the lines, and the empty one that ends them.
func AppendHeaders(dst []byte, headers []Header) []byte {
	for _, h := range headers {
		dst = append(dst, h.Name+": "+h.Value+"\r\n"...)
	}
	return append(dst, "\r\n"...)
}

func fail(e *tree.Element, format string, args ...any) {
	tree.Throw(bip.New(bip.WrongType, "%s cannot be written as MIME: "+format, append([]any{e.Path()}, args...)...))
}

// topOf is partsOf for a whole message. Properties.ContentType prevails, as in IBM's
// broker, unless it is left from a body of another kind.
func topOf(folder *tree.Element) (headers []Header, content *tree.Element) {
	headers, content = partsOf(folder)
	stated := folder.Parent().Child("Properties").Child("ContentType").Value().Text()
	i := slices.IndexFunc(headers, func(h Header) bool { return strings.EqualFold(h.Name, ContentType) })
	switch {
	case stated == "" || isMultipart(stated) != (content.Name() == "Parts"):
		if i < 0 {
			fail(folder, "it has no Content-Type that suits its %s; set Properties.ContentType", content.Name())
		}
	case !IsHeaderValue(stated):
		fail(folder, "Properties.ContentType holds a line break or another control character")
	case i < 0:
		headers = slices.Insert(headers, 0, Header{ContentType, stated})
	default:
		headers[i].Value = stated
	}
	return headers, content
}

// partsOf returns the headers of an entity, and its Data or Parts.
func partsOf(entity *tree.Element) (headers []Header, content *tree.Element) {
	for e := entity.FirstChild(); e != nil; e = e.NextSibling() {
		switch v := e.Value(); {
		case (e.Name() == "Data" || e.Name() == "Parts") && v.IsNull():
			if content != nil {
				fail(entity, "it has more than one Data or Parts")
			}
			content = e
		case e.FirstChild() != nil || !IsHeaderName(e.Name()):
			fail(e, "it is not a header, Data or Parts")
		case !IsHeaderValue(v.String()):
			fail(e, "it holds a line break or another control character")
		case !v.IsNull():
			headers = append(headers, Header{e.Name(), v.String()})
		}
	}
	if content == nil {
		fail(entity, "it needs a child Data or Parts, with the content below that")
	}
	return headers, content
}

type writer struct {
	out    []byte
	limit  int
	page   codepage.Page
	bodies BodyWriter
}

func (w *writer) entity(headers []Header, content *tree.Element) {
	start := len(w.out)
	w.out = append(w.out, w.encoded(headers, content)...)
	end := len(w.out)
	w.content(content, typeIn(headers))
	if i := slices.IndexFunc(headers, func(h Header) bool { return strings.EqualFold(h.Name, "Content-Length") }); i >= 0 {
		headers[i].Value = strconv.Itoa(len(w.out) - end)
		w.out = slices.Replace(w.out, start, end, w.encoded(headers, content)...)
	}
}

func (w *writer) encoded(headers []Header, content *tree.Element) []byte {
	data, err := w.page.Encode(nil, string(AppendHeaders(nil, headers)))
	if err != nil {
		fail(content.Parent(), "in its headers, %v", err)
	}
	return data
}

func (w *writer) content(e *tree.Element, contentType string) {
	if isMultipart(contentType) != (e.Name() == "Parts") {
		fail(e, "its Content-Type is %q; a multipart type goes with Parts, and any other with Data", contentType)
	}
	if e.Name() == "Parts" {
		w.parts(e, Parameter(contentType, "boundary"))
		return
	}
	for body := e.FirstChild(); body != nil; body = body.NextSibling() {
		data, err := w.bodies(body, Parameter(contentType, "charset"))
		if err != nil {
			tree.Throw(err)
		}
		w.out = append(w.out, data...)
		w.checkLength(e)
	}
}

func (w *writer) parts(parts *tree.Element, boundary string) {
	if boundary == "" {
		fail(parts, "its Content-Type has no boundary")
	}
	var epilogue []byte
	for e := parts.FirstChild(); e != nil; e = e.NextSibling() {
		start := len(w.out)
		switch {
		case e.Name() == "Part":
			w.out = append(w.out, "--"+boundary+"\r\n"...)
			start = len(w.out)
			w.entity(partsOf(e))
		case e.Name() == "" && e.PreviousSibling() == nil:
			w.out = append(w.out, e.Value().Text()...)
		case e.Name() == "" && e.NextSibling() == nil:
			epilogue = e.Value().Bytes()
			continue
		default:
			fail(e, "Parts holds only Part elements, after a nameless preamble and before a nameless epilogue")
		}
		// Otherwise a part's text could end that part, and pass for others.
		if w.out = append(w.out, "\r\n"...); cutAtBoundary(w.out[start:], boundary).found {
			fail(e, "it holds its own boundary, --%s; choose another", boundary)
		}
		w.checkLength(e)
	}
	w.out = append(append(w.out, "--"+boundary+"--\r\n"...), epilogue...)
}

func (w *writer) checkLength(e *tree.Element) {
	if len(w.out) > w.limit {
		fail(e, "the body is longer than the limit of %d bytes", tree.MaxBodyLength)
	}
}
