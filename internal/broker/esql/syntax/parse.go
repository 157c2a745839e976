package syntax

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

const (
	// MaxNesting bounds the depth of the syntax tree, and so the stack of every
	// pass. Each operator of a chain such as a || b || c counts as a level.
	MaxNesting = 1000
	// maxErrors ends the parsing of a file that is probably not ESQL at all.
	maxErrors = 25
)

type parser struct {
	tokens   []token // the current one first
	findings *finding.List
	depth    int
	errors   int
	// lost is set when the nesting of statements is in doubt, so that only the
	// next routine is a safe place to go on from.
	lost bool
}

// Parse parses one file, and adds what is wrong with it to findings.
func Parse(name, text string, findings *finding.List) *File {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	p := &parser{tokens: scan(name, text), findings: findings}
	return p.file(&File{Name: name, Text: text})
}

// ParseExpression parses the text of the EVAL function.
func ParseExpression(name, text string, findings *finding.List) (e Expr) {
	p := &parser{tokens: scan(name, text), findings: findings}
	p.attempt(func() {
		e = p.expr()
		if p.accept(";"); p.tokens[0].kind != endOfFile {
			p.expected("an operator")
		}
	})
	return e
}

// ParseStatements parses the text of the EVAL statement.
func ParseStatements(name, text string, findings *finding.List) (list []Stmt) {
	p := &parser{tokens: scan(name, text), findings: findings}
	p.attempt(func() {
		for p.tokens[0].kind != endOfFile {
			list = append(list, p.statement())
			p.expect(";")
		}
	})
	return list
}

// attempt calls parse, and reports whether it got through without a syntax error.
func (p *parser) attempt(parse func()) bool {
	defer p.restore(p.depth)
	err := func() (err error) {
		defer tree.Catch(&err)
		parse()
		return nil
	}()
	if f, ok := errors.AsType[*finding.Finding](err); ok {
		p.report(f)
	}
	return err == nil
}

// errReported unwinds the parser without another finding.
var errReported = errors.New("reported")

func (p *parser) report(f *finding.Finding) {
	if n := len(*p.findings); p.errors >= maxErrors || p.errors > 0 && (*p.findings)[n-1].Position == f.Position {
		return
	}
	*p.findings = append(*p.findings, f)
	if p.errors++; p.errors == maxErrors {
		f.Message += "; the rest of the file was not read"
		p.tokens, p.lost = p.tokens[len(p.tokens)-1:], true
	}
}

func (p *parser) atEnd() bool { return len(p.tokens) == 1 }

// skipUntil passes tokens until the end of the file, or until found.
func (p *parser) skipUntil(found func() bool) {
	for !p.atEnd() && !found() {
		p.tokens = p.tokens[1:]
	}
}

func (p *parser) peek(n int) token { return p.tokens[min(n, len(p.tokens)-1)] }

func (p *parser) node() Node { return Node{p.tokens[0].at} }

func (p *parser) next() token {
	t := p.tokens[0]
	if p.atEnd() {
		p.expected("more")
	}
	p.tokens = p.tokens[1:]
	return t
}

// at reports whether the current token is one of the keywords or symbols.
func (p *parser) at(keys ...string) bool { return slices.Contains(keys, p.tokens[0].key) }

// ahead reports whether a sequence of keywords or symbols starts here.
func (p *parser) ahead(sequence ...string) bool {
	for i, key := range sequence {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// accept consumes a sequence of keywords or symbols, if it is all there.
func (p *parser) accept(sequence ...string) bool {
	if !p.ahead(sequence...) {
		return false
	}
	p.tokens = p.tokens[len(sequence):]
	return true
}

func (p *parser) expect(sequence ...string) {
	for _, key := range sequence {
		if !p.accept(key) {
			p.expected("'"+key+"'", key)
		}
	}
}

// expected fails at the current token, which may be a misspelling of one of the keywords.
func (p *parser) expected(what string, keywords ...string) {
	t := p.tokens[0]
	if t.kind == malformed {
		p.fail(t.at, "%s", t.text)
	}
	p.fail(t.at, "expected %s, found %s%s", what, t, finding.DidYouMean(t.key, slices.Values(keywords)))
}

// oneOf consumes one of the keywords, and returns it.
func (p *parser) oneOf(keys ...string) string {
	if last := len(keys) - 1; !p.at(keys...) {
		p.expected(strings.Join(keys[:last], ", ")+" or "+keys[last], keys...)
	}
	return p.next().key
}

func (p *parser) fail(at finding.Position, format string, args ...any) {
	tree.Throw(at.Errorf(finding.Syntax, "%s: syntax error: %s", bip.Syntax, fmt.Sprintf(format, args...)))
}

// deeper enters a level, and returns the depth to go back to.
func (p *parser) deeper() int {
	if p.depth++; p.depth > MaxNesting {
		p.lost = true
		p.fail(p.tokens[0].at, "statements or operators are nested deeper than the limit of %d", MaxNesting)
	}
	return p.depth - 1
}

func (p *parser) restore(depth int) { p.depth = depth }

func (p *parser) atName() bool { return p.tokens[0].kind == word || p.tokens[0].kind == quotedName }

func (p *parser) name() string {
	if !p.atName() {
		p.expected("a name")
	}
	return p.next().text
}

func (p *parser) dottedName() string {
	return strings.Join(separated(p, ".", p.name), ".")
}

func (p *parser) text() string {
	if p.tokens[0].kind != stringLiteral {
		p.expected("a string")
	}
	return p.next().text
}

// separated parses one item or more.
func separated[T any](p *parser, separator string, item func() T) []T {
	list := []T{item()}
	for p.accept(separator) {
		list = append(list, item())
	}
	return list
}

// bracketed parses items between brackets, with commas. There may be none.
func bracketed[T any](p *parser, opening, closing string, item func() T) (list []T) {
	if p.expect(opening); !p.at(closing) {
		list = separated(p, ",", item)
	}
	if !p.accept(closing) {
		p.expected("',' or '" + closing + "'")
	}
	return list
}

// clause parses a keyword and its expression, or returns nil.
func (p *parser) clause(keyword string) Expr {
	if p.accept(keyword) {
		return p.expr()
	}
	return nil
}

// clauses parses, in any order, those of the keywords and their expressions that are here.
func (p *parser) clauses(into map[string]*Expr) {
	for t := p.tokens[0]; into[t.key] != nil; t = p.tokens[0] {
		if *into[t.key] != nil {
			p.fail(t.at, "%s is given twice", t.key)
		}
		*into[t.key] = p.clause(t.key)
	}
}
