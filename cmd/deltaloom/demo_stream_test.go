package main

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/nodetest"
)

var screenshot = flag.String("screenshot", "", "a file for TestDemoStream to put a picture of the console in")

// startCommand runs a command until the test ends. It returns the rest of the first line that has each label, in order.
func startCommand(t *testing.T, args []string, labels ...string) []string {
	t.Helper()
	ctx, interrupt := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, args, console{strings.NewReader(""), out, out})
		assert.NoError(t, out.Close())
	}()
	var values, others []string
	for lines := bufio.NewScanner(printed); len(values) < len(labels) && lines.Scan(); {
		if _, value, ok := strings.Cut(lines.Text(), labels[len(values)]); ok {
			values = append(values, strings.TrimSpace(value))
		} else {
			others = append(others, lines.Text())
		}
	}
	rest := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(printed) // A pipe that is closed plainly gives no error.
		rest <- text
	}()
	t.Cleanup(func() {
		interrupt()
		assert.Zero(t, <-status, "%s", <-rest)
	})
	require.Len(t, values, len(labels), others)
	return values
}

// askConsole returns the status and the rows.
func askConsole(t *testing.T, client *http.Client, url, host, password, sql string) (int, [][]string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, url+"api/query", strings.NewReader(`{"sql": "`+sql+`"}`))
	require.NoError(t, err)
	request.Host = host
	request.SetBasicAuth("deltaloom", password)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer func() { assert.NoError(t, response.Body.Close()) }()
	var result struct{ Rows [][]string }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&result))
	return response.StatusCode, result.Rows
}

func TestDemoStream(t *testing.T) {
	temporary := t.TempDir()
	t.Run("running", func(t *testing.T) {
		t.Setenv("DELTALOOM_PASSWORD", "")
		t.Setenv("TMPDIR", temporary)
		printed := startCommand(t, []string{"demo", "--http", "127.0.0.1:0", "--http-host", "shop.test"}, "Console:", "Password:")
		url, password := printed[0], printed[1]
		ask := func(host, password, sql string) (int, [][]string) {
			return askConsole(t, http.DefaultClient, url, host, password, sql)
		}
		status, _ := ask("", "", "SELECT 1")
		assert.Equal(t, http.StatusUnauthorized, status)
		status, _ = ask("other.test", password, "SELECT 1")
		assert.Equal(t, http.StatusForbidden, status)

		// New orders arrive, and no more are kept.
		for hasMoved := false; !hasMoved; time.Sleep(streamTick) {
			status, rows := ask("shop.test", password, "SELECT count(*), min(order_id) > 1 FROM order_lines")
			require.Equal(t, http.StatusOK, status)
			require.Equal(t, "50000", rows[0][0])
			hasMoved = rows[0][1] == "t"
		}
		if *screenshot != "" {
			nodetest.Browse(t, "testdata/screenshot.js", url, password, *screenshot)
		}
	})
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestDemoAddressIsOptional(t *testing.T) {
	for args, want := range map[string]string{
		"--http":               "--http 127.0.0.1:8080",
		"--http --http-host a": "--http 127.0.0.1:8080 --http-host a",
		"--http [::1]:1":       "--http [::1]:1",
		"--http=[::1]:1":       "--http=[::1]:1",
	} {
		assert.Equal(t, strings.Fields(want), withDemoAddress(strings.Fields(args)))
	}
	for args, want := range map[string]string{"demo --http 8080": "such as 127.0.0.1:8080", "demo --http=": "such as", "demo --http-host a": "needs --http"} {
		got := deltaloom(t, "", strings.Fields(args)...)
		assert.Equal(t, statusUsage, got.status, args)
		assert.Contains(t, got.err, want)
	}
}
