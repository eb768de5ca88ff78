package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/deltaloom/deltaloom/engine"
)

const (
	demoOrders = 500_000

	demoSchema = `
CREATE TABLE products (product_id bigint PRIMARY KEY, name text, category text);
CREATE TABLE orders (order_id bigint PRIMARY KEY, product_id bigint, amount numeric(10,2));
INSERT INTO products SELECT i, 'product ' || i, 'category ' || i % 20 FROM generate_series(0, 1999) AS i;`

	placeOrders = `INSERT INTO orders
SELECT i, i * 7919 %% 2000, (100 + i * 31 %% 9900) * 0.01 FROM generate_series(%d::bigint, %d) AS i`
)

// demoViews are each kept twice: incrementally, and by running the whole query again.
var demoViews = []struct{ name, query string }{
	{"order_details", "SELECT order_id, name, category, amount FROM orders JOIN products USING (product_id)"},
	{"category_sales", "SELECT category, count(*), sum(amount), max(amount) FROM orders JOIN products USING (product_id) GROUP BY category"},
}

const demoUsage = `Usage: deltaloom demo [--http [HOST:PORT]]

Maintains a join and an aggregate in a temporary database, and times that beside recomputing them.

With --http it streams a shop's orders until Ctrl-C, and shows their tables in the web console.
The user is deltaloom. The password is that in DELTALOOM_PASSWORD, or else one that is printed.

%s`

const demoAddress = "127.0.0.1:8080"

// runDemo is deltaloom demo.
func runDemo(ctx context.Context, args []string, c console) (err error) {
	var web httpOptions
	flags := pflag.NewFlagSet("deltaloom", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	web.addFlags(flags)
	flags.Lookup("http").Usage += ", by default " + demoAddress
	switch err := flags.Parse(withDemoAddress(args)); {
	case errors.Is(err, pflag.ErrHelp):
		_, err := fmt.Fprintf(c.out, demoUsage, flags.FlagUsages())
		return err
	case err != nil:
		return usageError{err}
	case flags.NArg() > 0:
		return usageErrorf("demo takes no arguments; for a directory of that name, write ./demo")
	}
	if err := web.check(flags); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "deltaloom-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if web.address != "" {
		return showStream(ctx, dir, web, c)
	}
	return showDemo(ctx, dir, demoOrders, c.out)
}

// withDemoAddress completes a bare --http. pflag's optional values would have to follow an equals sign.
func withDemoAddress(args []string) []string {
	if at := slices.Index(args, "--http"); at >= 0 && (at == len(args)-1 || strings.HasPrefix(args[at+1], "-")) {
		return slices.Insert(slices.Clone(args), at+1, demoAddress)
	}
	return args
}

func showDemo(ctx context.Context, dir string, orders int, out io.Writer) (err error) {
	db, err := engine.Open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	d := &demo{db: db, out: out, orders: orders}
	for _, part := range []func(context.Context) error{d.create, d.change, d.verify} {
		if err := part(ctx); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	return nil
}

type demo struct {
	db     *engine.DB
	out    io.Writer
	orders int
}

func (d *demo) create(ctx context.Context) error {
	fmt.Fprintf(d.out, "Loading %d orders into a temporary database, and building two dynamic tables:\n\n", d.orders)
	if _, err := d.db.Exec(ctx, demoSchema+fmt.Sprintf(placeOrders, 1, d.orders)); err != nil {
		return err
	}
	for _, view := range demoViews {
		fmt.Fprintf(d.out, "  %-15s %s\n", view.name, view.query)
		// The tables are paused so that each refresh can be timed apart from the write.
		_, err := d.db.Exec(ctx, fmt.Sprintf(`
CREATE DYNAMIC TABLE %[1]s WITH (auto_refresh_enable = false, auto_refresh_mode = 'incremental') AS %[2]s;
CREATE DYNAMIC TABLE %[1]s_recomputed WITH (auto_refresh_enable = false, auto_refresh_mode = 'full') AS %[2]s;
REFRESH TABLE %[1]s;
REFRESH TABLE %[1]s_recomputed;`, view.name, view.query))
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) change(ctx context.Context) error {
	changes := []struct{ title, statement string }{
		{"1 new order", fmt.Sprintf(placeOrders, d.orders+1, d.orders+1)},
		{"1,000 new orders", fmt.Sprintf(placeOrders, d.orders+2, d.orders+1001)},
		{"100 orders discounted", "UPDATE orders SET amount = amount * 0.9 WHERE order_id BETWEEN 1 AND 100"},
		{"100 orders canceled", "DELETE FROM orders WHERE order_id BETWEEN 501 AND 600"},
		{"1 product recategorized", "UPDATE products SET category = 'clearance' WHERE product_id = 7"},
	}
	fmt.Fprintf(d.out, "%-24s %-15s %12s %12s %8s\n", "change", "table", "refresh", "recompute", "speedup")
	for _, change := range changes {
		if _, err := d.db.Exec(ctx, change.statement); err != nil {
			return err
		}
		title := change.title
		for _, view := range demoViews {
			refresh, err := d.timeRefresh(ctx, view.name)
			if err != nil {
				return err
			}
			recompute, err := d.timeRefresh(ctx, view.name+"_recomputed")
			if err != nil {
				return err
			}
			fmt.Fprintf(d.out, "%-24s %-15s %9.2f ms %9.2f ms %7.1fx\n", title, view.name, refresh, recompute, recompute/refresh)
			title = ""
		}
	}
	return nil
}

// timeRefresh returns milliseconds.
func (d *demo) timeRefresh(ctx context.Context, table string) (float64, error) {
	start := time.Now()
	_, err := d.db.Exec(ctx, "REFRESH TABLE "+table)
	return milliseconds(time.Since(start)), err
}

func (d *demo) verify(ctx context.Context) error {
	for _, view := range demoViews {
		var name string
		var rows, missing, unexpected int64
		if err := d.db.QueryRow(ctx, "VERIFY TABLE "+view.name).Scan(&name, &rows, &missing, &unexpected); err != nil {
			return err
		}
		fmt.Fprintf(d.out, "VERIFY TABLE %s: %d rows, %d missing, %d unexpected\n", name, rows, missing, unexpected)
		if missing != 0 || unexpected != 0 {
			return fmt.Errorf("%s differs from its query", name)
		}
	}
	return nil
}
