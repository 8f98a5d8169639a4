package member

import (
	"log/slog"
	"time"

	"simmer/agent/fleet"
	"simmer/agent/fleet/etcd"
	"simmer/internal/settings"
	"simmer/runner"
)

// Settings declares how to reach a fleet. Package settings explains the tags.
type Settings struct {
	Endpoints    []string      `flag:"fleet" group:"fleet" is:"machine" help:"the {URLS} of the etcd that holds the fleet"`
	Name         string        `flag:"fleet-name" group:"fleet" is:"machine" default:"default" help:"the fleet's {NAME}, among those in that etcd"`
	CA           string        `flag:"fleet-ca" group:"fleet" is:"machine path" help:"trust the authorities in this {FILE} for etcd, in place of the system's"`
	Cert         string        `flag:"fleet-cert" group:"fleet" is:"machine path" help:"show etcd the certificate in {FILE}, whose common name is the user"`
	Key          string        `flag:"fleet-key" group:"fleet" is:"machine path" help:"the {FILE} of that certificate's key"`
	User         string        `flag:"fleet-user" group:"fleet" is:"machine" help:"log in to etcd under this {NAME}, with a password"`
	PasswordFile string        `flag:"fleet-password-file" group:"fleet" is:"machine path" help:"the {FILE} that holds that password"`
	Timeout      time.Duration `flag:"fleet-timeout" group:"fleet" is:"machine" default:"5s" help:"how long one member of etcd may take to answer"`

	Lease          time.Duration `flag:"fleet-lease" group:"agent" is:"machine" default:"30s" help:"how long after its last word the fleet counts this node as silent"`
	HealthInterval time.Duration `flag:"health-interval" group:"agent" is:"machine" default:"10s" help:"how often the agent tries its health checks between runs"`
}

// Fleet returns the fleet that s names.
func (s Settings) Fleet() fleet.Config {
	return fleet.Config{Name: s.Name, Config: etcd.Config{
		Endpoints: s.Endpoints, CA: s.CA, Cert: s.Cert, Key: s.Key,
		User: s.User, PasswordFile: s.PasswordFile, Timeout: s.Timeout,
	}}
}

// OpenFor opens the node of a runner, or returns nil if its settings name no fleet. version is simmer's.
func OpenFor(r runner.Runner, version string, log *slog.Logger) (*Node, error) {
	s, run := settings.Get[Settings](r.Values()), r.Settings()
	if !s.Fleet().On() {
		return nil, nil
	}
	return Open(Config{
		Config: s.Fleet(), Node: run.Job.NodeName(), StateDir: run.Job.StateDir, Version: version,
		Signed: run.Signers != "", Lease: s.Lease, HealthInterval: s.HealthInterval,
	}, log)
}
