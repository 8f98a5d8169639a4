package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"simmer/runner/converge"
	"simmer/runner/history"
	"simmer/runner/stream"
)

const askTimeout = 10 * time.Second

// deadlineHeader holds the time after which a request must not be obeyed. It is answerTime before the
// client gives up, so that what an agent does after it has been frozen is never what was reported to have failed.
const (
	deadlineHeader = "Simmer-Deadline"
	answerTime     = 2 * time.Second
)

// A Client speaks to the agent of a state directory. With no agent there, all but
// Trigger work on its files.
type Client struct{ Files Files }

// Status returns how the node stands.
func (c Client) Status(ctx context.Context) (Status, error) {
	return c.ask(ctx, http.MethodGet, "/v1/status", nil, func() error { return nil })
}

// Pause holds off the agent, with a pause of the kind ByNode.
func (c Client) Pause(ctx context.Context, p Pause) (Status, error) {
	return c.ask(ctx, http.MethodPost, "/v1/pause", p, func() error {
		p.Kind = ByNode
		return c.Files.Pause(p)
	})
}

// Resume ends the pauses that were made on the node, or with all every one.
func (c Client) Resume(ctx context.Context, all bool) (Status, error) {
	request := resumeRequest{All: all}
	return c.ask(ctx, http.MethodPost, "/v1/resume", request, func() error { return c.Files.Resume(request.kind()) })
}

// Pin holds the node to a revision.
func (c Client) Pin(ctx context.Context, revision string) (Status, error) {
	return c.ask(ctx, http.MethodPost, "/v1/pin", map[string]string{"revision": revision}, func() error { return c.Files.SetPin(revision) })
}

// Trigger has the agent run, and passes on the run's events.
func (c Client) Trigger(ctx context.Context, r Request, events func(converge.Event)) (record *history.Record, err error) {
	err = c.call(ctx, http.MethodPost, "/v1/trigger", r, func(answer *json.Decoder) (err error) {
		record, err = stream.Follow[history.Record](answer, events)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New(`lost the agent before the run ended; see "simmer history"`)
		}
		return err
	})
	if errors.Is(err, ErrNoAgent) {
		err = fmt.Errorf(`%w; start one, or run "simmer converge"`, err)
	}
	return record, err
}

func (c Client) ask(ctx context.Context, method, route string, body any, alone func() error) (s Status, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("the agent has not answered in %v", askTimeout))
	defer cancel()
	err = c.call(ctx, method, route, body, func(answer *json.Decoder) error { return answer.Decode(&s) })
	if !errors.Is(err, ErrNoAgent) {
		return s, err
	}
	if err := alone(); err != nil {
		return s, err
	}
	return c.Files.Status()
}

func (c Client) call(ctx context.Context, method, route string, body any, read func(*json.Decoder) error) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://simmer"+route, bytes.NewReader(data))
	if err != nil {
		return err
	}
	if deadline, limited := ctx.Deadline(); limited {
		request.Header.Set(deadlineHeader, deadline.Add(-answerTime).Format(time.RFC3339Nano))
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return c.Files.dial(ctx) },
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer := json.NewDecoder(response.Body)
	if response.StatusCode == http.StatusOK {
		return read(answer)
	}
	var refusal refusal
	_ = answer.Decode(&refusal) // without it, the status serves
	return errors.New(cmp.Or(refusal.Error, "the agent answered "+response.Status))
}
