package qmgr

import (
	"slices"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// Properties are put in two ways: typed, beside the data, or as folders of an MQRFH2
// within it. Each is stored as it came, so a put parses nothing, and an MQRFH2 comes
// back byte for byte unless a reader asks for another form. A header or a folder
// that cannot be read is data, and holds no properties.

// propertiesOf returns all of a message's properties.
func propertiesOf(message *mq.Message) mq.Properties {
	if !mqheader.IsHeader(message.Format) {
		return message.Properties
	}
	_, fromFolders, _ := withoutFolders(message)
	return merged(message.Properties, fromFolders)
}

// withoutFolders takes the folders of properties out of a message's headers, and
// says whether there were any. An MQRFH2 that held nothing else goes too.
func withoutFolders(message *mq.Message) (chain mqheader.Chain, properties mq.Properties, found bool) {
	chain, _ = mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)
	links := chain.Links
	chain.Links = nil
	for _, link := range links {
		header, isRFH2 := rfh2Of(link)
		folders := len(header.Folders)
		var taken mq.Properties
		header.Folders = slices.DeleteFunc(header.Folders, func(text string) (holds bool) {
			taken, holds = readFolder(taken, text)
			return holds
		})
		if isRFH2 && len(header.Folders) < folders {
			rest, err := header.Link(link.Self.Encoding, link.Self.CCSID)
			if err == nil {
				link, properties, found = rest, append(properties, taken...), true
			}
			if len(header.Folders) == 0 && err == nil {
				continue
			}
		}
		chain.Links = append(chain.Links, link)
	}
	return chain, properties, found
}

func rfh2Of(link mqheader.Link) (mqheader.RFH2, bool) {
	if link.Self.Format == mq.FormatRFH2 {
		if header, err := link.RFH2(); err == nil {
			return header, true
		}
	}
	return mqheader.RFH2{}, false
}

// forJMS reports whether a message has a property in a folder that applications
// knew before there were properties.
func forJMS(message *mq.Message) bool {
	known := func(folder string) bool {
		return folder == "usr" || folder == "jms" || folder == "mcd" || folder == "mqext"
	}
	if slices.ContainsFunc(message.Properties, func(p mq.Property) bool { return known(pathOf(p.Name)[0]) }) {
		return true
	}
	chain, _ := mqheader.Walk(mqheader.ContentOf(&message.Descriptor), message.Body)
	return slices.ContainsFunc(chain.Links, func(link mqheader.Link) bool {
		header, _ := rfh2Of(link)
		return slices.ContainsFunc(header.Folders, func(text string) bool { return known(mqheader.FolderTag(text).Name) })
	})
}

// present gives a message's properties the form that mode names, which may not be
// PropertiesAsQueue. It replaces the body and the properties, and changes neither in
// place. If it fails, the message is as it was.
func present(message *mq.Message, mode mq.PropertyMode) error {
	if mode == mq.PropertiesAsPut || len(message.Properties) == 0 && !mqheader.IsHeader(message.Format) {
		return nil
	}
	if mode == mq.PropertiesCompatible {
		if mode = mq.PropertiesNone; forJMS(message) {
			mode = mq.PropertiesInRFH2
		}
	}
	if mode == mq.PropertiesInRFH2 && len(message.Properties) == 0 {
		return nil
	}
	chain, fromFolders, changed := withoutFolders(message)
	all := merged(message.Properties, fromFolders)
	if mode == mq.PropertiesInRFH2 {
		if err := addFolders(&chain, writeFolders(all)); err != nil {
			return err
		}
		changed = true
	}
	if changed {
		if err := chain.StoreIn(message); err != nil {
			return err
		}
	}
	if message.Properties = nil; mode == mq.PropertiesApart {
		message.Properties = all
	}
	return nil
}

// addFolders puts folders in the MQRFH2 that follows the queue manager's own headers, or in a new one there.
func addFolders(chain *mqheader.Chain, folders []string) error {
	at := slices.IndexFunc(chain.Links, func(link mqheader.Link) bool {
		format := link.Self.Format
		return format != mqheader.FormatTransmission && format != mqheader.FormatExtension && format != mq.FormatDeadLetter
	})
	next := chain.Content
	if at < 0 {
		at = len(chain.Links)
	} else if header, isRFH2 := rfh2Of(chain.Links[at]); isRFH2 {
		header.Folders = append(folders, header.Folders...)
		link, err := header.Link(chain.Links[at].Self.Encoding, chain.Links[at].Self.CCSID)
		chain.Links[at] = link
		return err
	} else {
		next = chain.Links[at].Self
	}
	header := mqheader.RFH2{Next: next, Folders: folders}
	link, err := header.Link(next.Encoding, next.CCSID)
	if err != nil { // the data's code page or encoding is not one that a header can have
		link, err = header.Link(mq.EncodingNative, mq.CCSIDUTF8)
	}
	chain.Links = slices.Insert(chain.Links, at, link)
	return err
}
