package mxml_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/mxml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func recording(content string) string {
	return `<MessageAssembly xmlns:iib="http://com.ibm.iib/lt/1.0">` + content + `</MessageAssembly>`
}

func read(t *testing.T, text string) tree.Assembly {
	t.Helper()
	assembly, err := mxml.Read(new(tree.Arena), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return assembly
}

func TestReading(t *testing.T) {
	clean := `<?xml version="1.0" encoding="UTF-8"?>` + recording(`
	<checkpoint><messageId iib:valueType="CHARACTER">1</messageId></checkpoint>
	<environment/>
	<message iib:parser="WSRoot">
		<Properties iib:parser="WSPROPERTYPARSER">
			<Topic iib:elementType="0x03000000"/>
			<CreationTime iib:valueType="GMTTIMESTAMP">2024-01-31 10:11:12.080</CreationTime>
		</Properties>
		<Body iib:parser="xmlnsc">
			<NS1:Amount xmlns:NS1="urn:pay" iib:prefix="false" iib:value="0.320" iib:valueType="DECIMAL">
				<Currency iib:elementType="0x03000100" iib:valueType="CHARACTER"> € </Currency>
			</NS1:Amount>
			<iib:element iib:name="1. Id" iib:valueType="BLOB">0aff</iib:element>
			<Note>by hand</Note>
		</Body>
	</message>`)
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		a := read(t, text)
		const want = "Root[Properties[Topic CreationTime=GMTTIMESTAMP '2024-01-31 10:11:12.080'] " +
			`Body[{urn:pay}Amount=0.320[Currency(0x03000100)=" € "] 1. Id=X'0aff' Note="by hand"]]`
		if got := a.Message.Dump(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if first, last := a.Message.FirstChild(), a.Message.LastChild(); first.Parser() != "Properties" || last.Parser() != "XMLNSC" {
			t.Errorf("got the parsers %s and %s", first.Parser(), last.Parser())
		}
		if a.Environment == nil || a.LocalEnvironment != nil {
			t.Error("only the trees that the file has must be there")
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"<Order/>":         "root element must be MessageAssembly",
		"<MessageAssembly": "BIP5009",
		recording(`<message><a iib:valueType="INTEGER">x</a></message>`): "message.a: BIP2521",
		recording(`<message><a iib:valueType="ROW"/></message>`):         "message.a: the value type ROW is not supported",
		recording(`<message><a iib:elementType="Name"/></message>`):      "iib:elementType must be a number",
		recording(`<message><a id="7"/></message>`):                      "message.a.id: a recording has no such attribute",
	} {
		if _, err := mxml.Read(new(tree.Arena), []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	now := time.Date(2024, 1, 31, 10, 11, 12, 345678000, time.UTC)
	values := rapid.SampledFrom([]tree.Value{
		{}, tree.Boolean(true), tree.Integer(-7), tree.Float(0.1 + 1e-16), tree.Float(math.Inf(-1)), tree.SmallDecimal(480, -3),
		tree.SpecialDecimal(math.NaN()), tree.Character(""), tree.Character(" \t"), tree.Character("<é>\r\n&\""), tree.Blob(nil),
		tree.BlobOf("\x00\xff"), tree.Bit("101"), tree.Interval(-14, tree.Qualifier{From: tree.Year, To: tree.Month}),
		tree.Datetime(tree.KindDate, now), tree.Datetime(tree.KindGMTTime, now), tree.Datetime(tree.KindTimestamp, now),
	})
	var fill func(t *rapid.T, parent *tree.Element, depth int)
	fill = func(t *rapid.T, parent *tree.Element, depth int) {
		for range rapid.IntRange(0, depth).Draw(t, "children") {
			e := parent.Append(
				rapid.SampledFrom([]tree.Type{tree.TypeName, tree.TypeValue, tree.TypeNameValue, xml.Attribute}).Draw(t, "type"),
				rapid.SampledFrom([]string{"", "", "urn:a", xml.XMLNSNamespace, xml.XMLNamespace}).Draw(t, "namespace"),
				rapid.SampledFrom([]string{"a", "b", "JSON", "", "1 x", "xmlns", "é"}).Draw(t, "name"), values.Draw(t, "value"))
			if parser := rapid.SampledFrom([]string{"", "", "", "BLOB", "MQMD", "XMLNS"}).Draw(t, "parser"); parser != "" {
				e.SetParser(parser)
			} else if e.Parser() == "xmlns" { // a recording's parser names have no case
				e.SetParser("XMLNS")
			}
			fill(t, e, depth-1)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		want := new(tree.Arena).NewAssembly()
		fill(t, want.Message, 3)
		fill(t, want.ExceptionList, 2)
		data, err := mxml.Write(want)
		if err != nil {
			t.Fatal(err)
		}
		got, err := mxml.Read(new(tree.Arena), data)
		if err != nil {
			t.Fatalf("%v in %s", err, data)
		}
		if differences, err := mxml.Compare(want, got); err != nil || len(differences) > 0 || got.Message.Dump() != want.Message.Dump() {
			t.Fatalf("%v, %v in %s", differences, err, data)
		}
	})
}

func TestComparing(t *testing.T) {
	want := read(t, recording(`<message><JSON>
		<a iib:valueType="DECIMAL">1.50</a><b><c>1</c><c>2</c></b><d/><gone>x</gone><x.y iib:parser="none"><z/></x.y>
	</JSON></message>`))
	got := read(t, recording(`<environment><extra/></environment><message><JSON>
		<a iib:valueType="DECIMAL">1.5</a><d iib:elementType="0x01001000"/><b><c>1</c><c iib:valueType="INTEGER">2</c><c/></b><x.y><z/></x.y>
	</JSON></message>`))
	all := []string{
		`Root.JSON.a: expected DECIMAL 1.50, got DECIMAL 1.5`,
		`Root.JSON.b.c[2]: expected '2', got INTEGER 2`,
		`Root.JSON.b.c[3]: expected no such field, got NULL`,
		`Root.JSON.d: expected the field type 0x01000000, got 0x01001000`,
		`Root.JSON.gone: expected 'x', got no such field`,
		`Root.JSON."x.y": expected the parser "BLOB", got "JSON"`,
		`Root.JSON: expected b before d, got the opposite order`,
	}
	for paths, left := range map[string][]int{
		"": {0, 1, 2, 3, 4, 5, 6}, "Root": nil, "**.c": {0, 3, 4, 5, 6}, "Root.JSON.b.c[2] **.**.g*": {0, 2, 3, 5, 6},
		`*.*.b Root.JSON."x.y"`: {0, 3, 4},
	} {
		var masks []mxml.Mask
		for path := range strings.FieldsSeq(paths) {
			mask, err := mxml.ParseMask(path)
			if err != nil {
				t.Fatal(err)
			}
			masks = append(masks, mask)
		}
		var expected []string
		for _, i := range left {
			expected = append(expected, all[i])
		}
		if differences, err := mxml.Compare(want, got, masks...); err != nil || fmt.Sprint(differences) != fmt.Sprint(expected) {
			t.Errorf("without %s: got %q, %v", paths, differences, err)
		}
	}
	for _, path := range []string{"", "Root..a", "OutputRoot.a", `Root."a`} {
		if _, err := mxml.ParseMask(path); err == nil {
			t.Errorf("%q was taken as a path", path)
		}
	}
}
