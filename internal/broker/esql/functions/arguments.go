package functions

import (
	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// The SQLSTATE of each kind of failure, for handlers.
const (
	stateOverflow         = "S22003"
	stateDateFormat       = "S22007"
	stateDateOverflow     = "S22008"
	stateSubstring        = "S22011"
	stateIntervalOverflow = "S22015"
	stateCastText         = "S22018"
)

func failIn(state string, e *bip.Exception) {
	e.State = state
	tree.Throw(e)
}

func checkLength(bytes int64) {
	if bytes > MaxLength {
		fail(bip.OutOfMemory, "the value would be longer than the limit of %d bytes", MaxLength)
	}
}

// like returns s as a value of the same kind as the model, which is a string.
func like(model tree.Value, s string) tree.Value {
	switch model.Kind() {
	case tree.KindBlob:
		return tree.BlobOf(s)
	case tree.KindBit:
		return tree.Bit(s)
	}
	return tree.Character(s)
}

func wrongArgument(want string, got tree.Value) {
	fail(bip.BadArgument, "the argument must be %s, not %s; use CAST", want, got.Kind())
}

func text(v tree.Value) string {
	if v.Kind() != tree.KindCharacter {
		wrongArgument("CHARACTER", v)
	}
	return v.Text()
}

// sameString returns the content of v, which must be a string of the kind that model is.
func sameString(model, v tree.Value) string {
	if !model.Kind().IsString() {
		wrongArgument("CHARACTER, BLOB or BIT", model)
	}
	if v.Kind() != model.Kind() {
		wrongArgument(model.Kind().String(), v)
	}
	return v.Text()
}

func numeric(v tree.Value) tree.Value {
	if !v.Kind().IsNumeric() {
		wrongArgument("a number", v)
	}
	return v
}

const beyondAnyString = 2 * MaxLength

// count returns a position or a length, clamped so that sums of two cannot overflow.
func count(v tree.Value) int {
	return int(max(-beyondAnyString, min(Cast(v, tree.KindInteger).Int(), beyondAnyString)))
}
