package flow

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/sluicemq/sluice/mq"
)

const (
	// maxOutputs is how many queues an instance keeps open for output.
	maxOutputs = 64

	// A queue that is unused from one sweep to the next is closed, so that an
	// operator can clear or delete it.
	sweepInterval = 2 * time.Second
)

// outputs are an instance's handles for putting.
type outputs struct {
	mutex    sync.Mutex // against the sweep
	open     map[string]*output
	sweeping bool
}

type output struct {
	mq.Object
	used bool
}

// OpenOutput opens a queue ahead of Put, for a node that tells their failures apart.
func (i *Instance) OpenOutput(queue string) error {
	i.outputs.mutex.Lock()
	defer i.outputs.mutex.Unlock()
	_, err := i.outputs.handle(i.Conn, queue)
	return i.note(err)
}

// Put puts a message on a queue. To join the transaction, give Unit in the options.
func (i *Instance) Put(queue string, message *mq.Message, options mq.PutOptions) error {
	i.outputs.mutex.Lock()
	defer i.outputs.mutex.Unlock()
	handle, err := i.outputs.handle(i.Conn, queue)
	if err != nil {
		return i.note(err)
	}
	return i.note(handle.Put(context.Background(), message, options))
}

func (o *outputs) handle(conn mq.Conn, queue string) (mq.Object, error) {
	if handle := o.open[queue]; handle != nil {
		handle.used = true
		return handle.Object, nil
	}
	if len(o.open) == maxOutputs {
		for name := range o.open {
			o.close(name)
			break
		}
	}
	handle, err := conn.Open(context.Background(), queue, mq.OpenOutput|mq.OpenSetAllContext)
	if err != nil {
		return nil, err
	}
	if o.open == nil {
		o.open = map[string]*output{}
	}
	o.open[strings.Clone(queue)] = &output{handle, true} // the name may be part of a large body
	if !o.sweeping {
		o.sweeping = true
		time.AfterFunc(sweepInterval, o.sweep)
	}
	return handle, nil
}

func (o *outputs) sweep() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for queue, handle := range o.open {
		if !handle.used {
			o.close(queue)
		}
		handle.used = false
	}
	if o.sweeping = len(o.open) > 0; o.sweeping {
		time.AfterFunc(sweepInterval, o.sweep)
	}
}

func (o *outputs) close(queue string) {
	_ = o.open[queue].Close() // it holds nothing that could be lost
	delete(o.open, queue)
}

// note remembers a fault, so that nothing later in the flow can hide it.
func (i *Instance) note(err error) error {
	if err != nil && i.fault == nil && IsFault(err) {
		i.fault = err
	}
	return err
}
