package xml

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/broker/tree"
)

// The parser makes one pass, and names and values are slices of its input
// unless they hold references or line ends to normalise. Every function that
// takes an element to build under only checks the text if that is nil.

// A document is what the parsers of all parts of one text share.
type document struct {
	Options
	dialect Dialect
	whole   string
	dtd     *dtd
	sizes   *sizes   // nil if the document is built at once
	extents []extent // of the elements to defer, in order
}

type parser struct {
	document
	text string // the document's, or that of the innermost open entity
	at   int

	outer      *surroundings // of the part being read
	scope      scope
	attributes []attribute // of the current start tag
	run        run
	open       []expansion
	expanded   int  // bytes added by entities and defaults
	nextExtent int  // none before it is still to come
	checking   bool // that all of a large document is well-formed
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser(d *document) *parser {
	p := parsers.Get().(*parser)
	p.document, p.text = *d, d.whole
	return p
}

// release keeps the parser's buffers, if they are small, and nothing of the document.
func (p *parser) release() {
	const keptBytes = 4 << 10
	attributes, bindings, buffer := p.attributes[:0], p.scope.bindings[:0], p.run.buffer[:0]
	if max(cap(attributes), cap(bindings)) > 2*fewEnoughToCompare || cap(buffer) > keptBytes {
		return
	}
	clear(attributes[:cap(attributes)])
	clear(bindings[:cap(bindings)])
	*p = parser{attributes: attributes, scope: scope{bindings: bindings}, run: run{buffer: buffer}}
	parsers.Put(p)
}

// Parse appends the document in data to folder. The tree shares data.
func Parse(folder *tree.Element, data []byte, s Settings) error {
	text, err := decode(data, s)
	if err != nil {
		return err
	}
	if isLarge(text) {
		return parse(folder, text, s, &usualSizes)
	}
	return parse(folder, text, s, nil)
}

func parse(folder *tree.Element, text string, s Settings, inParts *sizes) (err error) {
	defer tree.Catch(&err)
	if s.Dialect != Compact {
		s.Options = Options{RetainMixedContent: true, RetainComments: true, RetainProcessingInstructions: true}
	}
	p := newParser(&document{Options: s.Options, dialect: s.Dialect, whole: text, sizes: inParts})
	defer p.release()
	around := folder
	if s.Fragment {
		around = nil
	}
	p.declaration(around)
	p.miscellany(around)
	if p.accept("<!DOCTYPE") {
		if p.doctype(around); len(p.dtd.entities)+len(p.dtd.attributes) > 0 {
			p.Opaque = nil // the text would mean something else without its DTD
		}
		p.miscellany(around)
	}
	if !p.accept("<") {
		p.expected("the root element")
	}
	if inParts != nil {
		p.largeRoot(folder)
	} else {
		p.element(folder, 1)
	}
	if p.miscellany(around); p.at < len(text) {
		p.fail("there is more after the root element")
	}
	return nil
}

// add appends a child with a text value, unless there is nothing to build under.
func add(parent *tree.Element, t tree.Type, name, text string) {
	if parent != nil {
		parent.Append(t, "", name, tree.Character(text))
	}
}

func addFolder(parent *tree.Element, t tree.Type, name string) *tree.Element {
	if parent == nil {
		return nil
	}
	return parent.Append(t, "", name, tree.Value{})
}

// either chooses the type for the dialect.
func (d Dialect) either(compact, generic tree.Type) tree.Type {
	if d == Compact {
		return compact
	}
	return generic
}

// miscellany reads what may surround the root element.
func (p *parser) miscellany(folder *tree.Element) {
	for {
		switch start := p.at; {
		case p.skip(space):
			if p.dialect != Compact {
				add(folder, GenericWhiteSpace, "", p.withLineFeeds(p.text[start:p.at]))
			}
		case p.sees("<!--") || p.sees("<?"):
			if t, name, text, retained := p.remark(); retained {
				add(folder, t, name, text)
			}
		default:
			return
		}
	}
}

// remark reads a comment or a processing instruction.
func (p *parser) remark() (t tree.Type, name, text string, retained bool) {
	if p.accept("<!--") {
		return p.dialect.either(Comment, GenericComment), "", p.comment(), p.RetainComments
	}
	p.at += len("<?")
	name, text = p.instruction()
	return p.dialect.either(ProcessingInstruction, GenericProcessingInstruction), name, text, p.RetainProcessingInstructions
}

// declarationParts are what the XML declaration may hold, in order.
var declarationParts = [...]struct {
	keyword, field string
	generic        tree.Type
	valid          func(string) bool
}{
	{"version", "Version", GenericVersion, func(s string) bool {
		minor, ok := strings.CutPrefix(s, "1.")
		return ok && minor != "" && strings.Trim(minor, "0123456789") == ""
	}},
	{"encoding", "Encoding", GenericEncoding, func(s string) bool {
		return IsName(s) && s[0] != '_' && utf8.RuneCountInString(s) == len(s)
	}},
	{"standalone", "StandAlone", GenericStandalone, func(s string) bool { return s == "yes" || s == "no" }},
}

const encodingPart = 1

// declaration reads the XML declaration, if there is one, and returns the encoding that it names.
func (p *parser) declaration(folder *tree.Element) (encoding string) {
	if !p.accept("<?xml") || !p.skip(space) {
		p.at = 0
		return ""
	}
	t, name := Declaration, "XmlDeclaration"
	if p.dialect != Compact {
		t, name = GenericXMLDecl, ""
	}
	declaration, spaced := addFolder(folder, t, name), true
	for i, part := range declarationParts {
		if !spaced || !p.accept(part.keyword) {
			if i == 0 {
				p.expected("version")
			}
			continue
		}
		p.equals()
		value := p.literal()
		switch {
		case !part.valid(value):
			p.fail("%q is not a valid %s", value, part.keyword)
		case p.dialect == Compact:
			add(declaration, Attribute, part.field, value)
		default:
			add(declaration, part.generic, "", value)
		}
		if i == encodingPart {
			encoding = value
		}
		spaced = p.skip(space)
	}
	if !p.accept("?>") {
		p.expected("'?>'")
	}
	return encoding
}
