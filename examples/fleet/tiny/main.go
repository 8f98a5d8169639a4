// Tiny is the example's web server, load balancer and HTTP client, and stands in for an init system.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"
)

const usage = `usage: tiny serve CONFIG                   serve in the foreground
       tiny start|stop|status CONFIG       or in the background
       tiny get URL                        print a page, and fail unless its status is 200
       tiny free ADDRESS                   fail unless a server could listen there`

func main() {
	commands := map[string]func(string) error{"serve": serve, "start": start, "stop": stop, "status": status, "get": get, "free": free}
	if len(os.Args) != 3 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	if err := commands[os.Args[1]](os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func fetch(url string) ([]byte, error) {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(response.Body)
}

func get(url string) error {
	page, err := fetch(url)
	fmt.Printf("%s", page)
	return err
}

func free(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
