// Package httpnode holds the nodes that answer HTTP requests, and their listener.
//
// The goroutine that net/http gives a request reads it, hands it to an instance of
// its flow, and waits. An HTTPReply node, in that flow or another, claims the request
// by its identifier, and answers it when its transaction has ended. The waiting
// goroutine then waits for the disk too, and only then writes. So a reply never runs
// ahead of the puts that it speaks for, and many requests share one sync.
package httpnode

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/mq"
)

// The limits of a listener. Its server bounds the connections, and so the requests.
const (
	MaxBodySize  = mq.MaxMessageLength
	MaxOpenBytes = 512 << 20 // of all the bodies of open requests

	writeTimeout = time.Minute
	remembered   = 4096 // requests whose clients left before the reply
)

// A Listener routes requests to HTTPInput nodes, and replies back to their clients.
type Listener struct {
	routes atomic.Pointer[routes]
	closed chan struct{}

	openBytes atomic.Int64

	mutex     sync.Mutex
	waiting   map[mq.ID]*request
	abandoned []mq.ID // the newest last
}

type routes struct {
	exact    map[string]*Input
	prefixes []*Input      // the longest first
	replaced chan struct{} // closed when other routes take over
}

// NewListener returns a listener without routes.
func NewListener() *Listener {
	l := &Listener{closed: make(chan struct{}), waiting: map[mq.ID]*request{}}
	l.Route(nil)
	return l
}

// Route replaces all the routes. Requests that no instance has taken yet follow the
// new ones, and wait there until their flow is started.
func (l *Listener) Route(inputs []*Input) {
	next := &routes{exact: map[string]*Input{}, replaced: make(chan struct{})}
	for _, input := range inputs {
		if strings.HasSuffix(input.Path, "*") {
			next.prefixes = append(next.prefixes, input)
		} else {
			next.exact[input.Path] = input
		}
	}
	slices.SortFunc(next.prefixes, func(a, b *Input) int { return len(b.Path) - len(a.Path) })
	if previous := l.routes.Swap(next); previous != nil {
		close(previous.replaced)
	}
}

func (r *routes) find(path string) *Input {
	if input, ok := r.exact[path]; ok {
		return input
	}
	for _, input := range r.prefixes {
		if prefix := strings.TrimSuffix(input.Path, "*"); strings.HasPrefix(path, prefix) || path+"/" == prefix {
			return input
		}
	}
	return nil
}

// Close refuses the requests that still wait, and all later ones. Stop the flows first.
func (l *Listener) Close() { close(l.closed) }

// A request is one that has been read and not yet answered.
type request struct {
	*header.HTTPRequest
	http    *http.Request
	answers chan answer // the first answer stays in it
	timeout *deadline

	// The instance whose transaction will answer, and with what. Only that instance uses reply.
	claimant atomic.Pointer[flow.Instance]
	reply    header.HTTPReply
}

// An answer may be written once all that its instance has done is on disk.
type answer struct {
	header.HTTPReply
	instance *flow.Instance
}

func (r *request) answer(a answer) {
	select {
	case r.answers <- a:
	default:
	}
}

// A refusal is a reason to answer with a fault before, or instead of, the flow.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func notFound(r *http.Request) error {
	return refuse(http.StatusNotFound, "no flow serves the path %s", r.URL.Path)
}

func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	input := l.routes.Load().find(r.URL.Path)
	if input == nil {
		write(w, fault(faultHTML, r, notFound(r)))
		return
	}
	body := meter{Reader: r.Body, total: &l.openBytes}
	defer func() { l.openBytes.Add(-body.count) }()

	reply, err := l.serve(w, r, &body, input)
	if err != nil {
		reply = fault(input.faultFormat, r, err)
	}
	write(w, reply)
}

func (l *Listener) serve(w http.ResponseWriter, r *http.Request, body *meter, input *Input) (reply header.HTTPReply, err error) {
	data, err := readBody(w, r, body, input.timeout)
	if err != nil {
		return reply, err
	}
	start := time.Now()
	timeout := &deadline{time.NewTimer(input.timeout), start.Add(input.timeout)}
	defer timeout.Stop()

	req, err := l.dispatch(r, data, timeout)
	if err != nil {
		return reply, err
	}
	defer l.forget(r.Context(), req)
	var a answer
	select {
	case a = <-req.answers:
	case <-r.Context().Done():
		return reply, r.Context().Err()
	case <-timeout.C:
		return reply, refuse(http.StatusGatewayTimeout, "the flow did not reply within %v; it may yet process the request",
			time.Since(start).Round(time.Second))
	case <-l.closed:
		if len(req.answers) == 0 {
			return reply, refuse(http.StatusServiceUnavailable, "the server stopped before the flow replied; it may have processed the request")
		}
		a = <-req.answers
	}
	if err := a.instance.Flush(r.Context()); err != nil {
		return reply, fmt.Errorf("the request's work may not be on disk%s", reasonOf(err))
	}
	return a.HTTPReply, nil
}

// dispatch returns when an instance has taken the request.
func (l *Listener) dispatch(r *http.Request, body []byte, timeout *deadline) (*request, error) {
	for {
		routes := l.routes.Load()
		input := routes.find(r.URL.Path)
		if input == nil {
			return nil, notFound(r)
		}
		parsed, err := header.NewHTTPRequest(r, body, input.parsing.Domain)
		if err != nil {
			return nil, refuse(http.StatusUnsupportedMediaType, "%v", err)
		}
		req := &request{HTTPRequest: parsed, http: r, answers: make(chan answer, 1), timeout: timeout}
		req.Origin.Model = input.parsing.Model
		l.register(req)
		select {
		case input.requests <- req:
			return req, nil
		case <-routes.replaced:
		case <-r.Context().Done():
			err = r.Context().Err()
		case <-timeout.C:
			err = refuse(http.StatusGatewayTimeout, "the flow was busy for longer than its timeout, and did not process the request")
		case <-l.closed:
			err = refuse(http.StatusServiceUnavailable, "the server is stopping, and did not process the request")
		}
		l.forget(context.Background(), req)
		if err != nil {
			return nil, err
		}
	}
}

// register gives the request an identifier. It starts as IBM's do, and cannot be guessed
// or come again after a restart, so a late reply never reaches another client.
func (l *Listener) register(req *request) {
	id := &req.Origin.RequestID
	rand.Read(id[copy(id[:], "EVHT"):])
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.waiting[*id] = req
}

func (l *Listener) forget(client context.Context, req *request) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.waiting, req.Origin.RequestID)
	if client.Err() != nil {
		l.abandoned = append(l.abandoned[max(0, len(l.abandoned)+1-remembered):], req.Origin.RequestID)
	}
}

// find returns the request that waits under id, or else whether its client has left.
func (l *Listener) find(id mq.ID) (req *request, abandoned bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	req = l.waiting[id]
	return req, req == nil && slices.Contains(l.abandoned, id)
}

// A meter counts a body against the limits as it arrives, whatever length it announced.
type meter struct {
	io.Reader
	count int64
	total *atomic.Int64
}

var errTooLarge = refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", MaxBodySize>>20)

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.count += int64(n)
	if m.total.Add(int64(n)) > MaxOpenBytes {
		return n, refuse(http.StatusServiceUnavailable, "open requests hold the limit of %d MiB; try again later", MaxOpenBytes>>20)
	}
	if m.count > MaxBodySize {
		return n, errTooLarge
	}
	return n, err
}

func readBody(w http.ResponseWriter, r *http.Request, body *meter, timeout time.Duration) ([]byte, error) {
	if r.ContentLength > MaxBodySize {
		return nil, errTooLarge
	}
	// A writer without deadlines has no connection that a slow client could hold.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(timeout))
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 64<<10)+bytes.MinRead))
	if _, err := buffer.ReadFrom(body); err != nil {
		if _, refused := errors.AsType[*refusal](err); !refused {
			err = refuse(http.StatusBadRequest, "the body is malformed, or did not arrive within %v", timeout)
		}
		return nil, err
	}
	_ = control.SetReadDeadline(time.Time{})
	return buffer.Bytes(), nil
}

func write(w http.ResponseWriter, reply header.HTTPReply) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	maps.Copy(w.Header(), reply.Header)
	if reply.Status != http.StatusNoContent && reply.Status != http.StatusNotModified {
		w.Header()["Content-Length"] = []string{strconv.Itoa(len(reply.Body))}
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // the transaction is over, and the client alone is affected
}
