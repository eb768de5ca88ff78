package console_test

import (
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/deltaloom/deltaloom/console"
	"github.com/deltaloom/deltaloom/internal/testkit/nodetest"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of each state that TestInChromium visits")

// TestInChromium mounts the console in an application whose route /exec lets the script write.
func TestInChromium(t *testing.T) {
	f := open(t, console.Config{}, "")
	mux := http.NewServeMux()
	mux.Handle("/admin/db/", http.StripPrefix("/admin/db", f.handler))
	mux.HandleFunc("POST /exec", func(w http.ResponseWriter, r *http.Request) {
		script, err := io.ReadAll(r.Body)
		if err == nil {
			_, err = f.db.Exec(r.Context(), string(script))
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	nodetest.Browse(t, "testdata/browser.js", server.URL, password, *screenshots)
}
