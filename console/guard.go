package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/support/throttle"
)

const user = "deltaloom"

var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// guard decides which requests are answered.
type guard struct {
	// credentials is a digest, so that comparing tells nothing of their length.
	credentials [sha256.Size]byte
	hosts       []string

	// A browser that has logged in gets the cookie known, and then queues at knownGate, so that guesses
	// from its address cannot stall an open page. The cookie is no substitute for the password.
	gates     *throttle.Gates
	knownGate *throttle.Gate
	known     http.Cookie
}

func newGuard(password string, hosts []string) (*guard, error) {
	if password == "" {
		return nil, errors.New("the password is empty")
	}
	g := &guard{
		credentials: digest(user, password), gates: throttle.NewGates(), knownGate: throttle.NewGate(),
		known: http.Cookie{Name: "deltaloom_known", Value: rand.Text(), HttpOnly: true, SameSite: http.SameSiteStrictMode},
	}
	for _, given := range hosts {
		host := canonicalHost(given)
		if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
			return nil, fmt.Errorf("the host %q must be a name or an address, without a scheme, port or wildcard", given)
		}
		g.hosts = append(g.hosts, host)
	}
	return g, nil
}

func digest(name, password string) [sha256.Size]byte {
	return sha256.Sum256([]byte(name + ":" + password))
}

func canonicalHost(host string) string {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// admit answers the request itself if it returns false. The password comes last, so that no other site can raise the browser's prompt.
func (g *guard) admit(w http.ResponseWriter, r *http.Request) bool {
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	var err error
	switch host := canonicalHost((&url.URL{Host: r.Host}).Hostname()); {
	case !g.knowsHost(host):
		err = refuse(http.StatusForbidden, "the console is not served under the name %q; allow it with --http-host or Config.Hosts", host)
	case isFromElsewhere(r):
		err = refuse(http.StatusForbidden, "the console takes no requests from other sites")
	default:
		err = g.logIn(w, r)
	}
	if err != nil {
		writeError(w, err)
	}
	return err == nil
}

func (g *guard) knowsHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback() || slices.Contains(g.hosts, host)
}

// isFromElsewhere reports whether another origin made the request, other than by a link to the page.
func isFromElsewhere(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if parsed, err := url.Parse(origin); err != nil || !strings.EqualFold(parsed.Host, r.Host) {
			return true
		}
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return false
	}
	isPage := r.URL.Path == "" || strings.HasSuffix(r.URL.Path, "/")
	return !isPage || r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document"
}

func (g *guard) logIn(w http.ResponseWriter, r *http.Request) error {
	name, password, isAttempt := r.BasicAuth()
	if !isAttempt { // A browser always begins so.
		return askForPassword(w)
	}
	given := digest(name, password)
	isRight := subtle.ConstantTimeCompare(given[:], g.credentials[:]) == 1
	gate, isKnown := g.gates.For(r.RemoteAddr), slices.ContainsFunc(r.CookiesNamed(g.known.Name), g.isKnown)
	if isKnown {
		gate = g.knownGate
	}
	if err := gate.Pass(r.Context().Done(), isRight); err != nil {
		w.Header().Set("Retry-After", "5")
		return refuse(http.StatusTooManyRequests, "%v", err)
	}
	if !isRight {
		return askForPassword(w)
	}
	if !isKnown {
		http.SetCookie(w, &g.known)
	}
	return nil
}

func (g *guard) isKnown(cookie *http.Cookie) bool {
	return subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(g.known.Value)) == 1
}

func askForPassword(w http.ResponseWriter) error {
	w.Header().Set("WWW-Authenticate", `Basic realm="Deltaloom", charset="UTF-8"`)
	return refuse(http.StatusUnauthorized, "log in as %s, with the console's password", user)
}
