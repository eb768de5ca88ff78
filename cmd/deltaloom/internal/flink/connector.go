package flink

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	prefixOption = "sink.transactional-id-prefix"
	// transactionTimeoutMS is the most that brokers allow by default, which Flink's own hour exceeds. Output is lost
	// if it runs out, so it must outlast a checkpoint, which Flink gives 10 minutes, and a restart.
	transactionTimeoutMS = "900000"
	longestTopic         = 249
)

// rollingPolicy closes a part file, which no reader sees until then. Flink's own waits for 30 minutes or 128 MB.
var rollingPolicy = map[string]string{"sink.rolling-policy.rollover-interval": "1 min", "sink.rolling-policy.check-interval": "10 s"}

// connect gives the sources and sinks their options, and fails if Kafka would not take those. dir is absolute.
func (j *job) connect(dir string, options Options) error {
	// Sinks with one prefix abort each other's transactions, even in different jobs. So each export has an id of its own.
	const idLength = 10
	id := strings.ToLower(rand.Text()[:idLength])
	for _, source := range j.sources {
		source.connector = options.sourceOptions(source, dir)
	}
	prefixes := map[string]*object{}
	for _, result := range j.results {
		result.connector = options.sinkOptions(result, dir, id)
		if result.connector["sink.delivery-guarantee"] != "exactly-once" {
			continue
		}
		prefix := result.connector[prefixOption]
		if prefix == "" {
			return fmt.Errorf("the sink of %s writes exactly once, so it needs a %s", result.QualifiedName(), prefixOption)
		}
		if other := prefixes[prefix]; other != nil {
			return fmt.Errorf("the sinks of %s and %s would abort each other's transactions: put {table} into %s",
				other.QualifiedName(), result.QualifiedName(), prefixOption)
		}
		prefixes[prefix] = result
	}
	return checkTopics(slices.Concat(j.sources, j.results))
}

func checkTopics(objects []*object) error {
	const remedy = "rename the table, or leave it out with --table"
	taken := map[string]string{}
	for _, o := range objects {
		topic := o.connector["topic"]
		key := strings.ReplaceAll(topic, ".", "_")
		if len(topic) > longestTopic {
			return fmt.Errorf("the topic of %s is longer than Kafka's %d characters: %s", o.QualifiedName(), longestTopic, remedy)
		}
		if other, isTaken := taken[key]; isTaken && other != topic {
			return fmt.Errorf("the topic %s of %s collides with %s, since Kafka takes . and _ for the same: %s", topic, o.QualifiedName(), other, remedy)
		}
		taken[key] = topic
	}
	return nil
}

// needsCheckpoints is false for a job that reads files once and writes files. That commits its output
// when it ends, and checkpoints would only make it need a place for them.
func (j *job) needsCheckpoints() bool {
	return slices.ContainsFunc(slices.Concat(j.sources, j.results), func(o *object) bool {
		return o.connector["connector"] != "filesystem" || o.connector["source.monitor-interval"] != ""
	})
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

func (o Options) sinkOptions(table *object, dir, jobID string) map[string]string {
	options := fileOptions(dir, resultsDir, table.stem())
	options["debezium-json.encode.decimal-as-plain-number"] = "true"
	if o.Sink.Kafka {
		options = o.kafkaOptions(table)
		maps.Copy(options, map[string]string{
			"value.debezium-json.encode.decimal-as-plain-number": "true",
			// With the whole row as the key, its removal reaches the same partition as its insertion.
			"key.format": "json", "key.fields": keyFields(table),
			"sink.delivery-guarantee": "exactly-once", prefixOption: "deltaloom-" + table.stem() + "-" + jobID,
			"properties.transaction.timeout.ms": transactionTimeoutMS,
		})
	} else if cmp.Or(o.Sink.Options["connector"], "filesystem") == "filesystem" {
		maps.Copy(options, rollingPolicy)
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
