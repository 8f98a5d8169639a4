package puppet

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"simmer/internal/value"
	"simmer/resources"
	"simmer/tools/importer/verify"
)

func compareExec(k *check) {
	k.ignore("logoutput", "provider")
	command := k.list("command")
	if len(command) == 0 {
		command = []string{k.resource.name()}
	}
	s := k.steps.find("execute", k.resource.Title)
	if s == nil { // a port by hand may have named it otherwise
		alike := k.steps.free(func(s *step) bool {
			named := k.catalog.find("Exec", s.Name)
			isAnothers := named != nil && named.Title == s.Name
			return s.Type == "execute" && !isAnothers && slices.Equal(texts(s.prop("command")), command)
		})
		if len(alike) == 0 {
			k.missing()
			return
		}
		s = alike[0]
	}
	k.claim(s)
	k.expect("command", s, "command", command...)
	k.execution(s)
	if k.flag("refreshonly", false) {
		k.actions(s)
	} else {
		k.actions(s, "run")
	}
	statuses := k.list("returns")
	if len(statuses) == 0 {
		statuses = []string{"0"}
	}
	k.expectSet("returns", s, "returns", statuses...)
	k.equal("tries", []string{k.text("tries", "1")}, []string{strconv.Itoa(s.Retries + 1)})
	pause := k.text("try_sleep", "0")
	if s.Retries > 0 {
		compareSeconds(k, "try_sleep", pause, s.RetryDelay)
	}

	k.refresh, k.refreshActions = s, []string{"run"}
	if !k.has("refresh") {
		return
	}
	k.refresh = k.claim(k.steps.find("execute", k.resource.Title+" (refresh)"))
	if k.refresh == nil {
		k.differ(verify.Property, "only Puppet has another command for a refresh")
		return
	}
	k.same("refresh", k.refresh, "command")
	k.actions(k.refresh)
	k.execution(k.refresh)
	k.refresh.ignore("returns") // Puppet does not look at the status
}

func compareSeconds(k *check, attribute, theirs string, ours float64) {
	number, err := strconv.ParseFloat(theirs, 64)
	if err != nil || number != ours {
		k.equal(attribute, []string{theirs}, []string{strconv.FormatFloat(ours, 'f', -1, 64)})
	}
}

// execution compares how a command is run, and when.
func (k *check) execution(s *step) {
	s.ignore("live_stream")
	if k.has("cwd") {
		k.equal("cwd", []string{path.Clean(k.text("cwd", ""))}, []string{path.Clean(s.prop("cwd").Str())})
	}
	k.same("user", s, "user")
	k.same("group", s, "group")
	if k.has("umask") {
		digits := func(umask string) []string { return []string{"0" + strings.TrimLeft(umask, "0")} }
		k.equal("umask", digits(k.text("umask", "")), digits(s.prop("umask").String()))
	}

	const year = 365 * 24 * time.Hour
	timeout := k.text("timeout", "300")
	switch {
	case !k.has("timeout") && s.Timeout == resources.Find("execute").Timeout.Seconds():
	case timeout == "0" && (s.Timeout == 0 || s.Timeout > year.Seconds()):
	default:
		compareSeconds(k, "timeout", timeout, s.Timeout)
	}
	k.environment(s)
	k.conditions(s)
}

func (k *check) environment(s *step) {
	theirs := map[string]string{}
	if k.has("path") {
		theirs["PATH"] = strings.Join(k.list("path"), ":")
	}
	for _, setting := range k.list("environment") {
		name, text, _ := strings.Cut(setting, "=")
		theirs[name] = text
	}
	planned := s.prop("environment")
	if planned.HasDeferred() {
		k.cannot(verify.Property, "environment is not known: simmer's text is deferred, or holds a secret")
		return
	}
	ours := map[string]string{}
	for name, v := range planned.Map().All() {
		_, isTheirs := theirs[name]
		inherited := name == "DEBIAN_FRONTEND" && v.Str() == "noninteractive" // from Puppet's own process, on Debian
		if !v.IsNull() && (isTheirs || !inherited) {
			ours[name] = v.String()
		}
	}
	settings := func(environment map[string]string) (all []string) {
		for _, name := range slices.Sorted(maps.Keys(environment)) {
			all = append(all, name+"="+environment[name])
		}
		return all
	}
	k.equal("environment", settings(theirs), settings(ours))
}

// conditions compares creates, onlyif and unless with the step's guards.
func (k *check) conditions(s *step) {
	var theirs []string
	for _, name := range k.list("creates") {
		theirs = append(theirs, "not_if exists "+name)
	}
	for _, command := range k.attr("onlyif").Items() {
		theirs = append(theirs, "only_if "+commandLine(command))
	}
	for _, command := range k.attr("unless").Items() {
		theirs = append(theirs, "not_if "+commandLine(command))
	}
	ours := s.guards()
	for i, guard := range ours {
		negated, ok := strings.CutPrefix(guard, "not_if ! (")
		if ok && strings.HasSuffix(negated, "\n)") && !slices.Contains(theirs, guard) {
			ours[i] = "only_if " + strings.TrimSuffix(negated, "\n)")
		}
	}
	for _, name := range texts(s.prop("creates")) {
		ours = append(ours, "not_if exists "+name)
	}
	deferred := slices.ContainsFunc(s.Values(), value.Value.HasDeferred) || len(k.resource.unknown) > 0
	if deferred && len(theirs) == len(ours) && !sameSet(theirs, ours) {
		s.ignore("guards")
		k.cannot(verify.Guards, "its guards are not known: some text is deferred, or holds a secret")
		return
	}
	k.guards(s, ours, theirs)
}

// commandLine returns a command, which may be a list of arguments, as text for the shell.
func commandLine(command value.Value) string {
	words := texts(command)
	if command.Kind() == value.ListKind {
		for i, word := range words {
			words[i] = value.ShellQuote(word)
		}
	}
	return strings.Join(words, " ")
}
