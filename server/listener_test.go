package server

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestAWriteEndsAtTheEarlierDeadline(t *testing.T) {
	for name, c := range map[string]struct{ given, during, want time.Duration }{
		"none given":          {want: stallTimeout},
		"an earlier one":      {given: time.Second, want: time.Second},
		"a later one":         {given: time.Hour, want: stallTimeout},
		"earlier, in a write": {during: time.Second, want: time.Second},
		"later, in a write":   {during: time.Hour, want: stallTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe() // nobody reads, so a write stalls
			defer far.Close()
			conn, start := &boundedConn{Conn: near}, time.Now()
			limit := func(after time.Duration) {
				if after > 0 && conn.SetWriteDeadline(start.Add(after)) != nil {
					t.Error("cannot set the deadline")
				}
			}
			limit(c.given)
			time.AfterFunc(time.Millisecond, func() { limit(c.during) })
			if _, err := conn.Write([]byte("x")); !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(start) != c.want {
				t.Errorf("%s: after %v, %v; want a timeout after %v", name, time.Since(start), err, c.want)
			}
		})
	}
}
