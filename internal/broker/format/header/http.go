package header

import (
	"maps"
	"net"
	"net/http"
	"slices"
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

// compressions are known by name, since some clients send their charset as the Content-Encoding.
var compressions = []string{"gzip", "x-gzip", "deflate", "br", "zstd", "compress", "x-compress"}

// NewHTTPRequest fails if the domain has to read the body, and that is compressed or in an unknown charset.
func NewHTTPRequest(r *http.Request, body []byte, domain format.Domain) (*HTTPRequest, error) {
	for coding := range strings.SplitSeq(r.Header.Get("Content-Encoding"), ",") {
		if coding = strings.TrimSpace(coding); slices.Contains(compressions, strings.ToLower(coding)) && len(body) > 0 && domain.Name() != "BLOB" {
			return nil, bip.New(bip.ParseFailed, "the Content-Encoding %s is not supported; send the body uncompressed", coding)
		}
	}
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
	options := format.Options{CCSID: ccsid, Encoding: mq.EncodingNative, Unlabelled: charset == ""}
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
