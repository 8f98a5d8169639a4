package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
)

// A setup is what one tool needs to run a workload, in a folder of its own.
type setup struct {
	files map[string]string
	argv  []string
	env   []string
	stdin string // the name of one of the files
}

func simmerSetup(binary, base string, w workload) setup {
	s := setup{files: map[string]string{}, argv: []string{binary, "converge", "--config", "/dev/null", "--repo", base + "/repo", "--state-dir", base + "/state"}}
	for name, text := range w.stack {
		s.files["repo/"+name] = text
	}
	if w.stack != nil {
		return s
	}
	var runList []string
	for i, book := range w.books {
		var recipe strings.Builder
		for _, it := range book {
			fmt.Fprintln(&recipe, it.starlark())
		}
		dir := fmt.Sprintf("repo/cookbooks/book%d/", i)
		s.files[dir+"recipes/default.star"], s.files[dir+"templates/site.j2"], s.files[dir+"metadata.yaml"] = recipe.String(), jinja, "version: 1.0.0\n"
		runList = append(runList, fmt.Sprint("book", i))
	}
	s.argv = append(s.argv, "--run-list", strings.Join(runList, ","))
	return s
}

func (it item) variables() string {
	text, _ := json.Marshal(map[string]any{"port": it.port, "hosts": it.hosts}) // plain data cannot fail
	return string(text)
}

func (it item) starlark() string {
	switch it.kind {
	case "directory":
		return fmt.Sprintf("directory(%q, mode = %q)", it.name, it.mode)
	case "file":
		return fmt.Sprintf("file(%q, content = %q, mode = %q)", it.name, it.text, it.mode)
	case "template":
		return fmt.Sprintf(`template(%q, source = "site.j2", variables = %s, mode = %q)`, it.name, it.variables(), it.mode)
	case "link":
		return fmt.Sprintf("link(%q, to = %q)", it.name, it.text)
	case "command":
		return fmt.Sprintf("execute(%q, creates = %q)", "touch "+it.name, it.name)
	}
	return fmt.Sprintf("package(%q)", it.name)
}

// cfengineSetup gives CFEngine every advantage: no standard library to parse, no
// backups, and its policy where it is validated only once.
func cfengineSetup(base string, w workload) (setup, error) {
	agent, err := exec.LookPath("cf-agent")
	if err != nil {
		return setup{}, err
	}
	var bundles strings.Builder
	var names []string
	for i, book := range w.books {
		names = append(names, fmt.Sprintf(`"book%d"`, i))
		fmt.Fprintf(&bundles, "bundle agent book%d {\n", i)
		for _, it := range book {
			fmt.Fprintln(&bundles, it.promise(base))
		}
		fmt.Fprintln(&bundles, "}")
	}
	policy := "body common control { bundlesequence => {" + strings.Join(names, ", ") + `}; }
body perms bits(bits) { mode => "$(bits)"; rxdirs => "false"; }
body link_from target(target) { link_type => "symlink"; source => "$(target)"; }
body contain usual { umask => "022"; }
body edit_defaults unkept { edit_backup => "false"; }
body package_method listed {
  package_changes => "bulk";
  package_add_command => "/bin/false";
  package_list_command => "/usr/bin/dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Version}\n'";
  package_installed_regex => "installed .*";
  package_list_name_regex => "installed (\S+) \S+";
  package_list_version_regex => "installed \S+ (\S+)";
}
` + bundles.String()
	return setup{
		argv: []string{agent, "--no-lock", "--file", "promises.cf"}, env: []string{"CFENGINE_TEST_OVERRIDE_WORKDIR=" + base},
		files: map[string]string{
			"inputs/promises.cf": policy, "inputs/site.mustache": "listen {{{port}}}\n{{#hosts}}\nupstream {{{.}}}\n{{/hosts}}\ndone\n",
			"bin/cf-promises": "#!/bin/sh\nexec cf-promises \"$@\"\n",
		},
	}, nil
}

func (it item) promise(base string) string {
	file := fmt.Sprintf(`files: "%s" create => "true", perms => bits("%s")`, it.name, it.mode)
	switch it.kind {
	case "directory":
		return strings.Replace(file, `" create`, `/." create`, 1) + ";"
	case "file":
		return fmt.Sprintf(`%s, content => "%s";`, file, it.text)
	case "template":
		return fmt.Sprintf(`%s, edit_template => "%s/inputs/site.mustache", template_method => "mustache", template_data => '%s', edit_defaults => unkept;`, file, base, it.variables())
	case "link":
		return fmt.Sprintf(`files: "%s" link_from => target("%s");`, it.name, it.text)
	case "command":
		return fmt.Sprintf(`commands: "/usr/bin/touch %s" unless => fileexists("%[1]s"), contain => usual;`, it.name)
	}
	return fmt.Sprintf(`packages: "%s" package_method => listed, package_policy => "add";`, it.name)
}

func floorSetup(floor string, w workload) setup {
	var paths strings.Builder
	listed := false
	for _, it := range w.items() {
		if it.kind != "package" {
			fmt.Fprintln(&paths, it.name)
		} else if !listed {
			listed = true
			fmt.Fprintln(&paths, "/var/lib/dpkg/status")
		}
	}
	return setup{files: map[string]string{"paths": paths.String()}, argv: []string{floor}, stdin: "paths"}
}
