package format

import "github.com/sluicemq/sluice/internal/broker/format/xml"

var xmlnscDomain = &textDomain{"XMLNSC", xml.Parse, xml.Write}
