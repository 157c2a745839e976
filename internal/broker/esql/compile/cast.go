package compile

import (
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func (c *compiler) cast(e *syntax.Cast) expression {
	plain := e.CCSID == nil && e.Encoding == nil && e.Format == nil && e.Default == nil
	if plain && len(e.Operands) == 1 && e.To == (functions.Target{Kind: e.To.Kind}) {
		return c.converted(e.Operands[0], e.To.Kind)
	}
	operands, fallback := each(e.Operands, c.expression), c.expression(e.Default)
	ccsid, encoding, format := c.expression(e.CCSID), c.expression(e.Encoding), c.expression(e.Format)
	return func(m *machine) tree.Value {
		base := len(m.arguments)
		for _, operand := range operands {
			v := operand(m)
			m.arguments = append(m.arguments, v)
		}
		with := functions.Clauses{CCSID: ccsid(m), Encoding: encoding(m), Format: format(m)}
		v, err := m.cast(e, m.arguments[base:], with)
		m.unwind(len(m.frames), base)
		switch {
		case err == nil:
			return m.made(v)
		case e.Default == nil || m.doomed || bip.Has(err, bip.OutOfMemory):
			tree.Throw(err)
		}
		return m.convert(fallback(m), &e.To)
	}
}

func (m *machine) cast(e *syntax.Cast, sources []tree.Value, with functions.Clauses) (_ tree.Value, err error) {
	defer tree.Catch(&err)
	// Without its clause, the cast would silently be another one.
	switch from := sources[0].Kind(); {
	case from == tree.KindNull:
	case e.Format != nil && with.Format.IsNull():
		fail(bip.CastFailed, "the FORMAT is NULL or missing")
	case e.CCSID != nil && with.CCSID.IsNull() && with.Encoding.IsNull() && from != e.To.Kind && from.IsString() && e.To.Kind.IsString():
		fail(bip.CastFailed, "the CCSID is NULL or missing")
	}
	return functions.CastTo(&m.functions, sources, e.To, with), nil
}
