package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// Of each 50 events one is a person, three are auctions and the rest are bids.
	cycle, auctionsPerCycle = 50, 3
	// Bids go to the newest auctions, from the newest people.
	openAuctions, activePeople = 500, 1000
	// Each auction has a few regular bidders, who place most of its bids.
	regulars, regularShare = 4, 0.75
	categories             = 20
	highestPrice           = 100_000
	eventGap               = time.Millisecond
	// A bid can arrive this late, and so fall in a window that seemed complete.
	longestDelay = 5000 * eventGap
)

var (
	streamStart = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	regions     = []string{"north", "south", "east", "west", "coast", "highlands", "islands"}
)

// generator makes events that refer only to people and auctions that came before.
type generator struct {
	random *rand.Rand
	events int
	// counts has the number of rows in each table, which is also its last id.
	counts [tableCount]int
}

// next returns an event's table and its line of CSV.
func (g *generator) next() (table int, line string) {
	const layout = "2006-01-02 15:04:05.000"
	now := streamStart.Add(time.Duration(g.events) * eventGap)
	switch place := g.events % cycle; {
	case place == 0:
		table = people
		line = fmt.Sprintf("person %06d,%s,%s", g.random.IntN(1_000_000), regions[g.random.IntN(len(regions))], now.Format(layout))
	case place <= auctionsPerCycle:
		table = auctions
		line = fmt.Sprintf("%d,%d,%d,%s", g.recent(people, activePeople), g.random.IntN(categories), g.random.IntN(highestPrice), now.Format(layout))
	default:
		table = bids
		auction := g.recent(auctions, openAuctions)
		placed := now.Add(-time.Duration(g.random.Int64N(int64(longestDelay))))
		line = fmt.Sprintf("%d,%d,%d,%s", auction, g.bidder(auction), g.random.IntN(highestPrice), placed.Format(layout))
	}
	g.events++
	g.counts[table]++
	return table, fmt.Sprintf("%d,%s\n", g.counts[table], line)
}

// recent picks one of a table's newest ids, favouring the very newest.
func (g *generator) recent(table, among int) int {
	skew := g.random.Float64()
	return g.counts[table] - int(skew*skew*float64(min(among, g.counts[table])))
}

func (g *generator) bidder(auction int) int {
	if g.random.Float64() < regularShare {
		newestAtOpening := (auction-1)/auctionsPerCycle + 1
		return max(newestAtOpening-g.random.IntN(regulars), 1)
	}
	return g.recent(people, activePeople)
}

// batch has the path of a CSV file for each table, or "" if the table gets no rows.
type batch [tableCount]string

// writeStream writes the whole stream before any timing starts.
func writeStream(dir string, o options) ([]batch, error) {
	g := generator{random: rand.New(rand.NewPCG(o.seed, 0))}
	var batches []batch
	for g.events < o.events {
		var contents [tableCount][]byte
		for range min(o.batch, o.events-g.events) {
			table, line := g.next()
			contents[table] = append(contents[table], line...)
		}
		var files batch
		for table, content := range contents {
			if len(content) == 0 {
				continue
			}
			files[table] = filepath.Join(dir, fmt.Sprintf("%s-%d.csv", tables[table].name, len(batches)))
			if err := os.WriteFile(files[table], content, 0o600); err != nil {
				return nil, err
			}
		}
		batches = append(batches, files)
	}
	return batches, nil
}

// transaction returns the script that commits the batch, with the given options for COPY.
func (b batch) transaction(copyOptions string) string {
	var script strings.Builder
	for table, path := range b {
		if path != "" {
			fmt.Fprintf(&script, "COPY %s FROM '%s' (%s); ", tables[table].name, strings.ReplaceAll(path, "'", "''"), copyOptions)
		}
	}
	return "BEGIN; " + script.String() + "COMMIT"
}
