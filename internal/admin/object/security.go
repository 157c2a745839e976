package object

import "github.com/sluicemq/sluice/mq"

var (
	authInfoType = row("AUTHTYPE", 66, enum([]Choice{{"CRLLDAP", 1}, {"OCSP", 2}, {"IDPWOS", 3}, {"IDPWLDAP", 4}}), "IDPWOS", ReadOnly, "Type of information")
	passwordRule = enum([]Choice{{"NONE", 1}, {"OPTIONAL", 0}, {"REQUIRED", 3}, {"REQDADM", 2}})
	longName     = text(1024)
)

var authInfoRows = []*Attribute{
	row("ADOPTCTX", 260, yesOrNo, "YES", Dormant, "Whether the connection acts as the user who gave the password"),
	description(2046),
	row("CONNAME", 2053, text(264), "", Dormant, "Address of the LDAP server"),
	row("CHCKCLNT", 258, passwordRule, "REQDADM", Dormant, "Which clients must give a password"),
	row("CHCKLOCL", 257, passwordRule, "OPTIONAL", Dormant, "Which local applications must give a password"),
	row("CLASSGRP", 2133, text(128), "", Dormant, "LDAP class of groups"),
	row("CLASSUSR", 2128, text(128), "", Dormant, "LDAP class of users"),
	row("FAILDLAY", 259, integer(0, 60), "1", Dormant, "Seconds before a failure is reported"),
	row("FINDGRP", 2135, text(128), "", Dormant, "LDAP field of membership"),
	row("BASEDNG", 2132, longName, "", Dormant, "Base of the search for groups"),
	row("BASEDNU", 2126, longName, "", Dormant, "Base of the search for users"),
	row("LDAPUSER", 2047, longName, "", Dormant, "User who searches LDAP"),
	row("LDAPPWD", 2048, text(256), "", Dormant, "Password of that user").secret(),
	row("SHORTUSR", 2127, text(128), "", Dormant, "LDAP field of a user's short name"),
	row("GRPFIELD", 2134, text(128), "", Dormant, "LDAP field of a group's name"),
	row("USRFIELD", 2129, text(128), "", Dormant, "LDAP field of a user's name"),
	row("AUTHORMD", 263, enum([]Choice{{"OS", 0}, {"SEARCHGRP", 1}, {"SEARCHUSR", 2}, {"SRCHGRPSN", 3}}), "OS", Dormant, "How groups are found"),
	row("NESTGRP", 264, yesOrNo, "NO", Dormant, "Whether groups hold groups"),
	row("SECCOMM", 261, enum([]Choice{{"NO", 0}, {"YES", 1}, {"ANON", 2}}), "NO", Dormant, "Whether LDAP uses TLS"),
	row("AUTHENMD", 266, enum([]Choice{{"OS", 0}, {"PAM", 1}}), "OS", Dormant, "How passwords are checked"),
	row("OCSPURL", 2109, text(256), "", Dormant, "Address of the OCSP responder"),
	alterationDate,
	alterationTime,
}

func authInfo(word string, rows []*Attribute, required string) *Type {
	t := variant(authInfoType, word, "SYSTEM.DEFAULT.AUTHINFO."+word, rows)
	t.Required = pick(rows, required)
	return t
}

// AuthInfo is the family of the ways to check passwords and certificates.
var AuthInfo = family(&Type{
	Keyword: "AUTHINFO", Noun: "authentication information object", Code: 7,
	Key: key("AUTHINFO", 2045, objectName), Selects: authInfoType,
},
	authInfo("CRLLDAP", pick(authInfoRows, "DESCR CONNAME LDAPUSER LDAPPWD ALTDATE ALTTIME"), "CONNAME"),
	authInfo("OCSP", pick(authInfoRows, "DESCR OCSPURL ALTDATE ALTTIME"), "OCSPURL"),
	authInfo("IDPWOS", pick(authInfoRows, "ADOPTCTX DESCR CHCKCLNT CHCKLOCL FAILDLAY AUTHENMD ALTDATE ALTTIME"), ""),
	authInfo("IDPWLDAP", with(without(authInfoRows, "AUTHENMD OCSPURL"), pick(authInfoRows, "CHCKCLNT")[0].startingAt("REQUIRED")), "CONNAME SHORTUSR"),
)

// Attributes of channel authentication records that commands act on.
var (
	RuleType = row("TYPE", 1352, enum([]Choice{{"BLOCKUSER", 1}, {"BLOCKADDR", 2}, {"SSLPEERMAP", 3}, {"ADDRESSMAP", 4}, {"USERMAP", 5}, {"QMGRMAP", 6}}),
		"ADDRESSMAP", ReadOnly, "Type of rule")
	RuleAddresses  = row("ADDRLIST", 3566, listOf(256, text(264)), "", Dormant, "Addresses that are blocked")
	RuleUsers      = row("USERLIST", 3568, listOf(100, longName), "", Dormant, "Users who are blocked")
	RuleMappedUser = row("MCAUSER", 3527, longName, "", Dormant, "User as whom a match acts")
	RuleUserSource = row("USERSRC", 1638, enum([]Choice{{"MAP", UserSourceMap}, {"NOACCESS", UserSourceNoAccess}, {"CHANNEL", 2}}), "MAP", Dormant, "Whether a match is mapped, refused or let through")
)

// Values of RuleUserSource.
const (
	UserSourceMap      = 0
	UserSourceNoAccess = 1
)

var ruleRows = []*Attribute{
	description(2118),
	custom,
	row("SSLPEER", 3545, longName, "", Dormant, "Pattern of the subject of a certificate"),
	row("SSLCERTI", 2130, longName, "", Dormant, "Pattern of its issuer"),
	row("ADDRESS", 3506, text(264), "", Dormant, "Pattern of an address or a host name"),
	row("QMNAME", mq.AttrRemoteQueueManager, text(MaxNameLength), "", Dormant, "Pattern of the partner queue manager"),
	row("CLNTUSER", 3567, longName, "", Dormant, "User whom the client asserts"),
	RuleAddresses,
	RuleUsers,
	RuleMappedUser,
	RuleUserSource,
	row("WARN", 1639, yesOrNo, "NO", Dormant, "Whether a block is only logged"),
	row("CHCKCLNT", 258, enum([]Choice{{"ASQMGR", 4}, {"REQUIRED", 3}, {"REQDADM", 2}}), "ASQMGR", Dormant, "Which clients must give a password"),
	alterationDate,
	alterationTime,
}

// rule builds a type of rule. Those that map are told apart by what they match.
func rule(word, required, matches string) *Type {
	keywords := "DESCR CUSTOM WARN ALTDATE ALTTIME " + required
	if matches != "" {
		keywords += " MCAUSER USERSRC CHCKCLNT " + matches
	}
	t := variant(RuleType, word, "", pick(ruleRows, keywords)).identifiedBy(RuleType).identifiedBy(pick(ruleRows, matches)...)
	t.Required = pick(ruleRows, required)
	return t
}

// ChannelRule is the family of channel authentication records.
var ChannelRule = family(&Type{
	Keyword: "CHLAUTH", Noun: "channel authentication record", Code: 1016,
	Key: key("CHLAUTH", 3501, Values{Kind: Profile, Max: MaxNameLength}), Selects: RuleType,
},
	rule("BLOCKUSER", "USERLIST", ""),
	rule("BLOCKADDR", "ADDRLIST", ""),
	rule("SSLPEERMAP", "SSLPEER", "SSLPEER SSLCERTI ADDRESS"),
	rule("ADDRESSMAP", "ADDRESS", "ADDRESS"),
	rule("USERMAP", "CLNTUSER", "CLNTUSER ADDRESS"),
	rule("QMGRMAP", "QMNAME", "QMNAME ADDRESS"),
)

// Values of AuthorityEntityType.
const (
	EntityPrincipal = 1
	EntityGroup     = 2
)

// Attributes of authority records.
var (
	AuthorityProfile    = row("PROFILE", 3067, Values{Kind: Profile, Max: MaxNameLength}, "", Dormant, "Name or pattern of the objects")
	AuthorityEntity     = row("ENTITY", 3068, longName, "", ReadOnly, "User or group")
	AuthorityEntityType = row("ENTTYPE", 1118, enum([]Choice{{"PRINCIPAL", EntityPrincipal}, {"GROUP", EntityGroup}}), "PRINCIPAL", ReadOnly, "Which of the two it is")
	AuthorityObjectType = row("OBJTYPE", 1016, enum([]Choice{
		{"QUEUE", 1}, {"NAMELIST", 2}, {"PROCESS", 3}, {"QMGR", 5}, {"CHANNEL", 6}, {"AUTHINFO", 7}, {"TOPIC", 8}, {"COMMINFO", 9},
		{"LISTENER", 11}, {"SERVICE", 12}, {"CLNTCONN", 1014}, {"RQMNAME", 1017},
	}), "QUEUE", Dormant, "Type of the objects")
	AuthorityList = row("AUTHLIST", 1115, authorities, "", ReadOnly, "What the entity may do")

	authorities = listOf(32, enum([]Choice{
		{"ALTUSR", 1}, {"BROWSE", 2}, {"CHG", 3}, {"CLR", 4}, {"CONNECT", 5}, {"CRT", 6}, {"DLT", 7}, {"DSP", 8}, {"GET", 9}, {"INQ", 10}, {"PUT", 11},
		{"PASSALL", 12}, {"PASSID", 13}, {"SET", 14}, {"SETALL", 15}, {"SETID", 16}, {"CTRL", 17}, {"CTRLX", 18}, {"PUB", 19}, {"SUB", 20}, {"RESUME", 21},
		{"SYSTEM", 22}, {"NONE", 0}, {"ALL", -1}, {"ALLADM", -2}, {"ALLMQI", -3},
	}))
)

// Authority is the table of an authority record.
var Authority = (&Type{
	Keyword: "AUTHREC", Noun: "authority record", Code: 1022, Key: AuthorityProfile,
	Attributes: []*Attribute{AuthorityEntity, AuthorityEntityType, AuthorityObjectType, AuthorityList},
}).identifiedBy(AuthorityObjectType, AuthorityEntityType, AuthorityEntity)

// Policy is the table of a policy of Advanced Message Security. Sluice cannot
// protect messages, so it refuses to open a queue that has one.
var Policy = &Type{
	Keyword: "POLICY", Noun: "security policy", Code: 1019,
	Key: key("POLICY", 2112, objectName),
	Attributes: []*Attribute{
		row("SIGNALG", 236, enum([]Choice{{"NONE", 0}, {"MD5", 1}, {"SHA1", 2}, {"SHA224", 3}, {"SHA256", 4}, {"SHA384", 5}, {"SHA512", 6}}), "NONE", Dormant, "Algorithm of signatures"),
		row("ENCALG", 237, enum([]Choice{{"NONE", 0}, {"RC2", 1}, {"DES", 2}, {"3DES", 3}, {"AES128", 4}, {"AES256", 5}}), "NONE", Dormant, "Algorithm of encryption"),
		row("SIGNER", 2113, listOf(256, longName), "", Dormant, "Those who may sign"),
		row("RECIP", 2114, listOf(256, longName), "", Dormant, "Those who may read"),
		row("KEYREUSE", 267, integer(1, 9_999_999, Choice{"DISABLED", 0}, Choice{"UNLIMITED", -1}), "DISABLED", Dormant, "Messages that may share a key"),
		row("ENFORCE", 235, Values{Kind: Switch, Choices: []Choice{{"ENFORCE", 0}, {"TOLERATE", 1}}}, "ENFORCE", Dormant, "Whether an unprotected message is refused"),
	},
}
