package server_test

import (
	"bytes"
	"io"
	"log/slog"
	"testing"

	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/mq"
	"github.com/sluicemq/sluice/server"
)

// repeated reads as its line again and again.
type repeated struct {
	line []byte
	at   int
}

func (r *repeated) Read(into []byte) (n int, err error) {
	for n < len(into) {
		copied := copy(into[n:], r.line[r.at:])
		n, r.at = n+copied, (r.at+copied)%len(r.line)
	}
	return n, nil
}

// BenchmarkLines is put --lines and then get --all, of persistent 1 KiB messages.
func BenchmarkLines(b *testing.B) {
	s, c := start(b, server.Config{Data: b.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	must(b, s.MQSC(b.Context(), "DEFINE QLOCAL(Q) MAXDEPTH(999999999)"))
	line := append(bytes.Repeat([]byte{'x'}, 1024), '\n')
	b.ResetTimer()

	_, err := c.PutLines(b.Context(), client.Target{Queue: "Q"}, mq.NewMessage(nil), io.LimitReader(&repeated{line: line}, int64(b.N*len(line))))
	must(b, err)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "puts/s")
	removed, err := c.Drain(b.Context(), "Q", client.GetOptions{BodiesOnly: true}, func([]*mq.Message) error { return nil })
	if removed != b.N || err != nil {
		b.Fatalf("removed %d of %d: %v", removed, b.N, err)
	}
}
