package wire

// A batch is one frame for each message, then an end frame. Lengths are
// big-endian. Without the end frame it was cut short.
//
//	+-----------------------+-----------------+-------------------+------+
//	| descriptor length (4) | body length (4) | descriptor (JSON) | body |
//	+-----------------------+-----------------+-------------------+------+
//
// An empty descriptor repeats the one before it, at first the default, so a
// million lines cost one JSON document. The end frame has the body length
// 0xFFFFFFFF and no body; in place of a descriptor it may carry a Problem.

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sluicemq/sluice/mq"
)

const endOfBatch = math.MaxUint32

// MaxHeadLength bounds the JSON of a descriptor and its properties in a put.
const MaxHeadLength = 256 << 10

// A BatchWriter writes a batch. Give it a buffered writer.
type BatchWriter struct {
	out     io.Writer
	last    *mq.Message // without its body
	lengths [8]byte
}

// NewBatchWriter starts a batch.
func NewBatchWriter(out io.Writer) *BatchWriter {
	return &BatchWriter{out: out, last: mq.NewMessage(nil)}
}

// Write adds a message.
func (w *BatchWriter) Write(m *mq.Message) (err error) {
	var descriptor []byte
	if m.Descriptor != w.last.Descriptor || !slices.EqualFunc(m.Properties, w.last.Properties, sameProperty) {
		if descriptor, err = MarshalHead(m); err != nil {
			return err
		}
		w.last.Descriptor, w.last.Properties = m.Descriptor, slices.Clone(m.Properties)
	}
	return w.frame(descriptor, uint32(len(m.Body)), m.Body)
}

// WriteBody adds a message with the descriptor of the one before.
func (w *BatchWriter) WriteBody(body []byte) error { return w.frame(nil, uint32(len(body)), body) }

// End finishes the batch. A cause says why it ends early.
func (w *BatchWriter) End(cause error) (err error) {
	var problem []byte
	if cause != nil {
		if problem, err = json.Marshal(NewProblem(cause), lenient); err != nil {
			return err
		}
	}
	return w.frame(problem, endOfBatch, nil)
}

func (w *BatchWriter) frame(descriptor []byte, bodyLength uint32, body []byte) error {
	binary.BigEndian.PutUint32(w.lengths[:4], uint32(len(descriptor)))
	binary.BigEndian.PutUint32(w.lengths[4:], bodyLength)
	for _, part := range [...][]byte{w.lengths[:], descriptor, body} {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// A BatchReader reads a batch.
type BatchReader struct {
	// CheckLength, if set, may refuse a body before room is made for it.
	CheckLength func(descriptor *mq.Descriptor, length int) error

	// Reuse makes each message overwrite the one before, body and all.
	Reuse bool

	// HeadLimit is the longest descriptor to accept.
	HeadLimit uint32

	in      *bufio.Reader
	last    *mq.Message // without its body
	message *mq.Message
	lengths [8]byte
}

// NewBatchReader reads from in, which it buffers.
func NewBatchReader(in io.Reader) *BatchReader {
	return &BatchReader{in: bufio.NewReaderSize(in, 32<<10), last: mq.NewMessage(nil), HeadLimit: MaxHeadLength}
}

// Buffered reports whether some of the next frame has arrived.
func (r *BatchReader) Buffered() bool { return r.in.Buffered() > 0 }

// Read returns the next message. At the end frame it returns io.EOF, or the
// frame's *Problem.
func (r *BatchReader) Read() (*mq.Message, error) {
	if err := r.fill(r.lengths[:]); err != nil {
		return nil, err
	}
	descriptorLength, bodyLength := binary.BigEndian.Uint32(r.lengths[:4]), binary.BigEndian.Uint32(r.lengths[4:])
	if descriptorLength > r.HeadLimit {
		return nil, mq.Errorf(mq.ErrDescriptor, "a descriptor of %d bytes is over the limit of %d; is this a batch?", descriptorLength, r.HeadLimit)
	}
	descriptor := make([]byte, descriptorLength)
	err := r.fill(descriptor)
	switch {
	case err != nil:
		return nil, err
	case bodyLength == endOfBatch:
		return nil, endOf(descriptor)
	case bodyLength > mq.MaxDeadLetterLength:
		return nil, TooLong(int64(bodyLength))
	case descriptorLength > 0:
		if r.last, err = UnmarshalHead(descriptor); err != nil {
			return nil, err
		}
	}
	length := int(bodyLength)
	if r.CheckLength != nil {
		if err := r.CheckLength(&r.last.Descriptor, length); err != nil {
			return nil, err
		}
	}
	if !r.Reuse || r.message == nil || cap(r.message.Body) < length {
		r.message = &mq.Message{Body: make([]byte, length)}
	}
	*r.message = mq.Message{Descriptor: r.last.Descriptor, Properties: slices.Clone(r.last.Properties), Body: r.message.Body[:length]}
	if err := r.fill(r.message.Body); err != nil {
		return nil, err
	}
	return r.message, nil
}

// TooLong refuses a message of at least length bytes that no queue would take.
func TooLong(length int64) error {
	return mq.Errorf(mq.ErrMessageTooBigForQueueManager, "a message of %d bytes or more is over the limit of %d; split it", length, mq.MaxMessageLength)
}

func (r *BatchReader) fill(buffer []byte) error {
	_, err := io.ReadFull(r.in, buffer)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("the batch stops before its end frame: %w", err)
	}
	return nil
}

func endOf(encoded []byte) error {
	if len(encoded) == 0 {
		return io.EOF
	}
	problem := new(Problem)
	if err := json.Unmarshal(encoded, problem); err != nil {
		return fmt.Errorf("the end frame cannot be read: %w", err)
	}
	return problem
}
