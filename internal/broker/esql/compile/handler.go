package compile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/esql/functions"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/esql/syntax"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// registers are what SQLCODE and its fellows give.
type registers struct {
	code, native int64
	state, text  string
}

var noError = &registers{state: "00000"}

var registerReaders = map[*functions.Function]func(*registers) tree.Value{
	functions.SQLCode:        func(r *registers) tree.Value { return tree.Integer(r.code) },
	functions.SQLNativeError: func(r *registers) tree.Value { return tree.Integer(r.native) },
	functions.SQLState:       func(r *registers) tree.Value { return tree.Character(r.state) },
	functions.SQLErrorText:   func(r *registers) tree.Value { return tree.Character(r.text) },
}

func registersOf(e *host.DatabaseError, origin string) *registers {
	r := &registers{code: -1, native: int64(e.NativeCode), state: origin + e.State, text: e.Text}
	if e.Warning {
		r.code = 1
	}
	return r
}

var impliedStates = map[bip.Number]string{bip.DivideByZero: "S22012", bip.CastFailed: "S22018", bip.NoSuchLabel: "SPS002"}

// describe gives the registers for an exception. The original error decides, not those that wrap it.
func describe(err error) *registers {
	if e, ok := errors.AsType[*host.DatabaseError](err); ok {
		return registersOf(e, "D")
	}
	original, state := innermost(err), ""
	if original.Kind == bip.User { // its first four inserts are the registers
		inserts := append(slices.Clip(original.Inserts), "", "", "", "")
		code, _ := strconv.ParseInt(inserts[0], 10, 64)
		native, _ := strconv.ParseInt(inserts[2], 10, 64)
		return &registers{code, native, inserts[1], inserts[3]}
	}
	for e, ok := errors.AsType[*bip.Exception](err); ok; e, ok = errors.AsType[*bip.Exception](e.Cause) {
		state = cmp.Or(e.State, impliedStates[e.Number], state)
	}
	return &registers{code: int64(original.Number), state: state, text: original.Text}
}

func innermost(err error) *bip.Exception {
	e, ok := errors.AsType[*bip.Exception](err)
	if !ok {
		return bip.New(bip.NodeFailed, "%v", err)
	}
	if _, nested := errors.AsType[*bip.Exception](e.Cause); nested {
		return innermost(e.Cause)
	}
	return e
}

// handling is the exception for which a handler is running.
type handling struct {
	err error
	at  *finding.Position
}

type handler struct {
	*syntax.Handler
	body statement
}

func (h *handler) takes(m *machine, state string) bool {
	return slices.ContainsFunc(h.States, func(s syntax.State) bool {
		if !s.Like {
			return s.Text == state
		}
		operands := []tree.Value{tree.Character(state), tree.Character(s.Text)}
		if s.Escape != "" {
			operands = append(operands, tree.Character(s.Escape))
		}
		return functions.Like.Scalar(&m.functions, operands).Bool()
	})
}

// guarded runs a statement of a scope that has handlers. It says if an EXIT handler has ended the scope.
func (m *machine) guarded(run statement, handlers []*handler) (o outcome, exits bool) {
	before, frames, arguments := m.activation, len(m.frames), len(m.arguments)
	err := func() (err error) {
		defer tree.Catch(&err)
		o = run(m)
		return nil
	}()
	if err == nil {
		return o, false
	}
	state := describe(err)
	i := slices.IndexFunc(handlers, func(h *handler) bool { return !m.doomed && h.takes(m, state.state) })
	if i < 0 {
		tree.Throw(err)
	}
	m.unwind(frames, arguments)
	m.activation = before
	m.handling, m.registers = &handling{err, m.at}, state
	m.step(stepsPerCheck) // a throw takes as long as many steps
	o = handlers[i].body(m)
	m.activation = before
	return o, handlers[i].Exit && o == onward
}

func resignal(m *machine) outcome {
	if m.handling == nil {
		fail(bip.StatementFailed, "RESIGNAL needs an exception, and no handler is running")
	}
	m.at = m.handling.at
	tree.Throw(m.handling.err)
	return onward
}
