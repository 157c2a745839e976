package syntax

import (
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func (p *parser) expr() Expr {
	defer p.restore(p.deeper())
	return p.chain(p.conjunction, "OR")
}

func (p *parser) conjunction() Expr { return p.chain(p.negation, "AND") }

func (p *parser) negation() Expr {
	if at := p.node(); p.accept("NOT") {
		defer p.restore(p.deeper())
		return operation(at, "NOT", p.negation())
	}
	return p.predicate()
}

// In ESQL, || binds tighter than + and -.
func (p *parser) sum() Expr           { return p.chain(p.concatenation, "+", "-") }
func (p *parser) concatenation() Expr { return p.chain(p.product, "||") }
func (p *parser) product() Expr       { return p.chain(p.signed, "*", "/") }

func (p *parser) chain(operand func() Expr, operators ...string) Expr {
	defer p.restore(p.depth)
	left := operand()
	for p.at(operators...) {
		p.deeper()
		left = operation(Node{*left.Pos()}, p.next().key, left, operand())
	}
	return left
}

func operation(at Node, operator string, operands ...Expr) Expr {
	return &Operation{at, operator, operands}
}

func (p *parser) predicate() Expr {
	defer p.restore(p.depth)
	left := p.sum()
	for at := (Node{*left.Pos()}); ; p.deeper() {
		negated := false
		switch {
		case p.accept("!="):
			left = operation(at, "<>", left, p.sum())
		case p.at("=", "<>", "<", "<=", ">", ">="):
			left = operation(at, p.next().key, left, p.sum())
		case p.accept("IS"):
			negated = p.accept("NOT")
			left = p.is(at, left)
		case p.at("IN", "LIKE", "BETWEEN"), p.at("NOT") && p.peek(1).key != "NULL":
			negated = p.accept("NOT")
			left = p.membership(at, left)
		default:
			return left
		}
		if negated {
			left = operation(at, "NOT", left)
		}
	}
}

func (p *parser) is(at Node, operand Expr) Expr {
	if p.at("+", "-") {
		sign := p.next().key
		p.oneOf("INF", "INFINITY")
		return operation(at, "IS "+sign+"INF", operand)
	}
	switch what := p.oneOf("NULL", "UNKNOWN", "TRUE", "FALSE", "INF", "INFINITY", "NAN", "NUM", "NUMBER"); what {
	case "UNKNOWN":
		return operation(at, "IS NULL", operand)
	case "INFINITY", "NUMBER":
		return operation(at, "IS "+what[:3], operand)
	default:
		return operation(at, "IS "+what, operand)
	}
}

func (p *parser) membership(at Node, operand Expr) Expr {
	switch {
	case p.accept("IN"):
		if !p.at("(") {
			return operation(at, "IN", operand, p.sum())
		}
		return operation(at, "IN", append([]Expr{operand}, p.exprList()...)...)
	case p.accept("LIKE"):
		operands := []Expr{operand, p.sum()}
		if p.accept("ESCAPE") {
			operands = append(operands, p.sum())
		}
		return operation(at, "LIKE", operands...)
	}
	p.expect("BETWEEN")
	operator := "BETWEEN"
	if !p.accept("ASYMMETRIC") && p.accept("SYMMETRIC") {
		operator = "BETWEEN SYMMETRIC"
	}
	low := p.sum()
	p.expect("AND")
	return operation(at, operator, operand, low, p.sum())
}

func (p *parser) signed() Expr {
	at := p.node()
	if !p.at("+", "-") {
		return p.primary()
	}
	defer p.restore(p.deeper())
	switch sign := p.next().key; {
	case p.tokens[0].kind == number && !strings.ContainsAny(p.tokens[0].text, "xX"):
		return &Literal{at, p.number(sign)}
	case sign == "-":
		return operation(at, "NEGATE", p.signed())
	}
	return operation(at, "*", &Literal{at, tree.Integer(1)}, p.signed())
}

func (p *parser) exprList() []Expr { return bracketed(p, "(", ")", p.expr) }

func (p *parser) primary() Expr {
	at, t, following := p.node(), p.tokens[0], p.peek(1)
	switch {
	case t.kind == number:
		return &Literal{at, p.number("")}
	case t.kind == stringLiteral:
		return &Literal{at, tree.Character(p.next().text)}
	case p.accept("("):
		return p.parenthesised(at)
	case !p.atName():
		p.expected("an expression")
	case following.key == ".": // almost no keyword is reserved
	default:
		if e := p.keywordExpr(at); e != nil {
			return e
		}
	}
	path := p.path()
	if !p.at("(") {
		return path
	}
	return p.call(path)
}

// keywordExpr parses an expression that starts with a keyword, or returns nil.
func (p *parser) keywordExpr(at Node) Expr {
	switch key := p.tokens[0].key; {
	case p.accept("NULL"), p.accept("UNKNOWN"):
		return &Literal{Node: at}
	case p.accept("TRUE"), p.accept("FALSE"):
		return &Literal{at, tree.Boolean(key == "TRUE")}
	case p.accept("CASE"):
		return p.caseExpr(at)
	case p.accept("CAST", "("):
		return p.cast(at)
	case p.accept("SELECT"):
		return p.selection(at)
	case p.accept("FOR", "ALL"):
		return p.quantified(at, true)
	case p.accept("FOR", "ANY"), p.accept("FOR", "SOME"):
		return p.quantified(at, false)
	case p.ahead("LIST", "{"):
		p.next()
		return &ListExpr{at, bracketed(p, "{", "}", p.expr)}
	case p.ahead("ROW", "("):
		p.next()
		return &RowExpr{at, bracketed(p, "(", ")", p.column)}
	case p.ahead("ASBITSTREAM", "("):
		return p.bitstream()
	case p.ahead("PASSTHRU", "("):
		p.next()
		return p.passthruInBrackets(at)
	case p.at("FROM", "WHEN", "THEN"):
		p.expected("an expression")
	}
	return p.typedLiteral()
}

func (p *parser) parenthesised(at Node) Expr {
	inner := p.expr()
	p.expect(")")
	q, isInterval := p.qualifier()
	if !isInterval {
		return inner
	}
	if o, ok := inner.(*Operation); ok && o.Operator == "-" {
		return &Difference{at, o.Operands[0], o.Operands[1], q}
	}
	return &Cast{Node: at, Operands: []Expr{inner}, To: functions.Target{Kind: tree.KindInterval, Qualifier: q}}
}

func (p *parser) caseExpr(at Node) Expr {
	c := &CaseExpr{Node: at}
	if !p.at("WHEN") {
		c.Subject = p.expr()
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		c.When = append(c.When, p.expr())
		p.expect("THEN")
		c.Then = append(c.Then, p.expr())
	}
	c.Else = p.clause("ELSE")
	p.expect("END")
	return c
}

func (p *parser) cast(at Node) Expr {
	c := &Cast{Node: at, Operands: separated(p, ",", p.expr)}
	p.expect("AS")
	c.To = p.scalarType(true)
	p.clauses(map[string]*Expr{"CCSID": &c.CCSID, "ENCODING": &c.Encoding, "FORMAT": &c.Format, "DEFAULT": &c.Default})
	if !p.accept(")") {
		p.expected("')'", "CCSID", "ENCODING", "FORMAT", "DEFAULT")
	}
	return c
}

// bitstream parses ASBITSTREAM or PARSE, whose options go by keyword or by position.
func (p *parser) bitstream() *Bitstream {
	b := &Bitstream{Node: p.node()}
	p.next()
	p.expect("(")
	b.Operand = p.expr()
	for _, option := range []*Expr{&b.Encoding, &b.CCSID, &b.Set, &b.Type, &b.Format, &b.Options} {
		if p.accept(",") && !p.at(",", ")") {
			*option = p.expr()
		}
	}
	p.clauses(map[string]*Expr{
		"ENCODING": &b.Encoding, "CCSID": &b.CCSID, "SET": &b.Set, "TYPE": &b.Type, "FORMAT": &b.Format, "OPTIONS": &b.Options,
	})
	if !p.accept(")") {
		p.expected("')'", "ENCODING", "CCSID", "FORMAT", "OPTIONS")
	}
	return b
}
