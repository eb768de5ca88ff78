package sqlerr

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAmendedSentinelStillMatches(t *testing.T) {
	sentinel, lookalike := New(Shutdown, "closed"), New(Shutdown, "closed")
	amended := Prefix(WithHint(At(sentinel, Pos{Line: 1, Column: 2}), "reopen it"), "cannot refresh")
	require.ErrorIs(t, amended, sentinel)
	require.NotErrorIs(t, amended, lookalike)
}
