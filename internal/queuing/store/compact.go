package store

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

// Compaction copies payloads to a kept segment, syncs it, and then points the
// state in memory at the copies. It writes no record. Until a checkpoint holds
// the new spans, a start finds the old ones, whose segments both checkpoints
// still need; the copies are then garbage, and are swept like any other. Queue
// order is in the tokens, so moving a payload cannot change it.

const (
	// A batch is copied, synced and switched over as one step.
	maxBatchBytes = 1 << 20
	// maxMoves bounds the memory of one pass over many tiny payloads.
	maxMoves = 1 << 16
)

// compact empties the sparsest segments, given the state that the last
// checkpoint wrote. The caller holds s.maintenance.
func (s *Store) compact(frozen *state, sparseFor int) error {
	victims := s.chooseVictims(sparseFor)
	if len(victims) == 0 {
		return nil
	}
	moves := movesOutOf(victims, frozen)
	var batch []op
	var payloads []byte
	for _, item := range moves {
		s.mu.Lock()
		payload, err := s.readAndUnlock(item.entry.body)
		if damage, ok := errors.AsType[*DamageError](err); ok {
			s.leaveDamaged(item.entry.body.segment, damage)
			continue
		}
		if err != nil {
			return err
		}
		if s.kept == nil || int(s.kept.end)+len(payloads)+len(payload) > int(s.kept.size) || len(payloads) >= maxBatchBytes {
			if err := s.moveBatch(batch, payloads); err != nil {
				return err
			}
			batch, payloads = batch[:0], payloads[:0]
			if err := s.makeKeptRoom(len(payload)); err != nil {
				return err
			}
		}
		batch, payloads = append(batch, item), append(payloads, payload...)
	}
	return s.moveBatch(batch, payloads)
}

// chooseVictims ranks sparse segments, emptiest first, up to as much copying as
// the log does between two checkpoints.
func (s *Store) chooseVictims(sparseFor int) map[segmentID]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	sparse := slices.DeleteFunc(slices.Collect(maps.Values(s.segments)), func(g *segment) bool { return g.sparse < sparseFor })
	slices.SortFunc(sparse, func(a, b *segment) int { return cmp.Or(cmp.Compare(a.live, b.live), cmp.Compare(a.id, b.id)) })
	ranks := map[segmentID]int{}
	budget := s.tuning.CheckpointInterval
	for rank, g := range sparse {
		if budget > 0 {
			ranks[g.id] = rank
			budget -= g.live
		}
	}
	return ranks
}

// movesOutOf lists the items in the victims, victim by victim. It leaves out the
// last victims if the list would be too long.
func movesOutOf(victims map[segmentID]int, frozen *state) []op {
	counts := make([]int, len(victims))
	for item := range frozen.items {
		if rank, chosen := victims[item.entry.body.segment]; chosen {
			counts[rank]++
		}
	}
	ranks, total := 1, counts[0]
	for ; ranks < len(counts) && total+counts[ranks] <= maxMoves; ranks++ {
		total += counts[ranks]
	}
	moves := make([]op, 0, total)
	for item := range frozen.items {
		if rank, chosen := victims[item.entry.body.segment]; chosen && rank < ranks {
			moves = append(moves, item)
		}
	}
	slices.SortFunc(moves, func(a, b op) int {
		return cmp.Or(cmp.Compare(victims[a.entry.body.segment], victims[b.entry.body.segment]),
			cmp.Compare(a.entry.body.offset, b.entry.body.offset))
	})
	return moves
}

// leaveDamaged keeps a damaged payload where it is, so errors name the real place.
func (s *Store) leaveDamaged(id segmentID, damage *DamageError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.segments[id]; !g.damaged {
		g.damaged = true
		s.logger.Error("compaction found damage", "error", damage)
	}
}

func (s *Store) makeKeptRoom(size int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept != nil && int(s.kept.end)+size <= int(s.kept.size) {
		return nil
	}
	kept, err := s.newSegment(keptFile, s.tuning.SegmentSize)
	if err == nil {
		s.kept = kept
	}
	return err
}

// moveBatch appends payloads, which are those of batch, to the kept segment.
func (s *Store) moveBatch(batch []op, payloads []byte) error {
	if len(batch) == 0 {
		return nil
	}
	kept := s.kept
	_, err := kept.file.WriteAt(payloads, int64(kept.end))
	if err == nil {
		err = kept.file.Sync()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		return s.fail(err)
	}
	for i := range batch {
		to := batch[i].entry.body
		to.segment, to.offset = kept.id, kept.end
		s.state.relocate(&batch[i], to)
		kept.end += to.size
	}
	return nil
}

// compactSpills stores the few messages left in sparse spill files anew, so that
// those files go. What cannot be moved now stays where it is.
func (s *Store) compactSpills() {
	sparse := s.state.volatile.sparseSpills()
	if sparse == nil {
		return
	}
	s.mu.Lock()
	frozen := s.state.snapshot()
	s.mu.Unlock()
	for body := range frozen.shared.All() {
		if sparse[body.at.segment] && !s.moveVolatile(func() *span {
			if current := s.state.shared.Edit(body.Key()); current != nil {
				return &current.at
			}
			return nil
		}) {
			return
		}
	}
	for id, queue := range frozen.queues {
		for message := range queue.entries.All() {
			if sparse[message.body.segment] && !s.moveVolatile(func() *span {
				if current := s.state.message(id, message.token); current != nil && !current.body.logged() {
					return &current.body
				}
				return nil
			}) {
				return
			}
		}
	}
}

// moveVolatile stores anew the payload that locate, which runs under the lock,
// still finds. It reports whether there was room.
func (s *Store) moveVolatile(locate func() *span) bool {
	s.mu.Lock()
	from := locate()
	if from == nil {
		s.mu.Unlock()
		return true
	}
	payload, err := s.readAndUnlock(*from)
	if err != nil {
		return true // the get that meets it will say why
	}
	copied, err := s.state.volatile.store(nil, payload)
	if err != nil {
		return false
	}
	s.mu.Lock()
	if current := locate(); current != nil {
		*current, copied = copied, *current
	}
	s.mu.Unlock()
	s.state.volatile.release(copied)
	return true
}
