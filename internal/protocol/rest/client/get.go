package client

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// GetOptions choose messages. The zero value takes any, without waiting.
type GetOptions struct {
	Wait          time.Duration
	MessageID     mq.ID
	CorrelationID mq.ID
	Selector      string

	Properties string // as-put, which is the default, apart, rfh2 or queue
	Convert    bool   // to UTF-8, where that can be done

	// BodiesOnly leaves every descriptor at its default, which is several times faster.
	BodiesOnly bool
}

func (o GetOptions) query(most int) string {
	return query{}.set("wait", o.Wait).set("max", most).set("descriptors", strconv.FormatBool(!o.BodiesOnly)).
		set("messageId", o.MessageID).set("correlationId", o.CorrelationID).set("selector", o.Selector).
		set("properties", o.Properties).set("convert", o.Convert).String()
}

// Get removes one message and returns it, or fails with
// mq.ErrNoMessageAvailable. With ErrOutcomeUnknown it also returns the message.
// A caller that must not lose the message by crashing uses Receive.
func (c *Client) Get(ctx context.Context, queue string, options GetOptions) (*mq.Message, error) {
	var got *mq.Message
	_, err := c.Receive(ctx, queue, options, 1, func(batch []*mq.Message) error {
		got = batch[0]
		return nil
	})
	if err != nil && !errors.Is(err, ErrOutcomeUnknown) {
		return nil, err
	}
	return got, err
}

// Drain repeats Receive until no message comes within the wait, and returns how
// many were removed. With ErrOutcomeUnknown the last batch may be gone too.
func (c *Client) Drain(ctx context.Context, queue string, options GetOptions, keep func([]*mq.Message) error) (removed int, err error) {
	for err == nil {
		var n int
		n, err = c.Receive(ctx, queue, options, wire.MaxBatchMessages, keep)
		removed += n
	}
	if errors.Is(err, mq.ErrNoMessageAvailable) {
		err = nil
	}
	return removed, err
}

// Receive hands a batch of 1 to most messages to keep, and removes them from the
// queue only if keep succeeds. It returns how many it removed. Once keep has
// the batch, Receive settles it even if ctx ends.
func (c *Client) Receive(ctx context.Context, queue string, options GetOptions, most int, keep func([]*mq.Message) error) (int, error) {
	return c.receive(ctx, origin{"queue " + queue, queuePath(queue, "leases")}, options, most, keep)
}

// An origin is where messages come from.
type origin struct{ name, path string }

// A DeadLetter is an error with which the keep of a Receive sends its batch to
// the dead-letter queue, for this reason. The batch then counts as removed.
type DeadLetter mq.Reason

func (d DeadLetter) Error() string { return "dead-lettered with " + mq.Reason(d).Error() }

func (c *Client) receive(ctx context.Context, from origin, options GetOptions, most int, keep func([]*mq.Message) error) (int, error) {
	held, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	detach := context.AfterFunc(ctx, hangUp)
	defer detach()

	response, err := c.lease(held, from, options, most)
	if err != nil {
		return 0, interrupted(ctx, err)
	}
	defer response.Body.Close()
	var batch []*mq.Message
	err = c.readBatch(response, func(message *mq.Message, _ bool) error {
		batch = append(batch, message)
		return nil
	})
	if !detach() || err != nil {
		return 0, interrupted(ctx, err)
	}
	if len(batch) == 0 {
		return 0, c.broken(errors.New("the lease is empty"))
	}

	lease := "/leases/" + url.PathEscape(response.Header.Get(wire.LeaseHeader))
	settlement := "/confirm"
	err = keep(batch)
	if reason, refused := errors.AsType[DeadLetter](err); refused {
		settlement = "/dead-letter" + query{}.set("reason", int32(reason)).String()
	} else if err != nil {
		// Hanging up releases the lease too, but this way the messages are back on return.
		_ = c.call(held, request{method: http.MethodDelete, path: lease}, nil)
		return 0, err
	}
	if err := c.commit(held, request{method: http.MethodPost, path: lease + settlement}, nil); err != nil {
		return 0, err
	}
	_, _ = io.Copy(io.Discard, response.Body) // to its end, so that the connection is used again
	return len(batch), nil
}

// lease asks again for a wait longer than one request may take.
func (c *Client) lease(ctx context.Context, from origin, options GetOptions, most int) (*http.Response, error) {
	for left := options.Wait; ; left -= wire.MaxWait {
		options.Wait = min(left, wire.MaxWait)
		response, err := c.fetch(ctx, http.MethodPost, from.name, from.path+options.query(most))
		if left <= wire.MaxWait || !errors.Is(err, mq.ErrNoMessageAvailable) {
			return response, err
		}
	}
}

// Browse shows messages to see and leaves them on the queue: up to most, or all
// if that is 0. It waits for each in turn, for wire.MaxWait at most, and tells
// see whether more have arrived. If there is none at all it fails with
// mq.ErrNoMessageAvailable.
func (c *Client) Browse(ctx context.Context, queue string, options GetOptions, most int, see func(message *mq.Message, more bool) error) error {
	response, err := c.fetch(ctx, http.MethodGet, "queue "+queue, queuePath(queue, "messages")+options.query(most))
	if err != nil {
		return interrupted(ctx, err)
	}
	defer response.Body.Close()
	if err := c.readBatch(response, see); err != nil {
		return interrupted(ctx, err)
	}
	return nil
}

func (c *Client) fetch(ctx context.Context, method, source, path string) (*http.Response, error) {
	response, err := c.send(ctx, request{method: method, path: path})
	if err == nil && response.StatusCode == http.StatusNoContent {
		response.Body.Close()
		return nil, mq.Errorf(mq.ErrNoMessageAvailable, "%s has no matching message", source)
	}
	return response, err
}

func (c *Client) readBatch(response *http.Response, see func(message *mq.Message, more bool) error) error {
	batch := wire.NewBatchReader(response.Body)
	batch.HeadLimit = math.MaxInt32 // properties may be as long as a message, and longer as JSON
	for {
		message, err := batch.Read()
		if _, isProblem := errors.AsType[*wire.Problem](err); isProblem {
			return err
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return c.broken(err)
		}
		if err := see(message, batch.Buffered()); err != nil {
			return err
		}
	}
}

// interrupted blames ctx for an error that its end caused.
func interrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
