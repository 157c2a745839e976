package topic

import (
	"slices"
	"strings"
)

// A node is a radix tree. Only the first byte of its label may be # or *. Below the
// root, a node that has no value has at least one child.
type node[V any] struct {
	label    string
	initials []byte // of the children's labels, in order; so wildcards come last
	children []*node[V]
	value    V
	set      bool

	// Most nodes have one child, and few have more initials than fit here. That saves
	// up to two cache misses a node, which are most of what a match costs in a large tree.
	fewInitials [15]byte
	firstChild  [1]*node[V]
}

func (n *node[V]) adopt(i int, child *node[V]) {
	if n.children == nil {
		n.initials, n.children = n.fewInitials[:0], n.firstChild[:0]
	}
	n.initials, n.children = slices.Insert(n.initials, i, child.label[0]), slices.Insert(n.children, i, child)
	if cap(n.children) > len(n.firstChild) {
		clear(n.firstChild[:])
	}
}

func (n *node[V]) child(initial byte) *node[V] {
	if i, found := slices.BinarySearch(n.initials, initial); found {
		return n.children[i]
	}
	return nil
}

// toward returns the child whose label key starts with, or nil.
func (n *node[V]) toward(key string) *node[V] {
	if key == "" {
		return nil
	}
	if child := n.child(key[0]); child != nil && strings.HasPrefix(key, child.label) {
		return child
	}
	return nil
}

// find returns the node that holds a value at key, or nil.
func (n *node[V]) find(key string) *node[V] {
	for key != "" {
		if n = n.toward(key); n == nil {
			return nil
		}
		key = key[len(n.label):]
	}
	if !n.set {
		return nil
	}
	return n
}

// make returns the node at key, which the caller must give a value.
func (n *node[V]) make(key string) *node[V] {
	for key != "" {
		i, found := slices.BinarySearch(n.initials, key[0])
		if !found {
			end := 1
			for end < len(key) && !isRun(key[end]) {
				end++
			}
			n.adopt(i, &node[V]{label: key[:end]})
		}
		child := n.children[i]
		shared := 1
		for shared < min(len(key), len(child.label)) && key[shared] == child.label[shared] {
			shared++
		}
		if shared < len(child.label) {
			n.children[i], child.label = &node[V]{label: key[:shared]}, child.label[shared:]
			n.children[i].adopt(0, child)
		}
		n, key = n.children[i], key[shared:]
	}
	return n
}

// remove drops the value at key, with the nodes that only it needed.
func (n *node[V]) remove(key string) {
	if key == "" {
		var none V
		n.value, n.set = none, false
		return
	}
	child := n.toward(key)
	if child == nil {
		return
	}
	child.remove(key[len(child.label):])
	i, _ := slices.BinarySearch(n.initials, key[0])
	switch {
	case child.set:
	case len(child.children) == 0:
		n.initials = slices.Delete(n.initials, i, i+1)
		n.children = slices.Delete(n.children, i, i+1)
	case len(child.children) == 1 && !isRun(child.initials[0]):
		n.children[i] = child.children[0]
		n.children[i].label = child.label + n.children[i].label
	}
}

// each yields the values of n and below. Key is n's own.
func (n *node[V]) each(key []byte, yield func(string, V) bool) bool {
	if n.set && !yield(string(key[:len(key)-1]), n.value) {
		return false
	}
	for _, child := range n.children {
		if !child.each(append(key, child.label...), yield) {
			return false
		}
	}
	return true
}
