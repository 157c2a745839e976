package header

import (
	"slices"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

// keptBuffer is the most memory that a writer keeps between messages.
const keptBuffer = 1 << 20

// isBody tells a body from a header of any transport. A writer leaves out the
// headers of other transports than its own.
func isBody(folder *tree.Element) bool { return !Is(folder.Parser()) && !isInChain(folder) }

// bodyOf returns the last body of a message, or nil. A flow may have made a header after it.
func bodyOf(root *tree.Element) *tree.Element {
	folder := root.LastChild()
	for folder != nil && !isBody(folder) {
		folder = folder.PreviousSibling()
	}
	return folder
}

type bodyWriter struct {
	buffer []byte
	// newContentType says that the flow has changed it in Properties, which changes a MIME body.
	newContentType bool
}

// write returns the bytes of a message's body, or of all its bodies in a row.
func (w *bodyWriter) write(root *tree.Element, options format.Options) (data []byte, err error) {
	for folder := root.FirstChild(); folder != nil; folder = folder.NextSibling() {
		if !isBody(folder) {
			continue
		}
		if len(data) == 0 {
			data, err = w.writeFolder(folder, options)
		} else {
			var more []byte
			more, err = new(bodyWriter).writeFolder(folder, options)
			data = append(slices.Clip(data), more...)
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (w *bodyWriter) writeFolder(folder *tree.Element, options format.Options) ([]byte, error) {
	source := folder.Source()
	switch s := source.(type) {
	case *labelledBody:
		return s.Data, nil
	case *sealed:
		if options.CCSID != s.content.CCSID || options.Encoding != s.content.Encoding {
			return nil, s.refusal()
		}
		return s.data, nil
	}
	if w.newContentType && folder.Parser() == "MIME" {
		return format.MIME{}.Write(nil, folder, options)
	}
	data, err := format.Write(w.buffer, folder, options)
	if source == nil && cap(data) <= keptBuffer { // with a source, data may be the input's own bytes
		w.buffer = data
	}
	return data, err
}
