package syntax

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

func (p *parser) number(sign string) tree.Value {
	t := p.next()
	switch text := strings.ToUpper(t.text); {
	case strings.HasPrefix(text, "0X"):
		if n, err := strconv.ParseUint(text[2:], 16, 64); err == nil {
			return tree.Integer(int64(n))
		}
	case strings.Contains(text, "E"):
		if f, err := strconv.ParseFloat(sign+text, 64); err == nil {
			return tree.Float(f)
		}
	default:
		if n, err := strconv.ParseInt(sign+text, 10, 64); err == nil {
			return tree.Integer(n)
		}
		if v, ok := tree.ParseDecimal(sign + text); ok {
			return v
		}
	}
	p.fail(t.at, "%s is not a number that ESQL can hold", t)
	return tree.Value{}
}

// typedLiteral parses X'00', DATE '2024-01-31' and their like, or returns nil.
func (p *parser) typedLiteral() Expr {
	at, key := p.node(), p.tokens[0].key
	kind := scalarTypes[key]
	if kind == tree.KindInterval {
		return p.intervalLiteral()
	}
	if p.peek(1).kind != stringLiteral || key != "X" && key != "B" && kind != tree.KindDecimal && !kind.IsDatetime() {
		return nil
	}
	p.next()
	var v tree.Value
	var ok bool
	switch text := p.text(); key {
	case "X":
		data, err := hex.DecodeString(text)
		if v = tree.Blob(data); err != nil {
			p.fail(at.At, "a BLOB literal needs an even number of hexadecimal digits")
		}
	case "B":
		if v, ok = tree.ParseBit(text); !ok {
			p.fail(at.At, "a BIT literal has only the digits 0 and 1")
		}
	case "DECIMAL", "DEC":
		if v, ok = tree.ParseDecimalLiteral(text); !ok {
			p.fail(at.At, "'%s' is not a valid DECIMAL", text)
		}
	default:
		if v, ok = tree.ParseDatetime(kind, text); !ok {
			p.fail(at.At, "'%s' is not a valid %s", text, key)
		}
	}
	return &Literal{at, v}
}

func (p *parser) intervalLiteral() Expr {
	at, sign, length := p.node(), p.peek(1).key, 1
	if sign == "+" || sign == "-" {
		length = 2
	}
	if p.peek(length).kind != stringLiteral {
		return nil
	}
	p.tokens = p.tokens[length:]
	text := p.text()
	q, ok := p.qualifier()
	if !ok {
		p.expected("a unit such as DAY", intervalUnits...)
	}
	v, ok := tree.ParseInterval(text, q)
	if !ok {
		p.fail(at.At, "'%s' is not a valid INTERVAL %s", text, q)
	}
	if sign == "-" {
		v = functions.Negate(v)
	}
	return &Literal{at, v}
}
