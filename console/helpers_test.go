package console_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/console"
	"github.com/deltaloom/deltaloom/engine"
)

const password = "open: sésame"

type fixture struct {
	*testing.T
	db      *engine.DB
	handler http.Handler
}

// open adds the function held, which on meeting 0 keeps a refresh from ending until the test does.
func open(t *testing.T, config console.Config, script string, options ...engine.Option) fixture {
	t.Helper()
	held := engine.WithFunction("held", func(n int64) int64 {
		if n == 0 {
			<-t.Context().Done()
		}
		return n
	})
	db, err := engine.Open(engine.Memory, append(options, held)...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	config.Password = password
	handler, err := console.New(db, config)
	require.NoError(t, err)
	f := fixture{t, db, handler}
	f.exec(script)
	return f
}

func (f fixture) exec(script string) {
	f.Helper()
	_, err := f.db.Exec(f.Context(), script)
	require.NoError(f, err)
}

func request(method, target, body string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Host = "localhost:8080"
	r.SetBasicAuth("deltaloom", password)
	return r
}

func (f fixture) send(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, r)
	return w
}

func (f fixture) get(target string, into any) {
	f.Helper()
	w := f.send(request(http.MethodGet, target, ""))
	require.Equal(f, http.StatusOK, w.Code, w.Body)
	require.NoError(f, json.Unmarshal(w.Body.Bytes(), into))
}

type answer struct {
	status       int
	Columns      []struct{ Name, Type string }
	Rows         [][]any
	MoreRows     bool `json:"more_rows"`
	ClippedCells int  `json:"clipped_cells"`
	Warnings     []string
	Error        struct {
		Message, Code, Hint string
		Line, Column        int
	}
}

func (f fixture) queryRequest(sql string) *http.Request {
	body, err := json.Marshal(map[string]string{"sql": sql})
	assert.NoError(f, err)
	return request(http.MethodPost, "/api/query", string(body))
}

func (f fixture) query(sql string) answer {
	f.Helper()
	w := f.send(f.queryRequest(sql))
	a := answer{status: w.Code}
	require.NoError(f, json.Unmarshal(w.Body.Bytes(), &a))
	return a
}
