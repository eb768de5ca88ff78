package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/parquet"
	"github.com/deltaloom/deltaloom/server"
)

// shutdownGrace is how long open transactions may go on after a signal.
const shutdownGrace = 5 * time.Second

func runServe(ctx context.Context, args []string, c console) (err error) {
	o, err := parseServeOptions(args)
	if err != nil {
		return err
	}
	if o.help {
		_, err := fmt.Fprintf(c.out, serveUsage, o.describe())
		return err
	}
	o.config.Logger = slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	settings := []engine.Option{engine.WithLogger(o.config.Logger), engine.WithoutFileAccess(), parquet.Format()}
	db, err := o.limits.open(o.dir, settings...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	return o.serve(ctx, db, c)
}

// serve returns once ctx has ended and the clients have gone.
func (o *serveOptions) serve(ctx context.Context, db *engine.DB, c console) error {
	wire, err := server.Listen(db, o.config)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	ready := fmt.Sprintf("listening on %s\n", wire.Addr())
	if o.http.address != "" {
		web, err := o.http.listen(db, o.config.Password, o.config.TLS, c)
		if err != nil {
			return errors.Join(err, wire.Close())
		}
		ready += fmt.Sprintf("console at %s\n", web.url)
		group.Go(func() error { return web.serve(ctx) })
	}
	fmt.Fprint(c.out, ready)
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err = wire.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		o.config.Logger.Warn("transactions that were still open were rolled back")
		err = nil
	}
	return errors.Join(err, group.Wait())
}
