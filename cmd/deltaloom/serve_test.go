package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/tlstest"
)

const servePassword = "sesame"

func connect(t *testing.T, address, query string) (*pgx.Conn, error) {
	conn, err := pgx.Connect(t.Context(), fmt.Sprintf("postgres://deltaloom:%s@%s/deltaloom?%s", servePassword, address, query))
	if err == nil {
		t.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

func TestServe(t *testing.T) {
	t.Setenv(passwordVariable, servePassword)
	dir := t.TempDir()
	t.Run("writing", func(t *testing.T) {
		printed := startCommand(t, []string{"serve", dir, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--max-connections", "1"}, "listening on", "console at")
		address, url := printed[0], printed[1]
		_, err := connect(t, address, "sslmode=disable&password=wrong")
		assert.ErrorContains(t, err, "28P01")
		conn, err := connect(t, address, "sslmode=disable")
		require.NoError(t, err)
		_, err = connect(t, address, "sslmode=disable")
		assert.ErrorContains(t, err, "53300")
		_, err = conn.Exec(t.Context(), "CREATE TABLE t (n int); CREATE DYNAMIC TABLE total AS SELECT sum(n) FROM t; INSERT INTO t VALUES (1), (2)")
		require.NoError(t, err)

		status, _ := askConsole(t, http.DefaultClient, url, "", "wrong", "SELECT 1")
		assert.Equal(t, http.StatusUnauthorized, status)
		_, rows := askConsole(t, http.DefaultClient, url, "", servePassword, "SELECT * FROM total")
		assert.Equal(t, [][]string{{"3"}}, rows)
	})
	t.Run("read-only with TLS", func(t *testing.T) {
		certificate, key := tlstest.Files(t)
		printed := startCommand(t, []string{"serve", dir, "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--read-only", "--tls-cert", certificate, "--tls-key", key},
			"listening on", "console at")
		address, url := printed[0], printed[1]
		_, err := connect(t, address, "sslmode=disable")
		assert.ErrorContains(t, err, "requires TLS")
		conn, err := connect(t, address, "sslmode=verify-full&sslrootcert="+certificate)
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), "DELETE FROM t")
		assert.ErrorContains(t, err, "25006")

		trusted, err := os.ReadFile(certificate)
		require.NoError(t, err)
		roots := x509.NewCertPool()
		require.True(t, roots.AppendCertsFromPEM(trusted))
		require.True(t, strings.HasPrefix(url, "https://"), url)
		browser := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		_, rows := askConsole(t, browser, url, "", servePassword, "SELECT * FROM total")
		assert.Equal(t, [][]string{{"3"}}, rows)
	})
	assert.Equal(t, outcome{out: "sum\n3\n"}, deltaloom(t, "", dir, "--format=csv", "-c", "SELECT * FROM total"))
}

func TestServeReportsAPortInUse(t *testing.T) {
	t.Setenv(passwordVariable, servePassword)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, taken.Close()) }()
	for _, option := range []string{"--listen", "--http"} {
		got := deltaloom(t, "", "serve", ":memory:", "--listen", "127.0.0.1:0", option, taken.Addr().String())
		assert.Equal(t, statusFailed, got.status)
		assert.Contains(t, got.err, taken.Addr().String())
	}
}

// These only parse, so that a check that broke would still open no port.
func TestServeOptions(t *testing.T) {
	t.Setenv(passwordVariable, servePassword)
	for args, want := range map[string]string{
		"":                             "serve DIR",
		"db other":                     "serve DIR",
		"db --listen 0.0.0.0:6000":     "--allow-insecure",
		"db --listen :6000":            "--allow-insecure",
		"db --http 192.0.2.1:6000":     "--allow-insecure",
		"db --listen 6000":             "missing port",
		"db --listen=":                 "such as 127.0.0.1:5432",
		"db --http-host a":             "needs --http",
		"db --tls-key key.pem":         "go together",
		"db --max-connections 0":       "above 0",
		"db --idle-writer-timeout 0s":  "above 0",
		"db --max-message-size 2048MB": "below 2GB",
	} {
		_, err := parseServeOptions(strings.Fields(args))
		assert.ErrorAs(t, err, new(usageError), args)
		assert.ErrorContains(t, err, want, args)
	}
	missing := filepath.Join(t.TempDir(), "missing.pem")
	_, err := parseServeOptions([]string{"db", "--tls-cert", missing, "--tls-key", missing})
	assert.ErrorIs(t, err, os.ErrNotExist)

	o, err := parseServeOptions(strings.Fields("db --max-message-size 1MB --idle-writer-timeout 2s --idle-transaction-timeout 3s"))
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:5432 1048576 2s 3s", fmt.Sprint(o.config.Address, " ", o.config.MaxMessageBytes, o.config.IdleWriterTimeout, o.config.IdleTransactionTimeout))
	_, err = parseServeOptions(strings.Fields("db --listen :6000 --http :6001 --allow-insecure"))
	assert.NoError(t, err)

	t.Setenv(passwordVariable, "")
	_, err = parseServeOptions([]string{"db"})
	assert.ErrorContains(t, err, "set DELTALOOM_PASSWORD")
	assert.Contains(t, deltaloom(t, "", "serve", "--help").out, "--tls-cert FILE")
}
