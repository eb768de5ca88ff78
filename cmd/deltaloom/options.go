package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/parquet"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/sqlparse/mysql"
)

// options is the command line of deltaloom DIR.
type options struct {
	dir string
	// scripts holds each -c and -f, in order.
	scripts       []script
	format        format
	dialect       sqlparse.Dialect
	limits        limits
	timing        bool
	help, version bool
}

// script is SQL text, or the file that holds it.
type script struct{ text, path string }

// standardInput stands for standard input in place of a path.
const standardInput = "-"

var (
	formats  = map[string]format{"table": printTable, "csv": printCSV, "json": printJSON}
	dialects = map[string]sqlparse.Dialect{"postgres": sqlparse.Postgres{}, "mysql": mysql.Dialect{}}
)

func (o *options) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("deltaloom", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.FuncP("command", "c", "run `SQL`; -c and -f can be repeated, and run in order", func(text string) error {
		o.scripts = append(o.scripts, script{text: text})
		return nil
	})
	flags.FuncP("file", "f", "run the statements in `FILE`, or standard input for -", func(path string) error {
		if path == "" {
			return errors.New("name a file")
		}
		o.scripts = append(o.scripts, script{path: path})
		return nil
	})
	flags.Func("format", "print results in `FORMAT`: table (the default), csv or json", func(name string) error {
		if o.format = formats[name]; o.format == nil {
			return errors.New("use table, csv or json")
		}
		return nil
	})
	flags.BoolVar(&o.timing, "timing", false, "print each statement's time on standard error")
	flags.Func("dialect", "read SQL in `DIALECT`: postgres (the default) or mysql", func(name string) error {
		if o.dialect = dialects[name]; o.dialect == nil {
			return errors.New("use postgres or mysql")
		}
		return nil
	})
	o.limits.addFlags(flags)
	flags.BoolVar(&o.version, "version", false, "print the version")
	flags.BoolVarP(&o.help, "help", "h", false, "print this help")
	return flags
}

// describe lists the options, without the value that pflag offers for each switch.
func (o *options) describe() string {
	const offer = "[=true|false]"
	return strings.ReplaceAll(o.flags().FlagUsages(), offer, strings.Repeat(" ", len(offer)))
}

func parseOptions(args []string) (*options, error) {
	o := &options{format: printTable, dialect: sqlparse.Postgres{}}
	flags := o.flags()
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, usageError{err}
	case o.help, o.version:
	case flags.Arg(0) == "":
		return nil, usageErrorf("name a database directory, or :memory:")
	case flags.NArg() > 1:
		return nil, usageErrorf("unexpected argument %q; SQL goes after -c, and a file after -f", flags.Arg(1))
	}
	o.dir = flags.Arg(0)
	return o, nil
}

func (o *options) open() (*engine.DB, error) {
	settings := append(progressOptions(), tuning.WithDialect(o.dialect), parquet.Format())
	return o.limits.open(o.dir, settings...)
}
