package mq

// Attributes of most types of object. Unless a comment says otherwise, an
// attribute that is on or off holds 1 or 0.
const (
	AttrCreationDate   Selector = 2004
	AttrCreationTime   Selector = 2005
	AttrAlterationDate Selector = 2027
	AttrAlterationTime Selector = 2028
	AttrClusterName    Selector = 2029
)

// Attributes of queues.
const (
	AttrCurrentDepth         Selector = 3
	AttrDefaultInputOption   Selector = 4 // OpenInputShared or OpenInputExclusive
	AttrDefaultPersistence   Selector = 5
	AttrDefaultPriority      Selector = 6 // on a topic, also TopicPriorityAsParent
	AttrDefinitionType       Selector = 7 // Predefined, PermanentDynamic or TemporaryDynamic
	AttrInhibitGet           Selector = 9
	AttrInhibitPut           Selector = 10
	AttrUsage                Selector = 12 // UsageNormal or UsageTransmission
	AttrMaxMessageLength     Selector = 13
	AttrMaxDepth             Selector = 15
	AttrDeliverySequence     Selector = 16 // DeliveryByPriority or DeliveryFIFO
	AttrOpenInputCount       Selector = 17
	AttrOpenOutputCount      Selector = 18
	AttrQueueType            Selector = 20 // QueueLocal and the rest
	AttrBackoutThreshold     Selector = 22
	AttrShareable            Selector = 23 // 0 when only one reader may open it
	AttrTriggerControl       Selector = 24
	AttrTriggerPriority      Selector = 26
	AttrTriggerType          Selector = 28 // TriggerFirst and the rest
	AttrTriggerDepth         Selector = 29
	AttrDistributionLists    Selector = 34
	AttrDepthHighLimit       Selector = 40 // a percentage of AttrMaxDepth
	AttrDepthLowLimit        Selector = 41
	AttrDepthMaxEvent        Selector = 42
	AttrDepthHighEvent       Selector = 43
	AttrDepthLowEvent        Selector = 44
	AttrServiceIntervalEvent Selector = 46  // ServiceIntervalNone and the rest
	AttrServiceInterval      Selector = 54  // milliseconds
	AttrNonPersistentClass   Selector = 78  // NonPersistentNormal or NonPersistentHigh
	AttrDefaultPutResponse   Selector = 184 // PutResponseSync or PutResponseAsync
	AttrPropertyControl      Selector = 190 // PropertyControlCompat and the rest
	AttrTargetType           Selector = 193 // TargetQueue or TargetTopic
	AttrStreamQuality        Selector = 275 // StreamBestEffort or StreamMustDuplicate
	AttrCapExpiry            Selector = 276 // tenths of a second, CapExpiryNone or CapExpiryAsParent
	AttrTarget               Selector = 2002
	AttrInitiationQueue      Selector = 2008
	AttrQueueDescription     Selector = 2013
	AttrQueueName            Selector = 2016
	AttrRemoteQueueManager   Selector = 2017
	AttrRemoteQueue          Selector = 2018
	AttrBackoutQueue         Selector = 2019
	AttrTriggerData          Selector = 2023
	AttrTransmissionQueue    Selector = 2024
	AttrStreamQueue          Selector = 2138
)

// Values of the attributes of queues.
const (
	QueueLocal  = 1
	QueueModel  = 2
	QueueAlias  = 3
	QueueRemote = 6

	Predefined       = 1
	PermanentDynamic = 2
	TemporaryDynamic = 3

	UsageNormal       = 0
	UsageTransmission = 1

	DeliveryByPriority = 0
	DeliveryFIFO       = 1

	TriggerNone  = 0
	TriggerFirst = 1
	TriggerEvery = 2
	TriggerDepth = 3

	ServiceIntervalNone = 0
	ServiceIntervalHigh = 1
	ServiceIntervalOK   = 2

	NonPersistentNormal = 0
	NonPersistentHigh   = 10

	PutResponseSync  = 1
	PutResponseAsync = 2

	PropertyControlCompat   = 0
	PropertyControlNone     = 1
	PropertyControlAll      = 2
	PropertyControlForce    = 3
	PropertyControlV6Compat = 4

	TargetQueue = 1
	TargetTopic = 8

	StreamBestEffort    = 0
	StreamMustDuplicate = 1

	CapExpiryNone     = -1
	CapExpiryAsParent = -2
)

// Attributes of the queue manager, which also has AttrMaxMessageLength and
// AttrDistributionLists.
const (
	AttrCCSID                    Selector = 2
	AttrMaxHandles               Selector = 11
	AttrMaxPriority              Selector = 14
	AttrTriggerInterval          Selector = 25 // milliseconds
	AttrSyncpoint                Selector = 30
	AttrCommandLevel             Selector = 31
	AttrPlatform                 Selector = 32
	AttrMaxUncommitted           Selector = 33
	AttrExpiryInterval           Selector = 39 // seconds
	AttrAuthorityEvent           Selector = 47
	AttrInhibitEvent             Selector = 48
	AttrLocalEvent               Selector = 49
	AttrRemoteEvent              Selector = 50
	AttrConfigurationEvent       Selector = 51
	AttrStartStopEvent           Selector = 52
	AttrPerformanceEvent         Selector = 53
	AttrMarkInterval             Selector = 68 // milliseconds, or NoLimit
	AttrCommandEvent             Selector = 99 // 0, 1 or CommandEventNoDisplay
	AttrCommandServerControl     Selector = 120
	AttrTreeLifetime             Selector = 183 // seconds
	AttrPubSubMode               Selector = 187 // PubSubDisabled and the rest
	AttrMaxPropertiesLength      Selector = 192 // bytes, or NoLimit
	AttrPubSubNonPersistent      Selector = 203 // UndeliveredDiscard or UndeliveredKeep
	AttrPubSubResponse           Selector = 205 // UndeliveredNormal and the rest
	AttrPubSubRetryCount         Selector = 206
	AttrPubSubSyncpoint          Selector = 207 // 0 always, 1 if persistent
	AttrCommandQueue             Selector = 2003
	AttrDeadLetterQueue          Selector = 2006
	AttrQueueManagerDescription  Selector = 2014
	AttrQueueManagerName         Selector = 2015
	AttrDefaultTransmissionQueue Selector = 2025
	AttrQueueManagerID           Selector = 2032
	AttrVersion                  Selector = 2120
)

// Values of the attributes of the queue manager.
const (
	NoLimit               = -1
	CommandEventNoDisplay = 3

	PubSubDisabled = 0
	PubSubCompat   = 1
	PubSubEnabled  = 2

	UndeliveredNormal  = 0
	UndeliveredSafe    = 1
	UndeliveredDiscard = 2
	UndeliveredKeep    = 3

	// What starts and stops the command server, a service or a listener.
	ControlManager   = 0
	ControlStartOnly = 1
	ControlManual    = 2
)

// Attributes of namelists and processes.
const (
	AttrApplicationType Selector = 1
	AttrNameCount       Selector = 19
	AttrApplicationID   Selector = 2001
	AttrEnvironmentData Selector = 2007
	AttrNamelistName    Selector = 2010
	AttrProcessName     Selector = 2012 // also of a queue: the process that its trigger starts
	AttrNames           Selector = 2020 // a list
	AttrUserData        Selector = 2021
)

// Attributes of topics, which also have AttrDefaultPriority,
// AttrDefaultPutResponse and AttrCapExpiry. A blank name is inherited.
const (
	AttrDurableSubscriptions  Selector = 175 // TopicDurableAllowed or TopicDurableInhibited
	AttrInhibitPublish        Selector = 181 // TopicInhibited or TopicAllowed
	AttrInhibitSubscribe      Selector = 182
	AttrTopicPersistence      Selector = 185 // 0, 1 or TopicPersistenceAsParent
	AttrPersistentDelivery    Selector = 195 // DeliverAll and the rest
	AttrNonPersistentDelivery Selector = 196
	AttrSubscriberCount       Selector = 204
	AttrPublisherCount        Selector = 215
	AttrWildcardOperation     Selector = 216 // TopicWildcardBlock or TopicWildcardPassThrough
	AttrSubscriptionScope     Selector = 218 // TopicScopeAll and the rest
	AttrPublicationScope      Selector = 219
	AttrUseDeadLetterQueue    Selector = 234 // UseDeadLetterNo or UseDeadLetterYes
	AttrTopicName             Selector = 2092
	AttrTopicString           Selector = 2094
	AttrDurableModel          Selector = 2096
	AttrNonDurableModel       Selector = 2097
)

// Values of the attributes of topics. ASPARENT is TopicAsParent, except for the
// attributes that have a constant of their own for it.
const (
	TopicAsParent            = 0
	TopicPersistenceAsParent = -1
	TopicPriorityAsParent    = -2
	TopicScopeAsParent       = 1

	TopicDurableAllowed   = 1
	TopicDurableInhibited = 2

	TopicInhibited = 1
	TopicAllowed   = 2

	DeliverAll          = 1
	DeliverAllDurable   = 2
	DeliverAllAvailable = 3

	TopicWildcardBlock       = 1
	TopicWildcardPassThrough = 2

	TopicScopeAll     = 0
	TopicScopeManager = 4

	UseDeadLetterNo  = 1
	UseDeadLetterYes = 2
)

// Attributes of subscriptions, which also have AttrTopicName and AttrTopicString.
const (
	AttrSubExpiry              Selector = 1244 // tenths of a second, or NoLimit
	AttrSubProperties          Selector = 1271 // SubPropertiesNone and the rest
	AttrSubDestinationClass    Selector = 1273 // DestinationManaged or DestinationProvided
	AttrSubDurable             Selector = 1274 // SubDurableYes or SubDurableNo
	AttrSubScope               Selector = 1275 // SubScopeManager or SubScopeAll
	AttrSubVariableUser        Selector = 1277 // SubUserFixed or SubUserAny
	AttrSubRequestOnly         Selector = 1280 // SubPublishOnRequest or SubPublishAll
	AttrSubPriority            Selector = 1283 // 0 to 9, SubPriorityAsPublished or SubPriorityAsQueue
	AttrSubWildcardSchema      Selector = 1288 // SubWildcardChar or SubWildcardTopic
	AttrSubType                Selector = 1289 // SubTypeAPI and the rest
	AttrSubLevel               Selector = 1307
	AttrSubSelectorType        Selector = 1321 // 1 when there is a selector
	AttrSubApplicationIdentity Selector = 3135
	AttrSubName                Selector = 3152
	AttrSubDestinationManager  Selector = 3153
	AttrSubDestination         Selector = 3154
	AttrSubUser                Selector = 3156
	AttrSubUserData            Selector = 3159
	AttrSubSelector            Selector = 3160
	AttrSubAccountingToken     Selector = 7010 // bytes
	AttrSubCorrelationID       Selector = 7015 // bytes
	AttrSubID                  Selector = 7016 // bytes
)

// Values of the attributes of subscriptions.
const (
	SubPropertiesNone    = 0
	SubPropertiesCompat  = 1
	SubPropertiesRFH2    = 2
	SubPropertiesMessage = 3

	DestinationManaged  = 1
	DestinationProvided = 2

	SubDurableYes = 1
	SubDurableNo  = 2

	SubScopeManager = 1
	SubScopeAll     = 2

	SubUserFixed = 1
	SubUserAny   = 2

	SubPublishOnRequest = 1
	SubPublishAll       = 2

	SubPriorityAsQueue     = -1
	SubPriorityAsPublished = -3

	SubWildcardChar  = 1
	SubWildcardTopic = 2

	SubTypeAPI   = 1
	SubTypeAdmin = 2
	SubTypeProxy = 3
)
