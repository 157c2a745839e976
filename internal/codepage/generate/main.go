// Command generate writes tables.zip, by asking ICU's uconv about every byte and
// pair of bytes of each code page. table.go describes what it writes.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
)

var (
	singleByte = []int{
		// EBCDIC
		37, 273, 277, 278, 280, 284, 285, 290, 297, 420, 424, 500, 838, 870, 871, 875, 918, 1025, 1026, 1047, 1097,
		1112, 1122, 1123, 1130, 1132, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149,
		1153, 1154, 1155, 1156, 1157, 1158, 1160, 1164, 4971, 5123, 8482, 12712, 16804,
		// ISO 8859
		813, 819, 912, 913, 914, 915, 916, 920, 921, 923, 1089, 4909, 5012, 9005,
		// Windows
		1162, 5346, 5347, 5348, 5349, 5350, 5354, 9447, 9448, 9449,
		// PC and others
		437, 720, 737, 775, 850, 852, 855, 857, 858, 860, 861, 862, 863, 864, 865, 866, 869, 874, 878, 1051, 1168,
		1275,
	}
	shiftCoded = []int{930, 933, 935, 937, 939, 1364, 1371, 1388, 1390, 1399}
)

const (
	shiftOut, shiftIn = 0x0e, 0x0f

	// separator keeps the answers of one run of uconv apart. Its bytes are in no pair.
	separator = "\r\n"
)

func main() {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, ccsid := range slices.Concat(singleByte, shiftCoded) {
		converter := "ibm-" + strconv.Itoa(ccsid)
		if ccsid == 1275 {
			converter = "macintosh"
		}
		entry, err := w.CreateHeader(&zip.FileHeader{Name: strconv.Itoa(ccsid), Comment: converter, Method: zip.Deflate})
		check(err)
		_, err = entry.Write(table(converter, slices.Contains(shiftCoded, ccsid)))
		check(err)
	}
	check(w.Close())
	check(os.WriteFile("tables.zip", archive.Bytes(), 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func table(converter string, shifted bool) (table []byte) {
	codes, sequences := candidates(shifted)
	encodedSeparator := uconv("utf-8", converter, []byte(separator))
	texts := bytes.Split(uconv(converter, "utf-8", bytes.Join(sequences, encodedSeparator)), []byte(separator))
	again := bytes.Split(uconv("utf-8", converter, bytes.Join(texts, []byte(separator))), encodedSeparator)
	if len(texts) != len(codes) || len(again) != len(codes) {
		log.Fatalf("%s: %d codes gave %d texts, and those %d codes", converter, len(codes), len(texts), len(again))
	}
	lastCode, lastRune := 0, rune(0)
	for i, code := range codes {
		runes := bytes.Runes(texts[i])
		if len(runes) == 0 {
			continue
		}
		head := uint64(code-lastCode) << 2
		if !bytes.Equal(again[i], sequences[i]) {
			head |= 1
		}
		if len(runes) > 1 {
			head |= 2
		}
		table = binary.AppendUvarint(table, head)
		for _, r := range runes {
			table, lastRune = binary.AppendVarint(table, int64(r-lastRune)), r
		}
		lastCode = code
	}
	return table
}

// candidates returns each code that a page may have, and the bytes that spell it.
func candidates(shifted bool) (codes []int, sequences [][]byte) {
	for code := range 1 << 16 {
		high, low := byte(code>>8), byte(code)
		switch {
		case high == 0 && (!shifted || low != shiftOut && low != shiftIn):
			codes, sequences = append(codes, code), append(sequences, []byte{low})
		case shifted && (code == 0x4040 || min(high, low) > 0x40 && max(high, low) < 0xff):
			codes, sequences = append(codes, code), append(sequences, []byte{shiftOut, high, low, shiftIn})
		}
	}
	return codes, sequences
}

// uconv leaves out what it cannot convert.
func uconv(from, to string, input []byte) []byte {
	command := exec.Command("uconv", "--callback", "skip", "--no-fallback", "-f", from, "-t", to)
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		check(fmt.Errorf("uconv from %s to %s: %w", from, to, err))
	}
	return output
}
