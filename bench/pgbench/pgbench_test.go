package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
)

var small = options{rows: 100, clients: 2, transactions: 20, rounds: 1}

func TestBothSystemsGiveTheExpectedAnswers(t *testing.T) {
	pgtest.Require(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, small))
	assert.Contains(t, out.String(), "| Insert of one row | 2 |")
}

func TestWrongAnswersFail(t *testing.T) {
	pgtest.Require(t)
	s, err := startDeltaloom(t.Context())
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.stop()) }()
	require.NoError(t, s.load(t.Context(), small.rows))
	_, err = s.execute(t.Context(), "UPDATE accounts SET balance = balance + 1", "INSERT INTO payments (account, amount) VALUES (1, 1)")
	require.NoError(t, err)
	for _, w := range workloads {
		_, err := s.measure(t.Context(), w, 1, small)
		assert.Regexp(t, "division by zero|are 21 21, and not 20 20", err, w.name)
	}
}
