package object

import "github.com/sluicemq/sluice/mq"

// Namelist is the table of a list of names.
var Namelist = &Type{
	Keyword: "NAMELIST", Synonyms: []string{"NL"}, Noun: "namelist", Code: 2, Default: "SYSTEM.DEFAULT.NAMELIST",
	Key: key("NAMELIST", mq.AttrNamelistName, objectName),
	Attributes: []*Attribute{
		row("NAMCOUNT", mq.AttrNameCount, anyCount, "0", ReadOnly, "Number of names"),
		row("NAMES", mq.AttrNames, listOf(256, objectName), "", Working, "The names"),
		description(2009),
		alterationDate,
		alterationTime,
	},
}

// Process is the table of a program that a trigger starts.
var Process = &Type{
	Keyword: "PROCESS", Synonyms: []string{"PRO"}, Noun: "process", Code: 3, Default: "SYSTEM.DEFAULT.PROCESS",
	Key: key("PROCESS", mq.AttrProcessName, objectName),
	Attributes: []*Attribute{
		row("APPLTYPE", mq.AttrApplicationType, integer(65_536, 999_999_999, []Choice{
			{"UNIX", 6}, {"DEF", 6}, {"CICS", 1}, {"MVS", 2}, {"IMS", 3}, {"OS2", 4}, {"DOS", 5}, {"OS400", 8}, {"WINDOWS", 9},
			{"WINDOWSNT", 11}, {"VMS", 12}, {"NSK", 13}, {"NOTESAGENT", 22}, {"WLM", 31},
		}...), "UNIX", Working, "Kind of program, for the trigger message"),
		row("APPLICID", mq.AttrApplicationID, text(256), "", Working, "Program to start"),
		row("ENVRDATA", mq.AttrEnvironmentData, text(128), "", Working, "Data about its environment"),
		row("USERDATA", mq.AttrUserData, text(128), "", Working, "Data for the program"),
		description(2011),
		alterationDate,
		alterationTime,
	},
}

// Attributes of services.
var (
	ServiceControl        = row("CONTROL", 139, control, "MANUAL", Working, "Whether it starts, and stops, with the queue manager")
	ServiceType           = row("SERVTYPE", 121, enum([]Choice{{"COMMAND", 0}, {"SERVER", ServiceServer}}), "COMMAND", Working, "Whether it has one instance, with a status")
	ServiceStartCommand   = row("STARTCMD", 2079, text(255), "", Working, "Program to run")
	ServiceStartArguments = row("STARTARG", 2080, text(255), "", Working, "Its arguments")
	ServiceStopCommand    = row("STOPCMD", 2081, text(255), "", Working, "Program that stops it")
	ServiceStopArguments  = row("STOPARG", 2082, text(255), "", Working, "That program's arguments")
	ServiceOutput         = row("STDOUT", 2083, text(255), "", Working, "File to which its output is added")
	ServiceErrors         = row("STDERR", 2084, text(255), "", Working, "File to which its errors are added")
)

// ServiceServer is the ServiceType of a program that has one instance.
const ServiceServer = 1

// Service is the table of a program that runs beside the queue manager.
var Service = &Type{
	Keyword: "SERVICE", Noun: "service", Code: 12, Default: "SYSTEM.DEFAULT.SERVICE",
	Key: key("SERVICE", 2077, objectName),
	Attributes: []*Attribute{
		ServiceControl, ServiceType, ServiceStartCommand, ServiceStartArguments, ServiceStopCommand, ServiceStopArguments,
		ServiceOutput, ServiceErrors, description(2078), alterationDate, alterationTime,
	},
}
