package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestEachEventIsBilledOnceAcrossRetriesAndARestart(t *testing.T) {
	dir := t.TempDir()
	var db *engine.DB
	var handler http.Handler
	start := func() {
		var err error
		db, err = engine.Open(dir)
		require.NoError(t, err)
		handler, err = newService(t.Context(), db)
		require.NoError(t, err)
	}
	send := func(status int, method, path, body string) string {
		t.Helper()
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(method, path, strings.NewReader(body)))
		require.Equal(t, status, response.Code, response.Body.String())
		return response.Body.String()
	}
	invoiceAfter := func(answer string) string {
		t.Helper()
		var write struct{ Version uint64 }
		require.NoError(t, json.Unmarshal([]byte(answer), &write))
		return send(http.StatusOK, "GET", fmt.Sprint("/invoices/acme?version=", write.Version), "")
	}
	batch := func(from, quantity int) string {
		return fmt.Sprintf(`{"from": %d, "events": [
			{"customer": "acme", "meter": "calls", "quantity": %d, "used_at": "2025-01-31T23:00:00Z"},
			{"customer": "acme", "meter": "calls", "quantity": 1, "used_at": "2025-01-31T23:00:00-02:00"}]}`, from, quantity)
	}

	start()
	defer func() { require.NoError(t, db.Close()) }()
	assert.JSONEq(t, `[]`, send(http.StatusOK, "GET", "/invoices/acme", ""))
	assert.JSONEq(t, `[{"month": "2025-01", "meter": "calls", "used": 90, "amount": null}, {"month": "2025-02", "meter": "calls", "used": 1, "amount": null}]`,
		invoiceAfter(send(http.StatusOK, "POST", "/sources/edge", batch(0, 90))))
	send(http.StatusOK, "PUT", "/plans", `{"customer": "acme", "meter": "calls", "included": 100, "unit_price": "0.015"}`)

	require.NoError(t, db.Close())
	start()
	assert.JSONEq(t, `{"from": 2}`, send(http.StatusOK, "GET", "/sources/edge", ""))
	send(http.StatusOK, "POST", "/sources/edge", batch(0, 90))
	send(http.StatusConflict, "POST", "/sources/edge", batch(1, 90))
	send(http.StatusBadRequest, "POST", "/sources/edge", batch(2, -1))
	send(http.StatusBadRequest, "POST", "/sources/edge", "{")
	assert.JSONEq(t, `[{"month": "2025-01", "meter": "calls", "used": 201, "amount": "1.52"}, {"month": "2025-02", "meter": "calls", "used": 2, "amount": "0.00"}]`,
		invoiceAfter(send(http.StatusOK, "POST", "/sources/edge", batch(2, 111))))
	assert.Contains(t, send(http.StatusOK, "GET", "/metrics", ""), `deltaloom_table_rows{table="events"} 4`)
}
