package queued

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// MaxTopics is the most topics that one command may name.
const MaxTopics = 1000

// A Command is what a command message asks for.
type Command struct {
	Form Form
	Verb Verb

	Topics              []string // in the RFH and PCF forms, with character wildcards
	Stream, Point       string
	Queue, QueueManager string
	Filter              string
	Name, Identity      string
	UserData            string

	// Local is among the registration options, whichever kind the command wrote it in.
	Registration, Publication Options

	// What a Publish passes on: its data, which is the message without the
	// command, and what the command says about it.
	Content mqheader.Content
	Data    []byte
	Notes   Notes

	seen []mq.Selector
	echo string // the command as written, which an error response repeats
}

// Notes are what a publisher may say about a publication for its subscribers.
type Notes struct {
	Time     string
	Sequence string
	Pairs    []mqheader.Pair // string and integer data, and the publisher's own pairs
}

// Read finds the command in a message. Even with an error, which is an *mq.Error,
// the result can Respond.
func Read(message *mq.Message) (*Command, error) {
	c := &Command{Form: RFH}
	var err error
	switch format := strings.TrimRight(message.Format, " "); {
	case pcf.IsFormat(format):
		c.Form = PCF
		err = c.readPCF(message)
	case format == mqheader.FormatRFH:
		err = c.readRFH(message)
	case format == mq.FormatRFH2:
		c.Form = RFH2
		err = c.readRFH2(message)
	default:
		err = mq.Errorf(mq.ErrCommandFormat, "a message of format %q holds no command; send an MQRFH2, an MQRFH or PCF", format)
	}
	if err == nil {
		err = c.check()
	}
	return c, err
}

// problem returns an error with the reason that the command's form has for it.
func (c *Command) problem(inHeader, inPCF mq.Reason, format string, args ...any) error {
	if c.Form == PCF {
		return mq.Errorf(inPCF, format, args...)
	}
	return mq.Errorf(inHeader, format, args...)
}

func (c *Command) readRFH(message *mq.Message) error {
	link, err := mqheader.ReadLink(mqheader.ContentOf(&message.Descriptor), message.Body)
	if err != nil {
		return err
	}
	header, err := link.RFH()
	if err != nil {
		return err
	}
	c.Content, c.Data, c.echo = link.Next, message.Body[len(link.Data):], mqheader.FormatPairs(header.Pairs)
	return c.readPairs(header.Pairs)
}

// readRFH2 takes the psc folder from the first header that has one. The header
// stays with the data only if it has other folders.
func (c *Command) readRFH2(message *mq.Message) error {
	chain, walkErr := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)
	for i, link := range chain.Links {
		if link.Self.Format != mq.FormatRFH2 {
			break
		}
		header, err := link.RFH2()
		if err != nil {
			return err
		}
		at := slices.IndexFunc(header.Folders, func(text string) bool { return mqheader.FolderTag(text).Name == "psc" })
		if at < 0 {
			continue
		}
		folder, err := mqheader.ParseFolder(header.Folders[at])
		if err != nil {
			return err
		}
		c.echo = header.Folders[at]
		if header.Folders = slices.Delete(header.Folders, at, at+1); len(header.Folders) == 0 {
			chain.Links = slices.Delete(chain.Links, i, i+1)
		} else if chain.Links[i], err = header.Link(link.Self.Encoding, link.Self.CCSID); err != nil {
			return err
		}
		if c.Content, c.Data, err = chain.Join(); err != nil {
			return err
		}
		pairs := make([]mqheader.Pair, len(folder.Children))
		for i, child := range folder.Children {
			pairs[i] = mqheader.Pair{Name: child.Name, Value: child.Text}
		}
		return c.readPairs(pairs)
	}
	return cmp.Or(walkErr, mq.Errorf(mq.ErrRFHCommand, "the MQRFH2 has no psc folder, so it holds no command"))
}

func (c *Command) readPairs(pairs []mqheader.Pair) error {
	commandName := commandNames[c.Form]
	at := slices.IndexFunc(pairs, func(p mqheader.Pair) bool { return p.Name == commandName })
	if at < 0 {
		return mq.Errorf(mq.ErrRFHCommand, "the command has no %s", commandName)
	}
	for verb, word := range verbWords {
		// The MQRFH2 form came when publishers had stopped registering.
		if word == strings.TrimSpace(pairs[at].Value) && (c.Form == RFH || verb != RegisterPublisher && verb != DeregisterPublisher) {
			c.Verb = verb
		}
	}
	if c.Verb == 0 {
		return mq.Errorf(mq.ErrRFHCommand, "%.40q is not a command", pairs[at].Value)
	}
	for i, pair := range pairs {
		var err error
		switch p := parameterNamed(c.Form, pair.Name); {
		case i == at:
		case p != nil:
			err = c.set(p, pair.Value)
		case pair.Name == commandName:
			err = mq.Errorf(mq.ErrRFHDuplicateParameter, "the command has %s twice", commandName)
		case c.Form == RFH && !strings.HasPrefix(pair.Name, "MQPS"):
			c.Notes.Pairs = append(c.Notes.Pairs, pair)
		default:
			err = mq.Errorf(mq.ErrRFHParameter, "%.40q is not a parameter of %s", pair.Name, c.Verb)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPCF leaves a publication whole, since its data is more parameters.
func (c *Command) readPCF(message *mq.Message) error {
	c.Content, c.Data = mqheader.ContentOf(&message.Descriptor), message.Body
	command, err := pcf.ReadMessage(message)
	switch c.Verb = Verb(command.Command); {
	case err != nil:
		return err
	case command.Type != pcf.TypeCommand:
		return mq.Errorf(mq.ErrCFHType, "a PCF message of type %d is not a command", command.Type)
	case verbWords[c.Verb] == "":
		return mq.Errorf(mq.ErrCFHCommand, "%d is not a publish/subscribe command", command.Command)
	}
	for _, given := range command.Parameters {
		switch p := parameterWithID(given.ID); {
		case c.Verb == Publish && (p == nil || !slices.Contains(p.verbs, Publish)):
		case p == nil:
			err = c.errParameter(given.ID, "%d is not a parameter of %s", given.ID, c.Verb)
		case given.Type == pcf.TypeInt && !p.id.IsText():
			err = c.set(p, strconv.Itoa(int(given.Int())))
		case given.Type == pcf.TypeText && p.id.IsText():
			err = c.set(p, given.Text())
		default:
			err = mq.Errorf(mq.ErrStructureType, "%s cannot be a structure of type %d", p, given.Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Command) errParameter(id mq.Selector, format string, args ...any) error {
	if id.IsText() {
		return c.problem(mq.ErrRFHParameter, mq.ErrCFSTParameter, format, args...)
	}
	return c.problem(mq.ErrRFHParameter, mq.ErrCFINParameter, format, args...)
}

func (c *Command) set(p *parameter, value string) error {
	if !slices.Contains(p.verbs, c.Verb) {
		return c.errParameter(p.id, "%s is not a parameter of %s", p, c.Verb)
	}
	if p.id == sequenceNumber || p.id == integerData {
		if _, err := strconv.ParseInt(value, 10, 64); err != nil {
			return c.errParameter(p.id, "%s must be an integer, not %.40q", p, value)
		}
	}
	switch p.id {
	case topicString:
		c.Topics = append(c.Topics, value)
		return nil
	case stringData, integerData:
		c.Notes.Pairs = append(c.Notes.Pairs, mqheader.Pair{Name: p.names[RFH], Value: value})
		return nil
	case registrationOptions, publicationOptions, deleteOptions:
		return c.setOptions(p, value)
	}
	if slices.Contains(c.seen, p.id) {
		inPCF := mq.ErrCFINDuplicate
		if p.id.IsText() {
			inPCF = mq.ErrCFSTDuplicate
		}
		return c.problem(mq.ErrRFHDuplicateParameter, inPCF, "the command has %s twice", p)
	}
	c.seen = append(c.seen, p.id)
	if p.id == queueName || p.id == queueManagerName || p.id == streamName {
		value = strings.TrimRight(value, " ")
	}
	*map[mq.Selector]*string{
		streamName: &c.Stream, subscriptionPoint: &c.Point, filter: &c.Filter,
		queueName: &c.Queue, queueManagerName: &c.QueueManager,
		subscriptionName: &c.Name, identity: &c.Identity, userData: &c.UserData,
		publishTime: &c.Notes.Time, sequenceNumber: &c.Notes.Sequence,
	}[p.id] = value
	return nil
}

// setOptions takes a word, or a sum of bits in decimal.
func (c *Command) setOptions(p *parameter, value string) error {
	value = strings.TrimSpace(value)
	number, err := strconv.ParseInt(value, 10, 32)
	options := Options(number)
	switch bit := slices.Index(optionWords[p.id], value); {
	case value == "None" || err == nil:
	case value != "" && bit >= 0:
		options = 1 << bit
	case value == "Local" && p.id == publicationOptions && c.Form == RFH2:
		c.Registration |= Local
	default:
		return mq.Errorf(optionReasons[p.id], "%.40q is not a value of %s", value, p)
	}
	allowed, into := allowedRegistration[c.Verb], &c.Registration
	switch p.id {
	case publicationOptions:
		allowed, into = CorrelationIDAsIdentity|Retain|OtherSubscribersOnly|NoRegistration, &c.Publication
	case deleteOptions:
		allowed = Local
	}
	if options&^allowed != 0 {
		return mq.Errorf(optionReasons[p.id], "%s does not take %s %s", c.Verb, p, value)
	}
	*into |= options
	return nil
}

// check finds what is missing, or does not go together.
func (c *Command) check() error {
	options := c.Registration
	several := func(of Options) bool { return bits.OnesCount32(uint32(options&of)) > 1 }
	byName := c.Name != "" && (c.Verb == DeregisterSubscriber || c.Verb == RequestUpdate)
	switch {
	case len(c.Topics) == 0 && !options.Has(DeregisterAll) && !byName:
		return c.problem(mq.ErrRFHParameterMissing, mq.ErrTooFewParameters, "%s needs a topic", c.Verb)
	case len(c.Topics) > MaxTopics:
		return mq.Errorf(mq.ErrTopic, "the command names %d topics, and the limit is %d", len(c.Topics), MaxTopics)
	case len(c.Topics) > 1 && (c.Verb == RequestUpdate || c.Name != "" || options.Has(FullResponse) || c.Publication.Has(Retain)):
		return c.problem(mq.ErrRFHDuplicateParameter, mq.ErrCFSTDuplicate,
			"ReqUpdate, SubName, FullResp and RetainPub each go with one topic, and the command has %d", len(c.Topics))
	case options.Has(DeregisterAll) && (options.Has(FullResponse) || len(c.Topics) > 0 && c.Form != RFH2):
		return mq.Errorf(mq.ErrRegistrationOptions, "DeregAll goes with no topic, and not with FullResp")
	case several(AnyPersistence), several(JoinShared | JoinExclusive), several(Anonymous | DirectRequests):
		return mq.Errorf(mq.ErrRegistrationOptions, "the command has registration options that exclude each other")
	case options.Has(AddName) && c.Name == "":
		return mq.Errorf(mq.ErrCommandSubscriptionName, "AddName needs a SubName")
	case options.Has(JoinShared|JoinExclusive|LeaveOnly) && c.Identity == "":
		return mq.Errorf(mq.ErrSubscriptionIdentity, "JoinShared, JoinExcl and LeaveOnly need a SubIdentity")
	case c.Verb == RegisterSubscriber && c.Identity != "" && !options.Has(JoinShared|JoinExclusive):
		return mq.Errorf(mq.ErrRegistrationOptions, "a SubIdentity needs JoinShared or JoinExcl")
	}
	return nil
}
