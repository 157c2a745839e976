package conformance

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluicemq/sluice/mq"
)

// A consumption is a call of Consume, and what its handlers have been given.
type consumption struct {
	a      *application
	stop   context.CancelFunc
	calls  chan string
	result chan error
}

func (a *application) newConsumption() *consumption {
	return &consumption{a: a, calls: make(chan string, 100), result: make(chan error, 1)}
}

// of returns a consumer that records each body or reason, and then calls after.
func (c *consumption) of(q queue, options mq.GetOptions, after func() error) mq.Consumer {
	return mq.Consumer{Object: q.Object, Options: options, Handler: func(message *mq.Message, event error) error {
		if event != nil {
			c.calls <- fmt.Sprint(int(mq.ReasonOf(event)))
		} else {
			c.calls <- string(message.Body)
		}
		return after()
	}}
}

func (c *consumption) start(consumers ...mq.Consumer) {
	var ctx context.Context
	ctx, c.stop = context.WithCancel(c.a.Context())
	go func() { c.result <- c.a.conn.Consume(ctx, consumers...) }()
}

// got checks the calls since it was last asked.
func (c *consumption) got(want ...string) {
	c.a.Helper()
	c.a.server.Settle()
	var calls []string
	for len(c.calls) > 0 {
		calls = append(calls, <-c.calls)
	}
	c.a.equal(calls, want)
}

func goOn() error { return nil }

var callbackCases = []testCase{
	{"consumers take turns, until they are stopped", "DEFINE QLOCAL(B)", func(a *application) {
		b, c := a.open("B", everyUse), a.newConsumption()
		a.q.putAll("q1", "q2")
		b.putAll("b1", "b2")
		c.start(c.of(a.q, first, goOn), c.of(b, browseFirst, goOn))
		c.got("q1", "b1", "q2", "b2")
		a.fails(a.conn.Consume(a.Context(), c.of(b, first, goOn)), mq.ErrCallbacksActive)
		b.close()
		a.another().q.put("q3")
		c.got("q3")
		c.stop()
		a.fails(<-c.result, context.Canceled)
		a.q.put("q4")
		c.got()
		a.holds("B", "b1", "b2")

		c.start(c.of(a.q, first, goOn))
		c.got("q4")
		a.q.close()
		a.fails(<-c.result, mq.ErrNoCallbacksActive)
	}},
	{"a handler commits only its own message", "DEFINE QLOCAL(B)", func(a *application) {
		b, c, failure := a.open("B", everyUse), a.newConsumption(), errors.New("the handler failed")
		a.q.put("good")
		b.put("bad")
		c.start(c.of(a.q, firstInUnit, func() error { return a.conn.Commit(a.Context()) }), c.of(b, firstInUnit, func() error { return failure }))
		a.fails(<-c.result, failure)
		a.backout()
		a.q.holds()
		b.holds("bad")
	}},
	{"a busy consumer leaves messages to other readers", "", func(a *application) {
		c, busy, other := a.newConsumption(), make(chan error), a.another()
		c.start(c.of(a.q, first, func() error { return <-busy }))
		c.got()
		waiting := other.q.startGet(first)
		other.q.putWith(inUnit, "1")
		other.q.putWith(inUnit, "2")
		other.commit()
		a.server.Settle()
		a.equal([]any{len(c.calls), waiting() != "waiting"}, []any{1, true})
		close(busy)
	}},
	{"a consumer is told of idleness and inhibition", "", func(a *application) {
		c := a.newConsumption()
		c.start(c.of(a.q, mq.GetOptions{Wait: time.Minute, BufferLength: 8}, goOn))
		time.Sleep(150 * time.Second)
		c.got("2033", "2033")
		a.mqsc("ALTER QLOCAL(Q) GET(DISABLED)")
		other := a.another()
		other.q.put("held")
		c.got("2016")
		a.mqsc("ALTER QLOCAL(Q) GET(ENABLED)")
		c.got("held")
		other.q.put("far too long")
		c.got("2080")
		a.fails(<-c.result, mq.ErrTruncatedFailed)
	}},
}
