//go:build unix

package refresh

import (
	"syscall"
	"time"
)

// processCPU returns the processor time that the process has used, if that is known.
func processCPU() (time.Duration, bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}
