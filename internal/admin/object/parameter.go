package object

import "github.com/sluicemq/sluice/mq"

// Parameters of commands. They are described like attributes, but are not stored.
var (
	Replace         = row("REPLACE", 1006, onOrOff("REPLACE"), "NOREPLACE", Working, "Whether an object of that name is redefined")
	Force           = row("FORCE", 1005, onOrOff("FORCE"), "NOFORCE", Working, "Whether the change goes ahead under open handles")
	Purge           = row("PURGE", 1007, onOrOff("PURGE"), "NOPURGE", Working, "Whether the queue's messages are discarded")
	IgnoreState     = row("IGNSTATE", 1423, yesOrNo, "NO", Working, "Whether it is a success that there is nothing to do")
	RemoveAuthority = row("AUTHREC", 1398, yesOrNo, "YES", Working, "Whether the object's authority records go with it")
	ChannelTable    = row("CHLTABLE", 1526, enum([]Choice{{"QMGRTBL", 1}, {"CLNTTBL", ClientTable}}), "QMGRTBL", Working, "Whether the channel is a client connection")
	TopicType       = row("TYPE", 208, enum([]Choice{{"LOCAL", 0}}), "LOCAL", Working, "Where the topic is defined")
	ClusterInfo     = row("CLUSINFO", 1083, onOrOff("CLUSINFO"), "NOCLUSINFO", Working, "Whether objects elsewhere in a cluster are shown; there are none")

	Action = row("ACTION", 1086, enum([]Choice{{"ADD", ActionAdd}, {"REPLACE", ActionReplace}, {"REMOVE", ActionRemove}, {"REMOVEALL", ActionRemoveAll}}),
		"ADD", Working, "What is done to the record")
	RuleMatch = row("MATCH", 1637, enum([]Choice{{"GENERIC", 0}, {"RUNCHECK", MatchRunCheck}, {"EXACT", MatchExact}, {"ALL", MatchAll}}),
		"GENERIC", Working, "How the name selects records")

	Principals     = row("PRINCIPAL", 3065, listOf(256, longName), "", Working, "Users")
	Groups         = row("GROUP", 3066, listOf(256, longName), "", Working, "Groups")
	AuthorityAdd   = row("AUTHADD", 1116, authorities, "", Working, "Authorities to grant")
	AuthorityDrop  = row("AUTHRMV", 1117, authorities, "", Working, "Authorities to revoke")
	AuthorityMatch = row("MATCH", 1228, integer(0, 0x3FF, Choice{"PROFILE", 0x21}, Choice{"MEMBERSHIP", 0x22}, Choice{"EXACT", MatchExactProfile}), "PROFILE", Working, "How PROFILE selects records")
	AuthorityPart  = row("SERVCOMP", 3069, text(MaxNameLength), "", DefaultOnly, "Authorization service")

	SecurityType = row("TYPE", 1106, enum([]Choice{{"AUTHSERV", 1}, {"SSL", 2}, {"CLASSES", 3}, {"CONNAUTH", 4}}), "AUTHSERV", Working, "What is refreshed")
	RefreshType  = row("TYPE", 1078, enum([]Choice{{"CONFIGEV", RefreshEvents}, {"EXPIRY", 2}, {"PROXYSUB", 4}}), "CONFIGEV", Working, "What is refreshed")
	RefreshName  = row("NAME", 3046, Values{Kind: Profile, Max: MaxNameLength}, "*", Working, "Objects to report")
	RefreshKind  = row("OBJECT", 1016, enum([]Choice{
		{"ALL", 1001}, {"QUEUE", 1}, {"NAMELIST", 2}, {"PROCESS", 3}, {"QMGR", 5}, {"CHANNEL", 6}, {"AUTHINFO", 7}, {"TOPIC", 8}, {"COMMINFO", 9},
		{"LISTENER", 11}, {"SERVICE", 12}, {"QALIAS", 1002}, {"QMODEL", 1003}, {"QLOCAL", 1004}, {"QREMOTE", 1005}, {"CHLAUTH", 1016}, {"AUTHREC", 1022},
	}), "ALL", Working, "Type of the objects to report")

	SequenceNumber = row("SEQNUM", 1514, integer(1, 999_999_999), "1", Working, "Sequence number of the next message")
	StopMode       = row("MODE", 1008, enum([]Choice{{"FORCE", 0}, {"QUIESCE", 1}, {"TERMINATE", 2}}), "QUIESCE", Working, "How a channel stops")
	StopStatus     = row("STATUS", 1527, enum([]Choice{{"STOPPED", 6}, {"INACTIVE", 0}}), "STOPPED", Working, "State in which it is left")
	InstanceType   = row("CURRENT", 1523, Values{Kind: Switch, Choices: []Choice{{"CURRENT", 1011}, {"SAVED", 1012}}}, "CURRENT", Working, "Which status of a channel is shown")
	InitiationName = row("INITQ", mq.AttrInitiationQueue, objectName, "SYSTEM.CHANNEL.INITQ", Working, "Queue of trigger messages for channels")

	OpenType         = row("OPENTYPE", 1023, enum([]Choice{{"ALL", 1}, {"INPUT", 2}, {"OUTPUT", 3}}), "ALL", Working, "Which handles are shown")
	ConnectionPrefix = row("EXTCONN", 7007, byteString(24), "", Working, "Start of the connection's id")
	SubscriptionID   = row("SUBID", mq.AttrSubID, byteString(24), "", Working, "Id of the subscription, in place of its name")

	ClearType  = row("CLRTYPE", 1305, enum([]Choice{{"RETAINED", 1}}), "RETAINED", Working, "What is cleared")
	ClearScope = row("SCOPE", 1306, enum([]Choice{{"LOCAL", 1}, {"GLOBAL", 2}}), "LOCAL", DefaultOnly, "Where it is cleared")
)

// Values of the parameters.
const (
	ClientTable = 2

	ActionAdd       = 5
	ActionReplace   = 6
	ActionRemove    = 7
	ActionRemoveAll = 8

	MatchRunCheck     = 1
	MatchExact        = 2
	MatchAll          = 3
	MatchExactProfile = 0x10

	RefreshEvents = 1

	// ShortConnectionAt is the digit of a connection's id at which MQSC's EXTCONN ends and CONN starts.
	ShortConnectionAt = 32
)

// Things that commands name, but that are no objects.
var (
	Security         = &Type{Keyword: "SECURITY", Synonyms: []string{"SEC"}, Key: key("SECURITY", 0, Values{Kind: Profile, Max: MaxNameLength})}
	ChannelInitiator = &Type{Keyword: "CHINIT", Synonyms: []string{"CHI"}, Noun: "channel initiator"}
	TopicString      = &Type{Keyword: "TOPICSTR", Noun: "topic", Key: topicKey}
)

var topicKey = key("TOPICSTR", mq.AttrTopicString, text(MaxTopicLength))
