package mysql_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// mariadb is a server of the test's own, reachable only through a unix socket.
type mariadb struct{ socket string }

func startMariaDB(t *testing.T) mariadb {
	daemon, err := exec.LookPath("mariadbd")
	if err != nil {
		daemon, err = exec.LookPath("/usr/sbin/mariadbd")
	}
	if err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "MariaDB must be installed in CI: %v", err)
		t.Skip("MariaDB is not installed (Debian package mariadb-server)")
	}
	// t.TempDir's path can be too long for a socket.
	dir, err := os.MkdirTemp("", "mariadb")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	account, err := user.Current()
	require.NoError(t, err)

	// Without grant tables the server needs no installed data directory.
	server := mariadb{socket: filepath.Join(dir, "socket")}
	command := exec.Command(daemon, "--no-defaults", "--skip-networking", "--skip-grant-tables",
		"--datadir="+dir, "--tmpdir="+dir, "--socket="+server.socket, "--log-error=log", "--user="+account.Username,
		"--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0", "--default-time-zone=+00:00",
		// Its cache of subqueries takes one spelling of an outer value for another.
		"--character-set-server=utf8mb4", "--optimizer-switch=subquery_cache=off")
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		require.NoError(t, command.Process.Kill())
		_ = command.Wait() // it reports the kill
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, err = server.run("mariadb", "SELECT 1"); err == nil {
			return server
		}
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		require.True(t, time.Now().Before(deadline), "MariaDB did not start: %v\n%s", err, log)
	}
}

// run calls one of MariaDB's clients.
func (m mariadb) run(client, input string, args ...string) (string, error) {
	common := []string{"--no-defaults", "--protocol=socket", "--socket=" + m.socket, "--default-character-set=utf8mb4"}
	command := exec.Command(client, append(common, args...)...)
	var problems bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &problems
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &problems)
	}
	return string(output), nil
}

var batchEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\0`, "\x00")

// query runs statements in a database, and returns the rows that they print.
func (m mariadb) query(database, text string) ([][]string, error) {
	output, err := m.run("mariadb", text, "--batch", "--skip-column-names", database)
	return rowsIn(output), err
}

// queryEach returns the rows of each query, or nil for one that fails.
func (m mariadb) queryEach(t *testing.T, database string, queries []string) (results [][][]string) {
	const end = "end of rows"
	script := strings.Join(append(queries, ""), ";\nSELECT '"+end+"';\n")
	output, err := m.run("mariadb", script, "--batch", "--skip-column-names", "--force", database)
	require.NoError(t, err)
	for part := range strings.SplitSeq(strings.TrimSuffix(output, end+"\n"), end+"\n") {
		results = append(results, rowsIn(part))
	}
	require.Len(t, results, len(queries))
	return results
}

func rowsIn(output string) (rows [][]string) {
	for line := range strings.Lines(output) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range row {
			row[i] = batchEscapes.Replace(cell)
		}
		rows = append(rows, row)
	}
	return rows
}
