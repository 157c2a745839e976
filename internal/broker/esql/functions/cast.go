package functions

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/pattern"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/codepage"
)

// A Target is a data type as CAST or DECLARE names it.
type Target struct {
	Kind             tree.Kind
	Precision, Scale int            // of a DECIMAL; a Precision of 0 means none
	Qualifier        tree.Qualifier // of an INTERVAL; a variable may have none
}

func (t Target) String() string {
	switch {
	case t.Precision > 0:
		return fmt.Sprintf("%s(%d,%d)", t.Kind, t.Precision, t.Scale)
	case t.hasQualifier():
		return t.Kind.String() + " " + t.Qualifier.String()
	}
	return t.Kind.String()
}

func (t Target) hasQualifier() bool { return t.Qualifier != tree.Qualifier{} }

// Clauses are the optional parts of a CAST. One that is not given is NULL.
type Clauses struct{ CCSID, Encoding, Format tree.Value }

func (w *Clauses) hasCodePage() bool { return !w.CCSID.IsNull() || !w.Encoding.IsNull() }

// Assign is CAST(v AS to) without clauses, which is how a variable takes a value.
func Assign(c *Context, v tree.Value, to Target) tree.Value {
	if v.IsNull() || to.Kind == tree.KindNull {
		return v
	}
	return cast(c, v, to)
}

// Cast is Assign where the time of day does not matter.
func Cast(v tree.Value, kind tree.Kind) tree.Value {
	if v.Kind() == kind || v.IsNull() {
		return v
	}
	return cast(nil, v, Target{Kind: kind})
}

// CastTo is CAST(sources AS to ...).
// As in IBM's broker, a clause that means nothing to the two types has no effect.
func CastTo(c *Context, sources []tree.Value, to Target, with Clauses) tree.Value {
	if len(sources) > 1 {
		return assemble(sources, to)
	}
	v := sources[0]
	from, formatted := v.Kind(), !with.Format.IsNull()
	switch {
	case v.IsNull():
		return null
	case formatted && from.IsString() && hasPatterns(to.Kind):
		if from != tree.KindCharacter {
			v = decode(v, &with)
		}
		v = parseFormatted(v, to, text(with.Format))
	case formatted && to.Kind.IsString() && hasPatterns(from):
		if v = formatValue(v, text(with.Format)); to.Kind != tree.KindCharacter {
			v = encode(v, &with)
		}
	case !with.hasCodePage() || from == to.Kind || !from.IsString() || !to.Kind.IsString():
	case to.Kind == tree.KindCharacter:
		v = decode(v, &with)
	case from == tree.KindCharacter:
		v = encode(v, &with)
	}
	return cast(c, v, to)
}

func cast(c *Context, v tree.Value, to Target) tree.Value {
	result, ok := convert(c, v, to)
	if ok && to.Precision > 0 && result.IsFinite() {
		result, ok = withScale(result, int32(to.Scale), apd.RoundHalfEven)
		ok = ok && result.Decimal(new(apd.Decimal)).NumDigits() <= int64(to.Precision)
		if !ok {
			failIn(stateOverflow, castError(v, to))
		}
	}
	if !ok {
		castFailed(v, to)
	}
	return result
}

// shown is a value as an error quotes it.
func shown(v tree.Value) string {
	const most = 64
	if v.Kind().IsString() && len(v.Text()) > most {
		if v.Kind() == tree.KindCharacter {
			return "'" + strings.ToValidUTF8(v.Text()[:most], "") + "...'"
		}
		return like(v, v.Text()[:most]).String() + "..."
	}
	if v.Kind() == tree.KindCharacter {
		return "'" + v.Text() + "'"
	}
	return v.String()
}

func castError(v tree.Value, to Target) *bip.Exception {
	return bip.New(bip.CastFailed, "the %s value %s cannot be cast to %s", v.Kind(), shown(v), to)
}

func castFailed(v tree.Value, to Target) {
	e, state := castError(v, to), stateCastText
	switch fromText := v.Kind() == tree.KindCharacter; {
	case fromText && to.Kind.IsDatetime():
		state = stateDateFormat
	case fromText && to.Kind == tree.KindInterval:
		e.Cause = bip.New(bip.BadInterval, "write the text as in an INTERVAL literal, such as 1 02:30 for DAY TO MINUTE")
	case v.Kind().IsNumeric() && to.Kind.IsNumeric():
		state = stateOverflow
	}
	failIn(state, e)
}

func convert(c *Context, v tree.Value, to Target) (tree.Value, bool) {
	switch from, kind := v.Kind(), to.Kind; {
	case from == kind && !to.hasQualifier():
		return v, true
	case kind == tree.KindCharacter:
		if from == tree.KindBlob {
			checkLength(2 * int64(len(v.Text())))
		}
		return tree.Character(v.String()), true
	case from == tree.KindCharacter:
		return parse(strings.TrimSpace(v.Text()), to)
	case kind == tree.KindInterval:
		return toInterval(v, to.Qualifier)
	case from == tree.KindInterval && kind.IsNumeric() && v.Qualifier().From == v.Qualifier().To:
		unit := tree.Integer(v.Qualifier().To.Size())
		if kind == tree.KindInteger { // a second that has not ended does not count
			return Divide(tree.Integer(v.Int()), unit), true
		}
		return convert(c, Divide(tree.SmallDecimal(v.Int(), 0), unit), to)
	case from.IsNumeric() && kind.IsNumeric():
		return convertNumber(v, kind)
	case from.IsDatetime() && kind.IsDatetime():
		return convertDatetime(v, kind, c.now())
	}
	return convertBinary(v, to.Kind)
}

func convertNumber(v tree.Value, kind tree.Kind) (tree.Value, bool) {
	switch {
	case kind == tree.KindFloat:
		return tree.Float(toFloat(v)), true
	case kind == tree.KindDecimal:
		return tree.Decimal(toDecimal(v)), true
	case v.Kind() == tree.KindFloat: // IBM truncates a FLOAT, but rounds a DECIMAL
		return tree.Integer(int64(v.Float())), v.Float() >= -1<<63 && v.Float() < 1<<63
	}
	whole, ok := withScale(v, 0, apd.RoundHalfEven)
	n, _, small := whole.Small()
	return tree.Integer(n), ok && (small || n == math.MinInt64)
}

// convertBinary moves between INTEGER, BLOB and BIT. The most significant bit comes first.
func convertBinary(v tree.Value, kind tree.Kind) (tree.Value, bool) {
	data := v.Bytes()
	switch from := v.Kind(); {
	case from == tree.KindInteger:
		data = binary.BigEndian.AppendUint64(nil, uint64(v.Int()))
	case from == tree.KindBit && len(data)%8 == 0:
		packed := make([]byte, len(data)/8)
		for i, digit := range data {
			packed[i/8] = packed[i/8]<<1 | digit&1
		}
		data = packed
	case from != tree.KindBlob:
		return null, false
	}
	switch {
	case kind == tree.KindInteger && len(data) == 8:
		return tree.Integer(int64(binary.BigEndian.Uint64(data))), true
	case kind == tree.KindBit:
		checkLength(8 * int64(len(data)))
		var digits strings.Builder
		digits.Grow(8 * len(data))
		for i := range 8 * len(data) {
			digits.WriteByte('0' + data[i/8]>>(7-i%8)&1)
		}
		return tree.Bit(digits.String()), true
	}
	return tree.Blob(data), kind == tree.KindBlob
}

// parse reads a literal of the type, or the quoted part of one.
func parse(s string, to Target) (tree.Value, bool) {
	switch to.Kind {
	case tree.KindInteger:
		if len(s) > 2 && strings.EqualFold(s[:2], "0x") {
			n, err := strconv.ParseUint(s[2:], 16, 64)
			return tree.Integer(int64(n)), err == nil
		}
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
	case tree.KindBit:
		return tree.ParseBit(unwrapLiteral(s, "B"))
	case tree.KindInterval:
		return parseInterval(s, to.Qualifier)
	}
	return tree.ParseDatetime(to.Kind, unwrapLiteral(s, to.Kind.String()))
}

// unwrapLiteral takes DATE '2024-01-31' to 2024-01-31, and leaves other text alone.
func unwrapLiteral(s, keyword string) string {
	before, inner, _ := strings.Cut(s, "'")
	if inner, closed := strings.CutSuffix(inner, "'"); closed && strings.EqualFold(strings.TrimSpace(before), keyword) {
		return inner
	}
	return s
}

// page returns the code page of a CAST: UTF-8 and big-endian, unless it says otherwise.
func (w *Clauses) page() codepage.Page {
	page, err := codepage.Lookup(int32Of(w.CCSID), int32Of(w.Encoding))
	check(bip.FromCodePage(err))
	return page
}

func int32Of(v tree.Value) int32 {
	n := Cast(v, tree.KindInteger).Int()
	if n < math.MinInt32 || n > math.MaxInt32 {
		fail(bip.CastFailed, "%d is not a CCSID or an ENCODING", n)
	}
	return int32(n)
}

func decode(v tree.Value, with *Clauses) tree.Value {
	s, err := with.page().Decode(Cast(v, tree.KindBlob).Bytes())
	check(bip.FromCodePage(err))
	checkLength(int64(len(s)))
	return tree.Character(s)
}

func encode(v tree.Value, with *Clauses) tree.Value {
	page := with.page()
	if page.IsUTF8() {
		return tree.BlobOf(v.Text())
	}
	data, err := page.Encode(nil, v.Text())
	check(bip.FromCodePage(err))
	checkLength(int64(len(data)))
	return tree.Blob(data)
}

func hasPatterns(k tree.Kind) bool { return k.IsNumeric() || k.IsDatetime() }

// compiled returns a pattern, or throws what is wrong with it.
func compiled[P any](compile func(string) (*P, error), source string) *P {
	p, err := compile(source)
	if err != nil {
		fail(bip.CastFailed, "the FORMAT %s is not valid: %v", shown(tree.Character(source)), err)
	}
	return p
}

func formatValue(v tree.Value, source string) tree.Value {
	if v.Kind().IsDatetime() {
		return tree.Character(compiled(pattern.CompileDatetime, source).Format(v))
	}
	p := compiled(pattern.CompileNumber, source)
	if !v.IsFinite() {
		return tree.Character(v.String())
	}
	s, err := p.Format(toDecimal(v))
	if err != nil {
		overflow(tree.KindDecimal)
	}
	return tree.Character(s)
}

func parseFormatted(v tree.Value, to Target, source string) (result tree.Value) {
	var err error
	state := stateCastText
	if to.Kind.IsDatetime() {
		state = stateDateFormat
		result, err = compiled(pattern.CompileDatetime, source).Parse(v.Text(), to.Kind)
	} else {
		result, err = compiled(pattern.CompileNumber, source).Parse(v.Text())
	}
	if err != nil {
		cause := bip.New(bip.FormatMismatch, "%s does not match the FORMAT %s: %v", shown(v), shown(tree.Character(source)), err)
		failIn(state, castError(v, to).Because(cause))
	}
	return result
}
