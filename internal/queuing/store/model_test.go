package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const modelQueues = 3

type modelMessage struct {
	body       string
	priority   int
	backouts   int
	persistent bool
	heldBy     string // the name of a transaction
}

// deleted is the value of a key that a modelWork deletes.
const deleted = "(deleted)"

// modelWork is what a transaction adds when it commits.
type modelWork struct {
	note   string
	puts   [modelQueues][]modelMessage
	values map[string]string
}

// A model is what the store should hold.
type model struct {
	queues   [modelQueues][]modelMessage
	values   map[string]string
	prepared map[string]modelWork
}

func newModel() model { return model{values: map[string]string{}, prepared: map[string]modelWork{}} }

// durable copies the part of the model that survives a restart.
func (m *model) durable() model {
	kept := model{persistentOnly(m.queues), maps.Clone(m.values), maps.Clone(m.prepared)}
	for name, work := range kept.prepared {
		work.puts = persistentOnly(work.puts)
		kept.prepared[name] = work
	}
	return kept
}

func persistentOnly(queues [modelQueues][]modelMessage) (kept [modelQueues][]modelMessage) {
	for q, messages := range queues {
		for _, message := range messages {
			if message.persistent {
				kept[q] = append(kept[q], message)
			}
		}
	}
	return kept
}

func (m *model) commit(name string, work modelWork) {
	for q, messages := range m.queues {
		messages = slices.DeleteFunc(messages, func(message modelMessage) bool { return message.heldBy == name })
		m.queues[q] = append(messages, work.puts[q]...)
		slices.SortStableFunc(m.queues[q], func(a, b modelMessage) int { return cmp.Compare(b.priority, a.priority) })
	}
	maps.Copy(m.values, work.values)
	maps.DeleteFunc(m.values, func(_, value string) bool { return value == deleted })
}

func (m *model) release(name string, backouts int) {
	for _, messages := range m.queues {
		for i := range messages {
			if messages[i].heldBy == name {
				messages[i].heldBy = ""
				messages[i].backouts += backouts
			}
		}
	}
}

// depths counts a queue's messages as the store does when no transaction is open.
func (m *model) depths(q int) (depths Depths) {
	messages := slices.Clone(m.queues[q])
	for _, work := range m.prepared {
		messages = append(messages, work.puts[q]...)
	}
	for _, message := range messages {
		if message.heldBy == "" {
			depths[message.priority]++
		}
	}
	return depths
}

// readModel returns what a store holds that has just been opened.
func readModel(s *Store) (read model, err error) {
	read = newModel()
	holders := map[Token]string{}
	for _, p := range s.Recovered() {
		if read.prepared[p.Name], err = readWork(p, holders); err != nil {
			return read, err
		}
	}
	s.maintenance.Lock() // so that payloads stay where the snapshot says
	defer s.maintenance.Unlock()
	s.mu.Lock()
	frozen := s.state.snapshot()
	s.mu.Unlock()
	for q, queue := range frozen.queues {
		for message := range queue.entries.All() {
			s.mu.Lock()
			payload, err := s.readMessageAndUnlock(message)
			if err != nil {
				return read, err
			}
			found := newModelMessage(message, payload)
			if message.held {
				found.heldBy = cmp.Or(holders[message.token], "nobody")
			}
			read.queues[q] = append(read.queues[q], found)
		}
	}
	for key := range frozen.values {
		value, _, _, err := s.Value(key)
		if err != nil {
			return read, err
		}
		if !strings.HasPrefix(key, preparedPrefix) {
			read.values[key] = string(value)
		}
	}
	return read, nil
}

func newModelMessage(message entry, payload []byte) modelMessage {
	return modelMessage{body: string(payload), priority: message.token.priority(), backouts: int(message.backouts), persistent: true}
}

func readWork(p *Prepared, holders map[Token]string) (modelWork, error) {
	s, work := p.store, modelWork{note: string(p.Note), values: map[string]string{}}
	for _, c := range p.changes {
		switch c.kind {
		case opRemove:
			holders[c.entry.token] = p.Name
		case opSet:
			work.values[c.key] = string(c.payload)
		case opDelete:
			work.values[c.key] = deleted
		default:
			var parts []span
			s.mu.Lock()
			for _, number := range c.bodies() {
				parts = append(parts, s.state.staged[number])
			}
			payload, err := s.readAndUnlock(parts...)
			if err != nil {
				return work, err
			}
			work.puts[c.queue] = append(work.puts[c.queue], newModelMessage(c.entry, payload))
		}
	}
	return work, nil
}
