package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
)

// A Salvaged says what Salvage copied and what it could not.
type Salvaged struct {
	Messages map[QueueID]int // copied
	Lost     []Loss
	// LogDamage is why the log's tail could not be replayed whole, or nil. The
	// commits there are gone: what they put is lost, and what they got is back.
	LogDamage *DamageError
	// LostCommits counts those that intact records after them show to be missing.
	LostCommits uint64
}

// A Loss is a message, or with Key a value, whose bytes are damaged. With
// Prepared, it is one put or get of that transaction, or without Queue all of it.
type Loss struct {
	Queue    QueueID
	Key      string
	Prepared string
	Damage   *DamageError
}

// Salvage copies all that is intact in one store to a new one in an empty
// folder. It changes nothing in the first.
func Salvage(from, to vfs.FS) (result Salvaged, err error) {
	if names, err := to.List(); err != nil || len(names) > 0 {
		return result, errors.Join(fmt.Errorf("%s is not empty", to.Path("")), err)
	}
	source, err := lockStore(Options{FS: from})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, source.release()) }()
	if _, err := source.checkFormat(); err != nil && !isDamage(err) {
		return result, err
	}
	if _, err := source.load(); isDamage(err) {
		result.LogDamage, _ = errors.AsType[*DamageError](err)
		if result.LostCommits, err = source.loadAroundDamage(); err != nil {
			return result, err
		}
	} else if err != nil {
		return result, err
	}

	copied, err := Open(Options{FS: to})
	if err != nil {
		return result, err
	}
	if err = source.copyTo(copied, &result); err == nil {
		err = source.copyPreparedTo(copied, &result)
	}
	return result, errors.Join(err, copied.Close())
}

func isDamage(err error) bool {
	_, damaged := errors.AsType[*DamageError](err)
	return damaged
}

// loadAroundDamage applies every intact commit after the checkpoint, wherever
// it lies, and counts the missing ones.
func (s *Store) loadAroundDamage() (lost uint64, err error) {
	s.checkpoints.close()
	start, err := s.loadNewestCheckpoint()
	if isDamage(err) {
		return 0, fmt.Errorf("both checkpoints in %s are damaged, so nothing can be salvaged; restore a backup", s.fs.Path(""))
	}
	if err != nil {
		return 0, err
	}
	s.log.last = start.index
	for _, id := range slices.Sorted(maps.Keys(s.segments)) {
		g := s.segments[id]
		if g.kind != logFile || id < start.segment {
			continue
		}
		data, err := s.readAroundDamage(g)
		if err != nil {
			return 0, err
		}
		if len(data) < segmentHeaderSize || !g.decodeHeader(data[:segmentHeaderSize]) {
			g.salt = s.deduceSalt(data)
		}
		for at := range s.headersIn(data, g.salt, 0) {
			header, body, ok := decodeRecord(data[at:], g.salt, uint32(at))
			if header.index == s.log.last {
				continue
			}
			lost, s.log.last = lost+uint64(header.index-s.log.last), header.index
			if ok && header.kind == recordCommit {
				lost--
				for o, err := range opsIn(body, id, uint32(at+recordHeaderSize)) {
					if err != nil {
						return 0, err
					}
					_ = s.state.applyOp(&o) // it may name a message that a lost commit put
				}
			}
		}
	}
	return lost, nil
}

// readAroundDamage reads a whole segment, with zeros for what the disk cannot read.
func (s *Store) readAroundDamage(g *segment) ([]byte, error) {
	const blockSize = 4 << 10
	file, err := s.openFile(g)
	if err != nil {
		return nil, err
	}
	size, err := file.Size()
	data := make([]byte, size)
	for offset := int64(0); err == nil && offset < size; offset += blockSize {
		if err = s.readFully(file, g.name(), data[offset:min(size, offset+blockSize)], offset); isDamage(err) {
			err = nil
		}
	}
	return data, err
}

// deduceSalt finds the salt of a segment whose header is damaged. A body's CRC is
// not salted, so it shows where a record is, and the head CRC can be run backwards.
func (s *Store) deduceSalt(data []byte) uint32 {
	for at := segmentHeaderSize; at+recordHeaderSize < len(data); at++ {
		head, rest := data[at:at+recordHeaderSize], data[at+recordHeaderSize:]
		length := int64(le.Uint32(head[8:]))
		if !s.couldFollow(claimedIndex(head)) || length == 0 || length > int64(len(rest)) || checksum(rest[:length]) != le.Uint32(head[4:]) {
			continue
		}
		crc := ^le.Uint32(head)
		for _, b := range slices.Backward(head[4:]) {
			i := slices.IndexFunc(castagnoli[:], func(entry uint32) bool { return entry>>24 == crc>>24 })
			crc = (crc^castagnoli[i])<<8 | uint32(byte(i)^b)
		}
		return ^crc - uint32(at)
	}
	return 0
}

func (s *Store) copyTo(to *Store, result *Salvaged) error {
	result.Messages = map[QueueID]int{}
	damagedBodies := map[uint64]error{}
	for item := range s.state.items {
		if item.kind == opStage || strings.HasPrefix(item.key, preparedPrefix) {
			continue // not committed
		}
		if item.kind == opShare {
			item.kind = opStage // until its first message comes
		}
		err := damagedBodies[item.shared]
		if err == nil {
			s.mu.Lock()
			item.payload, err = s.readAndUnlock(item.entry.body)
		}
		damage, damaged := errors.AsType[*DamageError](err)
		switch {
		case damaged && item.kind == opStage:
			damagedBodies[item.staged] = damage
			continue
		case damaged:
			result.Lost = append(result.Lost, Loss{Queue: item.queue, Key: item.key, Damage: damage})
			continue
		case err == nil:
			_, err = to.commit(change{op: item, logged: true})
		}
		if err != nil {
			return err
		}
		if item.puts() {
			result.Messages[item.queue]++
		}
	}
	return nil
}

// copyPreparedTo copies each prepared transaction, without the puts whose bodies
// are damaged and the gets whose messages were not copied.
func (s *Store) copyPreparedTo(to *Store, result *Salvaged) error {
	s.mu.Lock()
	err := s.loadPrepared(func(loss Loss) error {
		result.Lost = append(result.Lost, loss)
		return nil
	})
	s.mu.Unlock()
	if err != nil {
		return err
	}
	for _, p := range s.recovered {
		intact := Prepared{Name: p.Name, Note: p.Note}
		for _, c := range p.changes {
			err := s.copyBodiesTo(to, &c)
			damage, damaged := errors.AsType[*DamageError](err)
			switch {
			case damaged:
				result.Lost = append(result.Lost, Loss{Queue: c.queue, Prepared: p.Name, Damage: damage})
			case err != nil:
				return err
			case c.kind != opRemove || to.has(c.queue, c.entry.token):
				intact.changes = append(intact.changes, c)
			}
			if _, listed := result.Messages[c.queue]; c.puts() && !listed {
				result.Messages[c.queue] = 0 // so that the caller gives the queue a name
			}
		}
		if _, err := to.commit(intact.manifest()); err != nil {
			return err
		}
	}
	return nil
}

// copyBodiesTo stages what an uncommitted change needs, unless it is there.
func (s *Store) copyBodiesTo(to *Store, c *change) error {
	for _, number := range c.bodies() {
		to.mu.Lock()
		_, copied := to.state.staged[number]
		to.mu.Unlock()
		if copied {
			continue
		}
		s.mu.Lock()
		payload, err := s.readAndUnlock(s.state.staged[number])
		if err == nil {
			_, err = to.commit(change{op: op{kind: opStage, staged: number, payload: payload}, logged: true})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) has(queue QueueID, token Token) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.message(queue, token) != nil
}
