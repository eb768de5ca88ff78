// Tutorial is an HTTP service that takes orders and keeps each customer's total up to date.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/deltaloom/deltaloom/engine"
)

const schema = `
	CREATE TABLE orders (
		id       bigserial PRIMARY KEY,
		customer text NOT NULL CHECK (customer <> ''),
		amount   numeric(10,2) NOT NULL
	);
	CREATE DYNAMIC TABLE totals AS
		SELECT customer, count(*) AS orders, sum(amount) AS spent FROM orders GROUP BY customer;`

type shop struct{ db *engine.DB }

func main() {
	db, err := engine.Open("shop.db")
	if err != nil {
		log.Fatal(err)
	}
	handler, err := newShop(context.Background(), db)
	if err != nil {
		log.Fatal(err)
	}
	log.Print("serving on 127.0.0.1:8080")
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", handler))
}

func newShop(ctx context.Context, db *engine.DB) (http.Handler, error) {
	if _, err := db.Migrate(ctx, schema, engine.MigrateOptions{}); err != nil {
		return nil, err
	}
	s, mux := shop{db}, http.NewServeMux()
	mux.HandleFunc("POST /orders", s.placeOrder)
	mux.HandleFunc("DELETE /orders/{id}", s.cancelOrder)
	mux.HandleFunc("GET /totals/{customer}", s.showTotal)
	mux.HandleFunc("GET /live", s.streamTotals)
	return mux, nil
}

func (s shop) placeOrder(w http.ResponseWriter, r *http.Request) {
	const insert = "INSERT INTO orders (customer, amount) VALUES ($1, $2) RETURNING id"
	id, err := engine.QueryRow[int64](r.Context(), s.db, insert, r.FormValue("customer"), r.FormValue("amount"))
	reply(w, fmt.Sprint("placed order ", id), err)
}

func (s shop) cancelOrder(w http.ResponseWriter, r *http.Request) {
	id, err := engine.QueryRow[int64](r.Context(), s.db, "DELETE FROM orders WHERE id = $1 RETURNING id", r.PathValue("id"))
	reply(w, fmt.Sprint("canceled order ", id), err)
}

func reply(w http.ResponseWriter, answer any, err error) {
	failure, hasCode := errors.AsType[*engine.Error](err)
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, answer)
	case errors.Is(err, engine.ErrNoRows):
		http.Error(w, "not found", http.StatusNotFound)
	case hasCode && (failure.Code[:2] == "22" || failure.Code[:2] == "23"): // a bad value, or a broken constraint
		http.Error(w, failure.Message, http.StatusBadRequest)
	default:
		log.Print(err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}

type total struct {
	Customer string
	Orders   int64
	Spent    string // A decimal is exact as a string.
}

func (t total) String() string {
	return fmt.Sprintf("%s: orders=%d spent=%s", t.Customer, t.Orders, t.Spent)
}

func (s shop) showTotal(w http.ResponseWriter, r *http.Request) {
	t, err := engine.QueryRow[total](r.Context(), s.db, "SELECT * FROM totals WHERE customer = $1", r.PathValue("customer"))
	reply(w, t, err)
}

func (s shop) streamTotals(w http.ResponseWriter, r *http.Request) {
	subscription, err := s.db.Subscribe(r.Context(), "totals", engine.SubscribeOptions{Snapshot: true})
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for err == nil {
		err = sendUpdate(r.Context(), w, subscription)
	}
	if r.Context().Err() == nil { // The client is still there.
		reply(w, nil, err)
	}
}

func sendUpdate(ctx context.Context, w http.ResponseWriter, subscription *engine.Subscription) error {
	update, err := subscription.Next(ctx)
	if err != nil {
		return err
	}
	for change, err := range engine.Changes[total](update) {
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%+d %s\n", change.Weight, change.Row)
	}
	return http.NewResponseController(w).Flush()
}
