package difftest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// PostgreSQL has no dimension joins, so they are compared with a model: each fact
// keeps a copy of the dimension as it was at the refresh that first saw it.

type fact struct {
	key, amount int
	// updates counts the updates of any column, which is what makes a new row in a table without a key.
	updates int
}

type dimensionRow struct{ key, label int }

type matchedFact struct {
	fact
	dimension []dimensionRow
}

// labels returns the labels that f was matched with, among those that pass.
func (f matchedFact) labels(pass func(label int) bool) (labels []int) {
	for _, row := range f.dimension {
		if row.key == f.key && pass(row.label) {
			labels = append(labels, row.label)
		}
	}
	return labels
}

func anyLabel(int) bool { return true }

const dimension = "JOIN d FOR SYSTEM_TIME AS OF PROCTIME() ON d.key = f.key"

// Every view reads key and amount, and gives two columns for each fact and label.
var dimensionViews = []struct {
	query string
	rows  func(f matchedFact) (labels []int, padded bool)
}{
	{"SELECT amount, label FROM f " + dimension, func(f matchedFact) ([]int, bool) { return f.labels(anyLabel), false }},
	{"SELECT amount, label FROM f LEFT " + dimension + " AND label > amount", func(f matchedFact) ([]int, bool) {
		return f.labels(func(label int) bool { return label > f.amount }), true
	}},
	{"SELECT amount, label FROM f LEFT " + dimension + " WHERE label <> 2 AND amount > 0", func(f matchedFact) ([]int, bool) {
		return f.labels(func(label int) bool { return label != 2 && f.amount > 0 }), false
	}},
	{
		"SELECT amount, label FROM (SELECT key, amount FROM f WHERE amount < 2 UNION ALL SELECT key, amount FROM f WHERE amount >= 2) f LEFT " + dimension,
		func(f matchedFact) ([]int, bool) { return f.labels(anyLabel), true },
	},
	{
		"SELECT amount, label FROM (SELECT amount, label, count(*) AS n FROM f " + dimension + " GROUP BY 1, 2) g, generate_series(1, n)",
		func(f matchedFact) ([]int, bool) { return f.labels(anyLabel), false },
	},
	{"SELECT amount, label FROM f LEFT JOIN highest FOR SYSTEM_TIME AS OF PROCTIME() USING (key)", func(f matchedFact) ([]int, bool) {
		if labels := f.labels(anyLabel); labels != nil {
			return []int{slices.Max(labels)}, true
		}
		return nil, true
	}},
	{
		"WITH j AS (SELECT id, amount, label FROM f " + dimension + ") SELECT amount, label FROM j WHERE EXISTS (SELECT FROM j k WHERE k.id = j.id AND k.label = j.label)",
		func(f matchedFact) ([]int, bool) { return f.labels(anyLabel), false },
	},
}

type dimensionModel struct {
	t                 *testing.T
	db                *Deltaloom
	random            *rand.Rand
	keyed, appendOnly bool
	facts             map[int]fact
	history           string
	lastID            int
	dimension         []dimensionRow
	seen              map[int]matchedFact
}

func TestDimensionJoinsAgainstAModel(t *testing.T) {
	for seed := range seeds(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			size := int(seed % 2 * 2)
			db, err := OpenDeltaloom(vfs.NewMem(), script.Settings{ChunkRows: size, PageRows: size, WorkMem: 128 * size})
			require.NoError(t, err)
			defer func() { require.NoError(t, db.Close()) }()
			m := &dimensionModel{t: t, db: db, random: rand.New(rand.NewPCG(seed, 0)), facts: map[int]fact{}}
			m.keyed, m.appendOnly = seed%3 == 0, seed%3 == 1
			m.run("CREATE TABLE f (id int %s, key int, amount int, note int) WITH (append_only = %t)", map[bool]string{true: "PRIMARY KEY"}[m.keyed], m.appendOnly)
			m.run("CREATE TABLE d (key int, label int)")
			m.run("CREATE VIEW highest AS SELECT key, max(label) AS label FROM d GROUP BY key")
			for i, view := range dimensionViews {
				m.run("CREATE DYNAMIC TABLE v%d WITH (auto_refresh_enable = 'false') AS %s", i, view.query)
			}
			for range 12 {
				for range 1 + m.random.IntN(6) {
					m.write()
				}
				if m.random.IntN(4) == 0 {
					require.NoError(t, db.Reopen())
				}
				m.refreshAndCompare(m.random.IntN(10) == 0)
			}
		})
	}
}

func (m *dimensionModel) run(format string, args ...any) Result {
	sql := fmt.Sprintf(format, args...)
	m.history += sql + ";\n"
	result, err := m.db.Run(sql)
	require.NoError(m.t, err, "%s", m.history)
	return result
}

func (m *dimensionModel) write() {
	key, value, roll := m.random.IntN(3), m.random.IntN(4), m.random.IntN(10)
	update := func(change func(*fact)) {
		for id, f := range m.facts {
			if id%4 == value {
				change(&f)
				f.updates++
				m.facts[id] = f
			}
		}
	}
	switch {
	case roll < 2:
		m.run("INSERT INTO d VALUES (%d, %d)", key, value)
		m.dimension = append(m.dimension, dimensionRow{key, value})
	case roll < 3:
		m.run("DELETE FROM d WHERE label = %d", value)
		m.dimension = slices.DeleteFunc(m.dimension, func(row dimensionRow) bool { return row.label == value })
	case roll < 7 || m.appendOnly:
		m.lastID++
		m.run("INSERT INTO f VALUES (%d, %d, %d)", m.lastID, key, value)
		m.facts[m.lastID] = fact{key: key, amount: value}
	case roll < 8:
		m.run("DELETE FROM f WHERE id %% 7 = %d", value)
		maps.DeleteFunc(m.facts, func(id int, _ fact) bool { return id%7 == value })
	case roll < 9:
		m.run("UPDATE f SET amount = %d WHERE id %% 4 = %d", key, value)
		update(func(f *fact) { f.amount = key })
	default:
		m.run("UPDATE f SET note = %d WHERE id %% 4 = %d", key, value)
		update(func(*fact) {})
	}
}

func (m *dimensionModel) refreshAndCompare(overwrite bool) {
	seen := map[int]matchedFact{}
	for id, f := range m.facts {
		if m.keyed {
			f.updates = 0
		}
		if old, known := m.seen[id]; known && old.fact == f && !overwrite {
			seen[id] = old
		} else {
			seen[id] = matchedFact{f, slices.Clone(m.dimension)}
		}
	}
	m.seen = seen
	for i, view := range dimensionViews {
		var want []string
		for _, f := range seen {
			labels, padded := view.rows(f)
			for _, label := range labels {
				want = append(want, fmt.Sprintf("%d|%d", f.amount, label))
			}
			if padded && labels == nil {
				want = append(want, fmt.Sprintf("%d|NULL", f.amount))
			}
		}
		m.run("REFRESH %s TABLE v%d", map[bool]string{true: "OVERWRITE"}[overwrite], i)
		require.ElementsMatch(m.t, want, m.run("SELECT * FROM v%d", i).Rows, "%s", m.history)
	}
}
