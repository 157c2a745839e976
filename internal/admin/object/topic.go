package object

import "github.com/sluicemq/sluice/mq"

// MaxTopicLength is the longest topic string, selector or name of a subscription.
const MaxTopicLength = 10_240

// BaseTopic is the root of the topic tree, from which all else inherits.
const BaseTopic = "SYSTEM.BASE.TOPIC"

var (
	topicInhibit  = enum([]Choice{{"ASPARENT", mq.TopicAsParent}, {"ENABLED", mq.TopicAllowed}, {"DISABLED", mq.TopicInhibited}})
	topicDelivery = enum([]Choice{{"ASPARENT", mq.TopicAsParent}, {"ALL", mq.DeliverAll}, {"ALLDUR", mq.DeliverAllDurable}, {"ALLAVAIL", mq.DeliverAllAvailable}})
	topicScope    = enum([]Choice{{"ASPARENT", mq.TopicScopeAsParent}, {"QMGR", mq.TopicScopeManager}, {"ALL", mq.TopicScopeAll}})
	topicString   = row("TOPICSTR", mq.AttrTopicString, text(MaxTopicLength), "", Working, "Place in the topic tree")
)

// Topic is the table of a topic object.
var Topic = &Type{
	Keyword: "TOPIC", Noun: "topic", Code: 8, Default: "SYSTEM.DEFAULT.TOPIC",
	Unshown: "CLSTATE CLUSDATE CLUSQMGR CLUSTIME QMID",
	Key:     key("TOPIC", mq.AttrTopicName, objectName),
	Attributes: []*Attribute{
		row("TYPE", 208, enum([]Choice{{"LOCAL", 0}, {"CLUSTER", 1}}), "LOCAL", ReadOnly, "Where the topic was defined"),
		topicString,
		description(2093),
		cluster,
		row("CLROUTE", 255, enum([]Choice{{"DIRECT", 0}, {"TOPICHOST", 1}}), "DIRECT", Dormant, "Route of publications in a cluster"),
		row("DURSUB", mq.AttrDurableSubscriptions, enum([]Choice{{"ASPARENT", mq.TopicAsParent}, {"YES", mq.TopicDurableAllowed}, {"NO", mq.TopicDurableInhibited}}), "ASPARENT", Working, "Whether durable subscriptions are allowed"),
		row("PUB", mq.AttrInhibitPublish, topicInhibit, "ASPARENT", Working, "Whether publishing is allowed"),
		row("SUB", mq.AttrInhibitSubscribe, topicInhibit, "ASPARENT", Working, "Whether subscribing is allowed"),
		row("DEFPSIST", mq.AttrTopicPersistence, enum([]Choice{{"ASPARENT", mq.TopicPersistenceAsParent}, {"YES", 1}, {"NO", 0}}), "ASPARENT", Working, "Persistence of a publication that gives none"),
		row("DEFPRTY", mq.AttrDefaultPriority, integer(0, 9, Choice{"ASPARENT", mq.TopicPriorityAsParent}), "ASPARENT", Working, "Priority of a publication that gives none"),
		row("DEFPRESP", mq.AttrDefaultPutResponse, enum([]Choice{{"ASPARENT", mq.TopicAsParent}, {"SYNC", mq.PutResponseSync}, {"ASYNC", mq.PutResponseAsync}}), "ASPARENT", Stored, "Whether a client's put may return early; Sluice always waits"),
		alterationDate,
		alterationTime,
		row("PMSGDLV", mq.AttrPersistentDelivery, topicDelivery, "ASPARENT", Working, "Subscribers that a persistent publication must reach"),
		row("NPMSGDLV", mq.AttrNonPersistentDelivery, topicDelivery, "ASPARENT", Working, "Subscribers that a non-persistent publication must reach"),
		row("PUBSCOPE", mq.AttrPublicationScope, topicScope, "ASPARENT", Stored, "Whether publications may leave the queue manager; none does"),
		row("SUBSCOPE", mq.AttrSubscriptionScope, topicScope, "ASPARENT", Stored, "Whether subscriptions reach beyond the queue manager; none does"),
		row("PROXYSUB", 199, enum([]Choice{{"FIRSTUSE", 2}, {"FORCE", 1}}), "FIRSTUSE", Dormant, "When proxy subscriptions go to other queue managers"),
		row("WILDCARD", mq.AttrWildcardOperation, enum([]Choice{{"PASSTHRU", mq.TopicWildcardPassThrough}, {"BLOCK", mq.TopicWildcardBlock}}), "PASSTHRU", Working, "Whether wildcards above this topic reach it"),
		row("MDURMDL", mq.AttrDurableModel, objectName, "", Working, "Model of the managed queues of durable subscriptions"),
		row("MNDURMDL", mq.AttrNonDurableModel, objectName, "", Working, "Model of the managed queues of other subscriptions"),
		row("MCAST", 176, enum([]Choice{{"ASPARENT", 0}, {"ENABLED", 1}, {"DISABLED", 2}, {"ONLY", 3}}), "ASPARENT", Dormant, "Whether clients may use multicast"),
		row("COMMINFO", 2110, objectName, "", Stored, "Settings for multicast"),
		row("USEDLQ", mq.AttrUseDeadLetterQueue, enum([]Choice{{"ASPARENT", mq.TopicAsParent}, {"YES", mq.UseDeadLetterYes}, {"NO", mq.UseDeadLetterNo}}), "ASPARENT", Working, "Whether an undeliverable publication goes to the dead-letter queue"),
		row("CAPEXPRY", mq.AttrCapExpiry, integer(1, 999_999_999, Choice{"ASPARENT", mq.CapExpiryAsParent}, Choice{"NOLIMIT", mq.CapExpiryNone}), "ASPARENT", Working, "Cap on the expiry of publications, in tenths of a second"),
		row("OTELPCTL", 279, enum([]Choice{{"ASPARENT", 3}, {"QMGR", 0}, {"MANUAL", 1}, {"AUTO", 2}}), "ASPARENT", Stored, "Propagation of OpenTelemetry context"),
		row("OTELTRAC", 278, enum([]Choice{{"ASPARENT", 4}, {"QMGR", 0}, {"OFF", 1}, {"ON", 2}}), "ASPARENT", Stored, "OpenTelemetry tracing"),
		custom,
	},
}

// SubscriptionView is also the parameter of DISPLAY SUB that chooses the view.
var SubscriptionView = row("DISTYPE", 262, enum([]Choice{{"RESOLVED", 0}, {"DEFINED", ViewDefined}}), "RESOLVED", ReadOnly, "Whether TOPICSTR is shown whole, or as it was given")

// ViewDefined is the SubscriptionView in which TOPICSTR is as it was given.
const ViewDefined = 1

var subscriptionName = key("SUB", mq.AttrSubName, text(MaxTopicLength))

// Subscription is the table of a subscription.
var Subscription = &Type{
	Keyword: "SUB", Noun: "subscription", Default: "SYSTEM.DEFAULT.SUB",
	Key: subscriptionName,
	Attributes: []*Attribute{
		row("SUBID", mq.AttrSubID, byteString(24), "", ReadOnly, "Unique id"),
		subscriptionName,
		topicString,
		row("TOPICOBJ", mq.AttrTopicName, objectName, "", Working, "Topic object whose string comes before TOPICSTR"),
		SubscriptionView,
		row("DEST", mq.AttrSubDestination, objectName, "", Working, "Queue that gets the publications"),
		row("DESTQMGR", mq.AttrSubDestinationManager, objectName, "", Working, "Queue manager of that queue"),
		row("PUBAPPID", mq.AttrSubApplicationIdentity, text(32), "", Working, "Application identity given to publications"),
		row("SELECTOR", mq.AttrSubSelector, text(MaxTopicLength), "", Working, "Condition that publications must meet"),
		row("SELTYPE", mq.AttrSubSelectorType, enum([]Choice{{"NONE", 0}, {"STANDARD", 1}, {"EXTENDED", 2}}), "NONE", ReadOnly, "Kind of selector"),
		row("USERDATA", mq.AttrSubUserData, text(MaxTopicLength), "", Working, "Data added to each publication as a property"),
		row("PUBACCT", mq.AttrSubAccountingToken, byteString(32), "", Working, "Accounting token given to publications"),
		row("DESTCORL", mq.AttrSubCorrelationID, byteString(24), "", Working, "Correlation id given to publications; blank chooses one, and zeros keep the publisher's"),
		row("DESTCLAS", mq.AttrSubDestinationClass, enum([]Choice{{"PROVIDED", mq.DestinationProvided}, {"MANAGED", mq.DestinationManaged}}), "PROVIDED", Working, "Whether the queue manager makes the queue"),
		row("DURABLE", mq.AttrSubDurable, enum([]Choice{{"YES", mq.SubDurableYes}, {"NO", mq.SubDurableNo}}), "YES", ReadOnly, "Whether it outlives its handle"),
		row("EXPIRY", mq.AttrSubExpiry, integer(0, 999_999_999, Choice{"UNLIMITED", mq.NoLimit}), "UNLIMITED", Working, "Lifetime, in tenths of a second"),
		row("PSPROP", mq.AttrSubProperties, enum([]Choice{{"MSGPROP", mq.SubPropertiesMessage}, {"NONE", mq.SubPropertiesNone}, {"COMPAT", mq.SubPropertiesCompat}, {"RFH2", mq.SubPropertiesRFH2}}), "MSGPROP", Working, "How the topic and the like are added to publications"),
		row("PUBPRTY", mq.AttrSubPriority, integer(0, 9, Choice{"ASPUB", mq.SubPriorityAsPublished}, Choice{"ASQDEF", mq.SubPriorityAsQueue}), "ASPUB", Working, "Priority given to publications"),
		row("REQONLY", mq.AttrSubRequestOnly, enum([]Choice{{"NO", mq.SubPublishAll}, {"YES", mq.SubPublishOnRequest}}), "NO", Working, "Whether publications come only on request"),
		row("SUBSCOPE", mq.AttrSubScope, enum([]Choice{{"ALL", mq.SubScopeAll}, {"QMGR", mq.SubScopeManager}}), "ALL", Stored, "Whether it reaches beyond the queue manager; none does"),
		row("SUBLEVEL", mq.AttrSubLevel, digit, "1", Working, "Level at which it intercepts publications"),
		row("SUBTYPE", mq.AttrSubType, enum([]Choice{{"ADMIN", mq.SubTypeAdmin}, {"API", mq.SubTypeAPI}, {"PROXY", mq.SubTypeProxy}}), "ADMIN", ReadOnly, "What made it"),
		row("VARUSER", mq.AttrSubVariableUser, enum([]Choice{{"ANY", mq.SubUserAny}, {"FIXED", mq.SubUserFixed}}), "ANY", Working, "Whether another user may take it over"),
		row("WSCHEMA", mq.AttrSubWildcardSchema, enum([]Choice{{"TOPIC", mq.SubWildcardTopic}, {"CHAR", mq.SubWildcardChar}}), "TOPIC", Working, "Scheme of wildcards"),
		row("SUBUSER", mq.AttrSubUser, text(64), "", Working, "User who owns it"),
		creationDate,
		creationTime,
		alterationDate,
		alterationTime,
	},
}
