package mq

// A Subscriber is the part of a Conn that subscribes to topics.
type Subscriber interface{}

// PublishOptions are the options of a put that apply only to a topic.
type PublishOptions struct{}
