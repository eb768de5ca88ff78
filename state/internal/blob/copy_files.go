package blob

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// CopyFiles copies a store that another process may have open.
//
// Tables never change and logs only grow, so the files that are open while the
// manifest stands still are a state that a crash could have left.
func CopyFiles(ctx context.Context, fs vfs.FS, source, target string) error {
	for ctx.Err() == nil {
		held := heldFiles{}
		settled, err := held.open(fs, source)
		if settled && len(held) == 0 {
			err = sqlerr.New(sqlerr.IOError, "%q holds no database", source)
		} else if settled {
			err = held.copyTo(ctx, fs, target)
		}
		for _, file := range held {
			_ = file.Close() // it was only read
		}
		if settled || err != nil && !errors.Is(err, os.ErrNotExist) {
			return describe(err)
		}
		if _, err := fs.Stat(source); err != nil {
			return describe(err)
		}
	}
	return ctx.Err()
}

type heldFiles map[string]heldFile

type heldFile struct {
	vfs.File
	size int64
}

func isOutline(name string) bool {
	return strings.HasPrefix(name, "marker.") || strings.HasPrefix(name, "MANIFEST-")
}

// outlineSizes returns the size of each manifest and marker.
func outlineSizes(fs vfs.FS, dir string) (map[string]int64, error) {
	names, err := fs.List(dir)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, name := range names {
		if isOutline(name) {
			info, err := fs.Stat(fs.PathJoin(dir, name))
			if err != nil {
				return nil, err
			}
			sizes[name] = info.Size()
		}
	}
	return sizes, nil
}

// open opens the files of a store, and reports whether its manifest stood still meanwhile.
func (held heldFiles) open(fs vfs.FS, dir string) (settled bool, err error) {
	before, err := outlineSizes(fs, dir)
	if err != nil {
		return false, err
	}
	names, err := fs.List(dir)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		if !isOutline(name) && !isTable(name) && !strings.HasSuffix(name, ".log") {
			continue
		}
		file, err := fs.Open(fs.PathJoin(dir, name))
		if err != nil {
			return false, err
		}
		info, err := file.Stat()
		if err != nil {
			return false, errors.Join(err, file.Close())
		}
		held[name] = heldFile{file, info.Size()}
	}
	after, err := outlineSizes(fs, dir)
	return err == nil && maps.Equal(before, after), err
}

// copyTo copies the markers last, since a store does not open without them.
func (held heldFiles) copyTo(ctx context.Context, fs vfs.FS, dir string) error {
	for _, markers := range []bool{false, true} {
		for name, file := range held {
			if strings.HasPrefix(name, "marker.") != markers {
				continue
			}
			target, err := fs.Create(fs.PathJoin(dir, name), vfs.WriteCategoryUnspecified)
			if err != nil {
				return err
			}
			if err := errors.Join(file.copyTo(ctx, target, strings.HasSuffix(name, ".log")), target.Sync(), target.Close()); err != nil {
				return err
			}
		}
		if err := SyncDir(fs, dir); err != nil {
			return err
		}
	}
	return nil
}

// copyTo reads a log from its end. Its padding is being overwritten, and a
// commit that came after a gap in the copy would look like damage.
func (f heldFile) copyTo(ctx context.Context, target vfs.File, isLog bool) error {
	const logBlock = 32 << 10
	block := make([]byte, logBlock)
	blocks := (f.size + logBlock - 1) / logBlock
	for i := range blocks {
		if isLog {
			i = blocks - 1 - i
		}
		part := block[:min(logBlock, f.size-i*logBlock)]
		if n, err := f.ReadAt(part, i*logBlock); n < len(part) {
			return errors.Join(err, io.ErrUnexpectedEOF)
		}
		if _, err := target.WriteAt(part, i*logBlock); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
