package compile

import (
	"sync"
	"sync/atomic"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// MaxEvalLength is the longest text that EVAL compiles.
const MaxEvalLength = 1 << 20

// An EVAL keeps the first texts that it meets, since most see the same few again and again.
const (
	keptTexts    = 128
	longestKept  = 2 << 10
	stepsPerByte = 4
)

// An evaluator compiles the texts of one EVAL, into code of the type T.
type evaluator[T any] struct {
	outer    compiler
	at       *finding.Position
	text     expression
	generate func(*compiler, syntax.Expr, []syntax.Stmt) T

	kept  sync.Map // by node and text, since a node's host decides what the text may use
	count atomic.Int32
}

type evaluated[T any] struct {
	code    T
	nesting int
}

type evalKey struct {
	node *Node
	text string
}

func newEvaluator[T any](c *compiler, at *finding.Position, text syntax.Expr,
	generate func(*compiler, syntax.Expr, []syntax.Stmt) T,
) *evaluator[T] {
	outer := compiler{Bindings: c.Bindings, program: c.program, returns: c.returns}
	return &evaluator[T]{outer: outer, at: at, text: c.converted(text, tree.KindCharacter), generate: generate}
}

// run calls use with the code of the text, unless that is NULL. The code runs in
// the frame of the EVAL, and its errors have the position of the EVAL's statement.
func (e *evaluator[T]) run(m *machine, use func(T)) {
	text := e.text(m)
	if text.IsNull() {
		return
	}
	compiled, at := e.compile(m, text.Text()), m.at
	defer func() { m.at = at }()
	m.push(0, compiled.nesting)
	m.depth++
	use(compiled.code)
	m.depth--
	m.pop()
}

func (e *evaluator[T]) compile(m *machine, text string) evaluated[T] {
	if kept, ok := e.kept.Load(evalKey{m.node, text}); ok {
		return kept.(evaluated[T])
	}
	if len(text) > MaxEvalLength {
		fail(bip.BadArgument, "the text of EVAL is longer than the limit of %d bytes", MaxEvalLength)
	}
	m.step(stepsPerCheck + stepsPerByte*len(text))
	text = lasting(tree.Character(text)).Text()

	var findings finding.List
	var value syntax.Expr
	var statements []syntax.Stmt
	if _, isStatement := any(*new(T)).(statement); isStatement {
		statements = syntax.ParseStatements("", text, &findings)
	} else {
		value = syntax.ParseExpression("", text, &findings)
	}
	c := e.outer
	if len(findings) == 0 {
		bindings, unit := c.Sites[e.at].Resolve(value, statements)
		c.Bindings, findings = bindings, unmet(unit.Reach(), &m.node.host)
	}
	if len(findings) > 0 {
		fail(bip.Syntax, "EVAL cannot run %q: %s", text, findings[0].Error())
	}
	compiled := evaluated[T]{code: e.generate(&c, value, statements)}
	if compiled.nesting = c.deepest; len(text) <= longestKept && e.count.Load() < keptTexts {
		e.count.Add(1)
		e.kept.Store(evalKey{m.node, text}, compiled)
	}
	return compiled
}

func (c *compiler) evalItem(call *syntax.Call) itemExpression {
	e := newEvaluator(c, call.Pos(), call.Arguments[0], func(c *compiler, e syntax.Expr, _ []syntax.Stmt) itemExpression { return c.item(e) })
	return func(m *machine) (result item) {
		e.run(m, func(code itemExpression) { result = code(m) })
		return result
	}
}

func (c *compiler) evalList(call *syntax.Call) listExpression {
	e := newEvaluator(c, call.Pos(), call.Arguments[0], func(c *compiler, e syntax.Expr, _ []syntax.Stmt) listExpression { return c.list(e) })
	return func(m *machine, yield func(item) bool) {
		e.run(m, func(code listExpression) { code(m, yield) })
	}
}

func (c *compiler) evalStatement(s *syntax.Eval) statement {
	e := newEvaluator(c, s.Pos(), s.Text, func(c *compiler, _ syntax.Expr, body []syntax.Stmt) statement { return c.block(body, nil) })
	return func(m *machine) (o outcome) {
		e.run(m, func(code statement) { o = code(m) })
		return o
	}
}
