package admin

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/result"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Each dynamic table has one number, and all but copy and over_copy would get another from a rebuild.
const onlyCopies = `CREATE TABLE t (at date) WITH (append_only, event_time = at, retention = '1 day');
	CREATE DYNAMIC TABLE counted AS SELECT count(*) FROM t; INSERT INTO t VALUES ('2000-01-01'); CHECKPOINT;
	CREATE TABLE facts (k int); CREATE TABLE prices (k int PRIMARY KEY, price bigint);
	INSERT INTO facts VALUES (1); INSERT INTO prices VALUES (1, 5);
	CREATE DYNAMIC TABLE copy AS SELECT price, k FROM prices;
	CREATE DYNAMIC TABLE over_copy AS SELECT price FROM copy;
	CREATE DYNAMIC TABLE matched AS SELECT price FROM facts JOIN copy FOR SYSTEM_TIME AS OF PROCTIME() USING (k);
	CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false) AS SELECT price FROM copy; REFRESH TABLE paused;
	UPDATE prices SET price = 9`

func TestRepairKeepsTheOnlyCopyUnlessItIsForced(t *testing.T) {
	untouched := [5]int64{1, 9, 9, 5, 5}
	for _, c := range []struct {
		table   string
		part    ddl.Part
		refusal string
		forced  [5]int64
	}{
		{"counted", ddl.State, "table public.t has forgotten", [5]int64{0, 9, 9, 5, 5}},
		{"matched", ddl.State, "would match its dimension join", [5]int64{1, 9, 9, 9, 5}},
		{"paused", ddl.Rows, "is paused", [5]int64{1, 9, 9, 5, 9}},
		{"paused", ddl.State, "", untouched},
		{"copy", ddl.State, "", untouched},
		{"copy", ddl.Rows, "", untouched},
	} {
		t.Run(c.table+" "+string(c.part), func(t *testing.T) {
			db, err := Open("", true, &tuning.Config{
				Knobs: tuning.Knobs{NoBackground: true}, MemoryLimit: 1 << 26, Dialect: sqlparse.Postgres{},
				Clock: time.Now, Functions: new(expr.Registry), Logger: slog.New(slog.DiscardHandler),
			})
			require.NoError(t, err)
			defer func() { require.NoError(t, db.Close()) }()
			s := db.NewConn()
			run := func(script string) (out result.Output) {
				statements, err := s.Parse(script)
				require.NoError(t, err)
				for _, statement := range statements {
					out = result.Output{}
					require.NoError(t, s.Execute(t.Context(), statement, nil, &out))
				}
				return out
			}
			repair := func(forced bool) (numbers [5]int64, refusal error) {
				require.NoError(t, s.Edit(t.Context(), new(result.Output), func(e *ddl.Editor) (err error) {
					refusal, err = e.Repair([]ddl.Damage{{Entry: e.Catalog.Named("public", c.table), Part: c.part}}, forced)
					return err
				}))
				// RETURNING has its rows at once.
				out := run(`CREATE TEMP TABLE IF NOT EXISTS seen (a bigint, b bigint, c bigint, d bigint, e bigint);
					INSERT INTO seen VALUES ((TABLE counted), (SELECT price FROM copy), (TABLE over_copy), (TABLE matched), (TABLE paused)) RETURNING *`)
				row, err := out.Next()
				require.NoError(t, err)
				for i, col := range row.Cols {
					numbers[i] = col.Words[0]
				}
				return numbers, refusal
			}
			run(onlyCopies)
			numbers, refusal := repair(false)
			assert.Equal(t, untouched, numbers)
			if c.refusal == "" {
				assert.NoError(t, refusal)
			} else {
				assert.ErrorContains(t, refusal, c.refusal)
			}
			numbers, refusal = repair(true)
			assert.NoError(t, refusal)
			assert.Equal(t, c.forced, numbers)
		})
	}
}
