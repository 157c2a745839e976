package queued

import (
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// fields are parameters on their way into a header. An empty value is left out.
type fields []field

type field struct {
	id    mq.Selector
	value string
}

func (fs fields) pairs(form Form) (pairs []mqheader.Pair) {
	for _, f := range fs {
		name := parameterWithID(f.id).names[form]
		if words := optionWords[f.id]; words != nil {
			options, _ := strconv.Atoi(f.value)
			for bit, word := range words {
				if options&(1<<bit) != 0 {
					pairs = append(pairs, mqheader.Pair{Name: name, Value: word})
				}
			}
		} else if name != "" && f.value != "" {
			pairs = append(pairs, mqheader.Pair{Name: name, Value: f.value})
		}
	}
	return pairs
}

func (fs fields) parameters() (parameters pcf.Parameters) {
	for _, f := range fs {
		if number, _ := strconv.Atoi(f.value); !f.id.IsText() {
			parameters = append(parameters, pcf.Int(f.id, int32(number)))
		} else if f.value != "" {
			parameters = append(parameters, pcf.Text(f.id, f.value))
		}
	}
	return parameters
}

func element(name string, pairs []mqheader.Pair) mqheader.Element {
	e := mqheader.Element{Name: name}
	for _, pair := range pairs {
		e.Children = append(e.Children, mqheader.Element{Name: pair.Name, Text: pair.Value})
	}
	return e
}

// A Publication is what the header of a subscriber's copy says.
type Publication struct {
	Topic, Stream, Point string
	Options              Options
	Name, UserData       string // of the subscription
	Notes                Notes
}

// Header returns the MQRFH2 or MQRFH that goes before a publication's data.
func (p *Publication) Header(form Form, data mqheader.Content) (mqheader.Link, error) {
	pairs := append([]mqheader.Pair{{Name: commandNames[form], Value: Publish.String()}}, fields{
		{topicString, p.Topic}, {streamName, p.Stream}, {subscriptionPoint, p.Point},
		{publicationOptions, strconv.Itoa(int(p.Options))},
		{publishTime, p.Notes.Time}, {sequenceNumber, p.Notes.Sequence},
		{subscriptionName, p.Name}, {userData, p.UserData},
	}.pairs(form)...)
	if form == RFH {
		return mqheader.RFH{Next: data, Pairs: append(pairs, p.Notes.Pairs...)}.Link(mq.EncodingNative, mq.CCSIDUTF8)
	}
	folder := element("psc", pairs)
	return mqheader.RFH2{Next: data, Folders: []string{folder.String()}}.Link(mq.EncodingNative, mq.CCSIDUTF8)
}

// MarkRetained returns a publication in PCF form with IsRetained among its options.
func MarkRetained(content mqheader.Content, data []byte) ([]byte, error) {
	publication, err := pcf.Read(data, content.Encoding, content.CCSID)
	if err != nil {
		return nil, err
	}
	for _, p := range publication.Parameters {
		if p.ID == publicationOptions && p.Type == pcf.TypeInt {
			p.Ints[0] |= int64(IsRetained)
		}
	}
	return publication.Append(nil, content.Encoding, content.CCSID)
}

// A Registration is a subscription as a full response describes it.
type Registration struct {
	Topic, Stream, Point, Filter string
	Queue, QueueManager          string
	CorrelationID                mq.ID
	User, Name, UserData         string
	Identities                   []string
	Options                      Options
}

func (r *Registration) fields() fields {
	if r == nil {
		return nil
	}
	fs := fields{
		{topicString, r.Topic}, {streamName, r.Stream}, {subscriptionPoint, r.Point}, {filter, r.Filter},
		{queueManagerName, r.QueueManager}, {queueName, r.Queue}, {correlationID, strings.ToUpper(r.CorrelationID.String())},
		{userID, r.User}, {subscriptionName, r.Name}, {userData, r.UserData},
		{registrationOptions, strconv.Itoa(int(r.Options))},
	}
	for _, member := range r.Identities {
		fs = append(fs, field{identity, member})
	}
	return fs
}

// An Outcome is how a command ended.
type Outcome struct {
	Reason  mq.Reason // 0 for success
	Warning bool      // the command took effect in spite of the reason
	Full    *Registration
}

// Respond returns the response to the command, in the command's form. Of its
// descriptor, only the fields that describe the data are set.
func (c *Command) Respond(outcome Outcome) (*mq.Message, error) {
	completion, reasonName, echo := pcf.OK, "MQRC_NONE", ""
	if outcome.Reason != 0 {
		completion, reasonName, echo = pcf.Failed, outcome.Reason.Name(), c.echo
	}
	if outcome.Warning {
		completion = pcf.Warning
	}
	reason, details := strconv.Itoa(int(outcome.Reason)), outcome.Full.fields()

	var link mqheader.Link
	var err error
	chain := mqheader.Chain{Content: mqheader.Native(mq.FormatNone)}
	switch c.Form {
	case PCF:
		return pcf.Message{
			Type: pcf.TypeResponse, Command: int32(c.Verb), CompletionCode: int32(completion), Reason: outcome.Reason,
			Parameters: details.parameters(),
		}.NewMessage(pcf.FormatAdmin)
	case RFH:
		if echo != "" {
			chain.Content.Format, chain.Body = mq.FormatString, []byte(echo)
		}
		link, err = mqheader.RFH{Next: chain.Content, Pairs: append([]mqheader.Pair{
			{Name: "MQPSCompCode", Value: strconv.Itoa(completion)},
			{Name: "MQPSReason", Value: reason},
			{Name: "MQPSReasonText", Value: reasonName},
		}, details.pairs(RFH)...)}.Link(mq.EncodingNative, mq.CCSIDUTF8)
	case RFH2:
		folder := element("pscr", []mqheader.Pair{{Name: "Completion", Value: [...]string{"ok", "warning", "error"}[completion]}})
		if outcome != (Outcome{}) {
			response := append([]mqheader.Pair{{Name: "Reason", Value: reason}}, details.pairs(RFH2)...)
			folder.Children = append(folder.Children, element("Response", response))
		}
		header := mqheader.RFH2{Next: chain.Content, Folders: []string{folder.String()}}
		if echo != "" {
			header.Folders = append(header.Folders, echo)
		}
		link, err = header.Link(mq.EncodingNative, mq.CCSIDUTF8)
	}
	if err != nil {
		return nil, err
	}
	chain.Links = []mqheader.Link{link}
	response := mq.NewMessage(nil)
	return response, chain.StoreIn(response)
}
