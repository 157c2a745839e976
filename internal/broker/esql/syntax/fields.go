package syntax

func (p *parser) set(at Node) Stmt {
	s := &Set{Node: at, Target: p.path()}
	if p.at("VALUE", "NAME", "NAMESPACE", "TYPE") {
		s.Part = p.next().key
	}
	p.expect("=")
	s.Source = p.expr()
	return s
}

var relations = map[string]Relation{
	"FIRSTCHILD": FirstChild, "LASTCHILD": LastChild, "PREVIOUSSIBLING": PreviousSibling, "NEXTSIBLING": NextSibling,
	"PARENT": Parent,
}

func (p *parser) relation(otherKeywords ...string) Relation {
	return relations[p.oneOf(append(otherKeywords, "FIRSTCHILD", "LASTCHILD", "PREVIOUSSIBLING", "NEXTSIBLING")...)]
}

// place parses FIELD, or a relation and OF.
func (p *parser) place() Relation {
	relation := p.relation("FIELD")
	if relation != Itself {
		p.expect("OF")
	}
	return relation
}

func (p *parser) create(at Node) Stmt {
	c := &Create{Node: at, Where: p.place(), Target: p.path()}
	if p.accept("AS") {
		c.Alias = p.path()
	}
	c.Domain = p.clause("DOMAIN")
	if c.Repeat = p.accept("REPEAT"); c.Repeat {
		p.accept("TYPE")
		p.accept("NAME")
	} else {
		c.Identity = p.identity()
	}
	switch {
	case p.accept("FROM"):
		c.From = p.path()
	case p.at("PARSE"):
		c.Parse = p.bitstream()
	default:
		c.Value = p.clause("VALUE")
	}
	return c
}

// identity parses IDENTITY, or the TYPE, NAMESPACE and NAME clauses.
func (p *parser) identity() (id Identity) {
	if p.accept("IDENTITY") {
		return p.step().Identity // an index may be written, and means nothing
	}
	id.Type = p.clause("TYPE")
	if id.AnyNamespace = p.accept("NAMESPACE", "*"); !id.AnyNamespace {
		id.Namespace = p.clause("NAMESPACE")
	}
	if id.AnyName = p.accept("NAME", "*"); !id.AnyName {
		id.Name = p.clause("NAME")
	}
	return id
}

func (p *parser) move(at Node) Stmt {
	m := &Move{Node: at, Reference: p.path()}
	switch m.Where = p.relation("TO", "PARENT"); m.Where {
	case Itself:
		m.To = p.expr()
		return m
	case Parent:
		return m
	}
	if !p.accept("REPEAT") {
		m.Identity = p.identity()
	} else if m.RepeatType, m.RepeatName = p.accept("TYPE"), p.accept("NAME"); !m.RepeatType && !m.RepeatName {
		p.expected("TYPE or NAME")
	}
	return m
}

func (p *parser) attach(at Node) Stmt {
	a := &Attach{Node: at, Reference: p.path()}
	p.expect("TO")
	a.Target = p.path()
	p.expect("AS")
	a.Where = p.relation()
	return a
}
