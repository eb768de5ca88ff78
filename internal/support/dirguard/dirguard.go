// Package dirguard keeps what a statement or a command writes out of a database's directory.
package dirguard

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Guard knows a directory by its identity, so no spelling, link or mount hides it. The zero value guards nothing.
type Guard struct{ dir fs.FileInfo }

// Of returns the guard of a directory. One that is not on disk needs none.
func Of(dir string) Guard {
	info, _ := os.Stat(dir)
	return Guard{info}
}

// Check fails if path, which need not exist yet, is the directory or lies in it.
func (g Guard) Check(path string) error {
	// The system takes ".." after links, and a library that joins paths takes it before.
	if g.dir == nil || !g.holds(path) && !g.holds(filepath.Clean(path)) {
		return nil
	}
	err := sqlerr.New(sqlerr.InsufficientPrivilege, "cannot write to %q, which is inside the database's directory", path)
	return sqlerr.WithHint(err, "choose a path outside it")
}

func (g Guard) holds(path string) bool {
	resolved, err := filepath.EvalSymlinks(cmp.Or(path, "."))
	for err != nil {
		parent, _ := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if parent == path {
			return false
		}
		path = parent
		resolved, err = filepath.EvalSymlinks(cmp.Or(path, "."))
	}
	// Going up by ".." does not depend on how the working directory was reached.
	here, err := os.Stat(resolved)
	if err == nil && !here.IsDir() {
		resolved = filepath.Dir(resolved)
		here, err = os.Stat(resolved)
	}
	for err == nil && !os.SameFile(here, g.dir) {
		below := here
		resolved = filepath.Join(resolved, "..")
		if here, err = os.Stat(resolved); err == nil && os.SameFile(here, below) {
			return false
		}
	}
	return err == nil
}
