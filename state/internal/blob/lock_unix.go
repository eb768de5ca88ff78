//go:build unix

package blob

import (
	"errors"
	"io"
	"os"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// SystemFS is the operating system's files.
//
// Pebble's own lock belongs to the process, which loses it on closing any descriptor of the
// file, as a host does that copies the directory. This one belongs to the open file. So it also
// refuses a second opener in the same process, and it excludes a process that takes Pebble's.
var SystemFS vfs.FS = lockingFS{vfs.Default}

type lockingFS struct{ vfs.FS }

func (fs lockingFS) Unwrap() vfs.FS { return fs.FS }

func (lockingFS) Lock(name string) (io.Closer, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666) //nolint:gosec // the umask decides, as for the other files
	if err != nil {
		return nil, err
	}
	if err := lockFile(file.Fd()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return lockedFile{file}, nil
}

type lockedFile struct{ file *os.File }

// Close unlocks first, since a child that the host is starting shares the open file until its exec.
func (l lockedFile) Close() error { return errors.Join(unlockFile(l.file.Fd()), l.file.Close()) }
