package msgfile

import (
	"bufio"
	"fmt"

	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/mq"
)

const bytesPerLine = 25

// A Writer writes a message file.
type Writer struct{ out *bufio.Writer }

// NewWriter starts a file. Flushing out is left to the caller.
func NewWriter(out *bufio.Writer, queueManager, queue string) Writer {
	fmt.Fprintf(out, "%s\n* Qmgr  = %s\n* Queue = %s\n", banner, queueManager, withoutLineEnds.Replace(queue))
	return Writer{out}
}

// Write adds a message.
func (w Writer) Write(message *mq.Message) error {
	message, comments, err := fold(message)
	if err != nil {
		return err
	}
	r := record{Descriptor: message.Descriptor, version: 2}
	r.date, r.time = mqheader.FormatStamp(message.PutTime)
	for _, f := range r.fields() {
		_, _ = w.out.Write(f.append(append(w.out.AvailableBuffer(), "\nA "+f.code+" "...)))
	}
	for at := 0; at == 0 || at < len(message.Body); at += bytesPerLine {
		_, _ = w.out.Write(appendHex(append(w.out.AvailableBuffer(), "\nX "...), message.Body[at:min(at+bytesPerLine, len(message.Body))]))
	}
	_, _ = w.out.Write(comments)
	_, err = w.out.WriteString("\n" + endOfMessage + "\n") // a bufio.Writer repeats an earlier error
	return err
}
