package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"simmer/internal/web"
	"simmer/providers/host"
	"simmer/runner/history"
)

// mostReports is how many may wait for a slow hook.
const mostReports = 32

// A reporter hands each run to the hooks, in order, and holds up none.
type reporter struct {
	queue  chan delivery
	lost   func()
	cancel context.CancelFunc
	done   chan struct{}
}

type delivery struct {
	conf *Config
	body []byte
}

func startReporter(ctx context.Context, lost func()) *reporter {
	r := &reporter{queue: make(chan delivery, mostReports), lost: lost, done: make(chan struct{})}
	ctx, r.cancel = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		for next := range r.queue {
			r.deliver(ctx, next.conf, next.body)
		}
	}()
	return r
}

func (r *reporter) send(c *Config, record *history.Record) {
	if len(c.ReportCommand) == 0 && c.ReportURL == "" {
		return
	}
	body, _ := json.Marshal(record) // it holds nothing that cannot be encoded
	select {
	case r.queue <- delivery{c, append(body, '\n')}:
	default:
		c.Log.Warn("a report is dropped, since the hook is behind", "run", record.ID)
		r.lost()
	}
}

// flush gives the reports that are waiting a last while.
func (r *reporter) flush(limit time.Duration) {
	close(r.queue)
	defer r.cancel()
	defer time.AfterFunc(limit, r.cancel).Stop()
	<-r.done
}

func (r *reporter) deliver(ctx context.Context, c *Config, body []byte) {
	if len(c.ReportCommand) > 0 {
		if err := command(ctx, c.ReportTimeout, host.Command{Argv: c.ReportCommand, Stdin: string(body)}); err != nil {
			logError(c.Log, slog.LevelWarn, "the report command failed", err.Error())
			r.lost()
		}
	}
	if c.ReportURL != "" {
		if err := post(ctx, c, body); err != nil {
			c.Log.Warn("cannot post a report", "to", c.ReportURL.String(), "error", err)
			r.lost()
		}
	}
}

func post(ctx context.Context, c *Config, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.ReportTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(c.ReportURL), bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is invalid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "simmer/"+c.Version)
	// A redirect would turn the report into a GET, or take its diffs to another host.
	client := web.Client{NoRedirects: true}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("it answered " + response.Status)
	}
	return nil
}
