package files

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// batchWriter writes one format. close does not close what it writes to.
type batchWriter interface {
	write(*vector.Batch) error
	close() error
}

// Write stores the rows that source gives. A file is replaced whole or not at all.
// An error of source's own is returned as it is.
func (f *File) Write(names []string, types []vector.Type, source func(emit func(*vector.Batch) error) error) error {
	byRow, err := f.announce(f.out, len(names))
	if err != nil {
		return writeError("", err)
	}
	write := func(out io.Writer) error {
		buffered, finish := bufio.NewWriterSize(out, peekSize), func() error { return nil }
		if !byRow {
			out = buffered
		}
		if strings.HasSuffix(strings.ToLower(f.path), ".gz") && f.compression == "" || f.compression == "gzip" && f.format != parquetFormat {
			zipped := gzip.NewWriter(buffered)
			out, finish = zipped, zipped.Close
		}
		w, err := f.newWriter(out, names, types, byRow)
		if err != nil {
			return err
		}
		err = source(func(weighted *vector.Batch) error {
			return weighted.Expand(func(b *vector.Batch) error { return cmp.Or(f.canceled(), writeError(f.path, w.write(b))) })
		})
		if err != nil {
			return err
		}
		return writeError(f.path, cmp.Or(w.close(), finish(), buffered.Flush()))
	}
	if f.out != nil {
		// Even with no rows, the writer learns that a copy has begun.
		if _, err := f.out.Write(nil); err != nil {
			return writeError("", err)
		}
		return write(f.out)
	}
	return f.replaceFile(f.path, write)
}

func (f *File) newWriter(out io.Writer, names []string, types []vector.Type, byRow bool) (batchWriter, error) {
	if f.isColumnar() {
		return f.newColumnarWriter(out, names, types)
	}
	w := &lineWriter{out: out, encoding: f.encoding, zone: f.Zone, byRow: byRow}
	if f.format == binaryFormat {
		w.text, w.appendRow, w.trailer = []byte(binaryHeader), appendBinaryRow, binaryTrailer
		return w, nil
	}
	if isMarked(f.encoding) {
		w.text = []byte(byteOrderMark)
	}
	if f.format == jsonFormat {
		w.appendRow = jsonRows(names)
		return w, requireDistinct(names)
	}
	rows, err := f.newDelimitedWriter(names)
	if err == nil && f.header {
		w.text = rows.appendHeader(w.text, names)
		err = writeError(f.path, w.flush())
	}
	w.appendRow = rows.appendRow
	return w, err
}

// lineWriter writes a format that has a line for each row.
type lineWriter struct {
	out       io.Writer
	encoding  string
	zone      *time.Location
	appendRow func(dst []byte, b *vector.Batch, row int, zone *time.Location) []byte
	text      []byte
	trailer   string
	// byRow gives each row a Write of its own.
	byRow bool
}

func (w *lineWriter) write(b *vector.Batch) error {
	for row := range b.Len {
		if w.text = w.appendRow(w.text, b, row, w.zone); w.byRow || len(w.text) >= peekSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *lineWriter) close() error {
	w.text = append(w.text, w.trailer...)
	return w.flush()
}

func (w *lineWriter) flush() (err error) {
	encoded := w.text
	if to := encodings[w.encoding]; to != encoding.Nop {
		if encoded, err = to.NewEncoder().Bytes(w.text); err != nil {
			return sqlerr.New("22P05", "a value has a character that encoding %s lacks", strings.ToUpper(w.encoding))
		}
	}
	w.text = w.text[:0]
	_, err = w.out.Write(encoded)
	return err
}

func requireDistinct(names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return sqlerr.WithHint(sqlerr.New(sqlerr.DuplicateColumn, "column %q occurs more than once", name), "give the columns different names with AS")
		}
		seen[name] = true
	}
	return nil
}

// replaceFile writes beside the file and then takes its place. A device or a pipe is written directly.
func (a Access) replaceFile(path string, write func(io.Writer) error) (err error) {
	if err := a.Database.Check(path); err != nil {
		return err
	}
	target, mode := path, os.FileMode(0o666)
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return openError(path, "writing", err)
		}
		return cmp.Or(write(file), writeError(path, file.Close()))
	} else if err == nil {
		mode = existing.Mode().Perm()
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return openError(path, "writing", err)
		}
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(target), ".deltaloom-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return openError(path, "writing", err)
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }() // After a success there is nothing left to do.
	if err := write(file); err != nil {
		return err
	}
	if err := cmp.Or(file.Sync(), file.Close()); err != nil {
		return writeError(path, err)
	}
	return writeError(path, os.Rename(file.Name(), target))
}

// writeError gives a SQLSTATE to an error that has none. An empty path is STDOUT.
func writeError(path string, err error) error {
	switch _, classified := errors.AsType[*sqlerr.Error](err); {
	case err == nil, classified:
		return err
	case path == "":
		return sqlerr.New(sqlerr.IOError, "could not write to STDOUT: %w", err)
	}
	return sqlerr.New(sqlerr.IOError, "could not write file %q: %w", path, err)
}
