package flink

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// script returns the job's statements, with a blank line after each. dir is absolute.
func (j *job) script(version uint64, dir string, options Options) string {
	statements := []string{
		fmt.Sprintf("-- A job for Flink 2.1, exported from Deltaloom at version %d.\n", version) + set("execution.runtime-mode", "streaming"),
		set("table.local-time-zone", "UTC"),
	}
	if options.Source.Kafka || options.Sink.Kafka {
		// A job that never ends commits its output at checkpoints.
		statements = append(statements, set("execution.checkpointing.interval", "10s"))
	}
	for _, source := range j.sources {
		statements = append(statements, createTable(source.stream.name, source, options.sourceOptions(source, dir)))
	}
	for _, view := range j.views {
		statements = append(statements, "CREATE TEMPORARY VIEW "+view.stream.name+" AS\n"+view.query)
	}
	inserts := ""
	for _, result := range j.results {
		sink := quoteName(j.names.fresh(result.QualifiedName() + "_sink"))
		statements = append(statements, createTable(sink, result, options.sinkOptions(result, dir)))
		inserts += "  INSERT INTO " + sink + " SELECT * FROM " + result.stream.name + ";\n"
	}
	if inserts != "" {
		statements = append(statements, "EXECUTE STATEMENT SET BEGIN\n"+inserts+"END")
	}
	return strings.Join(statements, ";\n\n") + ";\n"
}

func set(key, text string) string { return "SET " + quoteText(key) + " = " + quoteText(text) }

func createTable(name string, o *object, options map[string]string) string {
	columns := each(o.stream.columns, func(v value) string { return "\n  " + v.sql + " " + v.String() })
	with := each(slices.Sorted(maps.Keys(options)), func(key string) string { return "\n  " + quoteText(key) + " = " + quoteText(options[key]) })
	return "CREATE TEMPORARY TABLE " + name + " (" + strings.Join(columns, ",") + "\n) WITH (" + strings.Join(with, ",") + "\n)"
}

// stem is the relation's name in a form that suits any file system and Kafka. No two relations share one.
func (o *object) stem() string {
	escape := func(name string) string {
		var out strings.Builder
		for i, c := range []byte(name) {
			// Flink passes over a file that starts with an underscore.
			if c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '_' && i > 0 {
				out.WriteByte(c)
			} else {
				fmt.Fprintf(&out, "-%02x", c)
			}
		}
		return out.String()
	}
	if o.Schema == "" {
		return escape(o.Name)
	}
	return escape(o.Schema) + "." + escape(o.Name)
}

func (o *object) changelogName() string { return o.stem() + ".json" }

func fileOptions(path ...string) map[string]string {
	return map[string]string{
		"connector": "filesystem", "path": "file:///" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(path...)), "/"),
		"format": "debezium-json", "debezium-json.timestamp-format.standard": "ISO-8601",
	}
}

func (o Options) kafkaOptions(table *object) map[string]string {
	return map[string]string{
		"connector": "kafka", "topic": table.stem(), "properties.bootstrap.servers": o.Brokers,
		"value.format": "debezium-json", "value.debezium-json.timestamp-format.standard": "ISO-8601",
	}
}

func (o Options) sourceOptions(table *object, dir string) map[string]string {
	// One file has one reader, which keeps the changes in order.
	options := fileOptions(dir, dataDir, table.changelogName())
	if o.Source.Kafka {
		options = o.kafkaOptions(table)
		options["scan.startup.mode"], options["properties.isolation.level"] = "earliest-offset", "read_committed"
	}
	return o.Source.override(options, table)
}

func (o Options) sinkOptions(table *object, dir string) map[string]string {
	options := fileOptions(dir, resultsDir, table.stem())
	options["debezium-json.encode.decimal-as-plain-number"] = "true"
	if o.Sink.Kafka {
		options = o.kafkaOptions(table)
		maps.Copy(options, map[string]string{
			"value.debezium-json.encode.decimal-as-plain-number": "true",
			// With the whole row as the key, its removal reaches the same partition as its insertion.
			"key.format": "json", "key.fields": keyFields(table),
			"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": "deltaloom-" + table.stem(),
			// Flink's default is above the 15 minutes that brokers allow by default.
			"properties.transaction.timeout.ms": "600000",
		})
	}
	return o.Sink.override(options, table)
}

// keyFields lists all columns as Flink's configuration writes a list.
func keyFields(table *object) string {
	fields := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		if fields[i] = column.Name; strings.ContainsAny(column.Name, `;'"`) {
			fields[i] = quoteText(column.Name)
		}
	}
	return strings.Join(fields, ";")
}

func (c Connector) override(options map[string]string, table *object) map[string]string {
	for key, text := range c.Options {
		if options[key] = strings.ReplaceAll(text, "{table}", table.stem()); text == "" {
			delete(options, key)
		}
	}
	return options
}
