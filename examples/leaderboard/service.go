package main

import (
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/sqldriver"
)

var (
	//go:embed schema.sql
	schema string
	//go:embed page.html
	page string
)

type standing struct {
	Board  string `json:"-"`
	Place  int    `json:"place"`
	Player string `json:"player"`
	Points int64  `json:"points"`
}

// message is one server-sent event.
type message struct {
	Snapshot bool                      `json:"snapshot"`
	Changes  []engine.Change[standing] `json:"changes"`
}

// service writes through database/sql, and subscribes through the engine behind that.
type service struct {
	pool *sql.DB
	db   *engine.DB
}

func newService(ctx context.Context, pool *sql.DB) (http.Handler, error) {
	db, err := sqldriver.Engine(pool)
	if err != nil {
		return nil, err
	}
	if _, err := db.Migrate(ctx, schema, engine.MigrateOptions{}); err != nil {
		return nil, err
	}
	s, mux := service{pool, db}, http.NewServeMux()
	mux.HandleFunc("POST /boards/{board}", s.postScore)
	mux.HandleFunc("GET /boards/{board}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	mux.HandleFunc("GET /boards/{board}/live", s.live)
	return mux, nil
}

func (s service) postScore(w http.ResponseWriter, r *http.Request) {
	points, err := strconv.ParseInt(r.FormValue("points"), 10, 32)
	if err != nil || r.FormValue("player") == "" {
		http.Error(w, "a score needs a player and whole points", http.StatusBadRequest)
		return
	}
	if _, err := s.pool.ExecContext(r.Context(), "INSERT INTO scores VALUES ($1, $2, $3)", r.PathValue("board"), r.FormValue("player"), points); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// live uses cursors as event ids, so a browser that reconnects goes on where it was, even after a restart.
func (s service) live(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	options := engine.SubscribeOptions{
		After:    engine.Cursor(r.Header.Get("Last-Event-ID")),
		Snapshot: true,
		Key:      map[string]any{"board": r.PathValue("board")},
	}
	subscription, err := s.db.Subscribe(ctx, "top_ten", options)
	if errors.Is(err, engine.ErrCursorExpired) {
		options.After = ""
		subscription, err = s.db.Subscribe(ctx, "top_ten", options)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for err == nil {
		if err = http.NewResponseController(w).Flush(); err == nil {
			err = sendNext(ctx, w, subscription)
		}
	}
	if ctx.Err() == nil {
		slog.Warn("a stream ended", "error", err)
	}
}

func sendNext(ctx context.Context, w http.ResponseWriter, subscription *engine.Subscription) error {
	update, err := subscription.Next(ctx)
	if err != nil {
		return err
	}
	changes, err := engine.Collect(engine.Changes[standing](update))
	if err != nil {
		return err
	}
	data, err := json.Marshal(message{update.Snapshot, changes})
	if err == nil {
		_, err = fmt.Fprintf(w, "id: %s\ndata: %s\n\n", update.Cursor, data)
	}
	return err
}
