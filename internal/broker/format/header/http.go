package header

import (
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/mime"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/mq"
)

const (
	httpInputFolder    = "HTTPInputHeader"
	httpReplyFolder    = "HTTPReplyHeader"
	httpResponseFolder = "HTTPResponseHeader"
)

// An HTTPRequest holds the sources of one request's tree.
type HTTPRequest struct {
	Origin Origin

	header httpInput
	body   format.Body
}

// NewHTTPRequest fails if the domain needs the request's charset, and that is unknown.
func NewHTTPRequest(r *http.Request, body []byte, domain format.Domain) (*HTTPRequest, error) {
	contentType := r.Header.Get("Content-Type")
	charset := mime.Parameter(contentType, "charset")
	ccsid := int32(codepage.UTF8)
	if charset != "" {
		ccsid = codepage.OfCharset(charset)
	}
	if domain.Name() == "MIME" {
		domain = format.MIME{ContentType: contentType}
	} else if ccsid == codepage.Unknown && domain.Name() != "BLOB" {
		return nil, bip.New(bip.UnsupportedCodePage, "the charset %q is not supported; send UTF-8", charset)
	}
	options := format.Options{CCSID: ccsid, Encoding: mq.EncodingNative}
	if ccsid == 1200 {
		options.Encoding = encodingBigEndian // HTTP's order where there is no byte order mark
	}
	return &HTTPRequest{
		Origin: Origin{
			properties: properties{encoding: options.Encoding, ccsid: ccsid, expiry: mq.ExpiryUnlimited, contentType: contentType},
			created:    time.Now(),
		},
		header: httpInput{r},
		body:   format.Body{Domain: domain, Data: body, Options: options},
	}, nil
}

const encodingBigEndian = 273

// AppendTo adds the request's folders to root, all unparsed. It may throw.
func (h *HTTPRequest) AppendTo(root *tree.Element) {
	root.AppendFolder(PropertiesFolder).SetSource(&h.Origin)
	root.AppendFolder(httpInputFolder).SetSource(&h.header)
	h.body.AppendTo(root)
}

// httpInput is the source of an HTTPInputHeader folder.
type httpInput struct {
	request *http.Request
}

func (h *httpInput) Fill(folder *tree.Element) (err error) {
	defer tree.Catch(&err)
	r := h.request
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	client, _, _ := net.SplitHostPort(r.RemoteAddr)
	server, port, err := net.SplitHostPort(r.Host)
	if err != nil {
		server = r.Host
	}
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok {
		_, port, _ = net.SplitHostPort(local.String())
	}
	generated := [][2]string{
		{"X-Original-HTTP-Command", r.Method + " " + scheme + "://" + r.Host + r.URL.RequestURI() + " " + r.Proto},
		{"X-Server-Name", server},
		{"X-Server-Port", port},
		{"X-Remote-Addr", client},
		{"X-Remote-Host", client},
		{"X-Query-String", r.URL.RawQuery},
		{"X-Scheme", scheme},
	}

	folder.AppendField("Host", character(r.Host))
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		// A flow may trust the generated fields, so a client cannot supply them.
		if slices.ContainsFunc(generated, func(g [2]string) bool { return strings.EqualFold(g[0], name) }) {
			continue
		}
		for _, value := range r.Header[name] {
			folder.AppendField(strings.Replace(name, "Soapaction", "SOAPAction", 1), character(value))
		}
	}
	for _, g := range generated {
		if g[1] != "" {
			folder.AppendField(g[0], character(g[1]))
		}
	}
	return nil
}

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
		return reply, reply.setMIME(body, p.contentType.changed, options)
	}
	return reply, reply.setBody(root, p.contentType, options)
}

func (r *HTTPReply) setBody(root *tree.Element, contentType stated[string], options format.Options) (err error) {
	domain := bodyOf(root).Parser()
	charset := codepage.Charset(options.CCSID)
	if charset == "" && domain != "BLOB" { // a client could not be told how to read it
		charset, options.CCSID = "utf-8", codepage.UTF8
	}
	if r.Body, err = new(bodyWriter).write(root, options); err != nil {
		return err
	}
	switch {
	case len(r.Header[mime.ContentType]) > 0:
	// The request's own type may describe another body, unless that is bytes.
	case contentType.present && contentType.value != "" && (contentType.changed || domain == "BLOB"):
		return r.add(mime.ContentType, tree.Character(contentType.value))
	case domain == "JSON":
		r.Header.Set(mime.ContentType, "application/json;charset="+charset)
	case charset == "":
		r.Header.Set(mime.ContentType, "text/xml")
	default:
		r.Header.Set(mime.ContentType, "text/xml;charset="+charset)
	}
	return nil
}

// setMIME makes the headers at the top of a MIME body those of the reply. Its
// Content-Type holds the boundary, so no other can be right.
func (r *HTTPReply) setMIME(body *tree.Element, newContentType bool, options format.Options) (err error) {
	var headers []mime.Header
	if b, untouched := body.Source().(*format.Body); untouched && !newContentType {
		if d, _ := b.Domain.(format.MIME); d.ContentType != "" {
			headers, r.Body = []mime.Header{{Name: mime.ContentType, Value: d.ContentType}}, b.Data
		}
	}
	if headers == nil {
		if headers, r.Body, err = (format.MIME{}).WriteApart(body, options); err != nil {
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
