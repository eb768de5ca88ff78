package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExport(t *testing.T) {
	t.Chdir(t.TempDir())
	contents := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	export := func(args string) outcome { return deltaloom(t, "", strings.Fields("export db "+args)...) }
	require.Zero(t, deltaloom(t, `CREATE TABLE t (n int); INSERT INTO t VALUES (1);
		CREATE DYNAMIC TABLE total AS SELECT sum(n) FROM t; CREATE DYNAMIC TABLE listed AS SELECT array_agg(n) FROM t`, "db").status)

	refused := export("--to flink")
	assert.Equal(t, statusFailed, refused.status)
	assert.Contains(t, refused.err, `dynamic table "listed": array_agg`)
	assert.NoDirExists(t, "flink-export")

	first := export("--to flink --table total --sink kafka --kafka-brokers broker.example:9092 --sink-option topic=out.{table}")
	require.Regexp(t, `^exported version \d+ to flink-export \(tables: 1, dynamic tables: 1\)\n$`, first.out, first.err)
	assert.Contains(t, contents("flink-export/job.sql"), "'topic' = 'out.total'")
	assert.Equal(t, `{"before":null,"after":{"n":1},"op":"r"}`+"\n", contents("flink-export/data/t.json"))
	assert.Contains(t, export("--to flink --table total").err, "not empty")

	require.Zero(t, deltaloom(t, "DELETE FROM t", "db").status)
	require.Empty(t, export("--to flink --table total --out later --since "+strings.Fields(first.out)[2]).err)
	assert.Equal(t, `{"before":{"n":1},"after":null,"op":"d"}`+"\n", contents("later/data/t.json"))

	for args, message := range map[string]string{
		"":                                  "write --to flink",
		"--to spark":                        "write --to flink",
		"--to flink --out=":                 "needs a directory",
		"--to flink --source pulsar":        "use files or kafka",
		"--to flink --source kafka":         "--kafka-brokers goes together",
		"--to flink --kafka-brokers b:1":    "--kafka-brokers goes together",
		"--to flink --sink-option path":     "write KEY=VALUE",
		"--to flink --numeric-scale 40":     "must be from 0 to",
		"--to flink --since -1":             "give the version",
		"--to flink --since 1 --sink kafka": "no connector options",
	} {
		got := export(args)
		assert.Equal(t, statusUsage, got.status, args)
		assert.Contains(t, got.err, message, args)
	}
}
