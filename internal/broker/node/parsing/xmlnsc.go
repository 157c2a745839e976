package parsing

import (
	"github.com/sluicemq/sluice/internal/broker/flow"
	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/xml"
	"github.com/sluicemq/sluice/internal/broker/tree"
)

const (
	useForXMLNS    = "parserXmlnscUseForXmlnsDomain"
	retainMixed    = "parserXmlnscMixedContentRetainMode"
	retainComments = "parserXmlnscCommentsRetainMode"
	retainPIs      = "parserXmlnscProcessingInstructionsRetainMode"
)

func xmlnscProperties() []flow.Property {
	flag := []string{"false", "true", "no", "yes"} // older Toolkits write the last two
	retain := func(name, what string) flow.Property {
		return flow.Property{Name: name, Default: "none", Values: []string{"none", "all"}, Doc: "Whether XMLNSC keeps " + what + "."}
	}
	return []flow.Property{
		{Name: useForXMLNS, Default: "false", Values: flag, Doc: "Parses a body of the domain XMLNS as XMLNSC, under that name."},
		{
			Name: "parserXmlnscBuildTreeUsingXMLSchema", Default: "false", Values: flag,
			Doc: "Has no effect, since messages are not validated: all values are CHARACTER.",
		},
		retain(retainMixed, "the text between child elements"),
		retain(retainComments, "comments"),
		retain(retainPIs, "processing instructions"),
	}
}

type xmlnscOptions struct {
	xml.Options
	forXMLNS bool
}

func xmlnscOptionsOf(s flow.Settings) xmlnscOptions {
	return xmlnscOptions{
		Options: xml.Options{
			RetainMixedContent:           s.Text(retainMixed) == "all",
			RetainComments:               s.Text(retainComments) == "all",
			RetainProcessingInstructions: s.Text(retainPIs) == "all",
		},
		forXMLNS: s.Bool(useForXMLNS) || s.Text(useForXMLNS) == "yes",
	}
}

// apply changes an unparsed body. It may be a header that chose its domain, so only now is that known.
func (o xmlnscOptions) apply(folder *tree.Element) {
	unparsed, ok := folder.Source().(*format.Body)
	if !ok {
		return
	}
	body := *unparsed
	if body.Options.XMLNSC = o.Options; o.forXMLNS && body.Domain.Name() == "XMLNS" {
		body.Domain, _ = format.Lookup("XMLNSC")
		folder.SetIdentity(folder.Type(), "", "XMLNSC")
		folder.SetParser("XMLNSC")
	}
	folder.SetSource(&body)
}
