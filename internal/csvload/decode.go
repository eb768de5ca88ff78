package csvload

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const bufferSize = 64 << 10

var (
	gzipMagic = []byte{0x1f, 0x8b}

	byteOrderMarks = map[string]string{"\xef\xbb\xbf": "utf8", "\xff\xfe": "utf16le", "\xfe\xff": "utf16be"}

	// foreignFormats are files that people take for CSV, by their first bytes.
	foreignFormats = map[string]string{
		"PK\x03\x04":       "a zip archive or an Excel workbook",
		"\xd0\xcf\x11\xe0": "an Excel workbook",
		"PAR1\x15":         "Parquet",
		"ARROW1\x00":       "Arrow",
		"\x28\xb5\x2f\xfd": "compressed with zstd",
		"\xfd7zXZ":         "compressed with xz",
	}
)

// decode returns the text of source as UTF-8. It undoes gzip, and lets a byte-order
// mark override the given encoding.
func decode(source io.Reader, given encoding.Encoding) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(source, bufferSize)
	start, err := peek(in, 8)
	if err == nil && bytes.HasPrefix(start, gzipMagic) {
		unzipped, zipErr := gzip.NewReader(in)
		if zipErr != nil {
			return nil, readError(zipErr)
		}
		in = bufio.NewReaderSize(unzipped, bufferSize)
		start, err = peek(in, 8)
	}
	if err != nil {
		return nil, err
	}
	for magic, format := range foreignFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return nil, sqlerr.New(sqlerr.BadCopyFormat, "the file is %s; COPY reads plain or gzipped text", format)
		}
	}
	for mark, name := range byteOrderMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			given = encodings[name]
			if _, err := in.Discard(len(mark)); err != nil {
				return nil, readError(err)
			}
		}
	}
	if given == nil {
		return in, nil
	}
	return bufio.NewReaderSize(given.NewDecoder().Reader(in), bufferSize), nil
}

// peek returns the next n bytes, or as many as are left.
func peek(in *bufio.Reader, n int) ([]byte, error) {
	start, err := in.Peek(n)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(err)
	}
	return start, nil
}

func readError(err error) *sqlerr.Error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return errLongRecord
	case errors.Is(err, io.ErrUnexpectedEOF):
		return sqlerr.New(sqlerr.BadCopyFormat, "the compressed file is cut short")
	}
	return sqlerr.New(sqlerr.IOError, "could not read the file: %w", err)
}
