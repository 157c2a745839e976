package store

import (
	"fmt"

	"github.com/sluicemq/sluice/internal/queuing/store/ordered"
)

// Messages that one transaction puts can end in the same body, which is then
// written, checkpointed and compacted once. The first put stages the body, and
// each message names it by number. The state counts those messages and frees
// the body with the last. The count is never stored: a start finds it again by
// applying the puts. Persistent and non-persistent messages have a copy each.

// A SharedBody is the end of several messages' payloads.
type SharedBody struct {
	data             []byte
	logged, volatile uint64 // its numbers; zero until it is staged
}

// NewSharedBody returns a body for Message.Shared. The data must not change
// until the last Put has returned. It is for one transaction at a time.
func NewSharedBody(data []byte) *SharedBody { return &SharedBody{data: data} }

func (b *SharedBody) number(logged bool) *uint64 {
	if logged {
		return &b.logged
	}
	return &b.volatile
}

// share makes put end in body.
func (t *Txn) share(put *change, body *SharedBody) (err error) {
	number := body.number(put.logged)
	if *number == 0 {
		if put.logged {
			*number, err = t.stage(nil, body.data)
		} else {
			*number, err = t.store.stageVolatile(body.data)
		}
		if err != nil {
			return err
		}
		put.introduces = body
	}
	put.shared = *number
	if put.kind == opPut {
		put.kind = opPutSharing
	} else {
		put.kind = opPutStagedSharing
	}
	return nil
}

func (s *Store) stageVolatile(data []byte) (uint64, error) {
	at, err := s.keepVolatile(nil, data)
	if err != nil {
		return 0, err
	}
	staging := []change{{op: op{kind: opStage, entry: entry{body: at}}}}
	if _, err = s.commit(staging...); err != nil {
		s.state.volatile.release(at)
	}
	return staging[0].staged, err
}

// forget clears changes that are done with, so that a body they introduced is
// staged anew if it is used again.
func forget(changes []change) {
	for i := range changes {
		if c := &changes[i]; c.introduces != nil {
			*c.introduces.number(c.logged) = 0
		}
	}
	clear(changes)
}

type sharedBody struct {
	number   uint64
	at       span
	messages uint32
}

// A sharer links a message to its shared body. It is kept apart from the
// message's entry so that other messages pay nothing for it.
type sharer struct{ message, body uint64 }

func numberKey(number uint64) ordered.Key { return ordered.Key{Sequence: number} }

func (b sharedBody) Key() ordered.Key { return numberKey(b.number) }

func (s sharer) Key() ordered.Key { return numberKey(s.message) }

func (st *state) share(message entry, number uint64) error {
	if at, staged := st.staged[number]; staged {
		delete(st.staged, number)
		st.shared.Add(sharedBody{number: number, at: at})
	}
	body := st.shared.Edit(numberKey(number))
	if body == nil {
		return fmt.Errorf("shared body %d does not exist", number)
	}
	body.messages++
	st.sharers.Add(sharer{message.token.number(), number})
	st.count(message.body, sharedNumberSize)
	return nil
}

func (st *state) unshare(message entry) {
	link, _ := st.sharers.Delete(numberKey(message.token.number()))
	st.count(message.body, -sharedNumberSize)
	body := st.shared.Edit(numberKey(link.body))
	if body.messages--; body.messages == 0 {
		st.free(body.at)
		st.shared.Delete(body.Key())
	}
}

// sharedBy returns the number of the body that a message shares.
func (st *state) sharedBy(message entry) uint64 {
	link, _ := st.sharers.Get(numberKey(message.token.number()))
	return link.body
}
