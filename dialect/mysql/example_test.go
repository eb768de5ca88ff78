package mysql_test

import (
	"context"
	"fmt"
	"log"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
)

func ExampleDialect() {
	ctx := context.Background()
	db, err := engine.Open(":memory:", mysql.Dialect())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	if _, err := db.Exec(ctx, "CREATE TABLE `hits` (page varchar(80) PRIMARY KEY, n int unsigned)"); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		if _, err := db.Exec(ctx, "INSERT INTO hits VALUES (?, 1) ON DUPLICATE KEY UPDATE n = n + 1", "/home"); err != nil {
			log.Fatal(err)
		}
	}
	var summary string
	if err := db.QueryRow(ctx, `SELECT GROUP_CONCAT(page, "=", n) FROM hits`).Scan(&summary); err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary)
	// Output: /home=3
}
