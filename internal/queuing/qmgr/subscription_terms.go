package qmgr

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/internal/queuing/topic"
	"github.com/sluicemq/sluice/mq"
)

// terms say what a subscription is. Once in use they are replaced, never changed.
// The store holds those of a durable subscription, in JSON.
type terms struct {
	// What each publication reads is kept together: among many subscriptions, cache misses are most of its cost.
	Options      mq.SubscribeOptions `json:"options"`
	Level        int32               `json:"level"`
	Priority     int32               `json:"priority"`
	Properties   int32               `json:"properties"` // PSPROP
	Expires      time.Time           `json:"expires,omitzero"`
	Registration *registration       `json:"registration,omitzero"` // if a queued command made it
	temporary    *queue              // the queue, if it is temporary; the subscription cannot outlast it

	Queue           string   `json:"queue"`
	QueueManager    string   `json:"queueManager,omitzero"`
	User            string   `json:"user,omitzero"`
	UserData        string   `json:"userData,omitzero"`
	CorrelationID   mq.ID    `json:"correlationId,omitzero"`
	AccountingToken [32]byte `json:"accountingToken,omitzero"`
	ApplIdentity    string   `json:"applIdentity,omitzero"`

	ID             mq.ID  `json:"id"`
	Name           string `json:"name"`
	Administrative bool   `json:"administrative,omitzero"`
	Shared         bool   `json:"shared,omitzero"`

	TopicObject string `json:"topicObject,omitzero"`
	TopicString string `json:"topicString,omitzero"`
	Topic       string `json:"topic"` // the two, joined when it was made
	Selector    string `json:"selector,omitzero"`

	Expiry  int32     `json:"expiry"`
	Created time.Time `json:"created"`
	Altered time.Time `json:"altered"`

	// See retained.go.
	Serial  uint64      `json:"serial"`
	Settled store.Token `json:"settled,omitzero"`

	// Ended marks the record of a subscription whose managed queue is still to be deleted.
	Ended bool `json:"ended,omitzero"`
}

// A group is the subscriptions that get one copy between them, and an interest tells them apart.
type (
	group struct {
		to            mq.Destination
		correlationID mq.ID
	}
	interest struct{ topic, selector string }
)

func (t *terms) has(options mq.SubscribeOptions) bool { return t.Options&options != 0 }

func (t *terms) destination() mq.Destination {
	return mq.Destination{Queue: t.Queue, QueueManager: t.QueueManager}
}

func (t *terms) group() group { return group{t.destination(), t.CorrelationID} }

func (t *terms) interest() interest { return interest{t.Topic, t.Selector} }

func (t *terms) key() string { return subscriptionPrefix + t.ID.String() }

func (t *terms) String() string {
	if t.Name == "" {
		return fmt.Sprintf("the subscription to %.200s", t.Topic)
	}
	return fmt.Sprintf("subscription '%.200s'", t.Name)
}

func (t *terms) scheme() topic.Scheme {
	if t.has(mq.SubscribeCharacterWildcards) {
		return topic.Characters
	}
	return topic.Levels
}

// expireIn sets the lifetime, in tenths of a second from now.
func (t *terms) expireIn(expiry int32) {
	if t.Expiry, t.Expires = expiry, (time.Time{}); expiry != mq.ExpiryUnlimited {
		t.Expires = time.Now().Add(time.Duration(expiry) * expiryUnit)
	}
}

func (t *terms) storeIn(b *batch) {
	if t.has(mq.SubscribeDurable) {
		data, _ := json.Marshal(t) // it fails only for types that terms do not have
		b.txn.Set(t.key(), data)
	}
}
