package monitor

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

// A program is what a PROCESS object says to run.
type program struct {
	arguments    []string
	redirections []redirection
	background   bool
}

type redirection struct {
	operator string
	file     string
}

// The longer of two that start alike comes first.
var operators = []string{"2>&1", "1>&2", ">&2", "2>>", "1>>", ">>", "2>", "1>", ">"}

func programOf(t mqheader.Trigger, queueManager string) (*program, error) {
	p := new(program)
	if err := p.add(t.ApplID); err != nil {
		return nil, fmt.Errorf("its APPLICID %w", err)
	}
	if len(p.arguments) == 0 || p.background {
		return nil, errors.New("its APPLICID must name a program; a & goes at the end of ENVRDATA")
	}
	p.arguments = append(p.arguments, t.Characters(queueManager))
	if err := p.add(t.EnvironmentData); err != nil {
		return nil, fmt.Errorf("its ENVRDATA %w", err)
	}
	return p, nil
}

func (p *program) add(text string) (err error) {
	for err == nil {
		if text = strings.Trim(text, " \t"); text == "" || text == "&" {
			p.background = text == "&"
			return nil
		}
		i := slices.IndexFunc(operators, func(operator string) bool { return strings.HasPrefix(text, operator) })
		if i < 0 {
			var word string
			word, text, err = cutWord(text)
			p.arguments = append(p.arguments, word)
			continue
		}
		r := redirection{operator: operators[i]}
		if text = strings.TrimLeft(text[len(r.operator):], " \t"); !strings.Contains(r.operator, "&") {
			r.file, text, err = cutWord(text)
		}
		p.redirections = append(p.redirections, r)
	}
	return err
}

// cutWord leaves backslashes alone, as the paths of Windows need.
func cutWord(text string) (word, rest string, err error) {
	for rest = text; rest != "" && !strings.ContainsAny(rest[:1], " \t>") && rest != "&"; {
		switch mark := rest[:1]; {
		case mark == `"` || mark == "'":
			quoted, after, closed := strings.Cut(rest[1:], mark)
			if !closed {
				return "", "", fmt.Errorf("has a %s that is not closed", mark)
			}
			if mark == `"` && strings.ContainsAny(quoted, "$`") {
				return "", "", needsShell(quoted)
			}
			word, rest = word+quoted, after
		case strings.Contains(shellOnly, mark):
			return "", "", needsShell(rest)
		default:
			word, rest = word+mark, rest[1:]
		}
	}
	if rest == text {
		return "", "", errors.New("has a > with no file after it")
	}
	return word, rest, nil
}

func needsShell(text string) error {
	return fmt.Errorf("needs a shell for %.40q, and none is used; move the command into a script, or put plain text in single quotation marks", text)
}

func (p *program) start(stdout, stderr io.Writer) (*exec.Cmd, error) {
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
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return cmd, cmd.Start()
}
