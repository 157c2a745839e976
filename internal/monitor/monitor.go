// Package monitor is a trigger monitor, as runmqtrm is: it reads an initiation
// queue, and starts the program that each trigger message is for.
//
// runmqtrm runs the command in the message, so whoever may put to the initiation
// queue may run anything as the monitor's user. Here a message gives only the
// name of a queue. What to run comes from that queue's PROCESS, and only if the
// queue names this initiation queue, so a forged message can do no more than a
// message on the application's own queue could.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os/exec"
	"runtime"

	"github.com/sluicemq/sluice/internal/admin/launch"
	"github.com/sluicemq/sluice/internal/mqheader"
	"github.com/sluicemq/sluice/internal/protocol/rest/client"
	"github.com/sluicemq/sluice/internal/protocol/rest/wire"
	"github.com/sluicemq/sluice/mq"
)

// DefaultQueue is the initiation queue that every queue manager has.
const DefaultQueue = "SYSTEM.DEFAULT.INITIATION.QUEUE"

const applTypeWindows = 11

// A Monitor watches one initiation queue.
type Monitor struct {
	Client *client.Client
	Queue  string
	Logger *slog.Logger

	Server         string    // the variable, as NAME=VALUE, by which a program's sluice commands find the server
	Stdout, Stderr io.Writer // of the programs
	MaxRunning     int       // while so many programs run, trigger messages wait
}

// A started is a program that is running.
type started struct {
	*exec.Cmd
	queue      string
	background bool
}

// Run returns nil when ctx ends or the server stops. It leaves programs running.
func (m *Monitor) Run(ctx context.Context) error {
	reader, err := m.Client.Open(ctx, m.Queue)
	if err != nil {
		return err
	}
	defer reader.Close()
	m.Logger.Info("waiting for trigger messages", "queue", m.Queue)
	for running := make(chan struct{}, m.MaxRunning); ctx.Err() == nil; {
		select {
		case running <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		program, err := m.next(ctx, reader)
		switch {
		case errors.Is(err, mq.ErrQueueManagerStopping) || errors.Is(err, context.Canceled):
			return nil
		case err != nil:
			return err
		case program == nil:
			<-running
			continue
		}
		ended := make(chan struct{})
		go func() {
			defer func() { <-running; close(ended) }()
			if err := program.Wait(); err != nil {
				m.Logger.Warn("failed", "queue", program.queue, "pid", program.Process.Pid, "error", err)
			} else {
				m.Logger.Info("ended", "queue", program.queue, "pid", program.Process.Pid)
			}
		}()
		if !program.background {
			select {
			case <-ended:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// next deals with one message. It leaves the queue only once its program has
// started, so a crash can repeat a trigger but not lose it.
func (m *Monitor) next(ctx context.Context, reader *client.Reader) (program *started, err error) {
	var refused *mq.Message
	_, err = reader.Receive(ctx, client.GetOptions{Wait: math.MaxInt64, Properties: "apart"}, 1, func(batch []*mq.Message) (err error) {
		program, err = m.start(ctx, batch[0])
		if r, isRefusal := errors.AsType[refusal](err); isRefusal {
			m.Logger.Warn("not started, so dead-lettered", "messageId", batch[0].MessageID.String(), "reason", r.reason, "error", r.error)
			refused = batch[0]
			return client.DeadLetter(r.reason)
		}
		return err
	})
	if err == nil || refused == nil {
		return program, err
	}
	if _, answered := errors.AsType[*wire.Problem](err); !answered || refused.Persistence == mq.Persistent {
		return nil, fmt.Errorf("a message that starts nothing stays on %s, as it cannot be dead-lettered: %w", m.Queue, err)
	}
	m.Logger.Warn("discarded, as it cannot be dead-lettered", "messageId", refused.MessageID.String(), "error", err)
	_, err = reader.Receive(ctx, client.GetOptions{MessageID: refused.MessageID}, 1, func([]*mq.Message) error { return nil })
	if errors.Is(err, mq.ErrNoMessageAvailable) {
		err = nil
	}
	return nil, err
}

// A refusal says why a message starts nothing.
type refusal struct {
	reason mq.Reason
	error
}

func (m *Monitor) start(ctx context.Context, message *mq.Message) (*started, error) {
	asked, err := mqheader.ReadTrigger(message)
	if err != nil {
		return nil, refusal{mq.FeedbackTriggerMessageError, err}
	}
	cannot := func(format string, args ...any) error {
		return refusal{mq.FeedbackApplCannotBeStarted, fmt.Errorf(format, args...)}
	}
	defined, err := m.Client.Trigger(ctx, asked.Queue)
	_, answered := errors.AsType[*wire.Problem](err)
	switch {
	case answered && !errors.Is(err, mq.ErrQueueManagerStopping) && !errors.Is(err, mq.ErrResourceProblem):
		return nil, cannot("%w", err)
	case err != nil:
		return nil, err
	case defined.InitiationQueue != m.Queue || defined.Process != asked.Process:
		return nil, cannot("the message is for PROCESS(%q) on INITQ(%s), but queue %s has PROCESS(%s) and INITQ(%s)",
			asked.Process, m.Queue, asked.Queue, defined.Process, defined.InitiationQueue)
	case defined.ApplType != mq.ApplTypeUnix && (defined.ApplType != applTypeWindows || runtime.GOOS != "windows"):
		return nil, refusal{mq.FeedbackApplTypeError, fmt.Errorf("PROCESS(%s) has APPLTYPE(%d), not that of this system; use APPLTYPE(DEF)", defined.Process, defined.ApplType)}
	}
	p, err := launch.ProcessOf(mqheader.Trigger{
		Queue: asked.Queue, Process: defined.Process, TriggerData: defined.TriggerData,
		ApplID: defined.ApplID, EnvironmentData: defined.EnvironmentData, UserData: defined.UserData,
	}, m.Client.QueueManager())
	if err != nil {
		return nil, cannot("PROCESS(%s): %w", defined.Process, err)
	}
	cmd, err := p.Start(launch.Environment(m.Server), m.Stdout, m.Stderr)
	if err != nil {
		return nil, cannot("PROCESS(%s): %w", defined.Process, err)
	}
	m.Logger.Info("started", "queue", asked.Queue, "process", defined.Process, "pid", cmd.Process.Pid)
	return &started{cmd, asked.Queue, p.Background}, nil
}
