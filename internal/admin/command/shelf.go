package command

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/mq"
)

// A shelf is where the queue manager keeps one family of objects.
type shelf interface {
	// ids returns, in order, those that start with prefix.
	ids(prefix string) []string
	// get returns a Definition without a Type if there is no such object.
	get(id string) (object.Definition, error)
	// write stores d, which holds every settable attribute. Old is what get gave.
	write(d, old object.Definition) error
	remove(d object.Definition, c Command) error
}

func (c *call) shelf(t *object.Type) shelf {
	switch t.Family() {
	case object.Queue:
		return queues{c.manager}
	case object.Subscription:
		return subscriptions{catalog{c.manager, t}, c.caller.User}
	}
	return catalog{c.manager, t.Family()}
}

type catalog struct {
	manager *qmgr.Manager
	family  *object.Type
}

func (s catalog) ids(prefix string) []string { return s.manager.ObjectIDs(s.family, prefix) }

func (s catalog) get(id string) (object.Definition, error) {
	if d, found := s.manager.Object(s.family, id); found {
		return d, nil
	}
	return object.Definition{}, nil
}

func (s catalog) write(d, old object.Definition) error {
	// What the queue manager maintains, such as the date of creation, stays.
	for selector, value := range old.Attributes {
		if _, given := d.Attributes[selector]; !given {
			d.Attributes[selector] = value
		}
	}
	return s.manager.ChangeObjects([]object.Definition{d}, nil)
}

func (s catalog) remove(d object.Definition, _ Command) error {
	return s.manager.ChangeObjects(nil, []object.Definition{d})
}

// cataloged gives a family's objects in the catalog whose ids start with prefix.
func (e *Executor) cataloged(t *object.Type, prefix string) iter.Seq[object.Definition] {
	return func(yield func(object.Definition) bool) {
		for _, id := range e.manager.ObjectIDs(t, prefix) {
			if d, found := e.manager.Object(t, id); found && !yield(d) {
				return
			}
		}
	}
}

type queues struct{ manager *qmgr.Manager }

func (s queues) ids(prefix string) []string {
	return slices.DeleteFunc(s.manager.QueueNames(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (s queues) get(name string) (object.Definition, error) {
	attributes, err := s.manager.Queue(name)
	if errors.Is(err, mq.ErrUnknownObjectName) {
		return object.Definition{}, nil
	} else if err != nil {
		return object.Definition{}, err
	}
	return object.Definition{Type: object.Queue.Of(attributes), Attributes: attributes}, nil
}

// write passes on only what differs, since an application's Set, an event or a
// trigger may have changed another attribute meanwhile.
func (s queues) write(d, old object.Definition) error {
	if old.Type == nil {
		return s.manager.DefineQueue(d.Name(), d.Attributes, false)
	}
	return s.manager.AlterQueue(d.Name(), changes(d, old))
}

func (s queues) remove(d object.Definition, c Command) error {
	err := s.manager.DeleteQueue(d.Name(), c.Has(object.Purge))
	if errors.Is(err, mq.ErrQueueNotEmpty) && !c.Has(object.Purge) {
		return failure(QueueNotEmpty, mq.ErrQueueNotEmpty, "queue %s holds messages; get them first, or add PURGE to discard them", d.Name())
	}
	return err
}

// changes returns the attributes of d that differ from those of old.
func changes(d, old object.Definition) mq.Attributes {
	changed := mq.Attributes{}
	for selector, value := range d.Attributes {
		if value != old.Attributes[selector] {
			changed[selector] = value
		}
	}
	return changed
}
