package command

import (
	"errors"
	"iter"
	"slices"

	"github.com/sluicemq/sluice/internal/admin/object"
	"github.com/sluicemq/sluice/internal/admin/service"
	"github.com/sluicemq/sluice/mq"
)

const heldStopped = "services and channels are held stopped, so nothing was run"

func serviceForms() []*Form {
	parameters := []*object.Attribute{object.IgnoreState}
	return []*Form{
		{Verb: Start, Type: object.Service, Code: 155, Parameters: parameters, Done: info(8733, "Request to start Service accepted."),
			run: func(c *call) error { return c.control((*service.Runner).Start) }},
		{Verb: Stop, Type: object.Service, Code: 156, Parameters: parameters, Done: info(8732, "Request to stop Service accepted."),
			run: func(c *call) error { return c.control((*service.Runner).Stop) }},
		{Verb: Display, Type: object.ServiceStatus, Code: 154, showList: 1225, always: "STATUS PID",
			Done: info(8632, "Display service status details."), list: (*call).listServices},
	}
}

// Release lets commands run the programs of services, which learn that the queue
// manager's data is in folder. It comes before the first command. It stops any
// service of CONTROL(QMGR) that a killed server left, as an orderly end would have.
func (e *Executor) Release(folder string) {
	e.services = service.NewRunner(e.manager.Name(), folder, e.logger)
	e.services.Shutdown(slices.DeleteFunc(e.services.Adopt(e.cataloged(object.Service, "")), func(d object.Definition) bool {
		return d.Attributes[object.ServiceControl.Selector].Int != mq.ControlManager
	}))
}

// StartServices starts those whose CONTROL says so. A failure is only logged.
func (e *Executor) StartServices() {
	for _, d := range e.controlled(func(control int32) bool { return control != mq.ControlManual }) {
		if err := e.services.Start(d); err != nil && !errors.Is(err, mq.ErrServiceRunning) {
			e.logger.Warn("cannot start a service", "service", d.Name(), "error", err)
		}
	}
}

// StopServices stops those that have CONTROL(QMGR).
func (e *Executor) StopServices() {
	e.services.Shutdown(e.controlled(func(control int32) bool { return control == mq.ControlManager }))
}

func (e *Executor) controlled(wanted func(control int32) bool) (services []object.Definition) {
	if e.services == nil {
		return nil
	}
	for d := range e.cataloged(object.Service, "") {
		if wanted(d.Attributes[object.ServiceControl.Selector].Int) && d.Name() != object.Service.Default {
			services = append(services, d)
		}
	}
	return services
}

func (c *call) control(act func(*service.Runner, object.Definition) error) error {
	d, err := c.existing()
	if err != nil {
		return err
	}
	if c.services == nil {
		c.note = heldStopped
		return ErrNoChange
	}
	return act(c.services, d)
}

func (c *call) listServices() iter.Seq2[object.Definition, error] {
	var running []object.Definition
	for _, s := range c.services.Running() {
		if Matches(c.Name, s.Name()) {
			r := statusOf(object.ServiceStatus, s.Name(), s.Attributes)
			running = append(running, r.number("STATUS", object.StateRunning).number("PID", s.PID).moment("STARTDA", "STARTTI", s.Started).done())
		}
	}
	return listed(running)
}
