package resources

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"simmer/internal/value"
	"simmer/resources/claim"
)

// CronFields returns the properties that make a schedule, in a crontab's order.
func CronFields() []string { return []string{"minute", "hour", "day", "month", "weekday"} }

// cronField declares one column of a schedule. Its names stand for low and upwards.
func cronField(name string, low, high int, names string) Prop {
	number := func(text string) (int, bool) {
		if i := slices.Index(strings.Fields(names), strings.ToLower(text)); i >= 0 {
			return low + i, true
		}
		n, err := strconv.Atoi(text)
		return n, err == nil && only(text, digits) && n >= low && n <= high
	}
	valid := func(item string) bool {
		span, step, stepped := strings.Cut(item, "/")
		if n, _ := strconv.Atoi(step); stepped && (!only(step, digits) || n < 1 || n > high) {
			return false
		}
		from, to, ranged := strings.Cut(span, "-")
		first, firstOK := number(from)
		last, lastOK := number(to)
		return span == "*" || firstOK && (ranged && lastOK && first <= last || !ranged && !stepped)
	}
	takes := fmt.Sprintf("%d to %d", low, high)
	if names != "" {
		takes += ", or a name such as " + names[:3]
	}
	return Prop{
		Name: name, Kind: Int | String, Default: value.String("*"),
		Doc: "When it runs: " + takes + "; or a list, range or step, such as `1,3`, `1-5` or `*/2`.",
		Check: func(v value.Value) error {
			for item := range strings.SplitSeq(v.String(), ",") {
				if !valid(item) {
					return &Mismatch{Problem: "cannot be " + v.Brief(), Hint: "It takes " + takes + `, as in "1,3", "1-5" or "*/2".`}
				}
			}
			return nil
		},
	}
}

// checkCronText refuses what cannot reach the shell as it was written.
func checkCronText(v value.Value) error {
	switch text := v.String(); {
	case checkField(v) != nil:
		return &Mismatch{Problem: "must be one line, without control characters", Hint: "Put a longer job in a script, and run that."}
	case strings.Contains(text, `\%`):
		return &Mismatch{Problem: `must not hold \%`, Hint: "Write % alone: simmer escapes it for cron."}
	case strings.Contains(text, `\\`):
		return &Mismatch{Problem: "must not hold two backslashes together, which some crons read as one", Hint: "Put the job in a script, and run that."}
	}
	return nil
}

func checkCronSetting(v value.Value) error {
	if strings.ContainsAny(v.Str(), `"'`) {
		return &Mismatch{Problem: "must not hold quotes, which cron cannot escape"}
	}
	return checkCronText(v)
}

func checkCronEnvironment(v value.Value) error {
	for name, setting := range v.Map().All() {
		if !only(name, alphanumeric+"_") || only(name[:1], digits) {
			return &Mismatch{Problem: fmt.Sprintf("cannot set %q", name), Hint: `A variable's name has letters, digits and "_".`}
		}
		if err := checkCronSetting(setting); err != nil {
			return err
		}
	}
	return nil
}

func cronProps(own ...Prop) Schema {
	setting := func(name string, kind Kind, doc string) Prop {
		return Prop{Name: name, Kind: kind, Check: checkCronSetting, Doc: doc}
	}
	return Schema{
		{
			Name: "command", Kind: String, RequiredFor: []string{"create", "create_if_missing"}, Doc: "The shell command. A `%` reaches the shell as it is.",
			Check: func(v value.Value) error {
				if strings.TrimSpace(v.Str()) == "" {
					return &Mismatch{Problem: "must not be empty"}
				}
				return checkCronText(v)
			},
		},
		{Name: "user", Kind: String, Default: value.String("root"), Check: checkAccountNames, Public: true, Names: claim.User, Doc: "Who runs it."},
		cronField("minute", 0, 59, ""), cronField("hour", 0, 23, ""), cronField("day", 1, 31, ""),
		cronField("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
		cronField("weekday", 0, 7, "sun mon tue wed thu fri sat"),
		setting("mailto", String, "Who is sent its output. `\"\"` means nobody."),
		setting("path", String, "Its `PATH`."),
		setting("shell", Path, "The shell that runs it."),
		setting("home", Path, "Its `HOME`."),
		{Name: "environment", Kind: Dict, Of: String | Int, Check: checkCronEnvironment, Doc: "More variables, for this job only. Nothing in their values is expanded."},
	}.With(own...)
}

func cronNicknames(prefix string) []value.Value {
	names := strings.Fields("reboot yearly annually monthly weekly daily midnight hourly")
	for i := range names {
		names[i] = prefix + names[i]
	}
	return choices(names...)
}

func oneSchedule(nickname string) func(*Draft) {
	return func(d *Draft) {
		for _, field := range CronFields() {
			if v := d.Props.Get(field); !d.Props.Get(nickname).IsNull() && !v.IsNull() && v.String() != "*" {
				d.Fail(field, "Keep one.", "%s has both %q and %q.", d.Label, nickname, field)
			}
		}
	}
}

func cronRefused() []Refusal {
	return []Refusal{{"time_out", `Start the command with timeout, as in "timeout 1h /usr/local/bin/backup".`}}
}

func cronType() *Type {
	props := cronProps(
		Prop{Name: "time", Kind: String, OneOf: cronNicknames(""), Doc: "A schedule by name, in place of the five fields."},
		Prop{Name: "cron_name", Kind: String, FromName: true, Check: checkField, Doc: "What tells this job from the user's others."},
	)
	props.Find("command").RequiredFor = []string{"create"}
	return &Type{
		Name:     "cron",
		Doc:      "Keeps one job in a user's crontab, between two comments that carry its name. The other lines stay as they are.",
		Actions:  []Action{{"create", "Adds the job, or brings it into line. It takes over one of the same name that Chef or Puppet wrote."}, {"delete", "Removes it."}},
		Removes:  []string{"delete"},
		Props:    props,
		Refused:  cronRefused(),
		Validate: oneSchedule("time"),
		Manages:  managesCronJob,
		Example:  `cron("nightly dump", user = "postgres", hour = 2, minute = 30, command = "pg_dumpall >dump-$(date +%F).sql")`,
	}
}

func cronDType() *Type {
	return &Type{
		Name:    "cron_d",
		Doc:     "Keeps one job in a file of its own under `/etc/cron.d`.",
		Actions: []Action{{"create", "Writes the file."}, {"create_if_missing", "Writes it, unless it is there."}, {"delete", "Removes it."}},
		Removes: []string{"delete"},
		Props: cronProps(
			Prop{Name: "predefined_value", Kind: String, OneOf: cronNicknames("@"), Doc: "A schedule by name, in place of the five fields."},
			Prop{
				Name: "cron_name", Kind: String, FromName: true, Doc: "The file's name.",
				Check: spelled("_-", `cron ignores a file whose name has more than letters, digits, "_" and "-". Set cron_name to one that it reads.`),
			},
			Prop{Name: "comment", Kind: String, Check: checkField, Doc: "A comment to put above the job."},
			Prop{Name: "mode", Kind: Mode, Default: value.String("0600"), Doc: "The file's permissions.", Check: func(v value.Value) error {
				if bits, _ := ModeBits(v); bits&^0o644 != 0 || bits&0o400 == 0 {
					return &Mismatch{Problem: "would have cron ignore the file", Hint: `Write "0600" or "0644".`}
				}
				return nil
			}},
		),
		Refused:  append(cronRefused(), Refusal{"random_delay", "Debian's cron ignores it. Use a timer with RandomizedDelaySec, or choose the minute by node."}),
		Validate: oneSchedule("predefined_value"),
		Manages:  managesCronFile,
		Example:  `cron_d("clean-uploads", predefined_value = "@daily", user = "www-data", command = "find /srv/uploads -mtime +7 -delete")`,
	}
}

// jobProps returns the properties that make up any job, and more.
func jobProps(more ...string) []string {
	return slices.Concat(CronFields(), []string{"command", "mailto", "path", "shell", "home", "environment"}, more)
}

func managesCronJob(r Declared) []claim.Claim {
	job := r.claim(claim.Owns, "cron job", "cron_name", jobProps("time")...)
	job.Part, job.Entire = r.part("user"), true
	user := r.text("user")
	tables := using(claim.File, "/var/spool/cron/"+user, "/var/spool/cron/crontabs/"+user, "/var/spool/cron/tabs/"+user, "/etc/crontabs/"+user)
	return append([]claim.Claim{job}, tables...)
}

func managesCronFile(r Declared) []claim.Claim {
	file := ownFile("/etc/cron.d/" + r.text("cron_name"))
	if !r.takes("create_if_missing") {
		file.Sets = jobProps("predefined_value", "user", "comment", "mode")
	}
	return []claim.Claim{file}
}
