//go:build !unix

package refresh

import "time"

func processCPU() (time.Duration, bool) { return 0, false }
