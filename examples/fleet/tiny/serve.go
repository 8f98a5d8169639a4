package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// A config is a balancer's if it has a list of back ends, even an empty one, and else a web server's.
type config struct {
	Listen   string
	Name     string
	Greeting string
	Backends []string
}

func load(path string) (c config, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	return c, err
}

func serve(path string) error {
	c, err := load(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	handler := web(c)
	if c.Backends != nil {
		handler = balancer(path)
	}
	return (&http.Server{Addr: c.Listen, Handler: handler, ReadHeaderTimeout: 5 * time.Second}).ListenAndServe()
}

// web starts without a greeting, and then fails each request: a fault that only a health check finds.
func web(c config) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if c.Greeting == "" {
			http.Error(w, "there is no greeting", http.StatusInternalServerError)
			return
		}
		fmt.Fprintf(w, "%s from %s\n", c.Greeting, c.Name)
	}
}

// balancer gives requests to the back ends in turn, and passes over those that fail.
// It reads the list for each request, so a change needs no restart.
func balancer(path string) http.HandlerFunc {
	var turn atomic.Uint64
	return func(w http.ResponseWriter, r *http.Request) {
		c, err := load(path)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		if r.URL.Path == "/backends" {
			for _, backend := range c.Backends {
				fmt.Fprintln(w, backend)
			}
			return
		}
		first, count := turn.Add(1)-1, uint64(len(c.Backends))
		for i := range count {
			backend := c.Backends[(first+i)%count]
			page, err := fetch("http://" + backend + "/")
			if err == nil {
				_, _ = w.Write(page)
				return
			}
			log.Printf("passed over %s: %v", backend, err)
		}
		http.Error(w, "no back end answers", http.StatusBadGateway)
	}
}
