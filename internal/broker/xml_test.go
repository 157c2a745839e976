package broker_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/internal/broker"
	"github.com/sluicemq/sluice/internal/broker/project"
)

// xmlFlow rewrites the messages of IN with ESQL. The rows go inside its input node.
func xmlFlow(properties, rows, esql string) project.Bundle {
	bundle := app("App", `
		in MQInput queueName="IN" `+properties+` ROWS
		work Compute : SET OutputRoot = InputRoot; `+esql+`
		out MQOutput queueName="OUT"
		failed MQOutput queueName="OTHER"
		in.out > work
		in.failure > failed
		work.out > out`)
	flow := &bundle.Projects[0].Files[1]
	flow.Data = bytes.Replace(flow.Data, []byte("ROWS/>"), []byte(">"+rows+"</nodes>"), 1)
	return bundle
}

func TestXMLNSCOptionsOfAnInputNode(t *testing.T) {
	const xmlnsc = `messageDomainProperty="XMLNSC" `
	for _, c := range []struct{ properties, rows, want string }{
		{xmlnsc, "", `<a xmlns:p="u"><p:b><c/></p:b><n>1</n></a>`},
		{xmlnsc + `parserXmlnscMixedContentRetainMode="all"`, "", `<a xmlns:p="u">t<p:b> <c/></p:b><n>1</n></a>`},
		{xmlnsc + `parserXmlnscCommentsRetainMode="all"`, "", `<a xmlns:p="u"><!--c--><p:b><c/></p:b><n>1</n></a>`},
		{xmlnsc + `parserXmlnscProcessingInstructionsRetainMode="all"`, "", `<a xmlns:p="u"><?p i?><p:b><c/></p:b><n>1</n></a>`},
		{`messageDomainProperty="XMLNS" parserXmlnscUseForXmlnsDomain="true"`, "", `<a xmlns:p="u"><p:b><c/></p:b><n>1</n></a>`},
		{
			xmlnsc, `<parserXmlnscOpaqueElements elements="//q:b&#xA;"/><nsMappingTable nsPrefix="q" namespace="u"/>`,
			`<a xmlns:p="u"><p:b> <c></c></p:b><n>1</n></a>`,
		},
	} {
		scenario(t, func(s *server) {
			s.start(xmlFlow(c.properties, c.rows, `SET OutputRoot.XMLNSC.a.n = 1;`))
			s.put("IN", `<a xmlns:p="u">t<!--c--><?p i?><p:b> <c></c></p:b></a>`)
			s.expect("OUT", c.want)
		})
	}
}

func TestOpaqueElementsThatAreRefused(t *testing.T) {
	for rows, want := range map[string]string{
		`<parserXmlnscOpaqueElements elements="//a/b"/>`: "write //name or //prefix:name",
		`<parserXmlnscOpaqueElements elements="//q:b"/>`: "not in the node's namespace settings",
		`<parserXmlnscOpaqueElements other="//b"/>`:      "not supported in this form",
	} {
		scenario(t, func(s *server) {
			_, err := broker.Start(s.Context(), broker.Config{Connect: s.manager.Connect}, xmlFlow("", rows, ""))
			if err == nil || !strings.Contains(err.Error(), want) {
				s.Errorf("%s: got %v", rows, err)
			}
		})
	}
}

func TestHostileXMLFailsAndTheFlowGoesOn(t *testing.T) {
	bomb := `<!DOCTYPE a [<!ENTITY x "ha">`
	for name := "x"; len(name) < 12; name += "x" {
		bomb += `<!ENTITY ` + name + `x "` + strings.Repeat("&"+name+";", 10) + `">`
	}
	hostile := []string{
		bomb + `]><a>&xxxxxxxxxxxx;</a>`, strings.Repeat("<a>", 5000),
		`<!DOCTYPE a [<!ENTITY e SYSTEM "xml_test.go">]><a>&e;</a>`,
	}
	scenario(t, func(s *server) {
		s.start(xmlFlow(`messageDomainProperty="XMLNSC" validateTiming="complete"`, "", ""))
		s.put("IN", append(hostile, "<sound/>")...)
		s.expect("OTHER", hostile...)
		s.expect("OUT", "<sound/>")
	})
}
