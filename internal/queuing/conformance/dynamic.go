package conformance

import (
	"regexp"
	"strings"
	"time"

	"github.com/sluicemq/sluice/mq"
)

const models = "DEFINE QMODEL(TEMP) MAXDEPTH(7) SHARE DEFSOPT(SHARED)\nDEFINE QMODEL(PERM) DEFTYPE(PERMDYN) SHARE DEFSOPT(SHARED)\n"

func from(model, pattern string) mq.ObjectDescriptor {
	return mq.ObjectDescriptor{Name: model, DynamicName: pattern}
}

var dynamicCases = []testCase{
	{"a dynamic queue is named by its pattern and made like its model", models, func(a *application) {
		for pattern, want := range map[string]string{"": `^AMQ\.[0-9A-F]{16}$`, "APP.*": `^APP\.[0-9A-F]{16}$`, "exact": `^exact$`} {
			q := a.openObject(from("TEMP", pattern), everyUse)
			a.equal(regexp.MustCompile(want).MatchString(q.Names().Name), true)
			a.equal(q.inquire(mq.AttrQueueName).Text, q.Names().Resolved.Queue)
			a.equal([]int32{q.inquire(mq.AttrMaxDepth).Int, q.inquire(mq.AttrQueueType).Int, q.inquire(mq.AttrDefinitionType).Int},
				[]int32{7, mq.QueueLocal, mq.TemporaryDynamic})
		}
		a.openFails(from("TEMP", "exact"), everyUse, mq.ErrObjectAlreadyExists)
		for _, pattern := range []string{"A*B", "no spaces*", strings.Repeat("L", 33) + "*"} {
			a.openFails(from("TEMP", pattern), everyUse, mq.ErrDynamicQueueName)
		}
	}},
	{"a temporary queue goes with the handle that made it", models, func(a *application) {
		maker := a.openObject(from("TEMP", "T"), everyUse)
		other := a.another()
		user := other.open("T", everyUse)
		user.put("reply")
		a.equal(maker.get(first, "reply").Persistence, mq.Persistent)
		a.fails(user.closeWith(mq.CloseDelete), mq.ErrOptionNotValidForType)
		user.putWith(inUnit, "late")
		other.q.putWith(inUnit, "in the same unit")
		waiting := user.startGet(first)

		maker.close()
		a.equal(waiting(), mq.ErrQueueDeleted)
		user.putFails(inUnit, mq.ErrQueueDeleted)
		a.openFails(named("T"), mq.OpenOutput, mq.ErrUnknownObjectName)
		again := a.openObject(from("TEMP", "T"), everyUse)
		other.commit()
		time.Sleep(2 * time.Second)
		again.holds()
		a.openObject(from("TEMP", "U"), everyUse).holds()
		a.q.holds("in the same unit")
	}},
	{"a temporary queue goes with its connection, and in a crash", models, func(a *application) {
		other := a.another()
		other.openObject(from("TEMP", "T"), everyUse).put("message")
		a.must(other.conn.Close())
		a.openObject(from("TEMP", "T"), everyUse).put("message")
		a.crash()
		a.openObject(from("TEMP", "T"), everyUse).holds()
		a.mqsc("DEFINE QLOCAL(NEW)")
		a.holds("NEW")
	}},
	{"a permanent dynamic queue lasts until it is deleted", models, func(a *application) {
		a.openObject(from("PERM", "P"), mq.OpenOutput).put("kept")
		a.crash()
		q, other := a.open("P", everyUse), a.another().open("P", everyUse)
		a.fails(q.closeWith(mq.CloseDelete), mq.ErrQueueNotEmpty)
		q.get(firstInUnit, "kept")
		a.fails(q.closeWith(mq.CloseDeletePurge), mq.ErrQueueNotEmpty)
		a.backout()
		a.must(q.closeWith(mq.CloseDeletePurge))
		q.getFails(first, mq.ErrObjectHandle)
		other.putFails(inUnit, mq.ErrQueueDeleted)
		a.crash()
		a.openFails(named("P"), mq.OpenOutput, mq.ErrUnknownObjectName)
		a.fails(a.q.closeWith(mq.CloseDelete), mq.ErrOptionNotValidForType)
		a.q.put("still open")
	}},
}
