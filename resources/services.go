package resources

import (
	"fmt"
	"slices"
	"time"

	"simmer/internal/diag"
	"simmer/internal/value"
)

func serviceType() *Type {
	const otherInit = "It applies only to init systems other than systemd. Remove it."
	return &Type{
		Name: "service",
		Doc:  "Manages whether a service runs, and whether it starts at boot.",
		Actions: []Action{
			{Nothing, "Waits to be notified."},
			{"enable", "Has it start at boot."},
			{"disable", "Keeps it from starting at boot."},
			{"start", "Starts it, unless it runs."},
			{"stop", "Stops it, if it runs."},
			{"restart", "Restarts it, or starts it if it is stopped."},
			{"reload", "Has it reread its configuration, if it runs."},
			{"mask", "Keeps anything from starting it."},
			{"unmask", "Undoes `mask`."},
		},
		Removes: []string{"stop", "disable"},
		Opposed: [][2]string{{"start", "stop"}, {"enable", "disable"}, {"mask", "unmask"}, {"mask", "start"}, {"mask", "enable"}},
		Props: Schema{
			{Name: "service_name", Kind: String, FromName: true, Check: checkWords, Doc: "The service or unit."},
			{Name: "supports", Kind: Dict, Of: Bool, Check: checkSupports, Doc: "What the service can do, under `restart`, `reload` and `status`. With `restart` false a restart is a stop and a start; with `reload` false a reload is refused."},
			serviceCommand("start", "starts it"),
			serviceCommand("stop", "stops it"),
			serviceCommand("restart", "restarts it"),
			serviceCommand("reload", "reloads it"),
			serviceCommand("status", "exits 0 if it runs"),
		},
		Refused: []Refusal{
			{"pattern", `Set "status_command", for example to "pgrep -f PATTERN".`},
			{"user", `Only the system's units are managed. Run "systemctl --user" with execute(...).`},
			{"init_command", otherInit}, {"options", otherInit}, {"priority", otherInit},
			{"parameters", otherInit}, {"run_levels", otherInit},
		},
		Timeout: 15 * time.Minute,
		Example: `service("nginx", action = ["enable", "start"])
file("/etc/nginx/conf.d/gzip.conf", content = "gzip on;\n", notifies = [("reload", "service[nginx]")])`,
	}
}

func serviceCommand(action, effect string) Prop {
	return Prop{
		Name: action + "_command", Kind: String, Check: notEmpty,
		Coerce: func(v value.Value) (value.Value, error) {
			if v.Equal(value.Bool(false)) {
				return v, &Mismatch{Problem: "cannot be False", Hint: "Leave it out to use the init system's own command."}
			}
			return v, nil
		},
		Doc: "A shell command that " + effect + ", in place of the init system's own.",
	}
}

func checkSupports(v value.Value) error {
	known := []string{"restart", "reload", "status"}
	for key := range v.Map().All() {
		if !slices.Contains(known, key) {
			return &Mismatch{Problem: fmt.Sprintf("has no key %q", key), Hint: diag.Choices(key, known)}
		}
	}
	return nil
}
