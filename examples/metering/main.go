// Metering is an HTTP service that counts each usage event exactly once and keeps invoices up to date.
//
//	PUT  /plans                          {"customer": "acme", "meter": "calls", "included": 100, "unit_price": "0.02"}
//	GET  /sources/{source}               where a sender is to resume
//	POST /sources/{source}               {"from": 0, "events": [{"customer": "acme", "meter": "calls", "quantity": 3, "used_at": "2025-01-31T12:00:00Z"}]}
//	GET  /invoices/{customer}?version=N  the invoice lines, with at least the write that returned that version
//	GET  /metrics
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

func main() {
	dir := flag.String("dir", "metering.db", "the database's directory")
	address := flag.String("listen", "127.0.0.1:8080", "where to serve")
	flag.Parse()
	if err := serve(*dir, *address); err != nil {
		log.Fatal(err)
	}
}

func serve(dir, address string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	db, err := engine.Open(dir, engine.WithLogger(slog.Default()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	handler, err := newService(ctx, db)
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: handler, ReadTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
