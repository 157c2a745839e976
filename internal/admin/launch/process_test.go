package launch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/mqheader"
)

func TestProcessOf(t *testing.T) {
	for _, c := range []struct{ applID, environment, want string }{
		{`/bin/app`, ``, `["/bin/app" "TMC"] [] false`},
		{`java -jar "my app.jar"`, `-v '$x;' ''&`, `["java" "-jar" "my app.jar" "TMC" "-v" "$x;" ""] [] true`},
		{`C:\bin\app.exe`, `a>>log 2>&1 & `, `["C:\\bin\\app.exe" "TMC" "a"] [{>> log} {2>&1 }] true`},
		{``, ``, `must name a program`},
		{`app &`, ``, `a & goes at the end of ENVRDATA`},
		{`app; rm x`, ``, `its APPLICID needs a shell for "; rm x"`},
		{`$HOME/app`, ``, `needs a shell`},
		{`app`, `"$HOME"`, `its ENVRDATA needs a shell`},
		{`app`, `& other`, `needs a shell`},
		{`app`, `| tee log`, `needs a shell`},
		{`app`, `> &`, `no file after it`},
		{`app 'x`, ``, `not closed`},
	} {
		trigger := mqheader.Trigger{ApplID: c.applID, EnvironmentData: c.environment, TriggerData: `"; rm -rf $(x) '`}
		p, err := ProcessOf(trigger, "QM1")
		got := fmt.Sprint(err)
		if err == nil {
			for i, argument := range p.arguments {
				if argument == trigger.Characters("QM1") {
					p.arguments[i] = "TMC"
				}
			}
			got = fmt.Sprintf("%q %v %v", p.arguments, p.redirections, p.Background)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s + %s: got %s, want %s", c.applID, c.environment, got, c.want)
		}
	}
}

func TestServicesAndProcessesPartWordsAlike(t *testing.T) {
	const text = "a\t 'b c'd \"e'f\" '' C:\\é"
	want := []string{"a", "b cd", "e'f", "", `C:\é`}
	var p Process
	if words, err := Words(text); err != nil || p.add(text) != nil || !slices.Equal(words, want) || !slices.Equal(p.arguments, want) {
		t.Errorf("got %q and %q, %v", words, p.arguments, err)
	}
}
