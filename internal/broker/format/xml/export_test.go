package xml

import "github.com/sluicemq/sluice/internal/broker/tree"

// ParseInParts reads a small document as a large one is read.
func ParseInParts(folder *tree.Element, text string, s Settings, batch, record int) error {
	return parse(folder, text, s, &sizes{batch: batch, record: record})
}
