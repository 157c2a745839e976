package rest

import (
	"io"
	"net/http"
	"sync/atomic"

	"github.com/sluicemq/sluice/mq"
)

// maxOpenBytes bounds the bodies that all open requests hold. It has room for two
// of the largest messages, or for the largest deployment.
const maxOpenBytes = 256 << 20

var errNoRoom = mq.Errorf(mq.ErrResourceProblem, "open requests hold the limit of %d MiB of bodies; try again shortly", maxOpenBytes>>20)

// A share is one request's part of maxOpenBytes.
type share struct {
	total *atomic.Int64
	size  int64
}

// grow makes the share at least size, or leaves it as it was.
func (s *share) grow(size int64) error {
	for size > s.size {
		total := s.total.Load()
		if total+size-s.size > maxOpenBytes {
			return errNoRoom
		}
		if s.total.CompareAndSwap(total, total+size-s.size) {
			s.size = size
		}
	}
	return nil
}

func (s *share) release() {
	s.total.Add(-s.size)
	s.size = 0
}

// A meter grows a share by twice what it reads, since a buffer that is not sized in
// advance is copied, and so is one that is decoded.
type meter struct {
	io.Reader
	share *share
}

func (m meter) Read(into []byte) (int, error) {
	n, err := m.Reader.Read(into)
	if err := m.share.grow(m.share.size + 2*int64(n)); err != nil {
		return 0, err
	}
	return n, err
}

// readBody reads a body, but stops after limit bytes.
func (s *share) readBody(r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength < 0 {
		return io.ReadAll(meter{io.LimitReader(r.Body, limit), s})
	}
	if err := s.grow(min(r.ContentLength, limit)); err != nil {
		return nil, err
	}
	body := make([]byte, min(r.ContentLength, limit))
	_, err := io.ReadFull(r.Body, body)
	if err == io.EOF { // which would pass for the end of the messages
		err = io.ErrUnexpectedEOF
	}
	return body, err
}

// readScript reads a whole body, and refuses one that is over maxScriptLength.
func (s *share) readScript(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxScriptLength)
	body, err := io.ReadAll(meter{r.Body, s})
	if err != nil {
		discardBody(w, r)
		return nil, badBody(err)
	}
	return body, nil
}
