package header_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

func TestNewCICSHeader(t *testing.T) {
	root, origin := read(fullMessage(), "XMLNSC")
	set(root, "MQCIH", "TransactionId", tree.Character("PAY1"))
	set(root, "MQCIH", "CodedCharSetId", tree.Integer(500))
	out := write(t, root, origin)
	const opening = "\xc3\xc9\xc8\x40\x00\x00\x00\x02\x00\x00\x00\xb4"
	if out.Format != "MQCICS" || out.CCSID != 500 || string(out.Body[:12]) != opening || string(out.Body[124:128]) != "\xd7\xc1\xe8\xf1" ||
		string(out.Body[180:]) != "\x4c\x81\x6e\x51\x4c\x61\x81\x6e" {
		t.Fatalf("got %s %d %x", out.Format, out.CCSID, out.Body)
	}
	again, _ := read(out, "XMLNSC")
	got := again.Child("MQCIH").Dump()
	for _, want := range []string{
		`[Format="MQSTR   " Version=2 Encoding=273 CodedCharSetId=500 Flags=0`, "UOWControl=273 GetWaitInterval=-2 LinkType=1 OutputDataLength=-1",
		`Facility=X'0000000000000000' Function="    "`, `TransactionId="PAY1"`, "Reserved4=0]",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is missing from %s", want, got)
		}
	}
}

// withIMS returns a message as an application makes it, with zeros in the reserved fields.
func withIMS() *mq.Message {
	message := fullMessage()
	message.Format, message.CCSID = "MQIMS", 819
	message.Body = fmt.Appendf(nil, "IIH \x00\x00\x00\x01\x00\x00\x00\x54%sMQSTR   \x00\x00\x00\x00%-32s%s 1C <a>\xe9</a>",
		make([]byte, 8), "LTERM", make([]byte, 16))
	return message
}

func TestBridgeHeaderSharesTheEncodingOfItsBody(t *testing.T) {
	in := withIMS()
	root, origin := read(in, "XMLNSC")
	want := `MQIIH[Format="MQSTR   " Version=1 Encoding=273 CodedCharSetId=819 Flags=0 LTermOverride="LTERM   " MFSMapName="        " ` +
		`ReplyToFormat="        " Authenticator="        " TranInstanceId=X'00000000000000000000000000000000' TranState=" " CommitMode="1" SecurityScope="C" Reserved=" "]`
	if got := root.Child("MQIIH").Dump(); got != want || root.LastChild().Child("a").Value().Text() != "é" {
		t.Errorf("got  %s\nwant %s", root.Dump(), want)
	}
	if out := write(t, root, origin); out.Descriptor != in.Descriptor || !bytes.Equal(out.Body, in.Body) {
		t.Errorf("passing it on gave %+v", out)
	}
	set(root, "Properties", "CodedCharSetId", tree.Integer(37))
	out := write(t, root, origin)
	if again, _ := read(out, "XMLNSC"); out.CCSID != 37 || again.Child("MQIIH").Dump() != strings.Replace(want, "819", "37", 1) ||
		again.LastChild().Child("a").Value().Text() != "é" {
		t.Errorf("converting it gave %d %x", out.CCSID, out.Body)
	}
}

func TestUnwritableBridgeHeaders(t *testing.T) {
	for want, change := range map[string][2]string{
		"no Version 3": {"Version", "3"}, "does not fit in 4 bytes": {"Function", "éééé"}, "has no field": {"Transid", "a"},
		"CCSID 1200": {"CodedCharSetId", "1200"},
	} {
		root, origin := read(fullMessage(), "BLOB")
		set(root, "MQCIH", change[0], tree.Character(change[1]))
		if _, err := new(header.MQWriter).Write(root, origin); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
}

func TestHeaderIsEncodedAsTheOneBeforeItSays(t *testing.T) {
	root, origin := read(withFolders(t, "<usr><a>é</a></usr>"), "JSON")
	set(root, "MQMD", "CodedCharSetId", tree.Integer(819))
	set(root, "MQMD", "Encoding", tree.Integer(546))
	out := write(t, root, origin)
	if chain := walk(t, out); !bytes.HasPrefix(out.Body, []byte("RFH \x02")) || out.CCSID != 819 || chain.Content != mqheader.Native(mq.FormatString) {
		t.Errorf("got %+v", out)
	}

	set(root, "MQMD", "CodedCharSetId", tree.Integer(1200)) // no header can be in it
	if out := write(t, root, origin); out.CCSID != 1208 || foldersOf(t, out)[0] != "<usr><a>é</a></usr>" {
		t.Errorf("got %+v", out)
	}
}

func TestTransmissionHeaderIsPartOfTheBody(t *testing.T) {
	in := fullMessage()
	in.Format, in.Body = mqheader.FormatTransmission, []byte("XQH")
	if root, _ := read(in, "BLOB"); root.LastChild().Dump() != `BLOB[UnknownParserName="MQXMIT" BLOB=X'585148']` {
		t.Errorf("got %s", root.LastChild().Dump())
	}
}

// Whatever headers a flow adds, changes or drops, and in whatever code pages, the next flow reads the same.
func TestChainsSurviveWritingAndParsing(t *testing.T) {
	marks := map[string]string{"MQRFH2": "Flags", "MQDLH": "Reason", "MQCIH": "ReturnCode", "MQIIH": "Flags"}
	kind := rapid.SampledFrom([]string{"MQRFH2", "MQDLH", "MQCIH", "MQIIH"})
	ccsid, encoding := rapid.SampledFrom([]int64{1208, 819, 500, 1141}), rapid.SampledFrom([]int64{273, 546, 785})
	summary := func(root *tree.Element) (text string) {
		for folder := root.FirstChild(); folder != nil; folder = folder.NextSibling() {
			text += folder.Name() + " " + folder.Child(marks[folder.Name()]).Value().String() + " "
		}
		return text + root.LastChild().Child("a").Value().String()
	}
	rapid.Check(t, func(t *rapid.T) {
		root, origin := read(fullMessage(), "XMLNSC")
		for range 4 {
			for range rapid.IntRange(0, 3).Draw(t, "changes") {
				var folders []*tree.Element
				for folder := root.FirstChild(); folder != root.LastChild(); folder = folder.NextSibling() {
					folders = append(folders, folder)
				}
				i := rapid.IntRange(0, len(folders)-1).Draw(t, "folder")
				switch change := rapid.IntRange(0, 3).Draw(t, "change"); {
				case change == 0 && i >= 1:
					added := folders[i].InsertAfter(tree.TypeName, "", kind.Draw(t, "kind"), tree.Value{})
					added.AppendField(marks[added.Name()], tree.Integer(int64(rapid.Int32().Draw(t, "mark"))))
				case change == 1 && i >= 2:
					folders[i].Delete()
				case change == 2:
					folders[i].Folder("CodedCharSetId").SetValue(tree.Integer(ccsid.Draw(t, "CCSID")))
				default:
					folders[i].Folder("Encoding").SetValue(tree.Integer(encoding.Draw(t, "encoding")))
				}
			}
			want := summary(root)
			root, origin = read(write(t, root, origin), "XMLNSC")
			if got, format := summary(root), root.LastChild().PreviousSibling().Child("Format").Value().Text(); got != want || format != "MQSTR   " {
				t.Fatalf("got  %s of format %s\nwant %s", got, format, want)
			}
		}
	})
}
