package store

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
)

// recover loads the newest whole checkpoint, replays the log after it, and only
// then writes anything: a start that finds damage leaves the folder as it was.
func (s *Store) recover() error {
	s.mu.Lock()
	exists, err := s.checkFormat()
	if err == nil && !exists {
		err = s.create()
	}
	var tail logTail
	if err == nil {
		tail, err = s.load()
	}
	if err == nil {
		err = s.loadPrepared(func(loss Loss) error { return loss.Damage })
	}
	if err == nil {
		err = s.raiseFormat()
	}
	if err == nil {
		err = s.repair(tail)
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}

	for some := range slices.Chunk(s.abandonedBodies(), int(s.tuning.SegmentSize/2/maxOpOverhead)) {
		if _, err := s.commit(some...); err != nil {
			return err
		}
	}
	return s.Sync()
}

// load builds the state from the files, and changes none of them.
func (s *Store) load() (logTail, error) {
	if err := s.listFiles(); err != nil {
		return logTail{}, err
	}
	header, err := s.loadNewestCheckpoint()
	if err != nil {
		return logTail{}, err
	}
	s.checkpoints.last = header.sequence
	for _, g := range s.segments {
		g.neededBy = header.sequence // what the older checkpoint needs is not known
	}
	s.reclaimable = len(s.segments) > 1
	s.log = logWriter{term: header.term, last: header.index, sealed: true}
	return s.replay(header.segment, header.offset)
}

func (s *Store) loadNewestCheckpoint() (checkpointHeader, error) {
	var headers []checkpointHeader
	var faults []error
	for slot := range uint64(2) {
		header, err := s.openCheckpoint(slot)
		if err != nil {
			faults = append(faults, err)
		} else {
			headers = append(headers, header)
		}
	}
	slices.SortFunc(headers, func(a, b checkpointHeader) int { return cmp.Compare(b.sequence, a.sequence) })
	for _, header := range headers {
		err := s.loadCheckpoint(header)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		for _, fault := range faults {
			damage, ok := errors.AsType[*DamageError](fault)
			if !ok {
				return header, fault
			}
			s.logger.Warn("a checkpoint is unfinished or damaged; starting from the other one, which loses nothing",
				"file", damage.Path, "offset", damage.Offset)
		}
		return header, nil
	}
	return checkpointHeader{}, errors.Join(faults...)
}

func (s *Store) openCheckpoint(slot uint64) (header checkpointHeader, err error) {
	name := checkpointName(slot)
	file, err := s.fs.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = s.damaged(name, 0, "the file is missing")
	}
	if err != nil {
		return header, err
	}
	s.checkpoints.files[slot] = file
	if s.checkpoints.used[slot], err = file.Size(); err != nil {
		return header, err
	}
	data := make([]byte, checkpointHeaderSize)
	if err := s.readFully(file, name, data, 0); err != nil {
		return header, err
	}
	header, ok := decodeCheckpointHeader(data)
	if !ok || header.sequence%2 != slot {
		return header, s.damaged(name, 0, "its header fails its checksum")
	}
	return header, nil
}

// repair makes what load found durable, and readies the files for writing. It
// needs no free space, so a store on a full disk still opens.
func (s *Store) repair(tail logTail) error {
	if err := s.repairLog(tail); err != nil {
		return err
	}
	if err := s.tidy(); err != nil {
		return err
	}
	for _, g := range tail.unlinked {
		g.closeFile()
		delete(s.segments, g.id)
		if err := s.recycle(g.kind, g.id); err != nil {
			return err
		}
	}
	c := &s.checkpoints
	for slot := range uint64(2) {
		if c.files[slot] == nil {
			file, err := s.fs.Create(checkpointName(slot))
			if err != nil {
				return err
			}
			c.files[slot] = file
		}
		if err := c.files[slot].Sync(); err != nil {
			return err
		}
	}
	c.room = min(c.used[0], c.used[1])
	s.log.durable = s.log.last
	if !s.log.sealed {
		signal(s.flushNeeded)
	}
	if s.checkpointDue() {
		signal(s.maintenanceNeeded)
	}
	return s.fs.SyncDir()
}
