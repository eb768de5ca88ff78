package measure

import (
	"errors"
	"os"
	"runtime/pprof"
)

// Profiled runs work, and writes its CPU profile to path unless that is empty.
func Profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = errors.Join(pprof.StartCPUProfile(file), work())
	pprof.StopCPUProfile()
	return errors.Join(err, file.Close())
}
