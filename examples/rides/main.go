// Rides embeds a dbt project and runs it at noon on four days, with late and
// repeated rows. A last run shows how the hand-written models have drifted.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"time"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/models"
)

//go:embed project days
var files embed.FS

var days = []string{"2024-03-01", "2024-03-02", "2024-03-03", "2024-03-06"}

func main() {
	db, err := engine.Open(engine.Memory)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(replay(context.Background(), db, os.Stdout), db.Close()); err != nil {
		log.Fatal(err)
	}
}

func replay(ctx context.Context, db *engine.DB, out io.Writer) error {
	options := models.Options{Progress: func(step models.Step) { fmt.Fprintln(out, step) }}
	for _, day := range days {
		fmt.Fprintln(out, "==", day)
		if err := load(ctx, db, day); err != nil {
			return err
		}
		if _, err := run(ctx, db, day, options); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "== rebase")
	options.RebaseIncremental = true
	_, err := run(ctx, db, days[len(days)-1], options)
	return err
}

func load(ctx context.Context, db *engine.DB, day string) error {
	script, err := files.ReadFile("days/" + day + ".sql")
	if err == nil {
		_, err = db.Exec(ctx, string(script))
	}
	return err
}

func run(ctx context.Context, db *engine.DB, day string, options models.Options) ([]models.Step, error) {
	project, err := fs.Sub(files, "project")
	if err != nil {
		return nil, err
	}
	if options.EndTime, err = time.Parse(time.DateTime, day+" 12:00:00"); err != nil {
		return nil, err
	}
	return models.Run(ctx, db, project, options)
}
