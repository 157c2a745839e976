package conformance

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/sluicemq/sluice/mq"
)

const everyUse = mq.OpenInputShared | mq.OpenBrowse | mq.OpenOutput | mq.OpenInquire | mq.OpenSet | mq.OpenSetAllContext

// An application has a connection, and Q open for every use. Its helpers end the test if a call fails.
type application struct {
	*testing.T
	server Server
	conn   mq.Conn
	q      queue
}

// A queue is an open object.
type queue struct {
	mq.Object
	a *application
}

func (a *application) connect(user string) {
	a.Helper()
	conn, err := a.server.Connect(user)
	a.must(err)
	a.Cleanup(func() { _ = conn.Close() }) // it may have gone in a crash
	a.conn = conn
	a.q = a.open("Q", everyUse)
}

func (a *application) another() *application {
	a.Helper()
	other := &application{T: a.T, server: a.server}
	other.connect("other")
	return other
}

// crash restarts the queue manager, and connects again.
func (a *application) crash() {
	a.Helper()
	a.must(a.server.Crash())
	a.connect("app")
}

func (a *application) mqsc(script string) {
	a.Helper()
	a.must(a.server.MQSC(script))
}

func (a *application) commit() {
	a.Helper()
	a.must(a.conn.Commit(a.Context()))
}

func (a *application) backout() {
	a.Helper()
	a.must(a.conn.Backout(a.Context()))
}

func (a *application) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *application) fails(err, want error) {
	a.Helper()
	if !errors.Is(err, want) {
		a.Fatalf("got %v, want %v", err, want)
	}
}

func (a *application) equal(got, want any) {
	a.Helper()
	if !reflect.DeepEqual(got, want) {
		a.Fatalf("got  %+v (%[1]T)\nwant %+v (%[2]T)", got, want)
	}
}

func (a *application) open(name string, options mq.OpenOptions) queue {
	a.Helper()
	return a.openObject(mq.ObjectDescriptor{Name: name}, options)
}

func (a *application) openObject(od mq.ObjectDescriptor, options mq.OpenOptions) queue {
	a.Helper()
	object, err := a.conn.OpenObject(a.Context(), od, options)
	a.must(err)
	return queue{object, a}
}

func (a *application) openFails(od mq.ObjectDescriptor, options mq.OpenOptions, want error) {
	a.Helper()
	_, err := a.conn.OpenObject(a.Context(), od, options)
	a.fails(err, want)
}

// holds checks the bodies on a queue, without keeping it open.
func (a *application) holds(name string, want ...string) {
	a.Helper()
	q := a.open(name, mq.OpenBrowse)
	defer q.Close()
	q.holds(want...)
}

// depth returns a queue's CURDEPTH, without reading it or keeping it open.
func (a *application) depth(name string) int {
	a.Helper()
	q := a.open(name, mq.OpenInquire)
	defer q.Close()
	return int(q.inquire(mq.AttrCurrentDepth).Int)
}

func named(name string) mq.ObjectDescriptor { return mq.ObjectDescriptor{Name: name} }

func id(text string) (id mq.ID) {
	copy(id[:], text)
	return id
}

type edit func(*mq.Message)

func priority(p int32) edit    { return func(m *mq.Message) { m.Priority = p } }
func expiry(tenths int32) edit { return func(m *mq.Message) { m.Expiry = tenths } }
func flags(set int32) edit     { return func(m *mq.Message) { m.Flags = set } }

func correlation(text string) edit { return func(m *mq.Message) { m.CorrelationID = id(text) } }

func property(name string, value any) edit {
	return func(m *mq.Message) { m.Properties.Set(name, value) }
}

func notPersistent(m *mq.Message) { m.Persistence = mq.NotPersistent }

func newMessage(body string, edits ...edit) *mq.Message {
	message := mq.NewMessage([]byte(body))
	for _, edit := range edits {
		edit(message)
	}
	return message
}

var (
	inUnit       = mq.PutOptions{Syncpoint: true}
	first        = mq.GetOptions{}
	firstInUnit  = mq.GetOptions{Syncpoint: true}
	withProperty = mq.GetOptions{Properties: mq.PropertiesApart}
	browseFirst  = mq.GetOptions{Browse: mq.BrowseFirst}
	browseNext   = mq.GetOptions{Browse: mq.BrowseNext}
)

func (q queue) put(body string, edits ...edit) *mq.Message {
	q.a.Helper()
	return q.putWith(mq.PutOptions{}, body, edits...)
}

func (q queue) putWith(options mq.PutOptions, body string, edits ...edit) *mq.Message {
	q.a.Helper()
	message := newMessage(body, edits...)
	q.a.must(q.Put(q.a.Context(), message, options))
	return message
}

func (q queue) putFails(options mq.PutOptions, want error, edits ...edit) {
	q.a.Helper()
	q.a.fails(q.Put(q.a.Context(), newMessage("refused", edits...), options), want)
}

// next gets a message, whatever its body.
func (q queue) next(options mq.GetOptions) *mq.Message {
	q.a.Helper()
	message, err := q.Get(q.a.Context(), options)
	q.a.must(err)
	return message
}

// get gets one message for each body wanted, and returns the last.
func (q queue) get(options mq.GetOptions, want ...string) (message *mq.Message) {
	q.a.Helper()
	for _, body := range want {
		if message = q.next(options); string(message.Body) != body {
			q.a.Fatalf("got %.200q, want %.200q", message.Body, body)
		}
	}
	return message
}

func (q queue) getFails(options mq.GetOptions, want error) {
	q.a.Helper()
	_, err := q.Get(q.a.Context(), options)
	q.a.fails(err, want)
}

func (q queue) none(options mq.GetOptions) {
	q.a.Helper()
	q.getFails(options, mq.ErrNoMessageAvailable)
}

// startGet begins a get that waits, and returns a function that gives its body, its reason, or "waiting".
func (q queue) startGet(options mq.GetOptions) (outcome func() any) {
	result := make(chan any, 1)
	options.Wait = mq.WaitUnlimited
	go func() {
		if message, err := q.Get(q.a.Context(), options); err != nil {
			result <- mq.ReasonOf(err)
		} else {
			result <- string(message.Body)
		}
	}()
	q.a.server.Settle()
	return func() any {
		q.a.server.Settle()
		select {
		case got := <-result:
			return got
		default:
			return "waiting"
		}
	}
}

// holds browses the queue, and checks the bodies.
func (q queue) holds(want ...string) {
	q.a.Helper()
	var got []string
	for browse := mq.BrowseFirst; ; browse = mq.BrowseNext {
		message, err := q.Get(q.a.Context(), mq.GetOptions{Browse: browse, Properties: mq.PropertiesApart})
		if err != nil {
			q.a.fails(err, mq.ErrNoMessageAvailable)
			break
		}
		got = append(got, string(message.Body))
	}
	if !slices.Equal(got, want) {
		q.a.Fatalf("the queue holds %.40q, want %.40q", got, want)
	}
}

func (q queue) inquire(selector mq.Selector) mq.Value {
	q.a.Helper()
	attributes, err := q.Inquire(q.a.Context(), selector)
	q.a.must(err)
	return attributes[selector]
}

func (q queue) close() {
	q.a.Helper()
	q.a.must(q.Close())
}

func (q queue) closeWith(options mq.CloseOptions) error {
	_, err := q.CloseWith(q.a.Context(), options)
	return err
}
