package mq

import "context"

// A Conn is a connection to a queue manager. It has one unit of work, which
// the first call with Syncpoint begins. Its methods, and those of its objects,
// may be called from several goroutines.
//
// A call that fails returns an *Error, or its context's error. A call that has
// taken effect returns no error: what the MQI calls a warning is in Message.Warning.
type Conn interface {
	Subscriber

	// Open opens a queue by its case-sensitive name.
	Open(ctx context.Context, name string, options OpenOptions) (Object, error)

	// OpenObject opens any object, or a queue with more than its name.
	OpenObject(ctx context.Context, object ObjectDescriptor, options OpenOptions) (Object, error)

	// OpenList opens several queues for output. It fails only if none opens.
	OpenList(ctx context.Context, queues []Destination, options OpenOptions) (List, error)

	// Put1 opens a queue or a topic, puts one message and closes it.
	Put1(ctx context.Context, object ObjectDescriptor, message *Message, options PutOptions) error

	// BeginWork begins the unit of work, which is never required (MQBEGIN). It fails
	// with ErrUnitInProgress if the unit has begun.
	BeginWork(ctx context.Context) error

	// Commit makes the unit of work's puts and gets take effect together, and
	// returns when they are on disk. With ErrBackedOut, none took effect and no
	// backout count rose. With ErrConnectionBroken the outcome is unknown.
	Commit(ctx context.Context) error

	// Backout discards the unit of work's puts, and returns each message it got
	// to its place with a backout count one higher.
	Backout(ctx context.Context) error

	// XA returns the calls by which a transaction manager coordinates the connection's work.
	XA() XA

	// Consume calls the consumers' handlers, one at a time and on the caller's
	// goroutine, as messages arrive (MQCB and MQCTL). A handler may use the
	// connection: no other message is got until it returns. Consume returns when ctx
	// ends, a handler returns an error, a get fails, or all the queues are closed.
	Consume(ctx context.Context, consumers ...Consumer) error

	// Status reports on the puts with Async since it was last called (MQSTAT).
	Status(ctx context.Context) (AsyncStatus, error)

	// Close closes every object and backs out the unit of work. Unlike MQDISC,
	// it never commits.
	Close() error
}

// An Object is an open queue, topic, namelist, process or queue manager.
type Object interface {
	// Names returns what the open found or created.
	Names() Names

	// Put adds a copy of message to the queue, and writes the ids and context
	// that it generated back to message. Outside a unit of work it returns when
	// a persistent message is on disk.
	Put(ctx context.Context, message *Message, options PutOptions) error

	// Get removes or browses the first message that matches, highest priority
	// first. When there is none it fails with ErrNoMessageAvailable. With
	// ErrTruncatedFailed it also returns the start of the message, and its Length.
	Get(ctx context.Context, options GetOptions) (*Message, error)

	// Unlock ends the lock that a browse took.
	Unlock(ctx context.Context) error

	// Unmark removes a mark from the message with a Token.
	Unmark(ctx context.Context, token uint64, mark Mark) error

	// Inquire returns the current values of the attributes named. An alias or a
	// remote queue answers for itself: if it lacks some attributes, the others come
	// with ErrSelectorNotForType.
	Inquire(ctx context.Context, selectors ...Selector) (Attributes, error)

	// Set changes a queue's inhibit, trigger and DISTL attributes, all or none.
	Set(ctx context.Context, changes Attributes) error

	// Close closes the handle. It leaves units of work as they are. A temporary
	// queue goes with the handle that created it.
	Close() error

	// CloseWith is Close with options. If they cannot be met, the handle stays open.
	// Its warning says that a group or a segmented message was left unfinished.
	CloseWith(ctx context.Context, options CloseOptions) (warning Reason, err error)
}

// A Consumer is a callback for the messages of one queue.
type Consumer struct {
	Object Object
	// Options are those of each get. BrowseFirst goes on as BrowseNext, unless it
	// passes over marked messages.
	Options GetOptions

	// Handler is given a message, or an event: ErrGetInhibited when gets are
	// disabled, after which Consume waits for them to be allowed, and
	// ErrNoMessageAvailable each time that a positive Options.Wait passes idle. With
	// ErrTruncatedFailed it is given both, and Consume then returns.
	Handler func(message *Message, event error) error
}

// A List is a distribution list: queues that one call puts to.
type List interface {
	// Failures returns, for each queue, why it did not open, or nil.
	Failures() []error

	// Put puts message to each queue that will take it. Records, if given, are one
	// for each queue. If not all take it, the error is their common one or
	// ErrMultipleReasons, and the records returned say which did.
	Put(ctx context.Context, message *Message, options PutOptions, records ...PutRecord) ([]PutRecord, error)

	Close() error
}

// A PutRecord holds what differs between the copies of a message that a List puts
// (MQPMR and MQRR). Going in, a zero field leaves the message's own value.
type PutRecord struct {
	MessageID, CorrelationID, GroupID ID
	Feedback                          int32
	AccountingToken                   [32]byte // with SetIdentityContext or SetAllContext

	Err error // coming out: why this queue has no copy
}

// AsyncStatus is the outcome of some puts with Async (MQSTS).
type AsyncStatus struct {
	Succeeded, Warned, Failed int

	// Err is the first failure or, if there is none, the first warning.
	Err    error
	Object Names // what that put was for
}
