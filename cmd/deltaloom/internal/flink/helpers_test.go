package flink

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/inspect"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

type database struct {
	*engine.DB
	latest func() inspect.Snapshot
}

func open(t *testing.T, sql string, options ...engine.Option) *database {
	t.Helper()
	db := &database{}
	var err error
	db.DB, err = engine.Open(engine.Memory, append(options, tuning.WithInspection(&db.latest))...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	db.run(t, sql)
	return db
}

func (db *database) run(t *testing.T, sql string) {
	t.Helper()
	_, err := db.Exec(t.Context(), sql)
	require.NoError(t, err)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
