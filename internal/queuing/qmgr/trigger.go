package qmgr

import "github.com/sluicemq/sluice/mq"

// queueWatch is what triggers and events keep for each queue.
type queueWatch struct{}

// arrived follows each put to a local queue, from any source, before it commits. It
// runs under the batch's locks: handle.calls and unit.mu at most.
func (b *batch) arrived(*queue, int) {}

// refusedFull follows a put that MAXDEPTH refused. What it adds to b is given up with the put.
func (b *batch) refusedFull(*queue) {}

// departed follows each removal of a message by a get or by expiry, before it commits.
func (b *batch) departed(*queue) {}

// These run under handle.calls at most, after the change.
func (m *Manager) inputOpened(*queue)                        {}
func (m *Manager) inputClosed(*queue)                        {}
func (m *Manager) queueCleared(*queue)                       {}
func (m *Manager) queueChanged(_ *queue, _, _ mq.Attributes) {}

type failedCall int

const (
	failedOpen failedCall = iota
	failedPut
	failedGet
)

// callFailed follows an application's failed call, under handle.calls at most.
func (c *conn) callFailed(failedCall, mq.ObjectDescriptor, error) {}
