package broker_test

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// transform is a flow from IN to OUT through one Compute node.
func transform(domain, esql string) string {
	return `in MQInput queueName="IN" messageDomainProperty="` + domain + `"
		change Compute : ` + strings.Join(strings.Fields(esql), " ") + `
		out MQOutput queueName="OUT"
		in.out > change
		change.out > out`
}

// webService is the same from HTTPInput to HTTPReply.
func webService(domain, esql string) string {
	return strings.NewReplacer(`MQInput queueName="IN"`, `WSInput URLSpecifier="/test"`, `MQOutput queueName="OUT"`, "WSReply").Replace(transform(domain, esql))
}

func TestEachDomainThroughQueuesAndHTTP(t *testing.T) {
	for _, c := range []struct{ domain, esql, in, want string }{
		{"BLOB", `SET OutputRoot.BLOB.BLOB = InputRoot.BLOB.BLOB || X'21';`, "a", "a!"},
		{"XMLNSC", `SET OutputRoot.XMLNSC.b = InputRoot.XMLNSC.a.n;`, "<a n='1'/>", "<b>1</b>"},
		{"XMLNS", `SET OutputRoot.XMLNS.b = InputRoot.XMLNS.a || '!';`, "<a>1</a>", "<b>1!</b>"},
		{"JSON", `SET OutputRoot.JSON.Data.a = InputRoot.JSON.Data.a.Item[1] * 0.5E0;
			SET OutputRoot.JSON.Data.array = FIELDTYPE(InputRoot.JSON.Data.a) = JSON.Array;`, `{"a":[5.5]}`, `{"a":2.75E+0,"array":true}`},
		{"JSON", `SET OutputRoot = InputRoot; SET OutputRoot.JSON.Padding = 'then' || InputRoot.JSON.Padding;`, "f([[1],[]])", "thenf([[1],[]])"},
		{"JSON", `CREATE FIELD OutputRoot.JSON.Data IDENTITY (JSON.Array)Data;
			SET OutputRoot.JSON.Data.Item[1] = CAST(ASBITSTREAM(InputRoot.JSON.Data.a) AS CHARACTER CCSID 1208);
			CREATE LASTCHILD OF OutputRoot.JSON.Data NAME 'Item'; SET OutputRoot.JSON.Data.Item[2] VALUE = NULL;`, `{"a":{"b":1}}`, `["{\"b\":1}",null]`},
		{"JMSMap", `SET OutputRoot.JMSMap.map.total = CAST(InputRoot.JMSMap.map.qty AS INTEGER) * 2;
			SET OutputRoot.JMSMap.map.total.(XML.Attribute)dt = InputRoot.JMSMap.map.qty.dt;`,
			"<map><qty dt='i4'>21</qty></map>", `<map><total dt="i4">42</total></map>`},
		{"JMSStream", `SET OutputRoot = InputRoot; DELETE FIELD OutputRoot.JMSStream.stream.elt[1];`,
			"<stream><elt>a</elt><elt dt='r4'>2.24</elt></stream>", `<stream><elt dt="r4">2.24</elt></stream>`},
		{"MIME", `CREATE LASTCHILD OF OutputRoot DOMAIN 'JSON' PARSE(BASE64DECODE(CAST(InputRoot.MIME.Parts.Part[2].Data.BLOB.BLOB AS CHARACTER CCSID 1208)));`,
			"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\n--b\r\nContent-Transfer-Encoding: base64\r\n\r\nWzFd\r\n--b--", "[1]"},
	} {
		scenario(t, func(s *server) {
			s.run(transform(c.domain, c.esql))
			s.put("IN", c.in)
			s.expect("OUT", c.want)
			_, err := s.Deploy(s.Context(), app("App", webService(c.domain, c.esql)))
			check(s, err)
			if got := s.post("/test", c.in); got.Code != http.StatusOK || got.Body.String() != c.want {
				s.Errorf("%s over HTTP gave %d %s; want %s", c.domain, got.Code, got.Body, c.want)
			}
		})
	}
}

func TestMainframeMessage(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(transform("JSON", `SET OutputRoot = InputRoot; SET OutputRoot.Properties.CodedCharSetId = 1208;`))
		in := mq.NewMessage([]byte("\x63\x7f\x4a\x9f\x7f\xfc"))
		in.CCSID, in.Encoding = 1141, 785
		s.putMessage("IN", in)
		s.expect("OUT", `["Ä€"]`)
	})
}

func TestNewMIMEMessage(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(transform("JSON", `SET OutputRoot.Properties.ContentType = 'multipart/related; boundary=b';
			CREATE FIELD OutputRoot.MIME TYPE Name; DECLARE m REFERENCE TO OutputRoot.MIME;
			CREATE LASTCHILD OF m TYPE Name NAME 'Parts';
			CREATE FIELD m."Content-ID" TYPE NameValue VALUE 'new';
			CREATE LASTCHILD OF m.Parts.Part.Data DOMAIN('BLOB') PARSE(CAST('Dear' AS BLOB CCSID 1208));
			SET m.Parts.Part[2].Data.BLOB.BLOB = ASBITSTREAM(InputRoot.JSON.Data);`))
		s.put("IN", "[ 1 ]")
		s.expect("OUT", "Content-Type: multipart/related; boundary=b\r\nContent-ID: new\r\n\r\n--b\r\n\r\nDear\r\n--b\r\n\r\n[1]\r\n--b--\r\n")
	})
}

func TestFormUpload(t *testing.T) {
	var form bytes.Buffer
	w := multipart.NewWriter(&form)
	file, _ := w.CreateFormFile("order", "größe.bin")
	_, _ = file.Write([]byte("\x00\r\n--\xff"))
	check(t, w.Close())
	upload := func(s *server) *httptest.ResponseRecorder {
		request, response := httptest.NewRequest(http.MethodPost, "/test", bytes.NewReader(form.Bytes())), httptest.NewRecorder()
		request.Header.Set("Content-Type", w.FormDataContentType())
		s.Handler().ServeHTTP(response, request)
		return response
	}

	scenario(t, func(s *server) {
		s.run(`in WSInput URLSpecifier="/test" messageDomainProperty="MIME"
			out MQOutput queueName="OUT"
			reply WSReply
			in.out > out
			out.out > reply`)
		if got := upload(s); got.Body.String() != form.String() || got.Header().Get("Content-Type") != w.FormDataContentType() {
			s.Errorf("the reply is %s %q", got.Header(), got.Body)
		}
		s.expect("OUT", "Content-Type: "+w.FormDataContentType()+"\r\n\r\n"+form.String())
	})

	scenario(t, func(s *server) {
		s.run(webService("MIME", `SET OutputRoot = InputRoot;
			SET OutputRoot.Properties.ContentType = 'multipart/mixed; boundary=next';
			SET OutputRoot.MIME."Set-Cookie" = 'a=b';
			SET OutputRoot.MIME.Parts.Part[2]."Content-Type" = 'application/json';
			CREATE LASTCHILD OF OutputRoot.MIME.Parts.Part[2].Data DOMAIN 'JSON';
			SET OutputRoot.MIME.Parts.Part[2].Data.JSON.Data.from = InputRoot.MIME.Parts.Part."Content-Disposition";`))
		response := upload(s)
		_, parameters, err := mime.ParseMediaType(response.Header().Get("Content-Type"))
		check(s, err)
		parts := multipart.NewReader(response.Body, parameters["boundary"])
		for _, want := range []string{"\x00\r\n--\xff", `{"from":"form-data; name=\"order\"; filename=\"größe.bin\""}`} {
			part, err := parts.NextPart()
			check(s, err)
			if got, _ := io.ReadAll(part); string(got) != want || parameters["boundary"] != "next" || response.Header().Get("Set-Cookie") != "" {
				s.Errorf("got %q with %s; want %q", got, response.Header(), want)
			}
		}
	})
}

func (s *server) getAsPut(queue string) *mq.Message {
	s.Helper()
	handle, err := s.conn.Open(s.Context(), queue, mq.OpenInputShared)
	check(s, err)
	defer handle.Close()
	message, err := handle.Get(s.Context(), mq.GetOptions{Wait: time.Hour, Properties: mq.PropertiesAsPut})
	if err != nil {
		s.Fatalf("%v; the log:\n%s", err, &s.log)
	}
	return message
}

func TestPropertiesPassThroughAFlow(t *testing.T) {
	withProperties := func() *mq.Message {
		in := mq.NewMessage([]byte("[]"))
		in.Format, in.Properties = mq.FormatString, mq.Properties{
			{Name: "tries", Value: int32(1)}, {Name: "rate", Value: float32(2.24), Copy: mq.CopyReply}, {Name: "none"},
			{Name: "key", Value: []byte{0, 255}, UserContext: true}, {Name: "text", Value: " <&\r\n"},
			{Name: "jms.Dlv", Value: int32(2)}, {Name: "app.group.on", Value: true},
		}
		return in
	}
	for esql, change := range map[string]func(*mq.Message){
		"": func(*mq.Message) {},
		"SET OutputRoot.MQRFH2.usr.tries = InputRoot.MQRFH2.usr.tries + 1; SET OutputRoot.MQRFH2.app.group.n = 5;": func(m *mq.Message) {
			m.Properties.Set("tries", int32(2))
			m.Properties.Set("app.group.n", int64(5))
		},
		"SET OutputRoot.MQRFH2 = NULL;": func(m *mq.Message) { m.Properties = nil },
	} {
		scenario(t, func(s *server) {
			s.run(transform("JSON", "SET OutputRoot = InputRoot; "+esql))
			s.putMessage("IN", withProperties())
			want := withProperties()
			change(want)
			if got := s.getAsPut("OUT"); !reflect.DeepEqual(got.Properties, want.Properties) || got.Format != mq.FormatString || string(got.Body) != "[]" {
				s.Errorf("%s gave %v and %q", esql, got.Properties, got.Body)
			}
		})
	}

	scenario(t, func(s *server) {
		s.alter("IN", mq.AttrBackoutQueue, "BACKOUT")
		s.run(transform("JSON", "THROW USER EXCEPTION;"))
		s.putMessage("IN", withProperties())
		if got := s.getAsPut("BACKOUT"); !reflect.DeepEqual(got.Properties, withProperties().Properties) || string(got.Body) != "[]" {
			s.Errorf("setting it aside gave %+v", got)
		}
	})
}

func TestDeadLetterWithAnRFH2IsSentOn(t *testing.T) {
	scenario(t, func(s *server) {
		s.run(strings.Replace(transform("BLOB", `SET OutputRoot = InputRoot; DELETE FIELD OutputRoot.MQDLH;
			SET OutputRoot.MQRFH2C.usr.why = InputRoot.MQDLH.Reason; SET OutputRoot.JMSMap.map.seen = 'yes';`),
			"MQInput", `MQInput parserMqrfh2cUseForMqrfh2Domain="true"`, 1))
		in := mq.NewMessage([]byte("<map/>"))
		in.Properties.Set("mcd.Msd", "jms_map")
		check(s, mqheader.InsertProperties(in))
		s.putMessage("IN", mqheader.DeadLetter{Reason: mq.ErrQueueFull}.Wrap(in))
		out := s.getAsPut("OUT")
		check(s, mqheader.ExtractProperties(out))
		want := mq.Properties{{Name: "mcd.Msd", Value: "jms_map"}, {Name: "why", Value: int64(2053)}}
		if !reflect.DeepEqual(out.Properties, want) || string(out.Body) != "<map><seen>yes</seen></map>" {
			s.Errorf("got %v and %q", out.Properties, out.Body)
		}
	})
}

// walk is a handler as users write them. It gives each level's name and number, and the innermost inserts.
const walk = `
	walk Compute : DECLARE e REFERENCE TO InputExceptionList.*[1]; DECLARE seen, inserts CHARACTER '';
				WHILE LASTMOVE(e) AND e.Number IS NOT NULL DO
				SET seen = seen || REPLACE(FIELDNAME(e), 'Exception') || ' ' || CAST(e.Number AS CHARACTER) || ', '; SET inserts = e.Text;
				FOR i AS e.Insert[] DO SET inserts = inserts || ' |' || CAST(i.Type AS CHARACTER) || ' ' || i.Text; END FOR;
				MOVE e LASTCHILD; END WHILE;
				SET OutputRoot.BLOB.BLOB = CAST(seen || inserts AS BLOB CCSID 1208);
	other MQOutput queueName="OTHER"
	in.catch > walk
	in.failure > walk
	walk.out > other`

func TestExceptionListAsHandlersWalkIt(t *testing.T) {
	const statement = "Recoverable 2230, Recoverable 2230, Recoverable 2488, "
	const notWellFormed = "Parser 5009, Parser 5004, An XML parsing error has occurred while parsing the XML document |2 0 |2 2 |2 1 |2 6 |5 expected the end tag </a>"
	for _, c := range []struct{ domain, esql, in, want string }{
		{"BLOB", "THROW USER EXCEPTION MESSAGE 2951 VALUES('no', 'good');", "", statement + "User 2951, User generated exception |5 no |5 good"},
		{"XMLNSC", "SET Environment.a = InputBody.a;", "<a></b>", statement + notWellFormed},
		{`XMLNSC" validateTiming="complete`, "", "<a></b>", "Recoverable 2230, Parser 5902, " + notWellFormed},
		{"JSON", "SET Environment.a = InputBody.Data;", "[1,\n?", statement +
			"Parser 5705, Parser 5701, A JSON parsing error has occurred whilst parsing the JSON document |2 2 |2 1 |5 invalid character '?'"},
		{"JSON", "SET Environment.a = CAST(InputBody.Data.Item AS INTEGER);", `["bad input"]`, statement +
			"Recoverable 2521, Conversion 2595, Invalid characters |2 -1 |5 S22018 |5 bad input"},
	} {
		scenario(t, func(s *server) {
			s.run(transform(c.domain, c.esql) + walk)
			s.put("IN", c.in)
			if got := string(s.get("OTHER").Body); !strings.HasPrefix(got, c.want) {
				s.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestFlowChangesTheTimeoutOfItsRequest(t *testing.T) {
	for seconds, want := range map[string]time.Duration{"0": 180, "20": 200, "-170": 10, "999999999": 86400} {
		scenario(t, func(s *server) {
			s.run(webService("BLOB", `DECLARE id BLOB InputLocalEnvironment.Destination.HTTP.RequestIdentifier;
				IF CHANGEIDENTIFIERTIMEOUT(id, `+seconds+`) AND NOT CHANGEIDENTIFIERTIMEOUT(X'00', 1) THEN RETURN FALSE; END IF;`))
			start := time.Now()
			if s.expectReply(s.post("/test", ""), http.StatusGatewayTimeout); time.Since(start) != want*time.Second {
				s.Errorf("%s s more made it wait %v", seconds, time.Since(start))
			}
		})
	}
}
