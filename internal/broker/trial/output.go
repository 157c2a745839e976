package trial

import (
	"strings"

	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/mxml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// Forms are the ways to show an Output.
var Forms = []string{"body", "tree", recorded}

// Show returns the body as MQOutput would write it, a line for each
// field of the four trees, or a recording of them.
func (o Output) Show(form string) (data []byte, err error) {
	defer tree.Catch(&err)
	switch form {
	case "tree":
		return []byte(strings.Join(mxml.List(o.Assembly), "\n")), nil
	case recorded:
		return mxml.Write(o.Assembly)
	}
	var writer header.MQWriter
	_, err = writer.Write(o.Message, o.origin)
	return writer.Body(), err
}
