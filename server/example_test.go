package server_test

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/server"
)

func ExampleListen() {
	ctx := context.Background()
	db, err := engine.Open(":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	wire, err := server.Listen(db, server.Config{Address: "127.0.0.1:0", Password: password, ReadOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = wire.Close() }()

	// The application goes on writing.
	_, err = db.Exec(ctx, `
		CREATE TABLE orders (customer text, amount int);
		CREATE DYNAMIC TABLE totals AS SELECT customer, sum(amount) AS spent FROM orders GROUP BY customer;
		INSERT INTO orders VALUES ('ann', 30), ('bob', 12), ('ann', 5);`)
	if err != nil {
		log.Fatal(err)
	}

	// Another program would do this.
	client, err := pgx.Connect(ctx, fmt.Sprintf("postgres://deltaloom:%s@%s/deltaloom?sslmode=disable", password, wire.Addr()))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = client.Close(ctx) }()
	var spent int
	if err := client.QueryRow(ctx, "SELECT spent FROM totals WHERE customer = $1", "ann").Scan(&spent); err != nil {
		log.Fatal(err)
	}
	fmt.Println(spent)
	// Output: 35
}
