package mq

import (
	"slices"
	"strings"
)

// A Property is a named value that travels with a message, outside its data.
type Property struct {
	// Name is a plain name for an application's property, which an MQRFH2 holds in
	// the folder usr, and otherwise starts with its folder: "jms.Cid".
	Name string
	// Value is nil, or a bool, int8, int16, int32, int64, float32, float64, string
	// or []byte. A put takes an int for an int64.
	Value any
	// Copy says which messages made from this one inherit the property.
	Copy Copy
	// UserContext makes the property part of the context that PassAllContext passes.
	UserContext bool
}

// Copy holds MQCOPY_ bits. Zero stands for IBM's default, which is all but CopyReply.
type Copy int32

// The kinds of message that can inherit a property.
const (
	CopyAll     Copy = 0x01
	CopyForward Copy = 0x02
	CopyPublish Copy = 0x04
	CopyReply   Copy = 0x08
	CopyReport  Copy = 0x10
	CopyNone    Copy = 0x20 // IBM's is zero
)

// Includes reports whether a message of one kind inherits the property.
func (c Copy) Includes(kind Copy) bool {
	return c&(kind|CopyAll) != 0 || c == 0 && kind != CopyReply
}

// Properties are a message's properties, in order.
type Properties []Property

// Get returns the value of the first property with a name, and whether there is one.
func (p Properties) Get(name string) (value any, found bool) {
	if i := p.index(name); i >= 0 {
		return p[i].Value, true
	}
	return nil, false
}

// Set gives a property a value, and adds the property if it is new.
func (p *Properties) Set(name string, value any) {
	if i := p.index(name); i >= 0 {
		(*p)[i].Value = value
	} else {
		*p = append(*p, Property{Name: PropertyName(name), Value: value})
	}
}

// Delete removes every property with a name.
func (p *Properties) Delete(name string) {
	name = PropertyName(name)
	*p = slices.DeleteFunc(*p, func(property Property) bool { return PropertyName(property.Name) == name })
}

func (p Properties) index(name string) int {
	name = PropertyName(name)
	return slices.IndexFunc(p, func(property Property) bool { return PropertyName(property.Name) == name })
}

// PropertyName returns the one form, of those that IBM MQ allows for a name, that
// a get returns: "usr.qty" is "qty", and "JMSType" is "mcd.Type".
func PropertyName(name string) string {
	if plain, found := strings.CutPrefix(name, "usr."); found && !strings.Contains(plain, ".") && propertySynonyms[plain] == "" {
		return plain
	}
	if (strings.HasPrefix(name, "JMS") || strings.HasPrefix(name, "MQ")) && propertySynonyms[name] != "" {
		return propertySynonyms[name]
	}
	return name
}

var propertySynonyms = map[string]string{
	"JMSCorrelationID": "jms.Cid",
	"JMSDeliveryMode":  "jms.Dlv",
	"JMSDestination":   "jms.Dst",
	"JMSExpiration":    "jms.Exp",
	"JMSPriority":      "jms.Pri",
	"JMSReplyTo":       "jms.Rto",
	"JMSTimestamp":     "jms.Tms",
	"JMSType":          "mcd.Type",
	"JMSXGroupID":      "jms.Gid",
	"JMSXGroupSeq":     "jms.Seq",
	"MQIsRetained":     "mqps.Ret",
	"MQPubLevel":       "mqps.Pbl",
	"MQPubOptions":     "mqps.Pub",
	"MQSubUserData":    "mqps.Sud",
	"MQTopicString":    "mqps.Top",
	"MQPubFormat":      "mqpse.Pfmt",
	"MQPubSeqNum":      "mqpse.Seq",
	"MQPubStrIntData":  "mqpse.Sid",
	"MQPubTime":        "mqpse.Pts",
}
