package store

import (
	"errors"
	"fmt"
	"io"

	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
)

// Checkpoints take turns in two files. They are overwritten in place, in space
// allocated before the puts that need it, so a full disk cannot stop one. If the
// newer is torn or damaged, the older and its log are still there.
//
// A checkpoint is a header, then items cut into frames.
//
//	header  magic 8 | sequence 8 | term 8 | index 8 | last number 8 |
//	        segment 4 | offset 4 | bytes of items 8 | salt 4 | CRC of all that 4
//	frame   up to frameSize bytes of items | their CRC 4
//	item    operation kind 1 | queue, or length of key 4 | token, or staged number 8 |
//	        span 16 | id hashes 8 | backouts 4 | key, or number of a shared body 8
//
// A frame's CRC starts from the salt plus the frame's offset, so a frame left
// from an earlier checkpoint fails it.
const (
	checkpointMagic      = "SluiceCp"
	checkpointHeaderSize = 64
	frameSize            = 64 << 10
	itemSize             = 41
	sharedNumberSize     = 8
)

func checkpointName(sequence uint64) string { return fmt.Sprintf("checkpoint-%c", 'a'+sequence%2) }

type checkpointHeader struct {
	sequence   uint64
	term       uint64
	index      Position
	lastNumber uint64
	segment    segmentID // where replay starts
	offset     uint32
	itemBytes  int64
	salt       uint32
}

func (h checkpointHeader) encode() []byte {
	data := []byte(checkpointMagic)
	for _, field := range []uint64{h.sequence, h.term, uint64(h.index), h.lastNumber} {
		data = le.AppendUint64(data, field)
	}
	data = le.AppendUint32(le.AppendUint32(data, uint32(h.segment)), h.offset)
	data = le.AppendUint32(le.AppendUint64(data, uint64(h.itemBytes)), h.salt)
	return le.AppendUint32(data, checksum(data))
}

func decodeCheckpointHeader(data []byte) (checkpointHeader, bool) {
	c := cursor{data: data[len(checkpointMagic):]}
	h := checkpointHeader{
		c.uint64(), c.uint64(), Position(c.uint64()), c.uint64(),
		segmentID(c.uint32()), c.uint32(), int64(c.uint64()), c.uint32(),
	}
	return h, string(h.encode()) == string(data)
}

func checkpointSize(itemBytes int64) int64 {
	return checkpointHeaderSize + itemBytes + 4*(itemBytes/frameSize+1)
}

type checkpointFiles struct {
	files [2]vfs.File
	used  [2]int64 // the most that each may hold now
	room  int64    // allocated in both
	// promised is what prepared transactions will add when they commit.
	promised int64
	last     uint64 // the sequence of the newest durable checkpoint
}

func (c *checkpointFiles) close() {
	for _, file := range c.files {
		if file != nil {
			_ = file.Close() // whatever mattered in it has been synced
		}
	}
}

// growCheckpoints makes sure that a checkpoint with added more bytes would fit.
func (s *Store) growCheckpoints(added int64, need demand) error {
	slack := s.tuning.SegmentSize / 64
	needed := checkpointSize(s.state.checkpointBytes + s.checkpoints.promised + added)
	needed += [...]int64{moves: slack / 2, grows: slack}[need]
	if needed <= s.checkpoints.room {
		return nil
	}
	for _, file := range s.checkpoints.files {
		if err := file.Allocate(needed + slack); err != nil {
			return noSpace(err)
		}
	}
	s.checkpoints.room = needed + slack
	return nil
}

// shrinkCheckpoints gives back the room that a backlog, now drained, took.
func (s *Store) shrinkCheckpoints() error {
	c := &s.checkpoints
	enough := checkpointSize(s.state.checkpointBytes+c.promised) + s.tuning.SegmentSize/8
	if c.room <= 2*enough {
		return nil
	}
	if max(c.used[0], c.used[1]) > enough {
		s.reclaimable = true // once both files hold a small checkpoint
		return nil
	}
	c.room = enough
	return errors.Join(c.files[0].Truncate(enough), c.files[1].Truncate(enough))
}

func writeCheckpoint(file vfs.File, header checkpointHeader, frozen *state) error {
	if _, err := file.WriteAt(header.encode(), 0); err != nil {
		return err
	}
	var pending, frame []byte
	offset := int64(checkpointHeaderSize)
	writeFrame := func(size int) error {
		frame = le.AppendUint32(append(frame[:0], pending[:size]...), saltedChecksum(header.salt+uint32(offset), pending[:size]))
		pending = append(pending[:0], pending[size:]...)
		_, err := file.WriteAt(frame, offset)
		offset += int64(len(frame))
		return err
	}
	for item := range frozen.items {
		for pending = appendItem(pending, &item); len(pending) >= frameSize; {
			if err := writeFrame(frameSize); err != nil {
				return err
			}
		}
	}
	if err := writeFrame(len(pending)); err != nil {
		return err
	}
	if offset != checkpointSize(header.itemBytes) {
		return fmt.Errorf("a checkpoint of %d bytes of items ended at offset %d", header.itemBytes, offset)
	}
	return file.Sync()
}

func appendItem(data []byte, item *op) []byte {
	e := &item.entry
	// Each kind has one of each pair; the other is zero.
	data = le.AppendUint32(append(data, byte(item.kind)), uint32(item.queue)|uint32(len(item.key)))
	data = le.AppendUint64(data, uint64(e.token)|item.staged)
	for _, field := range [...]uint32{uint32(e.body.segment), e.body.offset, e.body.size, e.body.crc, e.hashes[0], e.hashes[1], e.backouts} {
		data = le.AppendUint32(data, field)
	}
	if item.kind == opPutSharing {
		return le.AppendUint64(data, item.shared)
	}
	return append(data, item.key...)
}

// loadCheckpoint replaces the state with that of the checkpoint that header begins.
func (s *Store) loadCheckpoint(header checkpointHeader) error {
	s.state = newState(s.state.volatile)
	s.state.lastNumber = header.lastNumber
	items := &frameReader{store: s, header: header, offset: checkpointHeaderSize, left: header.itemBytes}
	var fixed [itemSize]byte
	for s.state.checkpointBytes < header.itemBytes {
		if _, err := io.ReadFull(items, fixed[:]); err != nil {
			return err
		}
		c := cursor{data: fixed[1:]}
		owner, number := c.uint32(), c.uint64()
		item := op{kind: opKind(fixed[0]), queue: QueueID(owner), staged: number, entry: entry{
			token:    Token(number),
			body:     span{segmentID(c.uint32()), c.uint32(), c.uint32(), c.uint32()},
			hashes:   [2]uint32{c.uint32(), c.uint32()},
			backouts: c.uint32(),
		}}
		switch item.kind {
		case opPutSharing:
			if _, err := io.ReadFull(items, fixed[:sharedNumberSize]); err != nil {
				return err
			}
			item.shared = le.Uint64(fixed[:])
		case opSet:
			key := make([]byte, owner)
			if _, err := io.ReadFull(items, key); err != nil {
				return err
			}
			item.key = string(key)
		}
		if err := s.state.applyOp(&item); err != nil {
			return s.damaged(checkpointName(header.sequence), items.offset, "%v", err)
		}
	}
	return nil
}

// A frameReader yields a checkpoint's items, a checked frame at a time.
type frameReader struct {
	store  *Store
	header checkpointHeader
	offset int64
	left   int64
	buffer [frameSize + 4]byte
	unread []byte
}

func (r *frameReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.left == 0 {
			return 0, io.EOF
		}
		size := min(r.left, frameSize)
		frame, name := r.buffer[:size+4], checkpointName(r.header.sequence)
		if err := r.store.readFully(r.store.checkpoints.files[r.header.sequence%2], name, frame, r.offset); err != nil {
			return 0, err
		}
		if le.Uint32(frame[size:]) != saltedChecksum(r.header.salt+uint32(r.offset), frame[:size]) {
			return 0, r.store.damaged(name, r.offset, "the frame there fails its checksum")
		}
		r.unread, r.offset, r.left = frame[:size], r.offset+size+4, r.left-size
	}
	count := copy(into, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}
