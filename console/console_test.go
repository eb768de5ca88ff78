package console_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/console"
)

var routes = map[string]string{
	"/": "GET", "/assets/app.js": "GET", "/api/overview": "GET", "/api/table?id=public.t": "GET",
	"/api/rows?id=public.t": "GET", "/api/audit": "GET", "/api/query": "POST",
}

func TestNewRefusesBadConfig(t *testing.T) {
	f := open(t, console.Config{}, "")
	for want, config := range map[string]console.Config{
		"password is empty": {},
		"negative":          {Password: "x", QueryTimeout: -time.Second},
		`"db.test:80"`:      {Password: "x", Hosts: []string{"db.test:80"}},
		`"http://db.test"`:  {Password: "x", Hosts: []string{"http://db.test"}},
		`"*"`:               {Password: "x", Hosts: []string{"*"}},
		`host ""`:           {Password: "x", Hosts: []string{""}},
	} {
		_, err := console.New(f.db, config)
		assert.ErrorContains(t, err, want)
	}
	_, err := console.New(nil, console.Config{Password: "x"})
	assert.ErrorContains(t, err, "database is nil")
}

func TestEveryRouteIsGuarded(t *testing.T) {
	config := console.Config{Password: password, Hosts: []string{"DB.test", "2001:db8:0::1"}}
	f := open(t, config, "CREATE TABLE t (a int)")
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	for name, c := range map[string]struct {
		change func(*http.Request)
		want   int
	}{
		"no password":       {func(r *http.Request) { r.Header.Del("Authorization") }, 401},
		"empty password":    {func(r *http.Request) { r.SetBasicAuth("deltaloom", "") }, 401},
		"longer password":   {func(r *http.Request) { r.SetBasicAuth("deltaloom", password+"x") }, 401},
		"other user":        {func(r *http.Request) { r.SetBasicAuth("postgres", password) }, 401},
		"loopback":          {host("127.0.0.1:1"), 200},
		"IPv6 loopback":     {host("[::1]:1"), 200},
		"no port":           {host("LOCALHOST"), 200},
		"listed name":       {host("db.test.:443"), 200},
		"listed address":    {host("[2001:db8::1]"), 200},
		"other name":        {host("other.test:8080"), 403},
		"loopback's prefix": {host("127.0.0.1.other.test"), 403},
		"subdomain":         {host("x.db.test"), 403},
		"other address":     {host("192.0.2.1"), 403},
		"no host":           {host(""), 403},
		"own origin":        {header("Origin", "http://localhost:8080"), 200},
		"other origin":      {header("Origin", "http://other.test"), 403},
		"other port":        {header("Origin", "http://localhost:8081"), 403},
		"opaque origin":     {header("Origin", "null"), 403},
		"same origin":       {header("Sec-Fetch-Site", "same-origin"), 200},
		"same site":         {header("Sec-Fetch-Site", "same-site"), 403},
		"cross site":        {header("Sec-Fetch-Site", "cross-site"), 403},
	} {
		for target, method := range routes {
			var err error
			f.handler, err = console.New(f.db, config) // It has seen no failed login.
			require.NoError(t, err)
			r := request(method, target, `{"sql": "SELECT 1"}`)
			c.change(r)
			w := f.send(r)
			assert.Equal(t, c.want, w.Code, "%s: %s", name, target)
			assert.Equal(t, c.want == 401, w.Header().Get("WWW-Authenticate") != "", name)
			assert.Equal(t, "no-store", w.Header().Get("Cache-Control"))
			assert.Contains(t, w.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
		}
	}
}

func TestGuessingIsSlowAndStallsNoOpenPage(t *testing.T) {
	f := open(t, console.Config{}, "")
	synctest.Test(t, func(t *testing.T) {
		var err error
		f.handler, err = console.New(f.db, console.Config{Password: password})
		require.NoError(t, err)
		cookie, err := http.ParseSetCookie(f.send(request("GET", "/", "")).Header().Get("Set-Cookie"))
		require.NoError(t, err)
		try := func(password string, cookie *http.Cookie) int {
			r := request("GET", "/", "")
			r.SetBasicAuth("deltaloom", password)
			r.AddCookie(cookie)
			return f.send(r).Code
		}
		const guesses = 100
		start, statuses, forged := time.Now(), make(chan int, guesses), &http.Cookie{Name: cookie.Name, Value: "forged"}
		for range guesses {
			go func() { statuses <- try("wrong", forged) }()
		}
		synctest.Wait()
		assert.Equal(t, 200, try(password, cookie))
		assert.Equal(t, 401, try("wrong", cookie))
		assert.Zero(t, time.Since(start))
		assert.Equal(t, 429, try(password, forged), "a right guess among many is not told apart")
		counts := map[int]int{}
		for range guesses {
			counts[<-statuses]++
		}
		assert.Equal(t, map[int]int{401: 7, 429: 93}, counts)
		assert.Equal(t, 200, try(password, forged))
	})
}

func TestOtherSitesMayLinkToThePageAlone(t *testing.T) {
	f := open(t, console.Config{}, "CREATE TABLE t (a int)")
	for target, method := range routes {
		for _, destination := range []string{"document", "iframe"} {
			r := request(method, target, "")
			r.Header.Set("Sec-Fetch-Site", "cross-site")
			r.Header.Set("Sec-Fetch-Dest", destination)
			assert.Equal(t, target != "/" || destination != "document", f.send(r).Code == 403, "%s as %s", target, destination)
		}
	}
}

func TestMounting(t *testing.T) {
	f := open(t, console.Config{}, "CREATE TABLE t (a int)")
	inner := f.handler
	for _, prefix := range []string{"/admin/db", "/api", "/assets"} {
		for _, f.handler = range []http.Handler{inner, http.StripPrefix(prefix, inner), http.StripPrefix(prefix+"/", inner)} {
			for target, method := range routes {
				assert.Equal(t, 200, f.send(request(method, prefix+target, `{"sql": "SELECT 1"}`)).Code, prefix+target)
			}
			for _, target := range []string{"/nothing", "/api/nothing", "/assets/nothing.js", "/assets/..%2fconsole.go"} {
				assert.Equal(t, 404, f.send(request("GET", prefix+target, "")).Code, prefix+target)
			}
			assert.Equal(t, 405, f.send(request("GET", prefix+"/api/query", "")).Code)
			assert.Equal(t, 405, f.send(request("POST", prefix+"/", "")).Code)
		}
	}
	f.handler = http.StripPrefix("/admin/db", inner)
	assert.Equal(t, "./db/", f.send(request("GET", "/admin/db", "")).Header().Get("Location"))
}
