package workload

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

const (
	// prime keeps a square of two remainders within 64 bits.
	prime = 1<<31 - 1
	// null stands for NULL among values, which are never negative.
	null = -1
)

// Table has the rows with ids from 0 to Rows-1 once it is loaded. Its first column is the id.
type Table struct {
	Name    string
	Rows    int64
	Columns []Column
	// Keyed tables have their id as a primary key.
	Keyed bool
}

// Column holds a number, or the text of Prefix and a number.
type Column struct {
	Name, Prefix string
	// Distinct bounds the numbers of a result's key.
	Distinct int64
	formula
}

// formula computes a number from the id i, identically in SQL and in Go.
type formula struct {
	sql   string
	value func(i int64) int64
}

var identity = formula{"i", func(i int64) int64 { return i }}

// scatter is a pseudo-random function that every peer's SQL can compute.
func scatter(i, salt int64) int64 {
	x := i * (1_000_003*salt + 48_271) % prime
	return x * x % prime
}

// uniform scatters ids over the numbers below n.
func uniform(n, salt int64) formula {
	x := fmt.Sprintf("(i * %d %% %d)", 1_000_003*salt+48_271, prime)
	return formula{
		fmt.Sprintf("(%[1]s * %[1]s %% %d %% %d)", x, prime, n),
		func(i int64) int64 { return scatter(i, salt) % n },
	}
}

// covering is uniform, except that the first n ids take each number once, in no order.
func covering(n, salt int64) formula {
	rest := uniform(n, salt)
	return formula{
		fmt.Sprintf("CASE WHEN i < %[1]d THEN i * %[2]d %% %[1]d ELSE %[3]s END", n, prime, rest.sql),
		func(i int64) int64 {
			if i < n {
				return i * prime % n
			}
			return rest.value(i)
		},
	}
}

// nullable makes one value in every n NULL.
func nullable(f formula, n int64) formula {
	return formula{
		fmt.Sprintf("CASE WHEN i %% %d = 0 THEN NULL ELSE %s END", n, f.sql),
		func(i int64) int64 {
			if i%n == 0 {
				return null
			}
			return f.value(i)
		},
	}
}

func (c Column) text(number int64) string { return c.Prefix + strconv.FormatInt(number, 10) }

func names(columns []Column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Name
	}
	return list
}

// Create returns CREATE TABLE, with integer as the name of the 64-bit type.
func (t Table) Create(integer string, withKey bool) string {
	definitions := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		definitions[i] = c.Name + " " + integer
		if c.Prefix != "" {
			definitions[i] = c.Name + " text"
		}
	}
	if withKey && t.Keyed {
		definitions[0] += " PRIMARY KEY"
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", t.Name, strings.Join(definitions, ", "))
}

// Insert returns the statement that adds a row for each i of the relation ids.
func (t Table) Insert(ids string) string {
	values := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		if values[i] = c.sql; c.Prefix != "" {
			values[i] = fmt.Sprintf("'%s' || CAST(%s AS text)", c.Prefix, c.sql)
		}
	}
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s", t.Name, strings.Join(values, ", "), ids)
}

// Record returns the rows with ids from first to last.
func (t Table) Record(first, last int64) arrow.RecordBatch {
	fields := make([]arrow.Field, len(t.Columns))
	for i, c := range t.Columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
		if c.Prefix != "" {
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	builder.Reserve(int(last - first + 1))
	for i, c := range t.Columns {
		column := builder.Field(i)
		for id := first; id <= last; id++ {
			switch value := c.value(id); {
			case value == null:
				column.AppendNull()
			case c.Prefix != "":
				column.(*array.StringBuilder).Append(c.text(value))
			default:
				column.(*array.Int64Builder).Append(value)
			}
		}
	}
	return builder.NewRecordBatch()
}
