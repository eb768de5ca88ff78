package server_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/nodetest"
	"github.com/deltaloom/deltaloom/server"
)

func TestNodePostgres(t *testing.T) {
	f := serve(t, server.Config{}, shop)
	url := fmt.Sprintf("postgres://deltaloom:%s@%s/deltaloom?sslmode=disable", password, f.Addr())
	output, err := nodetest.Command(t, "testdata/client.js", url).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, 20, f.count("SELECT orders FROM totals WHERE customer = 'pool'"))
}
