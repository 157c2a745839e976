package qmgr

import (
	"errors"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// storeError gives an error from the store its reason code. Action and object
// say what failed: "put to queue", "ORDERS".
func storeError(err error, action, object string) error {
	if err == nil {
		return nil
	}
	reason, advice := mq.ErrResourceProblem, ""
	switch {
	case isDamage(err):
		reason = mq.ErrObjectDamaged
	case errors.Is(err, store.ErrFailed):
		reason, advice = mq.ErrConnectionBroken, "; the outcome is unknown until the server restarts"
	case errors.Is(err, store.ErrClosed):
		reason = mq.ErrQueueManagerStopping
	case errors.Is(err, store.ErrNoSpace):
		reason, advice = mq.ErrQueueSpaceNotAvailable, "; get messages from the queues or free some space, then try again"
	case errors.Is(err, store.ErrQueueBusy):
		reason, advice = mq.ErrQueueNotEmpty, "; wait for those units of work to end"
	case errors.Is(err, store.ErrTooLarge):
		reason = mq.ErrDataLength
	}
	return mq.Errorf(reason, "cannot %s %s: %w%s", action, object, err, advice)
}
