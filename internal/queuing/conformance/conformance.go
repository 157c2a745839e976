// Package conformance tests a queue manager against IBM's rules for the MQI. It uses
// only mq.Conn and MQSC, so the same cases can run in the server and over any protocol.
//
// The cases wait with time.Sleep, so they are meant for the fake clock of testing/synctest.
package conformance

import (
	"slices"
	"testing"

	"github.com/sluicemq/sluice/mq"
)

// A Server is a new queue manager, QM1, with default attributes.
type Server interface {
	// Connect makes a connection, whose messages have the user given in their context.
	Connect(user string) (mq.Conn, error)

	// MQSC runs a script, and returns an error for the first command that fails.
	MQSC(script string) error

	// Crash loses what is not on disk, and starts the queue manager again.
	Crash() error

	// Settle returns when all other goroutines, the server's too, are blocked.
	Settle()
}

// A Harness runs a test against a new Server, and then stops it.
type Harness func(t *testing.T, test func(*testing.T, Server))

// A testCase starts with a local queue Q, what its script defines, and one application.
type testCase struct {
	name   string
	script string
	run    func(*application)
}

// Run runs every case, each as a subtest.
func Run(t *testing.T, harness Harness) {
	for _, c := range slices.Concat(
		basicCases,
		nameCases,
		dynamicCases,
		attributeCases,
		contextCases,
		propertyCases,
		selectorCases,
		browseCases,
		groupCases,
		reportCases,
		timeCases,
		convertCases,
		listCases,
		callbackCases,
		xaCases,
		triggerCases,
		eventCases,
		publishCases,
		subscribeCases,
		queuedCases,
	) {
		t.Run(c.name, func(t *testing.T) {
			harness(t, func(t *testing.T, server Server) {
				a := &application{T: t, server: server}
				a.mqsc("DEFINE QLOCAL(Q)\n" + c.script)
				a.connect("app")
				c.run(a)
			})
		})
	}
}
