package parsers_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/format/parsers"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

var folderMode = format.Options{Mode: format.FolderBitStream}

func parse(t *testing.T, parent *tree.Element, parser, data string, options format.Options) *tree.Element {
	t.Helper()
	e := parent.AppendFolder(parsers.Canonical(parser))
	if err := parsers.Parse(e, parser, []byte(data), options); err != nil {
		t.Fatal(err)
	}
	return e
}

func bitstream(t *testing.T, e *tree.Element, options format.Options) string {
	t.Helper()
	data, err := parsers.Bitstream(e, options)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestNames(t *testing.T) {
	for _, name := range append(parsers.Names(), "MQHRF2", "MQHMD") {
		if !parsers.Known(name) || parsers.Missing(name) {
			t.Errorf("%s is not known, or is missing", name)
		}
	}
	for name, want := range map[string]string{"DFDL": "DFDL is not supported", "Json": "no parser named", "Properties": "no bit stream", "MQDLH": "needs 172 bytes"} {
		if err := parsers.Parse(new(tree.Arena).NewTree(), name, nil, format.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestJSONAndItsFolders(t *testing.T) {
	const document = `{ "a": {"Data": ["é"]} }`
	environment := new(tree.Arena).NewTree()
	body := parse(t, environment, "JSON", document, format.Options{})
	a := body.Child("Data").Child("a")
	for _, c := range []struct {
		e       *tree.Element
		options format.Options
		want    string
	}{
		{body, format.Options{}, document},
		{environment, format.Options{}, document},
		{body, format.Options{CCSID: 819}, "{\"a\":{\"Data\":[\"\xe9\"]}}"},
		{body.Child("Data"), format.Options{}, `{"a":{"Data":["é"]}}`},
		{a, folderMode, `{"Data":["é"]}`},
		{a.FirstChild().FirstChild(), format.Options{CCSID: 1200, Mode: format.FolderBitStream}, "\"\x00\xe9\x00\"\x00"},
		{parse(t, new(tree.Arena).NewTree(), "JSON", " 7", folderMode), folderMode, "7"},
		{parse(t, new(tree.Arena).NewTree(), "NONE", "ab", format.Options{}).Child("BLOB"), format.Options{}, "ab"},
		{new(tree.Arena).NewTree().AppendField("plain", tree.Integer(1)), format.Options{}, ""},
	} {
		if got := bitstream(t, c.e, c.options); got != c.want {
			t.Errorf("%s gives %q; want %q", c.e.Path(), got, c.want)
		}
	}
	if got := parse(t, environment, "JSON", "[1]", folderMode).Dump(); got != "Data(0x01001000)[Item=1]" {
		t.Errorf("a folder is parsed as %s", got)
	}
}

func TestEmbeddedTakesTheCodePageOfTheHeaders(t *testing.T) {
	root := new(tree.Arena).NewMessage()
	root.AppendFolder("Properties").AppendField("CodedCharSetId", tree.Integer(500))
	root.AppendFolder("MQRFH2").AppendFolder("usr")
	body := parse(t, root, "JSON", "[]", format.Options{})
	if got := bitstream(t, body, format.Options{Mode: format.EmbeddedBitStream}); got != "\x4a\x5a" {
		t.Errorf("got %x", got)
	}
}

func TestHeadersGoBothWays(t *testing.T) {
	for parser, field := range map[string]string{
		"MQMD": "Feedback", "MQRFH2": "Flags", "MQRFH2C": "Flags", "MQDLH": "Reason", "MQCIH": "CompCode", "MQIIH": "Flags", "HTTPRequestHeader": "X-Try",
	} {
		root := new(tree.Arena).NewMessage()
		value := root.AppendFolder(parser).AppendField(field, tree.Integer(7))
		for _, options := range []format.Options{{}, {CCSID: 500, Encoding: 785}} {
			data := bitstream(t, value, options)
			again := parse(t, root, parser, data+"the body", options)
			if got := again.Child(field).Value().String(); got != "7" || bitstream(t, again, options) != data {
				t.Errorf("%s gives %q, and then %s", parser, data, again.Dump())
			}
			if native := bitstream(t, again, format.Options{}); native[0] > 'Z' {
				t.Errorf("%s stays in EBCDIC: %x", parser, native)
			}
		}
	}
}

func TestWholeMessage(t *testing.T) {
	in := mqheader.DeadLetter{Reason: mq.ErrQueueFull}.Wrap(mq.NewMessage([]byte("body")))
	blob, _ := format.Lookup("BLOB")
	root := new(tree.Arena).NewMessage()
	(&header.MQReader{Domain: blob}).Read(root, in, true)
	data := []byte(bitstream(t, root, format.Options{}))
	d, length, err := mqheader.ReadDescriptor(data, mq.EncodingNative, mq.CCSIDUTF8)
	if err != nil || d != in.Descriptor || !bytes.Equal(data[length:], in.Body) {
		t.Errorf("got %q, %v", data, err)
	}

	reply := new(tree.Arena).NewMessage()
	reply.AppendFolder("Properties")
	reply.AppendFolder("HTTPReplyHeader").AppendField("A", tree.Character("b"))
	parse(t, reply, "JSON", "[]", format.Options{})
	if got := bitstream(t, reply, format.Options{}); got != "A: b\r\n\r\n[]" {
		t.Errorf("got %q", got)
	}
}

func TestRFH2Folder(t *testing.T) {
	usr := new(tree.Arena).NewMessage().AppendFolder("MQRFH2").AppendFolder("usr")
	usr.AppendField("a", tree.Character("é"))
	if got := bitstream(t, usr, format.Options{CCSID: 819, Mode: format.FolderBitStream}); got != "<usr><a>\xe9</a></usr>" {
		t.Errorf("got %q", got)
	}
	if got := parse(t, usr.Parent(), "MQRFH2", "<jms><Dlv>2</Dlv></jms>", folderMode).Dump(); got != `jms[Dlv="2"]` {
		t.Errorf("got %s", got)
	}
}

// The arena of shared variables is never reset, so nothing may collect in it.
func TestFolderModeLeavesNothingInTheArena(t *testing.T) {
	heap := func() int64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const parses = 20_000
	root := (&tree.Arena{Lasting: true}).NewDetached()
	before := heap()
	for range parses {
		parse(t, root, "XMLNSC", "<a><b>1</b></a>", folderMode).Delete()
	}
	if kept := (heap() - before) / parses; kept > 32 {
		t.Errorf("each parse keeps %d bytes", kept)
	}
	runtime.KeepAlive(root)
}
