package console

import (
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
}

func newGuard(password string, hosts []string) (*guard, error) {
	if password == "" {
		return nil, errors.New("the password is empty")
	}
	g := &guard{credentials: digest(user, password)}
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
	switch host := canonicalHost((&url.URL{Host: r.Host}).Hostname()); {
	case !g.knowsHost(host):
		writeError(w, refuse(http.StatusForbidden, "the console is not served under the name %q; allow it with --http-host or Config.Hosts", host))
	case isFromElsewhere(r):
		writeError(w, refuse(http.StatusForbidden, "the console takes no requests from other sites"))
	case !g.hasPassword(r):
		w.Header().Set("WWW-Authenticate", `Basic realm="Deltaloom", charset="UTF-8"`)
		writeError(w, refuse(http.StatusUnauthorized, "log in as %s, with the console's password", user))
	default:
		return true
	}
	return false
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

func (g *guard) hasPassword(r *http.Request) bool {
	name, password, ok := r.BasicAuth()
	given := digest(name, password)
	return ok && subtle.ConstantTimeCompare(given[:], g.credentials[:]) == 1
}
