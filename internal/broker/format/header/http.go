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
	charset := charsetIn(contentType)
	ccsid := int32(codepage.UTF8)
	if charset != "" {
		ccsid = codepage.OfCharset(charset)
	}
	if ccsid == codepage.Unknown && domain.Name() != "BLOB" {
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

// charsetIn reads each parameter alone, so that a malformed one, such as an unquoted
// SOAP action, does not hide the charset.
func charsetIn(contentType string) string {
	for parameter := range strings.SplitSeq(contentType, ";") {
		if name, value, _ := strings.Cut(parameter, "="); strings.EqualFold(strings.TrimSpace(name), "charset") {
			return strings.Trim(value, " \t\"")
		}
	}
	return ""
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
	domain := root.LastChild()
	isBlob := domain != nil && domain.Parser() == "BLOB"
	charset := codepage.Charset(options.CCSID)
	if charset == "" && !isBlob { // a client could not be told how to read it
		charset, options.CCSID = "utf-8", codepage.UTF8
	}
	if reply.Body, err = new(bodyWriter).write(root, options); err != nil {
		return reply, err
	}

	switch {
	case len(reply.Header["Content-Type"]) > 0:
		return reply, nil
	// The request's own type may describe another body, unless that is bytes.
	case p.contentType.present && p.contentType.value != "" && (p.contentType.changed || isBlob):
		return reply, reply.add("Content-Type", tree.Character(p.contentType.value))
	case domain != nil && domain.Parser() == "JSON":
		reply.Header["Content-Type"] = []string{"application/json;charset=" + charset}
	case charset == "":
		reply.Header["Content-Type"] = []string{"text/xml"}
	default:
		reply.Header["Content-Type"] = []string{"text/xml;charset=" + charset}
	}
	return reply, nil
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
	if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c) }) {
		return bip.New(bip.WrongType, "%q is not a name for an HTTP header", name)
	}
	if strings.ContainsFunc(v.String(), func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }) {
		return bip.New(bip.WrongType, "the value of the HTTP header %s holds a line break or another control character; remove it", name)
	}
	r.Header.Add(name, v.String())
	return nil
}
