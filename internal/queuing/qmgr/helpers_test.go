package qmgr_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

const everyUse = mq.OpenInputShared | mq.OpenBrowse | mq.OpenOutput | mq.OpenInquire | mq.OpenSetAllContext

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig is a queue manager with the queue Q, and one application connected to it.
type rig struct {
	*application
	disk    *crashfs.FS
	manager *qmgr.Manager
}

// An application has a connection, and Q open for every use.
type application struct {
	*testing.T
	conn  mq.LocalConn
	queue mq.Object
}

// scenario runs test on a fake clock.
func scenario(t *testing.T, attributes mq.Attributes, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{disk: crashfs.New(), application: &application{T: t}}
		r.manager = qmgrtest.Open(t, r.disk)
		qmgrtest.Define(t, r.manager, "Q", attributes)
		r.application = r.connect(mq.ConnectOptions{UserID: "app", ApplName: "tester"})
		test(r)
	})
}

func (r *rig) connect(options mq.ConnectOptions) *application {
	conn := must(r.manager.Connect(options))
	return &application{r.T, conn, must(conn.Open(r.Context(), "Q", everyUse))}
}

func (r *rig) another() *application { return r.connect(mq.ConnectOptions{}) }

func (r *rig) losePower() {
	r.disk = r.disk.AfterPowerLoss(rand.New(rand.NewPCG(0, 0)))
	r.restart()
}

func (r *rig) restart() {
	_ = r.manager.Close()
	r.manager = qmgrtest.Open(r.T, r.disk)
	r.application = r.another()
}

func (r *rig) alter(selector mq.Selector, value int32) {
	must(0, r.manager.AlterQueue("Q", mq.Attributes{selector: {Int: value}}))
}

type edit func(*mq.Message)

func priority(p int32) edit             { return func(m *mq.Message) { m.Priority = p } }
func correlation(id mq.ID) edit         { return func(m *mq.Message) { m.CorrelationID = id } }
func notPersistent(message *mq.Message) { message.Persistence = mq.NotPersistent }

func id(text string) (id mq.ID) {
	copy(id[:], text)
	return id
}

func (a *application) tryPut(body string, options mq.PutOptions, edits ...edit) (*mq.Message, error) {
	message := mq.NewMessage([]byte(body))
	for _, edit := range edits {
		edit(message)
	}
	return message, a.queue.Put(a.Context(), message, options)
}

func (a *application) put(body string, edits ...edit) *mq.Message {
	return must(a.tryPut(body, mq.PutOptions{}, edits...))
}

func (a *application) get(options mq.GetOptions, want string) *mq.Message {
	a.Helper()
	message, err := a.queue.Get(a.Context(), options)
	if err != nil || string(message.Body) != want {
		a.Fatalf("get gave %+v, %v; want %q", message, err, want)
	}
	return message
}

func (a *application) getFails(options mq.GetOptions, want error) {
	a.Helper()
	_, err := a.queue.Get(a.Context(), options)
	a.fails(err, want)
}

// startGet begins a get, lets it block, and returns where its body or error will come.
func (a *application) startGet(options mq.GetOptions) <-chan any {
	result := make(chan any, 1)
	go func() {
		if message, err := a.queue.Get(a.Context(), options); err != nil {
			result <- mq.ReasonOf(err)
		} else {
			result <- string(message.Body)
		}
	}()
	synctest.Wait()
	return result
}

func (a *application) fails(err, want error) {
	a.Helper()
	if !errors.Is(err, want) {
		a.Fatalf("got %v, want %v", err, want)
	}
}

func (a *application) equal(got, want any) {
	a.Helper()
	if got != want {
		a.Fatalf("got %+v, want %+v", got, want)
	}
}

func (a *application) holds(want ...string) {
	a.Helper()
	var got []string
	for browse := mq.BrowseFirst; ; browse = mq.BrowseNext {
		message, err := a.queue.Get(a.Context(), mq.GetOptions{Browse: browse})
		if err != nil {
			a.fails(err, mq.ErrNoMessageAvailable)
			break
		}
		got = append(got, string(message.Body))
	}
	if !slices.Equal(got, want) {
		a.Fatalf("the queue holds %.20q, want %.20q", got, want)
	}
}

func (a *application) depth() int {
	return int(must(a.queue.Inquire(a.Context(), mq.AttrCurrentDepth))[mq.AttrCurrentDepth].Int)
}
