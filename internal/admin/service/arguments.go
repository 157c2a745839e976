package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// split parts arguments at blanks. Double or single quotes keep blanks, and no
// other character is special.
func split(text string) (words []string, err error) {
	var word strings.Builder
	var quote rune
	begun := false
	for _, r := range text + " " {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, begun = r, true
		case quote != 0 || r != ' ' && r != '\t':
			word.WriteRune(r)
			begun = true
		case begun:
			words, begun = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is never closed")
	}
	return words, nil
}

var insertPattern = regexp.MustCompile(`\+[A-Z][A-Z0-9_]*\+`)

// insert replaces IBM's inserts, such as +QMNAME+, in each word.
func (r *Runner) insert(words []string, service string, serverPID int) (err error) {
	values := map[string]string{"+QMNAME+": r.manager, "+MQ_SERVICE_NAME+": service, "+MQ_DATA_PATH+": r.folder + "/", "+MQ_Q_MGR_DATA_PATH+": r.folder + "/", "+MQ_Q_MGR_DATA_NAME+": r.manager}
	if self, err := os.Executable(); err == nil {
		values["+MQ_INSTALL_PATH+"] = filepath.Dir(self) + "/"
	}
	if serverPID != 0 { // kill would read 0 as every process of the group
		values["+MQ_SERVER_PID+"] = strconv.Itoa(serverPID)
	}
	for i, word := range words {
		words[i] = insertPattern.ReplaceAllStringFunc(word, func(name string) string {
			if values[name] == "" {
				err = fmt.Errorf("the insert %s has no value here", name)
			}
			return values[name]
		})
	}
	return err
}

// environment is the server's own, without its settings, one of which is a
// password. SLUICE_DATA lets a sluice command that runs as a service find the server.
func (r *Runner) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SLUICE_") })
	return append(inherited, "SLUICE_DATA="+r.folder)
}
