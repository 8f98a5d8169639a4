// Package page serves a live, read-only view of a fleet.
package page

import (
	"context"
	_ "embed" // for the page
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"simmer/agent/fleet/operate"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// policy lets the page load its own files and events, and never make markup of a string.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// patience is how long a browser may take over one answer or event before it is dropped.
const patience = time.Minute

// A Follower calls tell with each survey, as operate.Follow does. A survey must not change afterwards.
type Follower func(ctx context.Context, tell func(*operate.Survey) bool) error

// Serve serves the page at an address until ctx ends. It calls follow once, for all browsers,
// and answers none of them before the first survey.
func Serve(ctx context.Context, address string, follow Follower, log *slog.Logger) error {
	if address == "" { // which Listen would take for every interface
		return errors.New(`cannot serve the page without an address; give --listen a port, or one like "127.0.0.1:9733"`)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("cannot serve the page: %w; name another address with --listen", err)
	}
	defer func() { _ = listener.Close() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	s := &site{local: listener.Addr().(*net.TCPAddr).IP.IsLoopback()}
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: patience, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	var serving sync.WaitGroup
	var served error
	err = follow(ctx, func(v *operate.Survey) bool {
		switch last := s.feed.publish(v); {
		case last == nil:
			log.Info("serving the fleet's page", "url", "http://"+listener.Addr().String()+"/")
			if !s.local {
				log.Warn("the page asks for no password, so anyone who can reach this address can read how every node stands")
			}
			serving.Go(func() {
				served = server.Serve(listener)
				cancel()
			})
		case last.Error == "" && v.Error != "":
			log.Warn("the page is out of date", "error", v.Error)
		case last.Error != "" && v.Error == "":
			log.Info("the page is up to date again")
		}
		return true
	})
	_ = server.Close() // an event stream never ends, so there is nothing to wait for
	serving.Wait()
	if served != nil && !errors.Is(served, http.ErrServerClosed) {
		return fmt.Errorf("cannot serve the page: %w", served)
	}
	return err
}

type site struct {
	feed  feed
	local bool // it listens on loopback
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	file := func(kind, text string) {
		header.Set("Content-Type", kind+"; charset=utf-8")
		_, _ = io.WriteString(w, text)
	}
	switch path := r.URL.Path; {
	case s.local && !isLocal(r.Host):
		// Any web site could otherwise read the fleet, by pointing a name of its own at 127.0.0.1.
		http.Error(w, "This page is on loopback, and answers only to localhost or a loopback address.", http.StatusForbidden)
	case r.Method != http.MethodGet:
		header.Set("Allow", http.MethodGet)
		http.Error(w, "This page is read-only.", http.StatusMethodNotAllowed)
	case path == "/":
		file("text/html", pageHTML)
	case path == "/page.css":
		file("text/css", pageCSS)
	case path == "/page.js":
		file("text/javascript", pageJS)
	case path == "/events":
		s.feed.stream(w, r)
	case path == "/v1/status":
		header.Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.feed.latest.Load().Survey)
	default:
		http.NotFound(w, r)
	}
}

func isLocal(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}
