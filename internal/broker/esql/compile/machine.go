package compile

import (
	"context"
	"sync"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// The limits of one run of a module. Its context limits its time.
const (
	// MaxSteps counts turns of loops, calls, and each 256 bytes that functions produce.
	MaxSteps = 100_000_000
	// MaxCallDepth is how deeply routines may call each other.
	MaxCallDepth = 500
)

const (
	bytesPerStep  = 256
	stepsPerCheck = 64
	readsPerWrite = 64   // a function often reads little of a long argument
	bytesPerLevel = 1024 // generous
	bytesPerSlot  = 64
	stackChunk    = 256
)

// A slot holds a variable: a value, or a reference.
type slot struct {
	value tree.Value
	reference
	state uint8 // of a global
}

type reference struct {
	field    *tree.Element
	moved    bool // LASTMOVE
	readOnly bool // the field is in an input tree
}

// pointAt makes a successful move.
func (r *reference) pointAt(field *tree.Element) {
	field.Pin()
	r.field, r.moved = field, true
}

// The states of a global, which is initialised when it is first used.
const (
	unset = iota
	initialising
	ready
)

// A machine is the state of one run.
type machine struct {
	ctx       context.Context
	in, out   tree.Assembly
	arena     *tree.Arena
	propagate func(terminal string) error
	functions functions.Context

	globals   []slot
	frame     []slot
	stack     []slot       // unused slots; frames never move, so pointers to slots stay good
	arguments []tree.Value // of the built-in functions being called
	depth     int

	at     *finding.Position // of the running statement
	result tree.Value        // of the routine that is returning
	target syntax.Stmt       // of the LEAVE or ITERATE in progress

	steps, nextCheck, maxSteps int
	bytes                      int // handled since they last made up a step

	// Variables and large intermediate values count towards the arena's limit.
	charged   int
	temporary int // the part of charged that the running statement will give back
}

var machines = sync.Pool{New: func() any {
	m := &machine{stack: make([]slot, stackChunk)}
	m.functions.Worked = m.worked
	return m
}}

// A Module is a compiled compute module.
type Module struct {
	Schema, Name string
	// MaxSteps is the limit on steps, which starts as the constant of that name.
	MaxSteps int

	at        finding.Position
	globals   int
	variables []func(*machine) *slot
	main      *routine
}

// Run calls Main, and reports whether it returned TRUE.
func (mod *Module) Run(ctx context.Context, in, out *tree.Assembly, propagate func(string) error) (bool, error) {
	m := machines.Get().(*machine)
	m.ctx, m.in, m.out, m.arena, m.propagate = ctx, *in, *out, in.Message.Arena(), propagate
	m.at, m.maxSteps, m.nextCheck = &mod.at, mod.MaxSteps, stepsPerCheck
	if cap(m.globals) < mod.globals {
		m.globals = make([]slot, mod.globals)
	}
	m.globals = m.globals[:mod.globals]

	result, err := mod.run(m)
	m.arena.Charge(-m.charged)
	if err != nil { // the machine's stack is in disorder, so it is not used again
		return false, bip.New(bip.StatementFailed, "a statement of the module %s failed", mod.Name).At(*m.at).Because(err)
	}
	clear(m.globals)
	*m = machine{globals: m.globals, stack: m.stack, arguments: m.arguments, functions: functions.Context{Worked: m.functions.Worked}}
	machines.Put(m)
	return result.Bool(), nil
}

func (mod *Module) run(m *machine) (result tree.Value, err error) {
	defer tree.Catch(&err)
	for _, variable := range mod.variables {
		variable(m)
	}
	frame := m.push(mod.main.frameSize)
	result = m.call(mod.main, frame)
	m.pop(frame)
	return result, nil
}

func fail(number bip.Number, format string, args ...any) {
	tree.Throw(bip.New(number, format, args...))
}

// begin marks the start of a statement, or of a condition that is tried again.
func (m *machine) begin(at *finding.Position) {
	m.at = at
	if m.temporary != 0 {
		m.charge(-m.temporary)
		m.temporary = 0
	}
}

func (m *machine) charge(bytes int) {
	m.arena.Charge(bytes)
	m.charged += bytes
}

func (m *machine) assign(s *slot, v tree.Value) {
	if change := len(v.Text()) - len(s.value.Text()); change != 0 {
		m.charge(change)
	}
	s.value = v
}

// made accounts for a value that an operator or a function has produced.
func (m *machine) made(v tree.Value) tree.Value {
	if n := len(v.Text()); n >= bytesPerStep {
		m.charge(n)
		m.temporary += n
		m.worked(n)
	}
	return v
}

func (m *machine) worked(bytes int) {
	if m.bytes += bytes; m.bytes >= bytesPerStep {
		m.step(m.bytes / bytesPerStep)
		m.bytes %= bytesPerStep
	}
}

func (m *machine) step(n int) {
	if m.steps += n; m.steps >= m.nextCheck {
		m.check()
	}
}

func (m *machine) check() {
	m.nextCheck = m.steps + stepsPerCheck
	if m.ctx.Err() != nil {
		tree.Throw(context.Cause(m.ctx))
	}
	if m.steps > m.maxSteps {
		fail(bip.Runaway, "the module took more than the limit of %d steps; look for a loop that does not end", m.maxSteps)
	}
}

func (m *machine) push(size int) []slot {
	if size > len(m.stack) {
		m.stack = make([]slot, max(size, stackChunk))
	}
	frame := m.stack[:size]
	m.stack = m.stack[size:]
	return frame
}

// pop frees the frame that was pushed last.
func (m *machine) pop(frame []slot) {
	held := 0
	for i := range frame {
		held += len(frame[i].value.Text())
	}
	m.charge(-held)
	clear(frame)
	m.stack = frame[:cap(frame)]
}

func (m *machine) call(r *routine, frame []slot) tree.Value {
	if m.depth++; m.depth > MaxCallDepth {
		fail(bip.Runaway, "calls are nested deeper than the limit of %d; look for recursion that does not end", MaxCallDepth)
	}
	m.step(1)
	// Modules that propagate to each other share one stack, which must not overflow.
	stack := r.nesting*bytesPerLevel + len(frame)*bytesPerSlot
	m.charge(stack)
	caller, at, temporary := m.frame, m.at, m.temporary
	m.frame, m.temporary = frame, 0
	var result tree.Value
	if r.body(m) == returning {
		result = m.result
	}
	m.begin(at)
	m.frame, m.temporary = caller, temporary
	m.depth--
	m.charge(-stack)
	return m.made(result)
}
