//go:build unix && !linux

package blob

import "golang.org/x/sys/unix"

// On macOS and the BSDs, flock and Pebble's fcntl lock exclude each other.
func lockFile(fd uintptr) error { return unix.Flock(int(fd), unix.LOCK_EX|unix.LOCK_NB) }

func unlockFile(fd uintptr) error { return unix.Flock(int(fd), unix.LOCK_UN) }
