package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/csv"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/deltaloom/deltaloom/engine"
)

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

const shopSchema = `
	CREATE TABLE orders (id bigserial PRIMARY KEY, customer text NOT NULL, amount numeric(10,2), note text);
	CREATE DYNAMIC TABLE totals AS SELECT customer, sum(amount) AS spent FROM orders GROUP BY customer;`

type Order struct {
	ID       int64 `db:"id,readonly"` // Append leaves it to the database.
	Customer string
	Amount   string  // A decimal is exact as a string.
	Note     *string // A pointer can be NULL.
}

type Total struct{ Customer, Spent string }

// openShop returns a database in which ann has spent 30.00.
func openShop() (context.Context, *engine.DB, func()) {
	ctx := context.Background()
	db, err := engine.Open(engine.Memory)
	exitOn(err)
	_, err = db.Migrate(ctx, shopSchema, engine.MigrateOptions{})
	exitOn(err)
	_, err = engine.Append(ctx, db, "orders", []Order{{Customer: "ann", Amount: "30"}})
	exitOn(err)
	return ctx, db, func() { exitOn(db.Close()) }
}

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "shop")
	exitOn(err)
	defer func() { exitOn(os.RemoveAll(dir)) }()
	ctx := context.Background()

	db, err := engine.Open(dir, engine.WithMemoryLimit(256<<20))
	exitOn(err)
	defer func() { exitOn(db.Close()) }()

	changes, err := db.Migrate(ctx, shopSchema, engine.MigrateOptions{})
	exitOn(err)
	fmt.Println(changes)
	// Output: [create table orders create dynamic table totals]
}

func ExampleDB_Migrate() {
	ctx, db, done := openShop()
	defer done()

	next := strings.Replace(shopSchema, "note text", "placed_on date", 1)
	changes, err := db.Migrate(ctx, next, engine.MigrateOptions{DryRun: true})
	fmt.Println(changes, errors.Is(err, engine.ErrDataLoss))

	_, err = db.Migrate(ctx, next, engine.MigrateOptions{AllowDataLoss: []string{"orders.note"}})
	exitOn(err)
	// Output: [add column orders.placed_on drop column orders.note] true
}

func ExampleDB_Exec() {
	ctx, db, done := openShop()
	defer done()

	result, err := db.Exec(ctx, "UPDATE orders SET amount = amount - $1 WHERE customer = $2", "0.50", "ann")
	exitOn(err)
	fmt.Println(result.Command, result.RowsAffected)

	_, err = db.Exec(ctx, "INSERT INTO orders (id, customer) VALUES (1, 'bob')")
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		fmt.Println(failure.Code)
	}
	// Output:
	// UPDATE 1
	// 23505
}

func ExampleDB_Query() {
	ctx, db, done := openShop()
	defer done()

	rows, err := db.Query(ctx, "SELECT customer, spent FROM totals")
	exitOn(err)
	defer func() { exitOn(rows.Close()) }()
	for rows.Next() {
		var customer, spent string
		exitOn(rows.Scan(&customer, &spent))
		fmt.Println(customer, spent)
	}
	// Output: ann 30.00
}

func ExampleDB_Prepare() {
	ctx, db, done := openShop()
	defer done()

	spending, err := db.Prepare(ctx, "SELECT spent FROM totals WHERE customer = $1")
	exitOn(err)
	var spent float64
	exitOn(spending.QueryRow(ctx, "ann").Scan(&spent))
	fmt.Println(spent, errors.Is(spending.QueryRow(ctx, "bob").Scan(&spent), engine.ErrNoRows))
	// Output: 30 true
}

func ExampleDB_Begin() {
	ctx, db, done := openShop()
	defer done()

	tx, err := db.Begin(ctx)
	exitOn(err)
	defer func() { _ = tx.Rollback() }()
	_, err = tx.Exec(ctx, "INSERT INTO orders (customer, amount) VALUES ($1, $2)", "ann", 5)
	exitOn(err)
	spent, err := engine.QueryRow[string](ctx, tx, "SELECT spent FROM totals WHERE customer = $1", "ann")
	exitOn(err)
	version, err := tx.Commit(ctx)
	exitOn(err)
	fmt.Println(spent, version)
	// Output: 35.00 3
}

func ExampleAppend() {
	ctx, db, done := openShop()
	defer done()

	_, err := engine.Append(ctx, db, "orders", []Order{{Customer: "bob", Amount: "12.5"}, {Customer: "ann", Amount: "0.1"}})
	exitOn(err)
	for total, err := range engine.Query[Total](ctx, db, "SELECT * FROM totals ORDER BY customer") {
		exitOn(err)
		fmt.Println(total.Customer, total.Spent)
	}
	// Output:
	// ann 30.10
	// bob 12.50
}

func ExampleQuery() {
	ctx, db, done := openShop()
	defer done()

	orders, err := engine.Collect(engine.Query[Order](ctx, db, "SELECT * FROM orders WHERE amount > $1", 10))
	exitOn(err)
	fmt.Printf("%+v\n", orders)
	// Output: [{ID:1 Customer:ann Amount:30.00 Note:<nil>}]
}

func ExampleDB_Append() {
	ctx, db, done := openShop()
	defer done()

	schema := arrow.NewSchema([]arrow.Field{{Name: "amount", Type: arrow.PrimitiveTypes.Int32}, {Name: "customer", Type: arrow.BinaryTypes.String}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"customer": "bob", "amount": 7}]`))
	exitOn(err)
	defer batch.Release()
	result, err := db.Append(ctx, "orders", batch)
	exitOn(err)
	fmt.Println(result.RowsAffected)
	// Output: 1
}

func ExampleDB_AppendStream() {
	ctx, db, done := openShop()
	defer done()
	schema := arrow.NewSchema([]arrow.Field{{Name: "customer", Type: arrow.BinaryTypes.String}, {Name: "amount", Type: arrow.PrimitiveTypes.Int64}}, nil)
	in := csv.NewReader(strings.NewReader("bob,7\nann,1\n"), schema)
	defer in.Release()

	_, err := db.AppendStream(ctx, "orders", in) // in is any array.RecordReader
	exitOn(err)

	rows, err := db.Query(ctx, "SELECT customer FROM totals ORDER BY spent DESC")
	exitOn(err)
	out := rows.Stream()
	defer out.Release()
	for out.Next() {
		fmt.Println(out.RecordBatch().Column(0))
	}
	exitOn(out.Err())
	// Output: ["ann" "bob"]
}

func ExampleDB_Ingest() {
	ctx, db, done := openShop()
	defer done()
	queue := []Order{{Customer: "bob", Amount: "1"}, {Customer: "bob", Amount: "2"}}

	from, err := db.Offset(ctx, "orders/0")
	exitOn(err)
	batch := queue[from:]
	for range 2 { // The second delivery does nothing.
		version, err := db.Ingest(ctx, "orders/0", from, from+int64(len(batch)), func(tx engine.Runner) error {
			_, err := engine.Append(ctx, tx, "orders", batch)
			return err
		})
		exitOn(err)
		exitOn(db.Wait(ctx, "totals", version))
	}

	fmt.Println(engine.QueryRow[Total](ctx, db, "SELECT * FROM totals WHERE customer = 'bob'"))
	fmt.Println(db.Offset(ctx, "orders/0"))
	// Output:
	// {bob 3.00} <nil>
	// 2 <nil>
}

func ExampleDB_Subscribe() {
	ctx, db, done := openShop()
	defer done()

	var saved engine.Cursor // Empty at the first start, and later what was stored.
	subscription, err := db.Subscribe(ctx, "totals", engine.SubscribeOptions{After: saved, Snapshot: true, Key: map[string]any{"customer": "ann"}})
	exitOn(err)
	_, err = db.Exec(ctx, "INSERT INTO orders (customer, amount) VALUES ('ann', 5), ('bob', 1)")
	exitOn(err)

	for range 2 {
		update, err := subscription.Next(ctx)
		exitOn(err)
		for change, err := range engine.Changes[Total](update) {
			exitOn(err)
			fmt.Println(update.Snapshot, change.Weight, change.Row)
		}
		saved = update.Cursor
	}
	fmt.Println(saved == subscription.Cursor())
	// Output:
	// true 1 {ann 30.00}
	// false -1 {ann 30.00}
	// false 1 {ann 35.00}
	// true
}

func ExampleDB_Stats() {
	_, db, done := openShop()
	defer done()

	stats, err := db.Stats()
	exitOn(err)
	fmt.Println(stats.Tables[0].Name, stats.Tables[0].Rows, stats.DynamicTables[0].Err)
	// Output: orders 1 <nil>
}

func ExampleWithFunction() {
	db, err := engine.Open(engine.Memory, engine.WithFunction("domain_of", func(address string) string {
		_, domain, _ := strings.Cut(address, "@")
		return domain
	}))
	exitOn(err)
	defer func() { exitOn(db.Close()) }()
	fmt.Println(engine.QueryRow[string](context.Background(), db, "SELECT domain_of('ann@example.com')"))
	// Output: example.com <nil>
}
