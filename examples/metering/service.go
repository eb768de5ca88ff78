package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/metrics"
)

//go:embed schema.sql
var schema string

type event struct {
	Customer string    `json:"customer"`
	Meter    string    `json:"meter"`
	Quantity int64     `json:"quantity"`
	UsedAt   time.Time `json:"used_at"`
}

type plan struct {
	Customer  string `json:"customer"`
	Meter     string `json:"meter"`
	Included  int64  `json:"included"`
	UnitPrice string `json:"unit_price"`
}

type invoiceLine struct {
	Month  string  `json:"month"`
	Meter  string  `json:"meter"`
	Used   int64   `json:"used"`
	Amount *string `json:"amount"`
}

type service struct{ db *engine.DB }

func newService(ctx context.Context, db *engine.DB) (http.Handler, error) {
	if _, err := db.Migrate(ctx, schema, engine.MigrateOptions{}); err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector(db))

	s, mux := service{db}, http.NewServeMux()
	mux.Handle("PUT /plans", endpoint(s.putPlan))
	mux.Handle("GET /sources/{source}", endpoint(s.getOffset))
	mux.Handle("POST /sources/{source}", endpoint(s.postEvents))
	mux.Handle("GET /invoices/{customer}", endpoint(s.getInvoice))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return http.MaxBytesHandler(mux, 16<<20), nil
}

func (s service) putPlan(r *http.Request) (any, error) {
	var p plan
	if err := json.NewDecoder(r.Body).Decode(&p); err != nil {
		return nil, fmt.Errorf("%w: %w", errBadRequest, err)
	}
	result, err := s.db.Exec(r.Context(), `INSERT INTO plans VALUES ($1, $2, $3, $4)
		ON CONFLICT (customer, meter) DO UPDATE SET included = $3, unit_price = $4`, p.Customer, p.Meter, p.Included, p.UnitPrice)
	return map[string]uint64{"version": result.Version}, err
}

func (s service) getOffset(r *http.Request) (any, error) {
	offset, err := s.db.Offset(r.Context(), r.PathValue("source"))
	return map[string]int64{"from": offset}, err
}

// postEvents can be retried freely. A sender numbers its events from 0.
func (s service) postEvents(r *http.Request) (any, error) {
	var batch struct {
		From   int64
		Events []event
	}
	if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
		return nil, fmt.Errorf("%w: %w", errBadRequest, err)
	}
	ctx, to := r.Context(), batch.From+int64(len(batch.Events))
	version, err := s.db.Ingest(ctx, r.PathValue("source"), batch.From, to, func(tx engine.Runner) error {
		_, err := engine.Append(ctx, tx, "events", batch.Events)
		return err
	})
	return map[string]uint64{"version": version}, err
}

func (s service) getInvoice(r *http.Request) (any, error) {
	version, err := strconv.ParseUint(cmp.Or(r.FormValue("version"), "0"), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBadRequest, err)
	}
	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
	defer cancel()
	if err := s.db.Wait(ctx, "invoice_lines", version); err != nil {
		return nil, err
	}
	const query = "SELECT month, meter, used, amount FROM invoice_lines WHERE customer = $1 ORDER BY month, meter"
	return engine.Collect(engine.Query[invoiceLine](ctx, s.db, query, r.PathValue("customer")))
}

var errBadRequest = errors.New("bad request")

// endpoint is a handler that answers in JSON.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := e(r)
	var class string
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		class = failure.Code[:2]
	}
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
	case errors.Is(err, engine.ErrOffsetMismatch):
		http.Error(w, err.Error(), http.StatusConflict)
	case errors.Is(err, errBadRequest), class == "22", class == "23": // a bad value, or a violated constraint
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		slog.Error("request failed", "path", r.URL.Path, "error", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}
