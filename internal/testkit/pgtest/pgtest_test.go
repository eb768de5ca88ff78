package pgtest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestServerSettings(t *testing.T) {
	t.Setenv("PGTZ", "Asia/Tokyo")
	result, err := pgtest.Connect(t).Run(`SELECT concat_ws('|', current_setting('server_version_num')::int / 10000,
		current_setting('timezone'), current_setting('lc_collate'), lower('Ü'), current_setting('listen_addresses'))`)
	require.NoError(t, err)
	require.Equal(t, "15|UTC|C|ü|", string(result.Rows[0][0]))
}

func TestResetEmptiesTheDatabase(t *testing.T) {
	conn := pgtest.Connect(t)
	_, err := conn.Run("CREATE TABLE t (a int); COMMIT; BEGIN")
	require.NoError(t, err)
	require.True(t, conn.InTransaction())
	require.NoError(t, conn.Reset())
	_, err = conn.Run("SELECT * FROM t")
	require.ErrorContains(t, err, "42P01")
}
