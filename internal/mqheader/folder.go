package mqheader

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluicemq/sluice/mq"
)

// A folder looks like XML and is not: it has no declarations, comments or
// namespaces, its values may hold any character but a null, and their line ends
// are not normalized. An XML parser would refuse or alter what MQ passes on.

// The limits of one folder.
const (
	MaxElements = 1 << 16
	MaxNesting  = 64
)

// An Element is a folder, a group or a value of an MQRFH2. It has children or text, not both.
type Element struct {
	Name       string
	Attributes []Pair
	Text       string
	Children   []Element
}

// Attribute returns the value of an attribute, or "".
func (e *Element) Attribute(name string) string {
	for _, a := range e.Attributes {
		if a.Name == name {
			return a.Value
		}
	}
	return ""
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\x00", "&#x0;")

// String returns the element as an MQRFH2 holds it.
func (e *Element) String() string {
	var text strings.Builder
	e.write(&text)
	return text.String()
}

func (e *Element) write(text *strings.Builder) {
	text.WriteString("<" + e.Name)
	for _, a := range e.Attributes {
		text.WriteString(" " + a.Name + "='" + strings.ReplaceAll(escaper.Replace(a.Value), "'", "&apos;") + "'")
	}
	text.WriteString(">" + escaper.Replace(e.Text))
	for i := range e.Children {
		e.Children[i].write(text)
	}
	text.WriteString("</" + e.Name + ">")
}

// ParseFolder reads one of an RFH2's Folders.
func ParseFolder(text string) (Element, error) {
	p := folderParser{rest: text}
	p.space()
	folder := p.element(0)
	if p.space(); p.rest != "" {
		p.fail("text follows the folder's end")
	}
	if p.problem != "" {
		return Element{}, mq.Errorf(mq.ErrRFHFormat, "the MQRFH2 folder <%.64s> is not well formed at offset %d: %s",
			folder.Name, len(text)-p.left, p.problem)
	}
	return folder, nil
}

// FolderTag returns a folder's name and attributes without reading its content.
// The name is "" if the folder does not start with a tag.
func FolderTag(text string) Element {
	p := folderParser{rest: text}
	p.space()
	if tag, _ := p.startTag(); p.problem == "" {
		return tag
	}
	return Element{}
}

// A folderParser keeps its first problem, and then finds its input empty.
type folderParser struct {
	rest    string
	count   int
	problem string
	left    int // bytes of input at the problem
}

const (
	folderSpace = " \t\r\n"
	notInNames  = folderSpace + `<>/="'&!?`
)

func (p *folderParser) fail(format string, args ...any) {
	if p.problem == "" {
		p.problem, p.left, p.rest = fmt.Sprintf(format, args...), len(p.rest), ""
	}
}

func (p *folderParser) space() { p.rest = strings.TrimLeft(p.rest, folderSpace) }

func (p *folderParser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *folderParser) expect(token string) {
	if !p.accept(token) {
		p.fail("%.64q is missing", token)
	}
}

// until takes the text before the first of the stop characters.
func (p *folderParser) until(stops string) (text string) {
	end := strings.IndexAny(p.rest, stops)
	if end < 0 {
		end = len(p.rest)
	}
	text, p.rest = p.rest[:end], p.rest[end:]
	return text
}

func (p *folderParser) name() string {
	if p.count++; p.count > MaxElements {
		p.fail("it has more than the limit of %d elements and attributes", MaxElements)
	}
	name := p.until(notInNames)
	if name == "" {
		p.fail("a name is missing")
	}
	p.space()
	return name
}

func (p *folderParser) startTag() (e Element, empty bool) {
	p.expect("<")
	e.Name = p.name()
	for p.problem == "" && !p.accept(">") {
		if p.accept("/>") {
			return e, true
		}
		name := p.name()
		p.expect("=")
		p.space()
		quote := `"`
		if !p.accept(quote) {
			quote = "'"
			p.expect(quote)
		}
		e.Attributes = append(e.Attributes, Pair{name, p.unescape(p.until(quote))})
		p.expect(quote)
		p.space()
	}
	return e, false
}

func (p *folderParser) element(depth int) Element {
	if depth == MaxNesting {
		p.fail("it is nested deeper than the limit of %d", MaxNesting)
	}
	e, empty := p.startTag()
	if empty {
		return e
	}
	text := p.until("<")
	for p.problem == "" && !p.accept("</") {
		if strings.Trim(text, folderSpace) != "" {
			p.fail("<%.64s> has both text and elements, or no end tag", e.Name)
		}
		e.Children, text = append(e.Children, p.element(depth+1)), ""
		p.space()
	}
	e.Text = p.unescape(text)
	p.expect(e.Name)
	p.space()
	p.expect(">")
	return e
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

func (p *folderParser) unescape(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, "&")
		if plain.WriteString(before); !found {
			return plain.String()
		}
		entity, rest, ended := strings.Cut(after, ";")
		r, known := entities[entity]
		if digits, numeric := strings.CutPrefix(entity, "#"); numeric {
			base := 10
			if digits, numeric = strings.CutPrefix(digits, "x"); numeric {
				base = 16
			}
			code, err := strconv.ParseUint(digits, base, 21)
			r, known = rune(code), err == nil && utf8.ValidRune(rune(code))
		}
		if !ended || !known {
			p.fail("%.16q is not an escape; write & as &amp;", "&"+after)
			return ""
		}
		plain.WriteRune(r)
		text = rest
	}
}
