package store

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
)

// small makes a few kilobytes of traffic roll segments, checkpoint and compact.
var small = Tuning{SegmentSize: 8 << 10, CheckpointInterval: 16 << 10, VolatileBudget: 2 << 10, InlineLimit: 1 << 10}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, disk *crashfs.FS, tuning Tuning) *Store {
	t.Helper()
	s, err := Open(Options{FS: disk, Tuning: tuning})
	if err != nil {
		t.Fatalf("Open: %v", err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// body returns size bytes that start with the number n.
func body(n, size int) string {
	label := fmt.Sprintf("<%d>", n)
	return strings.Repeat(label, size/len(label)+1)[:max(size, len(label))]
}

func commit(txn *Txn) error {
	position, err := txn.Commit(0)
	if err != nil {
		return err
	}
	return txn.store.Wait(position)
}

func put(s *Store, queue QueueID, text string) error {
	txn := s.Begin()
	if err := txn.Put(s.Queue(queue), Message{Body: []byte(text), Persistent: true}, math.MaxInt); err != nil {
		return err
	}
	return commit(txn)
}

// publish puts a message to each queue: its number, and then text, which they share.
func publish(txn *Txn, persistent bool, text string, queues ...QueueID) error {
	shared := NewSharedBody([]byte(text))
	for _, id := range queues {
		message := Message{Prefix: fmt.Append(nil, id, ":"), Shared: shared, Persistent: persistent}
		if err := txn.Put(txn.store.Queue(id), message, math.MaxInt); err != nil {
			return err
		}
	}
	return nil
}

func prepare(txn *Txn, name string) (*Prepared, error) {
	prepared, position, err := txn.Prepare(name, []byte("note of "+name))
	if err != nil {
		return nil, err
	}
	return prepared, txn.store.Wait(position)
}

// copiesOf counts the times that text is in the files that hold payloads.
func copiesOf(disk *crashfs.FS, text string) (count int) {
	for _, name := range slices.Concat(filesOf(disk, logFile), filesOf(disk, keptFile), filesOf(disk, spillFile)) {
		count += strings.Count(string(readFile(disk, name)), text)
	}
	return count
}

// get returns "" from an empty queue.
func get(s *Store, queue QueueID) (string, error) {
	found, ok, err := s.Find(s.Queue(queue), Query{Hold: true}, nil)
	if !ok {
		return "", err
	}
	txn := s.Begin()
	txn.Remove(found.Ref)
	return string(found.Payload), commit(txn)
}

// browse returns a queue's messages, up to the first that cannot be read.
func browse(s *Store, queue QueueID) (all []Found, err error) {
	for after := Token(0); ; after = all[len(all)-1].Token {
		found, ok, err := s.Find(s.Queue(queue), Query{After: after}, nil)
		if !ok {
			return all, err
		}
		all = append(all, found)
	}
}

func bodies(all []Found, err error) ([]string, error) {
	var texts []string
	for _, found := range all {
		texts = append(texts, string(found.Payload))
	}
	return texts, err
}

func expectQueue(t *testing.T, s *Store, queue QueueID, want ...string) {
	t.Helper()
	if got, err := bodies(browse(s, queue)); err != nil || !slices.Equal(got, want) {
		t.Fatalf("queue %d holds %.12q, %v; want %.12q", queue, got, err, want)
	}
}

func filesOf(disk *crashfs.FS, kind fileKind) []string {
	return slices.DeleteFunc(must(disk.List()), func(name string) bool { return !strings.HasPrefix(name, string(kind)) })
}

func readFile(disk *crashfs.FS, name string) []byte {
	file := must(disk.Open(name))
	data := make([]byte, must(file.Size()))
	must(file.ReadAt(data, 0))
	return data
}

func writeFile(disk *crashfs.FS, name string, data []byte) {
	file := must(disk.Create(name))
	must(file.WriteAt(data, 0))
	must(0, errors.Join(file.Sync(), disk.SyncDir()))
}

func copyDisk(disk *crashfs.FS) *crashfs.FS {
	copied := crashfs.New()
	for _, name := range must(disk.List()) {
		writeFile(copied, name, readFile(disk, name))
	}
	return copied
}
