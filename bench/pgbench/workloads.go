package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
)

// workload is a script for pgbench. One that finds a wrong value divides by zero, which fails the run.
type workload struct {
	name, script string
	inserts      bool
	// isRead is set for one of reads, which one client sends as plain text, as psql would.
	isRead bool
}

var workloads = []workload{
	{name: "Look-up by key", script: `\set id random(0, :rows - 1)
SELECT balance FROM accounts WHERE id = :id \gset
\set checked CASE WHEN :balance = 7 * :id THEN 1 ELSE 1 / 0 END
`},
	// Branch b has the accounts 10b to 10b + 9.
	{name: "Look-up in an aggregate", script: `\set branch random(0, :rows / 10 - 1)
SELECT total FROM branches WHERE branch = :branch \gset
\set checked CASE WHEN :total = 7 * (100 * :branch + 45) THEN 1 ELSE 1 / 0 END
`},
	{name: "Insert of one row", inserts: true, script: `\set account random(0, :rows - 1)
\set amount :account % 1000
INSERT INTO payments (account, amount) VALUES (:account, :amount);
`},
}

func (s *system) load(ctx context.Context, rows int) error {
	_, err := s.execute(ctx, slices.Concat([]string{
		"CREATE TABLE accounts (id bigint PRIMARY KEY, branch int, balance int, owner text)",
		fmt.Sprintf("INSERT INTO accounts SELECT n, n / 10, 7 * n, 'owner ' || n FROM generate_series(0, %d) n", rows-1),
		"CREATE MATERIALIZED VIEW branches AS SELECT branch, sum(balance) AS total FROM accounts GROUP BY branch",
		"CREATE UNIQUE INDEX ON branches (branch)",
		"CREATE TABLE payments (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, account bigint, amount int)",
		createScores, fmt.Sprintf(fillScores, rows),
	}, scoreObjects, s.settle)...)
	return err
}

var summary = regexp.MustCompile(`(?s)actually processed: (\d+).*failed transactions: 0 .*tps = ([\d.]+)`)

// measure runs pgbench once, and returns its transactions a second.
func (s *system) measure(ctx context.Context, w workload, clients int, o options) (float64, error) {
	length := fmt.Sprint("--time=", o.seconds)
	if o.transactions > 0 {
		length = fmt.Sprint("--transactions=", o.transactions)
	}
	protocol := "--protocol=prepared"
	if w.isRead {
		protocol = "--protocol=simple"
	}
	command := exec.CommandContext(ctx, pgtest.Program("pgbench"), "--no-vacuum", protocol, "--file=-", length,
		fmt.Sprint("--define=rows=", o.rows), fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", min(clients, max(runtime.GOMAXPROCS(0)/2, 1))), s.dsn())
	command.Stdin, command.Env = strings.NewReader(w.script), []string{"LC_ALL=C", "PGPASSWORD=" + password}
	output, err := command.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%w\n%s", err, output)
	}
	match := summary.FindStringSubmatch(string(output))
	if match == nil {
		return 0, fmt.Errorf("pgbench did not report success:\n%s", output)
	}
	if w.inserts {
		if err := s.checkInserts(ctx, match[1]); err != nil {
			return 0, err
		}
	}
	return strconv.ParseFloat(match[2], 64)
}

func (s *system) checkInserts(ctx context.Context, processed string) error {
	added, err := strconv.Atoi(processed)
	if err != nil {
		return err
	}
	s.inserted += added
	found, err := s.execute(ctx, "SELECT count(*) || ' ' || count(DISTINCT id) FILTER (WHERE amount = account % 1000) FROM payments")
	if want := fmt.Sprint(s.inserted, s.inserted); err == nil && found != want {
		return fmt.Errorf("the counts of all rows and of correct rows are %s, and not %s", found, want)
	}
	return err
}
