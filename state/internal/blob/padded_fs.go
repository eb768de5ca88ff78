package blob

import (
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// paddedFS keeps zeros written ahead of small commits in Pebble's log files.
//
// Syncing a file that has grown must also commit the file system's journal,
// which more than doubles a commit's time. Pebble reads zeros as the log's end.
type paddedFS struct{ vfs.FS }

func (fs paddedFS) Unwrap() vfs.FS { return fs.FS }

func (fs paddedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".log") {
		return file, err
	}
	return &paddedFile{File: file}, nil
}

// paddedFile is written and synced by one goroutine at a time.
type paddedFile struct {
	vfs.File
	written, synced, size int64
	// smallSyncs counts small commits in a row. A few are not worth padding for.
	smallSyncs int
}

const (
	smallCommit = 16 << 10
	paddingSize = 256 << 10
	paddedAfter = 4
)

func (f *paddedFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	f.written += int64(n)
	f.size = max(f.size, f.written)
	return n, err
}

func (f *paddedFile) SyncData() error {
	if f.smallSyncs++; f.written-f.synced > smallCommit {
		f.smallSyncs = 0
	}
	f.synced = f.written
	if f.smallSyncs > paddedAfter && f.size-f.written < smallCommit {
		// Padding only saves time, so a disk too full for it is left for a real write to report.
		n, _ := f.WriteAt(make([]byte, paddingSize), f.size)
		f.size += int64(n)
	}
	return f.File.SyncData()
}
