package format

import (
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

var (
	xmlnscDomain = &xmlDomain{"XMLNSC", xml.Compact}
	xmlnsDomain  = &xmlDomain{"XMLNS", xml.Namespaced}
	// JMSMap and JMSStream are IBM's other names for the XML domain.
	plainXMLDomain  = &xmlDomain{"XML", xml.Plain}
	jmsMapDomain    = &xmlDomain{"JMSMap", xml.Plain}
	jmsStreamDomain = &xmlDomain{"JMSStream", xml.Plain}
)

type xmlDomain struct {
	name    string
	dialect xml.Dialect
}

func (d *xmlDomain) Name() string { return d.name }

func (d *xmlDomain) Parse(folder *tree.Element, data []byte, options Options) error {
	return xml.Parse(folder, data, d.settings(options))
}

func (d *xmlDomain) Write(dst []byte, folder *tree.Element, options Options) ([]byte, error) {
	return xml.Write(dst, folder, d.settings(options))
}

func (d *xmlDomain) settings(options Options) xml.Settings {
	return xml.Settings{
		Dialect: d.dialect, CCSID: options.CCSID, Encoding: options.Encoding,
		Fragment: options.Mode == FolderBitStream, Options: options.XMLNSC,
	}
}
