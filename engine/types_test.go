package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

const moods = `CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
	CREATE TABLE days (m mood PRIMARY KEY DEFAULT 'ok'::mood, earlier mood[], woke time);`

func TestTimesAndEnumsAsGoValues(t *testing.T) {
	type mood string
	db := open(t, moods)
	evening := time.Date(1960, 5, 1, 21, 30, 0, 5000, time.FixedZone("", 3600))
	exec(t, db, "INSERT INTO days VALUES ($1, $2, $3), ('sad', NULL, $4)", mood("happy"), []mood{"sad"}, 7*time.Hour, evening)
	fails(t, db, "22P02", "INSERT INTO days VALUES ($1)", "glum")
	fails(t, db, "22008", "SELECT $1::time", "25:00")
	assert.Equal(t, "sad|NULL|21:30:00.000005 happy|{sad}|07:00:00", query(t, db, "SELECT * FROM days ORDER BY m"))

	var (
		m       mood
		earlier []mood
		since   time.Duration
		clock   time.Time
	)
	row := db.QueryRow(t.Context(), "SELECT *, woke FROM days WHERE m > $1", "ok")
	require.NoError(t, row.Scan(&m, &earlier, &since, &clock))
	assert.Equal(t, []any{mood("happy"), []mood{"sad"}, 7 * time.Hour, 7}, []any{m, earlier, since, clock.Hour()})
}

func TestTimesAndEnumsInArrowAndFiles(t *testing.T) {
	const all, want = "SELECT * FROM days ORDER BY m", "sad|NULL|24:00:00 fine|{happy,fine}|07:00:00.5"
	db := open(t, moods+`INSERT INTO days VALUES ('ok', '{happy,ok}', '7:00:00.5'), ('sad', NULL, '24:00'); CHECKPOINT;
		ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'`)
	rows, err := db.Query(t.Context(), all)
	require.NoError(t, err)
	batch, err := rows.NextBatch()
	require.NoError(t, err)
	require.NoError(t, rows.Close())
	assert.Equal(t, "fine", batch.Column(0).ValueStr(1))
	assert.Equal(t, arrow.FixedWidthTypes.Time64us, batch.Column(2).DataType())
	exec(t, db, "TRUNCATE days")
	_, err = db.Append(t.Context(), "days", batch)
	require.NoError(t, err)
	assert.Equal(t, want, query(t, db, all))

	t.Chdir(t.TempDir())
	for _, format := range []string{"csv", "json", "arrow", "binary"} {
		exec(t, db, fmt.Sprintf("COPY days TO 'f' (FORMAT %s); TRUNCATE days; COPY days FROM 'f' (FORMAT %[1]s)", format))
		assert.Equal(t, want, query(t, db, all), format)
	}
	assert.Contains(t, fails(t, db, "23505", "INSERT INTO days DEFAULT VALUES").Message, "(m)=(fine)")
}

func TestPreparedStatementsAndChangesSeeNewLabels(t *testing.T) {
	db := open(t, moods)
	insert, signature, err := newSession(t, db).PrepareTyped(t.Context(), "INSERT INTO days VALUES ($1) RETURNING m", "mood")
	require.NoError(t, err)
	assert.Equal(t, []string{"mood"}, signature.Parameters)
	assert.Equal(t, []engine.Column{{Name: "m", Type: "mood"}}, signature.Columns)
	since := exec(t, db, "INSERT INTO days VALUES ('sad')").Version
	exec(t, db, "ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok'")
	_, err = insert.Exec(t.Context(), "meh")
	require.NoError(t, err)
	assert.Equal(t, "meh|1", query(t, db, "SELECT m, _weight FROM changes('days', $1)", since))
}

func TestRenamingALabelKeepsStateThatIsTheOnlyCopy(t *testing.T) {
	db := open(t, moods+`CREATE TABLE log (m mood, at timestamptz)
			WITH (append_only = true, event_time = 'at', retention = '1 day');
		CREATE DYNAMIC TABLE counted AS SELECT m, count(*) FROM log GROUP BY m;
		CREATE DYNAMIC TABLE spelled AS SELECT m::text, count(*) FROM log GROUP BY 1;
		INSERT INTO log VALUES ('ok', '2000-01-01')`)
	exec(t, db, "CHECKPOINT")
	require.Equal(t, "0", query(t, db, "SELECT count(*) FROM log"))
	fails(t, db, "55000", "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'")
	exec(t, db, "ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok'")
	assert.Equal(t, "ok|1", query(t, db, "TABLE spelled"))
	exec(t, db,
		"DROP TABLE spelled; ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'; INSERT INTO log VALUES ('fine', now()), ('meh', now())")
	assert.Equal(t, "meh|1 fine|2", query(t, db, "SELECT * FROM counted ORDER BY m"))
}

func TestRenamingALabelReachesReadersAndPausedTables(t *testing.T) {
	db := open(t, moods+`INSERT INTO days VALUES ('ok'), ('sad');
		CREATE DYNAMIC TABLE spelled AS SELECT m::text AS label, count(*) FROM days GROUP BY m;
		CREATE DYNAMIC TABLE reader AS SELECT max(label), min(label) FROM spelled;
		CREATE DYNAMIC TABLE paused AS SELECT m::text FROM days; ALTER TABLE paused SET (auto_refresh_enable = false)`)
	exec(t, db, "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'")
	assert.Equal(t, "sad|fine", query(t, db, "TABLE reader"))
	assert.Equal(t, "ok sad", query(t, db, "SELECT * FROM paused ORDER BY 1"))
	exec(t, db, "DELETE FROM days WHERE m = 'fine'; REFRESH TABLE paused")
	assert.Equal(t, "sad|sad|sad", query(t, db, "SELECT * FROM paused, reader"))
}

func TestDumpOfEnums(t *testing.T) {
	db := open(t, moods+`CREATE SCHEMA other; CREATE TYPE other.mood AS ENUM ('it''s', 'a'); SET search_path = other, public;
		CREATE TABLE notes (m mood CHECK (m <> 'a'::mood), unused public.mood);
		CREATE DYNAMIC TABLE best AS SELECT max(days.m), enum_last(NULL::mood) FROM days;
		ALTER TYPE public.mood ADD VALUE 'meh' AFTER 'ok'; ALTER TYPE public.mood RENAME VALUE 'ok' TO 'fine';
		INSERT INTO days VALUES ('meh', '{fine}', '24:00'), ('sad', NULL, NULL); INSERT INTO notes VALUES ('it''s')`)
	restored := restore(t, dumpOf(t, db))
	exec(t, restored, "INSERT INTO days DEFAULT VALUES")
	assert.Equal(t, "sad|NULL|NULL fine|NULL|NULL meh|{fine}|24:00:00", query(t, restored, "SELECT * FROM days ORDER BY m"))
	assert.Equal(t, "meh|a|it's", query(t, restored, "SELECT best.*, m FROM other.best, other.notes"))
	fails(t, restored, "23514", "INSERT INTO other.notes VALUES ('a')")
}

func TestMigrateEnums(t *testing.T) {
	const users = "CREATE TABLE t (m mood DEFAULT 'b'); CREATE DYNAMIC TABLE d AS SELECT min(m) FROM t WHERE m < 'd';"
	db := open(t, "SELECT 1")
	assert.Contains(t, migrate(t, db, "CREATE TYPE mood AS ENUM ('b', 'd');"+users), "create type mood")
	exec(t, db, "INSERT INTO t DEFAULT VALUES")
	assert.Equal(t, "add value mood.a, add value mood.c, add value mood.e",
		migrate(t, db, "CREATE TYPE mood AS ENUM ('a', 'b', 'c', 'd', 'e');"+users))
	assert.Equal(t, "b|{a,b,c,d,e}", query(t, db, "SELECT min, enum_range(min) FROM d"))
	for schema, code := range map[string]string{
		"CREATE TYPE mood AS ENUM ('a', 'b', 'c', 'd');" + users:      "0A000",
		"CREATE TYPE mood AS ENUM ('b', 'a', 'c', 'd', 'e');" + users: "0A000",
		users + "CREATE TYPE mood AS ENUM ('a', 'b', 'c', 'd', 'e')":  "42704",
		users: "2BP01",
	} {
		_, err := db.Migrate(t.Context(), schema, engine.MigrateOptions{})
		requireCode(t, code, err)
	}
	assert.Contains(t, migrate(t, db, "CREATE TABLE u (a int)", "t"), "drop type mood")
}

func TestDroppingAnEnumLeavesWhatDoesNotUseIt(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir)
	exec(t, db, moods+`ALTER TABLE days ADD COLUMN n serial; ALTER TABLE days ADD CHECK (m > 'sad' OR n > 1);
		INSERT INTO days (woke) VALUES ('7:00');
		CREATE DYNAMIC TABLE mornings AS SELECT woke, max(n) FROM days GROUP BY woke;
		CREATE DYNAMIC TABLE by_mood AS SELECT count(*) FROM days GROUP BY m`)
	fails(t, db, "42710", "ALTER TABLE days RENAME TO mood")
	exec(t, db, "ALTER TYPE mood ADD VALUE 'meh'; INSERT INTO days VALUES ('meh', '{ok}', '8:00')")
	exec(t, db, "DROP TYPE mood CASCADE; INSERT INTO days VALUES ('7:00'); UPDATE days SET woke = '9:00' WHERE n = 2")
	fails(t, db, "42P01", "TABLE by_mood")
	require.NoError(t, db.Close())
	db = openAt(t, dir)
	for _, db := range []*engine.DB{db, restore(t, dumpOf(t, db))} {
		assert.Equal(t, "07:00:00|3 09:00:00|2", query(t, db, "SELECT * FROM mornings ORDER BY woke"))
	}
}

// A transaction that began before a renaming catches a table up under the old labels, which nobody else may see.
func TestOldSnapshotsKeepTheirLabels(t *testing.T) {
	db := open(t, moods+"CREATE DYNAMIC TABLE spelled AS SELECT m::text, count(*) FROM days GROUP BY 1")
	exec(t, db, "INSERT INTO days VALUES ('ok')")
	reader := newSession(t, db)
	exec(t, reader, "BEGIN READ ONLY; TABLE days")
	exec(t, db, "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'")
	assert.Equal(t, "ok|ok", query(t, reader, "SELECT d.m, s.m FROM days d, spelled s"))
	exec(t, reader, "COMMIT")
	assert.Equal(t, "fine|1", query(t, reader, "TABLE spelled"))
	exec(t, db, "DELETE FROM days")
	assert.Empty(t, query(t, db, "TABLE spelled"))
}

func TestSubscriptionsSeeNewLabels(t *testing.T) {
	db := open(t, moods+"INSERT INTO days VALUES ('ok'); CREATE DYNAMIC TABLE counts AS SELECT m, count(*) FROM days GROUP BY m")
	subscription, err := db.Subscribe(t.Context(), "counts", engine.SubscribeOptions{Snapshot: true})
	require.NoError(t, err)
	next := func() (labels []string) {
		update, err := subscription.Next(t.Context())
		require.NoError(t, err)
		for change, err := range engine.Changes[struct {
			M     string
			Count int
		}](update) {
			require.NoError(t, err)
			labels = append(labels, change.Row.M)
		}
		return labels
	}
	assert.Equal(t, []string{"ok"}, next())
	exec(t, db, "ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok'")
	exec(t, db, "INSERT INTO days VALUES ('meh')")
	assert.Equal(t, []string{"meh"}, next())
}
