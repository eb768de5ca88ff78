package console_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/deltaloom/deltaloom/console"
	"github.com/deltaloom/deltaloom/engine"
)

func ExampleNew() {
	db, err := engine.Open(":memory:")
	if err != nil {
		log.Fatal(err)
	}
	mux, password := http.NewServeMux(), "read this from your configuration"

	handler, err := console.New(db, console.Config{Password: password, Hosts: []string{"ops.example.com"}})
	if err != nil {
		log.Fatal(err)
	}
	mux.Handle("/admin/db/", handler)

	// A browser opens /admin/db/. A script can use the query box's route.
	request := httptest.NewRequest("POST", "https://ops.example.com/admin/db/api/query", strings.NewReader(`{"sql": "SELECT 6 * 7"}`))
	request.SetBasicAuth("deltaloom", password)
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, request)

	var result struct{ Rows [][]string }
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rows, db.Close())
	// Output: [[42]] <nil>
}
