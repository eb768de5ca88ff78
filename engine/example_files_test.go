package engine_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
)

func ExampleCopyInput() {
	ctx := context.Background()
	db, err := engine.Open(engine.Memory, engine.WithoutFileAccess())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	if _, err := db.Exec(ctx, "CREATE TABLE prices (item text, price numeric)"); err != nil {
		log.Print(err)
	}

	upload := strings.NewReader("Item;Price\ntea;2,50\n")
	if _, err := db.Exec(engine.CopyInput(ctx, upload), "COPY prices FROM STDIN (FORMAT csv, HEADER)"); err != nil {
		log.Print(err)
	}
	if _, err := db.Exec(engine.CopyOutput(ctx, os.Stdout), "COPY prices TO STDOUT (FORMAT json)"); err != nil {
		log.Print(err)
	}
	// Output: {"item":"tea","price":2.50}
}
