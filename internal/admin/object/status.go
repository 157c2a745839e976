package object

import "github.com/sluicemq/sluice/mq"

// The tables of what the DISPLAY commands for status show. A row without a value
// in a reply is left out of it.

func status(name string, id mq.Selector, values Values, meaning string) *Attribute {
	return &Attribute{Name: name, Selector: id, Values: values, Support: ReadOnly, Meaning: meaning}
}

var (
	date         = text(12)
	clock        = text(8)
	runningState = enum([]Choice{{"STOPPED", StateStopped}, {"STARTING", 1}, {"RUNNING", StateRunning}, {"STOPPING", 3}, {"RETRYING", 4}})
	processID    = status("PID", 1024, integer(0, 1<<31-1), "Process id")
)

// The states of a service, the command server and the channel initiator.
const (
	StateStopped = 0
	StateRunning = 2
)

// ServiceStatus is the table of a service that runs.
var ServiceStatus = &Type{
	Keyword: "SVSTATUS", Noun: "running service", Key: Service.Key,
	Attributes: append([]*Attribute{
		status("STATUS", 1260, runningState, "State"),
		processID,
		status("STARTDA", 3144, date, "Date of the start"),
		status("STARTTI", 3145, clock, "Time of the start"),
	}, without(Service.Attributes, "ALTDATE ALTTIME")...),
}

// ListenerStatus is the table of a listener that runs, which none does.
var ListenerStatus = &Type{
	Keyword: "LSSTATUS", Noun: "running listener", Key: Listener.Key,
	Attributes: append([]*Attribute{status("STATUS", 1599, runningState, "State"), processID}, without(listenerRows, "ALTDATE ALTTIME")...),
	Unshown:    "STARTDA STARTTI",
}

// ChannelStatus is the table of a channel that is not inactive, which none is.
var ChannelStatus = &Type{
	Keyword: "CHSTATUS", Synonyms: []string{"CHS"}, Noun: "active channel", Key: Channel.Key,
	Attributes: append([]*Attribute{
		ChannelType,
		status("STATUS", 1527, enum([]Choice{
			{"INACTIVE", 0}, {"BINDING", 1}, {"STARTING", 2}, {"RUNNING", 3}, {"STOPPING", 4}, {"RETRYING", 5}, {"STOPPED", 6},
			{"REQUESTING", 7}, {"PAUSED", 8}, {"INITIALIZING", 13}, {"SWITCHING", 14},
		}), "State"),
		status("INDOUBT", 1528, yesOrNo, "Whether a batch is in doubt"),
		status("MSGS", 1534, anyCount, "Messages moved"),
		status("RQMNAME", mq.AttrRemoteQueueManager, objectName, "Partner"),
	}, pick(channelRows, "BATCHSZ COMPHDR COMPMSG CONNAME HBINT KAINT LOCLADDR MCAUSER MONCHL NPMSPEED SSLCIPH SSLPEER STATCHL XMITQ")...),
	Unshown: "BATCHES BUFSRCVD BUFSSENT BYTSRCVD BYTSSENT CHSTADA CHSTATI COMPRATE COMPTIME CURLUWID CURMSGS CURSEQNO CURSHCNV EXITTIME " +
		"JOBNAME LONGRTS LSTLUWID LSTMSGDA LSTMSGTI LSTSEQNO MAXSHCNV MCASTAT MONITOR NETTIME RAPPLTAG RPRODUCT RVERSION SECPROT SHORTRTS " +
		"SSLCERTI SSLKEYDA SSLKEYTI SSLRKEYS STOPREQ SUBSTATE XBATCHSZ XQMSGSA XQTIME",
}
