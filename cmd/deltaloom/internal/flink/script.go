package flink

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// script returns the job's statements, with a blank line after each. It follows connect.
func (j *job) script(version uint64) string {
	statements := []string{
		fmt.Sprintf("-- A job for Flink 2.1, exported from Deltaloom at version %d.\n", version) + set("execution.runtime-mode", "streaming"),
		set("table.local-time-zone", "UTC"),
	}
	if j.needsCheckpoints() {
		// A job that never ends commits its output at checkpoints.
		statements = append(statements, set("execution.checkpointing.interval", "10s"))
	}
	for _, source := range j.sources {
		statements = append(statements, createTable(source.stream.name, source))
	}
	for _, view := range j.views {
		statements = append(statements, "CREATE TEMPORARY VIEW "+view.stream.name+" AS\n"+view.query)
	}
	inserts := ""
	for _, result := range j.results {
		sink := quoteName(j.names.fresh(result.QualifiedName() + "_sink"))
		statements = append(statements, createTable(sink, result))
		inserts += "  INSERT INTO " + sink + " SELECT * FROM " + result.stream.name + ";\n"
	}
	if inserts != "" {
		statements = append(statements, "EXECUTE STATEMENT SET BEGIN\n"+inserts+"END")
	}
	return strings.Join(statements, ";\n\n") + ";\n"
}

func set(key, text string) string { return "SET " + quoteText(key) + " = " + quoteText(text) }

func createTable(name string, o *object) string {
	columns := each(o.stream.columns, func(v value) string { return "\n  " + v.sql + " " + v.String() })
	with := each(slices.Sorted(maps.Keys(o.connector)), func(key string) string {
		return "\n  " + quoteText(key) + " = " + quoteText(o.connector[key])
	})
	return "CREATE TEMPORARY TABLE " + name + " (" + strings.Join(columns, ",") + "\n) WITH (" + strings.Join(with, ",") + "\n)"
}
