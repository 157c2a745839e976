package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"

	"github.com/sluicemq/sluice/internal/admin/msgfile"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// A batch of a load is full at this many messages, or at bytesPerBatch.
const messagesPerLoad = 1000

// Unload writes a queue's messages to a new file, and returns how many. With
// remove, each batch leaves the queue once it is synced. After a failure the file
// holds the messages counted, and with ErrOutcomeUnknown one batch more.
func (c *Client) Unload(ctx context.Context, queue, path string, options GetOptions, remove bool) (count int, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() {
		if file.Close(); err != nil && count == 0 && !errors.Is(err, ErrOutcomeUnknown) {
			os.Remove(path)
		}
	}()
	out, err := NewOutput(file)
	if err != nil {
		return 0, err
	}
	w := msgfile.NewWriter(out.Writer, c.QueueManager(), queue)
	if err := errors.Join(out.Commit(), syncFolder(filepath.Dir(path))); err != nil {
		return 0, err
	}
	options.Properties = "as-put"
	if !remove {
		err = c.Browse(ctx, queue, options, 0, func(message *mq.Message, _ bool) error {
			count++
			return writeLoadable(w, message)
		})
		if err != nil && !errors.Is(err, mq.ErrNoMessageAvailable) {
			return 0, err
		}
		if err := out.Commit(); err != nil {
			return 0, err
		}
		return count, nil
	}
	for {
		removedUpTo, err := file.Seek(0, io.SeekCurrent)
		if err != nil {
			return count, err
		}
		n, err := c.Receive(ctx, queue, options, wire.MaxBatchMessages, func(batch []*mq.Message) error {
			for _, message := range batch {
				if err := writeLoadable(w, message); err != nil {
					return err
				}
			}
			return out.Commit()
		})
		switch count += n; {
		case errors.Is(err, mq.ErrNoMessageAvailable):
			return count, nil
		case errors.Is(err, ErrOutcomeUnknown):
			return count, err
		case err != nil: // the batch is still on the queue, so the file must not have it too
			return count, errors.Join(err, file.Truncate(removedUpTo), file.Sync())
		}
	}
}

// writeLoadable leaves in an MQRFH2 the properties that are too long for a put to carry apart.
func writeLoadable(w msgfile.Writer, message *mq.Message) error {
	if len(message.Properties) > 0 {
		if head, _ := wire.MarshalHead(message); len(head) > wire.MaxHeadLength {
			if err := mqheader.InsertProperties(message); err != nil {
				return err
			}
		}
	}
	return w.Write(message)
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // which cannot, and need not
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// A Load is a file of messages that is bound for a queue. The server counts what
// it has put, by a name made from the queue's and the file's content, so a load
// that is run again after any failure puts each message once.
type Load struct {
	Messages int // in the file
	Earlier  int // put by an earlier run
	Put      int // by this one

	client *Client
	file   io.ReadSeeker
	to     Target
}

// NewLoad checks the whole file, and asks how far an earlier run came.
func (c *Client) NewLoad(ctx context.Context, to Target, file io.ReadSeeker) (*Load, error) {
	l := &Load{client: c, file: file, to: to}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q%q", to.Queue, to.QueueManager)
	for _, err := range msgfile.Messages(io.TeeReader(file, hash)) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		l.Messages++
	}
	l.to.load = hex.EncodeToString(hash.Sum(nil))
	var count wire.Count
	err := c.call(ctx, request{method: http.MethodGet, path: "/loads/" + l.to.load}, &count)
	l.Earlier = count.Committed
	return l, err
}

// Run puts the messages that no earlier run has, in batches.
func (l *Load) Run(ctx context.Context) error {
	if _, err := l.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var batch Batch
	send := func() error {
		l.to.after = l.Earlier + l.Put
		n, _, err := l.client.putInParts(context.WithoutCancel(ctx), l.to, &batch)
		l.Put += n
		if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Message > 0 {
			return fmt.Errorf("message %d: %w", l.Earlier+l.Put+problem.Message, err)
		}
		return err
	}
	number := 0
	for message, err := range msgfile.Messages(l.file) {
		if number++; err == nil && number > l.Earlier {
			err = batch.Add(message)
		}
		if err == nil && (batch.Count() == messagesPerLoad || batch.Size() >= bytesPerBatch) {
			err = errors.Join(send(), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return send() // even an empty put finds out that there is no such queue
}

// Forget makes the server forget the load, so that the file can be loaded anew.
func (l *Load) Forget(ctx context.Context) error {
	return l.client.commit(ctx, request{method: http.MethodDelete, path: "/loads/" + l.to.load}, nil)
}
