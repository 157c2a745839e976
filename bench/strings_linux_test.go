package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/trial"
)

// BenchmarkSubstringLoop visits each character of a string that is not ASCII,
// at two lengths. Counting from the start at each turn would give a ratio of 100.
//
// Target: long/short at most 12.
func BenchmarkSubstringLoop(b *testing.B) {
	t := trial.New(nil)
	t.Input = must(trial.Input{}.Read())
	t.Files = []esql.File{{Text: `CREATE FUNCTION Commas(s CHARACTER) RETURNS INTEGER BEGIN
		DECLARE i, n INTEGER 0;
		WHILE i < LENGTH(s) DO
			SET i = i + 1;
			IF SUBSTRING(s FROM i FOR 1) = ',' THEN SET n = n + 1; END IF;
		END WHILE;
		RETURN n;
	END;`}}
	cost := func(commas int) time.Duration {
		start := cpuTime()
		if got := must(t.Evaluate(b.Context(), fmt.Sprintf("Commas(REPLICATE('é,', %d))", commas))); got.Value != fmt.Sprint(commas) {
			b.Fatalf("got %s commas, want %d", got.Value, commas)
		}
		return cpuTime() - start
	}
	var short, long time.Duration
	for b.Loop() {
		short, long = short+cost(50_000), long+cost(500_000)
	}
	b.ReportMetric(float64(long)/float64(short), "long/short")
}
