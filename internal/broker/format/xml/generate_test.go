package xml_test

import (
	"strings"

	"pgregory.net/rapid"
)

// A generator writes a well-formed document that may use all of the grammar.
type generator struct {
	t *rapid.T
	strings.Builder
	hasEntities bool
}

func (g *generator) oneOf(choices ...string) string {
	choice := rapid.SampledFrom(choices).Draw(g.t, "choice")
	g.WriteString(choice)
	return choice
}

func (g *generator) some(most int, choices ...string) {
	for range rapid.IntRange(0, most).Draw(g.t, "count") {
		g.oneOf(choices...)
	}
}

var remarks = []string{"<!---->", "<!-- a-b\r\n<&é -->", "<?p?>", "<?xml-p a?b ?>"}

var documentText = rapid.Custom(func(t *rapid.T) string {
	g := &generator{t: t}
	g.oneOf("", "", `<?xml version="1.0"?>`, "<?xml version = '1.0' encoding='UTF-8'\nstandalone='yes' ?>")
	g.some(2, append(remarks, " ", "\r\n")...)
	if g.oneOf("", "<!DOCTYPE a", `<!DOCTYPE a SYSTEM "a.dtd"`, `<!DOCTYPE p:a PUBLIC "-//A" 'a"'`) != "" {
		if g.hasEntities = g.oneOf("", " [", "[") != ""; g.hasEntities {
			g.subset()
		}
		g.oneOf(">", " >\n")
	}
	g.element(3, ` xmlns:p="urn:p"`)
	g.some(2, append(remarks, " ", "\r\n")...)
	return g.String()
})

func (g *generator) subset() {
	g.WriteString(`<!ENTITY text "t&#233;"><!ENTITY more '"&text;&amp;&#38;#60;'><!ENTITY none ""><!ENTITY markup "<b x='1'>&more;</b>m<c/>">`)
	g.some(4, append(remarks, " ", "\r\n",
		"<!ELEMENT a EMPTY>", "<!ELEMENT b ANY >", "<!ELEMENT c (#PCDATA)>", "<!ELEMENT d ( #PCDATA | a|b )*>", "<!ELEMENT e (a,(b|c)+, d?)*>",
		`<!ATTLIST a x NMTOKENS #IMPLIED w CDATA "&text; ">`, `<!ATTLIST b v (m| 1) #FIXED 'm' y ID #REQUIRED >`, "<!ATTLIST c>",
		`<!ATTLIST c xmlns CDATA "urn:c" u NOTATION (n) #IMPLIED>`,
		`<!NOTATION n SYSTEM "n">`, `<!NOTATION o PUBLIC "o">`, `<!ENTITY x SYSTEM "x">`, `<!ENTITY u PUBLIC "u" "u" NDATA n>`,
		`<!ENTITY % i "<!ENTITY inner 'i'> <!--i-->">%i;`, `<!ENTITY % j SYSTEM "j">`)...)
	g.WriteString("]")
}

func (g *generator) text(more ...string) {
	if g.hasEntities {
		more = append(more, "&text;", "&more;", "&none;")
	}
	g.some(3, append(more, "x", "é😀", "\ufffd", " ", "\r\n", "\t", "]x", " >", "&lt;", "&quot;", "&#13;", "&#x20;")...)
}

func (g *generator) element(depth int, declarations string) {
	g.WriteString("<")
	name := g.oneOf("a", "b", "c", "p:a", "é.-1")
	g.WriteString(declarations)
	g.oneOf("", "", ` xmlns="urn:d"`, ` xmlns=""`, ` xmlns:q='urn:p'`, ` xmlns:i="`+xsi+`" i:nil="true"`)
	for _, attribute := range []string{" x=", "\np:x = ", " xml:y="}[:rapid.IntRange(0, 3).Draw(g.t, "attributes")] {
		g.WriteString(attribute)
		quote := g.oneOf(`"`, "'")
		g.text(strings.Trim(`"'`, quote))
		g.WriteString(quote)
	}
	if strings.Contains(g.oneOf(">", ">", ">", " >", "/>", " />"), "/") {
		return
	}
	inContent := append([]string{"<![CDATA[]]>", "<![CDATA[<&]]\r\n]]>", `"'`}, remarks...)
	if g.hasEntities {
		inContent = append(inContent, "&markup;")
	}
	g.text(inContent...)
	for range rapid.IntRange(0, depth).Draw(g.t, "children") {
		g.element(depth-1, rapid.SampledFrom([]string{"", "", ` xmlns:p="urn:other"`}).Draw(g.t, "declarations"))
		g.text(inContent...)
	}
	g.WriteString("</" + name)
	g.oneOf(">", "\n>")
}

// mutatedText is a document after a few small edits, which may or may not have broken it.
var mutatedText = rapid.Custom(func(t *rapid.T) string {
	text := []rune(documentText.Draw(t, "document"))
	insertions := append(strings.Split(`<>&;"'/=:!?-[]()|,*%# xa1é`+"\x01\uffff\u0300\u00d7", ""), "", "", "", "--", "]]>", "xml", "<a>", "&#0;")
	for range rapid.IntRange(1, 2).Draw(t, "edits") {
		at := int(rapid.Uint64().Draw(t, "place") * 0x9e3779b97f4a7c15 >> 32 % uint64(len(text)+1)) // evenly
		end := min(at+rapid.IntRange(0, 2).Draw(t, "deleted"), len(text))
		text = []rune(string(text[:at]) + rapid.SampledFrom(insertions).Draw(t, "inserted") + string(text[end:]))
	}
	return string(text)
})
