package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/deltaloom/deltaloom/engine"
)

func ExampleDB_Backup() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	db, err := engine.Open(engine.Memory)
	check(err)
	defer func() { check(db.Close()) }()
	_, err = db.Exec(ctx, "CREATE TABLE orders (item text); INSERT INTO orders VALUES ('tea')")
	check(err)

	dir, err := os.MkdirTemp("", "backup")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(db.Backup(ctx, dir))

	restored, err := engine.Open(dir, engine.WithRefreshSuspended())
	check(err)
	defer func() { check(restored.Close()) }()
	findings, err := restored.Check(ctx)
	check(err)
	fmt.Println(len(findings), "findings")
	check(restored.Dump(ctx, os.Stdout))
	// Output:
	// 0 findings
	// BEGIN READ WRITE;
	//
	// CREATE TABLE public.orders (
	//   item text
	// );
	// INSERT INTO public.orders VALUES
	//   ('tea');
	// COMMIT;
}
