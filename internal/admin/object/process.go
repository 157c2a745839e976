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
