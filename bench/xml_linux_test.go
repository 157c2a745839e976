package bench

import (
	"bytes"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/sluicemq/sluice/examples"
	"github.com/sluicemq/sluice/internal/broker/esql"
	"github.com/sluicemq/sluice/internal/broker/esql/host"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

const payment = `  <Payment>
    <PmtId><InstrId>I-%08d</InstrId><EndToEndId>INVOICE 2026/%[1]d</EndToEndId></PmtId>
    <Amt Ccy="EUR">%[1]d.50</Amt>
    <Cdtr><Nm>Müller &amp; Söhne GmbH</Nm><Ctry>DE</Ctry></Cdtr>
    <CdtrAcct><IBAN>DE89370400440532013000</IBAN></CdtrAcct>
    <Ustrd>Thank you for the delivery of last month</Ustrd>
  </Payment>
`

// payments returns a document of about the size, and how many payments it has.
func payments(size int) (body []byte, count int) {
	body = append(make([]byte, 0, size+2*len(payment)), `<?xml version="1.0"?><Batch xmlns="urn:payments">`+"\n"...)
	for len(body) < size {
		count++
		body = fmt.Appendf(body, payment, count)
	}
	return append(body, "</Batch>"...), count
}

func newXMLMessage(arena *tree.Arena, body []byte) tree.Assembly {
	arena.Reset()
	in := arena.NewAssembly()
	domain, _ := format.Lookup("XMLNSC")
	(&format.Body{Domain: domain, Data: body}).AppendTo(in.Message)
	return in
}

func countElements(e *tree.Element) int {
	n := 1
	for c := e.FirstChild(); c != nil; c = c.NextSibling() {
		n += countElements(c)
	}
	return n
}

// cpuOf times f, and the collection of its garbage but not of anyone else's.
func cpuOf(times int, f func()) time.Duration {
	runtime.GC()
	start := cpuTime()
	for range times {
		f()
	}
	return cpuTime() - start
}

// BenchmarkXMLToTree parses a document and visits every element of its tree, in
// turns with encoding/xml tokenizing it. The largest is checked and
// then read in parts, which trades speed for memory.
//
// Target: speed/tokenize at least 4, but for the largest.
func BenchmarkXMLToTree(b *testing.B) {
	bodies := [][]byte{must(fs.ReadFile(examples.Orders, "samples/order.xml"))}
	for _, size := range []int{100_000, 1_000_000, 10_000_000, 30_000_000} {
		body, _ := payments(size)
		bodies = append(bodies, body)
	}
	for _, body := range bodies {
		b.Run(fmt.Sprint(len(body), "B"), func(b *testing.B) {
			var arena tree.Arena
			var ours, theirs time.Duration
			times := 30 * mebibyte / len(body)
			for b.Loop() {
				for range 3 {
					ours += cpuOf(times, func() { countElements(newXMLMessage(&arena, body).Message) })
					arena.Reset()
					theirs += cpuOf(times, func() { tokenize(body) })
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(3*b.N*times*len(body))/1e6/ours.Seconds(), "MB/cpu-s")
			b.ReportMetric(float64(theirs)/float64(ours), "speed/tokenize")
		})
	}
}

func bindMain(statements string) *esql.Node {
	program := must(esql.Compile(esql.File{Name: "bench.esql", Text: `
		DECLARE p NAMESPACE 'urn:payments';
		CREATE COMPUTE MODULE M CREATE FUNCTION Main() RETURNS BOOLEAN BEGIN ` + statements + `
		RETURN FALSE; END; END MODULE;`}))
	return must(program.Modules()[0].Bind(host.Host{}))
}

// BenchmarkCardinalityLoop parses rows and copies them by index, as much real ESQL does.
//
// Target: 100k/10k at most 12.
func BenchmarkCardinalityLoop(b *testing.B) {
	node := bindMain(`
		DECLARE i INTEGER 1;
		WHILE i <= CARDINALITY(InputRoot.XMLNSC.rows.row[]) DO
			SET OutputRoot.XMLNSC.ids.id[i] = InputRoot.XMLNSC.rows.row[i].id;
			SET i = i + 1;
		END WHILE;`)
	var arena tree.Arena
	run := func(times, rows int) time.Duration {
		body := fmt.Appendf(nil, "<rows>%s</rows>", bytes.Repeat([]byte("<row><id>12345</id><qty>7</qty></row>"), rows))
		return cpuOf(times, func() {
			in := newXMLMessage(&arena, body)
			out := in.NewOutput()
			must(node.Run(b.Context(), &in, &out, nil))
			if n := out.Message.LastChild().FirstChild().Count(&tree.Match{Name: "id"}); n != rows {
				b.Fatalf("copied %d of %d rows", n, rows)
			}
		}) / time.Duration(times)
	}
	var few, many time.Duration
	for b.Loop() {
		for range 3 {
			few, many = few+run(30, 10_000), many+run(3, 100_000)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(many.Microseconds())/float64(3*b.N)/100_000, "cpu-µs/row")
	b.ReportMetric(float64(many)/float64(few), "100k/10k")
}

const sendPayment = `
	SET OutputRoot.XMLNSC.p:Payment = payment;
	SET OutputRoot.XMLNSC.p:Payment.p:Checked = payment.p:Amt;
	PROPAGATE;`

func splitting(holder string) string {
	return `
		DECLARE cache ROW;
		CREATE FIRSTCHILD OF ` + holder + ` DOMAIN('XMLNSC') NAME 'XMLNSC';
		SET ` + holder + `.XMLNSC = InputRoot.XMLNSC;
		DECLARE payment REFERENCE TO ` + holder + `.XMLNSC.p:Batch.p:Payment[1];
		WHILE LASTMOVE(payment) DO` + sendPayment + `
			MOVE payment NEXTSIBLING REPEAT TYPE NAME;
			DELETE PREVIOUSSIBLING OF payment;
		END WHILE;`
}

// BenchmarkSplit splits a 100 MB message, and writes each part. The peak is of
// all the memory that the Go runtime holds, the message and uncollected garbage
// included, with the collector at its default of 100%; sluice serve uses 50%.
//
// Target: peak/size under 3 for row and environment, which are IBM's idiom.
func BenchmarkSplit(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	body, count := payments(100_000_000)
	for _, c := range []struct{ name, statements string }{
		{"row", splitting("cache")},
		{"environment", splitting("Environment.Variables")},
		{"read-only", `FOR payment AS InputRoot.XMLNSC.p:Batch.p:Payment[] DO` + sendPayment + ` END FOR;`},
	} {
		b.Run(c.name, func(b *testing.B) {
			node := bindMain(c.statements)
			var peak uint64
			var cpu time.Duration
			for b.Loop() {
				debug.FreeOSMemory()
				in := newXMLMessage(new(tree.Arena), body)
				out, start, parts := in.NewOutput(), cpuTime(), 0
				var part []byte
				must(node.Run(b.Context(), &in, &out, func(esql.Propagation) (err error) {
					if parts++; parts%100 == 1 {
						peak = max(peak, memoryHeld())
					}
					part, err = format.Write(part, out.Message.LastChild(), format.Options{})
					return err
				}))
				cpu, peak = cpu+cpuTime()-start, max(peak, memoryHeld())
				if parts != count || !bytes.Contains(part, fmt.Appendf(nil, "Checked Ccy=\"EUR\">%d.50<", count)) {
					b.Fatalf("%d of %d parts, the last %s", parts, count, part)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(cpu.Microseconds())/float64(b.N*count), "cpu-µs/part")
			b.ReportMetric(float64(peak)/float64(len(body)), "peak/size")
		})
	}
}

// memoryHeld is what the runtime has from the system. It gives memory back far
// more slowly than this is sampled, so no peak is missed.
func memoryHeld() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

// BenchmarkKeyedFields uses the names of fields as the keys of a cache.
//
// Target: 100k/10k far below the 100 of a scan for each key.
func BenchmarkKeyedFields(b *testing.B) {
	var arena tree.Arena
	run := func(times, keys int) time.Duration {
		node := bindMain(fmt.Sprintf(`
			DECLARE i INTEGER 0;
			WHILE i < %d DO
				SET i = i + 1;
				SET Environment.cache.{'k' || CAST(i AS CHARACTER)} = i;
				SET Environment.sum = Environment.cache.{'k' || CAST(i / 2 AS CHARACTER)};
			END WHILE;`, keys))
		return cpuOf(times, func() {
			in := newXMLMessage(&arena, nil)
			must(node.Run(b.Context(), &in, new(in.NewOutput()), nil))
		}) / time.Duration(times)
	}
	var few, many time.Duration
	for b.Loop() {
		few, many = few+run(20, 10_000), many+run(2, 100_000)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(many)/float64(few), "100k/10k")
}
