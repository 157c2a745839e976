package mqsc_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/mq"
)

func TestAnAdministratorListsAndResolvesTransactionsInDoubt(t *testing.T) {
	manager, ctx := newManager(t), t.Context()
	conn, err := manager.Connect(mq.ConnectOptions{UserID: "app", ApplName: "ledger"})
	if err != nil {
		t.Fatal(err)
	}
	full, err := conn.Open(ctx, "FULL", mq.OpenInput|mq.OpenOutput)
	if err != nil {
		t.Fatal(err)
	}
	xa, xid := conn.XA(), mq.XID{Format: 1, Global: "\xAB\x01", Branch: "b"}
	err = xa.Start(ctx, xid, mq.XANoFlags)
	_, getErr := full.Get(ctx, mq.GetOptions{Syncpoint: true})
	for range 2 {
		err = errors.Join(err, full.Put(ctx, mq.NewMessage(nil), mq.PutOptions{Syncpoint: true}))
	}
	err = errors.Join(err, getErr, xa.End(ctx, xid, mq.XASuccess))
	if _, prepareErr := xa.Prepare(ctx, xid); errors.Join(err, prepareErr) != nil {
		t.Fatal(err, prepareErr)
	}

	for _, step := range [][]string{
		{"DISPLAY TRANSACTION(*) ALL", "TRANSACTION(00000001-AB01-62)", "STATE(PREPARED)", "APPLTAG(ledger)", "USERID(app)", "PUTS(FULL:2)", "GETS(FULL:1)"},
		{"RESOLVE TRAN('00000001-AB01-62')", "AMQ8474E", "ACTION"},
		{"RESOLVE TRAN('AB01') ACTION(COMMIT)", "is no XID"},
		{"RESOLVE TRAN('1-AB-') ACTION(COMMIT)", "AMQ8147E", "knows no transaction"},
		{"RESOLVE TRAN('00000001-AB01-62') ACTION(FORGET)", "only one that has been resolved"},
		{"res tran(00000001-ab01-62) action(commit)", "Transaction resolved."},
		{"DISPLAY QLOCAL(FULL) CURDEPTH", "CURDEPTH(2)"},
		{"RESOLVE TRAN('00000001-AB01-62') ACTION(BACKOUT)", "is committed by an administrator"},
		{"DISPLAY TRAN(*) WHERE(STATE EQ HEURCOM)", "STATE(HEURCOM)"},
		{"RESOLVE TRAN('00000001-AB01-62') ACTION(FORGET)", "Transaction resolved."},
		{"DISPLAY TRAN(*)", "no global transaction matches"},
	} {
		output := run(manager, strings.NewReader(step[0]))
		for _, want := range step[1:] {
			if !strings.Contains(output, want) {
				t.Errorf("want %q in:\n%s", want, output)
			}
		}
	}
}
