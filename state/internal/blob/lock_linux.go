package blob

import "golang.org/x/sys/unix"

// On Linux, flock would not exclude a holder of Pebble's fcntl lock.
func lockFile(fd uintptr) error {
	return unix.FcntlFlock(fd, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
}

func unlockFile(fd uintptr) error {
	return unix.FcntlFlock(fd, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
}
