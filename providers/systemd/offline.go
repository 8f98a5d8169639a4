package systemd

import (
	"context"
	"strings"

	"simmer/providers"
	"simmer/providers/host"
)

// offlineUnit returns what can be told of a unit from its files, where no systemd runs.
func offlineUnit(ctx context.Context, s service, name string) (unit, error) {
	out, err := s.Host.Query(ctx, s.systemctl("is-enabled", "--", name))
	if err != nil {
		return unit{}, providers.Brings(err, "systemd")
	}
	u := unit{id: name, load: "loaded", active: "inactive", fileState: strings.TrimSpace(out.Stdout)}
	switch u.fileState {
	case "", "not-found":
		u.load, u.fileState = "not-found", ""
	case "alias":
		if link, _, err := s.Host.Follow(host.Join(s.admin, name)); err == nil && !strings.HasSuffix(link, "/"+name) {
			_, own := host.Split(link)
			return offlineUnit(ctx, s, own)
		}
	}
	for _, folder := range s.folders {
		if found, _ := s.Host.Exists(host.Join(folder, name)); found && u.fragment == "" { // systemctl has said what it can read
			u.fragment = host.Join(folder, name)
		}
	}
	return u, nil
}
