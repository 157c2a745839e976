package rest_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/deadletter"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
	"github.com/sluicemq/sluice/mq"
)

func TestPropertiesKeepTheirTypes(t *testing.T) {
	a := newAPI(t)
	first, second, third := mq.NewMessage(nil), mq.NewMessage(nil), mq.NewMessage(nil)
	first.Properties = mq.Properties{
		{Name: "big", Value: int64(math.MaxInt64)}, {Name: "small", Value: int8(1)}, {Name: "rate", Value: float32(0.1)}, {Name: "none"},
		{Name: "raw", Value: []byte{0, 255}}, {Name: "empty", Value: ""}, {Name: "bank.ok", Value: true, Copy: mq.CopyReply, UserContext: true},
	}
	second.Properties.Set("big", "another")
	a.must(a.Put(t.Context(), "Q", first, second, third))
	for _, want := range []*mq.Message{first, second, third} {
		if got, err := a.Get(t.Context(), "Q", client.GetOptions{}); err != nil || !reflect.DeepEqual(got.Properties, want.Properties) {
			t.Errorf("got %+v, %v; want %+v", got, err, want.Properties)
		}
	}
	a.check(400, `the property \"n\"`, "POST /api/v1/queues/Q/messages", "", wire.DescriptorHeader, `{"properties":[{"name":"n","type":"i1","value":"300"}]}`)
}

func TestLinesAreSplitToFitAUnitOfWork(t *testing.T) {
	a := newAPI(t)
	a.mqsc("ALTER QMGR MAXUMSGS(2)\nALTER QLOCAL(Q) MAXDEPTH(5)")
	done, err := a.PutLines(t.Context(), client.Target{Queue: "Q"}, mq.NewMessage(nil), strings.NewReader("a\nb\n\nc\nd\ne\nf\ng\n"))
	if done != (client.Progress{Committed: 4, Line: 5}) || !errors.Is(err, mq.ErrQueueFull) || !strings.HasPrefix(err.Error(), "line 7:") {
		t.Errorf("got %+v, %v", done, err)
	}
	a.expect("a", "b", "c", "d")
}

func TestALoadIsRefusedUnlessItStartsWhereItStopped(t *testing.T) {
	a := newAPI(t)
	a.check(201, "", "POST /api/v1/queues/Q/messages?load=L", "one")
	a.check(409, "has put 1 messages, not 0", "POST /api/v1/queues/Q/messages?load=L", "one")
	a.check(201, "", "POST /api/v1/queues/Q/messages?load=L&after=1", "two")
	a.check(200, `{"committed":2}`, "GET /api/v1/loads/L", "")
	a.check(204, "", "DELETE /api/v1/loads/L", "")
	a.check(200, `{"committed":0}`, "GET /api/v1/loads/L", "")
	a.expect("one", "two")
}

func TestAnUnloadInDoubtKeepsItsFile(t *testing.T) {
	a := newAPI(t)
	a.put("one")
	path := filepath.Join(t.TempDir(), "q.msgs")
	a.disk.SetHook(func(op crashfs.Op, _ string) error {
		// The store may sync of its own accord before the message is got.
		if text, _ := os.ReadFile(path); op == crashfs.OpSync && strings.Contains(string(text), "End of message") {
			return errors.New("the disk has failed")
		}
		return nil
	})
	if n, err := a.Unload(t.Context(), "Q", path, client.GetOptions{}, true); n != 0 || !errors.Is(err, client.ErrOutcomeUnknown) {
		t.Fatalf("got %d, %v", n, err)
	}
	if text, err := os.ReadFile(path); !strings.HasSuffix(string(text), "\nX 6F6E65\n* End of message\n") {
		t.Errorf("the file holds %q, %v", text, err)
	}
}

func TestAReadersLeaseCanBeConfirmedWhileTheServerStops(t *testing.T) {
	a := newAPI(t)
	a.put("in flight")
	reader, err := a.Open(t.Context(), "Q")
	a.must(err)
	defer reader.Close()
	drained := make(chan error, 1)
	_, err = reader.Receive(t.Context(), client.GetOptions{}, 1, func([]*mq.Message) error {
		go func() { <-a.waiting; drained <- a.handler.Drain(t.Context()) }()
		_, err := a.Get(t.Context(), "Q", client.GetOptions{Wait: wire.MaxWait})
		if errors.Is(err, mq.ErrQueueManagerStopping) {
			return nil
		}
		return err
	})
	a.must(errors.Join(err, <-drained))
	if queue, _ := a.manager.Queue("Q"); queue[mq.AttrCurrentDepth].Int != 0 || queue[mq.AttrOpenInputCount].Int != 0 {
		t.Errorf("the queue is left as %v", queue)
	}
}

func TestALeaseThatCannotBeDeadLetteredStays(t *testing.T) {
	a := newAPI(t)
	a.mqsc("ALTER QMGR DEADQ(' ')")
	a.put("poison")
	_, err := a.Receive(t.Context(), "Q", client.GetOptions{}, 1, func([]*mq.Message) error { return client.DeadLetter(mq.ErrFormat) })
	if !errors.Is(err, mq.ErrUnknownObjectName) {
		t.Errorf("got %v", err)
	}
	a.expect("poison")
}

func TestTasksAreCheckedAndBounded(t *testing.T) {
	a := newAPI(t)
	a.check(400, "give either the ids", "POST /api/v1/dead-letters/discard", "{}")
	a.check(400, "unknown object member", "POST /api/v1/dead-letters/discard", `{"all":true,"dryrun":true}`)
	a.check(404, "the actions are", "POST /api/v1/dead-letters/forward", "{}")
	a.check(400, "line 1:", "POST /api/v1/dead-letters/rules", "ACTION(KEEP)")
	a.check(410, "the reader has ended", "POST /api/v1/readers/none/leases", "")

	a.put("no header")
	const limit = 8
	running, ended := make(chan struct{}), make(chan error)
	for range limit {
		go func() {
			ended <- a.FollowRules(context.Background(), []byte("ACTION(RETRY)"), "Q", false, func(deadletter.Outcome) error {
				running <- struct{}{}
				return nil
			})
		}()
		<-running
	}
	a.check(503, "the limit of 8", "POST /api/v1/dead-letters/list", "{}")
	a.must(a.handler.Drain(t.Context()))
	for range limit {
		if err := <-ended; !errors.Is(err, mq.ErrQueueManagerStopping) {
			t.Errorf("a handler ended with %v", err)
		}
	}
}
