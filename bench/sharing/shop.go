package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/deltaloom/deltaloom/engine"
)

const tables = `
	CREATE TABLE lineitems (id bigint PRIMARY KEY, product bigint NOT NULL, amount bigint NOT NULL);
	CREATE TABLE products (product bigint PRIMARY KEY, category bigint, brand text, colour text, supplier int);
	CREATE TABLE categories (category bigint PRIMARY KEY, category_name text, department text);
	INSERT INTO products SELECT i, i * 7919 %% %[2]d, 'brand ' || i * 31 %% 200, 'colour ' || i %% 12, i %% 97
		FROM generate_series(0, %[1]d - 1) i;
	INSERT INTO categories SELECT i, 'category ' || i, 'department ' || i %% 20 FROM generate_series(0, %[2]d - 1) i`

const insertItems = `INSERT INTO lineitems SELECT i, i * 2654435761 %% 4294967291 %% %d, i * 40503 %% 10007
	FROM generate_series($1::bigint, $2::bigint) i`

type shop struct {
	db     *engine.DB
	insert *engine.Stmt
	items  int
}

func openShop(ctx context.Context, dir string, items int) (*shop, error) {
	db, err := engine.Open(dir)
	if err != nil {
		return nil, err
	}
	s, products := &shop{db: db}, items/200
	if _, err = db.Exec(ctx, fmt.Sprintf(tables, products, max(10, items/10_000))); err == nil {
		s.insert, err = db.Prepare(ctx, fmt.Sprintf(insertItems, products))
	}
	if err == nil {
		err = s.add(ctx, items)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *shop) add(ctx context.Context, items int) error {
	_, err := s.insert.Exec(ctx, s.items, s.items+items-1)
	s.items += items
	return err
}

// measure creates some tables of a mix, times writes of each size, and drops the tables again.
func (s *shop) measure(ctx context.Context, m mix, tables int, sizes []int, steps int) ([]cost, error) {
	lookups := make([]*engine.Stmt, tables)
	for i := range lookups {
		_, err := s.db.Exec(ctx, fmt.Sprintf("CREATE DYNAMIC TABLE d%d AS %s", i, m.query(i)))
		if err != nil {
			return nil, err
		}
		if lookups[i], err = s.db.Prepare(ctx, fmt.Sprintf("SELECT k FROM d%d WHERE k = $1", i)); err != nil {
			return nil, err
		}
	}
	costs := make([]cost, len(sizes))
	for i, size := range sizes {
		var err error
		if costs[i], err = timeSteps(steps, func() error { return s.step(ctx, size, lookups) }); err != nil {
			return nil, err
		}
	}
	for i := range lookups {
		if err := s.verifyAndDrop(ctx, fmt.Sprintf("d%d", i), m.query(i)); err != nil {
			return nil, err
		}
	}
	return costs, nil
}

// step writes, and then reads each table, which brings that up to date.
func (s *shop) step(ctx context.Context, items int, lookups []*engine.Stmt) error {
	if err := s.add(ctx, items); err != nil {
		return err
	}
	for _, lookup := range lookups {
		var key string
		if err := lookup.QueryRow(ctx, "category 1").Scan(&key); err != nil && !errors.Is(err, engine.ErrNoRows) {
			return err
		}
	}
	return nil
}

// verifyAndDrop compares a table with its query, run from the lineitems.
func (s *shop) verifyAndDrop(ctx context.Context, table, query string) (err error) {
	session := s.db.Session()
	defer func() { err = errors.Join(err, session.Close()) }()
	if _, err := session.Exec(ctx, "SET enable_query_rewrite = off"); err != nil {
		return err
	}
	var stored, equal, wanted int
	comparison := fmt.Sprintf(`WITH q AS (%s)
		SELECT (SELECT count(*) FROM %s), (SELECT count(*) FROM (TABLE q INTERSECT TABLE %[2]s) x), (SELECT count(*) FROM q)`, query, table)
	if err := session.QueryRow(ctx, comparison).Scan(&stored, &equal, &wanted); err != nil {
		return err
	}
	if wanted == 0 || stored != wanted || equal != wanted {
		return fmt.Errorf("%s has %d rows, and %d of the %d that its query gives", table, stored, equal, wanted)
	}
	_, err = session.Exec(ctx, "DROP DYNAMIC TABLE "+table)
	return err
}
