package blob

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/blob"
	"github.com/cockroachdb/pebble/v2/sstable/block"
	"github.com/cockroachdb/pebble/v2/sstable/colblk"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// checkedFS finds damage in value files before Pebble does in the two places
// where it would panic, on a goroutine of its own: opening one, and rewriting one.
type checkedFS struct {
	vfs.FS
	// rewriting names the file that the running compaction is about to read.
	rewriting atomic.Pointer[string]
}

func (c *checkedFS) Unwrap() vfs.FS { return c.FS }

func (c *checkedFS) noteRewrite(info pebble.BlobFileRewriteInfo) {
	c.rewriting.Store(new(info.Input.DiskFileNum.String() + ".blob"))
}

func (c *checkedFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if strings.HasSuffix(name, ".blob") {
		if err := c.check(name, false); err != nil {
			return nil, err
		}
	}
	return c.FS.Open(name, options...)
}

func (c *checkedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if category == "pebble-blob-file-rewrite" {
		if err := c.check(c.PathJoin(c.PathDir(name), *c.rewriting.Load()), true); err != nil {
			return nil, err
		}
	}
	return c.FS.Create(name, category)
}

// check reads a file's footer, or all of it. Its error hides the cause, which Pebble must not recognise.
func (c *checkedFS) check(name string, whole bool) error {
	err := readValueFile(c.FS, name, whole)
	if pebble.IsCorruptionError(err) || errors.Is(err, fs.ErrNotExist) {
		return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: %s: %s", name, err.Error())
	}
	return err
}

// requireValueFiles fails if one is missing, which Pebble would not notice until it panics on
// reading it. names lists the directory as a clean close left it, without files that are no longer live.
func requireValueFiles(db *pebble.DB, names []string) error {
	missing := int64(db.Metrics().BlobFiles.LiveCount)
	for _, name := range names {
		if strings.HasSuffix(name, ".blob") {
			missing--
		}
	}
	if missing > 0 {
		return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: the directory lacks %d of its .blob files", missing)
	}
	return nil
}

func readValueFile(files vfs.FS, name string, whole bool) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it is only read
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return err
	}
	ctx := context.Background()
	reader, err := blob.NewFileReader(ctx, readable, blob.FileReaderOptions{})
	if err != nil || !whole {
		return err
	}
	var buffers block.BufferPool
	buffers.Init(2)
	defer buffers.Release()
	env := block.ReadEnv{BufferPool: &buffers}
	index, err := reader.ReadIndexBlock(ctx, env, nil)
	if err != nil {
		return err
	}
	defer index.Release()
	const headerSize, offsetsColumn = 4, 1
	columns := colblk.DecodeBlock(index.BlockData(), headerSize)
	offsets := colblk.DecodeColumn(&columns, offsetsColumn, columns.Rows()+1, colblk.DataTypeUint, colblk.DecodeUnsafeUints)
	for i := range columns.Rows() {
		values, err := reader.ReadValueBlock(ctx, env, nil, block.Handle{Offset: offsets.At(i), Length: offsets.At(i+1) - offsets.At(i) - block.TrailerLen})
		if err != nil {
			return err
		}
		values.Release()
	}
	return nil
}
