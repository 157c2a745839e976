package client

// Lines must go fast when they come fast, and at once when they come slowly. So
// one goroutine fills a batch while another sends the one before, and the sender
// takes whatever there is whenever it is free: no timer decides. The filler holds
// the lock except while it waits, for input or for room, so a batch never ends
// in the middle of what one read returned.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// A batch of lines is full at either of these.
const (
	linesPerBatch = 4096
	bytesPerBatch = 2 << 20
)

// Progress says how far PutLines came.
type Progress struct {
	Committed int // messages known to be on disk
	Line      int // the line of the last of them
	InDoubt   int // messages after those, with ErrOutcomeUnknown
}

// PutLines puts each line of input as the body of template, in order, committing
// in batches. A line ends in LF or CRLF, which is left off, as are empty lines and
// a UTF-8 byte order mark. When ctx ends it commits the whole lines that it has
// read, and returns ctx's error; a read in progress is then abandoned.
func (c *Client) PutLines(ctx context.Context, to Target, template *mq.Message, input io.Reader) (done Progress, err error) {
	l := &lineReader{input: input, interrupted: ctx.Err, message: *template}
	l.changed.L = &l.mu
	go l.fill()
	defer l.stop(context.Canceled)
	defer context.AfterFunc(ctx, func() { l.stop(ctx.Err()) })()

	for {
		batch, lines, end := l.take()
		// An empty put still finds out that there is no such queue.
		if len(lines) > 0 || done.Committed == 0 {
			n, failed, err := c.putInParts(context.WithoutCancel(ctx), to, &batch)
			if n > 0 {
				done.Committed, done.Line = done.Committed+n, lines[n-1]
			}
			if errors.Is(err, ErrOutcomeUnknown) {
				done.InDoubt = failed
			}
			if err != nil {
				return done, atLine(err, lines[n:])
			}
		}
		if errors.Is(end, io.EOF) {
			return done, nil
		}
		if end != nil {
			return done, end
		}
	}
}

func atLine(err error, lines []int) error {
	if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Message > 0 && problem.Message <= len(lines) {
		return fmt.Errorf("line %d: %w", lines[problem.Message-1], err)
	}
	return err
}

type lineReader struct {
	input       io.Reader
	interrupted func() error
	message     mq.Message

	mu      sync.Mutex
	changed sync.Cond
	batch   Batch
	lines   []int // the line number of each message in batch
	end     error // why no more will be added
}

func (l *lineReader) fill() {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.changed.Broadcast()
	in := bufio.NewReaderSize(l, 256<<10)
	for number := 1; l.end == nil; number++ {
		line, err := readLine(in)
		if number == 1 {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		for l.end == nil && (l.batch.Count() == linesPerBatch || l.batch.Size() >= bytesPerBatch) {
			l.changed.Broadcast()
			l.changed.Wait()
		}
		if l.end != nil {
			return
		}
		if len(line) > 0 {
			l.message.Body = line
			if addErr := l.batch.Add(&l.message); addErr != nil {
				err = addErr
			} else {
				l.lines = append(l.lines, number)
			}
		}
		if err != nil {
			l.end = fmt.Errorf("line %d: %w", number, err)
		}
	}
}

// Read lets the sender in while fill waits for input.
func (l *lineReader) Read(into []byte) (int, error) {
	l.changed.Broadcast()
	l.mu.Unlock()
	defer l.mu.Lock()
	n, err := l.input.Read(into)
	// Ctrl-C also ends the program that feeds a pipe, perhaps in mid-line.
	return n, cmp.Or(l.interrupted(), err)
}

// readLine returns a last line that has no line end together with io.EOF, and no
// part of a line with any other error.
func readLine(in *bufio.Reader) ([]byte, error) {
	line, err := in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		if len(line) > mq.MaxMessageLength+len("\uFEFF\r") {
			return nil, wire.TooLong(int64(len(line)))
		}
		var more []byte
		more, err = in.ReadSlice('\n')
		line = append(line, more...)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), err
}

// take waits for some lines or for the end, and returns what there is of both.
func (l *lineReader) take() (batch Batch, lines []int, end error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.lines) == 0 && l.end == nil {
		l.changed.Wait()
	}
	batch, lines = l.batch, l.lines
	l.batch, l.lines = Batch{}, nil
	if l.end == nil {
		l.batch.encoded.Grow(min(batch.Size(), 2*bytesPerBatch))
	}
	l.changed.Broadcast()
	return batch, lines, l.end
}

func (l *lineReader) stop(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.end == nil {
		l.end = cause
	}
	l.changed.Broadcast()
}
