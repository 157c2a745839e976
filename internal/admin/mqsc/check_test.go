package mqsc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
)

func TestCheck(t *testing.T) {
	const script = `DEFINE QLOCAL(A) DESCR('fine') MONQ(HIGH)
DEFIEN QLOCAL(B)
DEFINE QLOCL(B)
DEFINE QLOCAL(B) STATQ(ON) MONQ(LOW) ACCTQ(QMGR)
DEFINE QLOCAL(C) +
       SCOPE(CELL)
DEFINE QLOCAL(D) QSGDISP(SHARED)
SUSPEND QMGR CLUSTER(C)
DEFINE CHANNEL(E) CHLTYPE(SVRCONN)
DEFINE CHANNEL(F) CHLTYPE(SVRCONN)
START CHANNEL(F)
SET POLICY(A) ENCALG(AES256)
DEFINE CHANNEL(TO.+QMNAME+) CHLTYPE(RCVR)
DEFINE CHANNEL(G)
`
	want := []string{
		"q.mqsc:1:32 warning [] these attributes are stored and have no effect: MONQ, STATQ",
		`q.mqsc:2:1 syntax [] "DEFIEN" is not an MQSC command; did you mean DEFINE?`,
		`q.mqsc:3:8 syntax [] "QLOCL" is not an object of DEFINE; did you mean QLOCAL?`,
		"q.mqsc:6:8 unsupported [MQSC SCOPE] SCOPE(CELL) is not supported",
		"q.mqsc:7:18 unsupported [MQSC QSGDISP] QSGDISP is not supported",
		"q.mqsc:8:1 unsupported [MQSC SUSPEND QMGR] SUSPEND QMGR is not supported",
		"q.mqsc:9:1 warning [] Sluice runs no channel",
		"q.mqsc:11:1 unsupported [MQSC START CHANNEL] START CHANNEL is not supported",
		"q.mqsc:12:1 unsupported [Advanced Message Security] Sluice cannot sign",
		"q.mqsc:13:8 unresolved [] the insert +QMNAME+ has no value",
		"q.mqsc:14:8 syntax [] DEFINE CHANNEL needs CHLTYPE",
	}
	findings := mqsc.Check("q.mqsc", script)
	if len(findings) != len(want) {
		t.Fatalf("got\n%v", findings)
	}
	for i, f := range findings {
		if got := fmt.Sprintf("%v %s [%s] %s", f.Position, f.Class, f.Feature, f.Message); !strings.HasPrefix(got, want[i]) {
			t.Errorf("got  %s\nwant %s", got, want[i])
		}
	}
}
