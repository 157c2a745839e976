package service

// A service's server may outlive the queue manager: by design if its CONTROL is not
// QMGR, and always after a kill. So each is listed in a file, and the next start takes
// over those that still run, rather than run them twice.
//
// A process id is used again, so the list also has the boot and the moment of each
// start, which Linux gives in /proc. Elsewhere nothing is listed. The file needs no
// sync, since a power cut ends the programs too.
//
// A parent-death signal would miss the servers that are meant to outlive us, would skip
// STOPCMD, and would leave a program running whose wrapper script it had killed.

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sluicemq/sluice/internal/admin/object"
)

const (
	listName = "services.json"

	// Only a parent can wait for a process, so an adopted one is looked at this often.
	pollInterval = 100 * time.Millisecond
)

type listing struct {
	PID      int       `json:"pid"`
	Identity string    `json:"identity"`
	Started  time.Time `json:"started"`
}

// identityOf tells a running process from any other that has had its id. It is blank if there is none.
func identityOf(pid int) string {
	const stateField, startField = 0, 19 // after the name, which may hold anything
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if bootErr != nil || err != nil || len(fields) <= startField || fields[stateField] == "Z" {
		return ""
	}
	return strings.TrimSpace(string(boot)) + "/" + fields[startField]
}

// record lists the servers that run. The caller holds r.mu.
func (r *Runner) record() {
	list := map[string]listing{}
	for name, p := range r.servers {
		if p.identity != "" {
			list[name] = listing{p.PID, p.identity, p.Started}
		}
	}
	if len(list) == 0 {
		return
	}
	path := filepath.Join(r.folder, listName)
	data, err := json.Marshal(list)
	if err == nil {
		err = os.WriteFile(path+".new", data, 0o600)
	}
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		r.logger.Warn("cannot list the services that run, so the next start may run one twice", "error", err)
	}
}

// Adopt takes over, and returns, those of the services that an earlier run left running.
func (r *Runner) Adopt(services iter.Seq[object.Definition]) (adopted []object.Definition) {
	var list map[string]listing
	data, err := os.ReadFile(filepath.Join(r.folder, listName))
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.logger.Warn("cannot read which services were left running", "error", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for d := range services {
		l := list[d.Name()]
		runs := func() bool { return l.Identity != "" && identityOf(l.PID) == l.Identity }
		if !runs() {
			continue
		}
		process, err := os.FindProcess(l.PID)
		if err != nil {
			continue
		}
		p := &program{Status: Status{d, l.PID, l.Started}, process: process, identity: l.Identity}
		r.logger.Info("a service's program still runs from an earlier start", "service", d.Name(), "pid", l.PID)
		r.servers[d.Name()], adopted = p, append(adopted, d)
		r.watch(p, func() string {
			for runs() {
				time.Sleep(pollInterval)
			}
			return "unknown"
		})
	}
	return adopted
}
