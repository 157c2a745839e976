package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
)

// A commit record's body is a run of operations. Each is its kind, as a byte,
// then those of these fields that opLayouts gives it, in this order:
//
//	queue    uvarint
//	token    8 bytes
//	entry    message id hash and correlation id hash, 4 bytes each; backouts, uvarint
//	staged   uvarint, the number of a body written early
//	shared   uvarint, the number of the body that follows the message's own payload
//	key      uvarint length, bytes
//	payload  uvarint length, bytes
type opKind uint8

const (
	opPut       opKind = 1 // add a message
	opPutStaged opKind = 2 // add a message whose body was written early
	opRemove    opKind = 3
	opBackout   opKind = 4 // raise a message's backout count
	opPurge     opKind = 5 // remove all of a queue's messages
	opStage     opKind = 6 // write a body early
	opUnstage   opKind = 7 // give up a body written early
	opSet       opKind = 8
	opDelete    opKind = 9

	// Since format 2.
	opPutSharing       opKind = 10 // opPut, for a message that ends in a shared body
	opPutStagedSharing opKind = 11 // opPutStaged, likewise
	opShare            opKind = 12 // a shared body; only in checkpoints
)

type opLayout struct{ queue, token, entry, staged, shared, key, payload bool }

var opLayouts = [...]opLayout{
	opPut:       {queue: true, token: true, entry: true, payload: true},
	opPutStaged: {queue: true, token: true, entry: true, staged: true},
	opRemove:    {queue: true, token: true},
	opBackout:   {queue: true, token: true},
	opPurge:     {queue: true},
	opStage:     {staged: true, payload: true},
	opUnstage:   {staged: true},
	opSet:       {key: true, payload: true},
	opDelete:    {key: true},

	opPutSharing:       {queue: true, token: true, entry: true, shared: true, payload: true},
	opPutStagedSharing: {queue: true, token: true, entry: true, staged: true, shared: true},
}

// maxOpOverhead is the most that an operation takes besides its key and payload.
const maxOpOverhead = 48

type op struct {
	kind   opKind
	queue  QueueID
	entry  entry // of which the token, hashes and backouts are encoded
	staged uint64
	shared uint64
	key    string
	// The payload is the two joined, which saves copying a large body to join it.
	prefix, payload []byte
}

// puts reports whether the operation adds a message.
func (o *op) puts() bool { return o.kind != opShare && opLayouts[o.kind].entry }

func (o *op) maxSize() int { return maxOpOverhead + len(o.key) + len(o.prefix) + len(o.payload) }

func (o *op) appendTo(data []byte) []byte {
	layout := opLayouts[o.kind]
	data = append(data, byte(o.kind))
	if layout.queue {
		data = binary.AppendUvarint(data, uint64(o.queue))
	}
	if layout.token {
		data = le.AppendUint64(data, uint64(o.entry.token))
	}
	if layout.entry {
		data = le.AppendUint32(data, o.entry.hashes[byMessageID])
		data = le.AppendUint32(data, o.entry.hashes[byCorrelationID])
		data = binary.AppendUvarint(data, uint64(o.entry.backouts))
	}
	if layout.staged {
		data = binary.AppendUvarint(data, o.staged)
	}
	if layout.shared {
		data = binary.AppendUvarint(data, o.shared)
	}
	if layout.key {
		data = append(binary.AppendUvarint(data, uint64(len(o.key))), o.key...)
	}
	if layout.payload {
		data = binary.AppendUvarint(data, uint64(len(o.prefix)+len(o.payload)))
		data = append(append(data, o.prefix...), o.payload...)
	}
	return data
}

// opsIn yields the operations in the body of a commit record that lies at offset
// in segment, each with the span of its payload. An error ends the sequence.
func opsIn(body []byte, segment segmentID, offset uint32) iter.Seq2[op, error] {
	return func(yield func(op, error) bool) {
		for c := (cursor{data: body}); len(c.data) > 0; {
			o, err := decodeOp(&c)
			if err != nil {
				yield(op{}, err)
				return
			}
			if opLayouts[o.kind].payload {
				start := len(body) - len(c.data) - len(o.payload) // a payload is the last field
				o.entry.body = span{segment, offset + uint32(start), uint32(len(o.payload)), checksum(o.payload)}
			}
			if !yield(o, nil) {
				return
			}
		}
	}
}

// decodeOp reads the operation at the cursor, which must not be at its end.
func decodeOp(c *cursor) (op, error) {
	o := op{kind: opKind(c.bytes(1)[0])}
	if o.kind == 0 || int(o.kind) >= len(opLayouts) {
		return o, fmt.Errorf("operation %d is unknown", o.kind)
	}
	layout := opLayouts[o.kind]
	if layout.queue {
		o.queue = QueueID(c.uvarint())
	}
	if layout.token {
		o.entry.token = Token(c.uint64())
	}
	if layout.entry {
		o.entry.hashes = [2]uint32{c.uint32(), c.uint32()}
		o.entry.backouts = uint32(c.uvarint())
	}
	if layout.staged {
		o.staged = c.uvarint()
	}
	if layout.shared {
		o.shared = c.uvarint()
	}
	if layout.key {
		o.key = string(c.bytes(c.uvarint()))
	}
	if layout.payload {
		o.payload = c.bytes(c.uvarint())
	}
	if c.short {
		return o, errors.New("an operation runs past the end of its record")
	}
	return o, nil
}
