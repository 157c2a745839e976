package conformance

import (
	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

const (
	ebcdicHello = "\xc8\x85\x93\x93\x96\x15"
	bigEndian   = 273
	noSuchCCSID = 4242
)

var converting = mq.GetOptions{Convert: true}

func text(ccsid int32) edit {
	return func(m *mq.Message) { m.Format, m.CCSID = mq.FormatString, ccsid }
}

var convertCases = []testCase{
	{"text is converted only on request", "", func(a *application) {
		a.q.put(ebcdicHello, text(500))
		a.equal(a.q.get(browseFirst, ebcdicHello).CCSID, int32(500))
		a.q.get(mq.GetOptions{Browse: mq.BrowseFirst, Convert: true, CCSID: 1200, Encoding: bigEndian}, "\x00H\x00e\x00l\x00l\x00o\x00\n")
		got := a.q.get(converting, "Hello\n")
		a.equal([]any{got.CCSID, got.Warning}, []any{int32(1208), mq.Reason(0)})
	}},
	{"what cannot be converted comes as it is, with a warning", "", func(a *application) {
		for _, c := range []struct {
			body    string
			content edit
			options mq.GetOptions
			want    mq.Reason
		}{
			{"\x01", func(m *mq.Message) { m.CCSID = 500 }, converting, mq.ErrFormat},
			{"text", text(noSuchCCSID), converting, mq.ErrSourceCCSID},
			{"text", text(819), mq.GetOptions{Convert: true, CCSID: noSuchCCSID}, mq.ErrTargetCCSID},
			{"日本", text(1208), mq.GetOptions{Convert: true, CCSID: 500}, mq.ErrNotConverted},
			{"\xe9\xe9", text(819), mq.GetOptions{Convert: true, BufferLength: 3}, mq.ErrConvertedMessageTooBig},
		} {
			sent := a.q.put(c.body, c.content)
			got := a.q.get(c.options, c.body)
			a.equal([]any{got.Warning, got.CCSID}, []any{c.want, sent.CCSID})
		}
	}},
	{"headers and PCF are converted too", "", func(a *application) {
		mainframe := mq.GetOptions{Convert: true, CCSID: 500, Encoding: bigEndian}
		sent := a.q.put("Hello\n", a.rfh2("<usr><a>1</a></usr>"))
		got := a.q.next(mainframe)
		chain, err := mqheader.Walk(mqheader.ContentOf(&got.Descriptor), got.Body)
		a.must(err)
		a.equal([]any{got.CCSID, got.Encoding, chain.Content.CCSID, string(chain.Body[:5])}, []any{int32(500), int32(bigEndian), int32(500), ebcdicHello[:5]})
		a.must(a.q.Put(a.Context(), got, mq.PutOptions{}))
		a.q.get(converting, string(sent.Body))

		event := pcf.Message{Type: 7, Command: 44, Parameters: pcf.Parameters{pcf.Text(mq.AttrQueueName, "PAY1")}}
		message, err := event.NewMessage(pcf.FormatEvent)
		a.must(err)
		a.must(a.q.Put(a.Context(), message, mq.PutOptions{}))
		a.equal(string(a.q.next(mainframe).Body[:4]), "\x00\x00\x00\x07")
	}},
}
