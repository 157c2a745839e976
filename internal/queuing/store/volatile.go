package store

import (
	"bytes"
	"errors"
	"sync"

	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
)

// A non-persistent payload's span names no segment. Either it is inMemory, and
// the offset is a slot, or it names a spill file, whose ids lie above all
// segments'. Spill files are never synced, and a start removes them.
const (
	inMemory     segmentID = 0
	firstSpillID segmentID = 1 << 31

	// slotOverhead makes the budget bound the number of tiny payloads too.
	slotOverhead = 32
)

func (at span) logged() bool { return at.segment != inMemory && at.segment < firstSpillID }

type volatileArea struct {
	fs        vfs.FS
	spillSize uint32

	mu        sync.Mutex
	budget    int64 // what is left of it
	slots     [][]byte
	freeSlots []uint32
	spills    map[segmentID]*spill
	lastSpill segmentID
}

type spill struct {
	file vfs.File
	end  uint32
	live uint32 // bytes
	uses int    // payloads, and reads under way; the file goes with the last
}

func newVolatileArea(fs vfs.FS, tuning Tuning) *volatileArea {
	return &volatileArea{
		fs:        fs,
		spillSize: uint32(tuning.SegmentSize / 2),
		budget:    tuning.VolatileBudget,
		spills:    map[segmentID]*spill{},
		lastSpill: firstSpillID,
	}
}

// store keeps a copy of prefix and payload, joined, until release.
func (v *volatileArea) store(prefix, payload []byte) (span, error) {
	joined := bytes.Join([][]byte{prefix, payload}, nil) // which does not zero it first
	at, file, err := v.place(joined)
	if err != nil {
		return span{}, noSpace(err)
	}
	if file != nil {
		at.crc = checksum(joined)
		if _, err := file.WriteAt(joined, int64(at.offset)); err != nil {
			v.release(at)
			return span{}, noSpace(err)
		}
	}
	return at, nil
}

// place puts payload in memory, or else returns the file to write it to.
func (v *volatileArea) place(payload []byte) (span, vfs.File, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	size := uint32(len(payload))
	if cost := int64(size) + slotOverhead; cost <= v.budget {
		v.budget -= cost
		if len(v.freeSlots) == 0 {
			v.freeSlots, v.slots = append(v.freeSlots, uint32(len(v.slots))), append(v.slots, nil)
		}
		slot := v.freeSlots[len(v.freeSlots)-1]
		v.freeSlots, v.slots[slot] = v.freeSlots[:len(v.freeSlots)-1], payload
		return span{segment: inMemory, offset: slot, size: size}, nil, nil
	}
	current := v.spills[v.lastSpill]
	if current == nil || current.end+size > v.spillSize {
		if current != nil {
			v.lastSpill++
		}
		file, err := v.fs.Create(spillFile.name(v.lastSpill))
		if err != nil {
			return span{}, nil, err
		}
		current = &spill{file: file}
		v.spills[v.lastSpill] = current
	}
	current.end += size
	current.live += size
	current.uses++
	return span{segment: v.lastSpill, offset: current.end - size, size: size}, current.file, nil
}

// pin returns a payload in memory, or else its file, which needs an unpin.
func (v *volatileArea) pin(at span) ([]byte, vfs.File) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if at.segment == inMemory {
		return v.slots[at.offset], nil
	}
	v.spills[at.segment].uses++
	return nil, v.spills[at.segment].file
}

func (v *volatileArea) release(at span) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if at.segment == inMemory {
		v.budget += int64(at.size) + slotOverhead
		v.slots[at.offset], v.freeSlots = nil, append(v.freeSlots, at.offset)
	} else {
		v.leaveSpill(at.segment, at.size)
	}
}

func (v *volatileArea) unpin(at span) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.leaveSpill(at.segment, 0)
}

func (v *volatileArea) leaveSpill(id segmentID, freed uint32) {
	if left := v.spills[id]; left != nil { // none is there after close
		left.live -= freed
		if left.uses--; left.uses == 0 {
			v.removeSpill(id)
		}
	}
}

// sparseSpills returns the files that are under half live, once they waste
// enough to be worth a pass over the index.
func (v *volatileArea) sparseSpills() map[segmentID]bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	sparse := map[segmentID]bool{}
	for id, file := range v.spills {
		if id != v.lastSpill && file.live < file.end/2 {
			sparse[id] = true
		}
	}
	if len(sparse) < max(4, len(v.spills)/8) {
		return nil
	}
	return sparse
}

func (v *volatileArea) removeSpill(id segmentID) {
	// A file left behind is removed by the next start.
	_ = errors.Join(v.spills[id].file.Close(), v.fs.Remove(spillFile.name(id)))
	delete(v.spills, id)
}

func (v *volatileArea) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for id := range v.spills {
		v.removeSpill(id)
	}
}
