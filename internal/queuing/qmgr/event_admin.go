package qmgr

import (
	"maps"
	"slices"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/admin/pcf"
	"github.com/sluicemq/sluice/mq"
)

// The parameters of configuration and command events.
const (
	idEventApplType        mq.Selector = 1010
	idEventOrigin          mq.Selector = 1011
	idObjectType           mq.Selector = 1016
	idCommand              mq.Selector = 1021
	idEventUser            mq.Selector = 3045
	idEventQueueManager    mq.Selector = 3047
	idEventApplIdentity    mq.Selector = 3049
	idEventApplName        mq.Selector = 3050
	idEventApplOrigin      mq.Selector = 3051
	idCommandText          mq.Selector = 3075
	idEventAccountingToken mq.Selector = 7001
	idCommandContext       mq.Selector = 8001
	idCommandData          mq.Selector = 8002

	originSet = 4 // MQEVO_MQSET
)

// An EventOrigin says who gave a command, and how.
type EventOrigin struct {
	User    string
	Origin  int32          // MQEVO_
	Message *mq.Descriptor // of the command, if it came as a message
}

func (m *Manager) originParameters(o EventOrigin) pcf.Parameters {
	parameters := pcf.Parameters{
		pcf.Text(idEventUser, o.User).Padded(userIDLength), pcf.Int(idEventOrigin, o.Origin), nameParameter(idEventQueueManager, m.name),
	}
	if d := o.Message; d != nil {
		parameters = append(parameters,
			pcf.Bytes(idEventAccountingToken, d.AccountingToken[:]), pcf.Text(idEventApplIdentity, d.ApplIdentity).Padded(len(d.AccountingToken)),
			pcf.Int(idEventApplType, d.PutApplType), pcf.Text(idEventApplName, d.PutApplName).Padded(applNameLength),
			pcf.Text(idEventApplOrigin, d.ApplOrigin))
	}
	return parameters
}

// ConfigurationEvent reports, if CONFIGEV says so, that an object has been created
// (before is nil), deleted (after is nil) or changed.
func (m *Manager) ConfigurationEvent(origin EventOrigin, t *object.Type, name string, before, after mq.Attributes) {
	switchedOff := t == object.Manager && before[mq.AttrConfigurationEvent].Int != 0
	if !m.reports(mq.AttrConfigurationEvent) && !switchedOff {
		return
	}
	temporary := before[mq.AttrDefinitionType].Int == mq.TemporaryDynamic && before[mq.AttrQueueType].Int == mq.QueueLocal
	if t.Family() == object.Queue && (temporary || name == configurationEvents.queue) {
		return
	}
	switch {
	case before == nil:
		m.objectEvent(mq.EventCreateObject, origin, t, name, after)
	case after == nil:
		m.objectEvent(mq.EventDeleteObject, origin, t, name, before)
	default:
		m.objectEvent(mq.EventChangeObject, origin, t, name, before, after)
	}
}

// RefreshEvent reports an object as it is, if CONFIGEV says so.
func (m *Manager) RefreshEvent(origin EventOrigin, t *object.Type, name string, attributes mq.Attributes) {
	if m.reports(mq.AttrConfigurationEvent) {
		m.objectEvent(mq.EventRefreshObject, origin, t, name, attributes)
	}
}

// objectEvent gives each version of an object a message.
func (m *Manager) objectEvent(reason mq.Reason, origin EventOrigin, t *object.Type, name string, versions ...mq.Attributes) {
	var parts []pcf.Message
	for _, attributes := range versions {
		parameters := append(m.originParameters(origin), pcf.Int(idObjectType, t.Family().Code), pcf.Attribute(t.Key, mq.Value{Text: name}))
		attributes = maps.Clone(attributes)
		// A definition has no counts, and its name has been given.
		for _, selector := range []mq.Selector{t.Key.Selector, mq.AttrCurrentDepth, mq.AttrOpenInputCount, mq.AttrOpenOutputCount} {
			delete(attributes, selector)
		}
		parts = append(parts, pcf.Message{Reason: reason, Parameters: append(parameters, attributeParameters(t, attributes)...)})
	}
	m.emit(configurationEvents, parts...)
}

// attributeParameters gives attributes in the order of their ids, with passwords masked.
// What t has no row for, or all if t is nil, takes its form from its id.
func attributeParameters(t *object.Type, attributes mq.Attributes) (parameters pcf.Parameters) {
	for _, selector := range slices.Sorted(maps.Keys(attributes)) {
		a, value := &object.Attribute{Selector: selector}, attributes[selector]
		if t != nil && t.Family().Selected(selector) != nil {
			a = t.Family().Selected(selector)
		}
		if a.Secret && value.Text != "" {
			value.Text = object.Mask
		}
		parameters = append(parameters, pcf.Attribute(a, value))
	}
	return parameters
}

// A CommandRun is a command that has succeeded.
type CommandRun struct {
	Code        int32 // MQCMD_
	Display     bool  // it changed nothing
	WasReported bool  // ReportsCommands was true before it, so that switching CMDEV off is seen

	// It came as MQSC, whose passwords the caller has masked, or else as PCF.
	MQSC       string
	Type       *object.Type // that Parameters describe
	Parameters mq.Attributes
}

// ReportsCommands says whether CMDEV is on.
func (m *Manager) ReportsCommands() bool { return m.reports(mq.AttrCommandEvent) }

// CommandEvent reports a command, if CMDEV says so.
func (m *Manager) CommandEvent(origin EventOrigin, run CommandRun) {
	if control := m.limit(mq.AttrCommandEvent); control == 0 && !run.WasReported || control == mq.CommandEventNoDisplay && run.Display {
		return
	}
	reason, data := mq.EventCommandMQSC, pcf.Parameters{pcf.Text(idCommandText, run.MQSC)}
	if run.MQSC == "" {
		reason, data = mq.EventCommandPCF, attributeParameters(run.Type, run.Parameters)
	}
	context := append(m.originParameters(origin), pcf.Int(idCommand, run.Code))
	m.emit(commandEvents, pcf.Message{Reason: reason, Parameters: pcf.Parameters{
		pcf.Group(idCommandContext, context...), pcf.Group(idCommandData, data...),
	}})
}
