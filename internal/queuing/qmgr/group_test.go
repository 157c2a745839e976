package qmgr_test

import (
	"fmt"
	"testing"

	"github.com/sluicemq/sluice/mq"
)

// Each message that a get looks at costs allocations, so they count its work.
func TestAGetByGroupIDDoesNotReadTheRestOfTheQueue(t *testing.T) {
	const depth = 2000
	scenario(t, nil, func(r *rig) {
		for n := range depth {
			r.put(fmt.Sprint(n), notPersistent, func(m *mq.Message) { m.GroupID, m.Flags = id(fmt.Sprint(n)), mq.FlagLastInGroup })
		}
		n := depth / 2
		allocations := testing.AllocsPerRun(10, func() {
			n++
			r.get(mq.GetOptions{GroupID: id(fmt.Sprint(n))}, fmt.Sprint(n))
			r.getFails(mq.GetOptions{GroupID: id(fmt.Sprint(n))}, mq.ErrNoMessageAvailable)
		})
		if allocations > depth/10 {
			r.Fatalf("two gets made %v allocations at depth %d", allocations, depth)
		}
	})
}
