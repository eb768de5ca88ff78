package system

import (
	"context"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

const logSize = 16 << 20

// floor does the least that a durable commit can: it writes the rows' bytes over
// part of a file that exists already, as a recycled log does, and syncs.
type floor struct {
	file   *os.File
	offset int64
	buffer []byte
}

func openFloor(config Config) (System, error) {
	file, err := os.Create(filepath.Join(config.Dir, "log"))
	if err != nil {
		return nil, err
	}
	return &floor{file: file}, nil
}

// Load writes a page at a time. One large write could leave large pages in the
// kernel's cache, of which each sync would write a whole one.
func (f *floor) Load(context.Context) error {
	page := make([]byte, os.Getpagesize())
	for range logSize / len(page) {
		if _, err := f.file.Write(page); err != nil {
			return err
		}
	}
	return f.file.Sync()
}

func (f *floor) Build(context.Context) error { return nil }

func (f *floor) Apply(_ context.Context, _ workload.Step, rows arrow.RecordBatch) error {
	f.buffer = f.buffer[:0]
	for _, column := range rows.Columns() {
		if text, ok := column.(*array.String); ok {
			f.buffer = append(append(f.buffer, arrow.GetBytes(text.ValueOffsets())...), text.ValueBytes()...)
		} else {
			f.buffer = append(f.buffer, arrow.GetBytes(column.(*array.Int64).Int64Values())...)
		}
	}
	if f.offset+int64(len(f.buffer)) > logSize {
		f.offset = 0
	}
	if _, err := f.file.WriteAt(f.buffer, f.offset); err != nil {
		return err
	}
	f.offset += int64(len(f.buffer))
	return f.file.Sync()
}

func (f *floor) Checksums(context.Context) ([]workload.Checksum, error) { return nil, nil }

func (f *floor) Close() error { return f.file.Close() }
