package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/deltaloom/deltaloom/cmd/deltaloom/internal/flink"
	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/inspect"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/internal/support/dirguard"
)

const exportHelp = `Writes job.sql, which declares the same tables and dynamic tables in Flink SQL, and
each table's rows as a Debezium JSON changelog under data/. If Flink would treat
anything differently, it lists all such things and writes nothing.
`

// exportOptions is the command line of deltaloom export.
type exportOptions struct {
	flink.Options
	target, out string
}

func runExport(ctx context.Context, args []string, c console) error {
	var o exportOptions
	return maintenance{
		synopsis: "export DIR --to flink [options]", operands: 1, help: exportHelp, flags: o.define,
		run: func(ctx context.Context, dirs []string) error {
			if err := o.validate(); err != nil {
				return err
			}
			if err := dirguard.Of(dirs[0]).Check(o.out); err != nil {
				return err
			}
			var latest func() inspect.Snapshot
			db, err := engine.Open(dirs[0], engine.WithRefreshSuspended(), tuning.WithInspection(&latest))
			if err != nil {
				return err
			}
			snapshot := latest()
			summary, err := flink.Export(ctx, snapshot, o.out, o.Options)
			if err = errors.Join(err, db.Close()); err != nil {
				return err
			}
			_, err = fmt.Fprintf(c.out, "exported version %d to %s (tables: %d, dynamic tables: %d)\n", snapshot.Version, o.out, summary.Tables, summary.DynamicTables)
			return err
		},
	}.start(ctx, args, c)
}

func (o *exportOptions) define(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&o.target, "to", "", "export to `SYSTEM`, which must be flink")
	flags.StringVar(&o.out, "out", "flink-export", "write to `DIRECTORY`, which must be missing or empty")
	flags.StringArrayVar(&o.Tables, "table", nil, "export only `NAME` and what it reads; can be repeated")
	flags.Func("since", "write only the tables' changes after `VERSION`, and no job", func(text string) error {
		version, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return errors.New("give the version that an earlier export printed")
		}
		o.Since = &version
		return nil
	})
	flags.IntVar(&o.NumericScale, "numeric-scale", flink.DefaultNumericScale, "give `N` decimal places to numeric columns that declare none")
	defineConnector(flags, "source", "read changes from", &o.Source)
	defineConnector(flags, "sink", "write results to", &o.Sink)
	flags.StringVar(&o.Brokers, "kafka-brokers", "", "reach Kafka at `HOST:PORT,...`")
}

func defineConnector(flags *pflag.FlagSet, name, purpose string, connector *flink.Connector) {
	flags.Func(name, purpose+" `CONNECTOR`: files (the default) or kafka", func(kind string) error {
		if connector.Kafka = kind == "kafka"; !connector.Kafka && kind != "files" {
			return errors.New("use files or kafka")
		}
		return nil
	})
	connector.Options = map[string]string{}
	flags.Func(name+"-option", "set `KEY=VALUE` in each "+name+", with {table} for its name; KEY= removes one", func(option string) error {
		key, value, ok := strings.Cut(option, "=")
		if !ok || key == "" {
			return errors.New("write KEY=VALUE")
		}
		connector.Options[key] = value
		return nil
	})
}

func (o *exportOptions) validate() error {
	switch usesKafka := o.Source.Kafka || o.Sink.Kafka; {
	case o.target != "flink":
		return usageErrorf("write --to flink, which is the only target")
	case o.out == "":
		return usageErrorf("--out needs a directory")
	case o.NumericScale < 0 || o.NumericScale > flink.MaxNumericScale:
		return usageErrorf("--numeric-scale must be from 0 to %d", flink.MaxNumericScale)
	case o.Since != nil && (usesKafka || len(o.Source.Options)+len(o.Sink.Options) > 0):
		return usageErrorf("--since writes no job, so it takes no connector options")
	case usesKafka != (o.Brokers != ""):
		return usageErrorf("--kafka-brokers goes together with --source kafka or --sink kafka")
	}
	return nil
}
