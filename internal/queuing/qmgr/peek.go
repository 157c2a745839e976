package qmgr

import (
	"errors"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/queuing/store"
)

// headLength is how much of a long message is read to judge it. It holds the
// descriptor, and nearly always the properties and headers too.
const headLength = 16 << 10

// peek finds a message without holding it or reading all of a long body. Its Length
// is right, but its Body may be cut short, though with headers not within them.
// What peek returns has not been checked for damage, so it may guide a search and
// no more. The message is nil if there is none.
func (m *Manager) peek(q *queue, query store.Query, watcher *store.Watcher, headers bool) (*storedMessage, store.Found, error) {
	for query.Head = headLength; ; {
		found, ok, err := m.store.Find(q.messages, query, watcher)
		if !ok {
			return nil, found, err
		}
		message, err := decodeFound(found)
		if len(found.Payload) == found.Size || err == nil && (!headers || hasWholeHeaders(message)) {
			return message, found, err
		}
		query.Head = 0
	}
}

func hasWholeHeaders(message *storedMessage) bool {
	_, err := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)
	return err == nil
}

// decodeFound is decodeMessage with what the store keeps beside a payload.
func decodeFound(found store.Found) (*storedMessage, error) {
	message, err := decodeMessage(found.Payload)
	if err == nil {
		message.BackoutCount, message.Token = int32(found.Backouts), uint64(found.Token)
		message.Length = len(message.Body) + found.Size - len(found.Payload)
	}
	return message, err
}

func isDamage(err error) bool {
	_, damaged := errors.AsType[*store.DamageError](err)
	return damaged || errors.Is(err, errBadDescriptor)
}
