package broker_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/codepage"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

const copyAll = "SET OutputRoot = InputRoot; "

func encoded(ccsid int32, text string) string {
	page, _ := codepage.Lookup(ccsid, mq.EncodingNative)
	data, err := page.Encode(nil, text)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func declaring(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` }

func textMessage(ccsid int32, body string) *mq.Message {
	message := mq.NewMessage([]byte(body))
	message.CCSID, message.Format = ccsid, mq.FormatString
	return message
}

// expectBody checks the next output's body, and what the header before it says.
func (s *server) expectBody(name string, ccsid int32, body string) mqheader.Content {
	s.Helper()
	out := s.getAsPut("OUT")
	chain, err := mqheader.Walk(mqheader.ContentOf(&out.Descriptor), out.Body)
	if check(s, err); chain.Content.CCSID != ccsid || string(chain.Body) != body {
		s.Errorf("%s gave %q in CCSID %d; want %q in %d", name, chain.Body, chain.Content.CCSID, body, ccsid)
	}
	return chain.Content
}

func TestPropertiesDoNotHideWhatTheFlowSetsInTheMQMD(t *testing.T) {
	const set = "SET OutputRoot.MQMD.CodedCharSetId = 500; SET OutputRoot.MQMD.Encoding = 785;"
	for _, esql := range []string{
		"SET OutputRoot.Properties = InputRoot.Properties; SET OutputRoot.MQMD = InputRoot.MQMD; SET OutputRoot.XMLNSC = InputRoot.XMLNSC;" + set,
		copyAll + set,
		copyAll + "SET OutputRoot.MQRFH2 = NULL;" + set,
		copyAll + "SET OutputRoot.MQRFH2.usr.n = 1;" + set,
	} {
		scenario(t, func(s *server) {
			s.run(transform("XMLNSC", esql))
			for _, ccsid := range []int32{1208, 819, 1200} {
				for _, properties := range []mq.Properties{nil, {{Name: "region", Value: "EU"}}} {
					in := textMessage(ccsid, encoded(ccsid, "<a>é</a>"))
					in.Properties = properties
					s.putMessage("IN", in)
					if got := s.expectBody(esql, 500, encoded(500, "<a>é</a>")); got.Encoding != 785 || got.Format != mq.FormatString {
						s.Errorf("%s with %v gave %+v", esql, properties, got)
					}
				}
			}
		})
	}
}

func TestQueuedBodyMatchesItsLabel(t *testing.T) {
	const toLatin1, toUTF8 = "SET OutputRoot.Properties.CodedCharSetId = 819;", "SET OutputRoot.Properties.CodedCharSetId = 1208;"
	const text = "\n<!-- kept --><a>é</a>"
	latin1, clean := encoded(819, declaring("ISO-8859-1")+text), declaring("UTF-8")+text
	for _, c := range []struct {
		domain, esql string
		label        int32
		in           string
		ccsid        int32
		want         string
	}{
		{"XMLNSC", "", 1208, latin1, 1208, clean},
		{"XMLNSC", toLatin1, 1208, latin1, 819, latin1},
		{"XMLNS", "", 1208, encoded(1204, declaring("UTF-16")+text), 1208, clean},
		{"XMLNSC", "", 819, "\ufeff<a>é€</a>", 819, "<a>\xe9&#x20AC;</a>"},
		{"XMLNSC", "", 1200, encoded(1204, text), 1200, encoded(1204, text)},
		{"XMLNSC", "", 1208, declaring("ISO-8859-1") + text, 1208, declaring("ISO-8859-1") + text}, // converted on its way
		{"XMLNSC", "SET OutputRoot.XMLNSC = NULL; SET OutputRoot.BLOB.BLOB = ASBITSTREAM(InputRoot.XMLNSC CCSID 1208);", 1208, latin1, 1208, clean},
		{"XMLNSC", toLatin1, 1208, `<a b="€"><![CDATA[é😀]]></a>`, 819, "<a b=\"&#x20AC;\"><![CDATA[\xe9]]>&#x1F600;<![CDATA[]]></a>"},
		{"JSON", toLatin1, 1208, `{"€":"é😀"}`, 819, "{\"\\u20ac\":\"\xe9\\ud83d\\ude00\"}"},
		{"XMLNSC", toUTF8, 500, encoded(500, declaring("IBM500")+"\u0085<a\u0085b='1'>x\u0085y</a>\u0085"), 1208, declaring("UTF-8") + "<a b='1'>x\ny</a>"},
		{"JSON", toUTF8, 500, encoded(500, "[\u00851]\u0085"), 1208, "[1]"},
		{"XMLNSC", "SET OutputRoot.MQMD.CodedCharSetId = 500;", 1208, "<a>\u0085</a>", 500, encoded(500, "<a>&#x85;</a>")},
		{"XMLNSC", "SET OutputRoot.MQMD.CodedCharSetId = 0;", 819, "<a>\xe9</a>", 1208, "<a>é</a>"},
		{"XMLNSC", "SET OutputRoot.MQRFH2.CodedCharSetId = MQCCSI_INHERIT; SET OutputRoot.XMLNSC.a = 'è';", 819, "<a/>", 819, "<a>\xe8</a>"},
		{"MIME", toLatin1, 1208, "Content-Type: a/b; name=é\r\n\r\n", 819, "Content-Type: a/b; name=\xe9\r\n\r\n"},
		{
			"MIME", "SET OutputRoot.MIME.Parts.Part.Data.BLOB.BLOB = X'30313233343536373839';", 1208,
			"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\nX: filename=\xe9\r\nContent-Length: 1\r\n\r\n1\r\n--b--\r\n", 1208,
			"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\nX: filename=é\r\nContent-Length: 10\r\n\r\n0123456789\r\n--b--\r\n",
		},
	} {
		scenario(t, func(s *server) {
			check(s, s.manager.AlterManager(mq.Attributes{mq.AttrCCSID: {Int: 850}}))
			s.run(transform(c.domain, copyAll+c.esql))
			s.putMessage("IN", textMessage(c.label, c.in))
			s.expectBody(c.esql+c.in, c.ccsid, c.want)
		})
	}
}

func TestReplyMatchesItsCharset(t *testing.T) {
	const edit, setType = "SET OutputRoot.XMLNSC.a.b = 1;", `SET OutputRoot.HTTPReplyHeader."Content-Type" = `
	const utf8XML, toLatin1 = "text/xml;charset=utf-8", "SET OutputRoot.Properties.CodedCharSetId = 819;"
	for _, c := range []struct{ domain, esql, sentAs, in, contentType, want string }{
		// The bytes of these two are valid UTF-8 too.
		{"", edit, "text/xml", encoded(912, declaring("ISO-8859-2")+"<a>RÓŻA</a>"), utf8XML, declaring("UTF-8") + "<a>RÓŻA<b>1</b></a>"},
		{"", "", "", encoded(1386, declaring("GBK")+"<a>谢平</a>"), utf8XML, declaring("UTF-8") + "<a>谢平</a>"},
		{"", "", "", encoded(500, declaring("IBM500")+"<a>!</a>"), utf8XML, declaring("UTF-8") + "<a>!</a>"},
		{"", "", "", declaring("ISO-8859-1") + "<a/>", utf8XML, declaring("ISO-8859-1") + "<a/>"},
		{"", edit, utf8XML, declaring("ISO-8859-2") + "<a>Ż</a>", utf8XML, declaring("UTF-8") + "<a>Ż<b>1</b></a>"},
		{"", setType + "'text/xml';", utf8XML, declaring("ISO-8859-2") + "<a>Ż</a>", "text/xml", declaring("UTF-8") + "<a>Ż</a>"},

		{"", edit, "text/xml;charset=utf-16", encoded(1204, "<a/>"), "text/xml;charset=utf-16", encoded(1204, "<a><b>1</b></a>")},
		{"", "", "text/xml;charset=utf-16", encoded(1202, "\ufeff<a/>"), "text/xml;charset=utf-16", encoded(1202, "\ufeff<a/>")},
		{"JSON", "SET OutputRoot.Properties.CodedCharSetId = 1200;", "", "[]", "application/json;charset=utf-16", encoded(1202, "\ufeff[]")},
		{"BLOB", "SET OutputRoot.Properties.CodedCharSetId = 1200;", "", "a\x00", "text/xml;charset=utf-16le", "a\x00"},

		{"", setType + "'text/xml; charset=ISO-8859-1';", "", "<a>é</a>", "text/xml; charset=ISO-8859-1", "<a>\xe9</a>"},
		{"", toLatin1 + "SET OutputRoot.Properties.ContentType = 'a/b; charset=UTF-8';", "", "<a>é</a>", "a/b; charset=UTF-8", "<a>é</a>"},
		{"", toLatin1 + setType + "'application/xml';", "", "<a>é</a>", "application/xml;charset=iso-8859-1", "<a>\xe9</a>"},
	} {
		scenario(t, func(s *server) {
			s.run(webService(cmp.Or(c.domain, "XMLNSC"), copyAll+c.esql))
			got := s.postWith("Content-Type", c.sentAs, c.in)
			if contentType := got.Header().Get("Content-Type"); contentType != c.contentType || got.Body.String() != c.want {
				s.Errorf("%s of %q gave %q as %s; want %q as %s", c.esql, c.in, got.Body, contentType, c.want, c.contentType)
			}
		})
	}
}

func (s *server) postWith(header, value, body string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodPost, "/test", strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set(header, value)
	s.Handler().ServeHTTP(response, request)
	return response
}

func TestCompressedRequestIsRefusedByName(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(webService("XMLNSC", copyAll))
		s.expectReply(s.postWith("Content-Encoding", "GZIP", "\x1f\x8b"), http.StatusUnsupportedMediaType, "send the body uncompressed")
		s.expectReply(s.postWith("Content-Encoding", "UTF-8", "<a/>"), http.StatusOK, "<a/>")
	})
}

func TestRefusalsNameTheRemedy(t *testing.T) {
	const entity = "Content-Type: text/plain\r\n\r\na"
	for _, c := range []struct {
		domain, esql string
		ccsid        int32
		in, want     string
	}{
		{"MIME", "SET OutputRoot.Properties.CodedCharSetId = 500;", 1208, entity, "set Properties.CodedCharSetId to 1208"},
		{"MIME", "SET OutputRoot.MIME.X = 1;", 500, encoded(500, entity), "as MQInput does with convert="},
		{"XMLNSC", "SET OutputRoot.Properties.CodedCharSetId = 819;", 1208, "<Ż/>", "is not in CCSID 819"},
		{"XMLNS", "SET OutputRoot.XMLNS.a.b = 2;", 1208, "<!DOCTYPE a><a><b>1</b></a>", "write (XML.Element)a in the path"},
		{"XMLNSC", "SET OutputRoot.XMLNSC = NULL; SET OutputRoot.XMLNS = InputRoot.XMLNSC;", 1208, declaring("UTF-8") + "<a/>", "XMLNS.XmlDeclaration cannot be written"},
		{"XMLNSC", "SET Environment.m = InputRoot.XMLNSC; SET OutputRoot.XMLNSC = Environment.m;", 1208, declaring("UTF-8") + "<a/>", "DOMAIN('XMLNSC')"},
		{"BLOB", "SET OutputRoot.MQRFH2.CodedCharSetID = 500;", 1208, "", "MQRFH2 has no field CodedCharSetID; did you mean CodedCharSetId?"},
		{"BLOB", "SET OutputRoot.Properties.CodedCharSetID = 500;", 1208, "", "Properties has no field CodedCharSetID; did you mean CodedCharSetId?"},
	} {
		scenario(t, func(s *server) {
			s.run(transform(c.domain, copyAll+c.esql))
			s.putMessage("IN", textMessage(c.ccsid, c.in))
			s.expect("OUT")
			s.logged(1, c.want)
		})
	}
}

func TestInputConverts(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(withInput(transform("MIME", copyAll+"SET OutputRoot.MIME.X = 1;"), `convert="true"`))
		s.putMessage("IN", textMessage(500, encoded(500, "Content-Type: text/plain\u0085\u0085é")))
		s.expectBody("MIME", 1208, "Content-Type: text/plain\r\nX: 1\r\n\r\né")
	})
	scenario(t, func(s *server) {
		s.alter("IN", mq.AttrBackoutQueue, "BACKOUT")
		s.run(withInput(passThrough, `convert="true" convertCodedCharSetId="500" convertEncoding="785"`))
		binary := textMessage(1208, "é")
		binary.Format = mq.FormatNone
		for _, in := range []*mq.Message{textMessage(1208, "é"), textMessage(1208, "€"), binary} {
			s.putMessage("IN", in)
		}
		if got := s.expectBody("text", 500, "\x51"); got.Encoding != 785 {
			s.Errorf("the encoding is %d", got.Encoding)
		}
		s.expectBody("bytes", 1208, "é")
		s.expect("BACKOUT", "€")
		s.logged(1, "cannot convert the message from CCSID 1208")
	})
}
