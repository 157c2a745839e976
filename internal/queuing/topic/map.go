package topic

import (
	"iter"
	"strings"
)

// A Map holds values at topic strings. The zero Map is empty.
type Map[V any] struct {
	root node[V]
}

// Get returns the value at exactly topic.
func (m *Map[V]) Get(topic string) (value V, found bool) {
	if n := m.root.find(topic + "/"); n != nil {
		return n.value, true
	}
	return value, false
}

// Set puts value at topic.
func (m *Map[V]) Set(topic string, value V) {
	n := m.root.make(topic + "/")
	n.value, n.set = value, true
}

// Delete removes the value at topic, if there is one.
func (m *Map[V]) Delete(topic string) { m.root.remove(topic + "/") }

// Above yields the values at topic's ancestors from the top down, and then its own.
func (m *Map[V]) Above(topic string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		if len(m.root.children) == 0 {
			return
		}
		key, depth := topic+"/", 0
		for n := m.root.toward(key); n != nil; n = n.toward(key[depth:]) {
			if depth += len(n.label); n.set && !yield(topic[:depth-1], n.value) {
				return
			}
		}
	}
}

// Below yields the values at topic and under it, each before those under it.
// Everything is below "".
func (m *Map[V]) Below(topic string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		prefix := topic + "/"
		if topic == "" {
			prefix = ""
		}
		var key []byte
		n := &m.root
		for len(key) < len(prefix) {
			if n = n.child(prefix[len(key)]); n == nil {
				return
			}
			key = append(key, n.label...)
		}
		if strings.HasPrefix(string(key), prefix) {
			n.each(key, yield)
		}
	}
}
