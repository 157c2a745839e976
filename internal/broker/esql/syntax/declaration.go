package syntax

import (
	"maps"
	"slices"
	"strconv"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func (p *parser) file(f *File) *File {
	p.resuming(func() {
		if p.accept("BROKER", "SCHEMA") || p.accept("CREATE", "SCHEMA") { // the second is in compiled flows
			if !p.at("PATH", ";") {
				f.Schema = p.dottedName()
			}
			p.accept(";")
		}
		if p.accept("PATH") {
			f.Path = separated(p, ",", p.dottedName)
		}
	})
	for !p.atEnd() {
		p.resuming(func() {
			switch {
			case p.accept(";"):
			case p.atModule():
				p.module(f)
			default:
				p.member(&f.Members)
			}
		})
	}
	if p.tokens[0].kind == malformed {
		p.attempt(func() { p.expected("more") })
	}
	return f
}

func (p *parser) atModule() bool { return p.at("CREATE") && p.peek(2).key == "MODULE" }

// atBoundary reports whether a routine or a module starts here, or a module ends.
func (p *parser) atBoundary() bool {
	return p.atModule() || p.ahead("CREATE", "FUNCTION") || p.ahead("CREATE", "PROCEDURE") || p.ahead("END", "MODULE")
}

// resuming parses one declaration and, if that fails, goes on to where another can start.
func (p *parser) resuming(parse func()) {
	left, isVariable := len(p.tokens), p.at("DECLARE")
	if p.attempt(parse) {
		return
	}
	if p.lost = false; len(p.tokens) == left && !p.atEnd() {
		p.next()
	}
	p.skipUntil(func() bool { return p.atBoundary() || isVariable && p.at(";") })
}

func (p *parser) module(f *File) {
	m := &Module{Node: p.node()}
	p.next()
	m.Kind = Compute
	if !p.attempt(func() {
		m.Kind = ModuleKind(p.oneOf(string(Compute), string(Filter), string(Database), string(DatabaseEvent)))
	}) && !p.atEnd() {
		p.next()
	}
	p.expect("MODULE")
	m.Name = p.dottedName()
	f.Modules = append(f.Modules, m)
	for !p.accept("END", "MODULE") {
		if p.atEnd() || p.atModule() {
			p.attempt(func() { p.expected("END MODULE") })
			return
		}
		if !p.accept(";") {
			p.resuming(func() { p.member(&m.Members) })
		}
	}
}

func (p *parser) member(m *Members) {
	at := p.node()
	switch {
	case p.accept("DECLARE"):
		m.Variables = append(m.Variables, p.variables()...)
		p.expect(";")
	case p.accept("CREATE"):
		p.oneOf("FUNCTION", "PROCEDURE")
		r := &Routine{Node: at, Name: p.name(), Language: InESQL, Broken: true}
		m.Routines = append(m.Routines, r)
		p.routine(r)
	default:
		p.expected("DECLARE, or CREATE of a module, function or procedure", "DECLARE", "CREATE")
	}
}

func (p *parser) routine(r *Routine) {
	before := p.errors
	r.Parameters = bracketed(p, "(", ")", p.parameter)
	if p.accept("RETURNS") {
		r.Returns = new(p.declaredType())
		p.nullability()
	}
	switch {
	case p.accept("LANGUAGE"):
		p.accept(".")
		r.Language = Language(p.oneOf(string(InESQL), string(InDatabase), string(InJava), "CLR", "NET"))
	case p.at("EXTERNAL", "DYNAMIC"):
		r.Language = InDatabase
	}
	if r.Language == InESQL {
		r.Body = p.statement()
	} else {
		p.external(r)
	}
	r.Broken = p.errors > before
}

func (p *parser) external(r *Routine) {
	if p.accept("DYNAMIC", "RESULT", "SETS") {
		r.ResultSets = p.wholeNumber(1000)
	}
	p.expect("EXTERNAL", "NAME")
	if p.tokens[0].kind == stringLiteral {
		r.External = p.text()
	} else {
		r.External = p.dottedName()
	}
	for p.at("CLASSLOADER", "ASSEMBLY", "APPDOMAIN", "VERSION", "CULTURE", "PUBLICKEYTOKEN") {
		p.next()
		p.next()
	}
}

// nullability skips a clause that concerns only calls to .NET.
func (p *parser) nullability() { _ = p.accept("NOT", "NULL") || p.accept("NULLABLE") }

func (p *parser) parameter() *Variable {
	v := &Variable{Node: p.node()}
	if after := p.peek(1).key; after != "," && after != ")" {
		switch {
		case p.accept("IN"):
		case p.accept("OUT"):
			v.Direction = Out
		case p.accept("INOUT"):
			v.Direction = InOut
		}
	}
	v.Name = p.name()
	if v.Constant = p.accept("CONSTANT"); !p.at(",", ")") {
		v.Type = p.declaredType()
	}
	p.nullability()
	return v
}

// variables parses what follows DECLARE.
func (p *parser) variables() []*Variable {
	list := separated(p, ",", func() *Variable { return &Variable{Node: p.node(), Name: p.name()} })
	var v Variable
	for qualifier := map[string]*bool{"SHARED": &v.Shared, "EXTERNAL": &v.External, "CONSTANT": &v.Constant}; qualifier[p.tokens[0].key] != nil; {
		*qualifier[p.next().key] = true
	}
	if v.Type = p.declaredType(); v.Type.Role == Reference {
		p.expect("TO")
	}
	if v.Type.Role == Reference || !p.at(";") {
		v.Initial = p.expr()
	}
	v.Constant = v.Constant || v.External || v.Type.Role == NamespaceConstant || v.Type.Role == NameConstant
	for _, named := range list {
		v.Node, v.Name = named.Node, named.Name
		*named = v
	}
	return list
}

var scalarTypes = map[string]tree.Kind{
	"BOOLEAN": tree.KindBoolean, "BOOL": tree.KindBoolean,
	"INTEGER": tree.KindInteger, "INT": tree.KindInteger,
	"DECIMAL": tree.KindDecimal, "DEC": tree.KindDecimal, "FLOAT": tree.KindFloat,
	"CHARACTER": tree.KindCharacter, "CHAR": tree.KindCharacter, "BLOB": tree.KindBlob, "BIT": tree.KindBit,
	"DATE": tree.KindDate, "TIME": tree.KindTime, "GMTTIME": tree.KindGMTTime,
	"TIMESTAMP": tree.KindTimestamp, "GMTTIMESTAMP": tree.KindGMTTimestamp, "INTERVAL": tree.KindInterval,
}

func (p *parser) declaredType() Type {
	text := functions.Target{Kind: tree.KindCharacter}
	switch {
	case p.accept("REFERENCE"):
		return Type{Role: Reference}
	case p.accept("ROW"):
		return Type{Role: Row}
	case p.accept("NAMESPACE"):
		return Type{NamespaceConstant, text}
	case p.accept("NAME"):
		return Type{NameConstant, text}
	}
	// DECLARE d DECIMAL (5) gives an initial value, not a precision.
	return Type{Target: p.scalarType(p.peek(3).key == ",", "REFERENCE", "ROW", "NAMESPACE")}
}

func (p *parser) scalarType(withPrecision bool, otherTypes ...string) (t functions.Target) {
	at := p.node().At
	if t.Kind = scalarTypes[p.tokens[0].key]; t.Kind == tree.KindNull {
		p.expected("a data type", slices.AppendSeq(otherTypes, maps.Keys(scalarTypes))...)
	}
	p.next()
	switch {
	case t.Kind == tree.KindInterval:
		t.Qualifier, _ = p.qualifier()
	case t.Kind == tree.KindDecimal && withPrecision && p.accept("("):
		if t.Precision = p.wholeNumber(tree.DecimalDigits); p.accept(",") {
			t.Scale = p.wholeNumber(tree.DecimalDigits)
		}
		if t.Precision == 0 || t.Scale > t.Precision {
			p.fail(at, "the precision must be at least 1, and no less than the scale")
		}
		p.expect(")")
	}
	return t
}

var intervalUnits = []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}

// qualifier parses an interval's, if there is one.
func (p *parser) qualifier() (tree.Qualifier, bool) {
	if !p.at(intervalUnits...) {
		return tree.Qualifier{}, false
	}
	from, to := p.next(), ""
	if p.at("TO") && slices.Contains(intervalUnits, p.peek(1).key) {
		p.next()
		to = p.next().key
	}
	q, ok := tree.ParseQualifier(from.key, to)
	if !ok {
		p.fail(from.at, "an interval cannot go from %s to %s", from.key, to)
	}
	return q, true
}

func (p *parser) wholeNumber(most int) int {
	n, err := strconv.Atoi(p.tokens[0].text)
	if p.tokens[0].kind != number || err != nil || n > most {
		p.expected("a whole number up to " + strconv.Itoa(most))
	}
	p.next()
	return n
}
