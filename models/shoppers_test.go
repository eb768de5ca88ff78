package models

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// The expected tables are worked out from the files in examples/shoppers/days.
func TestShoppersExample(t *testing.T) {
	const features = `SELECT user_id, first_order_at::date, spent::float8, last_device, last_known_city,
		days_since_last_seen, active_days_in_week FROM user_features ORDER BY 1`
	dir, previous := t.TempDir(), ""
	for _, day := range [][2]string{
		{"2024-05-02", `ann | 2024-05-01 | 30 | phone | Porto | 1 | 1
bob | NULL | 0 | tablet | Faro | 3 | 1
`},
		{"2024-05-03", `ann | 2024-05-01 | 42.5 | phone | Porto | 2 | 2
bob | 2024-05-02 | 8 | phone | Evora | 1 | 2
cat | NULL | 0 | phone | Braga | 1 | 1
`},
		{"2024-05-09", `ann | 2024-05-02 | 12.5 | phone | Porto | 8 | 0
bob | 2024-05-02 | 8 | phone | Evora | 7 | 1
cat | NULL | 0 | laptop | Braga | 1 | 2
`},
	} {
		db, err := engine.Open(dir)
		require.NoError(t, err)
		script, err := os.ReadFile("../examples/shoppers/days/" + day[0] + ".sql")
		require.NoError(t, err)
		_, err = db.Exec(t.Context(), string(script))
		require.NoError(t, err)
		if previous != "" {
			assert.Equal(t, previous, query(t, db, features), "before the run of %s", day[0])
		}
		end, err := time.Parse(time.DateOnly, day[0])
		require.NoError(t, err)
		for _, rebase := range []bool{false, true} {
			steps, err := Run(t.Context(), db, os.DirFS("../examples/shoppers/project"), Options{EndTime: end, RebaseIncremental: rebase})
			require.NoError(t, err)
			assert.Equal(t, day[1], query(t, db, features), day[0])
			for _, step := range steps {
				assert.Empty(t, step.Warnings)
				if rebase {
					assert.Equal(t, &Drift{}, step.Drift, step.Name)
				}
			}
		}
		assert.Equal(t, "incremental\nincremental\n", query(t, db, "SELECT refresh_mode FROM system.dynamic_tables"))
		previous = day[1]
		require.NoError(t, db.Close())
	}
}
