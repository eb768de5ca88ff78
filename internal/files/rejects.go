package files

import (
	"encoding/csv"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// rejects is the file that faulty rows are set aside in. The zero value drops them, for when that has been done already.
type rejects struct {
	out   *csv.Writer
	count int
	// namesFile is set if rows come from several.
	namesFile bool
}

func (r *rejects) write(file string, fields ...string) error {
	if r.namesFile {
		fields = append(fields, file)
	}
	return r.out.Write(fields)
}

// withRejects keeps the file of rejects only if read succeeds.
func (f *File) withRejects(parts []part, read func() error) error {
	if f.rejectsPath == "" {
		return read()
	}
	target, _ := os.Stat(f.rejectsPath)
	for _, p := range parts {
		if source, err := os.Stat(p.path); err == nil && target != nil && os.SameFile(source, target) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "option REJECTS names a file that is being read")
		}
	}
	err := f.replaceFile(f.rejectsPath, func(out io.Writer) error {
		f.rejected = &rejects{out: csv.NewWriter(out), namesFile: f.hasParts}
		_ = f.rejected.write("file", "line", "column_name", "sqlstate", "error", "row_text") // Error reports it below.
		if err := read(); err != nil {
			return err
		}
		f.rejected.out.Flush()
		return writeError(f.rejectsPath, f.rejected.out.Error())
	})
	if err == nil && f.rejected.count > 0 {
		clear(f.warned) // This one must not be left out.
		f.warn("%s set aside in %q", count(f.rejected.count, "row"), f.rejectsPath)
	}
	return err
}

// Reject sets aside a row that emit cannot take. Unless the user asked for that,
// it returns the cause with the row's place.
func (f *File) Reject(line int, cause error) error { return f.reject(fault{line: line, err: cause}) }

func (f *File) reject(at fault) error {
	if f.rejected == nil {
		return f.locate(at)
	} else if f.rejected.out == nil {
		return nil
	}
	cause := asSQLError(at.err)
	if f.rejected.count++; f.rejectLimit > 0 && f.rejected.count > f.rejectLimit {
		at.err = sqlerr.WithHint(cause, "that is more bad rows than REJECT_LIMIT %d allows", f.rejectLimit)
		return f.locate(at)
	}
	message := shorten(cause.Message)
	if cause.Hint != "" {
		message += "; " + cause.Hint
	}
	// The file must load, whatever was wrong with the row.
	text := strings.ReplaceAll(strings.ToValidUTF8(at.text, "\ufffd"), "\x00", "\ufffd")
	return writeError(f.rejectsPath, f.rejected.write(f.path, strconv.Itoa(at.line), at.column, cause.Code, message, text))
}

// count spells a number of things.
func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}
