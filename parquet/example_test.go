package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/parquet"
)

func ExampleFormat() {
	db, err := engine.Open(engine.Memory, parquet.Format())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	var file bytes.Buffer
	ctx := engine.CopyInput(engine.CopyOutput(context.Background(), &file), &file)
	result, err := db.Exec(ctx, `
		COPY (SELECT n FROM generate_series(1, 3) n) TO STDOUT (FORMAT parquet);
		CREATE TABLE numbers (n int);
		COPY numbers FROM STDIN (FORMAT parquet)`)
	fmt.Println(result.RowsAffected, err)
	// Output: 3 <nil>
}
