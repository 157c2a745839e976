package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/peterh/liner"

	"github.com/sluicemq/sluice/internal/admin/mqsc"
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
)

// A prompt is a script that is typed. Each Read asks for one line.
type prompt struct {
	*liner.State
	line  bytes.Buffer
	begun string // the earlier lines of a continued command
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	_, noModes := liner.TerminalMode() // of standard input
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && noModes == nil
}

func newPrompt(ctx context.Context, c *client.Client) *prompt {
	p := &prompt{State: liner.NewLiner()}
	p.SetCtrlCAborts(true)
	p.SetTabCompletionStyle(liner.TabPrints)
	p.SetWordCompleter(func(line string, cursor int) (string, []string, string) {
		typed := []rune(line)
		head, completions := mqsc.Complete(p.begun+string(typed[:cursor]), func(family *object.Type, prefix string) []string {
			return objectNames(ctx, c, family, prefix)
		})
		return strings.TrimPrefix(head, p.begun), completions, string(typed[cursor:])
	})
	return p
}

func (p *prompt) Read(into []byte) (int, error) {
	if p.line.Len() == 0 {
		label := "mqsc> "
		if p.begun != "" {
			label = "    + "
		}
		line, err := p.Prompt(label)
		if errors.Is(err, io.EOF) {
			fmt.Println()
		} else if errors.Is(err, liner.ErrPromptAborted) {
			err = io.EOF
		}
		if err != nil {
			return 0, err
		}
		if trimmed := strings.TrimSpace(line); strings.HasSuffix(trimmed, "+") || strings.HasSuffix(trimmed, "-") {
			p.begun += trimmed[:len(trimmed)-1] + " "
		} else if trimmed != "" {
			p.begun = ""
		}
		p.AppendHistory(line)
		p.line.WriteString(line + "\n")
	}
	return p.line.Read(into)
}

// objectNames gives no names rather than an error in the middle of a line.
func objectNames(ctx context.Context, c *client.Client, family *object.Type, prefix string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	replies, _ := c.MQSC(ctx, "DISPLAY "+family.Keyword+"("+object.Quote(prefix+"*")+")")
	for _, reply := range replies {
		if name, found := reply.Attributes[family.Key.Name].(string); found {
			names = append(names, name)
		}
	}
	return names
}
