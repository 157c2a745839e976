package mqheader

import (
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// FormatPairs returns pairs that came from an MQRFH as its NameValueString.
func FormatPairs(pairs []Pair) string {
	link, err := RFH{Pairs: pairs}.Link(mq.EncodingNative, mq.CCSIDUTF8)
	if err != nil {
		return ""
	}
	return strings.TrimRight(string(link.Data[rfhLength:]), " ")
}

// ParsePairs is the inverse of FormatPairs.
func ParsePairs(text string) ([]Pair, error) {
	link, err := writeLink(&RFH{text: text}, FormatRFH, mq.EncodingNative, mq.CCSIDUTF8)
	if err != nil {
		return nil, err
	}
	header, err := link.RFH()
	return header.Pairs, err
}
