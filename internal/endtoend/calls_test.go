package endtoend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing/synctest"
	"time"

	"github.com/sluicemq/sluice/mq"
)

// The calls of property_test.go. Each changes the model first, so that the model
// has the state after the call even if the power fails during it.

// A modelClient is a connection, with what the model must know of it.
type modelClient struct {
	name    string
	conn    mq.Conn
	queues  map[string]mq.Object
	reds    map[string]mq.Object    // opened with a selector
	cursors map[string]modelMessage // the last browsed on each queue
	branch  string                  // the XA branch that it is working in
}

func (c *comparison) connect(name string) (*modelClient, error) {
	client := &modelClient{name: name, queues: map[string]mq.Object{}, reds: map[string]mq.Object{}, cursors: map[string]modelMessage{}}
	var err error
	if client.conn, err = c.manager.Connect(mq.ConnectOptions{}); err != nil {
		return nil, err
	}
	if c.connFault != nil {
		client.conn = c.connFault(client.conn)
	}
	for _, name := range modelQueues {
		reds := mq.ObjectDescriptor{Name: name, Selector: "colour = 'red'"}
		if client.reds[name], err = client.conn.OpenObject(context.Background(), reds, mq.OpenInputShared); err != nil {
			return nil, err
		}
		const options = mq.OpenInputShared | mq.OpenBrowse | mq.OpenOutput | mq.OpenInquire
		if client.queues[name], err = client.conn.Open(context.Background(), name, options); err != nil {
			return nil, err
		}
	}
	return client, nil
}

// unit names the client's unit of work in the model, or is empty without syncpoint.
func (client *modelClient) unit(syncpoint bool) string {
	if !syncpoint {
		return ""
	}
	return cmp.Or(client.branch, client.name)
}

func pick[T any](c *comparison, choices []T) T { return choices[c.random.IntN(len(choices))] }

func (c *comparison) oneIn(n int) bool { return c.random.IntN(n) == 0 }

func (c *comparison) step(client *modelClient) error {
	choice := c.random.IntN(100)
	for _, call := range []struct {
		percent int
		run     func(*modelClient) error
	}{
		{21, c.put}, {27, c.get}, {6, c.browse}, {3, c.inquire}, {9, c.endUnit}, {8, c.publish}, {4, c.subscribe},
		{13, c.workInBranch}, {5, c.endPrepared}, {3, c.wait}, {1, c.disconnect},
	} {
		if choice -= call.percent; choice < 0 {
			return call.run(client)
		}
	}
	panic("the percentages do not add up")
}

// expect makes a call, whose error must be want.
func (c *comparison) expect(kind, detail string, want error, call func(context.Context) error) error {
	c.counts[kind]++
	c.calls = append(c.calls, kind+" "+detail)
	// The calls that end a branch are few, and would seldom be struck by chance.
	if slices.Contains([]string{"prepare", "xa commit", "xa rollback", "resolve"}, kind) && c.oneIn(6) {
		c.fuse.Store(1 + c.random.Int32N(2))
	}
	switch err := call(context.Background()); {
	case errors.Is(err, want):
		return nil
	case err != nil && c.off.Load():
		c.counts["struck "+kind]++
		return err
	default:
		return fmt.Errorf("%w: %s gave %w, not %w", errDiffers, kind, err, want)
	}
}

func (c *comparison) newMessage() (modelMessage, *mq.Message) {
	c.serial++
	m := modelMessage{
		number: c.serial, size: c.random.IntN(900), priority: c.random.Int32N(3), persistent: !c.oneIn(5),
		correlation: byte(1 + c.random.IntN(3)), red: c.oneIn(3),
	}
	if c.oneIn(25) {
		m.size = c.random.IntN(20 << 10) // written early, and perhaps larger than a segment
	}
	message := mq.NewMessage(m.body())
	message.Priority, message.Persistence, message.CorrelationID = m.priority, mq.NotPersistent, mq.ID{m.correlation}
	if m.persistent {
		message.Persistence = mq.Persistent
	}
	if m.red {
		message.Properties = mq.Properties{{Name: "colour", Value: "red"}}
	}
	return m, message
}

// The clock moves by whole seconds, and nothing expires or falls due on one.
func (c *comparison) put(client *modelClient) error {
	m, message := c.newMessage()
	put, options := modelPut{queue: pick(c, modelQueues[:2])}, mq.PutOptions{Syncpoint: c.oneIn(2)}
	switch {
	case put.queue == expiringQueue && c.oneIn(2):
		message.Expiry = 5 + 10*c.random.Int32N(5)
		m.deadline = time.Now().Add(time.Duration(message.Expiry) * 100 * time.Millisecond)
	case !options.Syncpoint && c.oneIn(6):
		options.Delay = time.Duration(500+1000*c.random.IntN(4)) * time.Millisecond
		put.due = time.Now().Add(options.Delay)
	}
	put.message = m
	c.model.put(client.unit(options.Syncpoint), put)
	return c.expect("put", fmt.Sprint(m, " to ", put.queue, " in ", client.unit(options.Syncpoint), " after ", options.Delay), nil,
		func(ctx context.Context) error { return client.queues[put.queue].Put(ctx, message, options) })
}

func (c *comparison) get(client *modelClient) error {
	name, options := pick(c, modelQueues), mq.GetOptions{Syncpoint: c.oneIn(2)}
	queue, passes := client.queues[name], func(modelMessage) bool { return true }
	switch c.random.IntN(5) {
	case 0:
		options.CorrelationID = mq.ID{byte(1 + c.random.IntN(3))}
		passes = func(m modelMessage) bool { return m.correlation == options.CorrelationID[0] }
	case 1:
		queue, passes = client.reds[name], func(m modelMessage) bool { return m.red }
	}
	var want *modelMessage
	if place := c.model.find(name, passes); place >= 0 {
		want = new(c.model.queues[name][place])
		c.model.take(client.unit(options.Syncpoint), name, place)
	}
	return c.expectMessage("get", name+" in "+client.unit(options.Syncpoint), queue, options, want)
}

func (c *comparison) browse(client *modelClient) error {
	name, options := pick(c, modelQueues), mq.GetOptions{Browse: mq.BrowseNext}
	if c.oneIn(4) {
		options.Browse = mq.BrowseFirst
		delete(client.cursors, name)
	}
	cursor, moved := client.cursors[name]
	var want *modelMessage
	if place := c.model.find(name, func(m modelMessage) bool { return !moved || m.compare(cursor) > 0 }); place >= 0 {
		want = new(c.model.queues[name][place])
		client.cursors[name] = *want
	}
	return c.expectMessage("browse", fmt.Sprint(name, " by ", client.name, " ", options.Browse), client.queues[name], options, want)
}

func (c *comparison) expectMessage(kind, detail string, queue mq.Object, options mq.GetOptions, want *modelMessage) error {
	var wantErr error
	if want == nil {
		wantErr = mq.ErrNoMessageAvailable
	}
	var got *mq.Message
	options.Properties = mq.PropertiesApart
	err := c.expect(kind, fmt.Sprint(detail, ": ", want), wantErr, func(ctx context.Context) (err error) {
		got, err = queue.Get(ctx, options)
		return err
	})
	if err == nil && want != nil && describeMessage(got) != want.String() {
		return fmt.Errorf("%w: %s gave %s", errDiffers, kind, describeMessage(got))
	}
	return err
}

func (c *comparison) inquire(client *modelClient) error {
	name := pick(c, modelQueues)
	depth, err := depthOf(client.queues[name])
	if want := c.model.depth(name); err == nil && name != expiringQueue && depth != want {
		return fmt.Errorf("%w: the depth of %s is %d, not %d", errDiffers, name, depth, want)
	}
	return err
}

func (c *comparison) endUnit(client *modelClient) error {
	kind, end := "commit", client.conn.Commit
	if c.oneIn(3) {
		kind, end = "backout", client.conn.Backout
	}
	if client.branch != "" {
		return c.expect(kind, client.name, mq.ErrEnvironment, end)
	}
	c.model.end(client.name, kind == "commit")
	return c.expect(kind, client.name, nil, end)
}

func (c *comparison) disconnect(client *modelClient) error {
	c.model.end(client.unit(true), false)
	err := c.expect("disconnect", client.name, nil, func(context.Context) error { return client.conn.Close() })
	if err == nil {
		c.clients[slices.Index(c.clients, client)], err = c.connect(client.name)
	}
	return err
}

func (c *comparison) wait(*modelClient) error {
	c.calls = append(c.calls, "wait")
	time.Sleep(time.Second)
	synctest.Wait()
	// If the power has gone, the next start delivers the rest.
	if err := c.manager.Err(); err != nil {
		return err
	}
	c.model.deliverDue()
	return nil
}

func (c *comparison) publish(client *modelClient) error {
	m, message := c.newMessage()
	topic, options := pick(c, modelTopics), mq.PutOptions{Syncpoint: c.oneIn(2), Publish: mq.PublishOptions{Retain: c.oneIn(2)}}
	// The removal of the last retained publication follows the commit. If that one is persistent
	// and the new one is not, a crash between them leaves a unit of work in a third state.
	if m.persistent == (topic == "prices") && (m.persistent || options.Syncpoint) {
		options.Publish.Retain = false
	}
	puts := c.model.copies(topic, m, 0)
	if options.Publish.Retain {
		puts = append(puts, modelPut{topic: topic, message: m, lastSubscription: c.model.lastSubscription})
	}
	c.model.put(client.unit(options.Syncpoint), puts...)
	return c.expect("publish", fmt.Sprint(m, " on ", topic, " in ", client.unit(options.Syncpoint), ", retained ", options.Publish.Retain), nil,
		func(ctx context.Context) error {
			return client.conn.Put1(ctx, mq.ObjectDescriptor{Type: mq.ObjectTopic, TopicString: topic}, message, options)
		})
}

// subscribe makes a durable subscription, or removes it if it is there.
func (c *comparison) subscribe(client *modelClient) error {
	name := pick(c, slices.Sorted(maps.Keys(modelSubscriptions)))
	described := mq.NewSubscription(modelSubscriptions[name])
	described.Name, described.Queue = name, client.queues[name]
	described.Options = mq.SubscribeCreate | mq.SubscribeResume | mq.SubscribeDurable | mq.SubscribeSetCorrelationID
	_, exists := c.model.subscriptions[name]
	if exists && c.oneIn(2) {
		return nil
	}
	kind := "unsubscribe"
	if delete(c.model.subscriptions, name); !exists {
		c.model.lastSubscription++
		kind, c.model.subscriptions[name] = "subscribe", c.model.lastSubscription
		for _, topic := range modelTopics {
			if m, retained := c.model.retained[topic]; retained && subscribes(described.TopicString, topic) {
				c.model.put("", modelPut{queue: name, message: m})
			}
		}
	}
	return c.expect(kind, name, nil, func(ctx context.Context) error {
		subscription, err := client.conn.Subscribe(ctx, described)
		switch {
		case err != nil:
			return err
		case exists:
			return subscription.Remove(ctx)
		}
		return subscription.Close()
	})
}

func xidOf(branch string) mq.XID { return mq.XID{Format: 1, Global: branch} }

// workInBranch starts a branch, or else ends the client's and prepares, commits or rolls it back.
func (c *comparison) workInBranch(client *modelClient) error {
	xa, branch := client.conn.XA(), client.branch
	if branch == "" {
		return c.startBranch(client)
	}
	if c.oneIn(2) {
		return nil // so that it gathers some work
	}
	client.branch = ""
	xid := xidOf(branch)
	if err := c.expect("end", branch, nil, func(ctx context.Context) error { return xa.End(ctx, xid, mq.XASuccess) }); err != nil {
		return err
	}
	xa = pick(c, c.clients).conn.XA()
	switch c.random.IntN(6) {
	case 0:
		c.model.end(branch, true)
		return c.expect("one-phase commit", branch, nil, func(ctx context.Context) error { return xa.Commit(ctx, xid, true) })
	case 1:
		c.model.end(branch, false)
		return c.expect("xa rollback", branch, nil, func(ctx context.Context) error { return xa.Rollback(ctx, xid) })
	}
	unit := c.model.units[branch]
	worked := len(unit.puts) > 0 || c.model.holds(branch)
	if delete(c.model.units, branch); worked {
		c.model.units[branch] = modelUnit{puts: unit.puts, prepared: true}
	}
	return c.expect("prepare", branch, nil, func(ctx context.Context) error {
		readOnly, err := xa.Prepare(ctx, xid)
		if err == nil && readOnly == worked {
			return fmt.Errorf("read-only is %t", readOnly)
		}
		return err
	})
}

func (c *comparison) startBranch(client *modelClient) error {
	c.serial++
	branch := fmt.Sprint("xid", c.serial)
	var want error = mq.XAErrOutside
	if _, busy := c.model.units[client.name]; !busy {
		want, client.branch = nil, branch
	}
	return c.expect("start", branch+" by "+client.name, want, func(ctx context.Context) error {
		return client.conn.XA().Start(ctx, xidOf(branch), mq.XANoFlags)
	})
}

// endPrepared ends a prepared branch as its transaction manager or an administrator would.
func (c *comparison) endPrepared(client *modelClient) error {
	prepared := slices.DeleteFunc(slices.Sorted(maps.Keys(c.model.units)), func(name string) bool { return !c.model.units[name].prepared })
	if len(prepared) == 0 {
		return nil
	}
	xa, branch, commit := client.conn.XA(), pick(c, prepared), !c.oneIn(3)
	unit, xid := c.model.units[branch], xidOf(branch)
	kind, end := "xa rollback", func(ctx context.Context) error { return xa.Rollback(ctx, xid) }
	if commit {
		kind, end = "xa commit", func(ctx context.Context) error { return xa.Commit(ctx, xid, false) }
	}
	switch {
	case unit.decision != 0 && c.oneIn(3):
		return c.expect(kind, branch, unit.decision, end)
	case unit.decision != 0:
		delete(c.model.units, branch)
		return c.expect("forget", branch, nil, func(ctx context.Context) error { return xa.Forget(ctx, xid) })
	case c.oneIn(4):
		c.model.end(branch, commit)
		c.model.units[branch] = modelUnit{prepared: true, decision: map[bool]mq.XACode{true: mq.XAHeuristicCommit, false: mq.XAHeuristicRollback}[commit]}
		return c.expect("resolve", fmt.Sprint(branch, " ", commit), nil, func(context.Context) error { return c.manager.ResolveTransaction(xid, commit) })
	case unit.recovered:
		c.counts[kind+" after a restart"]++
	}
	c.model.end(branch, commit)
	return c.expect(kind, branch, nil, end)
}
