package resources

import (
	"fmt"
	"slices"
	"time"

	"simmer/internal/diag"
	"simmer/internal/value"
	"simmer/resources/claim"
)

func serviceType() *Type {
	return &Type{
		Name: "service",
		Doc:  "Manages whether a service runs, and whether it starts at boot.",
		Actions: []Action{
			{Nothing, "Waits to be notified."},
			{"enable", "Has it start at boot."},
			{"disable", "Keeps it from starting at boot."},
			{"start", "Starts it, unless it runs, and fails if it does not stay up."},
			{"stop", "Stops it, if it runs."},
			{"restart", "Restarts it, or starts it if it is stopped."},
			{"try_restart", "Restarts it, if it runs."},
			{"reload", "Has it reread its configuration, if it runs."},
			{"mask", "Keeps anything from starting it."},
			{"unmask", "Undoes `mask`."},
		},
		Removes: []string{"stop", "disable"},
		Removal: []string{"stop", "disable"},
		Opposed: [][2]string{{"start", "stop"}, {"enable", "disable"}, {"mask", "unmask"}, {"mask", "start"}, {"mask", "enable"}},
		Props: Schema{
			{Name: "service_name", Kind: String, FromName: true, Check: checkWords, Doc: "The service or unit."},
			{Name: "supports", Kind: Dict, Of: Bool, Check: checkSupports, Doc: "What the service can do, under `restart`, `reload` and `status`. With `restart` false a restart is a stop and a start; with `reload` false a reload is refused."},
			serviceCommand("start", "starts it"),
			serviceCommand("stop", "stops it"),
			serviceCommand("restart", "restarts it"),
			serviceCommand("reload", "reloads it"),
			serviceCommand("status", "exits 0 if it runs"),
			{
				Name: "start_timeout", Kind: Duration, Check: Positive,
				Doc: "How long after a start or restart `status_command`, or an init script, may take to say that it runs. If unset, 10 seconds.",
			},
			userProp("user", "For systemd: the user whose own systemd runs the service."),
			{Name: "run_levels", Kind: List, Of: String | Int, Check: checkRunLevels, Doc: "For OpenRC and SysV: the run levels in which `enable` has it start, and no others. If unset, any level will do, and a service in none gets `default`, or on SysV those that its script names."},
		},
		Refused: []Refusal{
			{"pattern", `Set "status_command", for example to "pgrep -f PATTERN".`},
			{"init_command", `Set "start_command", "stop_command" and "status_command".`},
			{"options", "Only Chef's providers for other systems read it. Remove it."},
			{"parameters", "Only Chef's provider for Upstart reads it. Remove it."},
			{"priority", "The order comes from the dependencies in the script's header. Remove it."},
		},
		Timeout: 15 * time.Minute,
		Always:  []string{"restart", "try_restart", "reload"},
		Manages: managesService,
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

func checkRunLevels(v value.Value) error {
	for _, level := range v.List() {
		if err := CheckFileName(value.String(level.String())); err != nil {
			return &Mismatch{Problem: "cannot hold " + level.Brief(), Hint: `Write levels such as "default" or 2.`}
		}
	}
	return nil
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

func managesService(r Declared) []claim.Claim {
	name := r.text("service_name")
	return append(unitClaims(r, "service_name"), using(claim.Path,
		"/etc/init.d/"+name,
		"/etc/rc"+claim.Any+".d/"+claim.Any+name,
		"/etc/runlevels/"+claim.Any+"/"+name,
	)...)
}
