// Quickstart keeps each customer's total up to date while orders change.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/deltaloom/deltaloom/engine"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	db, err := engine.Open(":memory:") // Name a directory to keep the data.
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	_, err = db.Exec(ctx, `
		CREATE TABLE orders (id bigint PRIMARY KEY, customer text, amount numeric(10,2));
		CREATE DYNAMIC TABLE totals AS
			SELECT customer, count(*) AS orders, sum(amount) AS spent FROM orders GROUP BY customer;
		INSERT INTO orders VALUES (1, 'ann', 30), (2, 'bob', 12.50), (3, 'ann', 5);`)
	if err != nil {
		return err
	}

	// Only this one row's change reaches totals: the query does not run again.
	if _, err := db.Exec(ctx, "UPDATE orders SET amount = $1 WHERE id = $2", "7.25", 3); err != nil {
		return err
	}

	rows, err := db.Query(ctx, "SELECT customer, orders, spent FROM totals ORDER BY customer")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var customer, spent string
		var orders int
		if err := rows.Scan(&customer, &orders, &spent); err != nil {
			return err
		}
		fmt.Println(customer, orders, spent)
	}
	return rows.Err()
}
