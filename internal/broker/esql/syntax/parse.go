package syntax

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// MaxNesting bounds the depth of the syntax tree, and so the stack of every
// pass. Each operator of a chain such as a || b || c counts as a level.
const MaxNesting = 1000

type parser struct {
	tokens   []token // the current one first
	findings *Findings
	depth    int
}

// Parse parses one file. It returns nil if it has added a syntax error to findings.
func Parse(name, text string, findings *Findings) *File {
	p := &parser{tokens: scan(name, text), findings: findings}
	f, err := p.file()
	if finding, ok := err.(Finding); ok { //nolint:errorlint // fail throws it bare
		*findings = append(*findings, finding)
	}
	return f
}

func (p *parser) peek(n int) token { return p.tokens[min(n, len(p.tokens)-1)] }

func (p *parser) node() Node { return Node{p.tokens[0].at} }

func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) == 1 {
		p.expected("more")
	}
	p.tokens = p.tokens[1:]
	return t
}

// at reports whether the current token is one of the keywords or symbols.
func (p *parser) at(keys ...string) bool { return slices.Contains(keys, p.tokens[0].key) }

// accept consumes a sequence of keywords or symbols, if it is all there.
func (p *parser) accept(sequence ...string) bool {
	for i, key := range sequence {
		if p.peek(i).key != key {
			return false
		}
	}
	p.tokens = p.tokens[len(sequence):]
	return true
}

func (p *parser) expect(sequence ...string) {
	for _, key := range sequence {
		if !p.accept(key) {
			p.expected("'" + key + "'")
		}
	}
}

func (p *parser) expected(what string) {
	t := p.tokens[0]
	if t.kind == malformed {
		p.fail(t.at, t.text)
	}
	p.fail(t.at, "expected "+what+", found "+t.String())
}

func (p *parser) fail(at finding.Position, message string) {
	tree.Throw(Finding{at, Invalid, message})
}

func (p *parser) unsupported(at finding.Position, what string) *Skipped {
	p.findings.Add(at, Unsupported, "%s", what)
	return &Skipped{Node{at}}
}

// skipRest reports the construct, and skips to the ';' or the unopened ')' that ends it.
func (p *parser) skipRest(at finding.Position, what string) *Skipped {
	for open := 0; !p.at(";") && (open > 0 || !p.at(")")); {
		switch p.next().key {
		case "(":
			open++
		case ")":
			open--
		}
	}
	return p.unsupported(at, what)
}

// skipGroup reports the construct, and skips the brackets that start here.
func (p *parser) skipGroup(at finding.Position, what string) *Skipped {
	for open := 0; ; {
		switch p.next().key {
		case "(", "{":
			open++
		case ")", "}":
			open--
		}
		if open <= 0 {
			return p.unsupported(at, what)
		}
	}
}

// deeper enters a level, and returns the depth to go back to.
func (p *parser) deeper() int {
	if p.depth++; p.depth > MaxNesting {
		p.fail(p.tokens[0].at, "statements or operators are nested deeper than the limit of 1000")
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
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return strings.Join(parts, ".")
}

func (p *parser) file() (_ *File, err error) {
	defer tree.Catch(&err)
	f := &File{}
	if p.accept("BROKER", "SCHEMA") {
		f.Schema = p.dottedName()
		p.accept(";")
	}
	for more := p.accept("PATH"); more; more = p.accept(",") {
		f.Path = append(f.Path, p.dottedName())
	}
	for p.tokens[0].kind != endOfFile {
		switch {
		case p.accept(";"):
		case p.at("CREATE") && p.peek(2).key == "MODULE":
			p.module(f)
		default:
			p.member(&f.Members)
		}
	}
	return f, nil
}

func (p *parser) module(f *File) {
	m := &Module{Node: p.node()}
	p.next()
	if !p.at("COMPUTE", "FILTER", "DATABASE", "DATABASEEVENT") {
		p.expected("COMPUTE, FILTER or DATABASE")
	}
	kind := p.next().key
	p.next()
	m.Name = p.name()
	if kind == "COMPUTE" {
		f.Modules = append(f.Modules, m)
	} else {
		p.unsupported(m.At, "CREATE "+kind+" MODULE")
	}
	for !p.accept("END", "MODULE") {
		if !p.accept(";") {
			p.member(&m.Members)
		}
	}
}

func (p *parser) member(m *Members) {
	at := p.node()
	switch {
	case p.accept("DECLARE"):
		m.Variables = append(m.Variables, p.variables()...)
		p.expect(";")
	case p.accept("CREATE", "FUNCTION"), p.accept("CREATE", "PROCEDURE"):
		m.Routines = append(m.Routines, p.routine(at))
	default:
		p.expected("DECLARE, or CREATE of a module, function or procedure")
	}
}

func (p *parser) routine(at Node) *Routine {
	r := &Routine{Node: at, Name: p.name()}
	p.expect("(")
	for !p.accept(")") {
		if len(r.Parameters) > 0 {
			p.expect(",")
		}
		r.Parameters = append(r.Parameters, p.parameter())
	}
	if at := p.node().At; p.accept("RETURNS") {
		t := p.declaredType()
		if r.Returns = &t; t.Role == Reference {
			p.unsupported(at, "RETURNS REFERENCE")
		}
		_ = p.accept("NOT", "NULL") || p.accept("NULLABLE")
	}
	switch at := p.node().At; {
	case p.accept("LANGUAGE", "ESQL"):
	case p.at("LANGUAGE"):
		p.skipRest(at, "LANGUAGE "+p.peek(1).key)
		return r
	case p.at("EXTERNAL", "DYNAMIC"):
		p.skipRest(at, "LANGUAGE DATABASE")
		return r
	}
	r.Body = p.statement()
	return r
}

func (p *parser) parameter() *Variable {
	v := &Variable{Node: p.node()}
	if after := p.peek(2).key; after != "," && after != ")" || p.at("IN", "INOUT") {
		switch {
		case p.accept("IN"):
		case p.accept("OUT"):
			v.Direction = Out
		case p.accept("INOUT"):
			v.Direction = InOut
		}
	}
	v.Name = p.name()
	v.Constant = p.accept("CONSTANT")
	if p.at(",", ")") {
		v.Type.Role = Unknown
		p.unsupported(v.At, "a parameter without a type")
		return v
	}
	v.Type = p.declaredType()
	_ = p.accept("NOT", "NULL") || p.accept("NULLABLE")
	return v
}

// variables parses what follows DECLARE.
func (p *parser) variables() []*Variable {
	var list []*Variable
	for more := true; more; more = p.accept(",") {
		list = append(list, &Variable{Node: p.node(), Name: p.name()})
	}
	if p.at("SHARED", "EXTERNAL") {
		t := p.next()
		p.unsupported(t.at, t.key+" variables")
	}
	constant := p.accept("CONSTANT")
	t := p.declaredType()
	var initial Expr
	switch {
	case t.Role == Reference:
		p.expect("TO")
		target := p.path()
		if initial = target; p.at("(") {
			initial = p.skipGroup(target.At, "a reference to the result of "+target.Head)
		}
	case !p.at(";"):
		initial = p.expr()
	}
	for _, v := range list {
		v.Type, v.Initial = t, initial
		v.Constant = constant || t.Role == NamespaceConstant || t.Role == NameConstant
	}
	return list
}

var scalarTypes = map[string]tree.Kind{
	"BOOLEAN": tree.KindBoolean, "BOOL": tree.KindBoolean,
	"INTEGER": tree.KindInteger, "INT": tree.KindInteger,
	"DECIMAL": tree.KindDecimal, "DEC": tree.KindDecimal, "FLOAT": tree.KindFloat,
	"CHARACTER": tree.KindCharacter, "CHAR": tree.KindCharacter, "BLOB": tree.KindBlob,
	"DATE": tree.KindDate, "TIME": tree.KindTime, "GMTTIME": tree.KindGMTTime,
	"TIMESTAMP": tree.KindTimestamp, "GMTTIMESTAMP": tree.KindGMTTimestamp,
}

func (p *parser) declaredType() Type {
	switch {
	case p.accept("REFERENCE"):
		return Type{Role: Reference}
	case p.accept("NAMESPACE"):
		return Type{NamespaceConstant, tree.KindCharacter}
	case p.accept("NAME"):
		return Type{NameConstant, tree.KindCharacter}
	}
	t := p.scalarType()
	if t.Kind == tree.KindDecimal && p.at("(") && p.peek(1).kind == number && p.peek(2).key == "," {
		p.skipGroup(p.node().At, "a precision and scale in a declaration; use CAST")
	}
	return t
}

func (p *parser) scalarType() Type {
	t := p.tokens[0]
	if kind, ok := scalarTypes[t.key]; ok {
		p.next()
		return Type{Kind: kind}
	}
	if !p.at("ROW", "LIST", "BIT", "INTERVAL") {
		p.expected("a data type")
	}
	p.unsupported(p.next().at, "the "+t.key+" type")
	p.intervalQualifier()
	return Type{Role: Unknown}
}

func (p *parser) intervalQualifier() (found bool) {
	for p.at("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND") {
		p.next()
		p.accept("TO")
		found = true
	}
	return found
}
