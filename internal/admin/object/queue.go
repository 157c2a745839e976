package object

import "github.com/sluicemq/sluice/mq"

// Queue is the family of all queues.
var Queue = family(&Type{
	Keyword: "QUEUE", Synonyms: []string{"Q"}, Noun: "queue", Code: 1,
	Unshown: "CLUSDATE CLUSQMGR CLUSQT CLUSTIME QMID",
	Key:     key("QUEUE", mq.AttrQueueName, objectName),
	Selects: row("TYPE", mq.AttrQueueType, enum([]Choice{{"QLOCAL", mq.QueueLocal}, {"QMODEL", mq.QueueModel}, {"QALIAS", mq.QueueAlias}, {"QREMOTE", mq.QueueRemote}}),
		"QLOCAL", ReadOnly, "Type of queue").alias("QTYPE"),
}, LocalQueue, AliasQueue, RemoteQueue, ModelQueue)

// LocalQueue is the table of a local queue, in the order that runmqsc displays
// it. The defaults are those of IBM MQ on Linux, except DEFPSIST.
var LocalQueue = &Type{
	Keyword: "QLOCAL", Synonyms: []string{"QL"}, Value: mq.QueueLocal, Default: "SYSTEM.DEFAULT.LOCAL.QUEUE",
	Attributes: localQueue,
}

// ModelQueue is the pattern of a dynamic queue.
var ModelQueue = &Type{
	Keyword: "QMODEL", Synonyms: []string{"QM"}, Value: mq.QueueModel, Default: "SYSTEM.DEFAULT.MODEL.QUEUE",
	Attributes: with(without(localQueue, "CLUSNL CLUSTER CLWLPRTY CLWLRANK CLWLUSEQ CURDEPTH DEFBIND IPPROCS OPPROCS SCOPE"),
		row("DEFTYPE", mq.AttrDefinitionType, enum([]Choice{{"PERMDYN", mq.PermanentDynamic}, {"TEMPDYN", mq.TemporaryDynamic}}), "TEMPDYN", Working, "Whether the dynamic queue outlives its handle"),
		LocalQueue.Named("DEFSOPT").startingAt("EXCL"),
		LocalQueue.Named("SHARE").startingAt("NOSHARE"),
	),
}

const everyQueue = "ALTDATE ALTTIME CAPEXPRY CLUSNL CLUSTER CLWLPRTY CLWLRANK CUSTOM DEFBIND DEFPRTY DEFPSIST DEFPRESP DESCR OTELPCTL OTELTRAC PUT SCOPE"

// AliasQueue is another name for a queue or a topic.
var AliasQueue = &Type{
	Keyword: "QALIAS", Synonyms: []string{"QA"}, Value: mq.QueueAlias, Default: "SYSTEM.DEFAULT.ALIAS.QUEUE",
	Attributes: with(pick(localQueue, everyQueue+" DEFREADA GET PROPCTL"),
		row("TARGET", mq.AttrTarget, objectName, "", Working, "Queue or topic object for which the alias stands").alias("TARGQ"),
		row("TARGTYPE", mq.AttrTargetType, enum([]Choice{{"QUEUE", mq.TargetQueue}, {"TOPIC", mq.TargetTopic}}), "QUEUE", Working, "Type of the target"),
	),
}

// RemoteQueue is a queue elsewhere, a queue manager alias or a reply-to alias.
var RemoteQueue = &Type{
	Keyword: "QREMOTE", Synonyms: []string{"QR"}, Value: mq.QueueRemote, Default: "SYSTEM.DEFAULT.REMOTE.QUEUE",
	Attributes: with(pick(localQueue, everyQueue),
		row("RQMNAME", mq.AttrRemoteQueueManager, objectName, "", Working, "Queue manager that has the queue"),
		row("RNAME", mq.AttrRemoteQueue, text(MaxNameLength), "", Working, "Name of the queue there; blank in a queue manager alias"),
		row("XMITQ", mq.AttrTransmissionQueue, objectName, "", Working, "Transmission queue on which messages wait"),
	),
}

var localQueue = []*Attribute{
	row("ACCTQ", 134, collection, "QMGR", Stored, "Collection of accounting data"),
	alterationDate,
	alterationTime,
	row("BOQNAME", mq.AttrBackoutQueue, objectName, "", Working, "Queue to which a flow moves a message that keeps failing"),
	row("BOTHRESH", mq.AttrBackoutThreshold, anyCount, "0", Working, "Backouts after which a flow moves a message"),
	row("CAPEXPRY", mq.AttrCapExpiry, integer(1, 999_999_999, Choice{"NOLIMIT", -1}), "NOLIMIT", Working, "Cap on the expiry of messages, in tenths of a second"),
	clusterList,
	cluster,
	row("CLCHNAME", 2124, text(20), "", Dormant, "Cluster-sender channels that use this transmission queue"),
	row("CLWLPRTY", 96, digit, "0", Stored, "Priority in cluster workload balancing"),
	row("CLWLRANK", 95, digit, "0", Stored, "Rank in cluster workload balancing"),
	row("CLWLUSEQ", 98, enum([]Choice{{"QMGR", -3}, {"ANY", 1}, {"LOCAL", 0}}), "QMGR", Stored, "Whether a put may choose a remote instance in a cluster"),
	creationDate,
	creationTime,
	row("CURDEPTH", mq.AttrCurrentDepth, anyCount, "0", ReadOnly, "Messages on the queue"),
	custom,
	row("DEFBIND", 61, enum([]Choice{{"OPEN", 0}, {"NOTFIXED", 1}, {"GROUP", 2}}), "OPEN", Stored, "When a handle binds to one instance in a cluster"),
	row("DEFPRTY", mq.AttrDefaultPriority, digit, "0", Working, "Priority of a message that gives none"),
	row("DEFPSIST", mq.AttrDefaultPersistence, yesOrNo, "YES", Working, "Persistence of a message that gives none; IBM's default is NO"),
	row("DEFPRESP", mq.AttrDefaultPutResponse, enum([]Choice{{"SYNC", 1}, {"ASYNC", 2}}), "SYNC", Stored, "Whether a client's put may return early; Sluice always waits"),
	row("DEFREADA", 188, enum([]Choice{{"NO", 0}, {"YES", 1}, {"DISABLED", 2}}), "NO", Stored, "Whether clients may read ahead; Sluice never does"),
	row("DEFSOPT", mq.AttrDefaultInputOption, enum([]Choice{{"SHARED", int32(mq.OpenInputShared)}, {"EXCL", int32(mq.OpenInputExclusive)}}), "SHARED", Working, "Sharing of a reader that does not choose"),
	row("DEFTYPE", mq.AttrDefinitionType, enum([]Choice{{"PREDEFINED", 1}, {"PERMDYN", 2}, {"TEMPDYN", 3}}), "PREDEFINED", ReadOnly, "How the queue was created"),
	description(mq.AttrQueueDescription),
	row("DISTL", mq.AttrDistributionLists, yesOrNo, "NO", Stored, "Whether the partner queue manager takes distribution lists"),
	row("GET", mq.AttrInhibitGet, inhibit, "ENABLED", Working, "Whether gets are allowed"),
	row("HARDENBO", 8, onOrOff("HARDENBO"), "HARDENBO", Stored, "Whether backout counts survive a restart; they always do"),
	row("IMGRCOVQ", 272, enum([]Choice{{"QMGR", 2}, {"YES", 1}, {"NO", 0}}), "QMGR", Stored, "Recovery from a media image"),
	row("INITQ", mq.AttrInitiationQueue, objectName, "", Working, "Queue for trigger messages"),
	row("IPPROCS", mq.AttrOpenInputCount, anyCount, "0", ReadOnly, "Handles open for input"),
	row("MAXDEPTH", mq.AttrMaxDepth, anyCount, "5000", Working, "Most messages on the queue"),
	row("MAXMSGL", mq.AttrMaxMessageLength, integer(0, mq.MaxMessageLength), "4194304", Working, "Longest message, in bytes"),
	row("MAXFSIZE", 274, integer(20, 267_386_880, Choice{"DEFAULT", -1}), "DEFAULT", Stored, "Largest queue file, in megabytes; Sluice has no file per queue"),
	row("MONQ", 123, monitoring, "QMGR", Stored, "Collection of monitoring data"),
	row("MSGDLVSQ", mq.AttrDeliverySequence, enum([]Choice{{"PRIORITY", mq.DeliveryByPriority}, {"FIFO", mq.DeliveryFIFO}}), "PRIORITY", Working, "Order of delivery"),
	row("TRIGGER", mq.AttrTriggerControl, onOrOff("TRIGGER"), "NOTRIGGER", Working, "Whether trigger messages are written"),
	row("NPMCLASS", mq.AttrNonPersistentClass, enum([]Choice{{"NORMAL", mq.NonPersistentNormal}, {"HIGH", mq.NonPersistentHigh}}), "NORMAL", Working, "Whether non-persistent messages survive a clean restart"),
	row("OPPROCS", mq.AttrOpenOutputCount, anyCount, "0", ReadOnly, "Handles open for output"),
	row("OTELPCTL", 279, enum([]Choice{{"QMGR", 0}, {"MANUAL", 1}, {"AUTO", 2}}), "QMGR", Stored, "Propagation of OpenTelemetry context"),
	row("OTELTRAC", 278, enum([]Choice{{"QMGR", 0}, {"OFF", 1}, {"ON", 2}}), "QMGR", Stored, "OpenTelemetry tracing"),
	row("PROCESS", mq.AttrProcessName, objectName, "", Working, "Process that a trigger starts"),
	row("PUT", mq.AttrInhibitPut, inhibit, "ENABLED", Working, "Whether puts are allowed"),
	row("PROPCTL", mq.AttrPropertyControl, enum([]Choice{{"COMPAT", 0}, {"NONE", 1}, {"ALL", 2}, {"FORCE", 3}, {"V6COMPAT", 4}}), "COMPAT", Working, "How message properties reach a reader"),
	row("QDEPTHHI", mq.AttrDepthHighLimit, percentage, "80", Working, "Depth of a high event, as a percentage of MAXDEPTH"),
	row("QDEPTHLO", mq.AttrDepthLowLimit, percentage, "20", Working, "Depth of a low event, as a percentage of MAXDEPTH"),
	row("QDPHIEV", mq.AttrDepthHighEvent, event, "DISABLED", Working, "Depth high events"),
	row("QDPLOEV", mq.AttrDepthLowEvent, event, "DISABLED", Working, "Depth low events"),
	row("QDPMAXEV", mq.AttrDepthMaxEvent, event, "ENABLED", Working, "Queue full events"),
	row("QSVCIEV", mq.AttrServiceIntervalEvent, enum([]Choice{{"NONE", 0}, {"HIGH", 1}, {"OK", 2}}), "NONE", Working, "Service interval events"),
	row("QSVCINT", mq.AttrServiceInterval, anyCount, "999999999", Working, "Service interval, in milliseconds"),
	row("RETINTVL", 21, anyCount, "999999999", Stored, "Hours for which the queue is needed; IBM MQ does not act on it either"),
	row("SCOPE", 45, enum([]Choice{{"QMGR", 1}, {"CELL", 2}}), "QMGR", DefaultOnly, "Whether a cell directory lists the queue"),
	row("SHARE", mq.AttrShareable, onOrOff("SHARE"), "SHARE", Working, "Whether several readers may open the queue"),
	row("STATQ", 128, collection, "QMGR", Stored, "Collection of statistics"),
	row("STREAMQ", mq.AttrStreamQueue, objectName, "", Working, "Queue that gets a copy of each message"),
	row("STRMQOS", mq.AttrStreamQuality, enum([]Choice{{"BESTEF", 0}, {"MUSTDUP", 1}}), "BESTEF", Working, "Whether a put fails when its copy does"),
	row("TRIGDATA", mq.AttrTriggerData, text(64), "", Working, "Data for the trigger message"),
	row("TRIGDPTH", mq.AttrTriggerDepth, integer(1, 999_999_999), "1", Working, "Depth at which TRIGTYPE(DEPTH) fires"),
	row("TRIGMPRI", mq.AttrTriggerPriority, digit, "0", Working, "Lowest priority that counts towards a trigger"),
	row("TRIGTYPE", mq.AttrTriggerType, enum([]Choice{{"FIRST", 1}, {"EVERY", 2}, {"DEPTH", 3}, {"NONE", 0}}), "FIRST", Working, "When a trigger fires"),
	row("USAGE", mq.AttrUsage, enum([]Choice{{"NORMAL", 0}, {"XMITQ", 1}}), "NORMAL", Working, "Whether it is a transmission queue"),
}
