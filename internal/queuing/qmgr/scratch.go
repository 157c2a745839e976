package qmgr

import (
	"github.com/sluicemq/sluice/internal/queuing/store"
	"github.com/sluicemq/sluice/internal/queuing/store/crashfs"
)

// OpenScratch makes a queue manager that lives in memory, on which commands can be tried.
func OpenScratch() (*Manager, error) {
	return Open(Config{Store: store.Options{FS: crashfs.New(), Tuning: store.Tuning{SegmentSize: 64 << 10}}})
}
