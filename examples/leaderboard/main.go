// Leaderboard keeps the top ten players of each board, and pushes every change to browsers.
//
//	POST /boards/{board}       player=ann&points=30
//	GET  /boards/{board}       a page that follows the board
//	GET  /boards/{board}/live  its server-sent events
package main

import (
	"context"
	"database/sql"
	"flag"
	"log"
	"net/http"
	"time"
)

func main() {
	dir := flag.String("dir", "leaderboard.db", "the database's directory")
	address := flag.String("listen", "127.0.0.1:8080", "where to serve")
	flag.Parse()

	// The process ends without closing the database, which loses nothing.
	pool, err := sql.Open("deltaloom", *dir)
	if err != nil {
		log.Fatal(err)
	}
	handler, err := newService(context.Background(), pool)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *address, Handler: handler, ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
