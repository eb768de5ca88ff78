package workload

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// smallBudget is the memory within which the largest workloads must finish.
const smallBudget = 512 << 20

// Suite returns every workload. All sizes follow rows, the size of the facts in the main ones.
func Suite(rows int64) []*Workload {
	var (
		incremental = []string{DuckDB}
		small       = []string{DuckDB, SQLite, PgIVM, Fsync}
		large       = []string{DuckDB, DuckDBRecompute, Fsync}

		oneRow  = Case{Name: "append-1", Kind: Append, Rows: 1, Steps: 2000, Peers: append([]string{InMemory}, small...)}
		hundred = Case{Name: "append-100", Kind: Append, Rows: 100, Steps: 500, Peers: small}
		tenth   = Case{Name: "append-0.1%", Kind: Append, Rows: rows / 1000, Steps: 100, Peers: large}
		percent = Case{Name: "append-1%", Kind: Append, Rows: rows / 100, Steps: 20, Peers: large}
		script  = Case{Name: "insert-refresh-1%", Kind: InsertAndRefresh, Rows: rows / 100, Steps: 20, Peers: incremental}
		lookup  = Case{Name: "lookup", Kind: Lookup, Rows: 1, Steps: 50_000, Peers: []string{SQLite}}

		aggregateCases = []Case{oneRow, hundred, tenth, percent}
		variantCases   = []Case{against(oneRow, DuckDB, Fsync), against(hundred, DuckDB), against(tenth, DuckDB), against(percent, DuckDB)}
		storeCases     = []Case{
			oneRow, hundred, against(tenth, DuckDB, Fsync), percent,
			{Name: "update-1%", Kind: Update, Rows: rows / 100, Steps: 10, Peers: incremental},
			{Name: "delete-1%", Kind: Delete, Rows: rows / 100, Steps: 10, Peers: incremental},
			{Name: "products-10", Kind: Recategorize, Rows: 10, Steps: 50, Peers: incremental},
			script,
		}
		groups = rows / 100
		shop   = store{lineitems: rows, products: rows / 200, categories: max(10, rows/10_000)}
	)
	byKey := func(groups int64, variant string) string {
		return fmt.Sprintf("count, sum, min and max of %s rows in %s groups%s", Count(rows), Count(groups), variant)
	}
	return append([]*Workload{
		aggregate("agg", byKey(groups, ""), aggregateShape{rows: rows, groups: groups},
			slices.Concat(aggregateCases, []Case{lookup, commits("commit-1", 1, 512, 10), commits("commit-64", 64, 4096, 10), script})...),
		aggregate("agg-many", byKey(rows/2, ""), aggregateShape{rows: rows, groups: rows / 2}, append(aggregateCases, lookup)...),
		join("join", shop.title(), shop, storeCases...),
		revenue("join-agg", "revenue by category over the same tables", shop, 1, storeCases...),
		aggregate("agg-text", byKey(groups, ", with text keys"), aggregateShape{rows: rows, groups: groups, text: true}, variantCases...),
		aggregate("agg-nulls", byKey(groups, ", with NULL keys and values"), aggregateShape{rows: rows, groups: groups, nulls: true}, variantCases...),
		aggregate("agg-mutable", byKey(groups, ", on a mutable table"), aggregateShape{rows: rows, groups: groups, mutable: true},
			against(oneRow, DuckDB, Fsync), against(hundred, DuckDB), against(tenth, DuckDB),
			Case{Name: "update-0.1%", Kind: Update, Rows: rows / 1000, Steps: 50, Peers: incremental},
			Case{Name: "delete-0.1%", Kind: Delete, Rows: rows / 1000, Steps: 50, Peers: incremental}),
		revenue("views-20", "20 dynamic tables with the query of join-agg", shop, 20, against(oneRow), against(tenth)),
	}, longSuite(rows, against(tenth))...)
}

// longSuite holds the scenarios that only Deltaloom runs, and that take many minutes at full size.
func longSuite(rows int64, tenth Case) []*Workload {
	scale := func(name string, size int64) *Workload {
		title := fmt.Sprintf("agg over %s rows in %s groups", Count(size), Count(rows/100))
		return aggregate(name, title, aggregateShape{rows: size, groups: rows / 100}, tenth)
	}
	published := store{lineitems: 10 * rows, products: rows / 20, categories: max(10, rows/1000)}
	twins := store{lineitems: 2 * rows, products: 2 * rows, categories: max(10, rows/10_000)}

	manyGroups := aggregate("memory-groups", "agg in "+Count(2*rows)+" groups, within 512 MB", aggregateShape{rows: 2 * rows, groups: 2 * rows}, tenth)
	twinJoin := join("memory-join", twins.title()+", within 512 MB", twins, tenth)
	oneInsert := aggregate("memory-insert", "one INSERT ... SELECT of "+Count(5*rows)+" rows, within 512 MB", aggregateShape{rows: 5 * rows, groups: rows / 100})
	manyGroups.MemoryLimit, twinJoin.MemoryLimit, oneInsert.MemoryLimit, oneInsert.LoadAtOnce = smallBudget, smallBudget, smallBudget, true

	var updates, singles []Case
	for part := 1; part <= 10; part++ {
		name := "part-" + strconv.Itoa(part)
		budget := time.Duration(float64(time.Minute) * float64(rows) / FullSize)
		updates = append(updates, Case{Name: name, Kind: Update, Rows: rows / 10, SameRows: true, Steps: 10_000, Budget: budget})
		singles = append(singles, Case{Name: name, Kind: Append, Rows: 1, Steps: int(rows / 100), Budget: time.Hour})
	}
	long := []*Workload{
		scale("scale-small", rows/10), scale("scale-medium", rows), scale("scale-large", 10*rows),
		manyGroups, twinJoin, oneInsert,
		timeline("cold-small", rows/10, "at, k", tenth),
		timeline("cold-large", 2*rows, "at, k", tenth), timeline("cold-swapped", 2*rows, "k, at", tenth),
		join("join-large", published.title(), published, Case{Name: "append-1%", Kind: Append, Rows: rows / 10, Steps: 3}),
		aggregate("steady-updates", "updating the same "+Count(rows/10)+" rows again and again",
			aggregateShape{rows: rows / 10, groups: rows / 100, mutable: true}, updates...),
		aggregate("steady-commits", Count(rows/10)+" commits of one row", aggregateShape{rows: rows / 10, groups: rows / 100}, singles...),
	}
	for _, w := range long {
		if w.Long = true; w.RestOfKey != "" {
			w.MemoryLimit = smallBudget
		}
	}
	return long
}

func against(c Case, peers ...string) Case {
	c.Peers = peers
	return c
}

func commits(name string, writers int, rows int64, steps int) Case {
	return Case{Name: name, Kind: Commit, Writers: writers, Rows: rows, Steps: steps}
}

func (s store) title() string {
	return fmt.Sprintf("%s lineitems left-joined to %s products and %s categories", Count(s.lineitems), Count(s.products), Count(s.categories))
}

// Count spells a round number briefly, as in 10k or 5M.
func Count(n int64) string {
	switch {
	case n > 0 && n%1_000_000 == 0:
		return fmt.Sprintf("%dM", n/1_000_000)
	case n > 0 && n%1000 == 0:
		return fmt.Sprintf("%dk", n/1000)
	}
	return strconv.FormatInt(n, 10)
}
