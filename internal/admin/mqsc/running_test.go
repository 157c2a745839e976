package mqsc_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/internal/queuing/qmgr"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/mq"
)

// These are commands whose effect only an application can see.

func connect(t *testing.T, manager *qmgr.Manager) (conn mq.Conn, open func(name string, options mq.OpenOptions) mq.Object) {
	conn, err := manager.Connect(mq.ConnectOptions{ApplName: "test"})
	if err != nil {
		t.Fatal(err)
	}
	return conn, func(name string, options mq.OpenOptions) mq.Object {
		object, err := conn.Open(t.Context(), name, options)
		if err != nil {
			t.Fatal(err)
		}
		return object
	}
}

func shows(t *testing.T, manager *qmgr.Manager, script string, wanted ...string) {
	t.Helper()
	transcript := run(manager, strings.NewReader(script))
	for _, want := range wanted {
		if !strings.Contains(transcript, want) {
			t.Errorf("want %q in\n%s", want, transcript)
		}
	}
}

func TestAnOpenAliasChangesOnlyByForce(t *testing.T) {
	manager := newManager(t)
	load(t, manager, "DEF QA(A) TARGET(FULL)")
	_, open := connect(t, manager)
	alias := open("A", mq.OpenOutput)
	shows(t, manager, "ALTER QA(A) TARGET(BUSY)", "AMQ8148E")
	load(t, manager, "ALTER QA(A) DESCR('harmless')\nALTER QA(A) TARGET(BUSY) FORCE")
	if err := alias.Put(t.Context(), mq.NewMessage(nil), mq.PutOptions{}); !errors.Is(err, mq.ErrObjectChanged) {
		t.Errorf("got %v", err)
	}
}

func TestStoppingAConnectionReleasesItsWork(t *testing.T) {
	manager := newManager(t)
	conn, open := connect(t, manager)
	if _, err := open("FULL", mq.OpenInput).Get(t.Context(), mq.GetOptions{Syncpoint: true}); err != nil {
		t.Fatal(err)
	}
	shows(t, manager, "DIS QS(FULL) UNCOM\nDIS CONN(*) WHERE(UOWSTATE EQ ACTIVE) APPLTAG", "UNCOM(YES)", "APPLTAG(test)")
	id := manager.Connections()[1].ID
	load(t, manager, fmt.Sprintf("STOP CONN(%X) EXTCONN(%X)", id[16:], id[:16]))
	shows(t, manager, "DIS QS(FULL)", "CURDEPTH(1)", "UNCOM(NO)", "IPPROCS(0)")
	if err := conn.Commit(t.Context()); !errors.Is(err, mq.ErrConnectionBroken) {
		t.Errorf("got %v", err)
	}
}

func TestAQueueWithAPolicyCannotBeOpened(t *testing.T) {
	manager := newManager(t)
	load(t, manager, "SET POLICY(FULL) ENCALG(AES256) RECIP('CN=a')\nDEF QA(A) TARGET(FULL)")
	conn, open := connect(t, manager)
	for _, name := range []string{"FULL", "A"} {
		if _, err := conn.Open(t.Context(), name, mq.OpenOutput); !errors.Is(err, mq.ErrSecurity) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	load(t, manager, "DELETE POLICY(FULL)")
	open("FULL", mq.OpenOutput)
}

func TestPublicationsShowInStatusAndRetainedOnesClear(t *testing.T) {
	manager := newManager(t)
	load(t, manager, "DEF SUB(S) TOPICSTR('a/#') DEST(FULL)")
	conn, _ := connect(t, manager)
	topic, err := conn.OpenObject(t.Context(), mq.ObjectDescriptor{Type: mq.ObjectTopic, TopicString: "a/\x1b[2J"}, mq.OpenOutput)
	if err == nil {
		err = topic.Put(t.Context(), mq.NewMessage(nil), mq.PutOptions{Publish: mq.PublishOptions{Retain: true}})
	}
	if err != nil {
		t.Fatal(err)
	}
	shows(t, manager, "DIS TPS('a/+') RETAINED PUBCOUNT\nDIS TPS('#') TYPE(PUB) ALL\nDIS SBSTATUS(S)\nDIS QL(FULL) CURDEPTH",
		"TOPICSTR(a/.[2J)", "RETAINED(YES)", "PUBCOUNT(1)", "NUMPUBS(1)", "NUMMSGS(1)", "CURDEPTH(2)")
	shows(t, manager, "CLEAR TOPICSTR('a/#') CLRTYPE(RETAINED)\nDIS TPS('a/+') RETAINED", "RETAINED(NO)", "exit status 0")

	id := regexp.MustCompile(`SUBID\(.*?\)`).FindString(dump(t, manager, mqsc.DumpOptions{Type: "SUB", Name: "S"}))
	shows(t, manager, "DIS SUB "+id+"\nALTER SUB "+id+" PUBPRTY(2)\nDELETE SUB "+id+"\nDIS SUB(S)", "SUB(S)", "changed.", "deleted.", "AMQ8147E")
}

// events drains an event queue, and checks that no password is in it.
func events(t *testing.T, queue mq.Object) (reasons []mq.Reason) {
	for {
		message, err := queue.Get(t.Context(), mq.GetOptions{})
		if errors.Is(err, mq.ErrNoMessageAvailable) {
			return reasons
		} else if err != nil {
			t.Fatal(err)
		}
		event, err := pcf.ReadMessage(message)
		if err != nil || strings.Contains(string(message.Body), "hunter2") {
			t.Fatalf("%q: %v", message.Body, err)
		}
		reasons = append(reasons, event.Reason)
	}
}

func TestCommandsThatSucceedGiveEvents(t *testing.T) {
	manager := qmgrtest.New(t)
	shows(t, manager, "REFRESH QMGR TYPE(CONFIGEV)\nALTER QMGR CONFIGEV(ENABLED) CMDEV(NODISPLAY)", "CONFIGEV(ENABLED) first")
	_, open := connect(t, manager)
	changes, commands := open("SYSTEM.ADMIN.CONFIG.EVENT", mq.OpenInput), open("SYSTEM.ADMIN.COMMAND.EVENT", mq.OpenInput)
	events(t, changes)
	events(t, commands)
	create, change, remove := mq.EventCreateObject, mq.EventChangeObject, mq.EventDeleteObject
	for _, step := range []struct {
		command  string
		changes  []mq.Reason
		commands int
	}{
		{"DEF CHL(C) CHLTYPE(CLNTCONN) CONNAME(H) PASSWORD('hunter2')", []mq.Reason{create}, 1},
		{"DEF CHL(C) CHLTYPE(CLNTCONN) CONNAME(H)", nil, 0},
		{"DEF QL(Q)", []mq.Reason{create}, 1},
		{"ALTER QL(Q) MAXDEPTH(1)", []mq.Reason{change, change}, 1},
		{"ALTER QL(Q) MAXDEPTH(1)", nil, 1},
		{"SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) GROUP('g') AUTHADD(GET)", []mq.Reason{create}, 1},
		{"REFRESH QMGR TYPE(CONFIGEV) OBJECT(QLOCAL) NAME(Q*)", []mq.Reason{mq.EventRefreshObject}, 1},
		{"DIS QL(Q)", nil, 0},
		{"DELETE QL(Q)", []mq.Reason{remove, remove}, 1},
		{"ALTER QMGR CMDEV(ENABLED)\nDIS Q(SYSTEM.*)", []mq.Reason{change, change}, 2},
	} {
		run(manager, strings.NewReader(step.command))
		if got, ran := events(t, changes), events(t, commands); !slices.Equal(got, step.changes) || len(ran) != step.commands {
			t.Errorf("%s: got %v and %v", step.command, got, ran)
		}
	}
}
