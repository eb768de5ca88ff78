package mysql_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/internal/data/collation"
)

// testWeights has MariaDB compare seeded texts under each collation that it has, and match them with LIKE.
func testWeights(t *testing.T, server mariadb) {
	latin1 := []rune("aAbsSlLeE zZ09\t\x01_%-.,'[~ßéÉäÄåÆøØüÿ·€œ")
	unicode := append([]rune("łđǆﬁıİσςΣαάийЙёЕ\u0301\u0306เกา％あアｱ中\uF900豈가😀😁𝐀"), latin1...)
	for _, id := range collation.All() {
		if id == collation.Bytes || id == collation.Unicode900 {
			continue
		}
		random, alphabet, charset := rand.New(rand.NewPCG(1, uint64(id))), unicode, "utf8mb4"
		if id.IsLatin1() {
			alphabet, charset = latin1, "latin1"
		}
		var texts, literals []string
		for range 1500 {
			text := make([]rune, random.IntN(4))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			texts = append(texts, string(text))
		}
		// Each text meets its nearest neighbour, so one that is out of place shows.
		slices.SortStableFunc(texts, func(a, b string) int { return bytes.Compare(id.AppendKey(nil, a), id.AppendKey(nil, b)) })
		for _, text := range texts {
			literals = append(literals, fmt.Sprintf("CONVERT(_utf8mb4 x'%x' USING %s) COLLATE %s", text, charset, id))
		}
		var query strings.Builder
		for i := 1; i < len(texts); i++ {
			fmt.Fprintf(&query, "SELECT STRCMP(%s, %s), %[1]s LIKE %[2]s;\n", literals[i-1], literals[i])
		}
		answers, err := server.query("information_schema", query.String())
		require.NoError(t, err)
		require.Len(t, answers, len(texts)-1)
		for i, answer := range answers {
			a, b := texts[i], texts[i+1]
			assert.Equal(t, answer[0], strconv.Itoa(id.Compare(a, b)), "%s: %+q and %+q", id, a, b)
			assert.Equal(t, answer[0], strconv.Itoa(bytes.Compare(id.AppendKey(nil, a), id.AppendKey(nil, b))), "%s: keys of %+q and %+q", id, a, b)
			if !strings.ContainsAny(b, "%_") {
				assert.Equal(t, answer[1] == "1", bytes.Equal(id.AppendFolded(nil, a), id.AppendFolded(nil, b)), "%s: %+q LIKE %+q", id, a, b)
			}
		}
	}
}

// spelledViews show no spelling of a group, or else one that MariaDB can be asked for.
var spelledViews = []struct{ ours, theirs string }{
	{"SELECT city, COUNT(*) n, SUM(n) s FROM a GROUP BY city", "SELECT MIN(BINARY city), COUNT(*), SUM(n) FROM a GROUP BY city"},
	{"SELECT DISTINCT city, n FROM a", "SELECT MIN(BINARY city), n FROM a GROUP BY city, n"},
	{"SELECT city FROM a UNION SELECT city FROM b", "SELECT MIN(BINARY city) FROM (SELECT city FROM a UNION ALL SELECT city FROM b) u GROUP BY city"},
	{
		"SELECT * FROM (SELECT city, COUNT(*) n FROM a GROUP BY city) g WHERE BINARY city = 'Oslo'",
		"SELECT MIN(BINARY city) c, COUNT(*) FROM a GROUP BY city HAVING c = 'Oslo'",
	},
	{
		"SELECT n, GROUP_CONCAT(DISTINCT city ORDER BY city) list FROM a GROUP BY n",
		"SELECT n, GROUP_CONCAT(c ORDER BY city) FROM (SELECT n, city, MIN(BINARY city) c FROM a GROUP BY n, city) g GROUP BY n",
	},
	{ours: "SELECT n, COUNT(DISTINCT city) c, MIN(city) = 'oslo' low, MAX(city) = 'riga' high FROM a GROUP BY n"},
	{ours: "SELECT a.id, a.city, b.city other FROM a LEFT JOIN b ON a.city = b.city"},
	{ours: "SELECT a.id, b.city FROM a JOIN b ON a.city = b.code"},
	{ours: "SELECT b.city, g.s FROM b JOIN (SELECT city, SUM(n) s FROM a GROUP BY city) g ON g.city = b.city"},
	{ours: "SELECT id FROM a WHERE city NOT IN (SELECT city FROM b) OR city IN ('BERN', 'riga') OR city LIKE 'o%o'"},
	{ours: "SELECT id, (SELECT MAX(HEX(CONCAT(a.city, b.city))) FROM b WHERE b.city >= a.city) m FROM a"},
	{
		"SELECT * FROM (SELECT id, city, COUNT(*) OVER (PARTITION BY city) c FROM a) w WHERE HEX(city) = HEX('oslo')",
		"SELECT id, city, (SELECT COUNT(*) FROM a other WHERE other.city = a.city) FROM a WHERE HEX(city) = HEX('oslo')",
	},
	{ours: "SELECT id, RANK() OVER (ORDER BY city) r FROM a"},
	{ours: "SELECT id, city FROM a ORDER BY city DESC, id LIMIT 3"},
	{ours: "SELECT COUNT(*) n FROM (SELECT city FROM a EXCEPT SELECT city FROM b) x"},
	{ours: "SELECT size, COUNT(*) n, RANK() OVER (ORDER BY size) r FROM a GROUP BY size"},
}

// testRandomSpellings follows dynamic tables, and their queries run ad hoc, through seeded writes, reopening and a dump.
func testRandomSpellings(p *pair) {
	p.run("CREATE TABLE a (id int PRIMARY KEY, city varchar(9), n int, size enum('s', 'm', 'l'), KEY (city))")
	p.run("CREATE TABLE b (city varchar(9) PRIMARY KEY, code varchar(9) COLLATE utf8mb4_bin)")
	var theirs []string
	for i, view := range spelledViews {
		_, err := p.db.Exec(p.t.Context(), fmt.Sprintf("CREATE DYNAMIC TABLE v%d WITH (auto_refresh_mode = 'incremental') AS %s", i, view.ours))
		require.NoError(p.t, err, view.ours)
		if theirs = append(theirs, view.theirs); view.theirs == "" {
			theirs[i] = view.ours
		}
	}
	random := rand.New(rand.NewPCG(2, 3))
	for step := range 40 {
		p.run(randomWrites(random))
		switch step {
		case 15:
			p.reopen(mysql.Dialect())
		case 25:
			p.restoreFromDump()
		}
		for i, want := range p.server.queryEach(p.t, p.name, theirs) {
			for _, query := range []string{fmt.Sprintf("SELECT * FROM v%d", i), spelledViews[i].ours} {
				got, err := p.actual(query)
				require.NoError(p.t, err, query)
				require.ElementsMatch(p.t, want, got, "step %d: %s", step, query)
			}
		}
	}
}

func randomWrites(random *rand.Rand) string {
	cities := []string{"Oslo", "oslo", "OSLO", "oslo ", "Òslo", "Riga", "RIGA", "bern", "Bern", ""}
	var writes []string
	for range 3 {
		city, id := "'"+cities[random.IntN(len(cities))]+"'", random.IntN(12)
		insert := fmt.Sprintf("REPLACE INTO a VALUES (%d, NULLIF(%s, ''), %d, '%c')", id, city, random.IntN(3), "smlSML"[random.IntN(6)])
		choices := []string{
			insert, insert, insert, insert,
			fmt.Sprintf("UPDATE a SET city = %s WHERE id = %d", city, id),
			fmt.Sprintf("DELETE FROM a WHERE city = %s AND id > %d", city, id),
			"DELETE FROM a WHERE city = BINARY " + city,
			fmt.Sprintf("INSERT IGNORE INTO b VALUES (%s, %[1]s)", city),
			fmt.Sprintf("INSERT INTO b VALUES (%s, 'Riga') ON DUPLICATE KEY UPDATE city = VALUES(city)", city),
			"DELETE FROM b WHERE city = " + city,
		}
		writes = append(writes, choices[random.IntN(len(choices))])
	}
	return strings.Join(writes, "; ")
}

// restoreFromDump goes on in a new database that has loaded Deltaloom's own dump.
func (p *pair) restoreFromDump() {
	var dump bytes.Buffer
	require.NoError(p.t, p.db.Dump(p.t.Context(), &dump))
	p.dir = p.t.TempDir()
	p.reopen()
	p.runScript(dump.String())
	p.reopen(mysql.Dialect())
}
