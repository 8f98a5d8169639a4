package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"simmer/agent/fleet/member"
	"simmer/agent/schedule"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/runner"
	"simmer/runner/converge"
	"simmer/runner/fetch"
	"simmer/runner/plan"
)

// What is done about drift.
const (
	Repair = "repair"
	Report = "report"
	Off    = "off"
)

// A Config is an agent's settings. All but StateDir can change while it runs.
type Config struct {
	StateDir string // absolute
	Node     string
	Source   string // without credentials
	Version  string
	Log      *slog.Logger
	// Load gives a Use its Job, and readies that revision. It is called for one run at a time.
	Load func(ctx context.Context, u fetch.Use) (*Work, error)
	// Job stands in for a revision's when none can be loaded.
	Job   runner.Job
	Fleet *member.Node // nil without one

	Schedule   schedule.Schedule
	Splay      time.Duration
	RunAtStart bool
	Backoff    schedule.Backoff
	Freeze     schedule.Freeze

	Drift      string
	WatchLimit int

	HistoryKeep   int
	MetricsListen Address
	MetricsFile   string
	ReportCommand Command
	ReportURL     Webhook
	ReportTimeout time.Duration
}

// Work is a policy, with how its settings would have it carried out.
type Work struct {
	*fetch.Policy
	Plan    *plan.Plan // the part of the policy's that is selected
	Options converge.Options
}

func (w *Work) policy() *fetch.Policy {
	if w == nil {
		return nil
	}
	return w.Policy
}

// An Address is where to listen. One that names no host is on loopback. It is a flag's value.
type Address string

func (a Address) String() string { return string(a) }

// Type implements pflag.Value.
func (Address) Type() string { return "address" }

// Set implements pflag.Value.
func (a *Address) Set(text string) error {
	*a = ""
	if text == "" {
		return nil
	}
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil {
		return errors.New(`must be a port, or be like "0.0.0.0:9732"`)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	*a = Address(net.JoinHostPort(host, port))
	return nil
}

// A Command is a program and its arguments, quoted as for a shell. It is a flag's value.
type Command []string

func (c Command) String() string { return strings.Join(c, " ") }

// Type implements pflag.Value.
func (Command) Type() string { return "command" }

// Set implements pflag.Value.
func (c *Command) Set(text string) (err error) {
	if *c, err = providers.Words(value.String(text)); err != nil {
		return fmt.Errorf("is not a command: %w", err)
	}
	return nil
}

// A Webhook is a URL, any part of which but its host may be a credential. It is checked
// with the Config, and not as a flag, since a flag's error quotes its value.
type Webhook string

// String returns as much as may be shown.
func (w Webhook) String() string {
	u, err := url.Parse(string(w))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

func (c *Config) check() error {
	switch {
	case c.ReportURL != "" && c.ReportURL.String() == "":
		return errors.New("report_url is no URL; start it with https:// or http://, and percent-encode any password")
	case c.ReportTimeout <= 0 && (c.ReportURL != "" || len(c.ReportCommand) > 0):
		return errors.New("report_timeout must be more than zero")
	case c.Fleet != nil && c.Fleet.Config().Lease < 2*time.Second:
		return errors.New("fleet_lease must be at least 2s, which is about the least that etcd grants")
	case c.Fleet != nil && c.Fleet.Config().HealthInterval <= 0:
		return errors.New("health_interval must be more than zero")
	}
	return nil
}
