package agent

import (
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
	"simmer/internal/diag"
	"simmer/internal/settings"
	"simmer/internal/terminal"
	"simmer/internal/value"
	"simmer/providers"
	"simmer/runner"
)

// What is done about drift.
const (
	Repair = "repair"
	Report = "report"
	Off    = "off"
)

// Settings declares an agent's own settings. Package settings explains the tags.
type Settings struct {
	Schedule   schedule.Schedule `flag:"schedule" group:"agent" is:"machine" default:"@every 30m" help:"when to run: a {SCHEDULE} such as \"@every 30m\" or \"TZ=UTC 30 2 * * *\""`
	Splay      time.Duration     `flag:"splay" group:"agent" is:"machine" default:"5m0s" help:"delay scheduled runs by a part of this, which the node's name decides"`
	RunAtStart bool              `flag:"run-at-start" group:"agent" is:"machine" default:"true" help:"run as soon as the agent starts"`
	Freeze     schedule.Freeze   `flag:"freeze" group:"agent" is:"machine" help:"change nothing in these {WINDOWS}, such as \"0 17 * * FRI for 63h\" or \"2026-12-20 to 2027-01-04\""`
	Backoff    schedule.Backoff

	Drift      string `flag:"drift" group:"agent" is:"machine" choices:"repair report off" default:"repair" help:"what to do when something that is managed is changed between runs"`
	WatchLimit int    `flag:"watch-limit" group:"agent" is:"machine" default:"8192" help:"the most folders to watch, beyond which simmer polls; 0 leaves it to the system"`

	MetricsListen Address       `flag:"metrics-listen" group:"agent" is:"machine" help:"serve Prometheus metrics at this {ADDRESS}; a bare port is on loopback"`
	MetricsFile   string        `flag:"metrics-file" group:"agent" is:"machine path" help:"keep Prometheus metrics in this {FILE}, for a textfile collector"`
	ReportCommand Command       `flag:"report-command" group:"agent" is:"machine command" help:"give each run's record, as JSON, to this {COMMAND}"`
	ReportURL     Webhook       `flag:"report-url" group:"agent" is:"machine" help:"post each run's record, as JSON, to this {URL}"`
	ReportTimeout time.Duration `flag:"report-timeout" group:"agent" is:"machine" default:"30s" help:"how long a report may take"`
}

// A Config is all that an agent goes by. All but StateDir can change while it runs.
type Config struct {
	Settings
	Runner   runner.Runner
	StateDir string // absolute
	Node     string
	Source   string // without credentials
	Version  string
	Log      *slog.Logger
	Fleet    *member.Node // nil without one

	HealthInterval time.Duration
}

// Configure returns the Config of an agent with the given settings. version is simmer's.
func Configure(values settings.Values, version string, log *slog.Logger) (Config, error) {
	r, err := runner.New(values)
	if err != nil {
		return Config{}, err
	}
	r.Unattended = true
	r.Print = func(pos diag.Pos, text string) { log.Info(terminal.Safe(text), "at", pos.String()) }
	r.Source, err = r.OpenSource()
	if err != nil {
		return Config{}, err
	}
	node, err := member.OpenFor(r, version, log)
	job := r.Settings().Job
	return Config{
		Settings: settings.Get[Settings](values), Runner: r, StateDir: job.StateDir, Node: job.NodeName(),
		Source: r.Source.String(), Version: version, Log: log, Fleet: node,
		HealthInterval: settings.Get[member.Settings](values).HealthInterval,
	}, err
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

// Check returns an error for settings that are each well formed, and that an agent would refuse all the same.
func (s Settings) Check() error {
	switch {
	case s.ReportURL != "" && s.ReportURL.String() == "":
		return errors.New("report_url is no URL; start it with https:// or http://, and percent-encode any password")
	case s.ReportTimeout <= 0 && (s.ReportURL != "" || len(s.ReportCommand) > 0):
		return errors.New("report_timeout must be more than zero")
	}
	return nil
}

func (c *Config) check() error {
	switch {
	case c.Fleet != nil && c.Fleet.Config().Lease < 2*time.Second:
		return errors.New("fleet_lease must be at least 2s, which is about the least that etcd grants")
	case c.HealthInterval <= 0:
		return errors.New("health_interval must be more than zero")
	}
	return c.Check()
}
