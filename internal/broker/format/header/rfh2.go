package header

import (
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

// IBM's two parsers of an MQRFH2 differ in the memory they take. Here they differ in name alone.
const (
	rfh2Folder        = "MQRFH2"
	compactRFH2Folder = "MQRFH2C"
)

func rfh2Fields(h *mqheader.RFH2) []field {
	format, encoding, ccsid := contentFields(&h.Next)
	return []field{
		constant("Version", tree.Integer(2)), format, encoding, ccsid,
		integer("Flags", &h.Flags), integer("NameValueCCSID", &h.NameValueCCSID),
	}
}

func fillRFH2(folder *tree.Element, l mqheader.Link) error {
	h, err := l.RFH2()
	if err != nil {
		return err
	}
	if err := appendFields(folder, rfh2Fields(&h)); err != nil {
		return err
	}
	for _, text := range h.Folders {
		if text != "" {
			appendRFH2Folder(folder, text)
		}
	}
	return nil
}

func writeRFH2(folder *tree.Element, self, next mqheader.Content) (mqheader.Link, error) {
	h := mqheader.RFH2{Next: next}
	fields := slices.Concat(rfh2Fields(&h), computed)
	for child := folder.FirstChild(); child != nil; child = child.NextSibling() {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == child.Name() })
		if err := checkSpelling(child, fields); err != nil {
			return mqheader.Link{}, err
		}
		if i < 0 || child.Source() != nil || child.FirstChild() != nil {
			h.Folders = append(h.Folders, rfh2FolderText(child))
		} else if err := fields[i].read(child); err != nil {
			return mqheader.Link{}, err
		}
	}
	return h.Link(self.Encoding, self.CCSID)
}

// rfh2Values returns the values in an MQRFH2's first folder of a name. Another header has none.
func rfh2Values(l mqheader.Link, name string) (map[string]string, error) {
	if l.Self.Format != mq.FormatRFH2 {
		return nil, nil
	}
	h, err := l.RFH2()
	i := indexOfFolder(h, name)
	if err != nil || i < 0 {
		return nil, err
	}
	folder, err := mqheader.ParseFolder(h.Folders[i])
	values := map[string]string{}
	for _, child := range slices.Backward(folder.Children) {
		values[child.Name] = child.Text
	}
	return values, err
}

func indexOfFolder(h mqheader.RFH2, name string) int {
	return slices.IndexFunc(h.Folders, func(text string) bool { return mqheader.FolderTag(text).Name == name })
}

// msds are the values of mcd.Msd that are not their domain's name. Those with no
// domain leave the choice to the input node.
var msds = map[string]string{
	"jms_map": "JMSMap", "jms_stream": "JMSStream", "none": "BLOB",
	"jms_text": "", "jms_bytes": "", "jms_object": "", "jms_none": "",
}

// domainNamed returns the domain that an Msd asks for, which may be unknown, or "".
func domainNamed(msd string) string {
	if domain, ok := msds[strings.ToLower(msd)]; ok {
		return domain
	}
	for _, domain := range format.Names() {
		if strings.EqualFold(domain, msd) {
			return domain
		}
	}
	return msd
}

// withMsd returns a header whose Msd is left from the input as it must be before a body
// in the given domain. Otherwise the next reader would misparse the body.
func withMsd(l mqheader.Link, left, domain string) (mqheader.Link, error) {
	if mcd, _ := rfh2Values(l, "mcd"); mcd["Msd"] != left { // one that cannot be read says nothing
		return l, nil
	}
	name := strings.ToLower(domain)
	for msd, named := range msds {
		if named == domain {
			name = msd
		}
	}
	h, _ := l.RFH2() // both have just been read
	text := &h.Folders[indexOfFolder(h, "mcd")]
	mcd, _ := mqheader.ParseFolder(*text)
	mcd.Children[slices.IndexFunc(mcd.Children, func(e mqheader.Element) bool { return e.Name == "Msd" })].Text = name
	*text = mcd.String()
	return h.Link(l.Self.Encoding, l.Self.CCSID)
}
