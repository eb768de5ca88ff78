package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

const shoutedWords = `CREATE TABLE t AS SELECT 'word ' || md5(g::text) AS word FROM generate_series(1, 200) g;
	CREATE DYNAMIC TABLE shouted AS SELECT upper(word) AS word FROM t`

func requireWords(t *testing.T, dir, count string) {
	t.Helper()
	require.Equal(t, outcome{out: "count\n" + count + "\n"}, deltaloom(t, "SELECT count(word) FROM shouted", dir, "--format", "csv"))
}

func TestBackupAndDump(t *testing.T) {
	at := func(name string) string { return filepath.Join(t.TempDir(), name) }
	dir, closed, busy, restored := at("db"), at("closed"), at("busy"), at("restored")
	require.Zero(t, deltaloom(t, shoutedWords, dir).status)
	require.Equal(t, outcome{}, deltaloom(t, "", "backup", dir, closed))
	requireWords(t, closed, "200")
	assert.Contains(t, deltaloom(t, "", "backup", dir, closed).err, "not empty")

	require.Zero(t, deltaloom(t, deltaloom(t, "", "dump", dir).out, restored).status)
	requireWords(t, restored, "200")

	db, err := engine.Open(dir)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	_, err = db.Exec(t.Context(), "INSERT INTO t VALUES ('more')")
	require.NoError(t, err)
	require.Equal(t, outcome{}, deltaloom(t, "", "backup", dir, busy))
	requireWords(t, busy, "201")
}

func TestMaintenanceCreatesNoDatabase(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "typo")
	for _, args := range [][]string{{"check", missing}, {"dump", missing}, {"backup", missing, missing + "2"}} {
		assert.Contains(t, deltaloom(t, "", args...).err, "there is no database")
		assert.NoDirExists(t, missing)
		assert.Equal(t, statusUsage, deltaloom(t, "", args[0]).status)
	}
}

func TestCheckAndRepair(t *testing.T) {
	dir := t.TempDir()
	// Uuids are not compressed, so the start of these, WORD 77, can be found on the disk.
	const marked = `CREATE TABLE t AS SELECT md5(g::text) AS word FROM generate_series(1, 5200) g;
		CREATE DYNAMIC TABLE shouted AS SELECT ('574f5244203737' || left(word, 18))::uuid AS word FROM t`
	require.Zero(t, deltaloom(t, marked, dir).status)
	require.Equal(t, outcome{out: "ok\n"}, deltaloom(t, "", "check", dir))
	files, err := filepath.Glob(filepath.Join(dir, "*.blob"))
	require.NoError(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, bytes.ReplaceAll(content, []byte("WORD 77"), []byte("VORD 77")), 0o600))
	}

	found := deltaloom(t, "", "check", dir)
	assert.Equal(t, statusFailed, found.status)
	assert.Contains(t, found.out, "dynamic table shouted is damaged", found.err)
	assert.Zero(t, deltaloom(t, "", "check", dir, "--repair").status)
	requireWords(t, dir, "5200")
}
