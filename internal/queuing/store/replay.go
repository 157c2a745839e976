package store

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// The log ends at the first place that holds no intact record. Either a crash
// tore the last write there, and nothing after it was ever acknowledged, or the
// disk has damaged what was. Any of these proves damage:
//
//   - a later record in the segment says that the place was synced;
//   - a later segment holds a record, for that is written only after the link
//     to it has been synced;
//   - a link names a segment that is missing, or a segment is shorter than its
//     header says, for both were synced before the link was written.
//
// The last batch has no witness until the next batch or a seal follows it, a few
// milliseconds later. That is why a torn tail is saved before it is zeroed.

// A logTail is what replay found at the end of the log.
type logTail struct {
	unvouched []chunk    // records that nothing proves to be on disk
	torn      []byte     // the remains of records from the head's end on
	unlinked  []*segment // prepared for the log, which never reached them
}

func (s *Store) replay(id segmentID, offset uint32) (tail logTail, err error) {
	var buffer []byte
	for {
		g := s.segments[id]
		if g == nil || g.kind != logFile {
			return tail, s.damaged(logFile.name(id), 0, "the file is missing")
		}
		if buffer, err = s.readSegment(g, offset, buffer); err != nil {
			return tail, err
		}
		s.log.head = g
		next, vouched, err := s.replaySegment(g, buffer, offset)
		if err != nil {
			return tail, err
		}
		if g.end > offset {
			// Records here vouch for all earlier segments.
			unvouched := slices.Clone(buffer[vouched-offset : g.end-offset])
			tail.unvouched = []chunk{{g, vouched, unvouched}}
		}
		if next == 0 {
			return tail, s.inspectEnd(&tail, buffer[g.end-offset:])
		}
		id, offset = next, segmentHeaderSize
	}
}

// readSegment checks a log segment's header and reads it from offset to its end.
func (s *Store) readSegment(g *segment, offset uint32, buffer []byte) ([]byte, error) {
	file, err := s.openFile(g)
	if err != nil {
		return nil, err
	}
	header := make([]byte, segmentHeaderSize)
	if err := s.readFully(file, g.name(), header, 0); err != nil {
		return nil, err
	}
	if !g.decodeHeader(header) || offset > g.size {
		return nil, s.damaged(g.name(), 0, "its header fails its checksum")
	}
	size := int(g.size - offset)
	buffer = slices.Grow(buffer[:0], size)[:size]
	return buffer, s.readFully(file, g.name(), buffer, int64(offset))
}

// replaySegment applies the intact records in data, which lies at start in g,
// and sets g.end. It returns the segment that follows, if any, and the highest
// offset known to be synced.
func (s *Store) replaySegment(g *segment, data []byte, start uint32) (next segmentID, vouched uint32, err error) {
	vouched = start
	for g.end = start; next == 0; {
		header, body, ok := decodeRecord(data[g.end-start:], g.salt, g.end)
		if !ok {
			break
		}
		expected := s.log.last
		if header.kind == recordCommit {
			expected++
		}
		switch {
		case header.index != expected:
			return 0, 0, s.damaged(g.name(), int64(g.end), "the record there has index %d, not %d", header.index, expected)
		case header.kind == recordCommit:
			if err := s.state.apply(body, g.id, g.end+recordHeaderSize); err != nil {
				return 0, 0, s.damaged(g.name(), int64(g.end), "%v", err)
			}
		case header.kind == recordLink && len(body) == 4 && segmentID(le.Uint32(body)) > g.id:
			next = segmentID(le.Uint32(body))
		case header.kind != recordSeal:
			return 0, 0, s.damaged(g.name(), int64(g.end), "the record there is of no known kind")
		}
		s.log.term, s.log.last, s.log.sealed = header.term, header.index, header.kind == recordSeal
		s.log.tailBytes += int64(recordHeaderSize + len(body))
		g.end += uint32(recordHeaderSize + len(body))
		vouched = max(vouched, header.synced)
	}
	g.synced = g.end
	return next, vouched, nil
}

// inspectEnd decides whether rest, the head segment after its last intact
// record, is a torn tail or damage.
func (s *Store) inspectEnd(tail *logTail, rest []byte) error {
	head := s.log.head
	tornSize := 0
	if len(rest) >= recordHeaderSize && rest[recordHeaderSize-1] != 0 && claimedIndex(rest) == s.log.last+1 {
		tornSize = min(len(rest), recordHeaderSize+int(le.Uint32(rest[8:])))
	}
	for at, header := range s.headersIn(rest, head.salt, head.end) {
		if header.synced > head.end {
			return s.damaged(head.name(), int64(head.end),
				"the record there fails its checksum, but the one at offset %d shows that it was synced", int(head.end)+at)
		}
		tornSize = max(tornSize, min(len(rest), at+recordHeaderSize+int(header.length)))
	}
	tail.torn = rest[:tornSize]

	for _, g := range slices.SortedFunc(maps.Values(s.segments), func(a, b *segment) int { return cmp.Compare(a.id, b.id) }) {
		if g.kind != logFile || g.id <= head.id {
			continue
		}
		used, err := s.holdsRecords(g)
		if err != nil {
			return err
		}
		if used {
			return s.damaged(head.name(), int64(head.end), "the record there fails its checksum, but the log goes on in %s", g.name())
		}
		tail.unlinked = append(tail.unlinked, g)
	}
	return nil
}

// headersIn yields each intact record header in data, which lies at start in a
// segment, with its place in data. It looks at every byte, since a bad record
// cannot be trusted to say where the next begins.
func (s *Store) headersIn(data []byte, salt, start uint32) iter.Seq2[int, recordHeader] {
	return func(yield func(int, recordHeader) bool) {
		for at := 0; at+recordHeaderSize <= len(data); at++ {
			// Nearly all bytes fail this test, which is far cheaper than the checksum.
			if !s.couldFollow(claimedIndex(data[at:])) {
				continue
			}
			if header, ok := decodeRecordHeader(data[at:], salt, start+uint32(at)); ok && !yield(at, header) {
				return
			}
		}
	}
}

// couldFollow reports whether a record later in the log could have the given index.
func (s *Store) couldFollow(index Position) bool { return index-s.log.last < 1<<40 }

func (s *Store) holdsRecords(g *segment) (bool, error) {
	if g.kind != logFile {
		return true, nil
	}
	data, err := s.readSegment(g, segmentHeaderSize, nil)
	if err != nil {
		return false, err
	}
	for range s.headersIn(data, g.salt, segmentHeaderSize) {
		return true, nil
	}
	return false, nil
}

// repairLog zeroes a torn tail, so that none of it can pass for a record later,
// and syncs all that was replayed.
func (s *Store) repairLog(tail logTail) error {
	head := s.log.head
	if len(tail.torn) > 0 {
		s.lastID++
		name := tornFile.name(s.lastID)
		saved := "saved as " + s.fs.Path(name)
		if err := s.saveFile(name, tail.torn); err != nil {
			saved = "not saved: " + err.Error()
		} else if err := s.fs.SyncDir(); err != nil {
			return err
		}
		s.logger.Warn("the log ends in a write that a crash cut short, which was never acknowledged",
			"file", s.fs.Path(head.name()), "offset", head.end, "bytes", len(tail.torn), "copy", saved)
		clear(tail.torn)
	}
	for _, c := range tail.unvouched {
		if _, err := s.openFile(c.segment); err != nil { // reading manifests may have closed it
			return err
		}
	}
	// After a failed sync the kernel may hold pages that it will never write, so
	// syncing is not enough: they are written again.
	return writeChunks(append(tail.unvouched, chunk{head, head.end, tail.torn}))
}
