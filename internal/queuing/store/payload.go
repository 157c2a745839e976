package store

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"

	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
)

// A pinned payload stays where it is, without the lock, until it has been read.
type pinned struct {
	at      span
	data    []byte // if it is in memory
	copied  bool   // data is the reader's to keep
	file    vfs.File
	segment *segment // nil for a spill file
	err     error
}

// readAndUnlock returns a checked copy of a payload, or of several joined. It
// pins the files first and reads them without the lock.
func (s *Store) readAndUnlock(parts ...span) ([]byte, error) {
	pins, size := make([]pinned, 0, 2), 0
	for _, at := range parts {
		pins, size = append(pins, s.pin(at)), size+int(at.size)
	}
	s.mu.Unlock()
	if len(pins) == 1 && pins[0].copied {
		return pins[0].data, nil
	}
	if len(pins) == 1 && pins[0].data != nil {
		return bytes.Clone(pins[0].data), nil // which does not zero it first
	}
	var failure error
	payload := make([]byte, size)
	for rest := payload; len(pins) > 0; pins = pins[1:] {
		failure = cmp.Or(failure, s.readPinned(pins[0], rest[:pins[0].at.size]))
		rest = rest[pins[0].at.size:]
	}
	if failure != nil {
		return nil, failure
	}
	return payload, nil
}

// readMessageAndUnlock is readAndUnlock for all of a message's payload.
func (s *Store) readMessageAndUnlock(message entry) ([]byte, error) {
	if !message.shares {
		return s.readAndUnlock(message.body)
	}
	body, _ := s.state.shared.Get(numberKey(s.state.sharedBy(message)))
	return s.readAndUnlock(message.body, body.at)
}

func (s *Store) pin(at span) pinned {
	if !at.logged() {
		data, file := s.state.volatile.pin(at)
		return pinned{at: at, data: data, file: file}
	}
	if buffered := s.log.bufferedPayload(at); buffered != nil {
		return pinned{at: at, data: bytes.Clone(buffered), copied: true} // the buffer will be reused
	}
	g := s.segments[at.segment]
	if g == nil {
		return pinned{at: at, err: s.damaged(logFile.name(at.segment), int64(at.offset),
			"the file, or else %s, is missing", s.fs.Path(keptFile.name(at.segment)))}
	}
	if g.file == nil {
		s.limitOpenFiles()
	}
	file, err := s.openFile(g)
	if errors.Is(err, fs.ErrNotExist) {
		err = s.damaged(g.name(), int64(at.offset), "the file is missing")
	}
	if err != nil {
		return pinned{at: at, err: err}
	}
	g.readers.Add(1)
	return pinned{at: at, file: file, segment: g}
}

// readPinned fills payload and lets go of the pin.
func (s *Store) readPinned(p pinned, payload []byte) error {
	switch {
	case p.file == nil:
		copy(payload, p.data)
		return p.err
	case p.segment == nil:
		defer s.state.volatile.unpin(p.at)
		return s.readChecked(p.file, spillFile, p.at, payload)
	default:
		defer p.segment.readers.Add(-1)
		return s.readChecked(p.file, p.segment.kind, p.at, payload)
	}
}

func (s *Store) readChecked(file vfs.File, kind fileKind, at span, payload []byte) error {
	count, err := file.ReadAt(payload, int64(at.offset))
	switch {
	case count < len(payload) && errors.Is(err, io.EOF):
		return s.damaged(kind.name(at.segment), int64(at.offset), "the file ends before the %d bytes stored there do", at.size)
	case count < len(payload):
		return s.readError(kind.name(at.segment), int64(at.offset), err)
	case checksum(payload) != at.crc:
		return s.damaged(kind.name(at.segment), int64(at.offset), "the %d bytes stored there fail their checksum", at.size)
	}
	return nil
}

// limitOpenFiles keeps a reader of a deep backlog from using up the file descriptors.
func (s *Store) limitOpenFiles() {
	const maxOpened = 64
	if s.opened++; s.opened >= maxOpened {
		s.closeIdleFiles()
	}
}

func (s *Store) closeIdleFiles() {
	s.opened = 0
	for _, g := range s.segments {
		writing := g == s.kept || g == s.log.head || g.kind == logFile && g.synced < g.end
		if !writing && g.readers.Load() == 0 {
			g.closeFile()
		}
	}
}
