package main

// In scores, code is a permutation of id, so that no column but id is in the order of the rows.
const (
	createScores = "CREATE TABLE scores (id int PRIMARY KEY, code int, name text, team int, place int)"
	fillScores   = `INSERT INTO scores SELECT n, c, 'u' || c / 10 || '-' || c %% 10, c / 100, c %% 100
		FROM (SELECT n, n::bigint * 7919 %% %[1]d AS c FROM generate_series(0, %[1]d - 1) n) s`
	// indexGroups is for PostgreSQL alone: Deltaloom reads its groups by their own key.
	indexGroups = "CREATE UNIQUE INDEX ON decades (team, decade)"
)

var scoreObjects = []string{
	"CREATE INDEX ON scores (code)", "CREATE INDEX ON scores (name)", "CREATE INDEX ON scores (team, place)",
	"CREATE MATERIALIZED VIEW totals AS SELECT id AS player, sum(code) AS total FROM scores GROUP BY id",
	"CREATE INDEX ON totals (total, player)",
	"CREATE MATERIALIZED VIEW decades AS SELECT team, place / 10 AS decade, sum(code) AS total FROM scores GROUP BY 1, 2",
}

// read returns a workload that draws k from a range, and checks the sum of the column x of a query.
func read(name, low, high, query, sum string) workload {
	return workload{name: name, isRead: true, script: `\set k random(` + low + ", " + high + `)
SELECT sum(x) AS got FROM (` + query + `) q \gset
\set checked CASE WHEN :got = ` + sum + ` THEN 1 ELSE 1 / 0 END
`}
}

var reads = []workload{
	read("Top 20 of an aggregate", "0", "0", "SELECT total AS x FROM totals ORDER BY total DESC LIMIT 20", "20 * :rows - 210"),
	read("Its next page", "20", ":rows - 1",
		"SELECT total AS x FROM totals WHERE (total, player) < (:k, 0) ORDER BY total DESC, player DESC LIMIT 20", "20 * :k - 210"),
	read("Latest 20 rows", "0", "0", "SELECT id + 0 * code AS x FROM scores ORDER BY id DESC LIMIT 20", "20 * :rows - 210"),
	read("Prefix by LIKE", "0", ":rows / 10 - 1", "SELECT code AS x FROM scores WHERE name LIKE 'u:k-%'", "100 * :k + 45"),
	read("Either of two keys", "1", ":rows - 1", "SELECT code AS x FROM scores WHERE code = :k OR id = 0", ":k"),
	read("Range after an equal prefix", "0", ":rows / 100 - 1",
		"SELECT code AS x FROM scores WHERE team = :k AND place >= 80 ORDER BY place DESC LIMIT 10", "1000 * :k + 945"),
	read("Groups by a prefix of their key", "0", ":rows / 100 - 1", "SELECT total AS x FROM decades WHERE team = :k", "10000 * :k + 4950"),
}
