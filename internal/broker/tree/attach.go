package tree

import "github.com/sluicemq/sluice/internal/broker/bip"

// A Place is a position relative to an element.
type Place uint8

// The places where an element can be attached.
const (
	LastChild Place = iota
	FirstChild
	NextSibling
	PreviousSibling
)

// Attach moves subtree, with all that is below it, to a place relative to e.
// References into it stay valid. If it throws, nothing has moved.
func (e *Element) Attach(subtree *Element, place Place) {
	parent := e
	if place == NextSibling || place == PreviousSibling {
		parent = e.parent
	}
	switch {
	case e.deleted || subtree.deleted:
		refuseAttach(subtree, "it, or the field to attach it to, has been deleted")
	case e.arena != subtree.arena:
		refuseAttach(subtree, "a field cannot move between a message and a shared variable; copy it with SET")
	case parent == nil:
		refuseAttach(subtree, "the root of a tree has no siblings")
	case subtree.contains(e):
		refuseAttach(subtree, "a field cannot be attached to itself, or to a field below it")
	}
	parent.willChange()
	checkDepth(int(parent.depth) + 1 + subtree.height())
	subtree.Detach()
	subtree.settle(parent.depth + 1)
	switch place {
	case LastChild:
		parent.link(parent.LastChild(), subtree)
	case FirstChild:
		parent.link(nil, subtree)
	case NextSibling:
		parent.link(e, subtree)
	case PreviousSibling:
		parent.link(e.previous, subtree)
	}
}

func refuseAttach(subtree *Element, reason string) {
	Throw(bip.New(bip.BadField, "the field %q cannot be attached: %s", subtree.name, reason))
}

// height counts the levels that are built below e. The rest are checked when they are.
func (e *Element) height() int {
	e.keep()
	height := 0
	for c := e.first; c != nil; c = c.next {
		height = max(height, 1+c.height())
	}
	return height
}

// settle gives a subtree its new depth. Under new ancestors it is not known to be private.
func (e *Element) settle(depth uint16) {
	e.recharge()
	e.depth, e.epoch = depth, 0
	for c := e.first; c != nil; c = c.next {
		c.settle(depth + 1)
	}
}
