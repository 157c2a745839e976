package wire

import (
	"fmt"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// A property has its value as text, or null, and its type by the MQRFH2's name for
// it: JSON's own types cannot tell an i4 from an i8, or hold either exactly.
type property struct {
	Name        string  `json:"name"`
	Type        string  `json:"type,omitzero"`
	Value       *string `json:"value"`
	Copy        mq.Copy `json:"copy,omitzero"`
	UserContext bool    `json:"userContext,omitzero"`
}

func marshalProperties(properties mq.Properties) (written []property, err error) {
	for _, p := range properties {
		w := property{Name: p.Name, Copy: p.Copy, UserContext: p.UserContext}
		if p.Value != nil {
			w.Value = new(string)
			if w.Type, *w.Value, err = mqheader.FormatValue(p.Value); err != nil {
				return nil, fmt.Errorf("the property %.60q: %w", p.Name, err)
			}
		}
		written = append(written, w)
	}
	return written, nil
}

func unmarshalProperties(written []property) (properties mq.Properties, err error) {
	for _, w := range written {
		p := mq.Property{Name: w.Name, Copy: w.Copy, UserContext: w.UserContext}
		if w.Value != nil {
			if p.Value, err = mqheader.ParseValue(w.Type, *w.Value); err != nil {
				return nil, fmt.Errorf("the property %.60q: %w", p.Name, err)
			}
		}
		properties = append(properties, p)
	}
	return properties, nil
}

// sameProperty takes byte strings to differ, since their owner may have changed them in place.
func sameProperty(a, b mq.Property) bool {
	_, isBytes := a.Value.([]byte)
	return !isBytes && a == b
}
