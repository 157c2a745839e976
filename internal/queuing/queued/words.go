// Package queued reads and writes the messages of the queued publish/subscribe
// interface, in which commands are messages on a queue instead of MQI calls. A
// command comes as the psc folder of an MQRFH2, as an MQRFH, or as PCF. The
// three say the same things in different words, which the tables here list side
// by side. Carrying out a command is the queue manager's job.
package queued

import "github.com/sluicemq/sluice/mq"

// A Form is one of the ways to write a command.
type Form int

// The forms.
const (
	RFH2 Form = iota
	RFH
	PCF
)

// A Verb is a command's MQCMD_ number.
type Verb int32

// The commands.
const (
	DeletePublication Verb = 60 + iota
	DeregisterPublisher
	DeregisterSubscriber
	Publish
	RegisterPublisher
	RegisterSubscriber
	RequestUpdate
)

var verbWords = map[Verb]string{
	DeletePublication: "DeletePub", DeregisterPublisher: "DeregPub", DeregisterSubscriber: "DeregSub",
	Publish: "Publish", RegisterPublisher: "RegPub", RegisterSubscriber: "RegSub", RequestUpdate: "ReqUpdate",
}

func (v Verb) String() string { return verbWords[v] }

// ForStream reports whether the command goes to a stream's queue, not the control queue.
func (v Verb) ForStream() bool { return v == Publish || v == DeletePublication }

// Options are the bits of one of a command's three kinds of option.
type Options int32

// Has reports whether any of the given options is set.
func (o Options) Has(options Options) bool { return o&options != 0 }

// The registration options, MQREGO_.
const (
	CorrelationIDAsIdentity Options = 1 << iota // also a publication option
	Anonymous
	Local // also the delete option
	DirectRequests
	NewPublicationsOnly
	PublishOnRequestOnly
	DeregisterAll
	IncludeStreamName
	InformIfRetained
	DuplicatesOK
	NonPersistent
	Persistent
	PersistentAsPublished
	PersistentAsQueue
	AddName
	NoAlteration
	FullResponse
	JoinShared
	JoinExclusive
	LeaveOnly
	VariableUserID
	Locked

	AnyPersistence = NonPersistent | Persistent | PersistentAsPublished | PersistentAsQueue
)

// The publication options, MQPUBO_.
const (
	Retain Options = 2 << iota
	OtherSubscribersOnly
	NoRegistration
	IsRetained
)

// optionWords are in the order of their bits.
var optionWords = map[mq.Selector][]string{
	registrationOptions: {
		"CorrelAsId", "Anon", "Local", "DirectReq", "NewPubsOnly", "PubOnReqOnly", "DeregAll", "InclStreamName",
		"InformIfRet", "DupsOK", "NonPers", "Pers", "PersAsPub", "PersAsQueue", "AddName", "NoAlter", "FullResp",
		"JoinShared", "JoinExcl", "LeaveOnly", "VariableUserId", "Locked",
	},
	publicationOptions: {"CorrelAsId", "RetainPub", "OtherSubsOnly", "NoReg", "IsRetainedPub"},
	deleteOptions:      {2: "Local"},
}

var optionReasons = map[mq.Selector]mq.Reason{
	registrationOptions: mq.ErrRegistrationOptions,
	publicationOptions:  mq.ErrPublicationOptions,
	deleteOptions:       mq.ErrDeleteOptions,
}

const publisherOptions = CorrelationIDAsIdentity | Anonymous | Local | DirectRequests

// allowedRegistration holds the registration options that each command takes.
var allowedRegistration = map[Verb]Options{
	RegisterSubscriber:   (Locked<<1 - 1) &^ (DirectRequests | DeregisterAll | LeaveOnly),
	DeregisterSubscriber: CorrelationIDAsIdentity | DeregisterAll | FullResponse | LeaveOnly | VariableUserID,
	RequestUpdate:        CorrelationIDAsIdentity | VariableUserID,
	RegisterPublisher:    publisherOptions,
	DeregisterPublisher:  CorrelationIDAsIdentity | DeregisterAll,
	Publish:              publisherOptions,
}

// The parameters, by PCF id.
const (
	sequenceNumber      mq.Selector = 1079
	integerData         mq.Selector = 1080
	registrationOptions mq.Selector = 1081
	publicationOptions  mq.Selector = 1082
	deleteOptions       mq.Selector = 1092
	queueManagerName    mq.Selector = 2015
	queueName           mq.Selector = 2016
	userID              mq.Selector = 3025
	streamName          mq.Selector = 3030
	topicString         mq.Selector = 3031
	correlationID       mq.Selector = 3033
	publishTime         mq.Selector = 3034
	stringData          mq.Selector = 3035
	subscriptionName    mq.Selector = 3052
	identity            mq.Selector = 3054
	userData            mq.Selector = 3056
	subscriptionPoint   mq.Selector = 3169
	filter              mq.Selector = 3170
)

type parameter struct {
	id    mq.Selector
	names [2]string // by Form; "" where the form has no such parameter
	verbs []Verb    // that take it
}

var (
	subscriberVerbs = []Verb{RegisterSubscriber, DeregisterSubscriber, RequestUpdate}
	identifiedVerbs = append([]Verb{RegisterPublisher, DeregisterPublisher, Publish}, subscriberVerbs...)
	allVerbs        = append([]Verb{DeletePublication}, identifiedVerbs...)
)

var parameters = []parameter{
	{topicString, [2]string{"Topic", "MQPSTopic"}, allVerbs},
	{streamName, [2]string{"", "MQPSStreamName"}, allVerbs},
	{subscriptionPoint, [2]string{"SubPoint", ""}, allVerbs},
	{filter, [2]string{"Filter", ""}, subscriberVerbs},
	{queueName, [2]string{"QName", "MQPSQName"}, identifiedVerbs},
	{queueManagerName, [2]string{"QMgrName", "MQPSQMgrName"}, identifiedVerbs},
	{subscriptionName, [2]string{"SubName", "MQPSSubName"}, subscriberVerbs},
	{identity, [2]string{"SubIdentity", "MQPSSubIdentity"}, []Verb{RegisterSubscriber, DeregisterSubscriber}},
	{userData, [2]string{"SubUserData", "MQPSSubUserData"}, []Verb{RegisterSubscriber}},
	{registrationOptions, [2]string{"RegOpt", "MQPSRegOpts"}, identifiedVerbs},
	{publicationOptions, [2]string{"PubOpt", "MQPSPubOpts"}, []Verb{Publish}},
	{deleteOptions, [2]string{"DelOpt", "MQPSDelOpts"}, []Verb{DeletePublication}},
	{publishTime, [2]string{"PubTime", "MQPSPubTime"}, []Verb{Publish}},
	{sequenceNumber, [2]string{"SeqNum", "MQPSSeqNum"}, []Verb{Publish}},
	{stringData, [2]string{"", "MQPSStringData"}, []Verb{Publish}},
	{integerData, [2]string{"", "MQPSIntData"}, []Verb{Publish}},
	{correlationID, [2]string{"CorrelId", "MQPSCorrelId"}, nil}, // only in responses
	{userID, [2]string{"UserId", "MQPSUserId"}, nil},
}

var commandNames = [2]string{"Command", "MQPSCommand"}

func parameterWithID(id mq.Selector) *parameter {
	for i := range parameters {
		if parameters[i].id == id {
			return &parameters[i]
		}
	}
	return nil
}

func parameterNamed(form Form, name string) *parameter {
	for i := range parameters {
		if name != "" && parameters[i].names[form] == name {
			return &parameters[i]
		}
	}
	return nil
}

func (p *parameter) String() string {
	if p.names[RFH2] != "" {
		return p.names[RFH2]
	}
	return p.names[RFH]
}
