package mqnode

// The route of a message that fails, with T as the queue's BOTHRESH (at least 1):
//
//	backout count below T     out, then catch; an exception from those rolls back
//	from T to below 2T        failure, if it is wired; an exception rolls back
//	after that                set aside: see aside.go
//
// The count is the queue manager's, so the route goes on where it was after a restart.

import (
	"context"
	"errors"
	"time"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/mq"
)

const (
	rolledBack    bip.Number = 2628
	wasBackedOut  bip.Number = 2652
	promptRetries            = 3 // after these, a pause keeps a high BOTHRESH from spinning
)

// A reader is one instance of an MQInput node.
type reader struct {
	*Input
	instance *flow.Instance
	handle   mq.Object
	trees    header.MQReader

	outage    flow.Outage
	pause     time.Duration // to take before the next get
	probation int           // how many more messages are to be marked
	held      held
	group     group // that it is in the middle of
	logged    failure
}

// A failure is kept so that the retries of one message log their reason once.
type failure struct {
	token uint64
	text  string
}

func (r *reader) serve(ctx context.Context) {
	defer r.held.release()
	for ctx.Err() == nil {
		if err := r.next(ctx); err != nil && ctx.Err() == nil {
			r.pause = r.outage.Failed(r.instance.Logger, "cannot process the queue "+r.Queue+"; its messages stay there, and the node keeps trying", err)
		}
		if r.pause > 0 {
			flow.Sleep(ctx, r.pause)
			r.pause = 0
		}
	}
}

// next waits for one message and deals with it. An error is never the message's fault.
func (r *reader) next(ctx context.Context) error {
	message, err := r.get(ctx)
	if message == nil {
		return err
	}
	if r.transactionMode == "no" || r.transactionMode == "automatic" && message.Persistence != mq.Persistent {
		err = r.processOnce(ctx, message)
	} else {
		err = r.processMarked(message)
	}
	r.trees.Forget()
	if err == nil && r.outage != (flow.Outage{}) {
		r.outage.Passed(r.instance.Logger, "processing the queue "+r.Queue+" again")
	}
	return err
}

// get returns nil without an error if it is time for something else.
func (r *reader) get(ctx context.Context) (_ *mq.Message, err error) {
	if r.handle == nil {
		if r.handle, err = flow.OpenQueue(ctx, r.instance.Conn, mq.Destination{Queue: r.Queue}, mq.OpenInputShared|mq.OpenInquire); err != nil {
			r.handle = nil
			return nil, err
		}
	}
	wait, full := r.held.wait()
	if full {
		r.pause = wait
		return nil, nil
	}
	if r.options.LogicalOrder {
		var message *mq.Message
		if message, wait, err = r.getUnfinished(ctx, wait); message != nil || err != nil || wait == 0 {
			return message, err
		}
	}
	sweep := wait == mq.WaitUnlimited && r.suspects.hasLeftovers(r.Queue)
	if sweep {
		wait = 0
	}
	message, err := r.take(ctx, r.options, wait)
	if message == nil && err == nil && sweep {
		err = r.sweep()
	}
	return message, err
}

// take gets a message in the unit of work, or returns nil if there is none.
func (r *reader) take(ctx context.Context, options mq.GetOptions, wait time.Duration) (*mq.Message, error) {
	options.Unit, options.Wait = r.instance.Unit, wait
	message, err := r.handle.Get(ctx, options)
	switch {
	case errors.Is(err, mq.ErrNoMessageAvailable):
		return nil, nil
	case err != nil:
		r.closeHandle() // the queue may have been deleted
		return nil, err
	}
	if err := r.noteProgress(message); err != nil {
		r.instance.Release()
		return nil, err
	}
	return message, nil
}

func (r *reader) closeHandle() {
	_ = r.handle.Close() // at most it warns of an unfinished group
	r.handle, r.group.followed = nil, false
}

// process takes a message that is in the unit of work along its route, and ends the unit.
// It reports whether it committed.
func (r *reader) process(message *mq.Message, mark string) (committed bool, err error) {
	instance := r.instance
	exhausted, err := r.exhausted(message)
	if err != nil {
		instance.Release()
		return false, err
	}
	hasFailure := instance.Node.Wired(flow.Failure)
	switch {
	case exhausted >= 1 && !hasFailure:
		return r.setAside(message, mark, "BIP2648: the message reached the backout threshold")
	case exhausted >= 2:
		return r.setAside(message, mark, "BIP2650: the message reached the backout threshold, and failed after the failure terminal too")
	}

	var unparsed error
	err = instance.Evaluate(func(in tree.Assembly) error {
		switch err := r.read(in, message, true); {
		case err != nil && (!hasFailure || exhausted > 0):
			unparsed = err
			return nil
		case err != nil:
			return instance.Divert(instance.Node, flow.Failure, in, err)
		case exhausted > 0:
			return instance.Divert(instance.Node, flow.Failure, in,
				bip.New(wasBackedOut, "node '%s' received a message that has been backed out before", instance.Node.Label))
		}
		return instance.Start(in)
	})
	switch {
	case instance.Faulted():
		instance.Release()
		return false, err
	case unparsed != nil:
		return r.setAside(message, mark, "BIP2645: the message cannot be parsed ("+unparsed.Error()+")")
	case err != nil:
		r.logFailure(message, "the message failed and was rolled back", err)
		if retries := int(message.BackoutCount); retries >= promptRetries {
			r.pause = flow.Pause(retries - promptRetries + 1)
		}
		return false, instance.Backout()
	}
	return r.commit(message, mark)
}

// exhausted returns how many times over the message has reached the backout threshold.
func (r *reader) exhausted(message *mq.Message) (int32, error) {
	if message.BackoutCount == 0 {
		return 0, nil
	}
	attributes, err := r.inquire(mq.AttrBackoutThreshold)
	return message.BackoutCount / max(1, attributes[mq.AttrBackoutThreshold].Int), err
}

// inquire asks the queue that holds the messages, since an alias has no backout attributes.
func (r *reader) inquire(selector mq.Selector) (mq.Attributes, error) {
	ctx := context.Background()
	base := r.handle.Names().Resolved.Queue
	if base == r.Queue {
		return r.handle.Inquire(ctx, selector)
	}
	handle, err := r.instance.Conn.Open(ctx, base, mq.OpenInquire)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	return handle.Inquire(ctx, selector)
}

func (r *reader) commit(message *mq.Message, mark string) (committed bool, err error) {
	if mark != "" {
		if err := r.instance.Unit.DeleteState(mark); err != nil {
			r.instance.Release()
			return false, err
		}
	}
	if err = r.instance.Commit(); err == nil {
		r.advance(message)
	}
	return err == nil, err
}

// read builds the message's tree. It fails only if the node is to convert or parse the body.
func (r *reader) read(in tree.Assembly, message *mq.Message, transactional bool) error {
	r.instance.Origin = r.trees.Read(in.Message, message, transactional)
	switch message.Warning { // a format that is not text is no fault: there is nothing to convert
	case mq.ErrNotConverted, mq.ErrSourceCCSID, mq.ErrTargetCCSID:
		return bip.New(bip.Unconvertible, "node '%s' cannot convert the message from CCSID %d; check its CodedCharSetId, and the node's convertCodedCharSetId",
			r.instance.Node.Label, message.CCSID).Because(message.Warning)
	}
	if err := r.parsing.Parse(in.Message); err != nil {
		return bip.New(bip.ParseFailed, "node '%s' cannot parse the message", r.instance.Node.Label).Because(err)
	}
	return nil
}

// processOnce is process for a message that is not part of the transaction. What the
// flow has done with it cannot be undone, so it is never tried again.
func (r *reader) processOnce(ctx context.Context, message *mq.Message) error {
	instance := r.instance
	if err := instance.Unit.Commit(context.Background()); err != nil {
		instance.Release()
		return err
	}
	r.advance(message)
	instance.Enter(false)
	err := instance.Evaluate(func(in tree.Assembly) error {
		err := r.read(in, message, false)
		if err == nil {
			// IBM gives failure an exception from catch, but not one straight from out.
			if err = instance.Start(in); !instance.Node.Wired(flow.Catch) {
				return err
			}
		}
		if err != nil && !instance.Faulted() && instance.Node.Wired(flow.Failure) {
			return instance.Divert(instance.Node, flow.Failure, in, err)
		}
		return err
	})
	if err == nil {
		err = instance.Commit()
	} else {
		err = errors.Join(err, instance.Backout())
	}
	instance.Leave()
	if err != nil {
		r.logFailure(message, "the message failed outside a transaction", err)
		r.rescue(ctx, message)
	}
	return nil
}

func (r *reader) logFailure(message *mq.Message, what string, err error) {
	if now := (failure{message.Token, err.Error()}); now != r.logged {
		r.logged = now
		r.instance.Logger.Error(rolledBack.String()+": "+what, "queue", r.Queue, "msgid", message.MessageID.String(), "error", err)
	}
}
