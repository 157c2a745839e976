package qmgr

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// Properties are put in two ways: typed, beside the data, or as folders of an MQRFH2
// within it. Each is stored as it came, so a put parses nothing, and an MQRFH2 comes
// back byte for byte unless a reader asks for another form. A header or a folder
// that cannot be read is data, and holds no properties.

// headersOf takes a message's data apart, as far as it can be read.
func headersOf(message *mq.Message) mqheader.Chain {
	chain, _ := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)
	return chain
}

// propertiesOf returns all of a message's properties.
func propertiesOf(message *mq.Message) mq.Properties {
	if !mqheader.IsHeader(message.Format) {
		return message.Properties
	}
	headers := *message
	headers.Body = message.Body[:len(message.Body)-len(headersOf(message).Body)]
	_ = mqheader.ExtractProperties(&headers) // it takes all that it can read
	return headers.Properties
}

// forJMS reports whether a message has a property in a folder that applications
// knew before there were properties.
func forJMS(message *mq.Message) bool {
	known := func(folder string) bool {
		return folder == "usr" || folder == "jms" || folder == "mcd" || folder == "mqext"
	}
	for _, p := range message.Properties {
		if folder, _, hasFolder := strings.Cut(mq.PropertyName(p.Name), "."); !hasFolder || known(folder) {
			return true
		}
	}
	return slices.ContainsFunc(headersOf(message).Links, func(link mqheader.Link) bool {
		if link.Self.Format != mq.FormatRFH2 {
			return false
		}
		header, _ := link.RFH2()
		return slices.ContainsFunc(header.Folders, func(text string) bool { return known(mqheader.FolderTag(text).Name) })
	})
}

// present gives a message's properties the form that mode names, which may not be
// PropertiesAsQueue. It replaces the body and the properties, and changes neither in
// place. If it fails, the properties are all in message.Properties.
func present(message *mq.Message, mode mq.PropertyMode) error {
	if mode == mq.PropertiesCompatible {
		if mode = mq.PropertiesNone; forJMS(message) {
			mode = mq.PropertiesInRFH2
		}
	}
	if mode == mq.PropertiesAsPut || mode == mq.PropertiesInRFH2 && len(message.Properties) == 0 {
		return nil
	}
	_ = mqheader.ExtractProperties(message) // it takes all that it can read
	switch mode {
	case mq.PropertiesInRFH2:
		return mqheader.InsertProperties(message)
	case mq.PropertiesNone:
		message.Properties = nil
	}
	return nil
}
