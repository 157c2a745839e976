package command

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// The profiles that name no object.
const (
	selfProfile  = "self"   // the queue manager
	classProfile = "@class" // the right to create objects of a type
)

// authoritiesOf lists, for each type of object, its authorities for the MQI and for administration.
var authoritiesOf = map[string][2]string{
	"QUEUE":    {"BROWSE GET INQ PUT PASSALL PASSID SET SETALL SETID", "CHG CLR DLT DSP"},
	"QMGR":     {"ALTUSR CONNECT INQ SET SETALL SETID", "CHG DLT DSP CTRL"},
	"TOPIC":    {"PASSALL PASSID SETALL SETID PUB SUB RESUME", "CHG CLR DLT DSP CTRL"},
	"NAMELIST": {"INQ", "CHG DLT DSP"},
	"PROCESS":  {"INQ SET", "CHG DLT DSP"},
	"AUTHINFO": {"INQ", "CHG DLT DSP"},
	"CHANNEL":  {"", "CHG DLT DSP CTRL CTRLX"},
	"CLNTCONN": {"", "CHG DLT DSP"},
	"COMMINFO": {"", "CHG DLT DSP"},
	"LISTENER": {"", "CHG DLT DSP CTRL"},
	"SERVICE":  {"", "CHG DLT DSP CTRL"},
	"RQMNAME":  {"PUT PASSALL PASSID SETALL SETID", ""},
}

// expand returns the single authorities that a parameter stands for.
func (c *call) expand(p *object.Attribute) (words []string) {
	objectType := object.AuthorityObjectType.Format(c.Parameter(object.AuthorityObjectType))
	classes := authoritiesOf[objectType]
	for _, word := range p.Words(c.Parameter(p)) {
		switch word {
		case "NONE":
			word = ""
		case "ALLMQI":
			word = classes[0]
		case "ALLADM":
			word = classes[1]
		case "ALL":
			if word = classes[0] + " " + classes[1]; objectType == "QMGR" {
				word += " SYSTEM"
			}
		}
		words = append(words, strings.Fields(word)...)
	}
	return words
}

// profile returns the command's profile, with the two special ones in one spelling.
func (c *call) profile() string {
	profile := c.Parameter(object.AuthorityProfile).Text
	switch {
	case strings.EqualFold(profile, classProfile):
		return classProfile
	case c.Parameters[object.AuthorityObjectType.Selector].Int == object.Manager.Code && (profile != "" || c.Verb != Display):
		return selfProfile
	}
	return profile
}

// namedRecords returns an empty record for each entity that the command names.
func (c *call) namedRecords() (records []object.Definition, err error) {
	owner := string(c.Verb) + " AUTHREC"
	if _, given := c.Parameters[object.AuthorityObjectType.Selector]; !given {
		return nil, missing(object.AuthorityObjectType, owner)
	}
	if c.profile() == "" {
		return nil, missing(object.AuthorityProfile, owner)
	}
	for i, p := range []*object.Attribute{object.Principals, object.Groups} {
		for _, entity := range c.Parameter(p).List() {
			d := object.Authority.New(c.profile())
			d.Attributes[object.AuthorityObjectType.Selector] = c.Parameter(object.AuthorityObjectType)
			d.Attributes[object.AuthorityEntityType.Selector] = mq.Value{Int: object.EntityPrincipal + int32(i)}
			d.Attributes[object.AuthorityEntity.Selector] = mq.Value{Text: entity}
			records = append(records, d)
		}
	}
	if records == nil {
		return nil, missing(object.Principals, owner+" without GROUP")
	}
	return records, nil
}

func (c *call) setAuthority() error {
	records, err := c.namedRecords()
	if err != nil {
		return err
	}
	granted, revoked, list := c.expand(object.AuthorityAdd), c.expand(object.AuthorityDrop), object.AuthorityList
	if c.Parameter(object.AuthorityAdd).Text+c.Parameter(object.AuthorityDrop).Text == "" {
		return missing(object.AuthorityAdd, "SET AUTHREC without AUTHRMV")
	}
	// AUTHRMV(ALL) with AUTHADD is the usual way to set a record exactly.
	removesAll := slices.Contains(object.AuthorityDrop.Words(c.Parameter(object.AuthorityDrop)), "ALL")
	var changed []object.Definition
	for _, d := range records {
		old, found := c.manager.Object(object.Authority, d.ID())
		words := slices.DeleteFunc(list.Words(old.Attributes[list.Selector]), func(word string) bool {
			return word == "NONE" || removesAll || slices.Contains(revoked, word)
		})
		var value mq.Value
		for _, choice := range list.Choices { // in their order, each once
			if slices.Contains(words, choice.Word) || slices.Contains(granted, choice.Word) {
				value = mq.IntsValue(append(value.Ints(), choice.Value)...)
			}
		}
		if value.Text == "" {
			value = mq.IntsValue(0)
		}
		if d.Attributes[list.Selector] = value; !found || old.Attributes[list.Selector] != value {
			changed = append(changed, d)
		}
	}
	return c.changeRecords(changed, nil)
}

func (c *call) deleteAuthority() error {
	records, err := c.namedRecords()
	if err != nil {
		return err
	}
	for i, d := range records {
		var found bool
		if records[i], found = c.manager.Object(object.Authority, d.ID()); !found {
			return absent(object.Authority, d.Name()).mootIf(len(records) == 1)
		}
	}
	return c.changeRecords(nil, records)
}

// removeAuthorities deletes the records that name a deleted object exactly, so
// that a later object of the same name does not inherit them.
func (c *call) removeAuthorities(deleted object.Definition) error {
	objectType := deleted.Type.Family().Keyword
	if deleted.Type == object.ClientChannel {
		objectType = "CLNTCONN"
	}
	records := slices.Collect(c.cataloged(object.Authority, deleted.Name()+"\n"+objectType+"\n"))
	if records == nil {
		return nil
	}
	return c.changeRecords(nil, records)
}

func (c *call) listAuthorities() iter.Seq2[object.Definition, error] {
	return func(yield func(object.Definition, error) bool) {
		profile, exact := c.profile(), c.Parameter(object.AuthorityMatch).Int&object.MatchExactProfile != 0
		principals, groups := c.Parameter(object.Principals).List(), c.Parameter(object.Groups).List()
		for d := range c.cataloged(c.Type, "") {
			entities := principals
			if d.Attributes[object.AuthorityEntityType.Selector].Int == object.EntityGroup {
				entities = groups
			}
			forEntity := principals == nil && groups == nil || slices.Contains(entities, d.Attributes[object.AuthorityEntity.Selector].Text)
			forProfile := profile == "" || profile == d.Name() || !exact && profileCovers(d.Name(), profile)
			if forEntity && forProfile && !yield(d, nil) {
				return
			}
		}
	}
}

// In a generic profile ? is one character, * is part of one qualifier, and ** is any number of qualifiers.
var profileWildcards = strings.NewReplacer(`\.\*\*`, `(\..*)?`, `\*\*\.`, `(.*\.)?`, `\*\*`, `.*`, `\*`, `[^.]*`, `\?`, `.`)

func profileCovers(profile, name string) bool {
	if !strings.ContainsAny(profile, "*?") {
		return false
	}
	fits, _ := regexp.MatchString("^"+profileWildcards.Replace(regexp.QuoteMeta(profile))+"$", name)
	return fits
}
