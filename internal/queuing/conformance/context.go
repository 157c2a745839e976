package conformance

import (
	"github.com/sluicemq/sluice/mq"
)

func contextOf(m *mq.Message) [2]string { return [2]string{m.UserID, m.PutApplName} }

var contextCases = []testCase{
	{"context needs the matching open option", "", func(a *application) {
		plain := a.open("Q", mq.OpenOutput)
		for context, want := range map[mq.Context]mq.Reason{
			mq.PassAllContext: 2093, mq.PassIdentityContext: 2094, mq.SetAllContext: 2095, mq.SetIdentityContext: 2096,
		} {
			plain.putFails(mq.PutOptions{Context: context}, want)
		}
		a.open("Q", mq.OpenOutput|mq.OpenSetIdentityContext).putFails(mq.PutOptions{Context: mq.PassAllContext}, mq.ErrNotOpenForPassAll)
	}},
	{"context is passed from the last message got", "DEFINE QLOCAL(OUT)", func(a *application) {
		in, out := a.open("Q", everyUse|mq.OpenSaveContext), a.open("OUT", everyUse)
		passAll := mq.PutOptions{Context: mq.PassAllContext, ContextFrom: in.Object}
		out.putFails(passAll, mq.ErrContextNotAvailable)
		out.putFails(mq.PutOptions{Context: mq.PassAllContext, ContextFrom: a.q.Object}, mq.ErrContextHandle)
		a.q.putWith(mq.PutOptions{Context: mq.SetAllContext}, "in", func(m *mq.Message) {
			m.UserID, m.PutApplName = "teller", "branch"
			m.Properties = mq.Properties{{Name: "session", Value: "s1", UserContext: true}, {Name: "plain", Value: "p"}}
		})
		in.next(first)

		out.putWith(passAll, "all")
		got := out.get(withProperty, "all")
		a.equal(contextOf(got), [2]string{"teller", "branch"})
		a.equal(got.Properties, mq.Properties{{Name: "session", Value: "s1", UserContext: true}})
		own := out.put("own")
		out.putWith(mq.PutOptions{Context: mq.PassIdentityContext, ContextFrom: in.Object}, "identity")
		got = out.get(withProperty, "own", "identity")
		a.equal([]any{contextOf(got), len(got.Properties)}, []any{[2]string{"teller", own.PutApplName}, 0})

		a.q.put("browsed")
		in.get(browseFirst, "browsed")
		out.putFails(passAll, mq.ErrContextNotAvailable)
	}},
	{"a put can have no context, and new ids", "", func(a *application) {
		given := func(m *mq.Message) { m.MessageID, m.CorrelationID, m.UserID = id("old"), id("old"), "given" }
		sent := a.q.putWith(mq.PutOptions{Context: mq.NoContext, NewMessageID: true, NewCorrelationID: true}, "", given)
		got := a.q.next(first)
		a.equal([]any{got.UserID, got.PutApplName, got.PutTime.IsZero()}, []any{"", "", true})
		a.equal([]mq.ID{got.MessageID, got.CorrelationID}, []mq.ID{sent.MessageID, sent.CorrelationID})
		a.equal(len(map[mq.ID]bool{id("old"): true, got.MessageID: true, got.CorrelationID: true}), 3)
	}},
}
