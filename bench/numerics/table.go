package main

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
)

// distinctRows is too many for the processor to learn their branches, and few enough for math/big to add up at once.
const distinctRows = 10_000

// table holds copies of the same rows. The key of a row is its position among those, modulo groups.
type table struct {
	width
	copies int
	rows   [][2]*big.Rat
}

func newTable(w width, copies int) *table {
	random := rand.New(rand.NewPCG(3, 4))
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(w.scale), nil).Int64()
	// One value in ten is negative, as refunds are.
	value := func() *big.Rat {
		v := big.NewRat(random.Int64N(unit), unit)
		return v.Add(v, big.NewRat(random.Int64N(10_000)-1000, 1))
	}
	t := &table{width: w, copies: copies, rows: make([][2]*big.Rat, distinctRows)}
	for i := range t.rows {
		t.rows[i] = [2]*big.Rat{value(), value()}
	}
	return t
}

func (t *table) load(ctx context.Context, db *engine.DB) error {
	values := make([]string, len(t.rows))
	for i, row := range t.rows {
		values[i] = fmt.Sprintf("(%d, %s, %s)", i%groups, row[0].FloatString(int(t.scale)), row[1].FloatString(int(t.scale)))
	}
	script := fmt.Sprintf(`CREATE TABLE %[1]s (k int, a %[2]s, b %[2]s); CREATE TABLE %[1]s_rows (k int, a %[2]s, b %[2]s);
		INSERT INTO %[1]s_rows VALUES %[3]s; BEGIN;`, t.table, t.column, strings.Join(values, ", "))
	script += strings.Repeat(fmt.Sprintf("INSERT INTO %[1]s SELECT * FROM %[1]s_rows;", t.table), t.copies)
	_, err := db.Exec(ctx, script+"COMMIT; CHECKPOINT")
	return err
}

func (t *table) answer(q query) *big.Rat {
	total := new(big.Rat)
	for i, row := range t.rows {
		times := t.copies
		if q.isGrouped {
			times *= i % groups
		}
		total.Add(total, new(big.Rat).Mul(q.value(row[0], row[1], int(t.scale)), big.NewRat(int64(times), 1)))
	}
	return total
}
