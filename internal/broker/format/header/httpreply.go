package header

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/mime"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/mq"
)

// An HTTPReply is what a tree says to an HTTP client.
type HTTPReply struct {
	Status int
	Header http.Header
	Body   []byte

	// ReplyIdentifier is that of the Properties folder.
	ReplyIdentifier mq.ID
}

// WriteHTTPReply returns the reply that root stands for. It shares no memory with the arena.
func WriteHTTPReply(root *tree.Element, origin *Origin) (reply HTTPReply, err error) {
	defer tree.Catch(&err)
	p, err := origin.readProperties(root.Child(PropertiesFolder))
	if err != nil {
		return reply, err
	}
	reply = HTTPReply{Status: http.StatusOK, Header: http.Header{}, ReplyIdentifier: p.replyIdentifier.value}
	folder := root.Child(httpReplyFolder)
	if folder == nil {
		folder = root.Child(httpResponseFolder)
	}
	for field := folder.FirstChild(); field != nil; field = field.NextSibling() {
		if err := reply.add(field.Name(), field.Value()); err != nil {
			return reply, err
		}
	}

	options := format.Options{CCSID: codepage.UTF8, Encoding: mq.EncodingNative}
	p.ccsid.override(&options.CCSID, true)
	p.encoding.override(&options.Encoding, true)
	if body := bodyOf(root); body.Parser() == "MIME" {
		return reply, reply.setMIME(body, p.contentType.changed)
	}
	return reply, reply.setBody(root, p.contentType, options)
}

// setBody writes the body, and a Content-Type that tells the truth about its code page.
func (r *HTTPReply) setBody(root *tree.Element, contentType stated[string], options format.Options) (err error) {
	domain := bodyOf(root).Parser()
	// The request's own type may describe another body, unless that is bytes.
	if len(r.Header[mime.ContentType]) == 0 && contentType.present && contentType.value != "" && (contentType.changed || domain == "BLOB") {
		if err := r.add(mime.ContentType, tree.Character(contentType.value)); err != nil {
			return err
		}
	}
	if domain == "BLOB" || domain == "" {
		if r.Body, err = new(bodyWriter).write(root, options); len(r.Header[mime.ContentType]) == 0 {
			r.Header.Set(mime.ContentType, withCharset("text/xml", charsetOfBytes(r.Body, options)))
		}
		return err
	}

	given := r.Header.Get(mime.ContentType)
	if codepage.Charset(options.CCSID) == "" { // a client could not be told how to read it
		options.CCSID = codepage.UTF8
	}
	switch named, charset := mime.Parameter(given, "charset"), codepage.Charset(options.CCSID); {
	case named != "":
		if options.CCSID = codepage.OfCharset(named); options.CCSID == codepage.Unknown {
			return bip.New(bip.UnsupportedCodePage, "the charset %q of the reply's Content-Type is not supported; use UTF-8", named)
		}
	case given != "" && charset == "utf-8":
		options.Unlabelled = true
	case given == "" && domain == "JSON":
		r.Header.Set(mime.ContentType, withCharset("application/json", charset))
	default:
		r.Header.Set(mime.ContentType, withCharset(cmp.Or(given, "text/xml"), charset))
	}
	r.Body, err = new(bodyWriter).write(root, options)
	r.Body = format.Marked(r.Body, options)
	return err
}

func withCharset(contentType, charset string) string {
	if charset == "" {
		return contentType
	}
	return strings.TrimRight(contentType, "; ") + ";charset=" + charset
}

// charsetOfBytes names the byte order of UTF-16 that has no mark, since bytes cannot be given one.
func charsetOfBytes(data []byte, options format.Options) string {
	charset := codepage.Charset(options.CCSID)
	if charset != "utf-16" {
		return charset
	}
	const littleEndian = 1202
	page, _ := codepage.Lookup(options.CCSID, options.Encoding) // it has a name
	if little, _ := codepage.Lookup(littleEndian, 0); page.Same(little) && !page.IsMarked(data) {
		return codepage.Charset(littleEndian)
	}
	return charset
}

// setMIME makes the headers at the top of a MIME body those of the reply. Its
// Content-Type holds the boundary, so no other can be right.
func (r *HTTPReply) setMIME(body *tree.Element, newContentType bool) (err error) {
	var headers []mime.Header
	if b, untouched := body.Source().(*format.Body); untouched && !newContentType {
		if d, _ := b.Domain.(format.MIME); d.ContentType != "" {
			headers, r.Body = []mime.Header{{Name: mime.ContentType, Value: d.ContentType}}, b.Data
		}
	}
	if headers == nil {
		if headers, r.Body, err = (format.MIME{}).WriteApart(body); err != nil {
			return err
		}
	}
	r.Header.Del(mime.ContentType)
	for _, h := range headers {
		// The others may be a sender's, and must not set cookies or redirect the client.
		switch http.CanonicalHeaderKey(h.Name) {
		case mime.ContentType, "Mime-Version", "Content-Id", "Content-Description", "Content-Disposition", "Content-Transfer-Encoding":
			if err := r.add(h.Name, tree.Character(h.Value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetStatus takes the status from a field of a tree. NULL leaves it as it is.
func (r *HTTPReply) SetStatus(v tree.Value) error {
	if v.IsNull() {
		return nil
	}
	status, err := strconv.Atoi(strings.TrimSpace(v.String()))
	if err != nil || status < 200 || status > 599 {
		return bip.New(bip.WrongType, "%q is not the status code of an HTTP reply; use 200 to 599", v.String())
	}
	r.Status = status
	return nil
}

func (r *HTTPReply) add(name string, v tree.Value) error {
	switch http.CanonicalHeaderKey(name) {
	case "X-Original-Http-Status-Code":
		return r.SetStatus(v)
	case "X-Original-Http-Status-Line", "Content-Length", "Transfer-Encoding", "Connection", "Trailer", "Upgrade":
		return nil // the listener frames the reply
	}
	if v.IsNull() {
		return nil
	}
	if err := checkHTTPHeader(name, v.String()); err != nil {
		return err
	}
	r.Header.Add(name, v.String())
	return nil
}

func checkHTTPHeader(name, value string) error {
	if !mime.IsHeaderName(name) || strings.ContainsAny(name, `"(),/;<=>?@[\]{}`) {
		return bip.New(bip.WrongType, "%q is not a name for an HTTP header", name)
	}
	if !mime.IsHeaderValue(value) {
		return bip.New(bip.WrongType, "the value of the HTTP header %s holds a line break or another control character; remove it", name)
	}
	return nil
}
