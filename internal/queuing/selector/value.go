package selector

// A kind is the type of a value. Of an expression, nullKind means that only the
// message can tell.
type kind uint8

const (
	nullKind kind = iota
	booleanKind
	integerKind
	floatKind
	stringKind
	bytesKind
)

func (k kind) String() string {
	return [...]string{"a property", "a condition", "a number", "a number", "a string", "a byte string"}[k]
}

func (k kind) isNumber() bool { return k == integerKind || k == floatKind }

// like reports whether values of the two kinds can be compared.
func (k kind) like(other kind) bool { return k == other || k.isNumber() && other.isNumber() }

// A value's unused fields are zero, so == compares two of one kind.
type value struct {
	kind    kind
	integer int64 // of a boolean, 0 or 1
	float   float64
	text    string // of a byte string, its bytes
}

// The three truth values. Unknown is NULL.
var (
	unknown = value{}
	isFalse = value{kind: booleanKind}
	isTrue  = value{kind: booleanKind, integer: 1}
)

func boolean(b bool) value {
	if b {
		return isTrue
	}
	return isFalse
}

func integer[T ~int8 | ~int16 | ~int32 | ~int64](n T) value {
	return value{kind: integerKind, integer: int64(n)}
}

func float(f float64) value { return value{kind: floatKind, float: f} }
func text(s string) value   { return value{kind: stringKind, text: s} }
func bytes(b []byte) value  { return value{kind: bytesKind, text: string(b)} }

func (v value) asFloat() float64 {
	if v.kind == integerKind {
		return float64(v.integer)
	}
	return v.float
}

func not(v value) value {
	if v.kind != booleanKind {
		return unknown
	}
	return boolean(v == isFalse)
}

// join is AND if decisive is false, and OR if it is true.
func join(decisive, a, b value) value {
	switch {
	case a == decisive || b == decisive:
		return decisive
	case a.kind == booleanKind && b.kind == booleanKind:
		return a
	}
	return unknown
}

// compare applies one of the six comparisons. Only numbers have an order, and
// values of unlike kinds are neither equal nor unequal.
func compare(operator string, a, b value) value {
	switch {
	case a.kind == nullKind || b.kind == nullKind:
		return unknown
	case !a.kind.like(b.kind):
		return isFalse
	case a.kind == floatKind || b.kind == floatKind:
		return boolean(compareNumbers(operator, a.asFloat(), b.asFloat()))
	case a.kind == integerKind:
		return boolean(compareNumbers(operator, a.integer, b.integer))
	}
	return boolean(operator == "=" && a == b || operator == "<>" && a != b)
}

func compareNumbers[T int64 | float64](operator string, a, b T) bool {
	switch operator {
	case "=":
		return a == b
	case "<>":
		return a != b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	}
	return a >= b
}

// calculate does arithmetic as Java does, but an integer divided by zero is unknown.
func calculate(operator string, a, b value) value {
	switch {
	case !a.kind.isNumber() || !b.kind.isNumber():
		return unknown
	case a.kind == floatKind || b.kind == floatKind:
		return float(calculateNumbers(operator, a.asFloat(), b.asFloat()))
	case operator == "/" && b.integer == 0:
		return unknown
	}
	return integer(calculateNumbers(operator, a.integer, b.integer))
}

func calculateNumbers[T int64 | float64](operator string, a, b T) T {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	return a / b
}
