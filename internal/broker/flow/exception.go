package flow

import (
	"errors"

	"github.com/sluicemq/sluice/internal/broker/bip"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
)

// A nodeError marks the exceptions below it as having arisen in one node.
type nodeError struct {
	node *Node
	err  error
}

func (e *nodeError) Error() string { return e.err.Error() }
func (e *nodeError) Unwrap() error { return e.err }

func failedIn(node *Node, cause error) error {
	return &nodeError{node, bip.New(bip.NodeFailed, "error in node '%s'", node.Label).Because(cause)}
}

// characterInsert is IBM's number for an insert that is text.
const characterInsert = 5

// appendException adds a chain of exceptions to an ExceptionList, in IBM's shape:
// each cause is the last child of the exception that it caused.
func appendException(parent *tree.Element, node *Node, err error) {
	for err != nil {
		switch e := err.(type) { //nolint:errorlint // each link of the chain is looked at in turn
		case *nodeError:
			node, err = e.node, e.err
		case *bip.Exception:
			text := e.Text
			if _, nested := errors.AsType[*bip.Exception](e.Cause); nested || e.Cause == nil {
				err = e.Cause
			} else { // flows look for the innermost number, so keep it innermost
				text, err = text+": "+e.Cause.Error(), nil
			}
			parent = appendEntry(parent, node, e, text)
		default:
			if inner, ok := errors.AsType[*bip.Exception](err); ok {
				err = inner
			} else {
				err = bip.New(bip.NodeFailed, "%v", err)
			}
		}
	}
}

func appendEntry(parent *tree.Element, node *Node, e *bip.Exception, text string) *tree.Element {
	at := e.Position
	if at == (finding.Position{}) {
		at = node.Position
	}
	entry := parent.AppendFolder(string(e.Kind))
	entry.AppendField("File", tree.Character(at.File))
	entry.AppendField("Line", tree.Integer(int64(at.Line)))
	entry.AppendField("Function", tree.Character(node.Spec.Name))
	entry.AppendField("Type", tree.Character(node.Spec.Type+"Node"))
	entry.AppendField("Name", tree.Character(node.id))
	entry.AppendField("Label", tree.Character(node.Label))
	entry.AppendField("Catalog", tree.Character(e.Catalog))
	entry.AppendField("Severity", tree.Integer(int64(e.Severity)))
	entry.AppendField("Number", tree.Integer(int64(e.Number)))
	entry.AppendField("Text", tree.Character(text))
	for _, text := range e.Inserts {
		insert := entry.AppendFolder("Insert")
		insert.AppendField("Type", tree.Integer(characterInsert))
		insert.AppendField("Text", tree.Character(text))
	}
	return entry
}
