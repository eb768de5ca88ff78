package sqldriver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/sqldriver"
)

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	pool, err := sql.Open("deltaloom", ":memory:?memory_limit=256MB&timezone=Europe/Paris")
	exitOn(err)
	defer func() { exitOn(pool.Close()) }()

	_, err = pool.Exec(`CREATE TABLE visits (page text);
		CREATE DYNAMIC TABLE popularity AS SELECT page, count(*) AS visits FROM visits GROUP BY page`)
	exitOn(err)
	_, err = pool.Exec("INSERT INTO visits VALUES ($1), ($1)", "/home")
	exitOn(err)
	var visits int
	exitOn(pool.QueryRow("SELECT visits FROM popularity WHERE page = $1", "/home").Scan(&visits))
	fmt.Println(visits)
	// Output: 2
}

func ExampleEngine() {
	pool, err := sql.Open("deltaloom", engine.Memory)
	exitOn(err)
	defer func() { exitOn(pool.Close()) }()

	db, err := sqldriver.Engine(pool)
	exitOn(err)
	changes, err := db.Migrate(context.Background(), "CREATE TABLE visits (page text)", engine.MigrateOptions{})
	exitOn(err)
	fmt.Println(changes)
	// Output: [create table visits]
}
