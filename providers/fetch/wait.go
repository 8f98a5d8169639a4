package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"simmer/internal/value"
	"simmer/internal/web"
	"simmer/providers"
	"simmer/providers/host"
	"simmer/resources"
)

// lookLimit bounds one look, so that one that hangs does not use up the wait.
const lookLimit = 30 * time.Second

// A probe looks once. Its first error says why the thing is not ready, and its
// second that looking again is of no use.
type probe func(context.Context) (unready, err error)

func wait(ctx context.Context, t *providers.Turn) error {
	what, look, err := newProbe(t)
	if err != nil || t.ReadBack {
		return err
	}
	gone := t.Action == "wait_until_gone"
	if gone {
		what += " to be gone"
	}
	var why error
	done := func(ctx context.Context) (bool, error) {
		bounded, cancel := context.WithTimeout(ctx, lookLimit)
		defer cancel()
		unready, err := look(bounded)
		if deadline, _ := bounded.Deadline(); !time.Now().Before(deadline) {
			<-bounded.Done() // a dial can see the deadline pass before the context does
		}
		switch {
		case ctx.Err() != nil && why != nil:
			return false, fmt.Errorf("cannot wait for %s: %w; at the last look: %w", what, context.Cause(ctx), why)
		case ctx.Err() != nil:
			return false, fmt.Errorf("cannot wait for %s: %w", what, context.Cause(ctx))
		case bounded.Err() != nil: // what hangs is neither ready nor gone
			why = fmt.Errorf("there was no answer in %v", lookLimit)
			return false, nil
		}
		why = unready
		return err == nil && (unready != nil) == gone, err
	}
	if ready, err := done(ctx); ready || err != nil {
		return err
	}
	interval := resources.Seconds(t.Props.Get("interval"))
	t.Propose(providers.Change{Summary: "wait for " + what, Incidental: true, Op: host.Contact{Do: func(ctx context.Context) error {
		for {
			select {
			case <-time.After(interval):
			case <-ctx.Done():
			}
			if ready, err := done(ctx); ready || err != nil {
				return err
			}
		}
	}}})
	return nil
}

func newProbe(t *providers.Turn) (what string, look probe, err error) {
	switch {
	case !t.Props.Get("port").IsNull():
		address := net.JoinHostPort(t.Props.Get("host").Str(), t.Props.Get("port").String())
		return address, func(ctx context.Context) (unready, err error) {
			conn, unready := new(net.Dialer).DialContext(ctx, "tcp", address)
			if unready == nil {
				_ = conn.Close() // nothing was sent
			}
			return unready, nil
		}, nil
	case !t.Props.Get("url").IsNull():
		return urlProbe(t)
	case !t.Props.Get("path").IsNull():
		path := t.Props.Get("path").Str()
		return path, func(context.Context) (unready, err error) {
			exists, err := t.Host.Exists(path)
			if !exists {
				unready = errors.New("it does not exist")
			}
			return unready, err
		}, nil
	}
	given := t.Props.Get("command")
	command := host.Command{Argv: given.Strings(), User: providers.Text(t.Props.Get("user"))}
	if given.Kind() != value.ListKind {
		command.Argv = host.Shell(given.Str())
	}
	// The command is not named here: the runner shows it in a failure, unless it is sensitive.
	return "the command", func(ctx context.Context) (unready, err error) {
		out, err := t.Host.Query(ctx, command)
		return out.Err(), err
	}, nil
}

func urlProbe(t *providers.Turn) (string, probe, error) {
	address, err := parse(t.Props.Get("url").Str())
	if err != nil {
		return "", nil, err
	}
	c, err := newClient(t)
	return web.Shown(address), func(ctx context.Context) (unready, err error) {
		resp, unready := c.send(ctx, http.MethodGet, address, nil, "")
		if unready != nil {
			return unready, nil
		}
		_ = resp.Body.Close() // only the status matters
		return checkStatus(resp, t.Props.Get("status")), nil
	}, err
}
