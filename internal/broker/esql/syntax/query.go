package syntax

func (p *parser) selection(at Node) Expr {
	s := &Select{Node: at}
	switch following := p.peek(1).key; {
	case p.at("COUNT", "MAX", "MIN", "SUM") && following == "(":
		s.Aggregate = p.next().key
		if p.next(); s.Aggregate != "COUNT" || !p.accept("*") {
			s.Item = p.expr()
		}
		p.expect(")")
		if p.at("AS", ",") {
			p.fail(p.node().At, "%s gives one value, which has no name and no other column beside it", s.Aggregate)
		}
	case p.at("DISTINCT") && p.peek(1).kind == word && following != "AS" && following != "FROM":
		p.fail(p.node().At, "ESQL has no DISTINCT; use PASSTHRU")
	case p.at("ITEM") && following != "." && following != "," && following != "AS" && following != "FROM":
		p.next()
		s.Item = p.expr()
	default:
		s.Columns = separated(p, ",", func() *Column {
			if at := p.node(); p.accept("*") {
				return &Column{Node: at}
			}
			return p.column()
		})
	}
	p.expect("FROM")
	s.From = separated(p, ",", p.source)
	s.Where = p.clause("WHERE")
	if t := p.tokens[0]; p.ahead("ORDER", "BY") || p.ahead("GROUP", "BY") {
		p.fail(t.at, "ESQL has no %s BY; use PASSTHRU", t.key)
	}
	return s
}

func (p *parser) column() *Column {
	c := &Column{Node: p.node(), Value: p.expr()}
	if p.accept("AS") {
		c.As = separated(p, ".", p.step)
	}
	return c
}

func (p *parser) correlationName() *Variable {
	return &Variable{Node: p.node(), Name: p.name(), Type: Type{Role: Reference}}
}

// source parses a list or a table. Without AS, its rows go by its last name.
func (p *parser) source() *Source {
	s := &Source{}
	if p.at("(") || p.ahead("LIST", "{") {
		s.Rows = p.primary()
	} else {
		s.Rows = p.path()
	}
	if p.accept("AS") {
		s.Variable = p.correlationName()
		return s
	}
	s.Variable = &Variable{Node: Node{*s.Rows.Pos()}, Type: Type{Role: Reference}}
	if path, ok := s.Rows.(*Path); ok && len(path.Steps) == 0 {
		s.Variable.Name = path.Head
	} else if ok {
		if w, ok := path.Steps[len(path.Steps)-1].Name.(*Word); ok {
			s.Variable.Name = w.Text
		}
	}
	return s
}

func (p *parser) quantified(at Node, all bool) Expr {
	q := &Quantified{Node: at, All: all}
	q.From = separated(p, ",", p.source)
	p.expect("(")
	q.Where = p.expr()
	p.expect(")")
	return q
}

func (p *parser) databaseStatement(at Node) Stmt {
	switch {
	case p.accept("INSERT"):
		return p.insert(at)
	case p.accept("UPDATE"):
		u := &Update{Node: at, Query: Query{From: []*Source{p.source()}}}
		p.expect("SET")
		u.Values = separated(p, ",", func() Expr {
			if p.peek(1).key == "." { // the table's correlation name
				p.name()
				p.next()
			}
			u.Columns = append(u.Columns, p.columnName())
			p.expect("=")
			return p.expr()
		})
		u.Where = p.clause("WHERE")
		return u
	case p.accept("DELETE", "FROM"):
		return &Update{Node: at, Query: Query{From: []*Source{p.source()}, Where: p.clause("WHERE")}}
	case p.accept("PASSTHRU"):
		return p.passthruStatement(at)
	case p.at("COMMIT", "ROLLBACK"):
		return &EndTransaction{at, p.next().key == "COMMIT"}
	}
	return nil
}

func (p *parser) columnName() Expr {
	if p.at("*") {
		p.expected("the name of a column")
	}
	name, _ := p.stepName()
	return name
}

func (p *parser) insert(at Node) Stmt {
	p.expect("INTO")
	s := &Insert{Node: at, Table: p.path()}
	if p.at("(") {
		s.Columns = bracketed(p, "(", ")", p.columnName)
	}
	values := p.node()
	p.expect("VALUES")
	if s.Values = p.exprList(); len(s.Columns) > 0 && len(s.Columns) != len(s.Values) {
		p.fail(values.At, "there are %d columns and %d values", len(s.Columns), len(s.Values))
	}
	return s
}

func (p *parser) passthruStatement(at Node) Stmt {
	if !p.at("(") {
		return p.passthruClauses(&Passthru{Node: at, SQL: p.expr()})
	}
	return p.passthruClauses(p.passthruInBrackets(at))
}

func (p *parser) passthruInBrackets(at Node) *Passthru {
	p.expect("(")
	s := &Passthru{Node: at, SQL: p.expr()}
	if p.accept(",") {
		s.Values = separated(p, ",", p.expr)
	}
	p.passthruClauses(s)
	p.expect(")")
	return s
}

func (p *parser) passthruClauses(s *Passthru) *Passthru {
	if s.To == nil && p.accept("TO") {
		s.To = p.path()
	}
	if s.Values == nil && p.accept("VALUES") {
		s.Values = p.exprList()
	}
	return s
}
