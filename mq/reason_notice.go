package mq

// Reasons that only event messages carry.
const (
	EventQueueManagerActive    Reason = 2222
	EventQueueManagerNotActive Reason = 2223
	EventQueueDepthHigh        Reason = 2224
	EventQueueDepthLow         Reason = 2225
	EventServiceIntervalHigh   Reason = 2226
	EventServiceIntervalOK     Reason = 2227
	EventCreateObject          Reason = 2367
	EventChangeObject          Reason = 2368
	EventDeleteObject          Reason = 2369
	EventRefreshObject         Reason = 2370
	EventCommandMQSC           Reason = 2412
	EventCommandPCF            Reason = 2413
)

// Feedback codes (MQFB_).
// They are untyped, to serve as a descriptor's Feedback and as a dead letter's Reason.
const (
	FeedbackQuit                     = 256
	FeedbackExpiration               = 258
	FeedbackArrival                  = 259
	FeedbackDelivery                 = 260
	FeedbackChannelCompleted         = 262
	FeedbackChannelFailRetry         = 263
	FeedbackChannelFail              = 264
	FeedbackApplCannotBeStarted      = 265
	FeedbackTriggerMessageError      = 266
	FeedbackApplTypeError            = 267
	FeedbackStoppedByMessageExit     = 268
	FeedbackActivity                 = 269
	FeedbackTransmissionMessageError = 271
	FeedbackPositiveAction           = 275
	FeedbackNegativeAction           = 276
	FeedbackStoppedByPubSubExit      = 279
	FeedbackNotARepositoryMessage    = 280
	FeedbackNotForwarded             = 283
	FeedbackNotDelivered             = 284
	FeedbackPublicationsOnRequest    = 501
	FeedbackSubscriberIsPublisher    = 502
	FeedbackScopeMismatch            = 503
	FeedbackSelectorMismatch         = 504
)

// noticeReasons names and explains the event reasons and the feedback codes.
var noticeReasons = map[Reason]reasonText{
	EventQueueManagerActive:          {"MQRC_Q_MGR_ACTIVE", "the queue manager started"},
	EventQueueManagerNotActive:       {"MQRC_Q_MGR_NOT_ACTIVE", "the queue manager was asked to stop"},
	EventQueueDepthHigh:              {"MQRC_Q_DEPTH_HIGH", "the queue's depth reached its high limit"},
	EventQueueDepthLow:               {"MQRC_Q_DEPTH_LOW", "the queue's depth fell to its low limit"},
	EventServiceIntervalHigh:         {"MQRC_Q_SERVICE_INTERVAL_HIGH", "no get came within the queue's service interval"},
	EventServiceIntervalOK:           {"MQRC_Q_SERVICE_INTERVAL_OK", "a get came within the queue's service interval"},
	EventCreateObject:                {"MQRC_CONFIG_CREATE_OBJECT", "an object was created"},
	EventChangeObject:                {"MQRC_CONFIG_CHANGE_OBJECT", "an object was changed"},
	EventDeleteObject:                {"MQRC_CONFIG_DELETE_OBJECT", "an object was deleted"},
	EventRefreshObject:               {"MQRC_CONFIG_REFRESH_OBJECT", "an object's definition was asked for"},
	EventCommandMQSC:                 {"MQRC_COMMAND_MQSC", "an MQSC command ran"},
	EventCommandPCF:                  {"MQRC_COMMAND_PCF", "a PCF command ran"},
	FeedbackQuit:                     {"MQFB_QUIT", "the application should end"},
	FeedbackExpiration:               {"MQFB_EXPIRATION", "the message expired before it was got"},
	FeedbackArrival:                  {"MQFB_COA", "the message arrived on its queue"},
	FeedbackDelivery:                 {"MQFB_COD", "the message was got"},
	FeedbackChannelCompleted:         {"MQFB_CHANNEL_COMPLETED", "the channel ended normally"},
	FeedbackChannelFailRetry:         {"MQFB_CHANNEL_FAIL_RETRY", "the channel failed, and will try again"},
	FeedbackChannelFail:              {"MQFB_CHANNEL_FAIL", "the channel failed"},
	FeedbackApplCannotBeStarted:      {"MQFB_APPL_CANNOT_BE_STARTED", "the triggered program could not be started"},
	FeedbackTriggerMessageError:      {"MQFB_TM_ERROR", "the trigger message is not valid"},
	FeedbackApplTypeError:            {"MQFB_APPL_TYPE_ERROR", "the triggered program is of a type that cannot be started here"},
	FeedbackStoppedByMessageExit:     {"MQFB_STOPPED_BY_MSG_EXIT", "a channel's message exit stopped the message"},
	FeedbackActivity:                 {"MQFB_ACTIVITY", "an activity was done for the message"},
	FeedbackTransmissionMessageError: {"MQFB_XMIT_Q_MSG_ERROR", "the message on the transmission queue has no valid header"},
	FeedbackPositiveAction:           {"MQFB_PAN", "the request was carried out"},
	FeedbackNegativeAction:           {"MQFB_NAN", "the request was not carried out"},
	FeedbackStoppedByPubSubExit:      {"MQFB_STOPPED_BY_PUBSUB_EXIT", "a publish exit stopped the message"},
	FeedbackNotARepositoryMessage:    {"MQFB_NOT_A_REPOSITORY_MSG", "the message is not for the cluster repository"},
	FeedbackNotForwarded:             {"MQFB_NOT_FORWARDED", "the trace-route message was not forwarded"},
	FeedbackNotDelivered:             {"MQFB_NOT_DELIVERED", "the trace-route message was not delivered"},
	FeedbackPublicationsOnRequest:    {"MQFB_PUBLICATIONS_ON_REQUEST", "the subscriber takes publications only on request"},
	FeedbackSubscriberIsPublisher:    {"MQFB_SUBSCRIBER_IS_PUBLISHER", "the subscriber does not take its own publications"},
	FeedbackScopeMismatch:            {"MQFB_MSG_SCOPE_MISMATCH", "the publication is outside the subscription's scope"},
	FeedbackSelectorMismatch:         {"MQFB_SELECTOR_MISMATCH", "the subscription's selector does not match"},
}
