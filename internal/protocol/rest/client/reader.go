package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// A Reader is a queue or a subscription that the server keeps open between gets.
type Reader struct {
	client *Client
	origin origin
	held   *http.Response
	hangUp func()
}

// A Subscription says what to subscribe to.
type Subscription struct {
	Topic    string // blank to resume a durable one, whatever its topic
	Durable  string // its name, if it is to last
	Selector string
	NewOnly  bool // leave out the retained publications
}

// Subscribe returns once publications are being collected.
func (c *Client) Subscribe(ctx context.Context, s Subscription) (*Reader, error) {
	q := query{}.set("topic", s.Topic).set("durable", s.Durable).set("selector", s.Selector).set("newOnly", s.NewOnly)
	return c.hold(ctx, "the subscription", "/subscriptions"+q.String())
}

// Unsubscribe removes a durable subscription, and the publications that it holds.
func (c *Client) Unsubscribe(ctx context.Context, durable string) error {
	return c.commit(ctx, request{method: http.MethodDelete, path: "/subscriptions" + query{}.set("durable", durable).String()}, nil)
}

// Open keeps a queue open for input.
func (c *Client) Open(ctx context.Context, queue string) (*Reader, error) {
	return c.hold(ctx, "queue "+queue, queuePath(queue, "readers"))
}

// hold lets ctx end only the opening: a lease must outlive it to be settled.
func (c *Client) hold(ctx context.Context, name, path string) (*Reader, error) {
	held, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	response, err := c.send(held, request{method: http.MethodPost, path: path}) //nolint:bodyclose // Reader.Close closes it
	if err != nil {
		hangUp()
		return nil, interrupted(ctx, err)
	}
	return &Reader{c, origin{name, "/readers/" + url.PathEscape(response.Header.Get(wire.ReaderHeader))}, response, hangUp}, nil
}

// Receive is as for Client.
func (r *Reader) Receive(ctx context.Context, options GetOptions, most int, keep func([]*mq.Message) error) (int, error) {
	n, err := r.client.receive(ctx, origin{r.origin.name, r.origin.path + "/leases"}, options, most, keep)
	gone := errors.Is(err, mq.ErrQueueManagerNotAvailable) || errors.Is(err, mq.ErrConnectionBroken)
	if gone && !errors.Is(err, ErrOutcomeUnknown) && ctx.Err() == nil {
		// A server that stopped in order has said so in the response that held the reader.
		defer time.AfterFunc(time.Second, r.hangUp).Stop()
		if end := new(wire.End); readJSON(r.held, end) == nil && end.Problem != nil {
			return n, end.Problem
		}
	}
	return n, err
}

// Close returns when the server has closed its handle, or cannot be reached.
func (r *Reader) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), helloTimeout)
	defer cancel()
	_ = r.client.call(ctx, request{method: http.MethodDelete, path: r.origin.path}, nil) // hanging up closes it too
	r.hangUp()
	r.held.Body.Close()
}

// Trigger returns what a queue's definitions would have a trigger monitor start.
func (c *Client) Trigger(ctx context.Context, queue string) (t wire.Trigger, err error) {
	if err = c.call(ctx, request{method: http.MethodGet, path: queuePath(queue, "trigger")}, &t); err != nil {
		err = fmt.Errorf("the definitions of queue %q cannot be read: %w", queue, err)
	}
	return t, err
}
