package store

import "slices"

// A change is an operation on its way to a commit.
type change struct {
	op
	target *Queue
	logged bool // false for a non-persistent message, which bypasses the log
	// introduces is the shared body that this put was the first to use.
	introduces *SharedBody
}

// commit is commitAs for changes that the store makes itself.
func (s *Store) commit(changes ...change) (Position, error) { return s.commitAs(grows, changes, 0) }

// commitAs is the one way that the state changes after recovery. On an error
// other than ErrFailed, it has changed nothing.
func (s *Store) commitAs(most demand, changes []change, after Position) (Position, error) {
	size, itemBytes, need := measure(changes)
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.usable()
	if size > 0 {
		err = s.makeRoom(size, itemBytes, min(need, most))
	}
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(changes, purgesBusyQueue) {
		return 0, ErrQueueBusy
	}

	first := s.state.lastNumber + 1
	s.number(changes)
	position := after
	if size > 0 {
		position = s.log.last + 1
	}
	s.addDependency(dependency{first, s.state.lastNumber, position})
	for i := range changes {
		c := &changes[i]
		if c.target != nil && c.puts() {
			c.target.expect(c.entry.token, -1)
		}
		if c.kind == opBackout && c.logged {
			c.target.lastBackout = position
		}
		if !c.logged {
			mustApply(s.state.applyOp(&c.op))
		}
	}
	if size > 0 {
		offset := s.log.head.end + recordHeaderSize
		body := s.appendRecord(recordCommit, size, func(data []byte) []byte {
			for i := range changes {
				if changes[i].logged {
					data = changes[i].appendTo(data)
				}
			}
			return data
		})
		mustApply(s.state.apply(body, s.log.head.id, offset))
	}
	return position, nil
}

// mustApply stops the process before a record that recovery would refuse is
// synced. It takes a fault in the caller, such as removing a message twice.
func mustApply(err error) {
	if err != nil {
		go panic("store: " + err.Error()) // where no recover can reach it
		select {}                         // keeping the lock
	}
}

func purgesBusyQueue(c change) bool {
	return c.kind == opPurge && c.target.held+c.target.uncommitted > 0
}

// number gives each new message and staged body the next number.
func (s *Store) number(changes []change) {
	for i := range changes {
		switch c := &changes[i]; {
		case c.kind == opStage && c.staged == 0:
			s.state.lastNumber++
			c.staged = s.state.lastNumber
		case c.puts() && c.entry.token.number() == 0:
			s.state.lastNumber++
			c.entry.token |= Token(s.state.lastNumber)
		}
	}
}

// measure returns the most that changes add to the log and to a checkpoint.
func measure(changes []change) (size int, itemBytes int64, need demand) {
	valueBytes := 0
	for i := range changes {
		c := &changes[i]
		if !c.logged {
			continue
		}
		size += c.maxSize()
		switch c.kind {
		case opPut, opPutStaged, opStage:
			itemBytes += itemSize
			need = grows
		case opPutSharing, opPutStagedSharing:
			itemBytes += itemSize + sharedNumberSize
			need = grows
		case opSet:
			itemBytes += itemSize + int64(len(c.key))
			valueBytes += c.maxSize()
			need = max(need, growsLittle)
		}
	}
	if valueBytes > maxLittleGrowth {
		need = grows
	}
	return size, itemBytes, need
}
