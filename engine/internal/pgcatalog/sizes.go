package pgcatalog

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/expr"
)

func (r registry) addSizes() {
	r.inSession("pg_relation_size pg_table_size(int8|text) int8", ofRelation(func(c call, r *relation) any { return c.size(r) }))
	r.inSession("pg_indexes_size(int8|text) int8", ofRelation(func(c call, r *relation) any { return c.sizeOfIndexes(r) }))
	r.inSession("pg_total_relation_size(int8|text) int8", ofRelation(func(c call, r *relation) any { return c.size(r) + c.sizeOfIndexes(r) }))
	r.inSession("pg_database_size(int8|text) int8", func(c call) (any, error) {
		oid, err := c.object(0, databaseNamed)
		if err != nil || oid != databaseOID {
			return nil, err
		}
		size, _, err := c.Store.Usage()
		return size, err
	})
	r.pure("pg_size_pretty(int8|numeric) text", func(c call) (any, error) {
		return prettySize(string(expr.AppendText(nil, c.args[0], c.row, time.UTC))), nil
	})
}

// size counts an index, or a table's rows together with the state that maintains them.
func (v *View) size(r *relation) (size int64) {
	object := v.Root.Object(r.entry.ID)
	switch {
	case object == nil || object.Table == nil && r.index != nil || r.counter != nil:
		return 0
	case r.index != nil:
		return object.Table.IndexSize(r.index.Slots)
	case object.Derived != nil:
		size = object.Derived.Size()
	}
	if object.Table != nil {
		size += object.Table.Size()
	}
	return size
}

func (v *View) sizeOfIndexes(r *relation) (size int64) {
	if r.index != nil {
		return 0
	}
	for _, index := range r.entry.Indexes {
		size += v.size(&relation{entry: r.entry, index: &index})
	}
	return size
}

// prettySize writes a decimal number of bytes in the first unit that keeps it under 10240, rounded.
func prettySize(number string) string {
	const limit = 10 << 10
	digits, isNegative := strings.CutPrefix(number, "-")
	digits, _, _ = strings.Cut(digits, ".")
	size, _ := new(big.Int).SetString(digits, 10)
	if size.Cmp(big.NewInt(limit)) < 0 {
		return number + " bytes"
	}
	rounded, unit := new(big.Int), ""
	for i, name := range []string{"kB", "MB", "GB", "TB", "PB"} {
		rounded.Rsh(size, uint(10*i+9)).Add(rounded, big.NewInt(1)).Rsh(rounded, 1)
		if unit = name; rounded.Cmp(big.NewInt(limit)) < 0 {
			break
		}
	}
	if isNegative {
		rounded.Neg(rounded)
	}
	return fmt.Sprint(rounded, " ", unit)
}
