package pcf

import (
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// longestPadded keeps a topic string or a selector from being padded to its 10 KB.
const longestPadded = 264

// Attribute returns an object's attribute as a queue manager sends it.
func Attribute(a *object.Attribute, value mq.Value) Parameter {
	width := int(a.Max)
	if width > longestPadded {
		width = 0
	}
	switch id := a.Selector; {
	case id.IsBytes():
		data := value.Bytes()
		return Bytes(id, append(data, make([]byte, max(0, width-len(data)))...))
	case id.IsText() && a.Items > 0:
		return TextList(id, value.List()...).Padded(width)
	case id.IsText():
		return Text(id, value.Text).Padded(width)
	case a.Items > 0:
		return IntList(id, value.Ints()...)
	}
	return Int(a.Selector, value.Int)
}
