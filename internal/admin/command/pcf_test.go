package command_test

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/command"
	"github.com/sluicemq/sluice/internal/queuing/qmgr/qmgrtest"
	"github.com/sluicemq/sluice/mq"
)

func TestPCFMeansWhatMQSCDoes(t *testing.T) {
	for want, c := range map[string]struct {
		code       int32
		parameters mq.Attributes
	}{
		"DEFINE QALIAS('A') TARGET('B') REPLACE":            {11, mq.Attributes{2016: {Text: "A"}, 20: {Int: 3}, 2002: {Text: "B"}, 1006: {Int: 1}}},
		"DEFINE TOPIC('B') LIKE('A')":                       {171, mq.Attributes{3150: {Text: "A"}, 3149: {Text: "B"}}},
		"DELETE QUEUE('A') PURGE":                           {12, mq.Attributes{2016: {Text: "A"}, 1007: {Int: 1}}},
		"DISPLAY QUEUE('*')":                                {13, mq.Attributes{2016: {Text: "*"}, 20: {Int: 1001}}},
		"ALTER CHANNEL('C') CHLTYPE(SDR) COMPMSG(RLE)":      {21, mq.Attributes{3501: {Text: "C"}, 1511: {Int: 1}, 1576: {Int: 1}}},
		"ALTER QMGR KEYRPWD('********')":                    {1, mq.Attributes{2055: {Text: "secret"}}},
		"SET AUTHREC OBJTYPE(QMGR) GROUP('g') AUTHADD(INQ)": {90, mq.Attributes{1016: {Int: 5}, 3066: mq.ListValue("g"), 1116: mq.IntsValue(10)}},
	} {
		if got, err := command.FromPCF(c.code, c.parameters); err != nil || got.String() != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}

func TestFailuresHaveTheCommandServersReasons(t *testing.T) {
	executor := command.NewExecutor(qmgrtest.New(t), slog.New(slog.DiscardHandler))
	name := mq.Value{Text: "SYSTEM.DEFAULT.LOCAL.QUEUE"}
	for want, c := range map[mq.Reason]struct {
		code       int32
		parameters mq.Attributes
	}{
		mq.ErrCFHCommand:          {9999, nil},
		mq.ErrParameterMissing:    {11, mq.Attributes{2016: name}},
		mq.ErrCommandObjectExists: {11, mq.Attributes{2016: name, 20: {Int: 1}}},
		mq.ErrObjectWrongType:     {8, mq.Attributes{2016: name, 20: {Int: 3}}},
		mq.ErrLikeObjectWrongType: {10, mq.Attributes{3001: name, 3002: {Text: "A"}, 20: {Int: 3}}},
		mq.ErrCommandObjectName:   {11, mq.Attributes{2016: {Text: "a b"}, 20: {Int: 1}}},
		mq.ErrAttributeValue:      {8, mq.Attributes{2016: name, 15: {Int: -1}}},
		mq.ErrCFSTParameter:       {12, mq.Attributes{2016: name, 2013: {}}},
		mq.ErrUnknownObjectName:   {13, mq.Attributes{2016: {Text: "NONE"}}},
		mq.ErrChannelNotFound:     {25, mq.Attributes{3501: {Text: "NONE"}}},
	} {
		built, err := command.FromPCF(c.code, c.parameters)
		if err == nil {
			err = failure(executor, built)
		}
		if got, _ := errors.AsType[*command.Error](err); got == nil || got.Reason != want {
			t.Errorf("command %d: got %v, want %v", c.code, err, want)
		}
	}
}
