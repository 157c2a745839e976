// Package service starts and stops the programs that SERVICE objects name. It
// uses no shell, so a definition's text is never read as a command line.
package service

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/sluicemq/sluice/internal/admin/launch"
	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/mq"
)

const (
	// MaxPrograms bounds the programs that run at once.
	MaxPrograms = 256

	// stopTime is how long a stop waits for a program to end.
	stopTime = 5 * time.Second
)

// A Runner runs one queue manager's services.
type Runner struct {
	manager, folder string
	logger          *slog.Logger

	mu       sync.Mutex
	servers  map[string]*program
	programs int
}

// A Status describes a server that runs.
type Status struct {
	object.Definition // as it was at the start
	PID               int
	Started           time.Time
}

type program struct {
	Status
	process  *os.Process
	identity string
	ended    chan struct{}
}

// NewRunner returns a Runner for a queue manager whose data is in folder.
func NewRunner(manager, folder string, logger *slog.Logger) *Runner {
	return &Runner{manager: manager, folder: folder, logger: logger, servers: map[string]*program{}}
}

func isServer(d object.Definition) bool {
	return d.Attributes[object.ServiceType.Selector].Int == object.ServiceServer
}

// Start runs a service's STARTCMD.
func (r *Runner) Start(d object.Definition) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if running := r.servers[d.Name()]; running != nil {
		return mq.Errorf(mq.ErrServiceRunning, "service %s is running already, as process %d", d.Name(), running.PID)
	}
	if d.Attributes[object.ServiceStartCommand.Selector].Text == "" {
		return mq.Errorf(mq.ErrNoStartCommand, "service %s has no STARTCMD; give it one with ALTER SERVICE", d.Name())
	}
	p, err := r.run(d, object.ServiceStartCommand, object.ServiceStartArguments, 0)
	if err == nil && isServer(d) {
		r.servers[d.Name()] = p
		r.record()
	}
	return err
}

// Stop runs a service's STOPCMD, or sends a server that has none SIGTERM. It
// waits a few seconds for the end, so that a script may go on to delete the service.
func (r *Runner) Stop(d object.Definition) error {
	awaited, err := r.askToStop(d)
	if err == nil {
		awaited.await()
	}
	return err
}

func (r *Runner) askToStop(d object.Definition) (awaited *program, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	server, hasCommand := r.servers[d.Name()], d.Attributes[object.ServiceStopCommand.Selector].Text != ""
	switch {
	case server == nil && isServer(d):
		return nil, mq.Errorf(mq.ErrServiceStopped, "service %s is not running", d.Name())
	case server == nil && !hasCommand:
		return nil, mq.Errorf(mq.ErrNoStopCommand, "service %s has no STOPCMD; give it one with ALTER SERVICE", d.Name())
	case server == nil:
		return r.run(d, object.ServiceStopCommand, object.ServiceStopArguments, 0)
	case hasCommand:
		_, err = r.run(d, object.ServiceStopCommand, object.ServiceStopArguments, server.PID)
	default:
		if err = server.process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return nil, mq.Errorf(mq.ErrNoStopCommand, "service %s has no STOPCMD, and took no signal: %w", d.Name(), err)
		}
		err = nil
	}
	return server, err
}

func (p *program) await() {
	select {
	case <-p.ended:
	case <-time.After(stopTime):
	}
}

// Shutdown stops services together, and kills those servers that do not end.
func (r *Runner) Shutdown(services []object.Definition) {
	var all sync.WaitGroup
	for _, d := range services {
		all.Go(func() {
			err := r.Stop(d)
			if err != nil && !errors.Is(err, mq.ErrServiceStopped) && !errors.Is(err, mq.ErrNoStopCommand) {
				r.logger.Warn("cannot stop a service", "service", d.Name(), "error", err)
			}
			r.mu.Lock()
			server := r.servers[d.Name()]
			r.mu.Unlock()
			if server != nil && server.process.Kill() == nil {
				r.logger.Warn("killed a service that did not stop", "service", d.Name(), "pid", server.PID)
				server.await()
			}
		})
	}
	all.Wait()
}

// Running returns the servers that run, by name. A nil Runner has none.
func (r *Runner) Running() (servers []Status) {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.servers)) {
		servers = append(servers, r.servers[name].Status)
	}
	return servers
}

// run starts one of a service's two programs. The caller holds r.mu.
func (r *Runner) run(d object.Definition, path, arguments *object.Attribute, serverPID int) (*program, error) {
	cmd, err := r.start(d, path, arguments, serverPID)
	if err != nil {
		return nil, mq.Errorf(mq.ErrProgramNotAvailable, "cannot run the %s of service %s: %w", path.Name, d.Name(), err)
	}
	p := &program{Status: Status{d, cmd.Process.Pid, time.Now()}, process: cmd.Process, identity: identityOf(cmd.Process.Pid)}
	r.logger.Info("a service's program started", "service", d.Name(), "program", cmd.Path, "pid", p.PID)
	r.watch(p, func() string {
		_ = cmd.Wait() // its state says all
		return cmd.ProcessState.String()
	})
	return p, nil
}

// watch counts a program until wait says how it ended. The caller holds r.mu.
func (r *Runner) watch(p *program, wait func() string) {
	p.ended = make(chan struct{})
	r.programs++
	go func() {
		defer close(p.ended)
		r.logger.Info("a service's program ended", "service", p.Name(), "pid", p.PID, "how", wait())
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.programs--; r.servers[p.Name()] == p {
			delete(r.servers, p.Name())
		}
	}()
}

func (r *Runner) start(d object.Definition, path, arguments *object.Attribute, serverPID int) (*exec.Cmd, error) {
	if r.programs >= MaxPrograms {
		return nil, fmt.Errorf("%d programs of services are running, which is the limit", MaxPrograms)
	}
	var words []string
	for _, a := range []*object.Attribute{object.ServiceOutput, object.ServiceErrors, path, arguments} {
		more, err := r.words(d, a, serverPID)
		if err != nil {
			return nil, err
		}
		words = append(words, more...)
	}
	cmd := exec.Command(words[2], words[3:]...)
	cmd.Env = launch.Environment("SLUICE_DATA=" + r.folder) // by which a sluice command finds the server
	for i, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if words[i] == "" {
			continue
		}
		file, err := os.OpenFile(words[i], os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NONBLOCK, 0o600)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		*stream = file
	}
	return cmd, cmd.Start()
}
