package server_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
	"github.com/deltaloom/deltaloom/server"
)

// psql runs a script in an empty directory, and returns all that it prints. It sees none of the user's PG variables.
func psql(t *testing.T, dsn, script string) (string, error) {
	t.Helper()
	pgtest.Require(t)
	command := exec.CommandContext(t.Context(), pgtest.Program("psql"), "--no-psqlrc", "--no-password", "--echo-all", dsn)
	command.Dir, command.Stdin = t.TempDir(), strings.NewReader(script)
	command.Env = []string{"HOME=" + command.Dir, "LC_ALL=C", "PGCLIENTENCODING=UTF8"}
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestPsqlPrintsWhatItDoesForPostgres(t *testing.T) {
	postgres := pgtest.Connect(t)
	_, err := postgres.Run("DROP ROLE IF EXISTS deltaloom; CREATE ROLE deltaloom SUPERUSER LOGIN")
	require.NoError(t, err)
	database, err := postgres.Run("SELECT current_database()")
	require.NoError(t, err)
	socket := postgres.PgConn().Conn().RemoteAddr().String()
	script, err := os.ReadFile("testdata/session.psql")
	require.NoError(t, err)

	want, err := psql(t, fmt.Sprintf("host='%s' port=5432 user=deltaloom dbname=%s", filepath.Dir(socket), database.Rows[0][0]), string(script))
	require.NoError(t, err, want)
	require.Contains(t, want, `Materialized view "public.totals"`)
	got, err := psql(t, serve(t, server.Config{}, "").dsn("dbname="+string(database.Rows[0][0])), string(script))
	require.NoError(t, err, got)
	assert.Equal(t, want, got)
}

func TestPsqlSeesTheApplicationsWrites(t *testing.T) {
	f := serve(t, server.Config{}, shop)
	_, err := f.db.Exec(t.Context(), "INSERT INTO orders VALUES (4, 'bob', 0.25)")
	require.NoError(t, err)
	got, err := psql(t, f.dsn(""), `\set ON_ERROR_STOP on
\pset format csv
SELECT * FROM totals ORDER BY customer;
\echo :SERVER_VERSION_NUM :ENCODING
\d+ totals
\dt+
\dm+
\l
\du
\df
\dp
`)
	require.NoError(t, err, got)
	assert.Contains(t, got, "customer,orders,spent\nann,2,35.00\nbob,2,12.75\n")
	assert.Regexp(t, `\n15\d{4} UTF8\n`, got)
	assert.Contains(t, got, "public,totals,materialized view,deltaloom")
}
