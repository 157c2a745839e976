package pcf

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/sluicemq/sluice/mq"
)

const bigEndian = 273

var everyType = Message{
	Type: TypeEvent, Version: 3, Command: 44, SequenceNumber: 2, NotLast: true, CompletionCode: Warning, Reason: mq.ErrQueueFull,
	Parameters: Parameters{
		Int(3, -7), Int64(747, 1<<40), IntList(1002, 1, 2, 3), {Type: TypeInt64List, ID: 748, Ints: []int64{-1, 1 << 33}},
		Text(2016, "Zürich"), TextList(2020, "AB", "CD"), TextList(2020), Bytes(7006, []byte{0, 0xff, 3}),
		Int(3, 5).Filter(4), Text(2013, "pay*").Filter(18), Bytes(7006, []byte{1}).Filter(2),
		Group(8001, Int(1, 1), Group(8002, Text(2016, ""))),
	},
}

func TestEveryTypeSurvivesEachEncoding(t *testing.T) {
	for _, in := range [][2]int32{{mq.EncodingNative, 1208}, {bigEndian, 819}, {785, 37}, {mq.EncodingNative, 1200}} {
		native, err := everyType.NewMessage(FormatEvent)
		if err != nil {
			t.Fatal(err)
		}
		data, err := Convert(native.Body, native.Encoding, native.CCSID, in[0], in[1])
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Read(data, in[0], in[1]); err != nil || !reflect.DeepEqual(got, everyType) {
			t.Errorf("in %v: got %+v, %v", in, got, err)
		}
	}
}

func TestLayout(t *testing.T) {
	m := Message{Type: TypeCommand, Command: 13, Parameters: Parameters{
		Text(2016, "PAY").Padded(5), TextList(2020, "A", "BC"), Int64(747, 2), Text(2013, "x").Filter(18), Group(8001, Int(20, 1)),
	}}
	want := `00000001 00000024 00000003 0000000d 00000001 00000001 00000000 00000000 00000005
		00000004 0000001c 000007e0 00000025 00000005 d7c1e840 40000000
		00000006 0000001c 000007e4 00000025 00000002 00000002 c140c2c3
		00000017 00000018 000002eb 00000000 00000000 00000002
		0000000e 0000001c 000007dd 00000012 00000025 00000001 a7000000
		00000014 00000010 00001f41 00000001 00000003 00000010 00000014 00000001`
	data, err := m.Append(nil, bigEndian, 37)
	if got := hex.EncodeToString(data); err != nil || got != strings.Join(strings.Fields(want), "") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFaultsHaveTheirOwnReasons(t *testing.T) {
	header := func(count int32) []int32 { return []int32{1, 36, 1, 13, 1, 1, 0, 0, count} }
	nested := header(1)
	for range MaxNesting + 1 {
		nested = append(nested, 20, 16, 8001, 1)
	}
	for _, c := range []struct {
		want  mq.Reason
		words []int32
	}{
		{mq.ErrCommandMessageLength, header(0)[:8]},
		{mq.ErrCommandMessageLength, header(1)},
		{mq.ErrCommandMessageLength, append(header(0), 0)},
		{mq.ErrCFHLength, []int32{1, 40, 1, 13, 1, 1, 0, 0, 0}},
		{mq.ErrCFHVersion, []int32{1, 36, 4, 13, 1, 1, 0, 0, 0}},
		{mq.ErrCFHControl, []int32{1, 36, 1, 13, 1, 2, 0, 0, 0}},
		{mq.ErrCFHParameterCount, header(-1)},
		{mq.ErrStructureType, append(header(1), 99, 16, 1, 1)},
		{mq.ErrCFINLength, append(header(1), 3, 20, 1, 1, 1)},
		{mq.ErrCFSTLength, append(header(1), 4, 16, 2016, 0)},
		{mq.ErrCFSTLength, append(header(1), 4, 400, 2016, 0, 0)},
		{mq.ErrCFSTStringLength, append(header(1), 4, 24, 2016, 0, 5, 0)},
		{mq.ErrCommandCCSID, append(header(1), 4, 20, 2016, 9, 0)},
		{mq.ErrCFILLength, append(header(1), 5, 20, 1002, 2, 1)},
		{mq.ErrCFILCount, append(header(1), 5, 16, 1002, -1)},
		{mq.ErrCFSLCount, append(header(1), 6, 24, 2020, 0, 1<<30, 0)},
		{mq.ErrCFGRParameterCount, nested},
	} {
		data, _ := binary.Append(nil, binary.BigEndian, c.words)
		if _, err := Read(data, bigEndian, 1208); !errors.Is(err, c.want) {
			t.Errorf("%v: got %v, want %v", c.words, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	seed, _ := everyType.Append(nil, bigEndian, 1208)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := Convert(data, bigEndian, 1208, mq.EncodingNative, 1208)
		if err != nil {
			return
		}
		if twice, err := Convert(once, mq.EncodingNative, 1208, mq.EncodingNative, 1208); err != nil || !bytes.Equal(once, twice) {
			t.Fatalf("%x was rewritten as %x, %v", once, twice, err)
		}
	})
}
