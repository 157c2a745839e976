package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/sluicemq/sluice/internal/admin/launch"
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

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
				err = fmt.Errorf("the insert %s %w", name, ErrNoInsert)
			}
			return values[name]
		})
	}
	return err
}

// words returns the arguments that an attribute gives. Inserts come after the
// split, so that a folder with a blank stays one argument.
func (r *Runner) words(d object.Definition, a *object.Attribute, serverPID int) (words []string, err error) {
	text := d.Attributes[a.Selector].Text
	if words = []string{text}; a == object.ServiceStartArguments || a == object.ServiceStopArguments {
		if words, err = launch.Words(text); err != nil {
			return nil, fmt.Errorf("its %s %w", a.Name, err)
		}
	}
	return words, r.insert(words, d.Name(), serverPID)
}

// ErrNoInsert means that an insert has no value.
var ErrNoInsert = errors.New("has no value here")

// Check finds a fault, in one attribute of a service, that would keep its program from running.
func Check(a *object.Attribute, value mq.Value) error {
	d, serverPID := object.Service.New("any"), 0
	switch d.Attributes[a.Selector] = value; a {
	case object.ServiceStopCommand, object.ServiceStopArguments:
		serverPID = 1
	case object.ServiceStartCommand, object.ServiceStartArguments, object.ServiceOutput, object.ServiceErrors:
	default:
		return nil
	}
	_, err := (&Runner{manager: "any"}).words(d, a, serverPID)
	return err
}
