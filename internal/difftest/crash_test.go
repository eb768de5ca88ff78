package difftest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/difftest/script"
)

// TestCrash cuts the power just before a seeded write, sync or rename, which
// may be part of a commit, a refresh, a checkpoint or a recovery. What comes
// back must be the state after the last acknowledged action or after the one
// in flight. The history then goes on from there, to the next crash.
func TestCrash(t *testing.T) {
	for seed := range seeds(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			settings := script.Settings{ChunkRows: 4 * random.IntN(3), PageRows: 4 * random.IntN(3), MemoryLimit: 4096 * random.IntN(2)}
			disk, possible := vfs.NewCrashableMem(), []bank{{}}
			for range 8 {
				disk, possible = runUntilCrash(t, random, settings, disk, possible)
			}
			db, err := OpenDeltaloom(disk, settings)
			require.NoError(t, err)
			requireOneOf(t, db, possible)
			require.NoError(t, db.Close())
		})
	}
}

// powerCut copies the disk, as a crash would leave it, when its countdown ends.
type powerCut struct {
	disk      *vfs.MemFS
	config    vfs.CrashCloneCfg
	countdown atomic.Int64
	survivor  chan *vfs.MemFS
}

func (p *powerCut) onOperation(op errorfs.Op) error {
	if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && p.countdown.Add(-1) == 0 {
		p.survivor <- p.disk.CrashClone(p.config)
	}
	return nil
}

func (p *powerCut) hasStruck() bool { return p.countdown.Load() <= 0 }

// runUntilCrash returns the disk after the crash and the states that it may hold.
func runUntilCrash(t *testing.T, random *rand.Rand, settings script.Settings, disk *vfs.MemFS, possible []bank) (*vfs.MemFS, []bank) {
	cut := &powerCut{disk: disk, survivor: make(chan *vfs.MemFS, 1), config: vfs.CrashCloneCfg{
		UnsyncedDataPercent: []int{0, 0, 30, 70, 100}[random.IntN(5)],
		RNG:                 rand.New(rand.NewPCG(random.Uint64(), 0)),
	}}
	cut.countdown.Store(1 + random.Int64N(200))
	db, err := OpenDeltaloom(errorfs.Wrap(disk, errorfs.InjectorFunc(cut.onOperation)), settings)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()

	state := requireOneOf(t, db, possible)
	for !cut.hasStruck() {
		next, statements := state.act(random)
		for _, sql := range statements {
			_, err := db.Run(sql)
			require.NoError(t, err, sql)
		}
		state, possible = next, []bank{state, next}
		if !cut.hasStruck() && random.IntN(10) == 0 {
			// Closing checkpoints. Everything is acknowledged by now.
			possible = []bank{state}
			require.NoError(t, db.Reopen())
		}
	}
	return <-cut.survivor, possible
}

// requireOneOf returns the state that the database holds, and verifies its views.
func requireOneOf(t *testing.T, db *Deltaloom, possible []bank) bank {
	var differences []string
	for _, state := range possible {
		difference := state.differenceFrom(db)
		if difference != "" {
			differences = append(differences, difference)
			continue
		}
		for _, view := range bankViews[:state.views] {
			name, query := view[0], view[1]
			want, err := db.RunPlain(query)
			require.NoError(t, err)
			got, err := db.Run("SELECT * FROM " + name)
			require.NoError(t, err)
			require.Empty(t, Diff(want, got), name)
			require.NoError(t, Verify(db, name, len(want.Rows)))
		}
		return state
	}
	require.FailNow(t, "the database holds neither the acknowledged state nor the one in flight", strings.Join(differences, "\n"))
	return bank{}
}

// bank is a model of the database. Its methods never change it.
type bank struct {
	created  bool
	views    int
	balances map[int]int
	// ledger holds one account per transaction.
	ledger []int
	// audited is the length of the ledger at the last manual refresh.
	audited int
}

var bankViews = [][2]string{
	{"branches", "SELECT id % 4 AS branch, count(*) AS n, sum(balance) AS total, min(balance) AS least FROM accounts GROUP BY 1"},
	{"statements", "SELECT l.n, a.id, a.balance FROM ledger l FULL JOIN accounts a ON a.id = l.account"},
	{"overview", "SELECT b.branch, b.total, count(DISTINCT s.id) AS active FROM branches b JOIN statements s ON s.id % 4 = b.branch GROUP BY 1, 2"},
	{"amounts", "SELECT DISTINCT balance FROM statements"},
}

// act returns the statements of one atomic action, and the state after it.
func (b bank) act(random *rand.Rand) (bank, []string) {
	switch roll := random.IntN(100); {
	case !b.created:
		return bank{created: true, balances: map[int]int{}}, []string{
			"BEGIN",
			"CREATE TABLE accounts (id int PRIMARY KEY, balance int)",
			"CREATE TABLE ledger (n int, account int) WITH (append_only = true)",
			"CREATE DYNAMIC TABLE audited WITH (auto_refresh_enable = 'false') AS SELECT n, max(account) FROM ledger GROUP BY n",
			"COMMIT",
		}
	case roll < 15 && b.views < len(bankViews):
		view := bankViews[b.views]
		b.views++
		return b, []string{fmt.Sprintf("CREATE DYNAMIC TABLE %s WITH (auto_refresh_mode = 'incremental') AS %s", view[0], view[1])}
	case roll < 25:
		b.audited = len(b.ledger)
		return b, []string{[]string{"REFRESH TABLE audited", "REFRESH OVERWRITE TABLE audited"}[random.IntN(2)]}
	case roll < 40 && b.views > 0:
		return b, []string{"SELECT * FROM " + bankViews[random.IntN(b.views)][0]}
	case roll < 47:
		_, statements := b.transaction(random)
		return b, append(statements, "ROLLBACK")
	}
	next, statements := b.transaction(random)
	return next, append(statements, "COMMIT")
}

// transaction changes both tables, and is left open.
func (b bank) transaction(random *rand.Rand) (bank, []string) {
	id, amount := random.IntN(30), random.IntN(100)
	statements := []string{"BEGIN", fmt.Sprintf("INSERT INTO ledger VALUES (%d, %d)", len(b.ledger), id)}
	b.balances, b.ledger = maps.Clone(b.balances), append(slices.Clone(b.ledger), id)
	switch roll := random.IntN(100); {
	case roll < 3:
		clear(b.balances)
		return b, append(statements, "TRUNCATE accounts")
	case roll < 30:
		maps.DeleteFunc(b.balances, func(other, _ int) bool { return other%5 == id%5 })
		return b, append(statements, fmt.Sprintf("DELETE FROM accounts WHERE id %% 5 = %d", id%5))
	}
	last := id + []int{0, 3, 20}[random.IntN(3)]
	for other := id; other <= last; other++ {
		b.balances[other] += amount
	}
	return b, append(statements, fmt.Sprintf("INSERT INTO accounts SELECT g, %d FROM generate_series(%d, %d) g "+
		"ON CONFLICT (id) DO UPDATE SET balance = accounts.balance + excluded.balance", amount, id, last))
}

// differenceFrom is empty if the database holds exactly this state.
func (b bank) differenceFrom(db *Deltaloom) string {
	tables := map[string][]string{}
	if b.created {
		var accounts, ledger []string
		for id, balance := range b.balances {
			accounts = append(accounts, fmt.Sprintf("%d|%d", id, balance))
		}
		for n, account := range b.ledger {
			ledger = append(ledger, fmt.Sprintf("%d|%d", n, account))
		}
		tables = map[string][]string{"accounts": accounts, "ledger": ledger, "audited": ledger[:b.audited]}
	}
	for _, name := range []string{"accounts", "ledger", "audited"} {
		got, err := db.Run("SELECT * FROM " + name)
		want, exists := tables[name]
		if exists && err != nil || !exists && SQLState(err) != "42P01" {
			return fmt.Sprintf("%s: error %v, should exist: %t", name, err, exists)
		}
		if diff := Diff(Result{Rows: want}, Result{Rows: got.Rows}); diff != "" {
			return name + ": " + diff
		}
	}
	for i, view := range bankViews {
		if _, err := db.Run("SELECT * FROM " + view[0]); (err == nil) != (i < b.views) {
			return fmt.Sprintf("%s: error %v, should exist: %t", view[0], err, i < b.views)
		}
	}
	return ""
}
