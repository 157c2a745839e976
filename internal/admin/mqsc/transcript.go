package mqsc

import (
	"fmt"
	"io"
)

// The exit statuses of runmqsc.
const (
	ExitOK           = 0
	ExitWithErrors   = 10 // the script ran, and a command failed
	ExitNotProcessed = 20 // the script did not run, or not to its end
)

// A Transcript prints a run of commands as runmqsc does, and counts its commands. After
// a failed write it prints nothing more, and Err says why.
type Transcript struct {
	out                     io.Writer
	err                     error
	read, malformed, failed int
	noted                   map[string]bool
}

// NewTranscript prints the heading of a run. It has as many lines as
// runmqsc's, for scripts that skip them by number.
func NewTranscript(out io.Writer, queueManager string) *Transcript {
	t := &Transcript{out: out, noted: map[string]bool{}}
	t.printf("Sluice MQSC\nStarting MQSC for queue manager %s.\n\n\n", queueManager)
	return t
}

// Statement echoes a statement before it runs, with its passwords masked.
func (t *Transcript) Statement(s *Statement) {
	number := ""
	if s.IsCommand() || s.IsEnd() {
		number = fmt.Sprint(t.read + 1)
	}
	if s.IsCommand() {
		t.read++
	}
	for _, line := range s.maskedLines() {
		t.printf("%6s : %s\n", number, line)
		number = ""
	}
}

// Reply prints one reply to the last statement, and its note if that is new.
func (t *Transcript) Reply(reply Reply) {
	switch reply.Outcome {
	case Malformed:
		t.malformed++
	case Failed:
		t.failed++
	}
	t.printf("%s\n", reply.Text)
	if reply.Note != "" && !t.noted[reply.Note] {
		t.noted[reply.Note] = true
		t.printf("Note: %s.\n", reply.Note)
	}
}

// Finish prints the summary, and returns the exit status.
func (t *Transcript) Finish() int {
	t.count(t.read, "No MQSC commands read.", "One MQSC command read.", "MQSC commands read.")
	t.count(t.malformed, "No commands have a syntax error.", "One command has a syntax error.", "commands have a syntax error.")
	t.count(t.failed, "All valid MQSC commands were processed.", "One valid MQSC command could not be processed.", "valid MQSC commands could not be processed.")
	if t.malformed+t.failed > 0 {
		return ExitWithErrors
	}
	return ExitOK
}

// Err returns the first error in writing.
func (t *Transcript) Err() error { return t.err }

func (t *Transcript) count(n int, none, one, many string) {
	switch n {
	case 0:
		t.printf("%s\n", none)
	case 1:
		t.printf("%s\n", one)
	default:
		t.printf("%d %s\n", n, many)
	}
}

func (t *Transcript) printf(format string, args ...any) {
	if t.err == nil {
		_, t.err = fmt.Fprintf(t.out, format, args...)
	}
}
