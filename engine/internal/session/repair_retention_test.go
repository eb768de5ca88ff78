package session

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/tuning"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func TestRepairDoesNotRebuildOverForgottenRows(t *testing.T) {
	db, err := Open("", true, &tuning.Config{
		Knobs: tuning.Knobs{NoBackground: true}, MemoryLimit: 1 << 26, Dialect: sqlparse.Postgres{},
		Clock: time.Now, Functions: new(expr.Registry), Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	s := db.NewSession()
	statements, err := s.Parse(`CREATE TABLE t (at date) WITH (append_only, event_time = at, retention = '1 day');
		CREATE DYNAMIC TABLE n AS SELECT count(*) FROM t; INSERT INTO t VALUES ('2000-01-01'); CHECKPOINT`)
	require.NoError(t, err)
	for _, statement := range statements {
		require.NoError(t, s.Execute(t.Context(), statement, nil, new(Output)))
	}
	err = s.Edit(t.Context(), new(Output), func(e *ddl.Editor) error {
		return e.Repair([]ddl.Damage{{Entry: e.Catalog.Named("public", "n"), Part: ddl.State}})
	})
	require.ErrorContains(t, err, "table t has forgotten")
}
