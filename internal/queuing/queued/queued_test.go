package queued

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func headed(link mqheader.Link) *mq.Message {
	message := mq.NewMessage(nil)
	chain := mqheader.Chain{Links: []mqheader.Link{link}, Content: mqheader.Native(mq.FormatString), Body: []byte("data")}
	return must(message, chain.StoreIn(message))
}

// rfh writes its header as a mainframe would: big-endian, in EBCDIC.
func rfh(text string) *mq.Message {
	return headed(must(mqheader.RFH{Pairs: must(mqheader.ParsePairs(text))}.Link(785, 500)))
}

func rfh2(folders ...string) *mq.Message {
	return headed(must(mqheader.RFH2{Folders: folders}.Link(mq.EncodingNative, mq.CCSIDUTF8)))
}

func inPCF(verb Verb, parameters ...pcf.Parameter) *mq.Message {
	return must(pcf.Message{Type: pcf.TypeCommand, Command: int32(verb), Parameters: parameters}.NewMessage(pcf.FormatAdmin))
}

var sameInEachForm = []*mq.Message{
	RFH2: rfh2("<psc><Command>RegSub</Command><Topic>a b</Topic><Topic>c</Topic><QName>Q</QName>" +
		"<RegOpt>CorrelAsId</RegOpt><RegOpt>NewPubsOnly</RegOpt><RegOpt>Pers</RegOpt></psc>"),
	RFH: rfh(`MQPSCommand RegSub MQPSTopic "a b" MQPSTopic c MQPSQName Q MQPSRegOpts 17 MQPSRegOpts Pers MQPSRegOpts None`),
	PCF: inPCF(RegisterSubscriber, pcf.Text(3031, "a b"), pcf.Text(3031, "c"), pcf.Text(2016, "Q").Padded(48), pcf.Int(1081, 2065)),
}

func TestFormsSayTheSame(t *testing.T) {
	for form, message := range sameInEachForm {
		c := must(Read(message))
		if c.Form != Form(form) || c.Verb != RegisterSubscriber || !reflect.DeepEqual(c.Topics, []string{"a b", "c"}) ||
			c.Queue != "Q" || c.Registration != CorrelationIDAsIdentity|NewPublicationsOnly|Persistent {
			t.Errorf("form %d gives %+v", form, c)
		}
	}
}

func TestPublishLosesOnlyItsCommand(t *testing.T) {
	const command, other = "<psc><Command>Publish</Command><Topic>a</Topic></psc>", "<usr><n>1</n></usr>"
	if c := must(Read(rfh2(command))); string(c.Data) != "data" || c.Content.Format != mq.FormatString {
		t.Errorf("%+v", c)
	}
	if c := must(Read(rfh2(other, command))); !bytes.Equal(c.Data, rfh2(other).Body) || c.Content.Format != mq.FormatRFH2 {
		t.Errorf("%+v", c)
	}
	c := must(Read(rfh("MQPSCommand Publish MQPSTopic a MQPSSeqNum 7 Mine x MQPSIntData 5")))
	if string(c.Data) != "data" || c.Notes.Sequence != "7" || mqheader.FormatPairs(c.Notes.Pairs) != "Mine x MQPSIntData 5" {
		t.Errorf("%+v", c)
	}
}

var badCommands = []struct {
	message *mq.Message
	reason  mq.Reason
}{
	{mq.NewMessage([]byte("text")), mq.ErrCommandFormat},
	{rfh2("<usr/>"), mq.ErrRFHCommand},
	{rfh2("<psc><Command>RegPub</Command><Topic>a</Topic></psc>"), mq.ErrRFHCommand},
	{rfh2("<psc><Command>RegSub</Command><Colour>a</Colour></psc>"), mq.ErrRFHParameter},
	{rfh("MQPSTopic a"), mq.ErrRFHCommand},
	{rfh("MQPSCommand Subscribe"), mq.ErrRFHCommand},
	{rfh("MQPSCommand RegSub"), mq.ErrRFHParameterMissing},
	{rfh("MQPSCommand RegSub MQPSTopic a MQPSQName A MQPSQName B"), mq.ErrRFHDuplicateParameter},
	{rfh("MQPSCommand RegSub MQPSTopic a MQPSPubOpts RetainPub"), mq.ErrRFHParameter},
	{rfh("MQPSCommand RegSub MQPSTopic a MQPSRegOpts DeregAll"), mq.ErrRegistrationOptions},
	{rfh("MQPSCommand RegSub MQPSTopic a MQPSRegOpts Pers MQPSRegOpts NonPers"), mq.ErrRegistrationOptions},
	{rfh("MQPSCommand RegSub MQPSTopic a MQPSRegOpts JoinShared"), mq.ErrSubscriptionIdentity},
	{rfh("MQPSCommand Publish MQPSTopic a MQPSPubOpts IsRetainedPub"), mq.ErrPublicationOptions},
	{rfh("MQPSCommand Publish MQPSTopic a MQPSSeqNum x"), mq.ErrRFHParameter},
	{rfh("MQPSCommand DeletePub MQPSTopic a MQPSDelOpts 1"), mq.ErrDeleteOptions},
	{rfh("MQPSCommand DeletePub" + strings.Repeat(" MQPSTopic a", MaxTopics+1)), mq.ErrTopic},
	{inPCF(13), mq.ErrCFHCommand},
	{inPCF(RegisterSubscriber), mq.ErrTooFewParameters},
	{inPCF(RegisterSubscriber, pcf.Int(3031, 1)), mq.ErrStructureType},
	{inPCF(RegisterSubscriber, pcf.Int(7, 1)), mq.ErrCFINParameter},
}

func TestBadCommands(t *testing.T) {
	for i, bad := range badCommands {
		if _, err := Read(bad.message); mq.ReasonOf(err) != bad.reason {
			t.Errorf("command %d: got %v, want %v", i, err, bad.reason)
		}
	}
}

func FuzzRead(f *testing.F) {
	add := func(m *mq.Message) { f.Add(m.Format, m.Encoding, m.CCSID, m.Body) }
	for _, message := range sameInEachForm {
		add(message)
	}
	for _, bad := range badCommands {
		add(bad.message)
	}
	f.Fuzz(func(t *testing.T, format string, encoding, ccsid int32, body []byte) {
		message := mq.NewMessage(body)
		message.Format, message.Encoding, message.CCSID = format, encoding, ccsid
		c, err := Read(message)
		if err != nil && mq.ReasonOf(err) == 0 {
			t.Fatalf("the error has no reason: %v", err)
		}
		if _, err := c.Respond(Outcome{Reason: mq.ReasonOf(err)}); err != nil {
			t.Fatalf("cannot respond: %v", err)
		}
	})
}
