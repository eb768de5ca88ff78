package soak

import (
	"fmt"
	"os"
	osexec "os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail with these arguments
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

const cappedVariable = "DELTALOOM_TEST_CAPPED"

// TestLimits runs in a child process that may map 2 GB of data.
func TestLimits(t *testing.T) {
	if os.Getenv(cappedVariable) == "" {
		child := osexec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestLimits$", "-test.v", fmt.Sprint("-full=", *fullSize))
		child.Env = append(os.Environ(), cappedVariable+"=1")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		t.Logf("%s", output)
		return
	}
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 2e9, Max: 2e9}))
	const far = 100_000
	r := strings.Repeat
	cases := []struct {
		name, code string
		isSlow     bool
		sql        func() string
	}{
		{"parentheses", "54001", false, func() string { return "SELECT " + r("(", far) + "1" + r(")", far) }},
		{"subqueries", "54001", false, func() string { return r("SELECT (", far) + "SELECT 1" + r(")", far) }},
		{"NOT", "54001", false, func() string { return "SELECT " + r("NOT ", far) + "true" }},
		{"CASE", "54001", false, func() string { return "SELECT " + r("CASE WHEN true THEN ", far) + "1" + r(" END", far) }},
		{"+", "54001", false, func() string { return "SELECT n" + r(" + n", far) + " FROM t" }},
		{"UNION", "54001", false, func() string { return "SELECT 1" + r(" UNION SELECT 1", far) }},
		{"joins", "54001", false, func() string { return "SELECT 1 FROM " + list(2000, "t t#", ", ") }},
		{"columns", "54011", false, func() string { return "CREATE TABLE wide (" + list(2000, "c# int", ", ") + ")" }},
		{"select list", "54011", false, func() string { return "SELECT 1" + r(", 1", 2000) }},
		{"value", "54000", false, func() string { return "SELECT repeat('abc', 1000000000)" }},
		{"recursion", "54000", true, func() string {
			return "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r"
		}},
		{"OR", "54000", true, func() string { return "SELECT 1 FROM t WHERE n = 0" + r(" OR n = 1", 5_000_000) }},
		{"tokens", "54000", true, func() string { return "INSERT INTO t VALUES (1)" + r(",(1)", 20_000_000) }},
		{"bytes", "54000", true, func() string { return "SELECT '" + r("x", 300<<20) + "'" }},
	}
	for dialect, option := range dialects {
		db := open(t, engine.Memory, option)
		exec(t, db, "CREATE TABLE t (n int)")
		for _, c := range cases {
			if c.isSlow && !*fullSize {
				continue
			}
			sql, start := c.sql(), cpuSeconds()
			_, err := db.Exec(t.Context(), sql)
			t.Logf("%s, %s: %.2f s of CPU: %v", dialect, c.name, cpuSeconds()-start, err)
			if codeOf(err) != c.code {
				t.Errorf("want SQLSTATE %s", c.code)
			}
		}
		exec(t, db, "INSERT INTO t VALUES (1)")
		for sql, want := range map[string]string{
			"SELECT n" + r(" + n", 299) + " FROM t":                                    "300",
			"SELECT n FROM t WHERE n = 0" + r(" OR n = 1", 5000):                       "1",
			"SELECT count(*) FROM (" + list(500, "SELECT # FROM t", " UNION ") + ") u": "500",
			"SELECT " + r("(", 100) + "n" + r(")", 100) + " FROM t":                    "1",
		} {
			require.Equal(t, want, value(t, db, sql), dialect)
		}
	}
}
