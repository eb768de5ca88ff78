package engine_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func queryAll[T any](t *testing.T, in engine.Runner, sql string, args ...any) []T {
	t.Helper()
	all, err := engine.Collect(engine.Query[T](t.Context(), in, sql, args...))
	require.NoError(t, err)
	return all
}

// cents is an application's own decimal type.
type cents int64

func (c cents) Value() (driver.Value, error) {
	if c < 0 {
		return nil, errors.New("no debts")
	}
	return fmt.Sprintf("%d.%02d", c/100, c%100), nil
}

func (c *cents) Scan(value any) error {
	_, err := fmt.Sscanf(strings.Replace(value.(string), ".", "", 1), "%d", (*int64)(c))
	return err
}

type Audit struct{ ChangedBy *string }

type stamped struct{ CreatedAt time.Time }

type everything struct {
	ID int64 `db:"id,readonly"`
	stamped
	*Audit
	UserID  uint16
	Label   string `db:"Name"`
	Active  bool
	Ratio   float32
	Score   *float64
	Note    sql.NullString
	SeenAt  sql.Null[time.Time]
	Price   cents
	Exact   *big.Rat
	Digits  string
	Took    time.Duration
	Blob    []byte
	Tags    []string
	Extra   map[string]int
	Address netip.Addr
	Skipped chan int `db:"-"`
}

func TestStructsGoInAndComeOut(t *testing.T) {
	db := open(t, `CREATE TABLE t (id serial, created_at timestamptz, changed_by text, user_id int, "Name" varchar(5), active bool,
		ratio real, score float8, note text, seen_at timestamp, price numeric(8,2), exact numeric, digits numeric(30,3),
		took interval, blob bytea, tags text[], extra jsonb, address text)`)
	at := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)
	rows := []everything{{
		stamped: stamped{at}, Audit: &Audit{new("ann")}, UserID: 65535, Label: "héllo", Active: true, Ratio: 0.1, Score: new(2.5),
		Note: sql.NullString{String: "n", Valid: true}, SeenAt: sql.Null[time.Time]{V: at, Valid: true}, Price: 1205, Exact: big.NewRat(1, 8),
		Digits: "123456789012345678901234567.891", Took: time.Minute, Blob: []byte{0, 255}, Tags: []string{"a b"}, Extra: map[string]int{"k": 1},
		Address: netip.MustParseAddr("192.0.2.1"),
	}, {stamped: stamped{at}, Digits: "0.000"}}
	result, err := engine.Append(t.Context(), db, "t", rows)
	require.NoError(t, err)
	assert.EqualValues(t, 2, result.RowsAffected)
	assert.Equal(t, `1|2024-02-29 01:02:03.000004+00|ann|65535|héllo|t|0.1|2.5|n|2024-02-29 01:02:03.000004|12.05|0.125|`+
		`123456789012345678901234567.891|00:01:00|\x00ff|{"a b"}|{"k": 1}|192.0.2.1 `+
		`2|2024-02-29 01:02:03.000004+00|NULL|0||f|0|NULL|NULL|NULL|0.00|NULL|0.000|00:00:00|NULL|NULL|NULL|`, query(t, db, "SELECT * FROM t ORDER BY id"))

	rows[0].ID, rows[1].ID, rows[1].Audit = 1, 2, new(Audit)
	assert.Equal(t, rows, queryAll[everything](t, db, "SELECT * FROM t ORDER BY id"))
	assert.Equal(t, []*everything{&rows[0], &rows[1]}, queryAll[*everything](t, db, "SELECT * FROM t ORDER BY id"))
}

func TestAppendingManyStructs(t *testing.T) {
	type row struct {
		N    int
		Text *string
	}
	db := open(t, "CREATE TABLE t (n bigint CHECK (n >= 0), text text, kept int DEFAULT 7)")
	rows := make([]*row, 1000)
	for i := range rows {
		if rows[i] = (&row{N: i}); i%2 == 1 {
			rows[i].Text = new(fmt.Sprint(i))
		}
	}
	require.NoError(t, second(engine.Append(t.Context(), db, "t", rows)))
	require.NoError(t, second(engine.Append(t.Context(), db, "t", []row(nil))))
	const summary = "SELECT sum(n), count(*) FILTER (WHERE text = n::text), count(text), sum(kept) FROM t"
	assert.Equal(t, "499500|500|500|7000", query(t, db, summary))

	rows[900].N = -1
	assert.Contains(t, requireCode(t, "23514", second(engine.Append(t.Context(), db, "t", rows))).Message, "row 900")
	rows[700].Text = new("a\x00")
	assert.Contains(t, requireCode(t, "22021", second(engine.Append(t.Context(), db, "t", rows))).Message, `column "text", row index 700`)
	rows[300] = nil
	assert.Contains(t, requireCode(t, "22004", second(engine.Append(t.Context(), db, "t", rows))).Message, "row index 300")
	assert.Equal(t, "499500|500|500|7000", query(t, db, summary))
}

func TestStructsThatDoNotFit(t *testing.T) {
	db, ctx := open(t, "CREATE TABLE t (user_id smallint, price numeric)"), t.Context()
	type twice struct {
		UserID int
		Other  int `db:"user_id"`
	}
	type badTag struct {
		UserID int `db:",omitempty"`
	}
	for cause, err := range map[string]error{
		"no column for field Prise": second(engine.Append(ctx, db, "t", []struct{ Prise int }{})),
		"both UserID and Other":     second(engine.Append(ctx, db, "t", []twice{{}})),
		`option "omitempty"`:        second(engine.Append(ctx, db, "t", []badTag{{}})),
		"must be structs":           second(engine.Append(ctx, db, "t", []int{1})),
		"no exported fields":        second(engine.Append(ctx, db, "t", []struct{ price int }{{1}})),
		"40000 is out of range":     second(engine.Append(ctx, db, "t", []struct{ UserID int }{{40000}})),
		"615 is out of range":       second(engine.Append(ctx, db, "t", []struct{ UserID uint64 }{{math.MaxUint64}})),
		"no debts":                  second(engine.Append(ctx, db, "t", []struct{ Price cents }{{-1}})),
		"1/3 has no exact":          second(engine.Append(ctx, db, "t", []struct{ Price big.Rat }{{*big.NewRat(1, 3)}})),
		"transaction is nil":        second(engine.Append[twice](ctx, nil, "t", nil)),

		`no field for column "price"`: second(engine.Collect(engine.Query[struct{ UserID int }](ctx, db, "TABLE t"))),
		"two columns":                 second(engine.QueryRow[struct{ V int }](ctx, db, "SELECT 1 AS v, 2 AS v")),
		"use a struct":                second(engine.QueryRow[int](ctx, db, "TABLE t")),
		`"v": cannot scan NULL`:       second(engine.QueryRow[struct{ V int }](ctx, db, "SELECT NULL::int AS v")),
		"division by zero":            second(engine.Collect(engine.Query[int](ctx, db, "SELECT 1 / (140000 - i) FROM generate_series(1, 140000) i"))),
		"the result is nil":           second(engine.Collect(engine.Scan[int](nil))),
	} {
		var failure *engine.Error
		if assert.ErrorAs(t, err, &failure, cause) {
			assert.Contains(t, failure.Message, cause)
		}
	}
	assert.ErrorIs(t, second(engine.QueryRow[int](ctx, db, "SELECT user_id FROM t")), engine.ErrNoRows)
}

func TestQueryingSingleValues(t *testing.T) {
	db := open(t, "")
	assert.Equal(t, []*int{new(1), nil}, queryAll[*int](t, db, "VALUES (1), (NULL)"))
	assert.Equal(t, []sql.NullInt64{{Int64: 1, Valid: true}, {}}, queryAll[sql.NullInt64](t, db, "VALUES (1), (NULL)"))
	assert.Equal(t, []time.Time{time.Unix(0, 0).UTC()}, queryAll[time.Time](t, db, "SELECT date '1970-01-01'"))
	assert.Equal(t, "100000000000000000000", queryAll[*big.Int](t, db, "SELECT 100000000000000000000")[0].String())

	rows, err := db.Query(t.Context(), "SELECT * FROM generate_series(1, $1::bigint)", int64(1)<<50)
	require.NoError(t, err)
	for range engine.Scan[int](rows) {
		break
	}
	assert.False(t, rows.Next(), "leaving the loop closes the rows")
}
