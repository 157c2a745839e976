// Package mqsc reads MQSC as runmqsc does, runs it through the command layer,
// and answers in runmqsc's layout.
//
// Statements splits a script, Execute answers one statement, and a Transcript
// prints both. They are apart so that a client can split and print a script
// while a server executes it.
package mqsc

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluicemq/sluice/internal/admin/command"
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

// An Outcome is how runmqsc counts a command.
type Outcome string

// Only Succeeded changes anything.
const (
	Succeeded Outcome = "ok"
	Malformed Outcome = "syntax"
	Failed    Outcome = "failed"
)

// A Reply is one message in answer to a statement.
type Reply struct {
	Line    int     `json:"line"`
	Column  int     `json:"column,omitzero"` // of a fault
	Outcome Outcome `json:"outcome"`
	Code    string  `json:"code"`
	Reason  int32   `json:"reason,omitzero"`
	Detail  string  `json:"detail,omitzero"` // what is wrong, and what to do
	Note    string  `json:"note,omitzero"`   // what the command does not do that it would in IBM MQ

	// Moot marks a failure because the object is already there, gone, started or stopped.
	Moot bool `json:"-"`

	// Attributes holds what DISPLAY found, by MQSC name: numbers, strings and lists of strings.
	Attributes map[string]any `json:"attributes,omitzero"`

	// Text is all of the above as runmqsc prints it, without the last line end.
	Text string `json:"text"`
}

// Execute runs a statement for a caller, as the replies are asked for. A statement
// that is no command has none, and DISPLAY has one for each object.
func Execute(executor *command.Executor, caller command.Caller, s *Statement) iter.Seq[Reply] {
	return func(yield func(Reply) bool) {
		if !s.IsCommand() {
			return
		}
		var r request
		if err := r.parse(s); err != nil {
			yield(r.failure(s, err))
			return
		}
		for response, err := range executor.Execute(caller, r.Command) {
			if err != nil {
				yield(r.failure(s, err))
				return
			}
			if !yield(success(s, response)) {
				return
			}
		}
	}
}

func (r *request) failure(s *Statement, err error) Reply {
	reply, at := Reply{Outcome: Failed, Detail: err.Error()}, r.at
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		reply.Outcome, reply.Code, at = Malformed, command.SyntaxError.Code, syntax.start
		masked := s.masked()
		reply.Text = command.SyntaxError.String() + "\n" + strings.ToValidUTF8(masked[:syntax.end], "?")
		keyword, _, _ := strings.Cut(masked[at:syntax.end], "(")
		if !strings.HasPrefix(keyword, "'") && !bytes.HasPrefix(s.text[at:], []byte(keyword)) { // the problem may repeat it
			reply.Detail = "this cannot be read, and may be part of a password; write one as in PASSWORD('value')"
		}
	} else if failed, ok := errors.AsType[*command.Error](err); ok {
		reply.Code, reply.Reason, reply.Detail = failed.Code, int32(failed.Reason), failed.Detail.Error()
		reply.Text, reply.Moot = failed.String(), failed.Moot
		if offset, found := r.attributeAt[failed.Attribute]; found {
			at = offset
		}
	}
	reply.Line, reply.Column = s.position(at)
	reply.Text += fmt.Sprintf("\nLine %d, column %d: %s", reply.Line, reply.Column, sentence(reply.Detail))
	return reply
}

func sentence(text string) string {
	if strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

func success(s *Statement, response command.Response) Reply {
	reply := Reply{Line: s.Line, Outcome: Succeeded, Code: response.Code, Note: response.Note, Text: response.String()}
	if response.Type == nil {
		return reply
	}
	reply.Attributes = map[string]any{}
	var clauses []string
	for a, value := range response.Fields() {
		if a == object.Connection.Key {
			long, short := value.Text[:object.ShortConnectionAt], value.Text[object.ShortConnectionAt:]
			reply.Attributes["CONN"], reply.Attributes["EXTCONN"] = short, long
			clauses = append(clauses, "CONN("+short+")", "EXTCONN("+long+")")
			continue
		}
		reply.Attributes[a.Name] = jsonValue(a, value)
		clause := strings.Map(printable, a.Clause(value))
		if a.Items > 0 && a.Selector.IsText() && value.Text != "" {
			clause = a.Name + "(" + strings.Join(value.List(), "\n   "+strings.Repeat(" ", len(a.Name))+",") + ")"
		}
		clauses = append(clauses, clause)
	}
	reply.Text += columns(clauses)
	return reply
}

// printable shows a control character, which an application can put in a topic, as a dot.
func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\t' {
		return '.'
	}
	return r
}

func jsonValue(a *object.Attribute, value mq.Value) any {
	switch text := a.Format(value); {
	case a.Items > 0:
		return append([]string{}, a.Words(value)...)
	case a.Kind == object.Integer && text == strconv.Itoa(int(value.Int)):
		return value.Int
	default:
		return text
	}
}

// columns lays clauses out two to a line. One too wide for a column has a line
// to itself.
func columns(clauses []string) string {
	const width = 40
	narrow := func(clause string) bool {
		return utf8.RuneCountInString(clause) <= width-2 && !strings.Contains(clause, "\n")
	}
	var out strings.Builder
	for len(clauses) > 0 {
		if len(clauses) > 1 && narrow(clauses[0]) && narrow(clauses[1]) {
			fmt.Fprintf(&out, "\n   %-*s%s", width, clauses[0], clauses[1])
			clauses = clauses[2:]
		} else {
			fmt.Fprintf(&out, "\n   %s", clauses[0])
			clauses = clauses[1:]
		}
	}
	return out.String()
}
