package mqheader

// The property a.b.c is the element c, in the group b, in the folder a; a name
// with no dot is in the folder usr. Whatever a folder holds that no property can
// (a name with a dot, a value that is not of its type) stays in the folder, so
// taking properties out and putting them back loses nothing.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/mq"
)

// These folders hold properties without saying content='properties'.
var propertyFolders = []string{"usr", "jms", "mcd", "mqext", "mq", "mq_usr", "mqps", "mqpse", "mqtt", "sib", "sib_usr", "sib_context"}

// JMS clients and queue managers write these with no dt attribute.
var impliedTypes = map[string]string{
	"jms.Dlv": "i4", "jms.Pri": "i4", "jms.Seq": "i4", "jms.Exp": "i8", "jms.Tms": "i8", "mqext.Dlt": "i8", "mqext.Dly": "i8",
	"mqps.Pbl": "i4", "mqps.Pub": "i4", "mqps.Ret": "boolean", "mqpse.Seq": "i8",
}

var copyWords = []struct {
	word string
	bit  mq.Copy
}{
	{"all", mq.CopyAll}, {"forward", mq.CopyForward}, {"publish", mq.CopyPublish}, {"reply", mq.CopyReply},
	{"report", mq.CopyReport}, {"none", mq.CopyNone}, {"default", mq.CopyForward | mq.CopyPublish | mq.CopyReport},
}

// HoldsProperties reports whether a folder, or its FolderTag, is one of properties.
func (e *Element) HoldsProperties() bool {
	return slices.Contains(propertyFolders, e.Name) || e.Attribute("content") == "properties"
}

// ExtractProperties moves the properties in the message's MQRFH2 headers to the
// end of its Properties, unless it has one of that name, and drops a header that
// is left empty. It writes to none of the message's slices. A header or folder
// that cannot be read stays as it is; the rest is still done, and the error says why.
func ExtractProperties(message *mq.Message) error {
	if !IsHeader(ContentOf(&message.Descriptor).Format) {
		return nil
	}
	chain, problem := Walk(ContentOf(&message.Descriptor), message.Body)
	var found mq.Properties
	var kept []Link
	changed := false
	for _, l := range chain.Links {
		if l.Self.Format != mq.FormatRFH2 {
			kept = append(kept, l)
			continue
		}
		h, err := l.RFH2()
		var rest []string
		if err == nil {
			rest, err = takeFromFolders(h.Folders, &found)
		} else {
			rest = h.Folders
		}
		problem = cmp.Or(problem, err)
		if !slices.Equal(rest, h.Folders) {
			if h.Folders, changed = rest, true; len(rest) == 0 {
				continue
			}
			if l, err = h.Link(l.Self.Encoding, l.Self.CCSID); err != nil {
				return err
			}
		}
		kept = append(kept, l)
	}
	if !changed {
		return problem
	}
	chain.Links = kept
	if err := chain.StoreIn(message); err != nil {
		return err
	}
	own := map[string]bool{}
	for _, p := range message.Properties {
		own[mq.PropertyName(p.Name)] = true
	}
	message.Properties = slices.Concat(message.Properties, slices.DeleteFunc(found, func(p mq.Property) bool { return own[p.Name] }))
	return problem
}

// takeFromFolders returns what is left of the folders.
func takeFromFolders(folders []string, into *mq.Properties) (rest []string, problem error) {
	for _, text := range folders {
		if tag := FolderTag(text); tag.Name != "" && !tag.HoldsProperties() || text == "" {
			rest = append(rest, text)
			continue
		}
		folder, err := ParseFolder(text)
		if problem = cmp.Or(problem, err); err != nil || !isNamePart(folder.Name) || strings.Trim(folder.Text, folderSpace) != "" {
			rest = append(rest, text)
		} else if folder.take(folder.Name, into); len(folder.Children) > 0 {
			rest = append(rest, folder.String())
		}
	}
	return rest, problem
}

// take removes the properties from a folder or group.
func (e *Element) take(path string, into *mq.Properties) {
	var rest []Element
	for _, child := range e.Children {
		name := path + "." + child.Name
		switch {
		case !isNamePart(child.Name) || len(name) > maxPropertyName || len(*into) >= MaxProperties:
		case len(child.Children) > 0:
			if child.take(name, into); len(child.Children) == 0 {
				continue
			}
		default:
			if p, err := child.property(mq.PropertyName(name)); err == nil {
				*into = append(*into, p)
				continue
			}
		}
		rest = append(rest, child)
	}
	e.Children = rest
}

const maxPropertyName = 4095

// MaxProperties is the most that are taken from a message's headers; the rest stay there.
// Each name repeats those of its groups, so without a limit they could dwarf the message.
const MaxProperties = 10_000

func isNamePart(part string) bool {
	return part != "" && !strings.ContainsAny(part, notInNames+".:\x00")
}

func (e *Element) property(name string) (p mq.Property, err error) {
	p = mq.Property{Name: name, UserContext: e.Attribute("context") == "user"}
	for word := range strings.SplitSeq(e.Attribute("copy"), ",") {
		for _, c := range copyWords {
			if strings.TrimSpace(word) == c.word {
				p.Copy |= c.bit
			}
		}
	}
	if p.Value, err = e.Value(); p.Value != nil && e.Attribute("dt") == "" {
		p.Value, err = ParseValue(impliedTypes[name], e.Text)
	}
	return p, err
}

// InsertProperties is the inverse of ExtractProperties. The MQRFH2 goes after any
// MQDLH, MQXQH, MQMDE and MQRFH, and is merged with one that is there.
func InsertProperties(message *mq.Message) error {
	if len(message.Properties) == 0 {
		return nil
	}
	chain, _ := Walk(ContentOf(&message.Descriptor), message.Body) // what cannot be read counts as the body
	at := slices.IndexFunc(chain.Links, func(l Link) bool {
		return !slices.Contains([]string{mq.FormatDeadLetter, FormatTransmission, FormatExtension, FormatRFH}, l.Self.Format)
	})
	h := RFH2{Next: chain.Content}
	if at < 0 {
		at = len(chain.Links)
	} else {
		h.Next = chain.Links[at].Self
	}
	self := h.Next
	if at < len(chain.Links) {
		if existing, err := chain.Links[at].RFH2(); err == nil {
			h, chain.Links = existing, slices.Delete(chain.Links, at, at+1)
		}
	}
	if rfh2Shape.writer(self, nil).err != nil { // the body's code page is none for a header
		self.CCSID = mq.CCSIDUTF8
	}
	var err error
	if h.Folders, err = addToFolders(h.Folders, message.Properties); err != nil {
		return err
	}
	l, err := h.Link(self.Encoding, self.CCSID)
	if err != nil {
		return err
	}
	chain.Links = slices.Insert(chain.Links, at, l)
	if err = chain.StoreIn(message); err == nil {
		message.Properties = nil
	}
	return err
}

func addToFolders(folders []string, properties mq.Properties) ([]string, error) {
	var root Element
	groups := map[string]int{} // by path, the place among its parent's children
	for _, p := range properties {
		name := mq.PropertyName(p.Name)
		leaf, err := elementOf(name, p)
		if err != nil {
			return nil, err
		}
		if !strings.Contains(name, ".") {
			name = "usr." + name
		}
		parts := strings.Split(name, ".")
		if len(parts) > MaxNesting || slices.ContainsFunc(parts, func(part string) bool { return !isNamePart(part) }) {
			return nil, mq.Errorf(mq.ErrPropertyName, "the property %.60q has a name that an MQRFH2 cannot hold", p.Name)
		}
		parent, end := &root, 0
		for _, part := range parts[:len(parts)-1] {
			end += len(part) + 1
			if _, exists := groups[name[:end]]; !exists {
				groups[name[:end]] = len(parent.Children)
				parent.Children = append(parent.Children, Element{Name: part})
			}
			parent = &parent.Children[groups[name[:end]]]
		}
		leaf.Name = parts[len(parts)-1]
		parent.Children = append(parent.Children, leaf)
	}

	// Readers look only at the first folder of a name, so one that is there is added to.
	var rest []string
	for _, text := range folders {
		if i, added := groups[FolderTag(text).Name+"."]; added {
			if old, err := ParseFolder(text); err == nil && old.HoldsProperties() && old.Text == "" {
				root.Children[i].Children = append(root.Children[i].Children, old.Children...)
				continue
			}
		}
		rest = append(rest, text)
	}
	folders = nil
	for _, folder := range root.Children {
		if !folder.HoldsProperties() {
			folder.Attributes = []Pair{{"content", "properties"}}
		}
		folders = append(folders, folder.String())
	}
	return append(folders, rest...), nil
}

func elementOf(name string, p mq.Property) (e Element, err error) {
	var dataType string
	if p.Value == nil {
		e.Attributes = []Pair{{"xsi:nil", "true"}}
	} else if dataType, e.Text, err = FormatValue(p.Value); dataType != cmp.Or(impliedTypes[name], "string") {
		e.Attributes = []Pair{{"dt", dataType}}
	}
	var words []string
	for _, c := range copyWords[:len(copyWords)-1] {
		if p.Copy&c.bit != 0 {
			words = append(words, c.word)
		}
	}
	if len(words) > 0 {
		e.Attributes = append(e.Attributes, Pair{"copy", strings.Join(words, ",")})
	}
	if p.UserContext {
		e.Attributes = append(e.Attributes, Pair{"context", "user"})
	}
	return e, err
}
