package qmgr

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

const (
	objectPrefix = "object/" // then the family's keyword, a slash, and the object's id

	// MaxObjects bounds the objects of each type in the catalog.
	MaxObjects = 200_000
)

// A catalog holds the definitions that have no messages of their own: the queue
// manager's attributes, topics, processes, channels and the rest. A change is on
// disk before anyone sees it, and replaces the object's map, so readers share
// the maps and must not change them. Reading never waits for the disk.
type catalog struct {
	own atomic.Pointer[mq.Attributes] // the queue manager's

	changing sync.Mutex // held through a change and its watchers; taken before all other locks
	watchers map[*object.Type][]func(name string, now mq.Attributes)

	mu      sync.RWMutex // no other lock is taken under it
	objects map[*object.Type]map[string]mq.Attributes
	topics  map[string]string // the name of the topic object at each topic string
}

// get returns an object by its id, which for most types is its name.
func (c *catalog) get(t *object.Type, id string) (mq.Attributes, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	attributes, found := c.objects[t.Family()][id]
	return attributes, found
}

// all returns a family's objects by id.
func (c *catalog) all(t *object.Type) map[string]mq.Attributes {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return maps.Clone(c.objects[t.Family()])
}

// watch has changed called after each later change to a family, one at a time.
// The attributes of a deleted object are nil.
func (c *catalog) watch(t *object.Type, changed func(name string, now mq.Attributes)) {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.watchers[t] = append(c.watchers[t], changed)
}

func (c *catalog) set(family *object.Type, id string, attributes mq.Attributes) {
	c.mu.Lock()
	if family == object.Topic {
		delete(c.topics, c.objects[family][id][mq.AttrTopicString].Text)
		if place := attributes[mq.AttrTopicString].Text; place != "" {
			c.topics[place] = id
		}
	}
	if attributes == nil {
		delete(c.objects[family], id)
	} else {
		c.objects[family][id] = attributes
	}
	c.mu.Unlock()
	if family == object.Manager {
		c.own.Store(&attributes)
	}
	for _, changed := range c.watchers[family] {
		changed(id, attributes)
	}
}

func objectKey(family *object.Type, id string) string {
	return objectPrefix + family.Keyword + "/" + id
}

// loadCatalog reads the stored objects, and defines the system objects that are missing.
func (m *Manager) loadCatalog() error {
	c := &m.catalog
	c.objects, c.watchers = map[*object.Type]map[string]mq.Attributes{}, map[*object.Type][]func(string, mq.Attributes){}
	c.topics = map[string]string{}
	for _, family := range object.Types {
		c.objects[family] = map[string]mq.Attributes{}
		keys, _ := m.store.Keys(objectKey(family, ""))
		for _, key := range keys {
			d, err := m.readObject(family, key)
			if err != nil {
				return fmt.Errorf("the definition of %q cannot be read: %w", key, err)
			}
			c.set(family, d.ID(), d.Attributes)
		}
	}

	var missing []object.Definition
	if _, found := c.get(object.Manager, m.name); !found {
		own := object.Manager.New(m.name)
		stamp(own.Attributes, mq.AttrCreationDate, mq.AttrCreationTime)
		unique := fmt.Sprintf("%.28s_%s_%s", m.name, own.Attributes[mq.AttrCreationDate].Text, own.Attributes[mq.AttrCreationTime].Text)
		own.Attributes[mq.AttrQueueManagerID] = mq.Value{Text: unique}
		missing = append(object.FirstRules(), own)
	}
	for _, d := range object.SystemObjects() {
		if _, found := c.get(d.Type, d.ID()); !found && d.Type.Family() != object.Queue {
			missing = append(missing, d)
		}
	}
	return m.ChangeObjects(missing, nil)
}

func (m *Manager) readObject(family *object.Type, key string) (d object.Definition, err error) {
	data, _, _, err := m.store.Value(key)
	if err == nil {
		err = json.Unmarshal(data, &d.Attributes)
	}
	if err != nil {
		return d, err
	}
	if d.Type = family.Of(d.Attributes); d.Type == nil {
		return d, fmt.Errorf("it is of an unknown type of %s", family.Noun)
	}
	complete(d)
	return d, nil
}

// complete fills in what is not stored: the defaults of attributes that a later
// release has added, and what describes this release.
func complete(d object.Definition) {
	for _, a := range d.Type.Attributes {
		if _, found := d.Attributes[a.Selector]; !found {
			d.Attributes[a.Selector] = a.Default
		}
	}
	if d.Type == object.Namelist {
		d.Attributes[mq.AttrNameCount] = mq.Value{Int: int32(len(d.Attributes[mq.AttrNames].List()))}
	}
}

// defineSystemQueues defines those that are missing.
func (m *Manager) defineSystemQueues() error {
	existing := m.QueueNames()
	for _, d := range object.SystemObjects() {
		if _, found := slices.BinarySearch(existing, d.Name()); !found && d.Type.Family() == object.Queue {
			if err := m.DefineQueue(d.Name(), d.Attributes, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// attributes returns the queue manager's own, which the caller must not change.
func (m *Manager) attributes() mq.Attributes { return *m.catalog.own.Load() }

// ManagerAttributes returns the queue manager's own attributes.
func (m *Manager) ManagerAttributes() mq.Attributes { return maps.Clone(m.attributes()) }

// AlterManager changes some of the queue manager's own attributes.
func (m *Manager) AlterManager(changes mq.Attributes) error {
	m.catalog.changing.Lock()
	defer m.catalog.changing.Unlock()
	altered := m.ManagerAttributes()
	maps.Copy(altered, changes)
	return m.changeObjects([]object.Definition{{Type: object.Manager, Attributes: altered}}, nil)
}

// Object returns an object of the catalog by its id, which for most types is its name.
func (m *Manager) Object(t *object.Type, id string) (object.Definition, bool) {
	attributes, found := m.catalog.get(t, id)
	return object.Definition{Type: t.Of(attributes), Attributes: maps.Clone(attributes)}, found
}

// ObjectIDs returns, in order, the ids of a family's objects that start with prefix.
func (m *Manager) ObjectIDs(t *object.Type, prefix string) (ids []string) {
	m.catalog.mu.RLock()
	for id := range m.catalog.objects[t.Family()] {
		if strings.HasPrefix(id, prefix) {
			ids = append(ids, id)
		}
	}
	m.catalog.mu.RUnlock()
	slices.Sort(ids)
	return ids
}

// TopicObjectAt returns the name of the topic object with a topic string, or "".
func (m *Manager) TopicObjectAt(topicString string) string {
	m.catalog.mu.RLock()
	defer m.catalog.mu.RUnlock()
	return m.catalog.topics[topicString]
}

// DefineObject creates or replaces an object of the catalog, with defaults for the
// attributes not given. It checks nothing: that is the command layer's job.
func (m *Manager) DefineObject(t *object.Type, name string, attributes mq.Attributes) error {
	d := t.New(name)
	maps.Copy(d.Attributes, attributes)
	return m.ChangeObjects([]object.Definition{d}, nil)
}

// ChangeObjects writes some objects of the catalog and removes others, all or none.
func (m *Manager) ChangeObjects(write, remove []object.Definition) error {
	m.catalog.changing.Lock()
	defer m.catalog.changing.Unlock()
	return m.changeObjects(write, remove)
}

func (m *Manager) changeObjects(write, remove []object.Definition) error {
	if len(write)+len(remove) == 0 {
		return nil
	}
	txn := m.store.Begin()
	write = slices.Clone(write)
	for i := range write {
		write[i].Attributes = maps.Clone(write[i].Attributes)
		if err := m.stageObject(txn, write[i]); err != nil {
			txn.Abort()
			return err
		}
	}
	for _, d := range remove {
		txn.Delete(objectKey(d.Type.Family(), d.ID()))
	}
	if err := m.commitDurably(txn); err != nil {
		first := slices.Concat(write, remove)[0]
		return storeError(err, "change "+first.Type.Noun, first.Name())
	}
	for _, d := range write {
		complete(d)
		m.catalog.set(d.Type.Family(), d.ID(), d.Attributes)
	}
	for _, d := range remove {
		m.catalog.set(d.Type.Family(), d.ID(), nil)
	}
	return nil
}

func (m *Manager) stageObject(txn *store.Txn, d object.Definition) error {
	family := d.Type.Family()
	// Only a change writes the maps, and this is the one in progress.
	if objects := m.catalog.objects[family]; len(objects) >= MaxObjects && objects[d.ID()] == nil {
		return mq.Errorf(mq.ErrResourceProblem, "cannot define %s %s: the limit of %d of them is reached; delete some", family.Noun, d.Name(), MaxObjects)
	}
	if d.Type.Selected(mq.AttrAlterationDate) != nil {
		stamp(d.Attributes, mq.AttrAlterationDate, mq.AttrAlterationTime)
	}
	stored := maps.Clone(d.Attributes)
	if family == object.Manager {
		// What describes the release, such as CMDLEVEL, must follow an upgrade.
		for _, a := range family.Attributes {
			if a.Support == object.ReadOnly && stored[a.Selector] == a.Default {
				delete(stored, a.Selector)
			}
		}
	}
	data, err := json.Marshal(stored)
	if err == nil {
		txn.Set(objectKey(family, d.ID()), data)
	}
	return err
}

// checkPolicy refuses a queue whose messages are to be signed or encrypted.
func (m *Manager) checkPolicy(queue string) error {
	if _, found := m.catalog.get(object.Policy, queue); found {
		return mq.Errorf(mq.ErrSecurity, "queue %s has a policy of Advanced Message Security, and Sluice cannot protect messages; "+
			"to use the queue unprotected, run DELETE POLICY('%s')", queue, queue)
	}
	return nil
}
