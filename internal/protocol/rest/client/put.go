package client

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// A Target says where and how to put.
type Target struct {
	Queue, QueueManager string

	Topic  string // a topic string, in place of a queue
	Retain bool

	Delay time.Duration

	// For Load: the messages keep their context, and come after so many others.
	load  string
	after int
}

func (t Target) path() string {
	q := query{}
	q.set("delay", t.Delay)
	if t.Topic != "" {
		return "/publications" + q.set("topic", t.Topic).set("retain", t.Retain).String()
	}
	if t.load != "" {
		q.set("context", "all").set("load", t.load).set("after", t.after)
	}
	return queuePath(t.Queue, "messages") + q.set("queueManager", t.QueueManager).String()
}

// Put commits up to wire.MaxBatchMessages messages together. It returns when
// they are on disk, having written each one's message id back to it.
func (c *Client) Put(ctx context.Context, queue string, messages ...*mq.Message) error {
	var batch Batch
	for _, message := range messages {
		if err := batch.Add(message); err != nil {
			return err
		}
	}
	ids, err := c.PutBatch(ctx, Target{Queue: queue}, &batch)
	for i := range min(len(ids), len(messages)) {
		messages[i].MessageID = mq.ID(ids[i])
	}
	return err
}

// A Batch is messages encoded for one put. The zero Batch is empty. Add to it
// only where it was first added to, not to a copy.
type Batch struct {
	encoded bytes.Buffer
	writer  *wire.BatchWriter
	count   int
}

// Add copies a message into the batch.
func (b *Batch) Add(message *mq.Message) error {
	if len(message.Body) > message.LengthLimit(mq.MaxMessageLength) {
		return wire.TooLong(int64(len(message.Body)))
	}
	if b.writer == nil {
		b.writer = wire.NewBatchWriter(&b.encoded)
	}
	err := b.writer.Write(message)
	if err == nil {
		b.count++
	}
	return err
}

// Count returns the number of messages.
func (b *Batch) Count() int { return b.count }

// Size returns the number of bytes.
func (b *Batch) Size() int { return b.encoded.Len() }

// finish uses the batch up, and returns it encoded.
func (b *Batch) finish() []byte {
	_ = wire.NewBatchWriter(&b.encoded).End(nil) // a Buffer takes anything
	body := b.encoded.Bytes()
	*b = Batch{}
	return body
}

// PutBatch is Put for a batch, which it uses up. It returns the message ids.
func (c *Client) PutBatch(ctx context.Context, to Target, batch *Batch) ([]wire.ID, error) {
	return c.putEncoded(ctx, to, batch.finish())
}

func (c *Client) putEncoded(ctx context.Context, to Target, body []byte) ([]wire.ID, error) {
	var result wire.PutResult
	if err := c.commit(ctx, request{http.MethodPost, to.path(), wire.BatchType, body}, &result); err != nil {
		return nil, err
	}
	return result.MessageIDs, nil
}

// putInParts is PutBatch for messages that need not be committed together. What
// fits in a unit of work depends on MAXUMSGS and on a topic's subscribers, so it
// splits the batch where the server says. It returns how many it committed, and
// how many more were in the part that failed.
func (c *Client) putInParts(ctx context.Context, to Target, batch *Batch) (committed, failed int, err error) {
	count := batch.Count()
	body := batch.finish()
	_, err = c.putEncoded(ctx, to, body)
	problem, refused := errors.AsType[*wire.Problem](err)
	if err == nil {
		return count, 0, nil
	} else if !refused || problem.Reason != mq.ErrSyncpointLimitReached || problem.Message < 2 {
		return 0, count, err
	}
	messages := wire.NewBatchReader(bytes.NewReader(body))
	for err = nil; err == nil && committed < count; {
		var part Batch
		for range min(problem.Message-1, count-committed) {
			message, err := messages.Read()
			if err == nil {
				err = part.Add(message)
			}
			if err != nil {
				return committed, 0, err
			}
		}
		var n int
		n, failed, err = c.putInParts(ctx, to, &part)
		committed, to.after = committed+n, to.after+n
	}
	return committed, failed, err
}
