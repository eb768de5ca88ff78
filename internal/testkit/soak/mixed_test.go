package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

var (
	mixedFor = flag.Duration("duration", time.Second, "how long TestMixedLoad runs")
	pause    = flag.Duration("pause", 5*time.Millisecond, "the mean pause of TestMixedLoad's busiest actors")
)

const (
	mixedAccounts = 5000
	mixedTotal    = "500000"
	mixedSchema   = `
		CREATE TABLE accounts (id int PRIMARY KEY, branch int, balance bigint);
		CREATE TABLE branches AS SELECT g AS id, g % 3 AS region FROM generate_series(0, 19) g;
		INSERT INTO accounts SELECT g, g % 20, 100 FROM generate_series(0, 4999) g;
		CREATE DYNAMIC TABLE by_branch AS SELECT branch, sum(balance) AS balance, max(balance) FROM accounts GROUP BY branch;
		CREATE DYNAMIC TABLE by_region AS SELECT region, sum(balance) AS balance FROM by_branch JOIN branches ON id = branch GROUP BY region;
		CREATE DYNAMIC TABLE lagging WITH (freshness = '500 ms') AS SELECT a.id, region, balance FROM accounts a JOIN branches b ON b.id = branch;
		CREATE DYNAMIC TABLE swapped AS SELECT id % 2 AS part, sum(balance) AS balance FROM accounts GROUP BY 1;
		CREATE DYNAMIC TABLE manual WITH (auto_refresh_enable = false) AS SELECT sum(balance) AS balance FROM by_region;
		REFRESH TABLE manual;
		CREATE TABLE events (n bigint, at timestamptz DEFAULT now()) WITH (append_only = true, event_time = 'at', retention = '10 seconds');
		CREATE DYNAMIC TABLE remembered AS SELECT count(*) AS n FROM events`
)

// load is what the actors share.
type load struct {
	db        *engine.DB
	scratch   string
	allocator *memory.CheckedAllocator
	appended  atomic.Int64
}

// Each actor pauses for rest times -pause, on average, between its turns.
var actors = []struct {
	name string
	rest int
	act  func(*load, context.Context, *rand.Rand) error
}{
	{"transfers", 1, (*load).transfer}, {"transfers in SQL", 1, (*load).transferInSQL},
	{"reads", 1, (*load).read}, {"snapshots", 4, (*load).readSnapshot}, {"appends", 4, (*load).append},
	{"cancellations", 10, (*load).cancel}, {"abandoned results", 20, (*load).abandon},
	{"DDL statements", 15, (*load).define}, {"backups and checks", 100, (*load).backUp},
}

// TestMixedLoad runs every kind of work at once, and closes the database under it. Money only
// moves between accounts, so every view has the same total whenever anyone looks.
func TestMixedLoad(t *testing.T) {
	requireNoLeaks(t)
	dir, l := t.TempDir(), &load{scratch: t.TempDir(), allocator: memory.NewCheckedAllocator(memory.DefaultAllocator)}
	defer l.allocator.AssertSize(t, 0)
	l.db = open(t, dir, engine.WithMemoryLimit(64<<20))
	exec(t, l.db, mixedSchema)

	var running sync.WaitGroup
	var closing atomic.Bool
	turns := make([]int, len(actors))
	for i, actor := range actors {
		running.Go(func() {
			for random := seeded(*firstSeed + uint64(i)); !closing.Load() || turns[i] == 0; turns[i]++ {
				if err := actor.act(l, t.Context(), random); err != nil {
					assert.True(t, closing.Load() && errors.Is(err, engine.ErrClosed), "%s: %v", actor.name, err)
					return
				}
				time.Sleep(time.Duration(random.Int64N(1 + 2*int64(actor.rest)*int64(*pause))))
			}
		})
	}
	heaps, sizes := sample(t, dir)
	closing.Store(true)
	assert.NoError(t, l.db.Close())
	running.Wait()
	for i, actor := range actors {
		t.Logf("%d %s", turns[i], actor.name)
	}

	l.db = open(t, dir)
	requireSound(t, l.db)
	require.NoError(t, l.readSnapshot(t.Context(), nil))
	require.Equal(t, fmt.Sprint(l.appended.Load()), value(t, l.db, "TABLE remembered"))
	if *mixedFor >= 10*time.Minute {
		t.Logf("live heap in MB: %v\ndirectory in MB: %v", heaps, sizes)
		for _, samples := range [][]int64{heaps, sizes} {
			half := len(samples) / 2
			require.LessOrEqual(t, slices.Max(samples[half:]), slices.Max(samples[:half])*5/4+8)
		}
	}
}

// sample measures the live heap and the directory, in MB, until the time is up.
func sample(t *testing.T, dir string) (heaps, sizes []int64) {
	count := min(30, 1+int(*mixedFor/time.Second))
	for i := 0; i < count && !t.Failed(); i++ {
		time.Sleep(*mixedFor / time.Duration(count))
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heaps, sizes = append(heaps, int64(stats.HeapAlloc/1e6)), append(sizes, sizeOf(t, vfs.Default, dir)/1e6)
	}
	return heaps, sizes
}

func (l *load) transfer(ctx context.Context, random *rand.Rand) error {
	tx, err := l.db.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	amount := random.IntN(50)
	for _, change := range []int{-amount, amount} {
		if _, err := tx.Exec(ctx, "UPDATE accounts SET balance = balance + $1 WHERE id = $2", change, random.IntN(mixedAccounts)); err != nil {
			return err
		}
	}
	if err := checkTotal(tx, "by_region"); err != nil || random.IntN(10) == 0 {
		return err
	}
	_, err = tx.Commit(ctx)
	return err
}

func (l *load) transferInSQL(ctx context.Context, random *rand.Rand) error {
	_, err := l.db.Exec(ctx, `BEGIN; SELECT balance FROM accounts WHERE id = $1;
		UPDATE accounts SET balance = balance - 1, branch = (branch + 1) % 20 WHERE id = $1;
		UPDATE accounts SET balance = balance + 1 WHERE id = $2; COMMIT`, random.IntN(mixedAccounts), random.IntN(mixedAccounts))
	return unless(err, "40001")
}

func unless(err error, code string) error {
	if codeOf(err) == code {
		return nil
	}
	return err
}

var totalled = []string{"accounts", "by_branch", "by_region", "lagging", "swapped", "manual"}

func checkTotal(q querier, table string) error {
	rows, err := rowsOf(q, "SELECT sum(balance) FROM "+table)
	if err == nil && rows[0] != mixedTotal {
		return fmt.Errorf("the total of %s is %s", table, rows[0])
	}
	return err
}

func (l *load) read(_ context.Context, random *rand.Rand) error {
	return checkTotal(l.db, pick(random, totalled...))
}

func (l *load) readSnapshot(ctx context.Context, _ *rand.Rand) error {
	tx, err := l.db.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, table := range totalled {
		if err := checkTotal(tx, table); err != nil {
			return err
		}
	}
	rows, err := rowsOf(tx, "TABLE by_branch EXCEPT SELECT branch, sum(balance), max(balance) FROM accounts WHERE id + 1 > 0 GROUP BY branch")
	if len(rows) > 0 {
		return fmt.Errorf("by_branch differs from its query in %v", rows)
	}
	return err
}

func (l *load) append(ctx context.Context, random *rand.Rand) error {
	builder := array.NewRecordBuilder(l.allocator, arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil))
	defer builder.Release()
	for range 1 + random.IntN(500) {
		builder.Field(0).(*array.Int64Builder).Append(random.Int64())
	}
	record := builder.NewRecordBatch()
	defer record.Release()
	result, err := l.db.Append(ctx, "events", record)
	l.appended.Add(result.RowsAffected)
	return err
}

// cancel starts statements that would never end. The write would change the total.
func (l *load) cancel(ctx context.Context, random *rand.Rand) error {
	ctx, stop := context.WithTimeout(ctx, time.Duration(random.IntN(5000))*time.Microsecond)
	defer stop()
	const endless = "SELECT a.balance + b.balance + c.balance AS n FROM accounts a, accounts b, accounts c"
	sql := pick(random, endless, "UPDATE accounts SET balance = (SELECT max(n) FROM ("+endless+") e)", "CREATE DYNAMIC TABLE never AS "+endless)
	if _, err := l.db.Exec(ctx, sql); err != nil {
		return unless(err, "57014")
	}
	return errors.New("an endless statement ended")
}

func (l *load) abandon(ctx context.Context, _ *rand.Rand) error {
	tx, err := l.db.Snapshot(ctx)
	if err == nil {
		_, err = tx.Query(context.WithoutCancel(ctx), "TABLE accounts")
	}
	return err
}

func (l *load) define(ctx context.Context, random *rand.Rand) error {
	_, err := l.db.Exec(ctx, pick(random,
		fmt.Sprintf("ALTER DYNAMIC TABLE swapped AS SELECT id %% %d AS part, sum(balance) AS balance FROM accounts GROUP BY 1", 2+random.IntN(50)),
		"CREATE OR REPLACE DYNAMIC TABLE passing AS SELECT id, balance FROM lagging ORDER BY balance, id LIMIT 10", "DROP TABLE IF EXISTS passing",
		"CREATE INDEX IF NOT EXISTS by_balance ON accounts (balance)", "DROP INDEX IF EXISTS by_balance",
		"REFRESH TABLE manual", "REFRESH OVERWRITE TABLE by_branch", "CHECKPOINT", "CREATE TEMPORARY TABLE copied AS TABLE accounts",
	))
	return err
}

func (l *load) backUp(ctx context.Context, _ *rand.Rand) error {
	dir := filepath.Join(l.scratch, "copy")
	if err := errors.Join(os.RemoveAll(dir), l.db.Backup(ctx, dir)); err != nil {
		return err
	}
	restored, err := engine.Open(dir, engine.WithMemoryLimit(8<<20))
	if err != nil {
		return err
	}
	if err := errors.Join(checkTotal(restored, "by_region"), restored.Close()); err != nil {
		return err
	}
	findings, err := l.db.Check(ctx)
	if findings = slices.DeleteFunc(findings, isRemembered); len(findings) > 0 {
		return fmt.Errorf("%v", findings)
	}
	return err
}
