package bench

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const mebibyte = 1 << 20

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// closeAtEnd also lets go of c. Package testing keeps its clean-ups, and so their memory, for later benchmarks to measure.
func closeAtEnd(b *testing.B, c io.Closer) {
	b.Cleanup(func() {
		must(0, c.Close())
		c = nil
	})
}

// cpuTime is user and system time of this whole process, the collector included.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func procNumber(pid int, file, field string) float64 {
	text := must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)))
	return must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(text)[1]), 64))
}

// peakMemory is the most that a process has had resident, in bytes.
func peakMemory(pid int) float64 { return procNumber(pid, "status", "VmHWM") * 1024 }

// bytesRead counts all that a process has read, from the page cache too.
func bytesRead(pid int) float64 { return procNumber(pid, "io", "rchar") }

// folderSize adds up the files whose names start with prefix.
func folderSize(folder, prefix string) (bytes float64) {
	must(0, filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			return err
		}
		if info, err := entry.Info(); err == nil { // the server may have just renamed it
			bytes += float64(info.Size())
		}
		return nil
	}))
	return bytes
}
