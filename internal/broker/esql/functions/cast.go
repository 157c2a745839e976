package functions

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// A Target is a data type as CAST or DECLARE names it.
type Target struct {
	Kind             tree.Kind
	Precision, Scale int            // of a DECIMAL; a Precision of 0 means none
	Qualifier        tree.Qualifier // of an INTERVAL; a variable may have none
}

// Clauses are the optional parts of a CAST. One that is not given is NULL.
type Clauses struct{ CCSID, Encoding, Format tree.Value }

// CastTo is CAST(sources AS to ...), and assignment to a variable of that type.
func CastTo(_ *Context, sources []tree.Value, to Target, with Clauses) tree.Value {
	v := sources[0]
	switch {
	case len(sources) > 1 || !with.Format.IsNull():
		castFailed(v, to.Kind.String())
	case to.Precision > 0:
		return CastDecimal(v, to.Precision, to.Scale)
	case !with.CCSID.IsNull() || !with.Encoding.IsNull():
		return CastEncoded(v, to.Kind, with.CCSID, with.Encoding)
	}
	return Cast(v, to.Kind)
}

// Cast is CAST(v AS kind). Assignment to a variable converts in the same way.
func Cast(v tree.Value, kind tree.Kind) tree.Value {
	if v.Kind() == kind || v.IsNull() {
		return v
	}
	result, ok := convert(v, kind)
	if !ok {
		castFailed(v, kind.String())
	}
	return result
}

func castFailed(v tree.Value, target string) {
	const shown = 64
	if isString(v) && len(v.Text()) > shown {
		v = like(v, strings.ToValidUTF8(v.Text()[:shown], "")+"...")
	}
	quoted := v.String()
	if v.Kind() == tree.KindCharacter {
		quoted = "'" + quoted + "'"
	}
	fail(bip.CastFailed, "the %s value %s cannot be cast to %s", v.Kind(), quoted, target)
}

func convert(v tree.Value, kind tree.Kind) (tree.Value, bool) {
	switch from := v.Kind(); {
	case kind == tree.KindCharacter:
		if from == tree.KindBlob {
			checkLength(2 * int64(len(v.Text())))
		}
		return tree.Character(v.String()), true
	case from == tree.KindCharacter:
		return parse(v.Text(), kind)
	case from.IsNumeric() && kind == tree.KindFloat:
		return tree.Float(toFloat(v)), true
	case from == tree.KindInteger && kind == tree.KindDecimal:
		return tree.SmallDecimal(v.Int(), 0), true
	case from == tree.KindFloat && kind == tree.KindDecimal:
		return tree.Decimal(toDecimal(v)), true
	case from == tree.KindFloat && kind == tree.KindInteger: // IBM truncates a FLOAT, but rounds a DECIMAL
		return tree.Integer(int64(v.Float())), v.Float() >= -1<<63 && v.Float() < 1<<63
	case from == tree.KindDecimal && kind == tree.KindInteger:
		n, err := toDecimal(rescale(v, 0, apd.RoundHalfEven)).Int64()
		return tree.Integer(n), err == nil
	case from == tree.KindInteger && kind == tree.KindBlob:
		return tree.Blob(binary.BigEndian.AppendUint64(nil, uint64(v.Int()))), true
	case from == tree.KindBlob && kind == tree.KindInteger && len(v.Text()) == 8:
		return tree.Integer(int64(binary.BigEndian.Uint64(v.Bytes()))), true
	case from.IsDatetime() && kind.IsDatetime():
		return convertDatetime(v, kind)
	}
	return null, false
}

func parse(s string, kind tree.Kind) (tree.Value, bool) {
	s = strings.TrimSpace(s)
	switch kind {
	case tree.KindInteger:
		n, err := strconv.ParseInt(s, 10, 64)
		return tree.Integer(n), err == nil
	case tree.KindDecimal:
		return tree.ParseDecimal(s)
	case tree.KindFloat:
		f, err := strconv.ParseFloat(s, 64)
		return tree.Float(f), err == nil && strings.Trim(s, "0123456789+-.eE") == ""
	case tree.KindBoolean:
		isTrue := strings.EqualFold(s, "TRUE")
		if isTrue || strings.EqualFold(s, "FALSE") {
			return tree.Boolean(isTrue), true
		}
		return null, strings.EqualFold(s, "UNKNOWN")
	case tree.KindBlob:
		data, err := hex.DecodeString(unwrapLiteral(s, "X"))
		return tree.Blob(data), err == nil
	}
	return tree.ParseDatetime(kind, unwrapLiteral(s, kind.String()))
}

// unwrapLiteral takes DATE '2024-01-31' to 2024-01-31, and leaves other text alone.
func unwrapLiteral(s, keyword string) string {
	before, inner, _ := strings.Cut(s, "'")
	if inner, closed := strings.CutSuffix(inner, "'"); closed && strings.EqualFold(strings.TrimSpace(before), keyword) {
		return inner
	}
	return s
}

func isTimeOfDay(k tree.Kind) bool { return k == tree.KindTime || k == tree.KindGMTTime }

func isGMT(k tree.Kind) bool { return k == tree.KindGMTTime || k == tree.KindGMTTimestamp }

// convertDatetime moves between local time and GMT. A time of day is taken to be today's.
func convertDatetime(v tree.Value, kind tree.Kind) (tree.Value, bool) {
	from := v.Kind()
	if from == tree.KindDate && isTimeOfDay(kind) || isTimeOfDay(from) && kind == tree.KindDate {
		return null, false
	}
	zone := time.UTC
	if isGMT(from) != isGMT(kind) && !isGMT(from) {
		zone = time.Local
	}
	t := v.Time()
	year, month, day := t.Date()
	if isTimeOfDay(from) {
		year, month, day = time.Now().Date()
	}
	t = time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	if isGMT(from) {
		t = t.Local()
	}
	return tree.Datetime(kind, t), true
}

// CastDecimal is CAST(v AS DECIMAL(precision, scale)). Halves round to even.
func CastDecimal(v tree.Value, precision, scale int) tree.Value {
	if v.IsNull() {
		return null
	}
	result := rescale(Cast(v, tree.KindDecimal), int32(scale), apd.RoundHalfEven)
	if toDecimal(result).NumDigits() > int64(precision) {
		castFailed(v, "DECIMAL("+strconv.Itoa(precision)+","+strconv.Itoa(scale)+")")
	}
	return result
}

// CastEncoded is CAST(v AS kind CCSID ccsid ENCODING encoding), either of which may be NULL.
func CastEncoded(v tree.Value, kind tree.Kind, ccsid, encoding tree.Value) tree.Value {
	decode := v.Kind() == tree.KindBlob && kind == tree.KindCharacter
	encode := v.Kind() == tree.KindCharacter && kind == tree.KindBlob
	if !decode && !encode {
		if v.Kind() != kind && !v.IsNull() && (v.Kind() == tree.KindBlob || kind == tree.KindBlob) {
			castFailed(v, kind.String()+" with a CCSID or ENCODING")
		}
		return Cast(v, kind)
	}
	if ccsid.IsNull() && encoding.IsNull() {
		fail(bip.CastFailed, "the CCSID is NULL or missing")
	}
	if ccsid.IsNull() {
		ccsid = tree.Integer(codepage.UTF8)
	}
	page, err := codepage.Lookup(int32Of(ccsid), int32Of(encoding))
	check(bip.FromCodePage(err))
	if decode {
		s, err := page.Decode(v.Bytes())
		check(bip.FromCodePage(err))
		return tree.Character(s)
	}
	data, err := page.Encode(nil, v.Text())
	check(bip.FromCodePage(err))
	return tree.Blob(data)
}

func int32Of(v tree.Value) int32 {
	n := Cast(v, tree.KindInteger).Int()
	if n != int64(int32(n)) {
		castFailed(v, "a CCSID or ENCODING")
	}
	return int32(n)
}
