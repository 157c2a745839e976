package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
)

// Options say where a store lives.
type Options struct {
	FS     vfs.FS
	Logger *slog.Logger // nil discards
	Tuning Tuning
}

// Tuning changes cost, never results, and may differ from one start to the
// next. Tests shrink it to reach rare paths. A zero field takes its default.
type Tuning struct {
	SegmentSize        int64 // 8 MiB
	CheckpointInterval int64 // 64 MiB of log
	VolatileBudget     int64 // 32 MiB of non-persistent messages in memory
	InlineLimit        int   // 256 KiB of bodies in a commit record; more are written early
}

// A Store is safe for concurrent use.
type Store struct {
	fs     vfs.FS
	logger *slog.Logger
	tuning Tuning
	lock   io.Closer

	recovered []*Prepared // fixed once Open returns

	maintenance sync.Mutex // one checkpoint or compaction at a time

	mu          sync.Mutex
	flushDone   sync.Cond
	state       state
	log         logWriter
	unsynced    []dependency
	checkpoints checkpointFiles
	segments    map[segmentID]*segment
	kept        *segment // where compaction writes, or nil
	spares      []segmentID
	lastID      segmentID
	opened      int  // segment files, since the idle ones were closed
	reclaimable bool // another checkpoint would free or compact something
	full        bool
	closed      bool
	failure     error

	failed            chan struct{}
	stopping          chan struct{}
	flushNeeded       chan struct{}
	maintenanceNeeded chan struct{}
	background        sync.WaitGroup
}

// Open locks the folder and recovers the store in it, or makes an empty one.
// When it returns, all that it found is on disk.
func Open(options Options) (*Store, error) {
	s, err := lockStore(options)
	if err != nil {
		return nil, err
	}
	if err := s.recover(); err != nil {
		return nil, errors.Join(err, s.release())
	}
	s.background.Go(s.flushLoop)
	s.background.Go(s.maintenanceLoop)
	return s, nil
}

func lockStore(options Options) (*Store, error) {
	lock, err := options.FS.Lock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", options.FS.Path(""), err)
	}
	s := &Store{
		fs:     options.FS,
		logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		tuning: Tuning{
			SegmentSize:        cmp.Or(options.Tuning.SegmentSize, 8<<20),
			CheckpointInterval: cmp.Or(options.Tuning.CheckpointInterval, 64<<20),
			VolatileBudget:     cmp.Or(options.Tuning.VolatileBudget, 32<<20),
			InlineLimit:        cmp.Or(options.Tuning.InlineLimit, 256<<10),
		},
		lock:              lock,
		segments:          map[segmentID]*segment{},
		failed:            make(chan struct{}),
		stopping:          make(chan struct{}),
		flushNeeded:       make(chan struct{}, 1),
		maintenanceNeeded: make(chan struct{}, 1),
	}
	s.flushDone.L = &s.mu
	s.state = newState(newVolatileArea(s.fs, s.tuning))
	return s, nil
}

// Close syncs and seals the log, writes a checkpoint and unlocks the folder.
// Transactions that are not prepared are lost, as in a crash.
func (s *Store) Close() error {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return ErrClosed
	}
	s.closed = true
	s.mu.Unlock()
	close(s.stopping)
	s.background.Wait()

	s.maintenance.Lock()
	defer s.maintenance.Unlock()
	s.mu.Lock()
	err := s.flushAll()
	if err == nil {
		err = s.seal()
	}
	changed := s.log.tailBytes > 0
	s.mu.Unlock()
	if err == nil && changed {
		if _, err = s.checkpoint(); errors.Is(err, ErrNoSpace) {
			err = nil // the log has everything
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.log.writing) > 0 { // only after a failure
		s.flushDone.Wait()
	}
	return cmp.Or(s.failure, err, s.release())
}

func (s *Store) release() error {
	for _, g := range s.segments {
		g.closeFile()
	}
	s.checkpoints.close()
	s.state.volatile.close()
	return s.lock.Close()
}

// Failed is closed when a write or a sync fails. The store then refuses
// everything, and the process should exit so that recovery can run.
func (s *Store) Failed() <-chan struct{} { return s.failed }

// Err returns why Failed was closed, or nil.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

func (s *Store) fail(cause error) error {
	if s.failure == nil {
		s.failure = fmt.Errorf("%w: %w", ErrFailed, cause)
		close(s.failed)
	}
	return s.failure
}

func (s *Store) failUnlocked(cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fail(cause)
}

func (s *Store) usable() error {
	if s.failure == nil && s.closed {
		return ErrClosed
	}
	return s.failure
}

// Queue returns the queue with the given id. One never used is empty.
func (s *Store) Queue(id QueueID) *Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.queue(id)
}

// LastQueueID returns an id above which every queue is empty.
func (s *Store) LastQueueID() (last QueueID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.state.queues {
		last = max(last, id)
	}
	return last
}

// Depth counts a queue's messages, with uncommitted puts and without those held.
func (s *Store) Depth(queue *Queue) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return queue.depth()
}

// Depths is Depth for each priority.
func (s *Store) Depths(queue *Queue) Depths {
	s.mu.Lock()
	defer s.mu.Unlock()
	return queue.depths
}

// Empty reports whether a queue has no messages at all, held or uncommitted.
func (s *Store) Empty(queue *Queue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return queue.entries.Len()+queue.uncommitted == 0
}

// Forget frees the memory of an empty queue that will not be used again.
func (s *Store) Forget(queue *Queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.state.queues, queue.id)
}
