package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"
)

const (
	ordersTable = `CREATE TABLE orders (id bigint, customer int, placed_at timestamp, due date, status text,
		email text, quantity int, price numeric(12,2), weight float8, gift boolean, note text)`

	// ordersChecksum reads every column, and comes out as the same text in both systems.
	ordersChecksum = `SELECT concat_ws(' ', count(*), sum(id), sum(customer), count(DISTINCT placed_at), max(placed_at), sum(due - date '2024-01-01'),
		sum(length(status)), sum(length(email)), max(email), sum(quantity), sum(price), sum((weight * 1000)::bigint), sum(gift::int), count(note), sum(length(note))) FROM orders`
)

var (
	statuses = []string{"new", "paid", "shipped", "delivered", "returned"}
	// Most notes are NULL, and some need quotes.
	notes = []string{"", "", "", "", "", "leave at the door", "für Jürgen", `"ring twice, then wait"`, `"the ""blue"" one"`, ""}
)

// writeOrders returns the size of the file.
func writeOrders(path string, rows int) (size int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprintln(out, "id,customer,placed_at,due,status,email,quantity,price,weight,gift,note")
	placed := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for id := range rows {
		placed = placed.Add(time.Duration(random.IntN(20)) * time.Second)
		customer := random.IntN(500_000)
		fmt.Fprintf(out, "%d,%d,%s,%s,%s,user%d@example.com,%d,%d.%02d,%d.%03d,%t,%s\n",
			id, customer, placed.Format(time.DateTime), placed.AddDate(0, 0, random.IntN(30)).Format(time.DateOnly), statuses[random.IntN(len(statuses))],
			customer, 1+random.IntN(9), random.IntN(1000), random.IntN(100), random.IntN(30), random.IntN(1000), random.IntN(10) == 0, notes[random.IntN(len(notes))])
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
