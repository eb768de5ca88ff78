package main

import "strconv"

// Multiplying by codeFactor permutes the ids, so that no column but id is in the order of the rows.
const codeFactor = 7919

// scores selects the rows of that table from a relation that has a column n.
const scores = `SELECT n, c, 'u' || CAST(c / 10 AS text) || '-' || CAST(c %% 10 AS text), c / 100, c %% 100
	FROM (SELECT n, CAST(n AS bigint) * %d %% %d AS c FROM %s) s`

const (
	createScores = "CREATE TABLE scores (id integer PRIMARY KEY, code integer, name text, team integer, place integer)"
	totals       = "SELECT id AS player, sum(code) AS total FROM scores GROUP BY id"
	decades      = "SELECT team, place / 10 AS decade, sum(code) AS total FROM scores GROUP BY 1, 2"
)

var indexes = []string{
	"CREATE INDEX by_code ON scores (code)", "CREATE INDEX by_name ON scores (name)",
	"CREATE INDEX by_place ON scores (team, place)", "CREATE INDEX by_total ON totals (total, player)",
}

// read is a query of two integer columns, with the values that its first must have.
type read struct {
	name, query string
	// sqliteQuery, if set, is a faster way to ask SQLite, and takes the sqliteArgs.
	sqliteQuery string
	isOrdered   bool
	// draw makes one run from a number below rows.
	draw func(k, rows int64) draw
}

type draw struct {
	args, sqliteArgs []any
	want             []int64
}

// series returns n numbers from first on.
func series(first, step int64, n int) []int64 {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = first + int64(i)*step
	}
	return numbers
}

var reads = []read{
	{
		name: "Top 20 of an aggregate", isOrdered: true,
		query: "SELECT total, player FROM totals ORDER BY total DESC LIMIT 20",
		draw:  func(_, rows int64) draw { return draw{want: series(rows-1, -1, 20)} },
	},
	{
		name: "Its next page", isOrdered: true,
		query: "SELECT total, player FROM totals WHERE (total, player) < ($1, $2) ORDER BY total DESC, player DESC LIMIT 20",
		draw: func(k, _ int64) draw {
			k = max(k, 20)
			return draw{args: []any{k, 0}, want: series(k-1, -1, 20)}
		},
	},
	{
		name: "Latest 20 rows", isOrdered: true,
		query: "SELECT id, code FROM scores ORDER BY id DESC LIMIT 20",
		draw:  func(_, rows int64) draw { return draw{want: series(rows-1, -1, 20)} },
	},
	{
		name: "Prefix by LIKE", query: "SELECT code, place FROM scores WHERE name LIKE $1",
		// SQLite plans a LIKE again for each pattern.
		sqliteQuery: "SELECT code, place FROM scores WHERE name >= $1 AND name < $2",
		draw: func(k, _ int64) draw {
			stem := "u" + strconv.FormatInt(k/10, 10)
			return draw{args: []any{stem + "-%"}, sqliteArgs: []any{stem + "-", stem + "."}, want: series(k/10*10, 1, 10)}
		},
	},
	{
		name: "Either of two keys", query: "SELECT code, place FROM scores WHERE code = $1 OR id = $2",
		draw: func(k, rows int64) draw {
			code := k * codeFactor % rows
			other := (code + 1) % rows
			return draw{args: []any{other, k}, want: []int64{min(code, other), max(code, other)}}
		},
	},
	{
		name: "Range after an equal prefix", isOrdered: true,
		query: "SELECT code, place FROM scores WHERE team = $1 AND place >= 80 ORDER BY place DESC LIMIT 10",
		draw:  func(k, _ int64) draw { return draw{args: []any{k / 100}, want: series(k/100*100+99, -1, 10)} },
	},
	{
		name: "Groups by a prefix of their key", query: "SELECT total, decade FROM decades WHERE team = $1",
		draw: func(k, _ int64) draw { return draw{args: []any{k / 100}, want: series(k/100*1000+45, 100, 10)} },
	},
}
