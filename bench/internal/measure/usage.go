package measure

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

func resourceUsage() (usage syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	return usage
}

// CPUTime is what the process has used so far.
func CPUTime() time.Duration {
	usage := resourceUsage()
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// peakMemory avoids getrusage on Linux, where a new process starts with its parent's peak.
func peakMemory() int64 {
	status, err := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	if _, scanErr := fmt.Sscan(line, &kilobytes); err != nil || scanErr != nil {
		return resourceUsage().Maxrss // macOS counts bytes.
	}
	return kilobytes << 10
}

// DiskUsage sums the sizes of the files under dir, of which some may vanish meanwhile.
func DiskUsage(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return total, err
}
