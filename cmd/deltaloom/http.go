package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/spf13/pflag"

	webconsole "github.com/deltaloom/deltaloom/console"
	"github.com/deltaloom/deltaloom/engine"
)

// httpOptions say where the web console is served.
type httpOptions struct {
	address string
	hosts   []string
}

func (o *httpOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.address, "http", "", "serve the web console at `HOST:PORT`")
	flags.StringArrayVar(&o.hosts, "http-host", nil, "let browsers reach the console as `NAME` too; can be repeated")
}

// check finds mistakes before anything is opened.
func (o *httpOptions) check(flags *pflag.FlagSet) error {
	if !flags.Changed("http") {
		if len(o.hosts) > 0 {
			return usageErrorf("--http-host needs --http")
		}
		return nil
	}
	if _, _, err := net.SplitHostPort(o.address); err != nil {
		return usageErrorf("--http takes an address such as 127.0.0.1:8080, and not %q", o.address)
	}
	return nil
}

// httpServer is a web console that has its port.
type httpServer struct {
	server   *http.Server
	listener net.Listener
	url      string
}

// listen uses TLS unless secure is nil.
func (o *httpOptions) listen(db *engine.DB, password string, secure *tls.Config, c console) (*httpServer, error) {
	host, _, err := net.SplitHostPort(o.address)
	if err != nil {
		return nil, err
	}
	if address, err := netip.ParseAddr(host); host == "" || err == nil && address.IsUnspecified() {
		host = "localhost"
	}
	handler, err := webconsole.New(db, webconsole.Config{Password: password, Hosts: append([]string{host}, o.hosts...)})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", o.address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the console: %w", err)
	}
	scheme, port := "http", listener.Addr().(*net.TCPAddr).Port
	if secure != nil {
		scheme, listener = "https", tls.NewListener(listener, secure)
	}
	return &httpServer{
		server: &http.Server{
			Handler: handler, ErrorLog: log.New(c.err, "", log.LstdFlags),
			ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: time.Minute,
		},
		listener: listener,
		url:      fmt.Sprintf("%s://%s/", scheme, net.JoinHostPort(host, fmt.Sprint(port))),
	}, nil
}

// serve returns nil when ctx ends. Nothing that the console does needs finishing, so its requests are dropped.
func (s *httpServer) serve(ctx context.Context) error {
	failed := make(chan error, 1)
	go func() { failed <- s.server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return errors.Join(fmt.Errorf("the console stopped: %w", err), s.server.Close())
	case <-ctx.Done():
		err := s.server.Close()
		<-failed
		return err
	}
}
