package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/sluicemq/sluice/internal/mqheader"
)

// runmqtrm hands a shell the line
//
//	APPLICID "MQTMC2" ENVRDATA
//
// Here the two attributes are split into words, and the MQTMC2 goes between them
// as one argument, whatever it holds. Of a shell's syntax there are quotation
// marks, redirections of output, and a last &. The rest is refused, since
// passing it on as plain words would do something else than was meant.

// shellOnly are the characters that would mean something to a shell, unquoted.
const shellOnly = "|&;<>()$`*?"

// ErrNeedsShell means that only a shell could run a process.
var ErrNeedsShell = errors.New("needs a shell")

// A Process is what a PROCESS object says to run.
type Process struct {
	arguments    []string
	redirections []redirection
	Background   bool
}

type redirection struct {
	operator string
	file     string
}

// The longer of two that start alike comes first.
var operators = []string{"2>&1", "1>&2", ">&2", "2>>", "1>>", ">>", "2>", "1>", ">"}

// ProcessOf returns the program that a trigger message describes.
func ProcessOf(t mqheader.Trigger, queueManager string) (*Process, error) {
	p := new(Process)
	if err := p.add(t.ApplID); err != nil {
		return nil, fmt.Errorf("its APPLICID %w", err)
	}
	if len(p.arguments) == 0 || p.Background {
		return nil, errors.New("its APPLICID must name a program; a & goes at the end of ENVRDATA")
	}
	p.arguments = append(p.arguments, t.Characters(queueManager))
	if err := p.add(t.EnvironmentData); err != nil {
		return nil, fmt.Errorf("its ENVRDATA %w", err)
	}
	return p, nil
}

func (p *Process) add(text string) (err error) {
	for err == nil {
		if text = strings.Trim(text, blanks); text == "" || text == "&" {
			p.Background = text == "&"
			return nil
		}
		i := slices.IndexFunc(operators, func(operator string) bool { return strings.HasPrefix(text, operator) })
		if i < 0 {
			var word string
			word, text, err = cutShellWord(text)
			p.arguments = append(p.arguments, word)
			continue
		}
		r := redirection{operator: operators[i]}
		if text = strings.TrimLeft(text[len(r.operator):], blanks); !strings.Contains(r.operator, "&") {
			r.file, text, err = cutShellWord(text)
		}
		p.redirections = append(p.redirections, r)
	}
	return err
}

// cutShellWord is cutWord for text that was written for a shell.
func cutShellWord(text string) (word, rest string, err error) {
	word, rest, err = cutWord(text, shellOnly, "$`")
	switch {
	case err != nil:
		return "", "", err
	case rest != "" && rest != "&" && !strings.ContainsAny(rest[:1], blanks+">"):
		return "", "", fmt.Errorf("%w for %.40q, and none is used; move the command into a script, or put plain text in single quotation marks", ErrNeedsShell, rest)
	case rest == text:
		return "", "", errors.New("has a > with no file after it")
	}
	return word, rest, nil
}

// CheckProcess finds a fault in a process's APPLICID or ENVRDATA.
func CheckProcess(text string) error { return new(Process).add(text) }

// Start starts the program, with output that it does not redirect going to stdout and stderr.
func (p *Process) Start(environment []string, stdout, stderr io.Writer) (*exec.Cmd, error) {
	for _, r := range p.redirections {
		stream := &stdout
		if r.operator[0] == '2' {
			stream = &stderr
		}
		switch {
		case strings.HasSuffix(r.operator, "&1"):
			*stream = stdout
		case strings.HasSuffix(r.operator, "&2"):
			*stream = stderr
		default:
			mode := os.O_TRUNC
			if strings.HasSuffix(r.operator, ">>") {
				mode = os.O_APPEND
			}
			file, err := os.OpenFile(r.file, os.O_WRONLY|os.O_CREATE|mode, 0o666)
			if err != nil {
				return nil, err
			}
			defer file.Close() // the program has its own copy
			*stream = file
		}
	}
	cmd := exec.Command(p.arguments[0], p.arguments[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = environment, stdout, stderr
	return cmd, cmd.Start()
}
