// Package console is a web page that shows a database at work: the graph of its tables with their
// lag and health, each table's definition, plan, refreshes, AUDIT findings and rows, and a query box.
//
// The page is embedded, and asks nothing of any other host. All SQL runs in read-only sessions that
// cannot touch files, but whoever has the password can read every table. The password is sent by
// HTTP Basic authentication, so serve the handler on a loopback address or over TLS.
//
// Two routes are stable: GET / is the page, and POST /api/query runs a query. The others belong to
// the page, and change with it.
package console

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

const (
	defaultQueryTimeout = 30 * time.Second
	// The query box, audits and the rest of the page each run so many statements at once, so that none starves another.
	mostQueries, mostAudits, mostPageRequests = 4, 4, 16
)

//go:embed assets
var assets embed.FS

// The system's own table of types may be wrong, and browsers then refuse a module.
var assetTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// Config configures New.
type Config struct {
	// Password is that of the user deltaloom. It must not be empty.
	Password string
	// Hosts are the names and addresses, without a port, by which browsers may reach the console
	// besides localhost and the loopback addresses. Refusing others defeats DNS rebinding.
	Hosts []string
	// QueryTimeout limits the SQL that one request runs. The default is 30 seconds.
	QueryTimeout time.Duration
}

type handler struct {
	guard   *guard
	db      *engine.DB
	timeout time.Duration
	catalog *catalogCache
	// api is keyed by what follows api/ in the path.
	api map[string]endpoint
}

// New returns the console of a database. Mount it under any path that ends in a slash, with or
// without http.StripPrefix. It needs no closing, and does nothing while nobody is looking.
func New(db *engine.DB, config Config) (http.Handler, error) {
	switch {
	case db == nil:
		return nil, errors.New("console: the database is nil")
	case config.QueryTimeout < 0:
		return nil, fmt.Errorf("console: the query timeout is negative: %s", config.QueryTimeout)
	}
	guard, err := newGuard(config.Password, config.Hosts)
	if err != nil {
		return nil, fmt.Errorf("console: %w", err)
	}
	h := &handler{guard: guard, db: db, timeout: cmp.Or(config.QueryTimeout, defaultQueryTimeout)}
	h.catalog = &catalogCache{read: h.readCatalog}
	queries, page := make(slots, mostQueries), make(slots, mostPageRequests)
	h.api = map[string]endpoint{
		"query":    {http.MethodPost, queries, h.query},
		"audit":    {http.MethodGet, make(slots, mostAudits), h.audit},
		"overview": {http.MethodGet, page, h.overview},
		"table":    {http.MethodGet, page, h.details},
		"rows":     {http.MethodGet, page, h.rows},
	}
	return h, nil
}

// ServeHTTP routes by the end of the path, which is why the prefix does not matter.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.guard.admit(w, r) {
		return
	}
	dir, name := path.Split(r.URL.Path)
	endpoint, isEndpoint := h.api[name]
	switch folder := path.Base(dir); {
	case name == "":
		servePage(w, r)
	case folder == "assets" && name != "index.html":
		serveAsset(w, r, name)
	case folder == "api" && isEndpoint:
		endpoint.serve(w, r, h.timeout)
	default:
		writeError(w, errNoRoute)
	}
}

// servePage first gives the browser's address its final slash, on which the page's relative links depend.
func servePage(w http.ResponseWriter, r *http.Request) {
	if asked, err := url.ParseRequestURI(r.RequestURI); err == nil && asked.Path != "" && !strings.HasSuffix(asked.Path, "/") {
		w.Header().Set("Location", "./"+path.Base(asked.EscapedPath())+"/")
		w.WriteHeader(http.StatusTemporaryRedirect)
		return
	}
	serveAsset(w, r, "index.html")
}

func serveAsset(w http.ResponseWriter, r *http.Request, name string) {
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		writeError(w, errNoRoute)
	} else if hasMethod(w, r, http.MethodGet) {
		w.Header().Set("Content-Type", assetTypes[path.Ext(name)])
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}
