package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deltaloom/deltaloom/engine"
)

//go:embed demo_stream.sql
var streamSchema string

const (
	// streamOrders is how many orders are kept. With the retention of page views, it bounds memory and disk.
	streamOrders      = 50_000
	streamTick        = 100 * time.Millisecond
	streamMemoryLimit = 128 << 20
)

// showStream is deltaloom demo --http.
func showStream(ctx context.Context, dir string, web httpOptions, c console) (err error) {
	db, err := engine.Open(dir, engine.WithMemoryLimit(streamMemoryLimit))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	shop := &stream{db: db}
	if err := shop.create(ctx); err != nil {
		return err
	}
	password, shown := os.Getenv("DELTALOOM_PASSWORD"), "the one in DELTALOOM_PASSWORD"
	if password == "" {
		password = rand.Text()
		shown = password
	}
	server, err := web.listen(db, password, nil, c)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Streaming a shop's orders into a temporary database, until Ctrl-C.\n\n  Console:  %s\n  User:     deltaloom\n  Password: %s\n", server.url, shown)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.serve(ctx) })
	group.Go(func() error { return shop.run(ctx) })
	return group.Wait()
}

// stream invents a shop's traffic.
type stream struct {
	db        *engine.DB
	lastOrder int64
}

func (s *stream) create(ctx context.Context) error {
	if _, err := s.db.Exec(ctx, streamSchema); err != nil {
		return err
	}
	if err := s.trade(ctx, streamOrders); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, "REFRESH TABLE region_report")
	return err
}

// run trades in waves, and returns nil when ctx ends.
func (s *stream) run(ctx context.Context) error {
	ticker := time.NewTicker(streamTick)
	defer ticker.Stop()
	for tick := 0.0; ; tick++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if err := s.trade(ctx, int64(120+70*math.Sin(tick/19)+30*math.Sin(tick/7))); err != nil && ctx.Err() == nil {
			return err
		}
	}
}

// trade places orders and deletes as many old ones. It also amends a few, moves a customer, and now and then changes a price.
func (s *stream) trade(ctx context.Context, orders int64) error {
	first := s.lastOrder + 1
	s.lastOrder += orders
	_, err := s.db.Exec(ctx, fmt.Sprintf(`
BEGIN;
INSERT INTO orders SELECT i, floor(5000 * random()), floor(200 * random() * random()), 1 + floor(4 * random()) FROM generate_series(%[1]d::bigint, %[2]d) AS i;
INSERT INTO page_views SELECT floor(200 * random() * random()), now() FROM generate_series(1, %[3]d);
UPDATE orders SET quantity = quantity + 1 WHERE order_id BETWEEN %[1]d - 1000 AND %[1]d - 998;
UPDATE customers SET region = CASE region WHEN 'North' THEN 'South' WHEN 'South' THEN 'North' ELSE region END WHERE customer_id = %[1]d %% 5000;
UPDATE products SET price = 9.90 + %[1]d %% 90 WHERE product_id = %[1]d %% 4000;
DELETE FROM orders WHERE order_id <= %[4]d;
COMMIT;`, first, s.lastOrder, 3*orders, s.lastOrder-streamOrders))
	return err
}
