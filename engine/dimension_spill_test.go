package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// The new fact alone is larger than all work memory, so it goes to disk before it is matched.
func TestDimensionJoinMatchesFactsThatSpillAtOnce(t *testing.T) {
	db := open(t, `CREATE TABLE products (id int PRIMARY KEY, name text);
		CREATE TABLE orders (id int PRIMARY KEY, product int, note text);
		INSERT INTO products VALUES (1, 'tea');
		CREATE DYNAMIC TABLE sold AS SELECT o.id, o.note, p.name
			FROM orders o JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON p.id = o.product`,
		engine.WithMemoryLimit(8<<20))
	exec(t, db, "INSERT INTO orders VALUES (7, 1, repeat('x', 2000000))")
	require.Equal(t, "1", query(t, db, "SELECT count(*) FROM sold WHERE name = 'tea'"))
}
