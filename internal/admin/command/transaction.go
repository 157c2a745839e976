package command

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// Resolve is the verb that decides a transaction in doubt.
const Resolve Verb = "RESOLVE"

func transactionForms() []*Form {
	return []*Form{
		{Verb: Display, Type: object.Transaction, always: "STATE", Remark: "Sluice's own, for `dspmqtrn`",
			Done: info(7056, "Display transaction details."), list: (*call).listTransactions},
		{Verb: Resolve, Type: object.Transaction, Parameters: []*object.Attribute{object.Resolution}, Remark: "Sluice's own, for `rsvmqtrn`",
			Done: info(7056, "Transaction resolved."), run: (*call).resolveTransaction},
	}
}

func (c *call) listTransactions() iter.Seq2[object.Definition, error] {
	var found []object.Definition
	for _, t := range c.manager.Transactions() {
		if !Matches(c.Name, t.XID.String()) {
			continue
		}
		r := record(object.Transaction.New(t.XID.String())).number("STATE", int(t.State)).moment("UOWSTDA", "UOWSTTI", t.Started).
			id("CONN", t.Connection).text("USERID", t.User).text("APPLTAG", t.Application)
		if t.Puts != nil {
			r = r.text("PUTS", counted(t.Puts)).text("GETS", counted(t.Gets))
		}
		found = append(found, r.done())
	}
	return listed(found)
}

// counted packs a list of queues, each with its count.
func counted(counts map[string]int) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprint(name, ":", counts[name]))
	}
	return mq.ListValue(items...).Text
}

func (c *call) resolveTransaction() error {
	action, given := c.Parameters[object.Resolution.Selector]
	if !given { // neither choice is safe to assume
		return missing(object.Resolution, "RESOLVE TRANSACTION")
	}
	xid, err := mq.ParseXID(c.Name)
	switch {
	case err != nil:
		return failure(nameError, mq.ErrCommandObjectName, "%w; DISPLAY TRANSACTION(*) lists them all", err)
	case action.Int == object.ResolveForget:
		return c.manager.ForgetTransaction(xid)
	}
	return c.manager.ResolveTransaction(xid, action.Int == object.ResolveCommit)
}
