package endtoend

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluicemq/sluice/mq"
)

// A model is a queue manager with no disk, no index and no concurrency: lists of
// messages, and the rules of the MQI in their plainest form.
type model struct {
	queues                     map[string][]modelMessage // each in delivery order
	delayed                    []modelPut                // in the order in which they fall due
	units                      map[string]modelUnit      // by connection or by XID
	subscriptions              map[string]int            // the number of each, by its name, which is also its queue's
	retained                   map[string]modelMessage   // by topic
	arrivals, lastSubscription int
}

type modelMessage struct {
	number      int // unique, but for the copies of a publication
	size        int
	priority    int32
	persistent  bool
	correlation byte
	red         bool      // it has the property that the selector looks for
	deadline    time.Time // zero if it never expires

	arrival  int
	backouts int32
	heldBy   string
}

// A modelPut is for a queue, or to be retained on a topic.
type modelPut struct {
	queue, topic string
	due          time.Time
	message      modelMessage
	// The subscriptions after this one are given a retained publication when it commits.
	lastSubscription int
}

type modelUnit struct {
	puts []modelPut
	// An XA branch is prepared, and then perhaps decided by an administrator.
	prepared, recovered bool
	decision            mq.XACode
}

func newModel() *model {
	return &model{
		queues: map[string][]modelMessage{}, units: map[string]modelUnit{},
		subscriptions: map[string]int{}, retained: map[string]modelMessage{},
	}
}

func (m modelMessage) expired() bool { return !m.deadline.IsZero() && !time.Now().Before(m.deadline) }

func (m modelMessage) compare(other modelMessage) int {
	return cmp.Or(cmp.Compare(other.priority, m.priority), cmp.Compare(m.arrival, other.arrival))
}

func (m modelMessage) body() []byte {
	label := fmt.Sprintf("<%d>", m.number)
	return []byte(strings.Repeat(label, 1+m.size/len(label)))
}

// afterRestart returns a copy of what a restart keeps.
func (m *model) afterRestart() *model {
	kept := newModel()
	kept.subscriptions, kept.arrivals, kept.lastSubscription = maps.Clone(m.subscriptions), m.arrivals, m.lastSubscription
	lost := func(put modelPut) bool { return !put.message.persistent }
	kept.delayed = slices.DeleteFunc(slices.Clone(m.delayed), lost)
	for name, unit := range m.units {
		if unit.puts = slices.DeleteFunc(slices.Clone(unit.puts), lost); unit.prepared {
			unit.recovered = true
			kept.units[name] = unit
		}
	}
	for queue, messages := range m.queues {
		for _, message := range messages {
			if !m.units[message.heldBy].prepared {
				message.heldBy = ""
			}
			if message.persistent {
				kept.queues[queue] = append(kept.queues[queue], message)
			}
		}
	}
	for topic, message := range m.retained {
		if message.persistent {
			kept.retained[topic] = message
		}
	}
	return kept
}

// put adds to a unit of work, or with no unit takes effect at once.
func (m *model) put(unit string, puts ...modelPut) {
	if unit != "" {
		m.units[unit] = modelUnit{puts: append(m.units[unit].puts, puts...)}
		return
	}
	for _, put := range puts {
		switch {
		case put.topic != "":
			m.retained[put.topic] = put.message
		case put.due.After(time.Now()):
			m.delayed = append(m.delayed, put)
			slices.SortStableFunc(m.delayed, func(a, b modelPut) int { return a.due.Compare(b.due) })
		default:
			m.arrivals++
			put.message.arrival = m.arrivals
			m.queues[put.queue] = append(m.queues[put.queue], put.message)
			slices.SortFunc(m.queues[put.queue], modelMessage.compare)
		}
	}
	for _, put := range puts {
		if put.topic != "" && m.retained[put.topic] == put.message {
			m.put("", m.copies(put.topic, put.message, put.lastSubscription)...)
		}
	}
}

// copies returns a publication's puts for the subscriptions that are newer than one.
func (m *model) copies(topic string, message modelMessage, after int) (puts []modelPut) {
	for _, name := range slices.Sorted(maps.Keys(m.subscriptions)) {
		if m.subscriptions[name] > after && subscribes(modelSubscriptions[name], topic) {
			puts = append(puts, modelPut{queue: name, message: message})
		}
	}
	return puts
}

func (m *model) deliverDue() {
	for len(m.delayed) > 0 && !m.delayed[0].due.After(time.Now()) {
		m.put("", m.delayed[0])
		m.delayed = m.delayed[1:]
	}
}

// find returns the place of the first available message that passes, or -1.
func (m *model) find(queue string, passes func(modelMessage) bool) int {
	return slices.IndexFunc(m.queues[queue], func(message modelMessage) bool {
		return message.heldBy == "" && !message.expired() && passes(message)
	})
}

func (m *model) take(unit, queue string, place int) {
	if unit == "" {
		m.queues[queue] = slices.Delete(m.queues[queue], place, place+1)
		return
	}
	m.queues[queue][place].heldBy = unit
	m.put(unit)
}

func (m *model) holds(unit string) bool {
	for _, messages := range m.queues {
		if slices.ContainsFunc(messages, func(message modelMessage) bool { return message.heldBy == unit }) {
			return true
		}
	}
	return false
}

// end commits a unit of work, or backs it out.
func (m *model) end(unit string, commit bool) {
	for queue, messages := range m.queues {
		for i := range messages {
			if messages[i].heldBy == unit && !commit {
				messages[i].heldBy = ""
				messages[i].backouts++
			}
		}
		m.queues[queue] = slices.DeleteFunc(messages, func(message modelMessage) bool { return message.heldBy == unit })
	}
	if commit {
		m.put("", m.units[unit].puts...)
	}
	delete(m.units, unit)
}

// depth is CURDEPTH, for a queue whose messages do not expire.
func (m *model) depth(queue string) (depth int32) {
	for _, message := range m.queues[queue] {
		if message.heldBy == "" {
			depth++
		}
	}
	for _, unit := range m.units {
		for _, put := range unit.puts {
			if put.queue == queue {
				depth++
			}
		}
	}
	return depth
}

// subscribes knows the wildcard # only at the end of a pattern.
func subscribes(pattern, topic string) bool {
	stem, generic := strings.CutSuffix(pattern, "#")
	return topic == pattern || generic && strings.HasPrefix(topic, stem)
}

// A view is all that an application can learn of a queue manager that has just
// started: lists of messages, and other facts, each under a heading.
type view map[string][]string

func (v view) add(heading string, fact any) { v[heading] = append(v[heading], fmt.Sprint(fact)) }

// differences is empty if the views are equal.
func (v view) differences(want view) (text string) {
	both := maps.Clone(v)
	maps.Copy(both, want)
	for _, heading := range slices.Sorted(maps.Keys(both)) {
		if !slices.Equal(v[heading], want[heading]) {
			text += fmt.Sprintf("%s has\n\t%s\nand not\n\t%s\n", heading, strings.Join(v[heading], "\n\t"), strings.Join(want[heading], "\n\t"))
		}
	}
	return text
}

func (m modelMessage) String() string {
	return describe(m.body(), m.priority, m.persistent, m.backouts, m.red)
}

func describe(body []byte, priority int32, persistent bool, backouts int32, red bool) string {
	return fmt.Sprintf("%.8s (%d bytes, CRC %08x, priority %d, persistent %t, backouts %d, red %t)",
		body, len(body), crc32.ChecksumIEEE(body), priority, persistent, backouts, red)
}

func (m *model) view() view {
	v := view{}
	for _, queue := range modelQueues {
		for _, message := range m.queues[queue] {
			if message.heldBy == "" && !message.expired() {
				v.add(queue, message)
			}
		}
		if queue != expiringQueue {
			v.add("depth of "+queue, m.depth(queue))
		}
	}
	v.add("delayed", len(m.delayed))
	for name, unit := range m.units {
		v.add("branch "+name, unit.decision != 0)
	}
	for name := range m.subscriptions {
		v.add("subscription "+name, true)
	}
	for topic, message := range m.retained {
		v.add("retained on "+topic, message)
	}
	return v
}
