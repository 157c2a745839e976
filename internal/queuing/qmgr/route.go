package qmgr

import (
	"slices"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// A route is where a queue's name leads. It does not keep its queues from being
// deleted or altered, but a put that takes it notices if they have been.
type route struct {
	// path has each definition that the name passed through. The first lends a
	// message its defaults, and any of them can inhibit it.
	path    []*queue
	routing int // the sum of their settings.routing

	queue  *queue // the last of path: a local, transmission or model queue; nil for a topic
	to     mq.Destination
	remote bool   // queue is a transmission queue, and to is beyond it
	topic  string // the topic object that an alias names

	sought string // the last target or transmission queue looked for, which an event names
}

// resolve follows a name by IBM's rules: the queue manager's name first, and then the queue's.
func (m *Manager) resolve(to mq.Destination) (*route, error) {
	r := new(route)
	if m.isLocal(to.QueueManager) {
		return r, m.resolveLocal(r, to.Queue)
	}
	if err := object.CheckName(to.QueueManager); err != nil {
		return r, mq.Errorf(mq.ErrUnknownRemoteQueueManager, "queue manager %.80q cannot exist: %w", to.QueueManager, err)
	}
	if err := checkName("queue", to.Queue); err != nil {
		return r, err
	}
	return r, m.resolveRemote(r, to, "", true)
}

// reach is resolve for a put without a handle, which needs a queue that can hold messages.
func (m *Manager) reach(to mq.Destination) (*route, error) {
	r, err := m.resolve(to)
	if err == nil {
		err = r.checkHoldsMessages()
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *route) checkHoldsMessages() error {
	switch {
	case r.queue == nil:
		return mq.Errorf(mq.ErrAliasBaseQueueType, "%s is an alias of a topic; name a queue", r.path[len(r.path)-1].name)
	case r.queue.kind() == mq.QueueModel:
		return mq.Errorf(mq.ErrQueueType, "%s is a model queue, which holds no messages; open it to make a queue", r.queue.name)
	}
	return nil
}

// routeTo returns the route of a queue's own name.
func (m *Manager) routeTo(q *queue) *route {
	r := &route{queue: q, to: mq.Destination{Queue: q.name, QueueManager: m.name}}
	r.pass(q)
	return r
}

func (m *Manager) isLocal(queueManager string) bool {
	return queueManager == "" || queueManager == m.name
}

// pass adds q to the path, and returns the attributes by which to go on.
func (r *route) pass(q *queue) mq.Attributes {
	s := q.settings.Load()
	r.path, r.routing = append(r.path, q), r.routing+s.routing
	return s.attributes
}

func (m *Manager) resolveLocal(r *route, name string) error {
	q := m.findQueue(name)
	if q == nil {
		return m.errNoQueue(name)
	}
	if slices.Contains(r.path, q) {
		return mq.Errorf(mq.ErrUnknownRemoteQueueManager, "the definition of queue %s leads back to itself; correct its RQMNAME, or that alias", name)
	}
	switch attributes := r.pass(q); q.kind() {
	case mq.QueueAlias:
		return m.resolveAlias(r, name, attributes)
	case mq.QueueRemote:
		to := mq.Destination{Queue: attributes[mq.AttrRemoteQueue].Text, QueueManager: attributes[mq.AttrRemoteQueueManager].Text}
		if to.Queue == "" {
			return mq.Errorf(mq.ErrRemoteQueueName, "QREMOTE(%s) has no RNAME, so it is an alias of a queue manager, not a queue", name)
		}
		if m.isLocal(to.QueueManager) {
			return mq.Errorf(mq.ErrUnknownRemoteQueueManager, "the RQMNAME of QREMOTE(%s) must name another queue manager; for a queue here, use a QALIAS", name)
		}
		return m.resolveRemote(r, to, attributes[mq.AttrTransmissionQueue].Text, true)
	}
	r.queue, r.to = q, mq.Destination{Queue: name, QueueManager: m.name}
	return nil
}

func (m *Manager) resolveAlias(r *route, name string, attributes mq.Attributes) error {
	target := attributes[mq.AttrTarget].Text
	r.sought = target
	if attributes[mq.AttrTargetType].Int == mq.TargetTopic {
		if _, found := m.catalog.get(object.Topic, target); !found {
			return mq.Errorf(mq.ErrUnknownAliasBaseQueue, "the TARGET of QALIAS(%s) is topic '%s', which does not exist; define it", name, target)
		}
		r.topic = target
		return nil
	}
	switch base := m.findQueue(target); {
	case base == nil:
		return mq.Errorf(mq.ErrUnknownAliasBaseQueue, "the TARGET of QALIAS(%s) is queue '%s', which does not exist; define it", name, target)
	case base.kind() == mq.QueueAlias || base.kind() == mq.QueueModel:
		return mq.Errorf(mq.ErrAliasBaseQueueType, "the TARGET of QALIAS(%s) is %s(%s); it must be a local or a remote queue", name, base.keyword(), target)
	}
	return m.resolveLocal(r, target)
}

// The reasons for a transmission queue that is missing, is not local, or has the wrong USAGE.
type transmissionFaults struct{ missing, kind, usage mq.Reason }

var (
	namedFaults   = transmissionFaults{mq.ErrUnknownTransmissionQueue, mq.ErrTransmissionQueueType, mq.ErrTransmissionQueueUsage}
	defaultFaults = transmissionFaults{mq.ErrUnknownDefaultTransmissionQueue, mq.ErrDefaultTransmissionQueueType, mq.ErrDefaultTransmissionQueueUsage}
)

// resolveRemote finds the way to another queue manager: the transmission queue
// given, else an alias or a transmission queue with its name, else DEFXMITQ.
func (m *Manager) resolveRemote(r *route, to mq.Destination, transmission string, followAlias bool) error {
	if transmission != "" {
		return m.resolveTransmission(r, to, transmission, namedFaults)
	}
	namesake, fallback := m.findQueue(to.QueueManager), m.attributes()[mq.AttrDefaultTransmissionQueue].Text
	switch {
	case namesake != nil && namesake.kind() != mq.QueueRemote:
		return m.resolveTransmission(r, to, namesake.name, namedFaults)
	case namesake != nil && followAlias && !slices.Contains(r.path, namesake):
		alias := r.pass(namesake)
		if alias[mq.AttrRemoteQueue].Text != "" {
			return mq.Errorf(mq.ErrUnknownRemoteQueueManager, "QREMOTE(%s) has an RNAME, so it is no alias of a queue manager; clear that", namesake.name)
		}
		if to.QueueManager = alias[mq.AttrRemoteQueueManager].Text; m.isLocal(to.QueueManager) {
			return m.resolveLocal(r, to.Queue)
		}
		return m.resolveRemote(r, to, alias[mq.AttrTransmissionQueue].Text, false)
	case fallback != "":
		return m.resolveTransmission(r, to, fallback, defaultFaults)
	}
	return mq.Errorf(mq.ErrUnknownRemoteQueueManager,
		"%s has no way to queue manager %s; give it one with DEFINE QLOCAL('%[2]s') USAGE(XMITQ)", m.name, to.QueueManager)
}

func (m *Manager) resolveTransmission(r *route, to mq.Destination, name string, faults transmissionFaults) error {
	const subject = "the transmission queue for queue manager %s is %s, "
	r.sought = name
	q := m.findQueue(name)
	switch {
	case q == nil:
		return mq.Errorf(faults.missing, subject+"which does not exist; create it with DEFINE QLOCAL('%[2]s') USAGE(XMITQ)", to.QueueManager, name)
	case q.kind() != mq.QueueLocal:
		return mq.Errorf(faults.kind, subject+"which is a %s; it must be a local queue", to.QueueManager, name, q.keyword())
	case r.pass(q)[mq.AttrUsage].Int != mq.UsageTransmission:
		return mq.Errorf(faults.usage, subject+"which is an ordinary queue; change it with ALTER QLOCAL('%[2]s') USAGE(XMITQ)", to.QueueManager, name)
	}
	r.queue, r.to, r.remote = q, to, true
	return nil
}

// check reports whether the route still leads where it did.
func (r *route) check() error {
	routing := 0
	for _, q := range r.path {
		if q.deleted.Load() {
			return q.errDeleted()
		}
		routing += q.settings.Load().routing
	}
	if routing != r.routing {
		return mq.Errorf(mq.ErrObjectChanged, "queue %s, or one that it leads to, has been redefined; open it again", r.path[0].name)
	}
	return nil
}

func (r *route) checkPut() error {
	for _, q := range r.path {
		if q.settings.Load().putInhibited {
			return mq.Errorf(mq.ErrPutInhibited, "puts to queue %s are disabled; allow them with ALTER %s('%[1]s') PUT(ENABLED)", q.name, q.keyword())
		}
	}
	return r.check()
}

func (r *route) checkGet() error {
	for _, q := range r.path {
		if q.settings.Load().getInhibited {
			return mq.Errorf(mq.ErrGetInhibited, "gets from queue %s are disabled; allow them with ALTER %s('%[1]s') GET(ENABLED)", q.name, q.keyword())
		}
	}
	return r.check()
}

// pin keeps DELETE from the route's queues, and with -1 lets it have them again.
// The caller holds Manager.mu.
func (r *route) pin(change int32) {
	for _, q := range r.path {
		q.handles.Add(change)
	}
}

// resolveReplyTo says in full where replies go. With no queue manager given, a
// remote queue's name stands for what it defines: it is a reply-to alias.
func (m *Manager) resolveReplyTo(d *mq.Descriptor) {
	if d.ReplyToQueueManager != "" {
		return
	}
	if d.ReplyToQueueManager = m.name; d.ReplyToQueue == "" {
		return
	}
	if q := m.findQueue(d.ReplyToQueue); q != nil && q.kind() == mq.QueueRemote {
		if name := q.text(mq.AttrRemoteQueue); name != "" {
			d.ReplyToQueue = name
		}
		if name := q.text(mq.AttrRemoteQueueManager); name != "" {
			d.ReplyToQueueManager = name
		}
	}
}
