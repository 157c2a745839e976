package mq

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// XA is a connection's side of two-phase commit, as X/Open's XA specification
// describes a resource manager. Between Start and End, the connection's puts and
// gets with Syncpoint belong to a branch of a global transaction, and its Commit
// and Backout fail with ErrEnvironment. After End, any connection may finish
// the branch.
//
// A call that fails returns an *XAError.
type XA interface {
	// Start makes a new branch with XANoFlags, or takes up one that has ended with
	// XAJoin, or one that is suspended with XAResume.
	Start(ctx context.Context, xid XID, flags XAFlags) error

	// End leaves the branch, with XASuccess, XASuspend or XAFail. After XAFail
	// the branch can only be rolled back. A branch that is not prepared is rolled
	// back when the last connection to have worked in it closes.
	End(ctx context.Context, xid XID, flags XAFlags) error

	// Prepare returns when the branch is on disk and will outlive any crash, with
	// its gets held and its puts hidden. A branch that did nothing is read-only,
	// and is over.
	Prepare(ctx context.Context, xid XID) (readOnly bool, err error)

	// Commit commits a prepared branch, or with onePhase one that has only ended,
	// and returns when that is on disk.
	Commit(ctx context.Context, xid XID, onePhase bool) error

	// Rollback is Conn.Backout for a branch, prepared or not.
	Rollback(ctx context.Context, xid XID) error

	// Recover returns the branches that are prepared, and those that an
	// administrator has resolved and that are not yet forgotten.
	Recover(ctx context.Context) ([]XID, error)

	// Forget discards the record of a branch that an administrator has resolved.
	Forget(ctx context.Context, xid XID) error
}

// An XID names a branch of a global transaction. The ids are bytes, held in
// strings so that XIDs can be compared.
type XID struct {
	Format int32  // any but -1, which is the null XID
	Global string // gtrid: 1 to MaxXIDPart bytes
	Branch string // bqual: up to MaxXIDPart bytes
}

// MaxXIDPart is XA's MAXGTRIDSIZE and MAXBQUALSIZE.
const MaxXIDPart = 64

// String gives the format and both ids in hexadecimal, with hyphens between them.
func (x XID) String() string { return fmt.Sprintf("%08X-%X-%X", uint32(x.Format), x.Global, x.Branch) }

// ParseXID is the inverse of String.
func ParseXID(text string) (XID, error) {
	if parts := strings.Split(text, "-"); len(parts) == 3 {
		format, formatErr := strconv.ParseUint(parts[0], 16, 32)
		global, globalErr := hex.DecodeString(parts[1])
		branch, branchErr := hex.DecodeString(parts[2])
		if errors.Join(formatErr, globalErr, branchErr) == nil {
			return XID{int32(format), string(global), string(branch)}, nil
		}
	}
	return XID{}, fmt.Errorf("%.80q is no XID, which is a format and two ids in hexadecimal, with hyphens between them", text)
}

// XAFlags have the values of XA's TM flags.
type XAFlags int32

// The flags of Start and End.
const (
	XANoFlags XAFlags = 0
	XAJoin    XAFlags = 0x00200000
	XASuspend XAFlags = 0x02000000
	XASuccess XAFlags = 0x04000000
	XAResume  XAFlags = 0x08000000
	XAFail    XAFlags = 0x20000000
)

// An XACode is a return code of XA. Test for one with errors.Is.
type XACode int32

// The codes that a queue manager returns.
const (
	XARolledBack        XACode = 100 // the branch has been rolled back
	XAHeuristicCommit   XACode = 7   // an administrator committed it; call Forget
	XAHeuristicRollback XACode = 6   // an administrator rolled it back; call Forget
	XARetry             XACode = 4   // it is still prepared; call Commit again later
	XAErrResource       XACode = -3
	XAErrUnknownXID     XACode = -4
	XAErrInvalid        XACode = -5
	XAErrProtocol       XACode = -6 // the call is out of order
	XAErrUnavailable    XACode = -7 // the outcome is unknown; connect again and Recover
	XAErrDuplicateXID   XACode = -8
	XAErrOutside        XACode = -9 // the connection has a unit of work of its own
)

var xaCodeNames = map[XACode]string{
	XARolledBack: "XA_RBROLLBACK", XAHeuristicCommit: "XA_HEURCOM", XAHeuristicRollback: "XA_HEURRB", XARetry: "XA_RETRY",
	XAErrResource: "XAER_RMERR", XAErrUnknownXID: "XAER_NOTA", XAErrInvalid: "XAER_INVAL", XAErrProtocol: "XAER_PROTO",
	XAErrUnavailable: "XAER_RMFAIL", XAErrDuplicateXID: "XAER_DUPID", XAErrOutside: "XAER_OUTSIDE",
}

func (c XACode) Error() string {
	if name, known := xaCodeNames[c]; known {
		return fmt.Sprintf("%s (%d)", name, int32(c))
	}
	return fmt.Sprintf("XA return code %d", int32(c))
}

// An XAError is a failed XA call: its code, then what happened and what to do.
type XAError struct {
	Code   XACode
	Detail error
}

func (e *XAError) Error() string { return e.Code.Error() + ": " + e.Detail.Error() }

// Unwrap lets errors.Is find the code, and any reason that the detail wraps.
func (e *XAError) Unwrap() []error { return []error{e.Code, e.Detail} }
