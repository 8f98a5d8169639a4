package resources

import (
	"fmt"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources/claim"
)

func environmentProp(doc string) Prop {
	return Prop{Name: "environment", Kind: Dict, Of: String | Int, Check: checkEnvironment, Doc: doc}
}

func checkEnvironment(v value.Value) error {
	for name, setting := range v.Map().All() {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(setting.Str(), "\x00") {
			return &Mismatch{Problem: fmt.Sprintf("cannot set %q", name), Hint: `A name holds no "=", and neither name nor value a NUL byte.`}
		}
	}
	return nil
}

func commandProps() Schema {
	return Schema{
		{Name: "creates", Kind: String, Check: notEmpty, Doc: "A path that the command makes. If it exists, the command does not run, and a command that does not make it has failed. A relative path starts from `cwd`."},
		{Name: "cwd", Kind: Path, Doc: "The folder to run in."},
		environmentProp("Variables to add to simmer's own. `None` unsets one."),
		userProp("user", "The user to run as. `HOME`, `USER`, `LOGNAME` and the groups become that user's, unless declared."),
		groupProp("group", "The group to run as."),
		{Name: "umask", Kind: Mode, Doc: "The mask to run under, such as `\"0027\"`."},
		{Name: "input", Kind: String, Doc: "What the command reads on standard input. If unset, it reads nothing."},
		{Name: "returns", Kind: Int | List, Of: Int, Default: value.Int(0), Check: notEmpty, Public: true, Doc: "The exit statuses that mean success."},
		{Name: "live_stream", Kind: Bool, Doc: "Whether to show the output as it comes. It is shown unless this is `False` or the resource is `sensitive`; a failure always shows the last of it."},
		{Name: "default_env", Kind: Bool, Default: value.Bool(false), Doc: "Adds the standard `bin` and `sbin` folders to `PATH`."},
		{Name: "login", Kind: Bool, Default: value.Bool(false), Doc: "Starts from a login's environment instead of simmer's: only the user's `HOME`, `USER`, `LOGNAME`, `SHELL` and a standard `PATH`."},
	}
}

func commandRefused() []Refusal {
	const windows = "It applies only to Windows. Remove it."
	return []Refusal{{"domain", windows}, {"password", windows}, {"elevated", windows}}
}

func executeType() *Type {
	return &Type{
		Name:    "execute",
		Doc:     "Runs a command. It runs, and counts as a change, on every converge, unless `creates` or a guard says that it need not.",
		Actions: []Action{{"run", "Runs the command."}},
		Props: Schema{
			{Name: "command", Kind: String | List, Of: String, FromName: true, Check: notEmpty, Doc: "A string for `/bin/sh`, or a list of a program and its arguments, which no shell reads."},
		}.With(commandProps()...),
		Refused:      commandRefused(),
		Timeout:      time.Hour,
		Always:       []string{"run"},
		SettledBy:    "creates",
		AddsAccounts: true,
		Manages:      managesCreated,
		Example:      `execute("make the key", command = ["ssh-keygen", "-N", "", "-f", "/etc/deploy_key"], creates = "/etc/deploy_key")`,
	}
}

func scriptType() *Type {
	return &Type{
		Name:    "script",
		Doc:     "Runs a script with an interpreter. Like `execute`, it runs on every converge unless `creates` or a guard says that it need not.",
		Actions: []Action{{"run", "Runs the script."}},
		Props: Schema{
			{Name: "code", Kind: String, Required: true, Doc: "The script's text."},
			{Name: "interpreter", Kind: String, Required: true, Check: notEmpty, Doc: "The program that reads it."},
			{Name: "flags", Kind: String | List, Of: String, Doc: "Arguments for the interpreter, before the script."},
		}.With(commandProps()...),
		Refused:      append(commandRefused(), Refusal{"command", `Put the script in "code", or use execute(...).`}),
		Timeout:      time.Hour,
		Always:       []string{"run"},
		SettledBy:    "creates",
		AddsAccounts: true,
		Manages:      managesCreated,
		Example:      `script("seed", interpreter = "python3", code = "open('/srv/seed', 'w').write('1')", creates = "/srv/seed")`,
	}
}

func bashType() *Type {
	t := scriptType()
	t.Name = "bash"
	t.Doc = "Runs a Bash script. Like `execute`, it runs on every converge unless `creates` or a guard says that it need not."
	interpreter := t.Props.Find("interpreter")
	interpreter.Required, interpreter.Default = false, value.String("bash")
	t.Example = `bash("unpack", cwd = "/opt", flags = "-eu", code = "tar xf app.tar\ntouch .unpacked\n", creates = ".unpacked")`
	return t
}

func configCheckType() *Type {
	all := commandProps()
	return &Type{
		Name: "config_check",
		Doc: "Checks several files together, once all are in place. The command runs only if one of them has changed. " +
			"Their notifications wait for it. If it fails, or the run ends before it, they are all put back and notify nobody.",
		Actions: []Action{{"check", "Runs the command, and counts as a change, if what it covers has changed."}},
		Covers:  "covers",
		Props: Schema{
			{
				Name: "command", Kind: String | List, Of: String, FromName: true, Check: notEmpty,
				Doc: "What must accept the files: a string for `/bin/sh`, or a list of a program and its arguments.",
			},
			{
				Name: "covers", Kind: Any, Required: true,
				Doc: "The resources whose files it checks: handles, `\"type[name]\"` or `\"recipe[name]\"`. They are covered, and come before it. " +
					"So is any other resource that sets one of their files. What a command does cannot be put back, so a checkout or a package cannot be covered.",
			},
			*all.Find("cwd"), *all.Find("environment"), *all.Find("user"), *all.Find("group"),
		},
		Timeout: 15 * time.Minute,
		Manages: managesNothing,
		Example: `upstream = file("/etc/nginx/conf.d/upstream.conf", content = "upstream shop { server 10.0.0.11; }\n")
site = file("/etc/nginx/conf.d/shop.conf", content = "server { location / { proxy_pass http://shop; } }\n")
config_check("nginx -t", covers = [upstream, site], notifies = [("reload", service("nginx"))])`,
	}
}

func logType() *Type {
	return &Type{
		Name:    "log",
		Doc:     "Prints a message at its turn in the run. As in Chef it is not a change, so it notifies nobody; `notify_group` does that.",
		Actions: []Action{{"write", "Prints the message."}},
		Props: Schema{
			{Name: "message", Kind: String, FromName: true, Doc: "What to print."},
			{Name: "level", Kind: String, Default: value.String("info"), OneOf: choices("debug", "info", "warn", "error", "fatal"), Doc: "How much it matters. No level fails the run."},
		},
		Manages: managesNothing,
		Example: `log("The site is ready.")`,
	}
}

func notifyGroupType() *Type {
	return &Type{
		Name:    "notify_group",
		Doc:     "Passes one notification on to several resources. It touches nothing itself.",
		Actions: []Action{{Nothing, "Waits to be notified."}, {"run", "Counts as a change, and so sends its notifications."}},
		Always:  []string{"run"},
		Manages: managesNothing,
		Example: `service("nginx")
service("php-fpm")
notify_group("web stack", notifies = [("restart", "service[php-fpm]"), ("reload", "service[nginx]")])
file("/etc/shop.conf", content = "debug = off\n", notifies = [("run", "notify_group[web stack]")])`,
	}
}

// managesCreated claims all that a recipe tells of what its command touches.
func managesCreated(r Declared) []claim.Claim {
	created := r.claim(claim.Expects, claim.Path, "creates")
	if created.Name != "" && created.Name[0] != '/' && r.has("cwd") {
		created.Name = r.text("cwd") + "/" + created.Name
	}
	return []claim.Claim{created}
}
