package qmgr

import (
	"context"

	"github.com/sluicemq/sluice/mq"
)

// A publisher is a topic that is open for output.
type publisher struct{}

// openTopic sets h.topic and h.names, from a topic object, which may be blank, and
// h.descriptor.TopicString. No lock is held. If an alias led here, h.route is its route.
func (h *handle) openTopic(string) error {
	return mq.Errorf(mq.ErrFunctionNotSupported, "topics are not supported")
}

// publish adds a publication, which has its ids and context, to b. It runs under
// handle.calls and, in a unit of work, unit.mu. It may set message.Warning.
func (h *handle) publish(*batch, *mq.Message, *mq.PutOptions) error {
	return mq.Errorf(mq.ErrFunctionNotSupported, "topics are not supported")
}

// close runs under handle.calls.
func (p *publisher) close() {}

func (c *conn) Subscribe(context.Context, mq.SubscriptionDescriptor) (mq.Subscription, error) {
	return nil, mq.Errorf(mq.ErrFunctionNotSupported, "topics are not supported")
}
