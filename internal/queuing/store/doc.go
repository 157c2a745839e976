// Package store keeps a queue manager's messages and keyed values in one
// append-only log.
//
// What must hold: once Wait returns for a commit, every later start finds that
// commit whole; a commit that was not waited for is found whole or not at all,
// and never without the commits before it.
//
// A commit is one record (record.go) made of operations (op.go). Under one lock
// it is appended to a buffer and applied to the state in memory (state.go), so
// it is ordered at once, and it becomes durable later (log.go). Recovery feeds
// the same bytes to the same apply (recover.go). Records name messages by
// number; only the state knows where in the files a body lies.
//
// A checkpoint (checkpoint.go) is that state written out, so that a start reads
// only the log's tail. Nothing counts references to a segment. Each checkpoint
// marks the segments it needs, a segment that neither of the last two needs is
// reused, and compaction moves the few live bodies out of sparse ones
// (maintain.go, compact.go). Space for gets and checkpoints is set aside before
// a put is accepted, so a full disk can always be drained (space.go).
//
// Messages can share a body (shared.go), and a prepared transaction outlives
// the process (prepared.go).
//
// Non-persistent messages share the index, and so the order, of persistent
// ones, but never reach the log (volatile.go).
//
// Lock order: Store.maintenance, Store.mu, volatileArea.mu.
package store
