package flink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deltaloom/deltaloom/internal/hooks/inspect"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The contents of an export. Flink creates resultsDir.
const (
	scriptName = "job.sql"
	dataDir    = "data"
	resultsDir = "results"
)

const (
	// DefaultNumericScale lets three unconstrained numerics be multiplied together.
	DefaultNumericScale = 8
	// MaxNumericScale leaves one whole digit.
	MaxNumericScale = maxPrecision - 1
)

// Options say what Export writes.
type Options struct {
	// Tables names the relations to export, with what they read. Empty means all.
	Tables []string
	// Since, if set, asks for the changes after that version in place of the rows and the job.
	Since *uint64
	// NumericScale is the scale of a numeric column that declares none.
	NumericScale int
	Source, Sink Connector
	// Brokers is Kafka's bootstrap.servers.
	Brokers string
}

// Connector says where changelogs are: in files, unless Kafka is set.
type Connector struct {
	Kafka bool
	// Options are set last in each WITH clause, with the table's name for {table}. An empty value removes one.
	Options map[string]string
}

// Summary counts what was exported.
type Summary struct{ Tables, DynamicTables int }

// Export writes a job and its data to a directory that is missing or empty. If it
// fails it leaves nothing there, and if it refuses, the error lists every reason.
func Export(ctx context.Context, snapshot inspect.Snapshot, dir string, options Options) (Summary, error) {
	if options.Since != nil && *options.Since > snapshot.Version {
		return Summary{}, sqlerr.New(sqlerr.InvalidParameterValue, "there is no version %d: the latest is %d", *options.Since, snapshot.Version)
	}
	j, err := newJob(snapshot, options)
	if err != nil {
		return Summary{}, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Summary{}, err
	}
	if options.Since == nil {
		if err := j.connect(dir, options); err != nil {
			return Summary{}, err
		}
	}
	err = publish(dir, func(stage string) error {
		if err := j.writeData(ctx, filepath.Join(stage, dataDir), options.Since); err != nil {
			return err
		}
		if len(j.refusals) > 0 {
			return fmt.Errorf("nothing was exported, because Flink would not treat these the same way:\n  %s\n"+
				"Change them, or choose the other tables with --table", strings.Join(j.refusals, "\n  "))
		}
		if options.Since != nil {
			return nil
		}
		return writeFile(filepath.Join(stage, scriptName), func(out io.Writer) error {
			_, err := io.WriteString(out, j.script(snapshot.Version))
			return err
		})
	})
	return Summary{Tables: len(j.sources), DynamicTables: len(j.views)}, err
}

func (j *job) writeData(ctx context.Context, dir string, since *uint64) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	for _, table := range j.sources {
		err := writeFile(filepath.Join(dir, table.changelogName()), func(out io.Writer) error {
			if len(j.refusals) > 0 {
				out = io.Discard // Only further refusals are of use now.
			}
			return j.writeChangelog(ctx, table, since, out)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// publish lets write fill a directory inside dir, and only then moves the contents up.
func publish(dir string, write func(stage string) error) (err error) {
	existing, err := os.ReadDir(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return err
	}
	if len(existing) > 0 {
		return fmt.Errorf("cannot export to %q: it is not empty", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Creating this also keeps a second export out.
	stage := filepath.Join(dir, "unfinished")
	if err := os.Mkdir(stage, 0o777); err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, os.RemoveAll(stage)); err != nil && isNew {
			err = errors.Join(err, os.Remove(dir))
		}
	}()
	if err := write(stage); err != nil {
		return err
	}
	written, err := os.ReadDir(stage)
	for _, entry := range written {
		err = errors.Join(err, os.Rename(filepath.Join(stage, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return err
}
