package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// peekSize is how much of a file is looked at to learn its encoding and line ends.
const peekSize = 64 << 10

// signatures tell by a file's first bytes that it is not in the format that it was taken for.
var signatures = []struct{ start, format, description string }{
	{"PAR1\x15", parquetFormat, "Parquet: use FORMAT parquet or read_parquet"},
	{arrowMagic, arrowFormat, "Arrow: use FORMAT arrow or read_arrow"},
	{"\xff\xff\xff\xff", arrowFormat, "Arrow: use FORMAT arrow or read_arrow"},
	{"FEA1\x00", "", "in version 1 of Feather: save it in version 2"},
	{"PGCOPY\n\xff", binaryFormat, "in PostgreSQL's binary format: use FORMAT binary"},
	{"PK\x03\x04", "", "a zip archive or an Excel workbook: unpack it, or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "", "an Excel workbook: save it as CSV"},
	{"\x28\xb5\x2f\xfd", "", "compressed with zstd, and only gzip is read"},
	{"\xfd7zXZ", "", "compressed with xz, and only gzip is read"},
}

// input is the content of a file, with any gzip undone.
type input struct {
	*bufio.Reader
	stored countingReader
	// size is that of the stored bytes, or 0 if it is not known.
	size int64
	// plain is set if the content can be read at any position.
	plain *os.File
}

// countingReader also remembers the end, since a terminal or a connection can be read past it.
type countingReader struct {
	io.Reader
	count int64
	err   error
}

func (c *countingReader) Read(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.Reader.Read(p)
	}
	c.count += int64(n)
	return n, c.err
}

func (f *File) withInput(read func(*input) error) error {
	in := &input{stored: countingReader{Reader: f.in}}
	if f.in == nil {
		file, err := os.Open(f.path)
		if err != nil {
			return openError(f.path, "reading", err)
		}
		defer func() { _ = file.Close() }() // It was only read.
		in.stored.Reader = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.size, in.plain = info.Size(), file
		}
	}
	if err := in.begin(f.format); err != nil {
		return f.fail(err)
	}
	return read(in)
}

func (in *input) begin(format string) error {
	const signatureSize, gzipMagic = 8, "\x1f\x8b"
	in.Reader = bufio.NewReaderSize(&in.stored, peekSize)
	start, err := in.peek(signatureSize)
	if bytes.HasPrefix(start, []byte(gzipMagic)) {
		unzipped, zipErr := gzip.NewReader(in.Reader)
		if zipErr != nil {
			return readError(zipErr)
		}
		in.Reader, in.plain = bufio.NewReaderSize(unzipped, peekSize), nil
		start, err = in.peek(signatureSize)
	}
	for _, s := range signatures {
		if s.format != format && bytes.HasPrefix(start, []byte(s.start)) {
			return badFormat("the file is %s", s.description)
		}
	}
	return err
}

// peek returns the next n bytes, or as many as are left.
func (in *input) peek(n int) ([]byte, error) {
	start, err := in.Peek(n)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(err)
	}
	return start, nil
}

func readError(err error) *sqlerr.Error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return badFormat("the file is cut short")
	}
	return sqlerr.New(sqlerr.IOError, "could not read the file: %w", err)
}

func openError(path, purpose string, err error) error {
	code := sqlerr.IOError
	if errors.Is(err, fs.ErrNotExist) {
		code = sqlerr.UndefinedFile
	} else if errors.Is(err, fs.ErrPermission) {
		code = sqlerr.InsufficientPrivilege
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return sqlerr.New(code, "could not open file %q for %s: %w", path, purpose, err)
}
