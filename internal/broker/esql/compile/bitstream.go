package compile

import (
	"cmp"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/parsers"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// bitstreamOptions compiles the clauses of ASBITSTREAM and PARSE. SET, TYPE and
// FORMAT name a model, which none of the parsers needs.
func (c *compiler) bitstreamOptions(e *syntax.Bitstream) func(*machine) (format.Options, int64) {
	ccsid, encoding := c.converted(e.CCSID, tree.KindInteger), c.converted(e.Encoding, tree.KindInteger)
	flags := c.converted(e.Options, tree.KindInteger)
	return func(m *machine) (format.Options, int64) {
		options, bits := format.Options{CCSID: int32Of(ccsid(m), "CCSID"), Encoding: int32Of(encoding(m), "ENCODING")}, flags(m).Int()
		switch {
		case bits&functions.ValidateContentAndValue != 0:
			fail(bip.BadArgument, "validation is not supported; leave it out of OPTIONS")
		case bits&functions.FolderBitStream != 0:
			options.Mode = format.FolderBitStream
		case bits&functions.EmbeddedBitStream != 0:
			options.Mode = format.EmbeddedBitStream
		}
		return options, bits
	}
}

func int32Of(v tree.Value, what string) int32 {
	if v.Int() != int64(int32(v.Int())) {
		fail(bip.BadArgument, "%d is not a %s", v.Int(), what)
	}
	return int32(v.Int())
}

func (c *compiler) bitstream(e *syntax.Bitstream) expression {
	source, clauses := c.field(e.Operand), c.bitstreamOptions(e)
	return func(m *machine) tree.Value {
		options, _ := clauses(m)
		field := source(m)
		if field == nil {
			return null
		}
		data, err := parsers.Bitstream(field, options)
		check(err)
		return m.made(tree.Blob(data))
	}
}

// A parsing is an evaluated PARSE clause.
type parsing struct {
	data    []byte
	options format.Options
	atOnce  bool
}

func (c *compiler) parse(e *syntax.Bitstream) func(*machine) parsing {
	source, clauses := c.expression(e.Operand), c.bitstreamOptions(e)
	return func(m *machine) parsing {
		v := source(m)
		options, bits := clauses(m)
		switch v.Kind() {
		case tree.KindBlob, tree.KindNull:
		case tree.KindCharacter:
			options.CCSID = cmp.Or(options.CCSID, codepage.UTF8)
			clauses := functions.Clauses{CCSID: tree.Integer(int64(options.CCSID)), Encoding: tree.Integer(int64(options.Encoding))}
			v = m.made(functions.CastTo(&m.functions, []tree.Value{v}, functions.Target{Kind: tree.KindBlob}, clauses))
		default:
			fail(bip.BadArgument, "PARSE needs a BLOB or a CHARACTER, not %s", v.Kind())
		}
		m.worked(len(v.Text()))
		return parsing{v.Bytes(), options, bits&(functions.ParseImmediate|functions.ParseComplete) != 0}
	}
}

// into gives the data to a new field. If that fails, the field goes again.
func (p parsing) into(field *tree.Element, domain string, isNew bool) {
	err := parsers.Parse(field, cmp.Or(domain, field.Parser()), p.data, p.options)
	if err == nil && p.atOnce {
		err = field.Load()
	}
	if err != nil && isNew {
		field.Delete()
	}
	check(err)
}
