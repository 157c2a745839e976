package selector

// The grammar, loosest first:
//
//	disjunction = conjunction {OR conjunction}
//	conjunction = negation {AND negation}
//	negation    = NOT negation | comparison
//	comparison  = sum [("=" | "<>" | "<" | "<=" | ">" | ">=") sum
//	                  | [NOT] BETWEEN sum AND sum
//	                  | [NOT] IN "(" string {"," string} ")"
//	                  | [NOT] LIKE string [ESCAPE string]
//	                  | IS [NOT] NULL]
//	sum         = product {("+" | "-") product}
//	product     = factor {("*" | "/") factor}
//	factor      = ("+" | "-") factor | literal | name | "(" disjunction ")"

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluicemq/sluice/mq"
)

type expression struct {
	evaluate func(*mq.Message) value
	kind     kind
	offset   int

	literal  value    // unknown unless the expression is one
	field    *field   // nil unless the expression is one
	requires [2]mq.ID // by index: ids without which the condition is not true
}

type parser struct {
	scanner
	token    token
	depth    int
	unstable bool
}

func (p *parser) parse() (condition expression, err error) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *SyntaxError:
			err = problem
		default:
			panic(problem)
		}
	}()
	for offset, r := range p.text {
		if r == utf8.RuneError && !strings.HasPrefix(p.text[offset:], string(r)) {
			p.fail(offset, "the text is not UTF-8")
		}
	}
	p.advance()
	condition = p.disjunction()
	if p.token.kind != endToken {
		p.fail(p.token.offset, "expected AND, OR or the end")
	}
	p.require(condition, booleanKind, "a selector")
	return condition, nil
}

func (p *parser) advance() token {
	previous := p.token
	p.token = p.scan()
	return previous
}

func (p *parser) at(symbols ...string) bool {
	return p.token.kind == symbolToken && slices.Contains(symbols, p.token.text)
}

func (p *parser) accept(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(symbol, purpose string) {
	if !p.accept(symbol) {
		p.fail(p.token.offset, "expected %s %s", symbol, purpose)
	}
}

func (p *parser) expectString(purpose string) token {
	if p.token.kind != stringToken {
		p.fail(p.token.offset, "expected a string in single quotes %s", purpose)
	}
	return p.advance()
}

// require fails if e is already known not to be of the kind that user needs.
func (p *parser) require(e expression, wanted kind, user string) {
	if e.kind != nullKind && !e.kind.like(wanted) {
		p.fail(e.offset, "%s needs %s, and this is %s", user, wanted, e.kind)
	}
}

func (p *parser) nested(parse func() expression) expression {
	if p.depth++; p.depth > MaxNesting {
		p.fail(p.token.offset, "the selector nests more than %d deep", MaxNesting)
	}
	e := parse()
	p.depth--
	return e
}

func condition(offset int, evaluate func(*mq.Message) value) expression {
	return expression{evaluate: evaluate, kind: booleanKind, offset: offset}
}

func (p *parser) disjunction() expression { return p.logical("OR", isTrue, p.conjunction) }
func (p *parser) conjunction() expression { return p.logical("AND", isFalse, p.negation) }

func (p *parser) logical(operator string, decisive value, operand func() expression) expression {
	e := operand()
	for p.accept(operator) {
		left, right := e, operand()
		p.require(left, booleanKind, operator)
		p.require(right, booleanKind, operator)
		first, second := left.evaluate, right.evaluate
		e = condition(left.offset, func(m *mq.Message) value {
			a := first(m)
			if a == decisive {
				return a
			}
			return join(decisive, a, second(m))
		})
		if operator == "AND" {
			for i := range e.requires {
				e.requires[i] = cmp.Or(left.requires[i], right.requires[i])
			}
		}
	}
	return e
}

func (p *parser) negation() expression {
	offset := p.token.offset
	if !p.accept("NOT") {
		return p.comparison()
	}
	operand := p.nested(p.negation)
	p.require(operand, booleanKind, "NOT")
	return negate(offset, operand)
}

func negate(offset int, e expression) expression {
	operand := e.evaluate
	return condition(offset, func(m *mq.Message) value { return not(operand(m)) })
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

func (p *parser) comparison() expression {
	left := p.sum()
	if p.at(comparisons...) {
		e := p.relate(left, p.advance().text, p.sum())
		if p.at(comparisons...) {
			p.fail(p.token.offset, "comparisons do not chain; join two of them with AND")
		}
		return e
	}
	if p.accept("IS") {
		wanted, operand := !p.accept("NOT"), left.evaluate
		p.expect("NULL", "after IS; to compare, write =")
		return condition(left.offset, func(m *mq.Message) value { return boolean((operand(m) == unknown) == wanted) })
	}
	negated := p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		return p.between(left, negated)
	case p.accept("IN"):
		return p.testString(left, "IN", negated, p.list())
	case p.accept("LIKE"):
		return p.testString(left, "LIKE", negated, p.pattern())
	case negated:
		p.fail(p.token.offset, "expected BETWEEN, IN or LIKE after NOT")
	}
	return left
}

func (p *parser) relate(left expression, operator string, right expression) expression {
	if operator != "=" && operator != "<>" {
		p.require(left, integerKind, operator)
		p.require(right, integerKind, operator)
	}
	if left.literal != unknown && right.field != nil && (operator == "=" || operator == "<>") {
		left, right = right, left
	}
	if left.field != nil && left.field.against != nil && right.literal != unknown {
		left, right = left.field.against(left, right)
	}
	if left.kind != nullKind && right.kind != nullKind && !left.kind.like(right.kind) {
		p.fail(max(left.offset, right.offset), "%s cannot be compared with %s", left.kind, right.kind)
	}
	a, b := left.evaluate, right.evaluate
	e := condition(min(left.offset, right.offset), func(m *mq.Message) value { return compare(operator, a(m), b(m)) })
	if operator == "=" && left.field != nil && left.field.indexed && len(right.literal.text) == len(mq.ID{}) {
		copy(e.requires[left.field.index][:], right.literal.text)
	}
	return e
}

func (p *parser) between(e expression, negated bool) expression {
	lower := p.sum()
	p.expect("AND", "between the two bounds")
	upper := p.sum()
	for _, operand := range []expression{e, lower, upper} {
		p.require(operand, integerKind, "BETWEEN")
	}
	subject, low, high := e.evaluate, lower.evaluate, upper.evaluate
	return condition(e.offset, func(m *mq.Message) value {
		v := subject(m)
		if negated {
			return join(isTrue, compare("<", v, low(m)), compare(">", v, high(m)))
		}
		return join(isFalse, compare(">=", v, low(m)), compare("<=", v, high(m)))
	})
}

// testString builds IN and LIKE. As with =, a value that is no string passes
// neither the test nor its negation.
func (p *parser) testString(e expression, operator string, negated bool, test func(string) bool) expression {
	p.require(e, stringKind, operator)
	subject := e.evaluate
	return condition(e.offset, func(m *mq.Message) value {
		v := subject(m)
		if v == unknown {
			return unknown
		}
		return boolean(v.kind == stringKind && test(v.text) != negated)
	})
}

func (p *parser) list() func(string) bool {
	p.expect("(", "after IN")
	members := map[string]bool{}
	for more := true; more; more = p.accept(",") {
		members[p.expectString("in the list").text] = true
	}
	p.expect(")", "or a comma in the list")
	return func(s string) bool { return members[s] }
}

// pattern translates a LIKE pattern to a regular expression, which never backtracks.
func (p *parser) pattern() func(string) bool {
	pattern, escape := p.expectString("after LIKE"), ""
	if p.accept("ESCAPE") {
		t := p.expectString("after ESCAPE")
		if escape = t.text; utf8.RuneCountInString(escape) != 1 {
			p.fail(t.offset, "ESCAPE takes exactly one character")
		}
	}
	var source strings.Builder
	escaped := false
	for character := range strings.SplitSeq(pattern.text, "") {
		switch {
		case escaped:
			source.WriteString(regexp.QuoteMeta(character))
			escaped = false
		case character == escape:
			escaped = true
		case character == "%":
			source.WriteString(".*")
		case character == "_":
			source.WriteString(".")
		default:
			source.WriteString(regexp.QuoteMeta(character))
		}
	}
	if escaped {
		p.fail(pattern.offset, "the pattern ends with its escape character")
	}
	return regexp.MustCompile(`(?s)^` + source.String() + `$`).MatchString
}

func (p *parser) sum() expression     { return p.arithmetic(p.product, "+", "-") }
func (p *parser) product() expression { return p.arithmetic(p.factor, "*", "/") }

func (p *parser) arithmetic(operand func() expression, operators ...string) expression {
	e := operand()
	for p.at(operators...) {
		operator := p.advance().text
		e = p.calculation(operator, e, operand())
	}
	return e
}

func (p *parser) calculation(operator string, left, right expression) expression {
	p.require(left, integerKind, operator)
	p.require(right, integerKind, operator)
	a, b := left.evaluate, right.evaluate
	return expression{
		evaluate: func(m *mq.Message) value { return calculate(operator, a(m), b(m)) },
		kind:     floatKind,
		offset:   left.offset,
	}
}

func literal(offset int, v value) expression {
	return expression{evaluate: func(*mq.Message) value { return v }, kind: v.kind, offset: offset, literal: v}
}

func (p *parser) factor() expression {
	t := p.token
	switch {
	case p.at("+", "-"):
		if p.advance(); p.token.kind == numberToken {
			return literal(t.offset, p.number(p.advance(), t.text))
		}
		return p.calculation(t.text, literal(t.offset, value{kind: integerKind}), p.nested(p.factor))
	case p.accept("("):
		e := p.nested(p.disjunction)
		p.expect(")", "to close the bracket")
		e.offset = t.offset
		return e
	case p.at("TRUE", "FALSE"):
		return literal(t.offset, boolean(p.advance().text == "TRUE"))
	case p.at("NULL"):
		p.fail(t.offset, "nothing equals NULL; write IS NULL or IS NOT NULL")
	case t.kind == numberToken:
		return literal(t.offset, p.number(p.advance(), ""))
	case t.kind == stringToken:
		return literal(t.offset, text(p.advance().text))
	case t.kind == bytesToken:
		return literal(t.offset, value{kind: bytesKind, text: p.advance().text})
	case t.kind != nameToken:
		p.fail(t.offset, "expected a property name or a value")
	}
	return p.name(p.advance())
}
