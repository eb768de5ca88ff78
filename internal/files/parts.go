package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// part is one of the files that a path stands for.
type part struct {
	path string
	size int64
	// partition is what its folders say of all its rows.
	partition []partitionKey
}

// extensions are those of the files that are read from a folder, besides files that have none.
var extensions = map[string][]string{
	csvFormat:     {".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".tbl"},
	textFormat:    {".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".tbl"},
	jsonFormat:    {".json", ".jsonl", ".ndjson"},
	arrowFormat:   {".arrow", ".arrows", ".feather", ".ipc"},
	parquetFormat: {".parquet", ".parq", ".pq"},
	binaryFormat:  {".bin", ".dat", ".pgcopy"},
}

// extensionOf looks past that of a compression, so that a file that cannot be unpacked is an error and is not left out.
func extensionOf(path string) string {
	path = strings.ToLower(path)
	if outer := filepath.Ext(path); slices.Contains([]string{".gz", ".zst", ".xz", ".bz2", ".zip", ".snappy", ".lz4", ".deflate"}, outer) {
		path = strings.TrimSuffix(path, outer)
	}
	return filepath.Ext(path)
}

func hasWildcard(path string) bool { return strings.ContainsAny(path, "*?[") }

// isSet reports whether a path is a folder or a pattern. A file of that very name comes first.
func isSet(path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return hasWildcard(path)
}

// lister finds the files of a folder or a pattern.
type lister struct {
	*File
	// extensions is nil to take every file.
	extensions []string
	found      []part
	// others are the files of a folder that were left out for their extension.
	others []string
}

// parts returns the files to read, in the order of their paths.
func (f *File) parts() ([]part, error) {
	if f.in != nil || !isSet(f.path) {
		return []part{{path: f.path}}, nil
	}
	l := &lister{File: f, extensions: extensions[f.format]}
	if err := l.list(); err != nil {
		return nil, err
	}
	if len(l.found) == 0 {
		err := sqlerr.New(sqlerr.UndefinedFile, "no %s file with content is in or matches %q", f.format, f.path)
		if l.others != nil {
			err = sqlerr.WithHint(err, "to read files such as %q, name them with a pattern", l.others[0])
		}
		return nil, err
	}
	if l.others != nil {
		f.warn("%s with another extension left out, such as %q", count(len(l.others), "file"), l.others[0])
	}
	f.hasParts = true
	return l.found, f.findPartitions(l.found)
}

// formatOfSet returns the default format of most of the files in a folder or a pattern.
func (f *File) formatOfSet() string {
	l, counts, best := &lister{File: f}, map[string]int{}, textFormat
	_ = l.list() // Reading them reports it.
	for _, p := range l.found {
		format := formatOfPath(p.path)
		counts[format]++
		if counts[format] > counts[best] {
			best = format
		}
	}
	return best
}

func (l *lister) list() error {
	path := filepath.Clean(l.path)
	root := filepath.VolumeName(path)
	if filepath.IsAbs(path) {
		root += string(filepath.Separator)
	}
	err := l.match(filepath.Clean(root), strings.Split(path[len(root):], string(filepath.Separator)))
	slices.SortFunc(l.found, func(a, b part) int { return strings.Compare(a.path, b.path) })
	l.found = slices.CompactFunc(l.found, func(a, b part) bool { return a.path == b.path })
	return err
}

// match adds what the steps of a pattern lead to from path.
func (l *lister) match(path string, steps []string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return openError(path, "reading", err)
	case len(steps) == 0 && info.IsDir():
		return l.addFolder(path, nil)
	case len(steps) == 0:
		l.add(path, info)
		return nil
	case !info.IsDir():
		return nil
	case len(steps) == 1 && steps[0] == "**":
		return l.addFolder(path, nil)
	}
	step, literal := steps[0], filepath.Join(path, steps[0])
	if _, err := os.Lstat(literal); err == nil || !hasWildcard(step) && !errors.Is(err, fs.ErrNotExist) {
		return l.match(literal, steps[1:])
	}
	if step == "**" {
		if err := l.match(path, steps[1:]); err != nil {
			return err
		}
	}
	return l.eachEntry(path, func(entry fs.DirEntry) error {
		name := entry.Name()
		matches, err := filepath.Match(step, name)
		switch {
		case err != nil:
			return sqlerr.New(sqlerr.InvalidParameterValue, "there is no file %q, and as a pattern it is malformed", l.path)
		case !matches || l.isHidden(entry) && name[0] != step[0]:
			return nil
		case step != "**":
			return l.match(filepath.Join(path, name), steps[1:])
		case entry.IsDir():
			return l.match(filepath.Join(path, name), steps)
		}
		return nil
	})
}

func (l *lister) eachEntry(folder string, visit func(fs.DirEntry) error) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return openError(folder, "reading", err)
	}
	for _, entry := range entries {
		if err := visit(entry); err != nil {
			return err
		}
	}
	return l.canceled()
}

// isHidden is true of what systems and jobs leave beside data, such as .DS_Store, _SUCCESS and _temporary.
func (l *lister) isHidden(entry fs.DirEntry) bool {
	name := entry.Name()
	if name[0] == '_' {
		return !strings.Contains(name, "=") && (entry.IsDir() || !slices.Contains(l.extensions, extensionOf(name)))
	}
	return name[0] == '.'
}

// add leaves out empty files, which jobs write for parts without rows.
func (l *lister) add(path string, info fs.FileInfo) {
	if info.Mode().IsRegular() && info.Size() > 0 {
		l.found = append(l.found, part{path: path, size: info.Size()})
	}
}

// addFolder follows links, but not into a folder that it is already inside.
func (l *lister) addFolder(folder string, inside []fs.FileInfo) error {
	return l.eachEntry(folder, func(entry fs.DirEntry) error {
		path := filepath.Join(folder, entry.Name())
		if kind := tableFormatOf(entry.Name()); kind != "" {
			return l.fail(sqlerr.WithHint(sqlerr.Unsupported("reading a table of %s", kind),
				"its files also hold rows that were deleted, so export it with a tool that reads its log"))
		}
		if l.isHidden(entry) {
			return nil
		}
		info, err := os.Stat(path)
		switch extension := extensionOf(path); {
		case err != nil:
			return openError(path, "reading", err)
		case info.IsDir() && slices.ContainsFunc(inside, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }):
			return l.fail(sqlerr.New(sqlerr.IOError, "%q leads back into a folder that holds it", path))
		case info.IsDir():
			return l.addFolder(path, append(inside, info))
		case l.extensions == nil || extension == "" || slices.Contains(l.extensions, extension):
			l.add(path, info)
		default:
			l.others = append(l.others, path)
		}
		return nil
	})
}

// tableFormatOf names the system that keeps its log under that name, or is empty.
func tableFormatOf(name string) string {
	switch {
	case name == "_delta_log":
		return "Delta Lake"
	case name == ".hoodie":
		return "Hudi"
	case strings.HasPrefix(name, "snap-") && strings.HasSuffix(name, ".avro"):
		return "Iceberg"
	}
	return ""
}
