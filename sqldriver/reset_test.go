package sqldriver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestResetReturnsToTheDataSource(t *testing.T) {
	ctx := t.Context()
	conn, err := open(t, ":memory:?timezone=Asia/Tokyo&search_path=App,public&work_mem=2MB", "SELECT 1").Conn(ctx)
	require.NoError(t, err)
	defer func() { assert.NoError(t, conn.Close()) }()
	for _, reset := range []string{
		"RESET timezone; RESET search_path; RESET work_mem",
		"SET TIME ZONE LOCAL; SET search_path TO DEFAULT; SET work_mem = DEFAULT",
		"RESET ALL", "BEGIN; RESET ALL; COMMIT", "DISCARD ALL",
	} {
		_, err := conn.ExecContext(ctx, "SET timezone = 'UTC'; SET search_path = public; SET work_mem = '1MB'; "+reset)
		require.NoError(t, err)
		for name, want := range map[string]string{"timezone": "Asia/Tokyo", "search_path": "App, public", "work_mem": "2MB"} {
			var got string
			require.NoError(t, conn.QueryRowContext(ctx, "SHOW "+name).Scan(&got))
			assert.Equal(t, want, got, reset)
		}
	}
}
