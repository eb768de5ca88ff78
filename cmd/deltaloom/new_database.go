package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func hasDatabase(dir string) bool {
	manifests, _ := fs.Glob(os.DirFS(dir), "MANIFEST-*")
	return len(manifests) > 0
}

// mayBeCommand reports whether DIR is a bare word that names no database, as a mistyped command is.
func (o *options) mayBeCommand() bool {
	isWord := o.dir == filepath.Base(o.dir) && !slices.Contains([]string{".", "..", engine.Memory}, o.dir)
	return isWord && !hasDatabase(o.dir)
}

// confirmNew fails unless the user has shown that a bare word is the name of a new database: by
// giving SQL, or by saying so on a terminal. It returns the input, with what it has read put back.
func (o *options) confirmNew(c console) (io.Reader, error) {
	switch {
	case o.scripts != nil:
		return c.in, nil
	case isTerminal(c.in):
		return c.in, o.askToCreate(c)
	}
	var read bytes.Buffer
	first, err := o.dialect.NewScript(io.TeeReader(c.in, &read)).Next()
	if errors.Is(err, io.EOF) {
		return nil, o.unknownWord()
	} else if err == nil {
		_, err = o.dialect.Parse(first.Text, first.Start)
	}
	return io.MultiReader(&read, c.in), err
}

func (o *options) askToCreate(c console) error {
	fmt.Fprintf(c.err, "%q is no command, and no database yet. Create a database there? [y/N] ", o.dir)
	// A terminal gives one line at a time, so nothing is read past the answer.
	answer, _ := bufio.NewReader(c.in).ReadString('\n')
	if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return nil
	}
	return o.unknownWord()
}

func (o *options) unknownWord() error {
	names := append(slices.Collect(maps.Keys(commands)), "help", "version")
	hint := sqlerr.Suggest(&sqlerr.Error{}, o.dir, names).Hint
	if slices.Contains(names, o.dir) {
		hint = "the command goes before its options"
	}
	if hint != "" {
		hint = " (" + hint + ")"
	}
	return usageErrorf("%q is neither a command nor a database%s. To create a database, give it SQL or write ./%[1]s", o.dir, hint)
}
