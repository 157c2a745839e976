package conformance

import (
	"time"

	"github.com/sluicemq/sluice/mq"
)

var timeCases = []testCase{
	{"expiry counts down in tenths of a second", "", func(a *application) {
		a.q.put("message", expiry(50))
		time.Sleep(2 * time.Second)
		a.equal(a.q.get(first, "message").Expiry, int32(30))
		a.q.putFails(inUnit, mq.ErrExpiry, expiry(0))
	}},
	{"messages expire with no reader", "", func(a *application) {
		a.q.put("hour", expiry(36000))
		a.q.put("never")
		a.q.put("second", expiry(10), notPersistent, priority(5))
		a.q.put("minute", expiry(600))
		time.Sleep(2 * time.Second)
		a.equal(a.depth("Q"), 3)
		a.crash()
		time.Sleep(time.Minute)
		a.equal(a.depth("Q"), 2)
		time.Sleep(time.Hour)
		a.equal(a.depth("Q"), 1)
	}},
	{"a message that outlives its unit of work expires after it", "", func(a *application) {
		a.q.putWith(inUnit, "put", expiry(10))
		time.Sleep(time.Minute)
		a.commit()
		time.Sleep(2 * time.Second)
		a.equal(a.depth("Q"), 0)
		a.q.put("got", expiry(10))
		a.q.get(firstInUnit, "got")
		time.Sleep(time.Minute)
		a.backout()
		time.Sleep(2 * time.Second)
		a.equal(a.depth("Q"), 0)
	}},
	{"CAPEXPRY is the lowest on the way", "ALTER QLOCAL(Q) CAPEXPRY(100)\nDEFINE QALIAS(A) TARGET(Q) CAPEXPRY(50)", func(a *application) {
		a.q.put("100")
		a.q.put("20", expiry(20))
		a.open("A", mq.OpenOutput).put("50", expiry(70))
		a.equal([]int32{a.q.next(first).Expiry, a.q.next(first).Expiry, a.q.next(first).Expiry}, []int32{100, 20, 50})
	}},
	{"a delayed message arrives once, when it is due", replyQueue, func(a *application) {
		a.q.putWith(mq.PutOptions{Delay: time.Hour}, "later", property("n", int32(1)), asking(mq.ReportArrival))
		a.q.putWith(mq.PutOptions{Delay: time.Minute}, "soon 1")
		a.q.putWith(mq.PutOptions{Delay: time.Minute}, "soon 2")
		a.q.putFails(mq.PutOptions{Delay: time.Minute}, mq.ErrExpiry, expiry(100))
		a.q.putWith(mq.PutOptions{Delay: time.Second, Syncpoint: true}, "backed out")
		a.backout()
		waiting := a.q.startGet(first)
		time.Sleep(time.Minute - time.Millisecond)
		a.equal(waiting(), "waiting")
		time.Sleep(time.Millisecond)
		a.equal(waiting(), "soon 1")
		a.crash()
		time.Sleep(58 * time.Minute)
		a.q.holds("soon 2")
		a.holds("R")
		time.Sleep(2 * time.Minute)
		a.crash()
		time.Sleep(time.Minute)
		a.equal(names(a.q.get(withProperty, "soon 2", "later").Properties), "n")
		a.equal([]int{a.depth("Q"), a.depth("R")}, []int{0, 1})
		a.q.putFails(mq.PutOptions{Delay: -1}, mq.ErrPutOptions)
	}},
	{"a delayed message with nowhere to go waits", network + "ALTER QMGR DEADQ(' ')", func(a *application) {
		a.open("FAR", mq.OpenOutput).putWith(mq.PutOptions{Delay: time.Second}, "payment")
		a.mqsc("ALTER QLOCAL(QM2) PUT(DISABLED)")
		time.Sleep(10 * time.Second)
		a.holds("QM2")
		a.mqsc("ALTER QLOCAL(QM2) PUT(ENABLED)")
		time.Sleep(10 * time.Second)
		_, carried := a.transmitted("QM2")
		a.equal(string(carried.Body), "payment")
	}},
	{"delayed messages that had to wait keep their order", "ALTER QMGR DEADQ(' ')\nDEFINE QLOCAL(OTHER)", func(a *application) {
		a.q.putWith(mq.PutOptions{Delay: 3 * time.Second}, "second")
		a.q.putWith(mq.PutOptions{Delay: time.Second}, "first")
		a.q.putWith(mq.PutOptions{Delay: 8 * time.Second}, "third")
		a.open("OTHER", mq.OpenOutput).putWith(mq.PutOptions{Delay: 2 * time.Second}, "on time")
		a.mqsc("ALTER QLOCAL(Q) PUT(DISABLED)")
		time.Sleep(2500 * time.Millisecond)
		a.holds("OTHER", "on time")
		time.Sleep(4 * time.Second)
		a.mqsc("ALTER QLOCAL(Q) PUT(ENABLED)")
		time.Sleep(time.Minute)
		a.q.holds("first", "second", "third")
	}},
}
