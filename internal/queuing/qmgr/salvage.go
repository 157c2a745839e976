package qmgr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/internal/queuing/store/vfs"
)

// A SalvageReport says what Salvage copied and what it could not.
type SalvageReport struct {
	Messages map[string]int `json:"messages"` // copied, by queue
	Losses   []string       `json:"losses"`
}

// Salvage copies what is intact in a stopped queue manager's store to a new
// store. Messages whose queue's definition is lost get a queue SALVAGED.n.
func Salvage(from, to vfs.FS) (report SalvageReport, err error) {
	salvaged, err := store.Salvage(from, to)
	if err != nil {
		return report, err
	}
	m, err := Open(Config{Store: store.Options{FS: to}})
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	names := map[store.QueueID]string{}
	for name, q := range m.queues {
		names[q.id] = name
	}
	report = SalvageReport{Messages: map[string]int{}, Losses: []string{}}
	for _, id := range slices.Sorted(maps.Keys(salvaged.Messages)) {
		if names[id] == "" {
			names[id] = fmt.Sprintf("SALVAGED.%d", id)
			if err := m.save(m.newQueue(names[id], id), withDefaults(nil), nil); err != nil {
				return report, err
			}
		}
		report.Messages[names[id]] = salvaged.Messages[id]
	}

	if damage := salvaged.LogDamage; damage != nil {
		report.Losses = append(report.Losses, fmt.Sprintf(
			"any commits in the damaged part of the log, from offset %d of %s (%d are known to be missing): "+
				"messages that they put are lost, and messages that they got are back on their queues",
			damage.Offset, damage.Path, salvaged.LostCommits))
	}
	for _, loss := range salvaged.Lost {
		what := "the stored value " + loss.Key
		if loss.Key == "" {
			what = "a message on a queue whose definition is lost"
		}
		if name := names[loss.Queue]; name != "" {
			what = "a message on queue " + name
		}
		switch {
		case loss.Prepared != "" && loss.Queue == 0:
			what = "prepared transaction " + loss.Prepared + ": messages that it put are lost, and messages that it got are back on their queues"
		case loss.Prepared != "":
			what += ", in prepared transaction " + loss.Prepared
		}
		report.Losses = append(report.Losses, fmt.Sprintf("%s (%s, offset %d)", what, loss.Damage.Path, loss.Damage.Offset))
	}
	return report, nil
}
