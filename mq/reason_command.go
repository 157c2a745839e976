package mq

// Reasons that commands fail with (MQRCCF_).
const (
	ErrCFHType                     Reason = 3001
	ErrCFHLength                   Reason = 3002
	ErrCFHVersion                  Reason = 3003
	ErrCFHSequenceNumber           Reason = 3004
	ErrCFHControl                  Reason = 3005
	ErrCFHParameterCount           Reason = 3006
	ErrCFHCommand                  Reason = 3007
	ErrCommandFailed               Reason = 3008
	ErrCFINLength                  Reason = 3009
	ErrCFSTLength                  Reason = 3010
	ErrCFSTStringLength            Reason = 3011
	ErrForceValue                  Reason = 3012
	ErrStructureType               Reason = 3013
	ErrCFINParameter               Reason = 3014
	ErrCFSTParameter               Reason = 3015
	ErrCommandMessageLength        Reason = 3016
	ErrCFINDuplicate               Reason = 3017
	ErrCFSTDuplicate               Reason = 3018
	ErrTooFewParameters            Reason = 3019
	ErrTooManyParameters           Reason = 3020
	ErrCommandQueueType            Reason = 3022
	ErrCommandFormat               Reason = 3023
	ErrCFSLLength                  Reason = 3024
	ErrReplaceValue                Reason = 3025
	ErrCFILDuplicate               Reason = 3026
	ErrCFILCount                   Reason = 3027
	ErrCFILLength                  Reason = 3028
	ErrCFSLParameter               Reason = 3033
	ErrChannelType                 Reason = 3034
	ErrParameterSequence           Reason = 3035
	ErrPurgeValue                  Reason = 3046
	ErrCFILParameter               Reason = 3047
	ErrCommandTruncated            Reason = 3048
	ErrCommandCCSID                Reason = 3049
	ErrCommandEncoding             Reason = 3050
	ErrEscapeType                  Reason = 3054
	ErrChannelStatusNotFound       Reason = 3065
	ErrCFSLDuplicate               Reason = 3066
	ErrCFSLCount                   Reason = 3068
	ErrCFSLStringLength            Reason = 3069
	ErrStream                      Reason = 3071
	ErrTopic                       Reason = 3072
	ErrNotRegistered               Reason = 3073
	ErrCommandQueueManagerName     Reason = 3074
	ErrIncorrectStream             Reason = 3075
	ErrCommandQueueName            Reason = 3076
	ErrCommandNoRetainedMessage    Reason = 3077
	ErrDuplicateIdentity           Reason = 3078
	ErrIncorrectQueue              Reason = 3079
	ErrCommandCorrelationID        Reason = 3080
	ErrCommandNotAuthorized        Reason = 3081
	ErrUnknownStream               Reason = 3082
	ErrRegistrationOptions         Reason = 3083
	ErrPublicationOptions          Reason = 3084
	ErrDeleteOptions               Reason = 3087
	ErrActionValue                 Reason = 3091
	ErrBrokerCommandFailed         Reason = 3094
	ErrCFSTConflict                Reason = 3095
	ErrParameterSyntax             Reason = 3097
	ErrFilter                      Reason = 3150
	ErrWrongUser                   Reason = 3151
	ErrDuplicateSubscription       Reason = 3152
	ErrCommandSubscriptionName     Reason = 3153
	ErrSubscriptionIdentity        Reason = 3154
	ErrCommandSubscriptionInUse    Reason = 3155
	ErrSubscriptionLocked          Reason = 3156
	ErrCommandAlreadyJoined        Reason = 3157
	ErrCommandObjectInUse          Reason = 3160
	ErrConnectionID                Reason = 3174
	ErrProgramNotAvailable         Reason = 3176
	ErrNoneFound                   Reason = 3200
	ErrParameterConflict           Reason = 3203
	ErrCommandInhibited            Reason = 3204
	ErrObjectNameRestricted        Reason = 3208
	ErrObjectLimitExceeded         Reason = 3209
	ErrObjectOpenForce             Reason = 3210
	ErrAttributeFixed              Reason = 3213
	ErrQueueAttributeConflict      Reason = 3223
	ErrEventsDisabled              Reason = 3224
	ErrFunctionRestricted          Reason = 3227
	ErrParameterMissing            Reason = 3228
	ErrParameterValue              Reason = 3229
	ErrCommandLength               Reason = 3230
	ErrListenerStopped             Reason = 3234
	ErrCFGRParameter               Reason = 3240
	ErrCFIFLength                  Reason = 3241
	ErrCFIFOperator                Reason = 3242
	ErrCFIFParameter               Reason = 3243
	ErrCFSFValueLength             Reason = 3244
	ErrCFSFLength                  Reason = 3245
	ErrCFSFOperator                Reason = 3246
	ErrCFSFParameter               Reason = 3247
	ErrTooManyFilters              Reason = 3248
	ErrListenerRunning             Reason = 3249
	ErrListenerStatusNotFound      Reason = 3250
	ErrServiceRunning              Reason = 3251
	ErrServiceStatusNotFound       Reason = 3252
	ErrServiceStopped              Reason = 3253
	ErrCFBSDuplicate               Reason = 3254
	ErrCFBSLength                  Reason = 3255
	ErrCFBSParameter               Reason = 3256
	ErrCFBSStringLength            Reason = 3257
	ErrCFGRLength                  Reason = 3258
	ErrCFGRParameterCount          Reason = 3259
	ErrConnectionNotStopped        Reason = 3260
	ErrNoStartCommand              Reason = 3262
	ErrNoStopCommand               Reason = 3263
	ErrCFBFLength                  Reason = 3264
	ErrCFBFParameter               Reason = 3265
	ErrCFBFOperator                Reason = 3266
	ErrCFBFValueLength             Reason = 3267
	ErrTopicStringAlreadyExists    Reason = 3300
	ErrTopicStringNotFound         Reason = 3308
	ErrSubscriptionPoint           Reason = 3309
	ErrCommandSubscriptionExists   Reason = 3311
	ErrCommandUnknownObject        Reason = 3312
	ErrCommandDurabilityNotAllowed Reason = 3314
	ErrDestinationName             Reason = 3316
	ErrCommandInvalidDestination   Reason = 3317
	ErrCommandPubSubInhibited      Reason = 3318
	ErrChannelAuthAlreadyExists    Reason = 3337
	ErrChannelAuthNotFound         Reason = 3338
	ErrCommandObjectExists         Reason = 4001
	ErrObjectWrongType             Reason = 4002
	ErrLikeObjectWrongType         Reason = 4003
	ErrObjectOpen                  Reason = 4004
	ErrAttributeValue              Reason = 4005
	ErrQueueWrongType              Reason = 4007
	ErrCommandObjectName           Reason = 4008
	ErrChannelNotFound             Reason = 4032
	ErrWrongChannelType            Reason = 4041
	ErrChannelAlreadyExists        Reason = 4042
	ErrChannelNotActive            Reason = 4064
	ErrQueueStatusNotFound         Reason = 4091
)

// commandReasons names and explains each of them.
var commandReasons = map[Reason]reasonText{
	ErrCFHType:                     {"MQRCCF_CFH_TYPE_ERROR", "the message is not a command"},
	ErrCFHLength:                   {"MQRCCF_CFH_LENGTH_ERROR", "the length of the PCF header is wrong"},
	ErrCFHVersion:                  {"MQRCCF_CFH_VERSION_ERROR", "the version of the PCF header is not valid"},
	ErrCFHSequenceNumber:           {"MQRCCF_CFH_MSG_SEQ_NUMBER_ERR", "a command's sequence number must be 1"},
	ErrCFHControl:                  {"MQRCCF_CFH_CONTROL_ERROR", "a command must be the last of its set"},
	ErrCFHParameterCount:           {"MQRCCF_CFH_PARM_COUNT_ERROR", "the parameter count is not valid"},
	ErrCFHCommand:                  {"MQRCCF_CFH_COMMAND_ERROR", "the command is not known"},
	ErrCommandFailed:               {"MQRCCF_COMMAND_FAILED", "the command failed"},
	ErrCFINLength:                  {"MQRCCF_CFIN_LENGTH_ERROR", "the length of an integer parameter is wrong"},
	ErrCFSTLength:                  {"MQRCCF_CFST_LENGTH_ERROR", "the length of a string parameter is wrong"},
	ErrCFSTStringLength:            {"MQRCCF_CFST_STRING_LENGTH_ERR", "a string's length is not valid"},
	ErrForceValue:                  {"MQRCCF_FORCE_VALUE_ERROR", "the value for Force is not valid"},
	ErrStructureType:               {"MQRCCF_STRUCTURE_TYPE_ERROR", "a parameter's type is not valid"},
	ErrCFINParameter:               {"MQRCCF_CFIN_PARM_ID_ERROR", "the command takes no such integer parameter"},
	ErrCFSTParameter:               {"MQRCCF_CFST_PARM_ID_ERROR", "the command takes no such string parameter"},
	ErrCommandMessageLength:        {"MQRCCF_MSG_LENGTH_ERROR", "the message's length does not agree with its parameters"},
	ErrCFINDuplicate:               {"MQRCCF_CFIN_DUPLICATE_PARM", "an integer parameter is given twice"},
	ErrCFSTDuplicate:               {"MQRCCF_CFST_DUPLICATE_PARM", "a string parameter is given twice"},
	ErrTooFewParameters:            {"MQRCCF_PARM_COUNT_TOO_SMALL", "the command lacks a parameter that it needs"},
	ErrTooManyParameters:           {"MQRCCF_PARM_COUNT_TOO_BIG", "the command has too many parameters"},
	ErrCommandQueueType:            {"MQRCCF_Q_TYPE_ERROR", "the queue type is not valid"},
	ErrCommandFormat:               {"MQRCCF_MD_FORMAT_ERROR", "the message's format is not MQADMIN"},
	ErrCFSLLength:                  {"MQRCCF_CFSL_LENGTH_ERROR", "the length of a string list is wrong"},
	ErrReplaceValue:                {"MQRCCF_REPLACE_VALUE_ERROR", "the value for Replace is not valid"},
	ErrCFILDuplicate:               {"MQRCCF_CFIL_DUPLICATE_VALUE", "an integer list is given twice, or repeats a value"},
	ErrCFILCount:                   {"MQRCCF_CFIL_COUNT_ERROR", "the count of an integer list is not valid"},
	ErrCFILLength:                  {"MQRCCF_CFIL_LENGTH_ERROR", "the length of an integer list is wrong"},
	ErrCFSLParameter:               {"MQRCCF_CFSL_PARM_ID_ERROR", "the command takes no such string list"},
	ErrChannelType:                 {"MQRCCF_CHANNEL_TYPE_ERROR", "the channel type is not valid"},
	ErrParameterSequence:           {"MQRCCF_PARM_SEQUENCE_ERROR", "the parameters are in the wrong order"},
	ErrPurgeValue:                  {"MQRCCF_PURGE_VALUE_ERROR", "the value for Purge is not valid"},
	ErrCFILParameter:               {"MQRCCF_CFIL_PARM_ID_ERROR", "the command takes no such integer list"},
	ErrCommandTruncated:            {"MQRCCF_MSG_TRUNCATED", "the command is longer than the command server reads"},
	ErrCommandCCSID:                {"MQRCCF_CCSID_ERROR", "the command's code page is not supported"},
	ErrCommandEncoding:             {"MQRCCF_ENCODING_ERROR", "the command's encoding is not supported"},
	ErrEscapeType:                  {"MQRCCF_ESCAPE_TYPE_ERROR", "the escape type is not MQSC"},
	ErrChannelStatusNotFound:       {"MQRCCF_CHL_STATUS_NOT_FOUND", "the channel has no status"},
	ErrCFSLDuplicate:               {"MQRCCF_CFSL_DUPLICATE_PARM", "a string list is given twice"},
	ErrCFSLCount:                   {"MQRCCF_CFSL_COUNT_ERROR", "the count of a string list is not valid"},
	ErrCFSLStringLength:            {"MQRCCF_CFSL_STRING_LENGTH_ERR", "the length of a list's strings is not valid"},
	ErrStream:                      {"MQRCCF_STREAM_ERROR", "the stream's name is not valid"},
	ErrTopic:                       {"MQRCCF_TOPIC_ERROR", "the topic is not valid"},
	ErrNotRegistered:               {"MQRCCF_NOT_REGISTERED", "the publisher or subscriber is not registered"},
	ErrCommandQueueManagerName:     {"MQRCCF_Q_MGR_NAME_ERROR", "the queue manager's name is not valid"},
	ErrIncorrectStream:             {"MQRCCF_INCORRECT_STREAM", "the command was sent to another stream's queue"},
	ErrCommandQueueName:            {"MQRCCF_Q_NAME_ERROR", "the queue's name is not valid"},
	ErrCommandNoRetainedMessage:    {"MQRCCF_NO_RETAINED_MSG", "the topic has no retained publication"},
	ErrDuplicateIdentity:           {"MQRCCF_DUPLICATE_IDENTITY", "another user has registered with that identity"},
	ErrIncorrectQueue:              {"MQRCCF_INCORRECT_Q", "the command was sent to the wrong queue"},
	ErrCommandCorrelationID:        {"MQRCCF_CORREL_ID_ERROR", "the correlation id is part of the identity, and is zero"},
	ErrCommandNotAuthorized:        {"MQRCCF_NOT_AUTHORIZED", "the subscriber lacks the authority"},
	ErrUnknownStream:               {"MQRCCF_UNKNOWN_STREAM", "the stream is not known"},
	ErrRegistrationOptions:         {"MQRCCF_REG_OPTIONS_ERROR", "the registration options are not valid"},
	ErrPublicationOptions:          {"MQRCCF_PUB_OPTIONS_ERROR", "the publication options are not valid"},
	ErrDeleteOptions:               {"MQRCCF_DEL_OPTIONS_ERROR", "the delete options are not valid"},
	ErrActionValue:                 {"MQRCCF_ACTION_VALUE_ERROR", "the value for Action is not valid"},
	ErrBrokerCommandFailed:         {"MQRCCF_BROKER_COMMAND_FAILED", "the publish/subscribe command failed"},
	ErrCFSTConflict:                {"MQRCCF_CFST_CONFLICTING_PARM", "two string parameters conflict"},
	ErrParameterSyntax:             {"MQRCCF_PARM_SYNTAX_ERROR", "a parameter's syntax is wrong"},
	ErrFilter:                      {"MQRCCF_FILTER_ERROR", "the subscription's filter is not valid"},
	ErrWrongUser:                   {"MQRCCF_WRONG_USER", "the subscription belongs to another user"},
	ErrDuplicateSubscription:       {"MQRCCF_DUPLICATE_SUBSCRIPTION", "the subscription exists under another name"},
	ErrCommandSubscriptionName:     {"MQRCCF_SUB_NAME_ERROR", "the subscription's name is not valid, or names another"},
	ErrSubscriptionIdentity:        {"MQRCCF_SUB_IDENTITY_ERROR", "the subscription identity is not valid"},
	ErrCommandSubscriptionInUse:    {"MQRCCF_SUBSCRIPTION_IN_USE", "the subscription is in use"},
	ErrSubscriptionLocked:          {"MQRCCF_SUBSCRIPTION_LOCKED", "another identity has locked the subscription"},
	ErrCommandAlreadyJoined:        {"MQRCCF_ALREADY_JOINED", "the identity has already joined the subscription"},
	ErrCommandObjectInUse:          {"MQRCCF_OBJECT_IN_USE", "another command is using the object"},
	ErrConnectionID:                {"MQRCCF_CONNECTION_ID_ERROR", "no connection has that id"},
	ErrProgramNotAvailable:         {"MQRCCF_PROGRAM_NOT_AVAILABLE", "the program could not be started"},
	ErrNoneFound:                   {"MQRCCF_NONE_FOUND", "nothing matches"},
	ErrParameterConflict:           {"MQRCCF_PARM_CONFLICT", "the parameters conflict"},
	ErrCommandInhibited:            {"MQRCCF_COMMAND_INHIBITED", "the command is not allowed now"},
	ErrObjectNameRestricted:        {"MQRCCF_OBJECT_NAME_RESTRICTED", "the name is reserved"},
	ErrObjectLimitExceeded:         {"MQRCCF_OBJECT_LIMIT_EXCEEDED", "there are too many objects"},
	ErrObjectOpenForce:             {"MQRCCF_OBJECT_OPEN_FORCE", "the object is open, so the change needs FORCE"},
	ErrAttributeFixed:              {"MQRCCF_ATTR_VALUE_FIXED", "the attribute cannot be changed"},
	ErrQueueAttributeConflict:      {"MQRCCF_Q_ATTR_CONFLICT", "the queue's attributes conflict"},
	ErrEventsDisabled:              {"MQRCCF_EVENTS_DISABLED", "the events are disabled"},
	ErrFunctionRestricted:          {"MQRCCF_FUNCTION_RESTRICTED", "the function is not available"},
	ErrParameterMissing:            {"MQRCCF_PARM_MISSING", "a parameter is missing"},
	ErrParameterValue:              {"MQRCCF_PARM_VALUE_ERROR", "a parameter's value is not valid"},
	ErrCommandLength:               {"MQRCCF_COMMAND_LENGTH_ERROR", "the command is too long"},
	ErrListenerStopped:             {"MQRCCF_LISTENER_STOPPED", "the listener is not running"},
	ErrCFGRParameter:               {"MQRCCF_CFGR_PARM_ID_ERROR", "the command takes no such group"},
	ErrCFIFLength:                  {"MQRCCF_CFIF_LENGTH_ERROR", "the length of an integer filter is wrong"},
	ErrCFIFOperator:                {"MQRCCF_CFIF_OPERATOR_ERROR", "the operator of an integer filter is not valid"},
	ErrCFIFParameter:               {"MQRCCF_CFIF_PARM_ID_ERROR", "the command cannot filter on that integer"},
	ErrCFSFValueLength:             {"MQRCCF_CFSF_FILTER_VAL_LEN_ERR", "the length of a string filter's value is not valid"},
	ErrCFSFLength:                  {"MQRCCF_CFSF_LENGTH_ERROR", "the length of a string filter is wrong"},
	ErrCFSFOperator:                {"MQRCCF_CFSF_OPERATOR_ERROR", "the operator of a string filter is not valid"},
	ErrCFSFParameter:               {"MQRCCF_CFSF_PARM_ID_ERROR", "the command cannot filter on that string"},
	ErrTooManyFilters:              {"MQRCCF_TOO_MANY_FILTERS", "a command takes one filter at most"},
	ErrListenerRunning:             {"MQRCCF_LISTENER_RUNNING", "the listener is running"},
	ErrListenerStatusNotFound:      {"MQRCCF_LSTR_STATUS_NOT_FOUND", "the listener has no status"},
	ErrServiceRunning:              {"MQRCCF_SERVICE_RUNNING", "the service is running"},
	ErrServiceStatusNotFound:       {"MQRCCF_SERV_STATUS_NOT_FOUND", "the service has no status"},
	ErrServiceStopped:              {"MQRCCF_SERVICE_STOPPED", "the service is not running"},
	ErrCFBSDuplicate:               {"MQRCCF_CFBS_DUPLICATE_PARM", "a byte string is given twice"},
	ErrCFBSLength:                  {"MQRCCF_CFBS_LENGTH_ERROR", "the length of a byte string parameter is wrong"},
	ErrCFBSParameter:               {"MQRCCF_CFBS_PARM_ID_ERROR", "the command takes no such byte string"},
	ErrCFBSStringLength:            {"MQRCCF_CFBS_STRING_LENGTH_ERR", "a byte string's length is not valid"},
	ErrCFGRLength:                  {"MQRCCF_CFGR_LENGTH_ERROR", "the length of a group is wrong"},
	ErrCFGRParameterCount:          {"MQRCCF_CFGR_PARM_COUNT_ERROR", "the parameter count of a group is not valid"},
	ErrConnectionNotStopped:        {"MQRCCF_CONN_NOT_STOPPED", "the connection could not be stopped"},
	ErrNoStartCommand:              {"MQRCCF_NO_START_CMD", "the service has no start command"},
	ErrNoStopCommand:               {"MQRCCF_NO_STOP_CMD", "the service has no stop command"},
	ErrCFBFLength:                  {"MQRCCF_CFBF_LENGTH_ERROR", "the length of a byte string filter is wrong"},
	ErrCFBFParameter:               {"MQRCCF_CFBF_PARM_ID_ERROR", "the command cannot filter on that byte string"},
	ErrCFBFOperator:                {"MQRCCF_CFBF_OPERATOR_ERROR", "the operator of a byte string filter is not valid"},
	ErrCFBFValueLength:             {"MQRCCF_CFBF_FILTER_VAL_LEN_ERR", "the length of a byte string filter's value is not valid"},
	ErrTopicStringAlreadyExists:    {"MQRCCF_TOPICSTR_ALREADY_EXISTS", "another topic object has that topic string"},
	ErrTopicStringNotFound:         {"MQRCCF_TOPIC_STRING_NOT_FOUND", "the topic string is not in the topic tree"},
	ErrSubscriptionPoint:           {"MQRCCF_SUBSCRIPTION_POINT_ERR", "the subscription point is not valid"},
	ErrCommandSubscriptionExists:   {"MQRCCF_SUB_ALREADY_EXISTS", "a subscription of that name exists"},
	ErrCommandUnknownObject:        {"MQRCCF_UNKNOWN_OBJECT_NAME", "the subscription names an object that is not defined"},
	ErrCommandDurabilityNotAllowed: {"MQRCCF_DURABILITY_NOT_ALLOWED", "the topic does not allow durable subscriptions"},
	ErrDestinationName:             {"MQRCCF_DEST_NAME_ERROR", "the destination's name is not valid"},
	ErrCommandInvalidDestination:   {"MQRCCF_INVALID_DESTINATION", "the destination cannot be used"},
	ErrCommandPubSubInhibited:      {"MQRCCF_PUBSUB_INHIBITED", "publish/subscribe is disabled on the queue manager"},
	ErrChannelAuthAlreadyExists:    {"MQRCCF_CHLAUTH_ALREADY_EXISTS", "the channel authentication record exists"},
	ErrChannelAuthNotFound:         {"MQRCCF_CHLAUTH_NOT_FOUND", "there is no such channel authentication record"},
	ErrCommandObjectExists:         {"MQRCCF_OBJECT_ALREADY_EXISTS", "an object of that name exists"},
	ErrObjectWrongType:             {"MQRCCF_OBJECT_WRONG_TYPE", "an object of that name has another type"},
	ErrLikeObjectWrongType:         {"MQRCCF_LIKE_OBJECT_WRONG_TYPE", "the object to copy has another type"},
	ErrObjectOpen:                  {"MQRCCF_OBJECT_OPEN", "the object is open"},
	ErrAttributeValue:              {"MQRCCF_ATTR_VALUE_ERROR", "an attribute's value is not valid"},
	ErrQueueWrongType:              {"MQRCCF_Q_WRONG_TYPE", "the command does not apply to this type of queue"},
	ErrCommandObjectName:           {"MQRCCF_OBJECT_NAME_ERROR", "the object's name is not valid"},
	ErrChannelNotFound:             {"MQRCCF_CHANNEL_NOT_FOUND", "no channel has that name"},
	ErrWrongChannelType:            {"MQRCCF_WRONG_CHANNEL_TYPE", "the parameter does not apply to this type of channel"},
	ErrChannelAlreadyExists:        {"MQRCCF_CHANNEL_ALREADY_EXISTS", "a channel of that name exists"},
	ErrChannelNotActive:            {"MQRCCF_CHANNEL_NOT_ACTIVE", "the channel is not running"},
	ErrQueueStatusNotFound:         {"MQRCCF_Q_STATUS_NOT_FOUND", "the queue has no status"},
}
