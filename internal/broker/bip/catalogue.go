package bip

// The numbers that the tree, the domains and ESQL raise. A node declares its own.
const (
	OutOfMemory         Number = 2106
	UnsupportedCodePage Number = 2132
	Unconvertible       Number = 2135
	NodeFailed          Number = 2230
	UnknownDomain       Number = 2310
	DatabaseFailed      Number = 2322
	WrongType           Number = 2328

	Syntax           Number = 2401
	IncompatibleType Number = 2420
	UnknownName      Number = 2432
	BadSubscript     Number = 2436
	DivideByZero     Number = 2450
	BadArgument      Number = 2453
	BadInterval      Number = 2463
	BadField         Number = 2498
	StatementFailed  Number = 2488
	CastFailed       Number = 2521
	UserThrown       Number = 2951
	FormatMismatch   Number = 3204

	NoSuchLabel Number = 4256

	XMLNotWellFormed  Number = 5004
	XMLParseFailed    Number = 5009
	XMLWriteFailed    Number = 5010
	JSONNotWellFormed Number = 5701
	JSONParseFailed   Number = 5705
	JSONWriteFailed   Number = 5706
	ParseFailed       Number = 5902
)

// These have no number of their own, and take that of any failed statement.
const (
	Overflow = StatementFailed
	Runaway  = StatementFailed
)

func (n Number) kind() Kind {
	switch {
	case n == DatabaseFailed:
		return Database
	case n == UserThrown:
		return User
	case n == CastFailed:
		return Cast
	case n == Unconvertible:
		return Conversion
	case n >= 5000 && n < 6000:
		return Parser
	}
	return Recoverable
}
