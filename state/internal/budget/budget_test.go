package budget

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// pool makes two turns.
const pool = 2 * turnBytes

func open(ctx context.Context, b *Budget) *Account {
	a := &Account{}
	a.Open(ctx, b)
	return a
}

// crowded returns a budget whose turns are taken, and the two accounts that have them.
func crowded(t *testing.T) (*Budget, [2]*Account) {
	var lent atomic.Int64
	b := New(pool, func(change int64) { lent.Add(change) })
	accounts := [2]*Account{open(t.Context(), b), open(t.Context(), b)}
	for _, a := range accounts {
		require.True(t, a.Resize(&Hold{}, pool/2))
	}
	t.Cleanup(func() {
		accounts[0].Close()
		accounts[1].Close()
		require.Zero(t, lent.Load())
	})
	return b, accounts
}

// start runs a statement that needs a turn, and returns whether it has ended.
func start(ctx context.Context, b *Budget) (hasEnded func() bool) {
	var ended atomic.Bool
	go func() {
		a := open(ctx, b)
		a.Resize(&Hold{}, pool/2)
		a.Close()
		ended.Store(true)
	}()
	return func() bool {
		synctest.Wait()
		return ended.Load()
	}
}

func work(accounts [2]*Account) {
	for range 40 {
		accounts[0].Step()
		accounts[1].Step()
		time.Sleep(checkInterval / 2)
	}
}

func TestAFullPoolMakesLargeHoldersSpillAndLetsSmallStatementsPass(t *testing.T) {
	b, accounts := crowded(t)
	var hold Hold
	require.True(t, accounts[0].Resize(&hold, b.least))
	require.False(t, accounts[0].Resize(&hold, b.least+1))
	require.True(t, open(t.Context(), b).Resize(&Hold{}, uncounted))
	accounts[1].Close()
	require.True(t, accounts[0].Resize(&hold, b.least+1))
}

func TestAStatementWaitsUntilATurnEndsOrItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, accounts := crowded(t)
		ctx, cancel := context.WithCancel(t.Context())
		cancelled, patient := start(ctx, b), start(t.Context(), b)
		work(accounts)
		require.False(t, cancelled())
		cancel()
		require.True(t, cancelled())
		require.False(t, patient())
		accounts[0].Close()
		require.True(t, patient())
	})
}

func TestAStatementThatStandsStillLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, _ := crowded(t)
		hasEnded := start(t.Context(), b)
		require.False(t, hasEnded())
		time.Sleep(stalledChecks * checkInterval)
		require.True(t, hasEnded())
	})
}

func TestAStatementWithASlowReaderLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, accounts := crowded(t)
		hasEnded := start(t.Context(), b)
		accounts[0].SetPaused(true)
		work(accounts)
		require.True(t, hasEnded())
	})
}
