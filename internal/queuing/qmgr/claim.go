package qmgr

import (
	"time"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/mq"
)

// A claim is a message that a get holds, with all that removing it must do.
type claim struct {
	queue   *queue
	first   store.Ref
	rest    []store.Ref // its other segments
	reports []*report
}

// claim must come before the message is changed for its reader.
func (g *get) claim(parts []part) claim {
	c := claim{queue: g.queue, first: parts[0].Ref}
	for i, p := range parts {
		if i > 0 {
			c.rest = append(c.rest, p.Ref)
		}
		if p.Report&mq.ReportDelivery != 0 {
			c.reports = append(c.reports, g.conn.manager.newReport(&p.Message, mq.ReportDelivery, mq.FeedbackDelivery))
		}
	}
	return c
}

func (c *claim) each(do func(store.Ref)) {
	do(c.first)
	for _, ref := range c.rest {
		do(ref)
	}
}

// removeIn hands the message to b, even if it fails.
func (c *claim) removeIn(b *batch) error {
	c.each(func(ref store.Ref) {
		b.txn.Remove(ref)
		b.departed(c.queue)
	})
	for _, r := range c.reports {
		if err := b.report(r); err != nil {
			return err
		}
	}
	c.queue.lastGet.Store(time.Now().UnixMilli())
	return nil
}

// settle removes the message, in u or at once, together with what also adds. If it fails, the message is released.
func (c *claim) settle(conn *conn, u *unit, also func(*batch)) error {
	added := false
	err := conn.within(u, func(b *batch) error {
		added = true
		also(b)
		return c.removeIn(b)
	})
	if !added {
		c.each(conn.manager.store.Release)
	}
	return err
}
