package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestEndTimePinsNowUntilReset(t *testing.T) {
	clock := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	db, err := engine.Open(engine.Memory, engine.WithClock(func() time.Time { return clock }))
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	session := db.Session()
	for _, step := range [][2]string{
		{"SET end_time = '2024-03-01 23:30-02'; SELECT current_date::text", "2024-03-02"},
		{"SHOW end_time", "2024-03-02 01:30:00+00"},
		{"CREATE DYNAMIC TABLE today AS SELECT current_date::text; TABLE today", "2030-01-01"},
		{"RESET end_time; SELECT current_date::text", "2030-01-01"},
	} {
		var got string
		require.NoError(t, session.QueryRow(t.Context(), step[0]).Scan(&got))
		require.Equal(t, step[1], got, step[0])
	}
	_, err = session.Exec(t.Context(), "SET end_time = 'soon'")
	require.ErrorContains(t, err, `invalid value for parameter "end_time"`)
}
