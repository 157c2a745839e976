package trial

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/broker/format"
	"github.com/sluicemq/sluice/internal/broker/format/header"
	"github.com/sluicemq/sluice/internal/broker/mxml"
	"github.com/sluicemq/sluice/internal/broker/tree"
	"github.com/sluicemq/sluice/internal/finding"
	"github.com/sluicemq/sluice/mq"
)

func readFile(name string, limit int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(name, file, limit)
}

func readAll(name string, r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is longer than the limit of %d bytes", name, limit)
	}
	return data, err
}

// An Input says where a message comes from.
type Input struct {
	File     string // "" for an empty message, and "-" for Standard
	Standard io.Reader
	Domain   string // by default the file's extension decides
	CCSID    int32  // 0 if nobody has stated one
}

const recorded = "mxml"

var domainOfExtension = map[string]string{".xml": "XMLNSC", ".json": "JSON", ".mxml": recorded}

// Read returns a recorded assembly, or a body as MQInput would give it.
func (in Input) Read() (assembly tree.Assembly, err error) {
	defer tree.Catch(&err)
	var data []byte
	if in.File == "-" {
		data, err = readAll("the input", in.Standard, tree.MaxBodyLength)
	} else if in.File != "" {
		data, err = readFile(in.File, tree.MaxBodyLength)
	}
	if err != nil {
		return assembly, err
	}
	arena := new(tree.Arena)
	assembly = arena.NewAssembly()
	name := cmp.Or(in.Domain, domainOfExtension[strings.ToLower(filepath.Ext(in.File))], "BLOB")
	if strings.EqualFold(name, recorded) {
		found, err := parseRecording(arena, in.File, data)
		return tree.Assembly{
			Message: cmp.Or(found.Message, assembly.Message), LocalEnvironment: cmp.Or(found.LocalEnvironment, assembly.LocalEnvironment),
			Environment: cmp.Or(found.Environment, assembly.Environment), ExceptionList: cmp.Or(found.ExceptionList, assembly.ExceptionList),
		}, err
	}
	names := format.Names()
	i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	if i < 0 {
		return assembly, fmt.Errorf("there is no domain %s%s", name, finding.DidYouMean(name, slices.Values(append(names, recorded))))
	}
	message := mq.NewMessage(data)
	message.CCSID = cmp.Or(in.CCSID, mq.CCSIDUTF8)
	reader := header.MQReader{Unlabelled: in.CCSID == 0}
	reader.Domain, _ = format.Lookup(names[i])
	reader.Read(assembly.Message, message, false)
	return assembly, nil
}

// ReadRecording reads an .mxml file. The trees that it leaves out are nil.
func ReadRecording(name string) (tree.Assembly, error) {
	data, err := readFile(name, tree.MaxBodyLength)
	if err != nil {
		return tree.Assembly{}, err
	}
	return parseRecording(new(tree.Arena), name, data)
}

func parseRecording(arena *tree.Arena, name string, data []byte) (tree.Assembly, error) {
	assembly, err := mxml.Read(arena, data)
	if err != nil {
		return assembly, fmt.Errorf("%s: %w", name, err)
	}
	return assembly, nil
}
